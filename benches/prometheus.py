"""A real Prometheus on loopback, as the benchmarks use it."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .lab import ROOT

Json = Any
RULES = ROOT / "deploy/prometheus/rules.yaml"
SCRAPE_SECONDS = 30
# By this long after a scrape, the rules have recorded the minute that it showed.
RECORDING_LAG_SECONDS = 150
MINUTES = "application:throttlescope_seconds:increase1m"


@dataclass(frozen=True)
class Prometheus:
    pid: int
    address: str

    def ask(self, path: str, **parameters: object) -> Json:
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.urlopen(url, timeout=600) as reply:
                return json.load(reply)["data"]
        except urllib.error.HTTPError as error:
            raise SystemExit(f"Prometheus refused {parameters}: {error.read().decode()}") from error

    def value(self, query: str) -> float:
        """The one result of a query, now."""
        results = self.ask("query", query=query)["result"]
        if len(results) != 1:
            raise SystemExit(f"{query} should have one result, and has {results}")
        return float(results[0]["value"][1])

    def rules(self) -> list[Json]:
        return [rule for group in self.ask("rules")["groups"] for rule in group["rules"]]

    def would_record(self, expression: str, start: float, end: float, step_seconds: int) -> list[Json]:
        """The results of a rule's expression over past data, which is what the rule would have recorded."""
        return list(self.ask("query_range", query=expression, start=start, end=end, step=step_seconds)["result"])

    def would_total(self, kind: str, start: float, end: float) -> dict[str, float]:
        """Each run's seconds of one kind by its id, as the sum of the minutes that the rules would have recorded."""
        totals: dict[str, float] = defaultdict(float)
        for series in self.would_record(recording_rules()[MINUTES], start, end, 60):
            if series["metric"]["kind"] == kind:
                totals[series["metric"]["application_id"]] += sum(float(value) for _, value in series["values"])
        return dict(totals)


def as_lines(name: str, series: Json) -> list[tuple[int, bytes]]:
    """What a rule of this name would have stored of one result, as lines of OpenMetrics with their times."""
    labels = ",".join(f"{key}={json.dumps(value)}" for key, value in series["metric"].items() if key != "__name__")
    return [(time, f"{name}{{{labels}}} {value} {time}\n".encode()) for time, value in series["values"]]


def backfill(directory: Path, pieces: Iterable[bytes]) -> None:
    """Stores lines of OpenMetrics for a Prometheus that will run in the directory."""
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(pieces)
        file.write(b"# EOF\n")
        file.flush()
        command = ["promtool", "tsdb", "create-blocks-from", "openmetrics", file.name, str(directory / "data")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def configuration(targets: Iterable[str], with_rules: bool) -> Mapping[str, object]:
    job = {"job_name": "throttlescope", "honor_labels": True, "static_configs": [{"targets": list(targets)}]}
    return {
        "global": {"scrape_interval": f"{SCRAPE_SECONDS}s"},
        "scrape_configs": [job],
        "rule_files": [str(RULES)] if with_rules else [],
    }


@contextlib.contextmanager
def serving(
    directory: Path, targets: Iterable[str] = (), *, with_rules: bool = False, launcher: Sequence[str] = ()
) -> Iterator[Prometheus]:
    """Its data is in the directory, and stays there. Blocks are not merged, which would disturb a measurement."""
    (directory / "prometheus.yml").write_text(json.dumps(configuration(targets, with_rules)))
    command = [*launcher, "prometheus", "--web.listen-address=127.0.0.1:0", "--config.file=prometheus.yml"]
    command += [
        "--storage.tsdb.path=data",
        "--storage.tsdb.retention.time=100y",
        "--storage.tsdb.max-block-duration=2h",
    ]
    log = directory / "log"
    with log.open("w") as output, subprocess.Popen(command, cwd=directory, stderr=output, process_group=0) as server:
        try:
            while not ("Server is ready" in (text := log.read_text()) and "Listening on" in text):
                if server.poll() is not None:
                    raise SystemExit(f"Prometheus did not start:\n{text}")
                time.sleep(0.05)
            yield Prometheus(server.pid, text.split("Listening on")[1].split("address=")[1].split()[0])
        finally:
            os.killpg(server.pid, signal.SIGTERM)


@contextlib.contextmanager
def new_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@functools.cache
def recording_rules() -> dict[str, str]:
    """Each rule's expression by its name. Prometheus reads the file, since Python has no YAML parser of its own."""
    with new_directory() as directory, serving(directory, with_rules=True) as server:
        return {rule["name"]: rule["query"] for rule in server.rules() if rule["type"] == "recording"}

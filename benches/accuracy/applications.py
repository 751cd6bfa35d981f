"""What `report` and the recording rules make of a Spark case, through Prometheus's own engine."""

import contextlib
import json
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..lab import ROOT
from .cases import Case
from .score import Json

RULES = ROOT / "deploy/helm/throttlescope/files/recording-rules.yaml"
SCRAPE_SECONDS = 15
LINGER_SCRAPES = 8
# Any time in the past will do for a backfilled Prometheus.
EPOCH_SECONDS = 1_700_000_000
LABELS = ("manager", "namespace", "application_id", "application_name", "role", "observation")


def scrapes(case: Case, binary: Path, first_scrape_at: float) -> dict[str, dict[int, float]]:
    """Each series' value in each scrape, with times moved so that the first scrape is at `first_scrape_at`."""
    lines = subprocess.check_output([binary, "replay", "--every-sample", case.recording]).splitlines()
    snapshots = list(map(json.loads, lines))
    start = snapshots[0]["timestamp_seconds"] - first_scrape_at
    series: dict[str, dict[int, float]] = defaultdict(dict)
    for scrape, snapshot in enumerate(snapshots[::SCRAPE_SECONDS] + snapshots[-1:] * LINGER_SCRAPES):
        for seen in snapshot["containers"]:
            ended = seen["end_time_seconds"] and seen["end_time_seconds"] - start
            if ended and scrape > (ended - first_scrape_at) / SCRAPE_SECONDS + LINGER_SCRAPES:
                continue
            labels = ",".join(f"{name}={json.dumps(seen[name])}" for name in LABELS)
            values = {
                "container_info": 1,
                "container_start_time_seconds": seen["start_time_seconds"] - start,
                "container_end_time_seconds": ended,
                "cpu_usage_seconds_total": seen["counters"]["usage_seconds"],
                "observed_seconds_total": seen["estimates"]["observed_seconds"],
                "limit_delay_seconds_total": seen["estimates"]["limit_delay_seconds"],
            }
            for name, value in values.items():
                if value is not None:
                    series[f"throttlescope_{name}{{{labels}}}"][scrape] = value
    return series


@contextlib.contextmanager
def backfilled_prometheus(series: dict[str, dict[int, float]]) -> Iterator[str]:
    """Gives its address."""
    with tempfile.TemporaryDirectory() as name:
        directory, log = Path(name), Path(name) / "log"
        lines = [
            f"{each} {value} {EPOCH_SECONDS + scrape * SCRAPE_SECONDS}\n"
            for each, values in sorted(series.items())
            for scrape, value in values.items()
        ]
        (directory / "scrapes").write_text("".join(lines) + "# EOF\n")
        (directory / "prometheus.yml").write_text("")
        backfill = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "scrapes", "data"]
        subprocess.run(backfill, cwd=directory, check=True, capture_output=True)
        command = ["prometheus", "--web.listen-address=127.0.0.1:0", "--storage.tsdb.retention.time=100y"]
        command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        with log.open("w") as output, subprocess.Popen(command, cwd=directory, stderr=output) as server:
            try:
                while not ("Server is ready" in (text := log.read_text()) and "Listening on" in text):
                    if server.poll() is not None:
                        raise SystemExit(f"Prometheus did not start:\n{text}")
                    time.sleep(0.05)
                yield text.split("Listening on")[1].split("address=")[1].split()[0]
            finally:
                server.kill()


def reported(case: Case, binary: Path) -> dict[str, Json]:
    """The rows that `report --prometheus` prints, by application id."""
    series = scrapes(case, binary, EPOCH_SECONDS)
    last_scrape = max(max(values) for values in series.values())
    until = datetime.fromtimestamp(EPOCH_SECONDS + last_scrape * SCRAPE_SECONDS, UTC).isoformat()
    with backfilled_prometheus(series) as address:
        printed = subprocess.check_output([binary, "report", "--prometheus", address, "--until", until, "-o", "json"])
    return {row["application_id"]: row for row in json.loads(printed)["applications"]}


def lost_by_the_rules(case: Case, binary: Path) -> dict[str, float]:
    """Wall seconds, by application id."""
    series = scrapes(case, binary, 0)
    length = max(max(values) for values in series.values()) + 2

    def written(values: dict[int, float]) -> str:
        words = (f"{values[at]:.6f}" if at in values else "stale" if at - 1 in values else "_" for at in range(length))
        return " ".join(words)

    test = {
        "interval": f"{SCRAPE_SECONDS}s",
        "input_series": [{"series": name, "values": written(values)} for name, values in series.items()],
        # promtool prints a result only when it is not the expected one, so nothing is expected.
        "promql_expr_test": [
            {
                "expr": "max by (application_id) "
                "(max_over_time(application:throttlescope_limit_delay_wall_seconds:total[1d]))",
                "eval_time": f"{length * SCRAPE_SECONDS}s",
            }
        ],
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({"rule_files": [str(RULES)], "evaluation_interval": f"{SCRAPE_SECONDS}s", "tests": [test]}, file)
        file.flush()
        result = subprocess.run(["promtool", "test", "rules", file.name], capture_output=True, text=True, check=False)
    found = re.findall(r'\{application_id="([^"]+)"\} ([-+.\dE]+)', result.stdout + result.stderr)
    if not found:
        raise SystemExit(f"promtool gave no result for {case.name}:\n{result.stdout}{result.stderr}")
    return {application: float(value) for application, value in found}

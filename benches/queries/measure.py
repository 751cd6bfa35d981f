"""Holds what `report` and `recommend` make of one case's event logs against its paired runs."""

import json
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .. import prometheus
from ..accuracy.case import Case
from ..accuracy.score import replay
from . import logs
from .logs import Json, Log

SCRAPE_SECONDS = 15


@dataclass(frozen=True)
class Pair:
    limited: Log
    unbounded: Log
    lost_seconds: float
    """Of the whole run, by the life of the driver's container."""


@dataclass(frozen=True)
class Measured:
    case: Case
    lost_seconds: float
    queries: dict[str, tuple[float, float]]
    """Each one's estimated and measured loss, as medians over the pairs."""
    single_errors: list[float]
    """The summed error of each pair by itself."""
    forecast: tuple[float, float] | None
    """The forecast and the measured loss, between the log's start and its end."""
    stages: int
    wrongly_paired: int
    hidden_limits_called_safe: int

    @property
    def summed_error(self) -> float:
        return sum(abs(estimated - measured) for estimated, measured in self.queries.values()) / self.lost_seconds


def ask(binary: Path, *arguments: object) -> Json:
    return dict(json.loads(subprocess.check_output([binary, *map(str, arguments), "--output=json"])))


def query_losses(pair: Pair, result: Json) -> dict[str, tuple[float, float]]:
    estimated: dict[str, float] = defaultdict(float)
    for query in result["runs"][0]["queries"]:
        estimated[query["description"]] += query["limit_delay_seconds"]
    if estimated.keys() != pair.limited.query_ms.keys():
        raise SystemExit(f"{pair.limited.path} has the queries {list(pair.limited.query_ms)}, not {list(estimated)}")
    return {
        name: (seconds, (pair.limited.query_ms[name] - pair.unbounded.query_ms[name]) / 1e3)
        for name, seconds in estimated.items()
    }


def wrongly_paired(pair: Pair, result: Json) -> int:
    """Stages whose like is in the other run, and that were not paired with it. The others ran under another plan."""
    wrong = 0
    for of_a, of_b in (row["runs"] for row in result["stages"] if row["runs"][0]):
        identity = pair.unbounded.stages[of_a["id"]]
        wrong += identity in pair.limited.stages.values() and identity != (of_b and pair.limited.stages[of_b["id"]])
    return wrong


def forecast_seconds(binary: Path, log: Log, limit: float) -> float:
    (job,) = ask(binary, "recommend", log.path, f"--limit={limit}")["jobs"]
    return float(job["forecast"]["run_seconds"] - job["run_seconds"])


def is_safe_with_its_limit_hidden(binary: Path, log: Log) -> bool:
    """A LimitRange's limit leaves the same log, without the setting."""
    hidden = log.path.with_suffix(".hidden")
    hidden.write_text(log.path.read_text().replace(".limit.cores", ".hidden"))
    return bool(ask(binary, "recommend", hidden)["jobs"][0]["forecast"]["outlook"] == "safe")


def pairs_of(case: Case, binary: Path, directory: Path) -> list[Pair]:
    shutil.unpack_archive(case.event_logs, directory)
    by_id = {log.application_id: log for log in map(logs.read, directory.iterdir())}
    return [
        Pair(
            by_id[slow.seen["application_id"]],
            by_id[fast.seen["application_id"]],
            slow.application_seconds - fast.application_seconds,
        )
        for slow, fast in replay(case, binary).pairs(case.limits[0])
    ]


def measure(case: Case, binary: Path) -> Measured:
    with prometheus.new_directory() as directory:
        pairs = pairs_of(case, binary, directory / "logs")
        command: list[str | Path] = [binary, "replay", f"--scrapes={SCRAPE_SECONDS}s", case.recording]
        prometheus.backfill(directory, subprocess.check_output(command).splitlines(keepends=True)[:-1])
        with prometheus.serving(directory) as server:
            results = [ask(binary, "report", pair.limited.path, "--prometheus", server.address) for pair in pairs]
        losses = [query_losses(pair, result) for pair, result in zip(pairs, results, strict=True)]
        forecast = (
            median(forecast_seconds(binary, pair.unbounded, case.limits[0]) for pair in pairs),
            median(pair.limited.seconds - pair.unbounded.seconds for pair in pairs),
        )
        return Measured(
            case,
            lost_seconds=median(pair.lost_seconds for pair in pairs),
            queries={
                name: (median(each[name][0] for each in losses), median(each[name][1] for each in losses))
                for name in losses[0]
            },
            single_errors=[
                sum(abs(estimated - measured) for estimated, measured in each.values()) / pair.lost_seconds
                for pair, each in zip(pairs, losses, strict=True)
            ],
            # A forecast is for the executors' limit.
            forecast=forecast if case.limited_role == "executor" else None,
            stages=sum(len(pair.unbounded.stages) for pair in pairs),
            wrongly_paired=sum(
                wrongly_paired(pair, ask(binary, "report", pair.unbounded.path, pair.limited.path)) for pair in pairs
            ),
            hidden_limits_called_safe=sum(is_safe_with_its_limit_hidden(binary, pair.limited) for pair in pairs),
        )

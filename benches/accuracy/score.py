"""Replays a case's recording and sets each estimate beside what was measured."""

import contextlib
import gzip
import json
import math
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from .case import Case

Json = dict[str, Any]
# The fields of each reading to hide, which is how a kernel or an agent that lacks them would have read.
NO_PSI = ("pressure",)
COUNTERS_ALONE = ("pressure", "thread_times")


@dataclass(frozen=True)
class Run:
    round: int
    limit: float | None
    seconds: float
    """Measured: the command's run time, or the life of the executor in `seen`."""
    seen: Json
    """The agent's last view of the container. Of a Spark run's containers, the most delayed."""
    copies: list[Json]
    """The same of every copy of synthetic work."""
    throttled_period_ratio: float
    """Of whichever cgroup was throttled most."""
    application_seconds: float = math.nan
    """For Spark, the life of the driver."""
    application_cpu_seconds: float = math.nan

    def estimate(self, name: str) -> Any:
        return self.seen["estimates"][name]

    def slowdowns(self) -> list[float]:
        observed_and_delay = [
            (copy["estimates"]["observed_seconds"], copy["estimates"]["limit_delay_seconds"]) for copy in self.copies
        ]
        return [observed / (observed - delay) for observed, delay in observed_and_delay]


@dataclass(frozen=True)
class Replayed:
    case: Case
    hidden: tuple[str, ...]
    runs: list[Run]

    def at(self, limit: float | None) -> list[Run]:
        return [run for run in self.runs if run.limit == limit]

    def pairs(self, limit: float) -> list[tuple[Run, Run]]:
        unbounded = {run.round: run for run in self.at(None)}
        return [(run, unbounded[run.round]) for run in self.at(limit)]

    def limits(self) -> list[float]:
        return sorted({run.limit for run in self.runs if run.limit})

    def seconds(self, limit: float | None) -> float:
        return median(run.seconds for run in self.at(limit))

    def spread(self, limit: float | None) -> float:
        times = [run.seconds for run in self.at(limit)]
        return (max(times) - min(times)) / median(times)

    def measured(self, limit: float) -> float:
        return median(limited.seconds / unbounded.seconds for limited, unbounded in self.pairs(limit))

    def estimated(self, limit: float) -> float:
        return median(slowdown for run in self.at(limit) for slowdown in run.slowdowns())

    def error(self, limit: float) -> float:
        return self.estimated(limit) / self.measured(limit) - 1

    def measured_lost_seconds(self, limit: float) -> float:
        return median(limited.seconds - unbounded.seconds for limited, unbounded in self.pairs(limit))

    def estimated_lost_seconds(self, limit: float) -> float:
        return float(median(copy["estimates"]["limit_delay_seconds"] for run in self.at(limit) for copy in run.copies))

    def seconds_error(self) -> float:
        limit = self.case.limits[0]
        return self.estimated_lost_seconds(limit) / self.measured_lost_seconds(limit) - 1


def first_recommendations(replayed: Replayed) -> dict[str, float]:
    """What a user would be told after one limited run, and after one unbounded run."""
    limits = {"limited": replayed.case.limits[0], "unbounded": None}
    return {name: replayed.at(limit)[0].estimate("recommended_limit_cores") for name, limit in limits.items()}


def read(case: Case) -> list[Json]:
    # Unlike `gzip`, this accepts the open stream that a stopped agent leaves.
    return list(map(json.loads, zlib.decompressobj(31).decompress(case.recording.read_bytes()).splitlines()))


def readings(records: list[Json]) -> list[Json]:
    return [each for record in records for each in record.get("sample", {}).get("readings", []) if each["cpu"]]


@contextlib.contextmanager
def recording_without(records: list[Json], hidden: tuple[str, ...]) -> Iterator[str]:
    """Takes the hidden fields out of the records, and gives a file that holds the rest."""
    for reading in readings(records):
        for field in hidden:
            reading["cpu"].pop(field, None)
    with tempfile.NamedTemporaryFile(suffix=".gz") as copy:
        Path(copy.name).write_bytes(gzip.compress("".join(json.dumps(each) + "\n" for each in records).encode(), 1))
        yield copy.name


def replay(case: Case, binary: Path, hidden: tuple[str, ...] = ()) -> Replayed:
    records = read(case)
    with recording_without(records, hidden) as recording:
        snapshot = json.loads(subprocess.check_output([binary, "replay", "--output=json", recording]))["snapshot"]
    seen = {container["container_id"]: container for container in snapshot["containers"]}
    ratios = {
        each["container_id"]: max(
            level["nr_throttled"] / max(level["nr_periods"], 1) for level in each["cpu"]["levels"]
        )
        for each in readings(records)
    }
    if case.on_spark:
        measured = json.loads(case.measurements.read_text())["runs"]
        return Replayed(case, hidden, [spark_run(run, seen, ratios) for run in measured])
    return Replayed(case, hidden, [compared_run(record["run"], seen, ratios) for record in records if "run" in record])


def compared_run(run: Json, seen: dict[str, Json], ratios: dict[str, float]) -> Run:
    container = run["container_id"]
    copies = [seen[each] for each in (container, *run.get("other_container_ids", []))]
    return Run(run["round"], run["limit_cores"], run["wall_seconds"], copies[0], copies, ratios[container])


def spark_run(run: Json, seen: dict[str, Json], ratios: dict[str, float]) -> Run:
    lifetimes = run["lifetimes"]
    containers = [seen[container] for container in lifetimes if container in seen]
    (driver,) = (each for each in containers if each["role"] == "driver")
    executor = max(containers, key=lambda each: (each["estimates"]["limit_delay_seconds"], each["role"] == "executor"))
    seconds, application_seconds = (lifetimes[each["container_id"]] for each in (executor, driver))
    return Run(
        run["round"],
        run["limit_cores"],
        seconds,
        executor,
        [executor],
        ratios[executor["container_id"]],
        application_seconds,
        sum(each["counters"]["usage_seconds"] for each in containers),
    )

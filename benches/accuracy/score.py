"""Replays a case's recording and sets each estimate beside what was measured."""

import gzip
import json
import math
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from .cases import Case

Json = dict[str, Any]


@dataclass(frozen=True)
class Run:
    round: int
    limit: float | None
    seconds: float
    """Measured: the command's run time, or the life of the executor in `seen`."""
    seen: Json
    """The agent's last view of the container. Of several Spark executors, the most delayed."""
    copies: list[Json]
    """The same of every copy of synthetic work."""
    throttled_period_ratio: float
    """Of whichever cgroup was throttled most."""
    application_seconds: float = math.nan
    """For Spark, the life of the driver."""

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


def first_recommendations(replayed: Replayed) -> dict[str, float]:
    """What a user would be told after one limited run, and after one unbounded run."""
    limits = {"limited": replayed.case.limits[0], "unbounded": None}
    return {name: replayed.at(limit)[0].estimate("recommended_limit_cores") for name, limit in limits.items()}


def replay(case: Case, binary: Path, without: tuple[str, ...] = (), slots_factor: int = 1) -> Replayed:
    """`without` names fields of each reading to hide, which is how a kernel that lacks them would have read.

    `slots_factor` multiplies Spark's cores, which gives the executors empty task slots.
    """
    # Unlike `gzip`, this accepts the open stream that a stopped agent leaves.
    records = list(map(json.loads, zlib.decompressobj(31).decompress(case.recording.read_bytes()).splitlines()))
    ratios = {}
    for record in records:
        for workload in record.get("sample", {}).get("workloads", []):
            workload["executor_cores"] = workload["executor_cores"] and workload["executor_cores"] * slots_factor
        for reading in filter(lambda reading: reading["cpu"], record.get("sample", {}).get("readings", [])):
            for field in without:
                reading["cpu"].pop(field, None)
            levels = reading["cpu"]["levels"]
            ratios[reading["container_id"]] = max(each["nr_throttled"] / max(each["nr_periods"], 1) for each in levels)
    with tempfile.NamedTemporaryFile(suffix=".gz") as copy:
        Path(copy.name).write_bytes(gzip.compress("".join(json.dumps(each) + "\n" for each in records).encode(), 1))
        snapshot = json.loads(subprocess.check_output([binary, "replay", "--output=json", copy.name]))["snapshot"]
    seen = {container["container_id"]: container for container in snapshot["containers"]}
    if case.on_spark:
        measured = json.loads(case.measurements.read_text())["runs"]
        return Replayed(case, [spark_run(run, seen, ratios) for run in measured])
    return Replayed(case, [compared_run(record["run"], seen, ratios) for record in records if "run" in record])


def compared_run(run: Json, seen: dict[str, Json], ratios: dict[str, float]) -> Run:
    container = run["container_id"]
    copies = [seen[each] for each in (container, *run.get("other_container_ids", []))]
    return Run(run["round"], run["limit_cores"], run["wall_seconds"], copies[0], copies, ratios[container])


def spark_run(run: Json, seen: dict[str, Json], ratios: dict[str, float]) -> Run:
    lifetimes = run["lifetimes"]
    containers = [seen[container] for container in lifetimes if container in seen]
    (driver,) = (each for each in containers if each["role"] == "driver")
    executors = (each for each in containers if each["role"] == "executor")
    executor = max(executors, key=lambda each: each["estimates"]["limit_delay_seconds"])
    seconds, application_seconds = (lifetimes[each["container_id"]] for each in (executor, driver))
    return Run(
        run["round"],
        run["limit_cores"],
        seconds,
        executor,
        [executor],
        ratios[executor["container_id"]],
        application_seconds,
    )

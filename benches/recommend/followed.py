"""Runs two throttled Spark jobs, applies what `recommend` prints for each, and runs them again."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..lab import lab, machine_ticks
from ..prometheus import Json
from ..spark_runs import timed_run
from ..tables import table
from .watched import WATCHED_RUNS, changes, watched_cluster

PAIRS = 5
LIMIT_RANGE = {"type": "Container", "default": {"cpu": "750m"}, "max": {"cpu": "1500m"}}


@dataclass(frozen=True)
class Job:
    name: str
    work: str
    namespace: str
    # Each is `spark.kubernetes.SETTING`.
    settings: str


@dataclass(frozen=True)
class Pair:
    """Two runs of a job, one straight after the other."""

    unchanged_seconds: float
    advised_seconds: float
    steal_share: float


JOBS = (
    Job(
        "wordcount",
        "wordcount",
        "etl",
        "driver.request.cores=0.9 executor.request.cores=0.75 executor.limit.cores=0.75",
    ),
    Job("join", "join", "shared", "driver.request.cores=0.9 driver.limit.cores=1.5 executor.request.cores=0.75"),
)


def prepare_namespaces(directory: Path) -> None:
    for name in dict.fromkeys(job.namespace for job in JOBS):
        lab("kubectl", "create", "namespace", name)
        lab("kubectl", "-n", name, "create", "serviceaccount", "spark")
        lab(
            "kubectl",
            "-n",
            name,
            "create",
            "rolebinding",
            "spark",
            "--clusterrole=edit",
            f"--serviceaccount={name}:spark",
        )
    limits = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "cpu"}, "spec": {"limits": [LIMIT_RANGE]}}
    (directory / "limits.json").write_text(json.dumps(limits))
    lab("kubectl", "-n", "shared", "apply", "--filename", str(directory / "limits.json"))


def run(job: Job, name: str, advised: list[str]) -> float:
    settings = [f"spark.kubernetes.{setting}" for setting in job.settings.split()]
    return max(timed_run(name, job.work, [*settings, "spark.executor.cores=2", *advised], job.namespace).values())


def pair(job: Job, advised: list[str], advised_first: bool) -> Pair:
    """The run with the old settings goes by another name, so that `recommend` takes it for another job."""
    variants = [(job.name, advised), (f"{job.name}-unchanged", [])]
    steal_before, wanted_before = machine_ticks()
    seconds = {name: run(job, name, flags) for name, flags in (variants if advised_first else variants[::-1])}
    steal, wanted = machine_ticks()
    return Pair(seconds[variants[1][0]], seconds[job.name], (steal - steal_before) / (wanted - wanted_before))


def row(proposed: Json, pairs: list[Pair]) -> list[str]:
    before = median(each.unchanged_seconds for each in pairs)
    after = median(each.advised_seconds for each in pairs)
    savings = [each.unchanged_seconds - each.advised_seconds for each in pairs]
    predicted, saved = proposed["seconds_saved_per_run"], median(savings)
    return [
        proposed["name"],
        changes(proposed),
        *(f"{seconds:.1f} s" for seconds in (before, after, predicted)),
        f"{saved:.1f} s ({min(savings):.1f} to {max(savings):.1f})",
        f"{saved / predicted - 1:+.0%} of saving",
        f"{median(each.steal_share for each in pairs):.0%}",
    ]


def measure(binary: Path, directory: Path) -> str:
    with watched_cluster(binary, directory) as watched:
        prepare_namespaces(directory)
        # The jobs take turns, so that a slow spell of the machine is shared among them.
        for job in JOBS * WATCHED_RUNS:
            run(job, job.name, [])
        proposed = watched.verdicts()
        advised = {job: watched.advised_settings(job.name) for job in JOBS}
        rounds = [{job: pair(job, advised[job], number % 2 == 0) for job in JOBS} for number in range(PAIRS)]

    header = ["Job", "Proposal", "Before", "After", "Predicted saving", "Measured saving", "Off by", "Steal"]
    return table(header, [row(proposed[job.name], [each[job] for each in rounds]) for job in JOBS])

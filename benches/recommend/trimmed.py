"""Follows a proposal to lower a request, and runs the job on a node whose every other core is requested and in use."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..lab import lab, machine_ticks
from ..spark_runs import timed_run
from ..tables import table
from .watched import WATCHED_RUNS, changes, watched_cluster

PAIRS = 3
JOB = "enrich"
REQUESTS = {"driver": 0.3, "executor": 1.6}


@dataclass(frozen=True)
class Run:
    seconds: float
    executor_seconds: float
    steal_share: float
    idle_share: float


def idle_and_all_ticks() -> tuple[int, int]:
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def run(name: str, advised: list[str]) -> Run:
    settings = [f"spark.kubernetes.{role}.request.cores={cores}" for role, cores in REQUESTS.items()]
    before = (*machine_ticks(), *idle_and_all_ticks())
    lifetimes = timed_run(name, JOB, [*settings, "spark.executor.cores=2", *advised]).values()
    after = (*machine_ticks(), *idle_and_all_ticks())
    steal, wanted, idle, every = (late - early for early, late in zip(before, after, strict=True))
    return Run(max(lifetimes), min(lifetimes), steal / wanted, idle / every)


@contextlib.contextmanager
def neighbour(job_cores: float, directory: Path) -> Iterator[None]:
    """A pod that requests all that the job leaves of the node, and spins on every CPU."""
    node = json.loads(lab("kubectl", "get", "nodes", "--output=json"))["items"][0]["status"]
    allocatable, cpus = node["allocatable"]["cpu"], int(node["capacity"]["cpu"])
    millicores = int(allocatable[:-1]) if allocatable.endswith("m") else 1000 * int(allocatable)
    container = {
        "name": "spin",
        "image": "localhost/busybox:lab",
        "command": ["sh", "-c", "while :; do :; done & " * cpus + "wait"],
        "resources": {"requests": {"cpu": f"{millicores - round(1000 * job_cores)}m"}},
    }
    spec = {"terminationGracePeriodSeconds": 1, "containers": [container]}
    manifest = directory / "neighbour.json"
    manifest.write_text(
        json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "neighbour"}, "spec": spec})
    )
    lab("kubectl", "-n", "spark", "apply", "--filename", str(manifest))
    try:
        lab("kubectl", "-n", "spark", "wait", "pod/neighbour", "--for=condition=Ready")
        yield
    finally:
        lab("kubectl", "-n", "spark", "delete", "pod/neighbour")


def cells(seconds: list[float], other_seconds: list[float]) -> list[str]:
    added = [own / other - 1 for own, other in zip(seconds, other_seconds, strict=False)]
    return [
        f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})",
        f"{median(added):+.1%} ({min(added):+.1%} to {max(added):+.1%})" if added else "",
    ]


def row(title: str, runs: list[Run], beside: list[Run]) -> list[str]:
    return [
        title,
        *cells([each.seconds for each in runs], [each.seconds for each in beside]),
        *cells([each.executor_seconds for each in runs], [each.executor_seconds for each in beside]),
        f"{median(each.idle_share for each in runs):.0%}",
        f"{median(each.steal_share for each in runs):.0%}",
    ]


def measure(binary: Path, directory: Path) -> str:
    with watched_cluster(binary, directory) as watched:
        alone = [run(JOB, []) for _ in range(WATCHED_RUNS)]
        proposed = watched.verdicts()[JOB]
        trimmed_cores = sum(proposed[role]["request_cores"]["proposed"] for role in REQUESTS)
        if trimmed_cores >= sum(REQUESTS.values()):
            raise SystemExit("no smaller request was proposed")
        # The runs with the old settings go by another name, so that `recommend` takes them for another job.
        variants = [(JOB, watched.advised_settings(JOB), trimmed_cores), ("unchanged", [], sum(REQUESTS.values()))]
        full: dict[str, list[Run]] = {JOB: [], "unchanged": []}
        for _ in range(PAIRS):
            for name, advised, cores in variants:
                with neighbour(cores, directory):
                    full[name].append(run(name, advised))
            variants.reverse()
        then = watched.verdicts()[JOB]

    rows = [
        row("Old requests, alone on the node", alone, []),
        row("Old requests, full node", full["unchanged"], []),
        row(f"Trimmed ({changes(proposed)}), full node", full[JOB], full["unchanged"]),
    ]
    again = f"Asked again, `recommend` said `{then['status']}`, and proposed {changes(then) or 'no other settings'}."
    header = ["Runs", "Whole run", "Longer by", "Executor's life", "Longer by", "Node idle", "Steal"]
    return table(header, rows) + f"\n{again}\n"

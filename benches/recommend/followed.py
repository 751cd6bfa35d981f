"""Runs three real Spark jobs, applies what `recommend` prints for each, and runs them again."""

import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from .. import prometheus
from ..accuracy.spark import lifetimes_until_all_end
from ..lab import CLUSTER, LAB, ROOT, agent, cluster, lab, machine_ticks
from ..prometheus import Json
from ..tables import table

WATCHED_RUNS = 3
PAIRS = 5
AGENT_ADDRESS = "127.0.0.1:9763"
AGENT_FLAGS = (f"--web.listen-address={AGENT_ADDRESS}", "--watch-policies")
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
    Job("lookup", "lookup", "etl", "driver.request.cores=0.4 executor.request.cores=1.5"),
    Job("join", "join", "shared", "driver.request.cores=0.9 driver.limit.cores=1.5 executor.request.cores=0.75"),
)


def prepare_namespaces(directory: Path) -> None:
    shutil.copy(ROOT / "benches/jobs/jobs.py", LAB / "jobs/recommend.py")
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


def run(job: Job, name: str, advised_flags: list[str]) -> float:
    """Returns how long its driver's container lived, timed without the agent. It fails unless the run succeeds."""
    own = [f"namespace={job.namespace}", "driver.pod.name=driver", "submission.waitAppCompletion=false"]
    settings = [f"spark.kubernetes.{setting}" for setting in (*own, *job.settings.split())]
    settings += ["spark.executor.cores=2", "spark.ui.enabled=false"]
    flags = [word for setting in settings for word in ("--conf", setting)] + advised_flags
    command = [CLUSTER, "spark-submit", "--name", name, *flags, "local:///jobs/recommend.py", job.work]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as submit:
        seconds = max(lifetimes_until_all_end(submit).values())
    lab("kubectl", "-n", job.namespace, "wait", "pod/driver", "--for=jsonpath={.status.phase}=Succeeded")
    lab("kubectl", "-n", job.namespace, "delete", "pods", "--all")
    print(f"{name} {' '.join(advised_flags)}: {seconds} s", flush=True)
    return seconds


def pair(job: Job, advised_flags: list[str], advised_first: bool) -> Pair:
    """The run with the old settings goes by another name, so that `recommend` takes it for another job."""
    variants = [(job.name, advised_flags), (f"{job.name}-unchanged", [])]
    steal_before, wanted_before = machine_ticks()
    seconds = {name: run(job, name, flags) for name, flags in (variants if advised_first else variants[::-1])}
    steal, wanted = machine_ticks()
    return Pair(seconds[variants[1][0]], seconds[job.name], (steal - steal_before) / (wanted - wanted_before))


def changes(verdict: Json) -> str:
    settings = (
        (role, side, verdict[role][f"{side}_cores"]) for role in ("executor", "driver") for side in ("request", "limit")
    )
    return ", ".join(
        f"{role} {side} {cores['current']:g} → {cores['proposed']:g}"
        for role, side, cores in settings
        if cores["current"] != cores["proposed"]
    )


def row(proposed: Json, pairs: list[Pair], applied: Json) -> list[str]:
    before = median(each.unchanged_seconds for each in pairs)
    after = median(each.advised_seconds for each in pairs)
    savings = [each.unchanged_seconds - each.advised_seconds for each in pairs]
    predicted, saved = proposed["seconds_saved_per_run"], median(savings)
    return [
        proposed["name"],
        changes(proposed),
        *(f"{seconds:.1f} s" for seconds in (before, after, predicted)),
        f"{saved:.1f} s ({min(savings):.1f} to {max(savings):.1f})",
        f"{saved / predicted - 1:+.0%} of saving" if predicted else f"{-saved / before:+.1%} run time",
        f"{median(each.steal_share for each in pairs):.0%}",
        f"`{applied['status']}`",
    ]


def measure(binary: Path, directory: Path) -> str:
    shutil.rmtree(directory / "data", ignore_errors=True)
    with (
        cluster(),
        agent(binary, *AGENT_FLAGS),
        prometheus.serving(directory, [AGENT_ADDRESS], launcher=[CLUSTER, "exec"]) as server,
    ):

        def recommend(*flags: str) -> str:
            return lab("exec", str(binary), "recommend", "--prometheus", server.address, "--from-cluster", *flags)

        def verdicts() -> dict[str, Json]:
            # A run's last totals are shown once its last minute is over.
            time.sleep(60 + 2 * prometheus.SCRAPE_SECONDS)
            print(datetime.now(UTC).isoformat(), recommend(), sep="\n", flush=True)
            return {job["name"]: job for job in json.loads(recommend("--output=json"))["jobs"]}

        prepare_namespaces(directory)
        # The jobs take turns, so that a slow spell of the machine is shared among them.
        for job in JOBS * WATCHED_RUNS:
            run(job, job.name, [])
        proposed = verdicts()
        flags = {job: recommend("--output=conf", "--application", job.name).split() for job in JOBS}
        rounds = [{job: pair(job, flags[job], number % 2 == 0) for job in JOBS} for number in range(PAIRS)]
        applied = verdicts()

    header = ["Job", "Proposal", "Before", "After", "Predicted saving", "Measured saving", "Off by", "Steal", "Then"]
    rows = [row(proposed[job.name], [each[job] for each in rounds], applied[job.name]) for job in JOBS]
    return table(header, rows)

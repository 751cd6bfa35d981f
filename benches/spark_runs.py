"""Runs a Spark job on the lab cluster. Containers are timed from outside, by watching their cgroups come and go."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from .lab import CLUSTER, LAB, ROOT, lab

PODS = Path("/sys/fs/cgroup/cpu") / os.environ.get("TSLAB_CGROUP", "tslab") / "kubepods"
POLL_SECONDS = 0.1
TIMEOUT_SECONDS = 600


def containers() -> set[str]:
    found: set[str] = set()
    for pod in (*os.scandir(PODS), *os.scandir(PODS / "burstable")):
        if pod.name.startswith("pod"):
            with contextlib.suppress(FileNotFoundError):
                found.update(entry.name for entry in os.scandir(pod) if entry.is_dir())
    return found


def lifetimes_until_all_end(submit: subprocess.Popen[bytes], others: set[str]) -> dict[str, float]:
    first: dict[str, float] = {}
    last: dict[str, float] = {}
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (alive := containers() - others) or not first:
        now = time.monotonic()
        if now > deadline or submit.poll():
            raise SystemExit("the job did not start or did not end; see the lab's logs")
        for container in alive:
            first.setdefault(container, now)
            last[container] = now
        time.sleep(POLL_SECONDS)
    return {container: round(last[container] - first[container] + POLL_SECONDS, 2) for container in first}


def timed_run(name: str, work: str, settings: Sequence[str], namespace: str = "spark") -> dict[str, float]:
    """Returns the seconds for which each container lived, of which the driver's are the most. The run must succeed."""
    shutil.copy(ROOT / "benches/jobs/jobs.py", LAB / "jobs/benchmark.py")
    own = [f"namespace={namespace}", "driver.pod.name=driver", "submission.waitAppCompletion=false"]
    all_settings = [*(f"spark.kubernetes.{setting}" for setting in own), "spark.ui.enabled=false", *settings]
    flags = [word for setting in all_settings for word in ("--conf", setting)]
    command = [CLUSTER, "spark-submit", "--name", name, *flags, "local:///jobs/benchmark.py", *work.split()]
    others = containers()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as submit:
        lifetimes = lifetimes_until_all_end(submit, others)
    lab("kubectl", "-n", namespace, "wait", "pod/driver", "--for=jsonpath={.status.phase}=Succeeded")
    lab("kubectl", "-n", namespace, "delete", "pods", "--selector=spark-role")
    limits = [setting for setting in settings if ".limit." in setting]
    print(f"{name} {' '.join(limits)}: {max(lifetimes.values())} s", flush=True)
    return lifetimes

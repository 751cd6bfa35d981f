"""The lab's Kubernetes and YARN, as the benchmarks use them."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLUSTER = str(ROOT / "tests/lab/cluster")
YARN = str(ROOT / "tests/lab/yarn")
LAB = Path(os.environ.get("TSLAB_DIR", Path(tempfile.gettempdir()) / "throttlescope-lab"))


def lab(*arguments: str, script: str = CLUSTER) -> str:
    result = subprocess.run([script, *arguments], cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"{Path(script).name} {arguments[0]} failed:\n{result.stderr}")
    return result.stdout


@contextlib.contextmanager
def cluster(script: str = CLUSTER) -> Iterator[None]:
    lab("install", script=script)
    lab("up", script=script)
    try:
        yield
    finally:
        lab("down", script=script)


@contextlib.contextmanager
def agent(binary: Path, *flags: str, script: str = CLUSTER) -> Iterator[None]:
    """The agent on the node of either cluster."""
    source = f"--kubeconfig={LAB}/run/admin.kubeconfig"
    if script == YARN:
        source = "--yarn.resourcemanager-url=http://localhost:8088"
    with subprocess.Popen([script, "exec", str(binary), "agent", source, *flags], process_group=0) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def flag_that_hides_threads() -> str:
    """Gives the agent a procfs with the node's counters and no process, which is what it has without `hostPID`."""
    procfs = LAB / "procfs-without-processes"
    procfs.mkdir(parents=True, exist_ok=True)
    if not (procfs / "stat").exists():
        (procfs / "stat").symlink_to("/proc/stat")
    return f"--path.procfs={procfs}"


def machine_ticks() -> tuple[int, int]:
    """The CPU time that the host kept from this machine so far, and all that the machine asked for."""
    user, nice, system, _, _, irq, softirq, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    return steal, user + nice + system + irq + softirq + steal

"""Records a synthetic case through `throttlescope compare`, beside a neighbour if it has one."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ..lab import ROOT, flag_that_hides_threads
from .case import Case, Neighbour, ladder
from .score import first_recommendations, replay

CGROUPS = Path("/sys/fs/cgroup")
CLASSES = ROOT / "target/bench-classes"
# The collector and its threads are fixed, or the JVM would choose them by the limit.
JVM_OPTIONS = "-XX:+UseG1GC -XX:ActiveProcessorCount=16 -Xmx256m -Xmn32m -XX:-UsePerfData"


@contextlib.contextmanager
def running(neighbour: Neighbour, binary: Path) -> Iterator[None]:
    v2 = (CGROUPS / "cgroup.controllers").exists()
    mounts = [CGROUPS] if v2 else list(dict.fromkeys((CGROUPS / name).resolve() for name in ("cpu", "cpuacct")))
    groups = [mount / f"throttlescope-neighbour-{os.getpid()}" for mount in mounts]
    with contextlib.ExitStack() as cleanup:
        for group in groups:
            group.mkdir()
            cleanup.callback(group.rmdir)
        name, default = ("cpu.weight", 100) if v2 else ("cpu.shares", 1024)
        (groups[0] / name).write_text(str(round(neighbour.weight * default)))
        process = cleanup.enter_context(subprocess.Popen([binary, "spin", *neighbour.spin.split()]))
        cleanup.callback(process.kill)
        for group in groups:
            (group / "cgroup.procs").write_text(str(process.pid))
        yield


def script(case: Case, binary: Path) -> str:
    if case.on_a_jvm:
        return f"java {JVM_OPTIONS} -cp {shlex.quote(str(CLASSES))} Allocating {case.work.removeprefix('java')}"
    return "; ".join(f"{shlex.quote(str(binary))} spin {phase}" for phase in case.work.split(";"))


def seconds_alone(case: Case, binary: Path) -> float:
    began = time.monotonic()
    subprocess.run(["sh", "-c", script(case, binary)], check=True)
    return round(time.monotonic() - began, 3)


def compare(case: Case, binary: Path, limits: tuple[float, ...], *extra: str) -> str:
    flags = [f"--limit={limit}" for limit in dict.fromkeys(limits)]
    flags += [f"--executors={case.executors}", *([f"--executor-cores={case.slots}"] if case.slots else [])]
    flags += [] if case.sees_threads else [flag_that_hides_threads()]
    command = [str(binary), "compare", *flags, *case.options.split(), *extra, "--output=json"]
    command += ["--", "sh", "-c", script(case, binary)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout


def compile_java() -> None:
    subprocess.run(["javac", "-d", CLASSES, ROOT / "benches/jobs/Allocating.java"], check=True)


def record(case: Case, binary: Path) -> None:
    if case.on_a_jvm:
        # A first run brings the JDK's files into the guest's memory.
        seconds_alone(case, binary)
    with running(case.neighbour, binary) if case.neighbour else contextlib.nullcontext():
        limits = case.limits
        if case.advised_by:
            advice = first_recommendations(replay(case.advised_by, binary))
            limits = tuple(limit for cores in advice.values() for limit in (cores, cores / 2))
            case.measurements.write_text(json.dumps(advice) + "\n")
        if case.ladder:
            recommended = json.loads(compare(case, binary, limits, "--runs=1"))["limits"][0]["recommended_limit_cores"]
            limits = ladder(limits[0], recommended)
            case.measurements.write_text(json.dumps({"recommended": recommended}) + "\n")
        # A write to the host's files would move a guest's clock, so the recording is made in memory.
        with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
            recording = Path(directory) / case.recording.name
            compare(case, binary, limits, f"--runs={case.rounds}", f"--record={recording}")
            shutil.copyfile(recording, case.recording)
    if case.also_alone:
        times = [seconds_alone(case, binary) for _ in range(case.rounds)]
        case.measurements.write_text(json.dumps({"seconds_alone": times}) + "\n")

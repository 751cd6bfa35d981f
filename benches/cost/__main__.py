"""Measures what the agent costs, and writes the results into benches/results/cost.md.

Needs root, a quiet cgroup v1 hybrid host, a JDK, no lab cluster running, and about nine minutes.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from ..lab import ROOT, cluster, lab
from ..tables import fill, table
from . import node
from .measure import agent, floor, millicores

Rows = list[tuple[str, str, str]]
ESSENTIAL = ROOT / "deploy/helm/throttlescope/files/essential-metrics.txt"
CPU_BUDGET = "3 times the floor"
JVMS, THREADS_IN_A_JVM = 32, 150


def against_the_floor(cpu: float, floor_cpu: float) -> str:
    return f"{cpu:.1f} millicores: {cpu / floor_cpu:.1f} times the floor of {floor_cpu:.1f}"


def nearly_idle(binary: Path, scrapes: int) -> Rows:
    waking = [binary, "spin", "--work=50us", "--sleep=500ms", "--rounds=1000000"]
    with (
        node.containers(100, waking) as paths,
        node.api_server(100) as config,
        agent(binary, config, host_pid=True) as watching,
        floor(paths) as floor_pid,
    ):
        watching.expect("limit_delay_seconds_total", 100)
        time.sleep(5)
        measured = against_the_floor(*millicores([watching], [floor_pid], scrapes))
    return [("CPU, 100 containers that wake twice a second", "3 millicores", measured)]


def throttled_jvms(binary: Path, scrapes: int) -> Rows:
    options = ["-Xmx32m", "-XX:+UseG1GC", "-XX:ActiveProcessorCount=8", "-XX:-UseDynamicNumberOfGCThreads"]
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "-d", classes, Path(__file__).with_name("Threads.java")], check=True)
        with (
            node.containers(JVMS, ["java", *options, "-cp", classes, "Threads"]) as paths,
            node.api_server(JVMS) as config,
            agent(binary, config, host_pid=True) as usual,
            agent(binary, config, host_pid=True, psi=False) as without_psi,
            agent(binary, config) as without_threads,
        ):
            node.wait_for_threads(paths, THREADS_IN_A_JVM)
            node.keep_throttled(paths)
            usual.expect("jvm_info", JVMS)
            time.sleep(15)
            agents = [usual, without_psi, without_threads]
            # All threads are listed every two minutes, so the measurement must span that.
            cpu = millicores(agents, [], max(scrapes, 8))
            used = [
                f"{each:.1f} millicores and {one.peak_mib():.1f} MiB" for each, one in zip(cpu, agents, strict=True)
            ]
    return [
        (f"{JVMS} throttled JVMs of {THREADS_IN_A_JVM} threads", "8 millicores and 20 MiB", used[0]),
        ("The same without PSI", "8 millicores and 20 MiB", used[1]),
        ("The same with PSI, and without `hostPID`", "", used[2]),
    ]


def on_the_lab(binary: Path, scrapes: int) -> Rows:
    with cluster():
        got = json.loads(lab("exec", "python3", "-m", "benches.cost.kubelet", str(binary), str(scrapes)))
    cpu, floor_cpu = got["agent_millicores"], got["floor_millicores"]
    ours, theirs = got["scrape_seconds"], got["cadvisor_seconds"]
    essential = [name for name in got["series"] if name in ESSENTIAL.read_text().split()]
    return [
        ("CPU, 100 pods", CPU_BUDGET, against_the_floor(cpu, floor_cpu)),
        ("Peak resident memory", "20 MiB", f"{got['peak_mib']:.1f} MiB"),
        ("Scrape time", "1/30 of cAdvisor's", f"{ours * 1e3:.1f} ms: 1/{theirs / ours:.0f} of {theirs * 1e3:.0f} ms"),
        ("Oldest data in a scrape", "1 s and one sweep", f"{got['oldest_data_seconds']:.2f} s"),
        ("Running pod to first series, worst of 5", "2 s", f"{got['first_series_seconds']:.2f} s"),
        ("Series per limited executor", "", f"{len(got['series'])}, of which {len(essential)} are essential"),
    ]


def at_scale(binary: Path, scrapes: int) -> Rows:
    def measured(count: int) -> list[tuple[float, float]]:
        active = [binary, "spin", "--work=50us", "--sleep=700ms", "--rounds=1000000"]
        with (
            node.containers(count, active),
            node.api_server(count) as config,
            agent(binary, config, host_pid=True) as usual,
            agent(binary, config, host_pid=True, open_files=1024) as cramped,
        ):
            agents = [usual, cramped]
            for each in agents:
                each.expect("limit_delay_seconds_total", count)
            cpu = millicores(agents, [], scrapes)
            cramped.expect("cpu_usage_seconds_total", count)
            return [(used, each.peak_mib()) for used, each in zip(cpu, agents, strict=True)]

    (small_cpu, small_mib), _ = measured(100)
    (cpu, mib), (cramped_cpu, _) = measured(1000)
    return [
        ("1,000 containers: CPU", "12 times that of 100", f"{cpu:.0f} millicores: {cpu / small_cpu:.1f} times"),
        ("1,000 containers: memory", "12 times that of 100", f"{mib:.1f} MiB: {mib / small_mib:.1f} times"),
        ("1,000 containers, 1,024 open files", "All read", f"All read with no errors, at {cramped_cpu:.0f} millicores"),
    ]


PARTS = {"idle": nearly_idle, "jvms": throttled_jvms, "pods": on_the_lab, "scale": at_scale}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.cost", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    parser.add_argument("--scrapes", type=int, default=3, help="how many 15 s scrape intervals each measurement lasts")
    parser.add_argument("--part", choices=PARTS, action="append", help="print only this, and leave the docs alone")
    args = parser.parse_args()
    binary = args.binary.resolve()
    rows = [("Stripped binary", "25 MB", f"{binary.stat().st_size / 1e6:.1f} MB")]
    for part in args.part or PARTS:
        rows += (measured := PARTS[part](binary, args.scrapes))
        print(
            *(f"{figure}: {value} (budget: {budget or 'none'})" for figure, budget, value in measured),
            sep="\n",
            flush=True,
        )
    if not args.part:
        fill(ROOT / "benches/results/cost.md", {"cost": table(["Figure", "Budget", "Measured"], rows)})


main()

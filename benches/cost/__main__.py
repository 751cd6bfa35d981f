"""Measures what the agent costs, and writes the results into docs/performance.md.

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


def against_the_floor(cpu: float, floor_cpu: float) -> str:
    return f"{cpu:.1f} millicores: {cpu / floor_cpu:.1f} times the floor of {floor_cpu:.1f}"


def waking_and_busy(binary: Path, scrapes: int) -> Rows:
    def measured(busy: int, psi: bool = True) -> str:
        waking = [binary, "spin", "--work=50us", "--sleep=500ms", "--rounds=1000000"]
        with (
            node.containers(100, waking) as paths,
            node.kept_throttled(paths[:busy], [binary, "spin", "--threads=2", "--work=1h"]),
            node.api_server(100) as config,
            agent(binary, config, host_pid=True, psi=psi) as watching,
            floor(paths) as floor_pid,
        ):
            watching.expect("limit_delay_seconds_total", 100)
            time.sleep(5)
            return against_the_floor(*millicores([watching], [floor_pid], scrapes))

    return [
        ("CPU, 100 containers that wake twice a second", CPU_BUDGET, measured(0)),
        ("The same with 8 of them busy and throttled", "", measured(8)),
        ("That again without PSI, so reading threads' waits", "", measured(8, psi=False)),
        ("With PSI, and 32 of them busy and throttled", "", measured(32)),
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
            agent(binary, config) as usual,
            agent(binary, config, open_files=1024) as cramped,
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


def with_threads(binary: Path, scrapes: int) -> Rows:
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "-d", classes, Path(__file__).with_name("Threads.java")], check=True)
        with (
            node.containers(16, ["java", "-Xmx32m", "-cp", classes, "Threads"]),
            node.api_server(16) as config,
            agent(binary, config) as without,
            agent(binary, config, host_pid=True) as counting,
        ):
            counting.expect("jvm_info", 16)
            time.sleep(10)
            base, more = millicores([without, counting], [], scrapes)
    return [("Thread figures, 16 JVMs of 300 threads", "15 millicores more", f"{more - base:.1f} millicores more")]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.cost", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    parser.add_argument("--scrapes", type=int, default=3, help="how many 15 s scrape intervals each measurement lasts")
    args = parser.parse_args()
    binary = args.binary.resolve()
    rows = [("Stripped binary", "25 MB", f"{binary.stat().st_size / 1e6:.1f} MB")]
    for part in (waking_and_busy, on_the_lab, at_scale, with_threads):
        rows += (measured := part(binary, args.scrapes))
        print(
            *(f"{figure}: {value} (budget: {budget or 'none'})" for figure, budget, value in measured),
            sep="\n",
            flush=True,
        )
    fill(ROOT / "docs/performance.md", {"cost": table(["Figure", "Budget", "Measured"], rows)})


main()

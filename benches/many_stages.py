"""Measures the memory that a log of very many stages takes, and writes the results into benches/results/cost.md.

The log is made up: a query of one stage every 10 s for 30 days, whose two tasks take uneven times. Needs GNU time.
"""

import argparse
import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .lab import ROOT
from .prometheus import new_directory
from .tables import fill, table

STAGES = 260_000
START_MS, INTERVAL_MS = 1_700_000_000_000, 10_000
SQL = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution"
COMMANDS = (["report"], ["report", "--output=json"], ["report", "--output=html"], ["recommend"])


def line(kind: str, fields: dict[str, object]) -> str:
    name = kind if kind.startswith(SQL) else f"SparkListener{kind}"
    return json.dumps({"Event": name, **fields}, separators=(",", ":")) + "\n"


def query(number: int, task_ms: list[int]) -> Iterator[str]:
    start = START_MS + (number + 1) * INTERVAL_MS
    end = start + max(task_ms)
    yield line(f"{SQL}Start", {"executionId": number, "description": f"batch {number}", "time": start})
    properties = {"spark.sql.execution.id": str(number)}
    yield line("JobStart", {"Job ID": number, "Stage IDs": [number], "Properties": properties})
    info = {"Stage ID": number, "Stage Name": "save at Job.scala:7", "Submission Time": start}
    yield line("StageSubmitted", {"Stage Info": info})
    for ms in task_ms:
        task = {"Task ID": 0, "Executor ID": "1", "Launch Time": start, "Finish Time": start + ms}
        metrics = {"Executor Run Time": ms, "Executor CPU Time": ms * 900_000}
        reason = {"Reason": "Success"}
        yield line(
            "TaskEnd", {"Stage ID": number, "Task End Reason": reason, "Task Info": task, "Task Metrics": metrics}
        )
    yield line("StageCompleted", {"Stage Info": {**info, "Completion Time": end}})
    yield line("JobEnd", {"Job ID": number, "Completion Time": end, "Job Result": {"Result": "JobSucceeded"}})
    yield line(f"{SQL}End", {"executionId": number, "time": end})


def log() -> Iterator[str]:
    numbers = random.Random(1)
    yield line("ApplicationStart", {"App ID": "app-1", "App Name": "month", "Timestamp": START_MS})
    yield line("ExecutorAdded", {"Executor ID": "1", "Timestamp": START_MS, "Executor Info": {"Total Cores": 2}})
    for number in range(STAGES):
        yield from query(number, [numbers.randrange(500, 6000) for _ in range(2)])
    yield line("ApplicationEnd", {"Timestamp": START_MS + (STAGES + 1) * INTERVAL_MS})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.many_stages", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/throttlescope")
    binary = parser.parse_args().binary
    rows = []
    with new_directory() as directory:
        with (directory / "log").open("w") as file:
            file.writelines(log())
        for command in COMMANDS:
            timed = ["time", "--format=%e %M", f"--output={directory}/time", binary, *command, directory / "log"]
            subprocess.run(list(map(str, timed)), check=True, stdout=subprocess.DEVNULL)
            seconds, peak_kib = map(float, (directory / "time").read_text().split())
            rows.append([f"`{' '.join(command)}`", f"{seconds:.1f} s", f"{peak_kib / 1024:.0f} MiB"])
    results = table([f"{STAGES:,} stages", "Time", "Peak memory"], rows)
    print(results)
    fill(ROOT / "benches/results/cost.md", {"many-stages": results})


main()

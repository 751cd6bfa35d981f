"""Measures how the CPU time of `check` and `replay` grows with ten times the input, and writes that into the docs.

Exits 1 if either grows much faster than its input.
"""

import argparse
import json
import resource
import subprocess
from collections.abc import Callable
from pathlib import Path
from statistics import median

from .fleet.model import Group
from .lab import ROOT
from .prometheus import Json, new_directory
from .tables import fill, table

ROUNDS = 5
# Ten times the input falls out of the processor's caches, so a linear program takes somewhat more than ten times.
MOST_GROWTH = 13
SAMPLE_SECONDS = 5
RUN_SECONDS = 60


def application_with_policies(number: int) -> list[Json]:
    def in_namespace(api_version: str, kind: str, spec: Json) -> Json:
        metadata = {"name": f"job-{number}", "namespace": f"team-{number}"}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}

    roles = {"driver": {"cores": 1}, "executor": {"cores": 1 + number % 3, "instances": 4}}
    return [
        in_namespace("sparkoperator.k8s.io/v1beta2", "SparkApplication", roles),
        in_namespace("v1", "LimitRange", {"limits": [{"type": "Container", "default": {"cpu": "2"}}]}),
        in_namespace("v1", "ResourceQuota", {"hard": {"limits.cpu": "16", "pods": "20"}}),
    ]


def check_arguments(path: Path, applications: int) -> list[str]:
    objects = (each for number in range(applications) for each in application_with_policies(number))
    path.write_text("".join(f"---\n{json.dumps(each)}\n" for each in objects))
    return ["check", str(path)]


def replay_arguments(path: Path, runs: int) -> list[str]:
    Group(0, 0, RUN_SECONDS, is_throttled=True).write_recording(path, 0, range(1, runs * RUN_SECONDS, SAMPLE_SECONDS))
    return ["replay", str(path)]


CASES: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
    "`check`, applications that each have a namespace, a LimitRange and a quota": (check_arguments, 1000),
    "`replay`, one-minute runs of five containers, one after another": (replay_arguments, 300),
}


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    # `check` exits with 1 when it refuses a pod, as it does here.
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} failed")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.growth", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    binary = str(parser.parse_args().binary.resolve())
    rows, growths = [], []
    with new_directory() as directory:
        for name, (arguments, size) in CASES.items():
            commands = [[binary, *arguments(directory / f"{count}.json", count)] for count in (size, 10 * size)]
            pairs = [[cpu_seconds(command) for command in commands] for _ in range(ROUNDS)]
            small, large = (median(seconds) for seconds in zip(*pairs, strict=True))
            growths.append(large / small)
            rows.append([name, f"{size:,}: {small:.2f} s", f"{10 * size:,}: {large:.2f} s", f"{large / small:.1f}×"])
    text = table(["Command and input", "CPU time", "With ten times the input", "Growth"], rows)
    print(text)
    fill(ROOT / "benches/results/cost.md", {"growth": text})
    if max(growths) > MOST_GROWTH:
        raise SystemExit(f"the CPU time grew more than {MOST_GROWTH} times")


main()

"""Prints every figure of accuracy and of cost beside its target, and writes them into the docs. Needs root."""

import argparse
import subprocess
import sys
from pathlib import Path

from .lab import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    binary = parser.parse_args().binary.resolve()
    for benchmark in (
        "accuracy",
        "queries",
        "oracle",
        "cost",
        "fleet",
        "recommend",
        "admission",
        "walkthrough",
        "yarn",
        "growth",
    ):
        subprocess.run([sys.executable, "-m", f"benches.{benchmark}", "--binary", binary], cwd=ROOT, check=True)


main()

"""Measures how right a run's total is on many nodes, and writes the results into benches/results/accuracy.md.

Needs prometheus and promtool. The part with Spark also needs root, the lab, and a quiet machine for half an hour.
"""

import argparse
import sys
from pathlib import Path

from ..lab import ROOT
from ..prometheus import new_directory
from ..tables import fill
from . import simulated, spark

PARTS = ("simulated", "separate")
# The method was chosen on the first half of these.
SEEDS = range(1000, 1280)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.oracle", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    parser.add_argument("--part", choices=PARTS, action="append", help="measure only this; may be repeated")
    parser.add_argument(
        "--check", type=int, metavar="SEEDS", help="only simulate this many; exit 1 if a target is missed"
    )
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep Spark's recordings and series there")
    args = parser.parse_args()
    binary = args.binary.resolve()
    if args.check:
        outcomes = [simulated.outcome(binary, seed) for seed in range(args.check)]
        print(simulated.results(outcomes))
        sys.exit(0 if simulated.meets_targets(outcomes) else 1)
    for part in args.part or PARTS:
        if part == "simulated":
            table = simulated.results([simulated.outcome(binary, seed) for seed in SEEDS])
        else:
            with new_directory() as temporary:
                table = spark.measure(binary, (args.keep or temporary).resolve())
        print(table, flush=True)
        fill(ROOT / "benches/results/accuracy.md", {part: table})


main()

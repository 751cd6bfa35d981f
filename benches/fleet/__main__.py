"""Measures what a fleet costs Prometheus, and writes the results into benches/results/cost.md.

Needs prometheus and promtool, 16 GB of memory, and a quiet machine for about an hour.
"""

import argparse
import resource
from pathlib import Path

from ..lab import ROOT
from ..prometheus import new_directory
from ..tables import set_last_cells
from . import faults, queries, rules

PARTS = ("rules", "large", "faults", "queries")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.fleet", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    parser.add_argument("--part", choices=PARTS, action="append", help="measure only this; may be repeated")
    parser.add_argument("--keep-day", type=Path, metavar="DIRECTORY", help="reuse the backfilled day, or keep it there")
    args = parser.parse_args()
    binary = args.binary.resolve()
    # Prometheus holds a connection to each of thousands of agents.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with new_directory() as temporary:
        measurements = {
            "rules": lambda: rules.rows(binary),
            "large": lambda: rules.large_rows(binary),
            "faults": lambda: faults.rows(binary),
            "queries": lambda: queries.rows(binary, args.keep_day or temporary),
        }
        for part in args.part or PARTS:
            measured = measurements[part]()
            print(*(f"{figure}: {value}" for figure, value in measured.items()), sep="\n", flush=True)
            set_last_cells(ROOT / "benches/results/cost.md", measured)


main()

"""Measures what following `recommend` gains and how it scales, and writes the results into benches/results/advice.md.

Needs root, the lab, prometheus and promtool, and a quiet machine for about an hour.
"""

import argparse
from pathlib import Path

from ..lab import ROOT
from ..prometheus import new_directory
from ..tables import fill
from . import followed, month, trimmed

PARTS = {"followed": followed.measure, "trimmed": trimmed.measure, "month": month.measure}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.recommend", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    parser.add_argument("--part", choices=PARTS, action="append", help="measure only this; may be repeated")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep the stores there, and reuse the month's")
    args = parser.parse_args()
    with new_directory() as temporary:
        for part in args.part or PARTS:
            directory = (args.keep or temporary) / part
            directory.mkdir(parents=True, exist_ok=True)
            table = PARTS[part](args.binary.resolve(), directory.resolve())
            print(table, flush=True)
            fill(ROOT / "benches/results/advice.md", {part: table})


main()

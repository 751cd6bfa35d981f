"""Measures Spark on real YARN and on Kubernetes, and the forecast between them. It writes the results into its page.

Needs root, the lab, prometheus and promtool, and a quiet machine for about 50 minutes. The calibration only prints and
publishes the allowance. A change of it goes into src/recommend/forecast/allowance.rs, before the other parts run.
"""

import argparse
from pathlib import Path

from ..lab import ROOT
from ..prometheus import new_directory
from ..tables import fill
from . import calibration, founding, scale, validation

PARTS = {
    "calibration": calibration.measure,
    "validation": validation.measure,
    "founding": founding.measure,
    "scale": scale.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.yarn", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    parser.add_argument("--part", choices=PARTS, action="append", help="measure only this; may be repeated")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep the logs there, and reuse those that are")
    args = parser.parse_args()
    with new_directory() as temporary:
        for part in args.part or PARTS:
            directory = (args.keep or temporary) / part
            directory.mkdir(parents=True, exist_ok=True)
            text = PARTS[part](args.binary.resolve(), directory.resolve())
            print(text, flush=True)
            fill(ROOT / "benches/results/forecast.md", {part: text})


main()

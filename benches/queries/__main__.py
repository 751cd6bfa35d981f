"""Measures what is said of TPC-H and TPC-DS queries from their event logs, and writes the results into the docs.

It replays the runs that `python3 -m benches.accuracy` recorded, and needs prometheus and promtool.
"""

import argparse
from pathlib import Path
from statistics import median

from ..accuracy.thread_cases import SPARK
from ..lab import ROOT
from ..tables import fill, table
from .measure import Measured, measure


def losses(cases: list[Measured]) -> str:
    def row(each: Measured) -> list[object]:
        errors = f"{each.summed_error:.0%}", f"{median(each.single_errors):.0%}", f"{max(each.single_errors):.0%}"
        return [each.case.name, f"{each.lost_seconds:.1f} s", *errors, f"{each.wrongly_paired} of {each.stages}"]

    header = ["Case", "Lost", "Summed error", "Of one pair, median", "Worst", "Stages paired wrongly"]
    errors = [each.summed_error for each in cases]
    summary = f"The summed error is **{median(errors):.0%}** at the median, and {max(errors):.0%} at worst."
    return f"{table(header, map(row, cases))}\n{summary}\n"


def forecasts(cases: list[Measured]) -> str:
    points = [(each.case, *each.forecast) for each in cases if each.forecast]
    rows = [
        [case.name, case.limits[0], f"{measured:.1f} s", f"{forecast:.1f} s", f"{forecast / measured - 1:+.0%}"]
        for case, forecast, measured in points
    ]
    error = median(abs(forecast / measured - 1) for _, forecast, measured in points)
    safe, runs = sum(each.hidden_limits_called_safe for each in cases), sum(each.case.rounds for each in cases)
    return (
        f"{table(['Case', 'Limit', 'Lost', 'Forecast', 'Error'], rows)}\n"
        f"The median error is **{error:.0%}**. With the limit taken out of their settings, as a LimitRange leaves a log,\n"
        f"{safe} of the {runs} limited runs were called safe.\n"
    )


def every_query(cases: list[Measured]) -> str:
    rows = (
        [each.case.name, name, f"{estimated:.1f} s", f"{measured:.1f} s"]
        for each in cases
        for name, (estimated, measured) in each.queries.items()
    )
    return table(["Case", "Query", "Estimated", "Measured"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.queries", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/throttlescope")
    parser.add_argument("--tuning", action="store_true", help="print the cases that may be used for tuning instead")
    args = parser.parse_args()
    chosen = (case for case in SPARK if case.keeps_event_logs and case.tuning == args.tuning)
    cases = [measure(case, args.binary.resolve()) for case in chosen]
    print(every_query(cases), losses(cases), forecasts(cases), sep="\n")
    if not args.tuning:
        fill(ROOT / "benches/results/queries.md", {"losses": losses(cases)})
        fill(ROOT / "benches/results/forecast.md", {"queries": forecasts(cases)})


main()

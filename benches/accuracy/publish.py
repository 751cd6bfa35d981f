"""Turns replayed cases into the tables and the plot of benches/results/accuracy.md and benches/results/accuracy-cases.md."""

import functools
from collections.abc import Callable
from pathlib import Path
from statistics import median

from ..lab import ROOT
from ..tables import fill, table
from . import plot, spark_results, trials
from .case import Case
from .errors import capped_errors, contention_errors, seconds_errors, slowdown_errors, whatif_errors
from .score import COUNTERS_ALONE, NO_PSI, Replayed, replay
from .spark_results import SparkPoint
from .targets import HEADER, Row, Target, row, verdict

KERNELS = {"with PSI": (), "without": NO_PSI}
LOOSE_TARGET = Target(0.10, 0.25)
# Identical runs differ by about this much, so an upper bound may seem to be as much too low.
NOISE_SHARE = 0.05
Choice = Callable[[Case], object]

replayed = functools.cache(replay)


@functools.cache
def spark_point(case: Case, binary: Path, hidden: tuple[str, ...]) -> SparkPoint:
    return spark_results.point(replayed(case, binary, hidden), binary)


def is_wide(case: Case) -> bool:
    return bool(case.guest and case.guest.counts_instructions)


def is_narrow(case: Case) -> bool:
    return not is_wide(case)


class Results:
    """Of the cases in which the agent saw the threads, or of those in which it did not."""

    def __init__(self, cases: list[Case], binary: Path, sees_threads: bool) -> None:
        self.binary = binary
        only_tuning = all(case.tuning for case in cases)
        # Tuning cases count only when nothing else was asked for.
        self.cases = [case for case in cases if case.sees_threads == sees_threads and case.tuning == only_tuning]

    def loads(self, wanted: Choice, hidden: tuple[str, ...] = ()) -> list[Replayed]:
        chosen = (case for case in self.cases if not (case.on_spark or case.advised_by) and wanted(case))
        return [replayed(case, self.binary, hidden) for case in chosen]

    def spark(self, hidden: tuple[str, ...] = ()) -> list[SparkPoint]:
        return [
            spark_point(case, self.binary, hidden) for case in self.cases if case.on_spark and not case.repeats_a_job
        ]

    def trials(self) -> list[trials.Trial]:
        return [trial for case in self.cases for trial in trials.of(replayed(case, self.binary, ()), self.binary)]

    def contention(self, hidden: tuple[str, ...] = (), limited: bool = False) -> list[float]:
        return contention_errors(self.loads(lambda case: case.also_alone, hidden), limited)


def summary(results: Results) -> list[Row]:
    figures: dict[str, tuple[Callable[[tuple[str, ...]], list[float]], Target]] = {
        "Real Spark": (lambda hidden: [point.error for point in results.spark(hidden)], Target(0.10)),
        "Real Spark, CPU-scaled": (
            lambda hidden: [point.scaled_error for point in results.spark(hidden)],
            Target(0.05, 0.12),
        ),
        "Loads with I/O on 2 CPUs": (
            lambda hidden: seconds_errors(results.loads(lambda case: is_narrow(case) and case.waits_for_io, hidden)),
            Target(0.05, 0.15),
        ),
        "Loads on 16 and 32 CPUs": (lambda hidden: seconds_errors(results.loads(is_wide, hidden)), Target(0.05, 0.20)),
    }
    return [
        row(f"{figure}, {kernel}", errors(hidden), target)
        for figure, (errors, target) in figures.items()
        for kernel, hidden in KERNELS.items()
    ]


def other_figures(results: Results) -> list[Row]:
    def seconds(figure: str, wanted: Choice) -> Row:
        return row(f"{figure}: seconds lost", seconds_errors(results.loads(wanted)))

    verdicts = [each for point in results.spark() for each in point.unbounded_verdicts]
    blamed = verdicts.count("neighbours")
    return [
        seconds("Loads without I/O on 2 CPUs", lambda case: is_narrow(case) and not case.waits_for_io),
        seconds("Several executors on a node", lambda case: case.executors > 1),
        seconds("Beside busy neighbours", lambda case: case.neighbour),
        row(
            "Real Spark, by the rules: seconds lost",
            (p.seconds_by_the_rules / p.lost_seconds - 1 for p in results.spark()),
        ),
        *(
            row(f"Contention delay, {kernel}", results.contention(hidden), LOOSE_TARGET)
            for kernel, hidden in KERNELS.items()
        ),
        row("Contention delay of limited runs", results.contention(limited=True), LOOSE_TARGET),
        [
            "Spark runs alone on the node that blame neighbours",
            str(len(verdicts)),
            "0",
            str(blamed),
            verdict(not blamed),
        ],
        row("What-if delay: run time", whatif_errors(results.loads(lambda case: case.ladder)), Target(0.10)),
        *trials.summary(results.trials()),
    ]


def with_psi_alone(results: Results) -> list[Row]:
    def slowdown(figure: str, wanted: Choice) -> Row:
        return row(f"{figure}: slowdown", slowdown_errors(results.loads(wanted)))

    return [
        row("Real Spark: seconds lost", (point.error for point in results.spark())),
        row("Real Spark, CPU-scaled: seconds lost", (point.scaled_error for point in results.spark())),
        slowdown("Loads without I/O on 2 CPUs", lambda case: is_narrow(case) and not case.waits_for_io),
        slowdown("Loads with I/O on 2 CPUs", lambda case: is_narrow(case) and case.waits_for_io),
        slowdown("Loads on 16 and 32 CPUs", is_wide),
        row("Contention delay", results.contention(), LOOSE_TARGET),
        row("Capped delay: run time", capped_errors(results.loads(lambda case: True)), Target(0.15)),
        *trials.summary(results.trials()),
    ]


def with_neither(results: Results) -> str:
    def cells(figure: str, errors: list[float]) -> list[object]:
        signed = (f"{value(errors):+.0%}" if errors else "-" for value in (min, median, max))
        return [figure, len(errors), *signed, sum(error < -NOISE_SHARE for error in errors)]

    rows = [
        cells("Real Spark", [point.error for point in results.spark(COUNTERS_ALONE)]),
        cells("Loads on 2 CPUs", seconds_errors(results.loads(is_narrow, COUNTERS_ALONE))),
        cells("Loads on 16 and 32 CPUs", seconds_errors(results.loads(is_wide, COUNTERS_ALONE))),
    ]
    return table(
        ["Seconds lost", "Points", "Least", "Median", "Most", f"Over {NOISE_SHARE:.0%} too low"],
        (cells for cells in rows if cells[1]),
    )


def every_load(results: Results) -> str:
    def cells(case: Case) -> list[str]:
        replays = [replayed(case, results.binary, hidden) for hidden in (*KERNELS.values(), COUNTERS_ALONE)]
        return [case.path, *(f"{error:+.1%}" for error in seconds_errors(replays))]

    header = ["Case", "With PSI", "Without", "Neither threads nor PSI"]
    return table(header, (cells(each.case) for each in results.loads(lambda case: True)))


def every_contention_error(*all_results: Results) -> str:
    def cells(each: Replayed) -> list[str]:
        return [each.case.path, *(f"{contention_errors([each], limited)[0]:+.0%}" for limited in (False, True))]

    contended = (each for results in all_results for each in results.loads(lambda case: case.also_alone))
    return table(["Case", "Unbounded run", "Limited run"], map(cells, contended))


def every_point(replays: list[Replayed]) -> str:
    def cells(each: Replayed, limit: float) -> list[object]:
        return [
            f"{each.case.path}{' (tuning)' if each.case.tuning else ''}",
            limit,
            len(each.at(limit)),
            f"{max(each.spread(None), each.spread(limit)):.0%}" if each.case.rounds > 1 else "-",
            f"{each.measured(limit):.2f}",
            f"{each.estimated(limit):.2f}",
            f"{each.error(limit):+.1%}",
            f"{each.measured_lost_seconds(limit):.1f}",
            f"{each.estimated_lost_seconds(limit):.1f}",
            f"{median(run.seen['counters']['throttled_seconds'] for run in each.at(limit)):.1f}",
            f"{median(run.throttled_period_ratio for run in each.at(limit)):.0%}",
        ]

    header = ["Case", "Limit", "Pairs", "Spread", "Measured", "Estimated", "Error", "Lost, s", "Limit delay, s"]
    rows = [cells(each, limit) for each in replays for limit in each.limits()]
    return table([*header, "Throttled, s", "Periods throttled"], rows)


def plotted(results: Results) -> dict[str, list[tuple[float, float]]]:
    def slowdowns(wanted: Choice) -> list[tuple[float, float]]:
        return [
            (each.measured(each.case.limits[0]), each.estimated(each.case.limits[0])) for each in results.loads(wanted)
        ]

    return {
        "With I/O, 2 CPUs": slowdowns(lambda case: is_narrow(case) and case.waits_for_io),
        "Without I/O, 2 CPUs": slowdowns(lambda case: is_narrow(case) and not case.waits_for_io),
        "16 and 32 CPUs": slowdowns(is_wide),
        "Spark applications": [(point.measured_slowdown, point.reported_slowdown) for point in results.spark()],
    }


def figures(rows: list[Row]) -> str:
    """Leaves out those for which none of the chosen cases counts."""
    return table(HEADER, (cells for cells in rows if cells[1] != "0"))


def results(cases: list[Case], binary: Path, to_docs: bool) -> None:
    by_threads, by_psi = Results(cases, binary, sees_threads=True), Results(cases, binary, sees_threads=False)
    every_case = {
        "loads": every_load(by_threads),
        "recommended": trials.details(by_threads.trials() + by_psi.trials()),
        "contention": every_contention_error(by_threads, by_psi),
        "applications": spark_results.details(by_threads.spark()),
        "applications-by-psi": spark_results.details(by_psi.spark()),
        "points": every_point([replayed(case, binary, ()) for case in cases]),
    }
    overview = {
        "neither": with_neither(by_threads),
        "psi-alone": figures(with_psi_alone(by_psi)),
        "other-figures": figures(other_figures(by_threads)),
        "summary": figures(summary(by_threads)),
    }
    print(*every_case.values(), *overview.values(), sep="\n")
    if to_docs:
        fill(ROOT / "benches/results/accuracy.md", overview)
        fill(ROOT / "benches/results/accuracy-cases.md", every_case)
        (ROOT / "benches/results/accuracy.svg").write_text(plot.scatter(plotted(by_threads)))

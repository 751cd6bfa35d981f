"""Turns replayed cases into the tables and the plot of docs/accuracy.md and docs/accuracy-cases.md."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

from ..lab import ROOT
from ..tables import fill, table
from . import plot, spark_results, trials
from .cases import WHATIF_FACTORS, Case
from .score import Replayed, replay
from .spark_results import SparkPoint
from .targets import HEADER, Row, Target, row

# The fields of a recording to hide, for a kernel without PSI, with and without sight of the threads.
WITHOUT_PSI = ("pressure", "thread_times")
WITH_QUEUE_WAITS = ("pressure",)
WIDE_TARGET = Target(0.03, 0.10)
SECONDS_TARGET = Target(0.10, 0.25)
ONE_EXECUTOR_GROUPS = (
    "synthetic",
    "neighbours",
    "hierarchy",
    "linux-6.12",
    "linux-6.1",
    "ladders",
    "bursts",
    "contention",
)


def is_wide(case: Case) -> bool:
    return bool(case.guest and case.guest.counts_instructions and not case.on_a_jvm and not case.advised_by)


def slowdown_errors(replays: Iterable[Replayed]) -> list[float]:
    return [each.error(limit) for each in replays for limit in each.limits()]


def seconds_errors(replays: Iterable[Replayed]) -> list[float]:
    return [
        each.estimated_lost_seconds(limit) / each.measured_lost_seconds(limit) - 1
        for each in replays
        for limit in each.limits()
    ]


def contention_errors(replays: Iterable[Replayed], limited: bool) -> list[float]:
    """The truth is the time of the unbounded runs beside the neighbour, less that of the same work alone."""
    errors = []
    for each in replays:
        true_seconds = each.seconds(None) - median(json.loads(each.case.measurements.read_text())["seconds_alone"])
        runs = each.at(each.case.limits[0] if limited else None)
        errors.append(median(run.estimate("contention_delay_seconds") or 0.0 for run in runs) / true_seconds - 1)
    return errors


def whatif_errors(replays: Iterable[Replayed]) -> list[float]:
    """Runs at the first limit predict the time at its multiples."""
    errors = []
    for each in replays:
        base = each.case.limits[0]
        for index, factor in enumerate(WHATIF_FACTORS):
            predicted = median(
                run.seconds - run.estimate("limit_delay_seconds") + run.estimate("whatif_delay_seconds")[index]
                for run in each.at(base)
            )
            errors.append(predicted / each.seconds(round(base * factor, 3)) - 1)
    return errors


def capped_errors(replays: Iterable[Replayed]) -> list[float]:
    """Unbounded runs predict the time under a limit of Spark's cores, where that limit was really run."""
    errors = []
    for each in (each for each in replays if each.at(None)[0].seen["executor_cores"] == each.case.limits[0]):
        # Capped delay is for a quiet node. Beside neighbours, the limit or they set the pace, whichever is slower.
        predicted = median(
            run.seconds + max(run.estimate("capped_delay_seconds") - (run.estimate("contention_delay_seconds") or 0), 0)
            for run in each.at(None)
        )
        errors.append(predicted / each.seconds(each.case.limits[0]) - 1)
    return errors


class Results:
    def __init__(self, cases: list[Case], binary: Path) -> None:
        self.binary = binary
        self.replays = [replay(case, binary) for case in cases]
        self.only_tuning = all(case.tuning for case in cases)
        spark = (each for each in self.replays if each.case.on_spark)
        self.spark = [point for each in spark for point in spark_results.points(each, binary)]
        self.trials = [trial for each in self.replays for trial in trials.of(each, binary)]

    def scored(self, wanted: Callable[[Case], object], without: tuple[str, ...] = ()) -> list[Replayed]:
        """Tuning cases count only when nothing else was asked for."""
        chosen = [each for each in self.replays if wanted(each.case) and (self.only_tuning or not each.case.tuning)]
        return [replay(each.case, self.binary, without) for each in chosen] if without else chosen

    def headline_spark(self) -> list[SparkPoint]:
        return [point for point in self.spark if point.in_headline or self.only_tuning]

    def summary(self) -> list[Row]:
        spark = self.headline_spark()
        several = self.scored(lambda case: case.executors > 1)
        waiting = self.scored(lambda case: case.waits_for_io and not case.on_spark)
        contended = self.scored(lambda case: case.also_alone)
        return [
            row("Spark applications: slowdown", (point.slowdown_error for point in spark), Target(0.05, 0.15)),
            row("Spark applications: seconds lost", (point.seconds_error for point in spark)),
            row("2 to 8 executors on a node: seconds lost", seconds_errors(several), SECONDS_TARGET),
            row("Work that waits for I/O: slowdown", slowdown_errors(waiting), Target(worst=0.10)),
            row("16 and 32 CPUs: slowdown", slowdown_errors(self.scored(is_wide)), WIDE_TARGET),
            row("16 and 32 CPUs, no PSI: slowdown", slowdown_errors(self.scored(is_wide, WITHOUT_PSI)), WIDE_TARGET),
            row("Contention delay", contention_errors(contended, limited=False), SECONDS_TARGET),
            *trials.summary(self.trials),
        ]

    def breakdown(self) -> list[Row]:
        def of_group(group: str) -> Row:
            return row(f"`{group}`: slowdown", slowdown_errors(self.scored(lambda case: case.group == group)))

        groups = dict.fromkeys(each.case.group for each in self.replays if not each.case.advised_by)
        half_empty = (replay(each.case, self.binary, slots_factor=2) for each in self.scored(is_wide))
        by_the_rules = (point.slowdown_by_the_rules / point.measured_slowdown - 1 for point in self.headline_spark())
        return [
            *(of_group(group) for group in groups if group != "spark"),
            row("16 and 32 CPUs, half of the task slots empty: slowdown", slowdown_errors(half_empty)),
            row("Spark applications, by the recording rules: slowdown", by_the_rules),
            row(
                "Contention delay of limited runs",
                contention_errors(self.scored(lambda case: case.also_alone), True),
                SECONDS_TARGET,
            ),
            row("What-if delay: run time", whatif_errors(self.scored(lambda case: case.ladder)), Target(0.10)),
            row("Capped delay: run time", capped_errors(self.scored(lambda case: not case.advised_by)), Target(0.15)),
        ]

    def without_psi(self) -> list[Row]:
        def one_executor(case: Case) -> bool:
            return case.group in ONE_EXECUTOR_GROUPS

        def never_waits(case: Case) -> bool:
            return is_wide(case) and not case.waits_for_io

        contended = self.scored(lambda case: case.also_alone, WITH_QUEUE_WAITS)
        waiting = self.scored(lambda case: case.group == "io", WITHOUT_PSI)
        return [
            row("2 CPUs, work without I/O: slowdown", slowdown_errors(self.scored(one_executor, WITHOUT_PSI))),
            row("2 CPUs, work that waits for I/O: slowdown", slowdown_errors(waiting)),
            row("16 and 32 CPUs, work without I/O: slowdown", slowdown_errors(self.scored(never_waits, WITHOUT_PSI))),
            row(
                "16 and 32 CPUs, `hostPID`: slowdown",
                slowdown_errors(self.scored(is_wide, WITH_QUEUE_WAITS)),
                WIDE_TARGET,
            ),
            row("Contention delay, `hostPID`", contention_errors(contended, limited=False), SECONDS_TARGET),
        ]

    def every_contention_error(self) -> str:
        def cells(each: Replayed) -> list[str]:
            from_threads = replay(each.case, self.binary, WITH_QUEUE_WAITS)
            errors = contention_errors([each], limited=False) + contention_errors([each], limited=True)
            errors += contention_errors([from_threads], limited=False)
            return [each.case.path, *(f"{error:+.0%}" for error in errors)]

        header = ["Case", "Unbounded run", "Limited run", "Unbounded run, no PSI, `hostPID`"]
        return table(header, map(cells, self.scored(lambda case: case.also_alone)))

    def every_error_without_psi(self) -> str:
        def cells(each: Replayed) -> list[str]:
            replays = (replay(each.case, self.binary, hidden) for hidden in (WITHOUT_PSI, WITH_QUEUE_WAITS))
            return [each.case.path, *(f"{error:+.1%}" for error in slowdown_errors(replays))]

        return table(["Case", "No PSI", "No PSI, `hostPID`"], map(cells, self.scored(is_wide)))

    def every_point(self) -> str:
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
        rows = [cells(each, limit) for each in self.replays for limit in each.limits()]
        return table([*header, "Throttled, s", "Periods throttled"], rows)

    def plotted(self) -> dict[str, list[tuple[float, float]]]:
        def slowdowns(wanted: Callable[[Case], object]) -> list[tuple[float, float]]:
            return [
                (each.measured(limit), each.estimated(limit)) for each in self.scored(wanted) for limit in each.limits()
            ]

        return {
            "One executor, 2 CPUs": slowdowns(lambda case: case.group in ONE_EXECUTOR_GROUPS),
            "Several executors, 2 CPUs": slowdowns(lambda case: case.group == "executors"),
            "Waiting for I/O, 2 CPUs": slowdowns(lambda case: case.group == "io"),
            "16 and 32 CPUs": slowdowns(is_wide),
            "Spark applications": [
                (point.measured_slowdown, point.reported_slowdown) for point in self.headline_spark()
            ],
        }


def results(cases: list[Case], binary: Path, to_docs: bool) -> None:
    found = Results(cases, binary)
    every_case = {
        "recommended": trials.details(found.trials),
        "contention": found.every_contention_error(),
        "without-psi": found.every_error_without_psi(),
        "points": found.every_point(),
    }
    overview = {
        "applications": spark_results.details(found.spark),
        "breakdown": table(HEADER, found.breakdown()),
        "kernels": table(HEADER, found.without_psi()),
        "summary": table(HEADER, found.summary()),
    }
    print(*every_case.values(), *overview.values(), sep="\n")
    if to_docs:
        fill(ROOT / "docs/accuracy.md", overview)
        fill(ROOT / "docs/accuracy-cases.md", every_case)
        (ROOT / "docs/accuracy.svg").write_text(plot.scatter(found.plotted()))

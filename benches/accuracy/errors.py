"""Each kind of estimate, as its relative errors over some replayed cases."""

import json
from collections.abc import Iterable
from statistics import median

from .case import WHATIF_FACTORS
from .score import Replayed


def slowdown_errors(replays: Iterable[Replayed]) -> list[float]:
    return [each.error(limit) for each in replays for limit in each.limits()]


def seconds_errors(replays: Iterable[Replayed]) -> list[float]:
    return [each.seconds_error() for each in replays]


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

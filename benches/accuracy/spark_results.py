"""Whole Spark applications: what `report` prints, beside the life of the driver's container."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..tables import table
from . import applications
from .case import Case
from .score import Replayed

HEADER = ["Case", "Limit", "Pairs", "Spread", "Slowdown", "Estimate, s", "Lost, s", "Error", "CPU-scaled, s", "Error"]


@dataclass(frozen=True)
class SparkPoint:
    """Medians over the pairs of runs of one case, at its first limit."""

    case: Case
    spread: float
    measured_slowdown: float
    reported_slowdown: float
    lost_seconds: float
    scaled_lost_seconds: float
    """Against the unbounded run's time, scaled by the ratio of the two runs' CPU time."""
    reported_seconds: float
    seconds_by_the_rules: float
    unbounded_verdicts: list[str]

    @property
    def error(self) -> float:
        return self.reported_seconds / self.lost_seconds - 1

    @property
    def scaled_error(self) -> float:
        return self.reported_seconds / self.scaled_lost_seconds - 1


def point(replayed: Replayed, binary: Path) -> SparkPoint:
    reported, by_the_rules = applications.reported_and_recorded(replayed, binary)
    pairs = replayed.pairs(replayed.case.limits[0])
    ids = [slow.seen["application_id"] for slow, _ in pairs]
    sides = [[run.application_seconds for run in side] for side in zip(*pairs, strict=True)]
    return SparkPoint(
        replayed.case,
        spread=max((max(times) - min(times)) / median(times) for times in sides),
        measured_slowdown=median(slow.application_seconds / fast.application_seconds for slow, fast in pairs),
        reported_slowdown=median(reported[each]["estimated_slowdown"] for each in ids),
        lost_seconds=median(slow.application_seconds - fast.application_seconds for slow, fast in pairs),
        scaled_lost_seconds=median(
            slow.application_seconds
            - fast.application_seconds * slow.application_cpu_seconds / fast.application_cpu_seconds
            for slow, fast in pairs
        ),
        reported_seconds=median(reported[each]["limit_delay_seconds"] for each in ids),
        seconds_by_the_rules=median(by_the_rules[each] for each in ids),
        unbounded_verdicts=[reported[fast.seen["application_id"]]["verdict"] for _, fast in pairs],
    )


def details(points: list[SparkPoint]) -> str:
    def row(point: SparkPoint) -> list[object]:
        return [
            point.case.name,
            point.case.limits[0],
            point.case.rounds,
            f"{point.spread:.0%}",
            f"{point.measured_slowdown:.2f}x",
            f"{point.reported_seconds:.1f}",
            f"{point.lost_seconds:.1f}",
            f"{point.error:+.0%}",
            f"{point.scaled_lost_seconds:.1f}",
            f"{point.scaled_error:+.0%}",
        ]

    return table(HEADER, map(row, points))

"""The errors of one figure over many cases, beside its target."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

HEADER = ["Figure", "Points", "Target", "Measured", "Met"]
Row = list[str]


@dataclass(frozen=True)
class Target:
    median: float | None = None
    worst: float | None = None


def percentages(median_error: float | None, worst_error: float | None, decimals: int) -> str:
    parts = {"median": median_error, "worst": worst_error}
    return ", ".join(f"{name} {error:.{decimals}%}" for name, error in parts.items() if error is not None)


def row(figure: str, errors: Iterable[float], target: Target | None = None) -> Row:
    sizes = sorted(map(abs, errors))
    if not sizes:
        return [figure, "0", "-", "-", "-"]
    measured = percentages(median(sizes), sizes[-1], 1)
    if not target:
        return [figure, str(len(sizes)), "none", measured, "-"]
    is_met = median(sizes) <= (target.median or math.inf) and sizes[-1] <= (target.worst or math.inf)
    return [figure, str(len(sizes)), percentages(target.median, target.worst, 0), measured, verdict(is_met)]


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"

"""Recommended limits, followed: each was then really run on a quiet node, and so was half of it."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..tables import table
from .score import Replayed, first_recommendations, replay
from .targets import Row, verdict

FOLLOWED_TARGET, HALF_TARGET = 1.10, 1.05
DRIFT = 0.05


@dataclass(frozen=True)
class Trial:
    name: str
    sees_threads: bool
    on_a_busy_node: bool
    recommended_now: float
    run_at: float
    slowdown: float
    slowdown_at_half: float

    @property
    def still_holds(self) -> bool:
        """A trial says nothing of an estimator that has since come to recommend something else."""
        return abs(self.recommended_now / self.run_at - 1) <= DRIFT


def of(replayed: Replayed, binary: Path) -> list[Trial]:
    source = replayed.case.advised_by
    if not source:
        return []
    now = first_recommendations(replay(source, binary))
    followed: dict[str, float] = json.loads(replayed.case.measurements.read_text())
    return [
        Trial(
            f"{source.path}, {run}",
            source.sees_threads,
            bool(source.neighbour),
            now[run],
            cores,
            replayed.measured(cores),
            replayed.measured(cores / 2),
        )
        for run, cores in followed.items()
    ]


def summary(trials: list[Trial]) -> list[Row]:
    rows = []
    for node, is_busy in (("busy", True), ("quiet", False)):
        if slowdowns := [trial.slowdown for trial in trials if trial.on_a_busy_node == is_busy]:
            figure, worst = f"Slowdown at a limit recommended on a {node} node", max(slowdowns)
            cells = [f"under {FOLLOWED_TARGET:.2f}x", f"worst {worst:.3f}x", verdict(worst < FOLLOWED_TARGET)]
            rows.append([figure, str(len(slowdowns)), *cells])
    if trials:
        least = min(trial.slowdown_at_half for trial in trials)
        cells = [str(len(trials)), f"above {HALF_TARGET:.2f}x", f"least {least:.2f}x", verdict(least > HALF_TARGET)]
        rows.append(["Slowdown at half of the recommended limit", *cells])
        holding = sum(trial.still_holds for trial in trials)
        cells = [str(len(trials)), "all", str(holding), verdict(holding == len(trials))]
        rows.append([f"Limits tried that are within {DRIFT:.0%} of today's recommendation", *cells])
    return rows


def details(trials: list[Trial]) -> str:
    rows = (
        [
            trial.name,
            f"{trial.recommended_now:.2f}",
            f"{trial.run_at:.2f}",
            f"{trial.slowdown:.2f}x",
            f"{trial.slowdown_at_half:.2f}x",
        ]
        for trial in trials
    )
    return table(["Seen in", "Recommended limit", "Run at", "Measured slowdown", "At half of it"], rows)

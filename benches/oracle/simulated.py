"""Holds what the rules and `report` say of simulated runs against the same runs simulated without their limits."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from .. import prometheus
from ..tables import table
from .applications import KINDS, draw
from .recordings import EPOCH, TRAIL_SECONDS, recordings, run_name
from .scheduler import Schedule

TARGET_MEDIAN_ERROR = 0.07
TARGET_WORST_ERROR = 0.20
TARGET_DISAGREEMENT = 0.02
# A run may lose nothing, so a smaller loss counts as this much in an error's denominator.
LEAST_SECONDS = 1.0


@dataclass(frozen=True)
class Outcome:
    seed: int
    kind: str
    true_seconds: float
    reported_seconds: float
    recorded_seconds: float

    @property
    def error(self) -> float:
        return (self.reported_seconds - self.true_seconds) / max(self.true_seconds, LEAST_SECONDS)

    @property
    def disagreement(self) -> float:
        return abs(self.recorded_seconds - self.reported_seconds) / max(self.reported_seconds, LEAST_SECONDS)


def scrapes(binary: Path, directory: Path, schedule: Schedule) -> Iterator[bytes]:
    for recording in recordings(schedule):
        (directory / "recording").write_text(recording)
        command: list[str | Path] = [binary, "replay", f"--scrapes={prometheus.SCRAPE_SECONDS}s", "recording"]
        lines = subprocess.check_output(command, cwd=directory).splitlines(keepends=True)
        yield from (line for line in lines if line.startswith(b"throttlescope_run_"))


def outcome(binary: Path, seed: int) -> Outcome:
    application = draw(seed)
    limited, unbounded = Schedule(application, is_limited=True), Schedule(application, is_limited=False)
    end = EPOCH + limited.seconds + 2 * TRAIL_SECONDS
    with prometheus.new_directory() as directory:
        prometheus.backfill(directory, scrapes(binary, directory, limited))
        with prometheus.serving(directory) as server:
            until = datetime.fromtimestamp(end, UTC).isoformat()
            command = [str(binary), "report", "--prometheus", server.address, "--until", until, "--output=json"]
            (run,) = json.loads(subprocess.check_output(command))["applications"]
            recorded_seconds = server.would_total("limit", EPOCH, end)[run_name(seed)]
    result = Outcome(
        seed, application.kind, limited.seconds - unbounded.seconds, run["limit_delay_seconds"], recorded_seconds
    )
    print(f"seed {seed}, {result.kind}: lost {result.true_seconds:.0f} s, off by {result.error:+.1%}", flush=True)
    return result


def row(title: str, outcomes: Sequence[Outcome]) -> list[object]:
    errors = [abs(each.error) for each in outcomes]
    worst = max(outcomes, key=lambda each: abs(each.error))
    return [
        title,
        len(outcomes),
        f"{median(errors):.1%}",
        f"{worst.error:+.1%} of {worst.true_seconds:.0f} s",
        sum(error > TARGET_WORST_ERROR for error in errors),
        f"{max(each.disagreement for each in outcomes):.2%}",
    ]


def results(outcomes: Sequence[Outcome]) -> str:
    by_kind = {kind: [each for each in outcomes if each.kind == kind] for kind in KINDS}
    rows = [row(kind.capitalize(), of_kind) for kind, of_kind in by_kind.items() if of_kind]
    header = [
        "Kind",
        "Runs",
        "Median error",
        "Worst",
        f"Off by over {TARGET_WORST_ERROR:.0%}",
        "Rules against `report`",
    ]
    return table(header, [*rows, row("All", outcomes)])


def meets_targets(outcomes: Sequence[Outcome]) -> bool:
    errors = [abs(each.error) for each in outcomes]
    agree = all(each.disagreement <= TARGET_DISAGREEMENT for each in outcomes)
    return agree and median(errors) <= TARGET_MEDIAN_ERROR and max(errors) <= TARGET_WORST_ERROR

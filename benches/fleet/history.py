"""The past of the made-up fleet, for backfilling.

The real agent turns a few groups' recordings into scrapes. Those are then copied, under other names, for the rest.
"""

import itertools
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import prometheus
from ..prometheus import SCRAPE_SECONDS, Json
from .model import NODES_IN_GROUP, Group, token

# The groups' runs start at this many different moments.
KINDS_OF_GROUP = 4
BLOCK_SECONDS = 7200
RECORDING_SECONDS = 60
# No rule, report or Fleet panel reads single containers' samples, so few are stored. All their series are.
CONTAINER_SAMPLE_SECONDS = 1800


@dataclass
class History:
    """Lines of OpenMetrics, by the block of Prometheus that they fall into and by the kind of group."""

    start: int
    end: int
    lines: dict[int, dict[int, list[bytes]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    def add_scrapes(self, binary: Path, run_seconds: int, rollouts: Sequence[int]) -> None:
        lives = list(itertools.pairwise([self.start, *rollouts, self.end]))
        with prometheus.new_directory() as directory:
            recording = directory / "recording.jsonl"
            for kind, node, (start, end) in itertools.product(range(KINDS_OF_GROUP), range(NODES_IN_GROUP), lives):
                first_start = self.start - kind * run_seconds // KINDS_OF_GROUP
                group = Group(kind, first_start, run_seconds, is_throttled=True)
                group.write_recording(recording, node, range(start, end, SCRAPE_SECONDS))
                scrapes = subprocess.check_output([binary, "replay", f"--scrapes={SCRAPE_SECONDS}s", recording])
                target = f'{{job="throttlescope",instance="{token(kind)}{node}-{start}:9763",'.encode()
                for line in scrapes.splitlines(keepends=True)[:-1]:
                    time = int(float(line[line.rindex(b" ") :]))
                    is_of_a_container = b",executor_id=" in line
                    if time < end and (not is_of_a_container or time % CONTAINER_SAMPLE_SECONDS < SCRAPE_SECONDS):
                        self.lines[time // BLOCK_SECONDS][kind].append(line.replace(b"{", target, 1))

    def add_recorded_series(self) -> None:
        """Adds what the rules would have recorded of each run. Each rule sees the results of those before it."""
        with prometheus.new_directory() as directory:
            self.store(directory, KINDS_OF_GROUP)
            for name, expression in prometheus.recording_rules().items():
                if name.startswith("application:"):
                    # Here no total of an hour before exists yet, so the whole past is added up instead.
                    whole = expression.replace("increase1m[1h]", "increase1m[1d]")
                    with prometheus.serving(directory) as server:
                        results = server.would_record(whole, self.start, self.end, RECORDING_SECONDS)
                    lines = [line for series in results for line in self.add_series(name, series)]
                    # The other results are read by no rule.
                    if any(name in other for other in prometheus.recording_rules().values()):
                        prometheus.backfill(directory, lines)

    def add_series(self, name: str, series: Json) -> Iterator[bytes]:
        kind = next(kind for kind in range(KINDS_OF_GROUP) if token(kind) in series["metric"]["application_run"])
        for time, line in prometheus.as_lines(name, series):
            self.lines[time // BLOCK_SECONDS][kind].append(line)
            yield line

    def store(self, directory: Path, groups: int) -> None:
        for by_kind in self.lines.values():
            prometheus.backfill(directory, copies({kind: b"".join(lines) for kind, lines in by_kind.items()}, groups))


def copies(text_by_kind: dict[int, bytes], groups: int) -> Iterator[bytes]:
    for number in range(groups):
        kind = number % KINDS_OF_GROUP
        yield text_by_kind[kind].replace(token(kind).encode(), token(number).encode())

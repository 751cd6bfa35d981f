"""How long `recommend` takes over a month of nightly jobs, and how much memory."""

import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from .. import prometheus
from ..cost.measure import cpu_seconds
from ..fleet.history import KINDS_OF_GROUP, copies
from ..fleet.model import NODES_IN_GROUP, Group, token
from ..fleet.queries import DAY_SECONDS, END, ROUNDS
from ..peak import run_with_peak
from ..tables import table

JOBS = 300
NIGHTS = 30
RUN_SECONDS = 1200
SCRAPE_SECONDS = 60
# The agents are seen from a little before each run until its series have gone.
MARGIN_SECONDS = 240


def scrapes_of_a_run(binary: Path, recording: Path, kind: int, start: int) -> bytes:
    lines = []
    for node in range(NODES_IN_GROUP):
        times = range(start - MARGIN_SECONDS, start + RUN_SECONDS + MARGIN_SECONDS, prometheus.SCRAPE_SECONDS)
        Group(kind, start, RUN_SECONDS, kind == 0, runs=1).write_recording(recording, node, times)
        scrapes = subprocess.check_output([binary, "replay", f"--scrapes={SCRAPE_SECONDS}s", recording])
        target = f'{{job="throttlescope",instance="{token(kind)}{node}:9763",'.encode()
        wanted = (line for line in scrapes.splitlines(keepends=True)[:-1] if b",executor_id=" not in line)
        lines += [line.replace(b"{", target, 1) for line in wanted]
    return b"".join(lines)


def store_a_month(binary: Path, directory: Path) -> None:
    for midnight in range(END - NIGHTS * DAY_SECONDS, END, DAY_SECONDS):
        starts = {kind: midnight + 600 + kind * RUN_SECONDS for kind in range(KINDS_OF_GROUP)}
        runs = {kind: scrapes_of_a_run(binary, directory / "recording", kind, start) for kind, start in starts.items()}
        prometheus.backfill(directory, copies(runs, JOBS))


def add_recorded_minutes(source: Path, directory: Path) -> None:
    """Copies the month, and adds what the first rule would have recorded."""
    shutil.copytree(source / "data", directory / "data")
    expression = prometheus.recording_rules()[prometheus.MINUTES]
    with prometheus.serving(source) as server:
        for midnight in range(END - NIGHTS * DAY_SECONDS, END, DAY_SECONDS):
            results = server.would_record(expression, midnight, midnight + (KINDS_OF_GROUP + 1) * RUN_SECONDS, 60)
            lines = (line for series in results for _, line in prometheus.as_lines(prometheus.MINUTES, series))
            prometheus.backfill(directory, lines)


def recommend(binary: Path, server: prometheus.Prometheus) -> tuple[float, float, float]:
    """Returns its seconds, its peak MiB, and Prometheus's CPU seconds."""
    until = datetime.fromtimestamp(END, UTC).isoformat()
    command = [str(binary), "recommend", "--prometheus", server.address, f"--since={NIGHTS}d", f"--until={until}"]
    cpu_before = cpu_seconds(server.pid)
    finished = run_with_peak([*command, "--output=json"])
    totals = json.loads(finished.output)["totals"]
    if (totals["jobs"], totals["runs"]) != (JOBS, JOBS * NIGHTS):
        raise SystemExit(f"recommend gave {totals}")
    return finished.seconds, finished.peak_mib, cpu_seconds(server.pid) - cpu_before


def measure(binary: Path, directory: Path) -> str:
    """Takes the month that is stored in the directory, if there is one."""
    if not (directory / "data").exists():
        store_a_month(binary, directory)
    with_rules = directory / "with-rules"
    if not with_rules.exists():
        add_recorded_minutes(directory, with_rules)
    columns = []
    for store in (with_rules, directory):
        with prometheus.serving(store) as server:
            rounds = [recommend(binary, server) for _ in range(ROUNDS)]
        seconds, peak_mib, server_seconds = (median(values) for values in zip(*rounds, strict=True))
        columns.append([f"{seconds:.1f} s", f"{peak_mib:.0f} MiB", f"{server_seconds:.1f} s"])
    rows = zip(
        ["Time", "Peak resident memory", "CPU time of Prometheus"], ["30 s", "300 MiB", ""], *columns, strict=True
    )
    return table([f"{JOBS} jobs, {JOBS * NIGHTS:,} runs", "Target", "With the rules", "Without them"], rows)

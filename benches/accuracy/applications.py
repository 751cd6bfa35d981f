"""What `report` and the recording rules make of a Spark case, through a real Prometheus."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from .. import prometheus
from .score import Json, Replayed, read, recording_without


def reported_and_recorded(replayed: Replayed, binary: Path) -> tuple[dict[str, Json], dict[str, float]]:
    """By application id: the rows that `report --prometheus` prints, and the wall seconds that the rules give."""
    with recording_without(read(replayed.case), replayed.hidden) as recording:
        command: list[str | Path] = [binary, "replay", f"--scrapes={prometheus.SCRAPE_SECONDS}s", recording]
        *lines, _end_marker = subprocess.check_output(command).splitlines(keepends=True)
    first, last = (float(line.split()[-1]) for line in (lines[0], lines[-1]))
    end = last + prometheus.RECORDING_LAG_SECONDS
    with prometheus.new_directory() as directory:
        prometheus.backfill(directory, lines)
        with prometheus.serving(directory) as server:
            flags = ["--prometheus", server.address, "--until", datetime.fromtimestamp(end, UTC).isoformat()]
            rows = json.loads(subprocess.check_output([binary, "report", *flags, "-o", "json"]))["applications"]
            lost = server.would_total("limit", first, end)
    return {row["application_id"]: row for row in rows}, lost

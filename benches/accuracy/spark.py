"""Records a Spark case on the lab cluster."""

import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

from .. import tpc
from ..lab import LAB, agent, flag_that_hides_threads
from ..spark_runs import timed_run
from .case import Case, ladder

EVENT_LOGS = LAB / "jobs/accuracy-logs"
EVENT_LOG_SETTINGS = [
    "spark.eventLog.enabled=true",
    "spark.eventLog.rolling.enabled=false",
    f"spark.eventLog.dir=file:///jobs/{EVENT_LOGS.name}",
]


def run(case: Case, limit: float | None, round_number: int) -> dict[str, object]:
    settings = [
        *case.options.split(),
        # The same request in every run, so that only the limit differs.
        f"spark.kubernetes.{case.limited_role}.request.cores={case.limits[0]}",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        *(EVENT_LOG_SETTINGS if case.keeps_event_logs else []),
        *([f"spark.kubernetes.{case.limited_role}.limit.cores={limit}"] if limit else []),
    ]
    return {"round": round_number, "limit_cores": limit, "lifetimes": timed_run(case.name, case.work, settings)}


def recommended_so_far(case: Case, binary: Path) -> float:
    replayed = subprocess.check_output([binary, "replay", "--output=json", case.recording])
    seen = json.loads(replayed)["snapshot"]["containers"]
    return float(max(each["estimates"]["recommended_limit_cores"] for each in seen if each["role"] == "executor"))


def pack(directory: Path, archive: Path) -> None:
    """The logs of one case are much alike, so together they take a tenth of the room that Spark gives them."""
    with tarfile.open(archive, "w:xz") as packed:
        for log in sorted(directory.glob("*.zstd")):
            text = subprocess.check_output(["zstd", "--decompress", "--stdout", log])
            entry = tarfile.TarInfo(log.stem)
            entry.size = len(text)
            packed.addfile(entry, io.BytesIO(text))


def record(case: Case, binary: Path) -> None:
    measured: dict[str, object] = {}
    flags = [
        f"--record={case.recording}",
        "--log.level=warn",
        *([] if case.sees_threads else [flag_that_hides_threads()]),
    ]
    shutil.rmtree(EVENT_LOGS, ignore_errors=True)
    EVENT_LOGS.mkdir()
    # The driver is not root.
    EVENT_LOGS.chmod(0o777)
    with tpc.prepared(case.work), agent(binary, *flags):
        runs = [run(case, case.limits[0], 1)]
        limits = case.limits
        if case.ladder:
            measured["recommended"] = recommended = recommended_so_far(case, binary)
            limits = ladder(limits[0], recommended)
        order = [*dict.fromkeys(limits), None]
        for round_number in range(1, case.rounds + 1):
            runs += [run(case, limit, round_number) for limit in order[1 if round_number == 1 else 0 :]]
            order.reverse()
    if case.keeps_event_logs:
        pack(EVENT_LOGS, case.event_logs)
    case.measurements.write_text(json.dumps(measured | {"runs": runs}) + "\n")

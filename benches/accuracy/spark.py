"""Records a Spark case on the lab cluster."""

import json
import subprocess
from pathlib import Path

from .. import tpc
from ..lab import agent, flag_that_hides_threads
from ..spark_runs import timed_run
from .case import Case, ladder


def run(case: Case, limit: float | None, round_number: int) -> dict[str, object]:
    settings = [
        *case.options.split(),
        # The same request in every run, so that only the limit differs.
        f"spark.kubernetes.{case.limited_role}.request.cores={case.limits[0]}",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        *([f"spark.kubernetes.{case.limited_role}.limit.cores={limit}"] if limit else []),
    ]
    return {"round": round_number, "limit_cores": limit, "lifetimes": timed_run(case.name, case.work, settings)}


def recommended_so_far(case: Case, binary: Path) -> float:
    replayed = subprocess.check_output([binary, "replay", "--output=json", case.recording])
    seen = json.loads(replayed)["snapshot"]["containers"]
    return float(max(each["estimates"]["recommended_limit_cores"] for each in seen if each["role"] == "executor"))


def record(case: Case, binary: Path) -> None:
    measured: dict[str, object] = {}
    flags = [
        f"--record={case.recording}",
        "--log.level=warn",
        *([] if case.sees_threads else [flag_that_hides_threads()]),
    ]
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
    case.measurements.write_text(json.dumps(measured | {"runs": runs}) + "\n")

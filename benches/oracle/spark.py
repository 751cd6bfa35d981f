"""Real Spark with a limit on its driver, or on both roles. Each container has an agent of its own, as if on its own node."""

import contextlib
import json
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .. import prometheus
from ..lab import CLUSTER, agent, cluster, lab, machine_ticks
from ..spark_runs import timed_run
from ..tables import table

ROUNDS = 3
SELECTORS = ("spark-role=driver", "spark-exec-id=1", "spark-exec-id=2")
ADDRESSES = [f"127.0.0.1:{9770 + index}" for index in range(len(SELECTORS))]
# Each is `spark.kubernetes.SETTING`.
LIMITS = {
    "unbounded": [],
    "driver": ["driver.limit.cores=0.3"],
    "both": ["driver.limit.cores=0.3", "executor.limit.cores=0.3"],
}
# By this long after a run, the rules have recorded all of it.
SETTLING_SECONDS = 300


@dataclass(frozen=True)
class Run:
    seconds: float
    steal_share: float


def run(name: str, limits: list[str]) -> Run:
    """Its seconds are the life of the driver's container, timed without the agents."""
    own = ["executor.request.cores=0.3", "driver.request.cores=0.3"]
    settings = [f"spark.kubernetes.{setting}" for setting in (*own, *limits)]
    settings += ["spark.executor.instances=2", "spark.executor.cores=1"]
    settings += [
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime=5min",
    ]
    steal_before, wanted_before = machine_ticks()
    seconds = max(timed_run(name, "queries", settings).values())
    steal, wanted = machine_ticks()
    return Run(seconds, (steal - steal_before) / (wanted - wanted_before))


def recorded_totals(server: prometheus.Prometheus) -> dict[str, float]:
    query = "max by (application_name) (max_over_time(application:throttlescope_limit_delay_wall_seconds:total[1d]))"
    results = json.loads(lab("exec", "promtool", "query", "instant", "-o", "json", f"http://{server.address}", query))
    return {result["metric"]["application_name"]: float(result["value"][1]) for result in results}


def measure(binary: Path, directory: Path) -> str:
    with cluster(), contextlib.ExitStack() as stack:
        for selector, address in zip(SELECTORS, ADDRESSES, strict=True):
            flags = [f"--selector={selector}", f"--web.listen-address={address}", "--driver-search=false"]
            stack.enter_context(agent(binary, *flags, f"--record={directory}/{selector}.jsonl.gz"))
        server = stack.enter_context(
            prometheus.serving(directory, ADDRESSES, with_rules=True, launcher=[CLUSTER, "exec"])
        )
        runs = {
            (limited, number): run(f"{limited}-{number}", limits)
            for number in range(ROUNDS)
            for limited, limits in LIMITS.items()
        }
        time.sleep(SETTLING_SECONDS)
        report = json.loads(lab("exec", str(binary), "report", "--prometheus", server.address, "--output=json"))
        recorded = recorded_totals(server)
    reported = {each["application_name"]: each["limit_delay_seconds"] for each in report["applications"]}

    rows = []
    for limited, title in (("driver", "The driver"), ("both", "Both roles")):
        numbers = range(ROUNDS)
        lost = [runs[limited, number].seconds - runs["unbounded", number].seconds for number in numbers]
        said = [median(totals[f"{limited}-{number}"] for number in numbers) for totals in (reported, recorded)]
        steal_share = median(runs[limited, number].steal_share for number in numbers)
        unbounded_seconds = median(runs["unbounded", number].seconds for number in numbers)
        measured = [f"{unbounded_seconds:.0f} s", f"{median(lost):.1f} s ({min(lost):.1f} to {max(lost):.1f})"]
        estimated = [f"{seconds:.1f} s" for seconds in said]
        rows.append([title, *measured, *estimated, f"{said[0] / median(lost) - 1:+.0%}", f"{steal_share:.0%}"])
    return table(["Limit of 0.3 on", "Unbounded run", "Lost", "`report`", "Rules", "Error", "Steal"], rows)

"""Runs the walk-through with real Spark and Kubeflow's operator, and writes what it printed into docs/walkthrough.md.

Needs root, the lab, helm and prometheus, and a quiet machine for about twenty minutes.
"""

import argparse
import contextlib
import json
import shutil
import textwrap
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from statistics import median

from . import prometheus
from .lab import CLUSTER, LAB, ROOT, agent, cluster, lab, machine_ticks
from .prometheus import Json
from .recommend.watched import AGENT_ADDRESS, WATCHED_RUNS, WatchedCluster
from .tables import fill, table

OPERATOR = str(ROOT / "tests/lab/operator")
SCHEDULE = ROOT / "benches/jobs/wordcount-schedule.yaml"
PATIENCE_SECONDS = 1200
POLL_SECONDS = 15


def kubectl(*words: str) -> str:
    return lab("kubectl", "--namespace=etl", *words)


def wait_for(what: str, probe: Callable[[], Json]) -> Json:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(POLL_SECONDS)
    print(f"Found {what}.", flush=True)
    return result


@contextlib.contextmanager
def scheduled_job(binary: Path, directory: Path) -> Iterator[WatchedCluster]:
    with (
        cluster(),
        cluster(OPERATOR),
        agent(binary, f"--web.listen-address={AGENT_ADDRESS}", "--watch-policies"),
        prometheus.serving(directory, [AGENT_ADDRESS], with_rules=True, launcher=[CLUSTER, "exec"]) as server,
    ):
        shutil.copy(ROOT / "benches/jobs/jobs.py", LAB / "jobs/benchmark.py")
        lab("kubectl", "create", "namespace", "etl")
        kubectl("create", "rolebinding", "spark", "--clusterrole=edit", "--serviceaccount=etl:default")
        (directory / SCHEDULE.name).write_text(SCHEDULE.read_text().replace("$LAB", str(LAB)))
        kubectl("apply", "--filename", str(directory / SCHEDULE.name))
        yield WatchedCluster(binary, server.address)


def firing_alert(watched: WatchedCluster) -> str:
    reply = json.loads(lab("exec", "curl", "--silent", "--noproxy", "*", f"http://{watched.address}/api/v1/alerts"))
    alerts = (alert for alert in reply["data"]["alerts"] if alert["state"] == "firing")
    wanted = (alert for alert in alerts if alert["labels"]["alertname"] == "ThrottlescopeSlowedByLimit")
    return next((str(alert["annotations"]["description"]) for alert in wanted), "")


def job_with_enough_runs(watched: WatchedCluster, limit_source: str) -> Json:
    jobs = json.loads(watched.recommend("--output=json"))["jobs"]
    ready = (job for job in jobs if job["runs_under_current_settings"] >= WATCHED_RUNS)
    return next((job for job in ready if job["executor"]["limit_source"] == limit_source), None)


def runs_by_their_pods() -> list[tuple[float, Json]]:
    """The seconds for which each finished run's driver ran, and its executor's pod, oldest first."""
    pods = json.loads(kubectl("get", "pods", "--sort-by=.metadata.creationTimestamp", "--output=json"))["items"]
    by_run = {
        (pod["metadata"]["labels"]["spark-app-selector"], pod["metadata"]["labels"]["spark-role"]): pod for pod in pods
    }
    runs = []
    for (run, role), pod in by_run.items():
        if role == "driver" and pod["status"]["phase"] == "Succeeded":
            state = pod["status"]["containerStatuses"][0]["state"]["terminated"]
            took = datetime.fromisoformat(state["finishedAt"]) - datetime.fromisoformat(state["startedAt"])
            runs.append((took.total_seconds(), by_run[run, "executor"]))
    return runs


def block(language: str, text: str) -> str:
    return f"```{language}\n{text.strip(chr(10))}\n```\n"


def without_totals(page: str) -> str:
    """What `recommend` prints, less its title, its table of totals and the explanations."""
    left_out = ("CPU settings", "TOTAL FOR", "There is less", "Jobs", "Request and limit")
    return "\n\n".join(part for part in page.split("\n\n") if not part.startswith(left_out))


def result_table(promised_seconds: float, measured_seconds: float, steal_share: float) -> tuple[str, Json]:
    runs = runs_by_their_pods()
    is_raised = ["throttlescope/original-cpu-limit" in pod["metadata"].get("annotations", {}) for _, pod in runs]
    first_raised = is_raised.index(True)
    before, after = ([seconds for seconds, _ in some] for some in (runs[:first_raised], runs[first_raised:]))
    header = ["Runs before", "Runs after", "Saving by those", "Promised", "Measured by `recommend`", "Off by", "Steal"]
    row = [
        *(", ".join(f"{seconds:.0f}" for seconds in some) + " s" for some in (before, after)),
        *(f"{seconds:.1f} s" for seconds in (median(before) - median(after), promised_seconds, measured_seconds)),
        f"{measured_seconds / promised_seconds - 1:+.0%}",
        f"{steal_share:.0%}",
    ]
    return table(header, [row]), runs[first_raised][1]


def walk(watched: WatchedCluster, policy: Path) -> dict[str, str]:
    steal_before, wanted_before = machine_ticks()
    alert = wait_for("the alert", lambda: firing_alert(watched))
    promised = wait_for("a proposal", lambda: job_with_enough_runs(watched, "spec"))
    advice = watched.recommend()
    policy.write_text(watched.recommend("--output=policy"))
    applied = lab("kubectl", "apply", "--filename", str(policy))

    measured = wait_for("the raised runs", lambda: job_with_enough_runs(watched, "policy"))["measured"]
    saving = watched.recommend()
    steal, wanted = machine_ticks()
    if kubectl("get", "scheduledsparkapplication/wordcount", "--output=jsonpath={.metadata.generation}") != "1":
        raise SystemExit("the schedule was edited")
    print("Generated again, the policy is the same:", watched.recommend("--output=policy") == policy.read_text())
    steal_share = (steal - steal_before) / (wanted - wanted_before)
    result, pod = result_table(promised["seconds_saved_per_run"], measured["seconds_saved_per_run"], steal_share)
    tags = pod["metadata"]["annotations"] | pod["metadata"]["labels"]
    marks = [f'{key}: "{value}"' for key, value in tags.items() if "throttlescope" in key]
    entries = [line.strip() for line in policy.read_text().splitlines() if line.strip().startswith("'etl/")]
    return {
        "alert": textwrap.fill(alert, 120, initial_indent="> ", subsequent_indent="> ", break_long_words=False) + "\n",
        "advice": block("text", without_totals(advice)),
        "entries": block("text", "\n".join(entries)),
        "applied": block("text", applied),
        "pod": block("yaml", "\n".join(marks)),
        "saving": block("text", without_totals(saving)),
        "result": result,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.walkthrough", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    binary = parser.parse_args().binary.resolve()
    with prometheus.new_directory() as directory, scheduled_job(binary, directory) as watched:
        parts = walk(watched, directory / "policy.yaml")
    print("\n".join(parts.values()))
    fill(ROOT / "docs/walkthrough.md", parts)


main()

"""Measures what the admission policy adds to a pod's admission, and writes the results into benches/results/advice.md.

Needs root, the lab, prometheus and promtool, and a quiet machine for about five minutes.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, quantiles

from . import prometheus
from .fleet.model import Group, token
from .fleet.queries import END
from .lab import LAB, ROOT, cluster, lab, machine_ticks
from .tables import fill, table

JOBS = 1000
ROUNDS = 5
REQUESTS_IN_ROUND = 200
RUN_SECONDS = 120
NAMESPACE = "team-0"
PODS_URL = f"https://10.96.0.1/api/v1/namespaces/{NAMESPACE}/pods?dryRun=All"
WORDS = (
    ["sales", "ads", "search", "billing", "fraud", "risk", "stock", "mail", "maps", "video"],
    ["load", "clean", "join", "score", "train", "export", "audit", "merge", "rank", "index"],
    ["europe", "asia", "africa", "america", "oceania", "nordics", "iberia", "andes", "gulf", "alps"],
)


@dataclass(frozen=True)
class Naming:
    description: str
    # The application's name, and its pod's job labels, for each job's number.
    name: Callable[[int], str]
    labels: Callable[[int], dict[str, str]] = lambda _: {}


def shared_words(number: int) -> str:
    return "-".join(words[int(digit)] for words, digit in zip(WORDS, f"{number:03}", strict=True))


NAMINGS = (
    Naming("Names with a number of their own, and a date", lambda n: f"load-region-{n}-20260301"),
    Naming("Names made of the same 30 words, and a date", lambda n: f"{shared_words(n)}-20260301"),
    Naming(
        "Airflow's labels: 100 DAGs with the same 10 tasks",
        lambda _: "arrow-spark",
        lambda n: {"dag_id": shared_words(n).rsplit("-", 1)[0], "task_id": WORDS[2][n % 10]},
    ),
)


def scrapes_of_each_job(binary: Path, directory: Path, naming: Naming) -> list[bytes]:
    """The real agent makes the series of one throttled run, and they are copied for every job."""
    recording, start = directory / "recording", END - 600
    Group(0, start, RUN_SECONDS, True, runs=1).write_recording(recording, 1, range(start - 30, END, 30))
    scrapes = subprocess.check_output([binary, "replay", "--scrapes=60s", recording], text=True)
    one_run = "".join(line for line in scrapes.splitlines(keepends=True) if line.startswith("throttlescope_run_"))

    def for_job(number: int) -> bytes:
        job_name = "-".join(naming.labels(number).values()) or naming.name(number)
        text = one_run.replace(f"load-x{token(0)}x", naming.name(number)).replace(token(0), token(number))
        text = text.replace('job_name="load"', f'job_name="{job_name}"')
        if selector := ",".join(f"{key}={value}" for key, value in naming.labels(number).items()):
            text = text.replace("_declared_info{", f'_declared_info{{job_selector="{selector}",')
        return text.encode()

    return [for_job(number) for number in range(JOBS)]


def write_policy(binary: Path, directory: Path, naming: Naming) -> Path:
    prometheus.backfill(directory, scrapes_of_each_job(binary, directory, naming))
    until = datetime.fromtimestamp(END, UTC).isoformat()
    flags = ["--min-runs=1", "--since=1h", f"--until={until}", "--output=policy", "--policy-api=v1beta1"]
    no_policies = lab("kubectl", "get", "limitrange,quota", "--all-namespaces", "--output=yaml")
    with prometheus.serving(directory) as server:
        command = [str(binary), "recommend", "--prometheus", server.address, "--policies=-", *flags]
        text = subprocess.check_output(command, input=no_policies, text=True)
    if (entries := text.count(" request 1 limit 1 to ")) != JOBS:
        raise SystemExit(f"the policy has {entries} entries")
    (directory / "policy.yaml").write_text(text)
    return directory / "policy.yaml"


def write_pod(directory: Path, naming: Naming) -> Path:
    """A captured executor, as the last job's next run would ask for it."""
    pod = json.loads((ROOT / "tests/fixtures/pods/executor-limitrange.json").read_text())
    labels = {**pod["metadata"]["labels"], "spark-app-name": naming.name(JOBS - 1), **naming.labels(JOBS - 1)}
    pod["metadata"], pod["status"] = {"name": "executor", "labels": labels}, {}
    pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1"
    pod["spec"]["serviceAccount"] = pod["spec"]["serviceAccountName"] = "default"
    (directory / "pod.json").write_text(json.dumps(pod))
    return directory / "pod.json"


def post(pod: Path, url: str, *flags: str) -> str:
    keys = [f"--cacert={LAB}/run/ca.crt", f"--cert={LAB}/run/admin.crt", f"--key={LAB}/run/admin.key"]
    words = [word for flag in keys for word in flag.split("=", 1)]
    return lab("exec", "curl", "--silent", "--fail", "--noproxy", "*", *words, "--json", f"@{pod}", *flags, url)


def admission_milliseconds(pod: Path, *, is_raised: bool) -> list[float]:
    """Waits until the API server has seen the policy come or go. All the requests share one connection."""
    deadline = time.monotonic() + 120
    while ("raised-cpu-limit" in post(pod, PODS_URL)) != is_raised:
        if time.monotonic() > deadline:
            raise SystemExit("the API server did not follow the policy")
        time.sleep(0.5)
    # The API server also checks a new policy's types, which must not be counted.
    time.sleep(3)
    times = post(pod, f"{PODS_URL}&n=[1-{REQUESTS_IN_ROUND}]", "--output", "/dev/null", "--write-out", "%{time_total} ")
    return [1000 * float(seconds) for seconds in times.split()]


def write_least_policy(policy: Path) -> Path:
    """The same policy with no entries and no program: what the API server itself takes to change a pod."""
    text = policy.read_text()
    patch = "[JSONPatch{op: 'add', path: '/metadata/labels/throttlescope~1raised-cpu-limit', value: '2'}]"
    mutations = json.dumps([{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}])
    least = policy.with_name("least.yaml")
    least.write_text(f"{text[: text.index('  variables:')]}  mutations: {mutations}\n{text[text.index('---') :]}")
    return least


def row(description: str, policy: Path, pod: Path) -> list[str]:
    without: list[list[float]] = []
    under: list[list[float]] = []
    steal_before, wanted_before = machine_ticks()
    for _ in range(ROUNDS):
        without.append(admission_milliseconds(pod, is_raised=False))
        lab("kubectl", "apply", "--filename", str(policy))
        under.append(admission_milliseconds(pod, is_raised=True))
        lab("kubectl", "delete", "--filename", str(policy))
    steal, wanted = machine_ticks()
    added = [median(after) - median(before) for before, after in zip(without, under, strict=True)]
    p95_without, p95_under = (quantiles((ms for each in side for ms in each), n=20)[-1] for side in (without, under))
    return [
        description,
        f"{median(map(median, without)):.1f} ms",
        f"{median(added):.1f} ms ({min(added):.1f} to {max(added):.1f})",
        f"{p95_under - p95_without:.1f} ms",
        f"{policy.stat().st_size / 1024:.0f} KiB",
        f"{(steal - steal_before) / (wanted - wanted_before):.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.admission", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/image/throttlescope")
    binary, rows = parser.parse_args().binary.resolve(), []
    with cluster():
        lab("kubectl", "create", "namespace", NAMESPACE)
        for naming in NAMINGS:
            with prometheus.new_directory() as directory:
                policy, pod = write_policy(binary, directory, naming), write_pod(directory, naming)
                rows.append(row(naming.description, policy, pod))
                if naming is NAMINGS[-1]:
                    rows.append(row("None: a policy that only adds a label", write_least_policy(policy), pod))
    result = table(
        ["Jobs are known by", "Without the policy", "It adds", "At the 95th percentile", "Size", "Steal"], rows
    )
    print(result)
    fill(ROOT / "benches/results/advice.md", {"admission": result})


main()

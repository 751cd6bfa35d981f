"""The part of the cost benchmark that runs on the lab's node: 100 real pods, and cAdvisor beside the agent."""

import http.client
import json
import os
import random
import ssl
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from .measure import CGROUPS, Agent, agent, floor, millicores, timed_get, wait_for

PODS = 100
NEW_PODS = 5
PAIRED_SCRAPES = 15
KUBECONFIG = Path(os.environ["KUBECONFIG"])


def connect(address: str) -> http.client.HTTPSConnection:
    context = ssl.create_default_context(cafile=KUBECONFIG.with_name("ca.crt"))
    context.verify_flags = ssl.VERIFY_DEFAULT
    context.load_cert_chain(KUBECONFIG.with_name("admin.crt"), KUBECONFIG.with_name("admin.key"))
    return http.client.HTTPSConnection(address, context=context)


def create(numbers: range) -> None:
    container = {
        "name": "spark-kubernetes-executor",
        "image": "localhost/busybox:lab",
        "command": ["sh", "-c", "while :; do sleep 0.7; done"],
        "env": [{"name": "SPARK_EXECUTOR_CORES", "value": "1"}],
        "resources": {"requests": {"cpu": "10m"}, "limits": {"cpu": "1"}},
    }
    labels = {"spark-role": "executor", "spark-app-selector": f"spark-{0:032}", "spark-app-name": "cost"}
    pods = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"cost-d349bfa2-exec-{number}", "labels": labels | {"spark-exec-id": str(number)}},
            "spec": {"containers": [container], "automountServiceAccountToken": False},
        }
        for number in numbers
    ]
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": pods}).encode()
    subprocess.run(["kubectl", "-n", "spark", "create", "-f", "-"], input=listing, check=True, capture_output=True)


def seconds_to_first_series(watching: Agent, number: int) -> float:
    api = connect("10.96.0.1")
    create(range(number, number + 1))
    path = f"/api/v1/namespaces/spark/pods/cost-d349bfa2-exec-{number}"
    wait_for("the pod", lambda: '"phase":"Running"' in timed_get(api, path)[1], 0.02)
    running = time.monotonic()
    wait_for("its series", lambda: f'executor_id="{number}"' in watching.scrape()[1], 0.05)
    return time.monotonic() - running


def main(binary: Path, scrapes: int) -> None:
    with agent(binary, KUBECONFIG) as watching:
        create(range(PODS))
        watching.expect("limit_delay_seconds_total", PODS)
        snapshot = json.loads(timed_get(watching.connection, "/api/v1/snapshot")[1])
        pods = Path(os.environ.get("TSLAB_CGROUP", "tslab")) / "kubepods/burstable"
        paths = [pods / f"pod{each['pod_uid']}" / each["container_id"] for each in snapshot["containers"]]
        if not all((CGROUPS / "cpu" / path).exists() for path in paths):
            sys.exit("the cost benchmark needs a cgroup v1 hybrid host")
        with floor(paths) as floor_pid:
            # A container counts as idle 30 s after the work of its start.
            time.sleep(32)
            watching.data_ages.clear()
            agent_cpu, floor_cpu = millicores([watching], [floor_pid], scrapes)
        kubelet, ours, theirs = connect("10.88.0.1:10250"), [], []
        for _ in range(PAIRED_SCRAPES):
            time.sleep(random.uniform(0.2, 1.2))
            ours.append(watching.scrape()[0])
            theirs.append(timed_get(kubelet, "/metrics/cadvisor")[0])
        series = [line.split("{")[0] for line in watching.scrape()[1].splitlines() if "observation=" in line]
        result = {
            "agent_millicores": agent_cpu,
            "floor_millicores": floor_cpu,
            "peak_mib": watching.peak_mib(),
            "scrape_seconds": median(ours),
            "cadvisor_seconds": median(theirs),
            "oldest_data_seconds": max(watching.data_ages),
            "series": series[::PODS],
            "first_series_seconds": max(seconds_to_first_series(watching, PODS + more) for more in range(NEW_PODS)),
        }
    print(json.dumps(result))


main(Path(sys.argv[1]), int(sys.argv[2]))

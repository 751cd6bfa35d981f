"""The lab cluster with an agent and a Prometheus, and `recommend` asking them."""

import contextlib
import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import prometheus
from ..lab import CLUSTER, agent, cluster, lab
from ..prometheus import Json

AGENT_ADDRESS = "127.0.0.1:9763"
WATCHED_RUNS = 3


@dataclass(frozen=True)
class WatchedCluster:
    binary: Path
    address: str

    def recommend(self, *flags: str) -> str:
        return lab("exec", str(self.binary), "recommend", "--prometheus", self.address, "--from-cluster", *flags)

    def verdicts(self) -> dict[str, Json]:
        # A run's last totals are shown once its last minute is over.
        time.sleep(60 + 2 * prometheus.SCRAPE_SECONDS)
        print(self.recommend(), flush=True)
        return {job["name"]: job for job in json.loads(self.recommend("--output=json"))["jobs"]}

    def advised_settings(self, job_name: str) -> list[str]:
        return [word for word in self.recommend("--output=conf", "--application", job_name).split() if word != "--conf"]


@contextlib.contextmanager
def watched_cluster(binary: Path, directory: Path) -> Iterator[WatchedCluster]:
    shutil.rmtree(directory / "data", ignore_errors=True)
    with (
        cluster(),
        agent(binary, f"--web.listen-address={AGENT_ADDRESS}", "--watch-policies"),
        prometheus.serving(directory, [AGENT_ADDRESS], launcher=[CLUSTER, "exec"]) as server,
    ):
        yield WatchedCluster(binary, server.address)


def changes(verdict: Json) -> str:
    settings = (
        (role, side, verdict[role][f"{side}_cores"]) for role in ("executor", "driver") for side in ("request", "limit")
    )
    return ", ".join(
        f"{role} {side} {cores['current']:g} → {cores['proposed']:g}"
        for role, side, cores in settings
        if cores["current"] != cores["proposed"]
    )

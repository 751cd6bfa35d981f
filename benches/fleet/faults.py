"""How far the rules' totals are from the truth when Prometheus is away, or gets samples late."""

import contextlib
import http.server
import threading
import time
import urllib.request
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import prometheus
from .agents import replaying, sleep_until
from .model import NODES_IN_GROUP, SHARE_LOST, Group

TOTAL = "max(max_over_time(application:throttlescope_limit_delay_wall_seconds:total[1h]))"
RECENT = "max(max_over_time(application:throttlescope_limit_delay_wall_seconds:increase5m[1h]))"
START_SECONDS = 15
LONG_RUN_SECONDS = 16 * 60
# A long outage and a restart, each from one second of the run to another.
OUTAGES = ((3 * 60, 15 * 60), (3 * 60, 4 * 60 + 15))
# By this long after a run, the rules have recorded all of it.
SETTLING_SECONDS = 330
SHORT_RUN_SECONDS = 45
# How late each of a run's nodes is, in each trial.
LATE_SECONDS = [*([late] * NODES_IN_GROUP for late in (2, 15, 30, 60)), [2, 60, 15, 45, 30], [60, 2, 30, 15, 45]]


def error(server: prometheus.Prometheus, query: str, run_seconds: int) -> float:
    return server.value(query) / (SHARE_LOST * run_seconds) - 1


def long_run(binary: Path, outage_seconds: tuple[int, int]) -> tuple[float, float]:
    """The errors of the total and of the last 5 minutes."""
    group = Group(0, START_SECONDS, LONG_RUN_SECONDS, is_throttled=True, runs=1)
    seconds = LONG_RUN_SECONDS + SETTLING_SECONDS
    with prometheus.new_directory() as directory, replaying(binary, [group], seconds) as agents:
        began = time.monotonic() + START_SECONDS
        with prometheus.serving(directory, agents, with_rules=True):
            sleep_until(began + outage_seconds[0])
        sleep_until(began + outage_seconds[1])
        with prometheus.serving(directory, agents, with_rules=True) as server:
            sleep_until(began + seconds)
            return error(server, TOTAL, LONG_RUN_SECONDS), error(server, RECENT, 300)


@contextlib.contextmanager
def delayed(agent: str, late_seconds: int) -> Iterator[str]:
    """Gives the address of a relay. It shows the agent's page of that long ago, with the timestamps of that moment."""
    pages: list[tuple[float, list[str]]] = []
    stopped = threading.Event()

    def fetch_each_second() -> None:
        while not stopped.wait(1):
            with urllib.request.urlopen(f"http://{agent}/metrics") as reply:
                lines = reply.read().decode().splitlines()
            pages.append((time.time(), [line for line in lines if line.startswith("throttlescope_run_")]))

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            arrived = [page for page in pages if page[0] <= time.time() - late_seconds]
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            for fetched, lines in arrived[-1:]:
                self.wfile.write("".join(f"{line} {int(fetched * 1000)}\n" for line in lines).encode())

        def log_message(self, *_: object) -> None:
            """Requests are not logged."""

    with http.server.HTTPServer(("127.0.0.1", 0), Relay) as relay, ThreadPoolExecutor() as pool:
        pool.submit(relay.serve_forever)
        pool.submit(fetch_each_second)
        try:
            yield f"127.0.0.1:{relay.server_port}"
        finally:
            stopped.set()
            relay.shutdown()


def short_run(binary: Path, late_seconds: Sequence[int]) -> float:
    group = Group(0, START_SECONDS, SHORT_RUN_SECONDS, is_throttled=True, runs=1)
    with (
        prometheus.new_directory() as directory,
        replaying(binary, [group], 2 * SETTLING_SECONDS) as agents,
        contextlib.ExitStack() as stack,
    ):
        relays = [stack.enter_context(delayed(*each)) for each in zip(agents, late_seconds, strict=True)]
        with prometheus.serving(directory, relays, with_rules=True) as server:
            time.sleep(START_SECONDS + SHORT_RUN_SECONDS + max(late_seconds) + SETTLING_SECONDS)
            return error(server, TOTAL, SHORT_RUN_SECONDS)


def rows(binary: Path) -> dict[str, str]:
    with ThreadPoolExecutor(max_workers=len(LATE_SECONDS) + 2) as pool:
        outage, restart = (pool.submit(long_run, binary, each) for each in OUTAGES)
        late = list(pool.map(lambda late_seconds: short_run(binary, late_seconds), LATE_SECONDS))
    return {
        "A 16-minute run's total, after a 12-minute outage": f"{outage.result()[0]:+.1%}",
        "The highest figure for its last 5 minutes": f"{outage.result()[1]:+.1%}",
        "Its total, after a restart of 75 s": f"{restart.result()[0]:+.1%}",
        "A 45 s run, with samples 2 to 60 s late": f"{min(late):+.1%} to {max(late):+.1%}",
    }

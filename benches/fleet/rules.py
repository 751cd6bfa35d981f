"""What the rules and alerts cost, from two Prometheus servers that scrape the same agents, one of them without rules."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from .. import prometheus
from ..cost.measure import cpu_seconds, wait_for
from ..prometheus import SCRAPE_SECONDS
from .agents import replaying
from .history import History
from .model import EXECUTORS_IN_GROUP, Group

RUN_SECONDS = 1800
LOOKBACK_SECONDS = 3600
# By then the live agents' first minute has been recorded, and alerts.
WARM_UP_SECONDS = 270
# A whole number of the recording rules' intervals.
MEASURED_SECONDS = 120


@dataclass(frozen=True)
class Cost:
    """CPU seconds are for each scrape interval."""

    scraping_cpu_seconds: float
    rules_cpu_seconds: float
    share_of_series_added: float

    def cpu(self) -> str:
        times = self.rules_cpu_seconds / self.scraping_cpu_seconds
        return f"{times:.1f} times: {self.rules_cpu_seconds:.2f} s beside {self.scraping_cpu_seconds:.2f} s"


def measure(binary: Path, executors: int) -> Cost:
    count = executors // EXECUTORS_IN_GROUP
    # The past fills the totals' lookback. Its parts are not those of the live agents, as just after a rollout.
    end = int(time.time()) - 300
    past = History(end - LOOKBACK_SECONDS + 300, end)
    past.add_scrapes(binary, RUN_SECONDS, [])
    past.add_recorded_series()
    groups = [Group(each, -each * RUN_SECONDS // count, RUN_SECONDS, is_throttled=True) for each in range(count)]
    with prometheus.new_directory() as first, prometheus.new_directory() as second:
        past.store(first, count)
        shutil.copytree(first / "data", second / "data")
        with (
            replaying(binary, groups, WARM_UP_SECONDS + 2 * MEASURED_SECONDS) as agents,
            prometheus.serving(first, agents, with_rules=True) as ruling,
            prometheus.serving(second, agents) as twin,
        ):
            time.sleep(WARM_UP_SECONDS)
            wait_for("every agent to be scraped", lambda: twin.value("sum(up)") == len(agents), pause=5)
            before = [cpu_seconds(server.pid) for server in (ruling, twin)]
            time.sleep(MEASURED_SECONDS)
            with_rules, without = (
                (cpu_seconds(server.pid) - earlier) * SCRAPE_SECONDS / MEASURED_SECONDS
                for server, earlier in zip((ruling, twin), before, strict=True)
            )
            check_that_the_rules_kept_up(ruling, count)
            series, raw_series = (server.ask("status/tsdb")["headStats"]["numSeries"] for server in (ruling, twin))
    return Cost(without, with_rules - without, series / raw_series - 1)


def check_that_the_rules_kept_up(server: prometheus.Prometheus, groups: int) -> None:
    """Rules that failed or were skipped would look cheap."""
    for group in server.ask("rules")["groups"]:
        failed = [rule["name"] for rule in group["rules"] if rule["health"] != "ok"]
        if failed or group["evaluationTime"] > group["interval"]:
            raise SystemExit(f"{group['name']} took {group['evaluationTime']:.1f} s, and these failed: {failed}")
        print(*(f"  {rule['evaluationTime']:.3f} s  {rule['name']}" for rule in group["rules"]), sep="\n")
    runs = server.value("count(application:throttlescope_limit_delay_wall_seconds:total)")
    alerts = server.value('count(ALERTS{alertname="ThrottlescopeSlowedByLimit"})')
    print(f"  {runs:.0f} runs, {alerts:.0f} alerts")
    if runs < groups or alerts < 0.9 * groups:
        raise SystemExit(f"only {runs} runs were recorded and {alerts} alerts raised, in {groups} groups")


def rows(binary: Path) -> dict[str, str]:
    cost = measure(binary, 2000)
    return {
        "CPU of rules and alerts": cost.cpu(),
        "Series added by rules": f"{cost.share_of_series_added:.1%}",
    }


def large_rows(binary: Path) -> dict[str, str]:
    return {"CPU of rules and alerts, with 10,000 executors": measure(binary, 10_000).cpu()}

"""Where a limit came from and what to set instead, in words. The advice is the agents' own, as the alerts print it."""

from collections.abc import Mapping

from .promql import RUN_KEY, latest

PART_KEY = f"{RUN_KEY}, role, node, observation"

ROLES = {"executor": "Executor", "driver": "Driver"}
LIMIT_SOURCES = {
    "spec": "job's setting",
    "limitrange": "LimitRange",
    "policy": "admission policy",
    "pod": "pod's resources",
    "ancestor": "parent cgroup",
    "yarn": "YARN",
    "none": "no limit",
}


def labelled(expr: str, label: str, text: str, source: str = "", pattern: str = "") -> str:
    """Gives the label this text, where the label `source` matches."""
    return f'label_replace({expr}, "{label}", "{text}", "{source}", "{pattern}")'


def worded(expr: str, label: str, words: Mapping[str, str]) -> str:
    for value, text in words.items():
        expr = labelled(expr, label, text, label, value)
    return expr


def with_why(lost: str) -> str:
    """Takes a run's loss, with a role and a `limit_source`, and says whose limit it was in the label `why`."""
    words = worded(
        worded(f'count_values without () ("lost", {lost} >= bool 1)', "role", ROLES), "limit_source", LIMIT_SOURCES
    )
    why = f'label_join({words}, "why", " limit: ", "role", "limit_source")'
    return f"group by ({RUN_KEY}, why) ({labelled(why, 'why', 'Its latest run lost under 1 s', 'lost', '0')})"


def with_change(advice: str) -> str:
    """Puts `SETTING=CORES` in the label `change`. It is empty where the remedy is no number of cores."""
    joined = f'label_join(count_values without () ("cores", {advice}), "change", "=", "setting", "cores")'
    return labelled(joined, "change", "", "setting", "")


def on_limits(where: str) -> str:
    """Each role's highest advice on its limit, without any that the agent has since taken back."""
    given = f'last_over_time(throttlescope_run_advice_cores{{{where}, cause="limit"}}[$__range])'
    proposed = latest(f"throttlescope_run_proposed_limit_cores{{{where}}}", PART_KEY)
    return f"topk by ({RUN_KEY}, role) (1, {given} unless {given} != on ({PART_KEY}) group_left () {proposed})"


def final(where: str) -> str:
    """For each role and cause, the advice in its agents' last scrapes. This costs too much for more than one run."""

    def last_scrape(selector: str, by: str) -> str:
        return f"max by ({by}) (max_over_time(timestamp({selector})[$__range:1m]))"

    def against(cause: str) -> str:
        selector = f'throttlescope_run_advice_cores{{{where}, cause="{cause}"}}'
        key = f"{PART_KEY}, cause, setting, explanation"
        part = last_scrape(f"throttlescope_run_start_time_seconds{{{where}}}", PART_KEY)
        return f"{latest(selector, key)} and ({last_scrape(selector, key)} == on ({PART_KEY}) group_left () {part})"

    # Of a run's nodes, take the highest limit that one needs, and the request that the fullest has room for.
    return f"(topk by (role) (1, {against('limit')}) or bottomk by (role) (1, {against('neighbours')}))"

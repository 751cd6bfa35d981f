"""What changes of limits have saved, measured from the times of each job's runs before and after.

This is a simpler form of `measured_seconds_saved` in `recommend`. docs/dashboards.md says where the two differ.
"""

from grafana_foundation_sdk.builders import bargauge, stat

from . import panels
from .panels import SECONDS, Series
from .promql import (
    HISTORY,
    IN_JOB,
    IN_NAMESPACE,
    JOB_KEY,
    RUN_KEY,
    latest,
    of_executors,
    peak,
    running,
    runs,
    wall,
    with_team,
)

# These two are `material_share`, and `similar_work_factor` times `cpu_time_noise_factor`, in src/advice/thresholds.rs.
MATERIAL_SHARE = 0.05
SIMILAR_CPU_FACTOR = 1.375
# This is `MOST_SAVED_FOR_LOST` in src/recommend/measured.rs.
MOST_SAVED_FOR_LOST = 2
# A run this long is a stream, whose length says nothing of its speed.
STREAM_SECONDS = 86400
# No job has this many runs in 14 days.
TOO_MANY_RUNS = 1_000_000

BEFORE, AFTER = "0", "1"


def started() -> str:
    """When each run's executors started, with the run's labels."""
    start = latest(f"application:throttlescope_executor_start_time_seconds:min{{{IN_NAMESPACE}}}", window=HISTORY)
    return f"(0 * ({runs(IN_JOB, HISTORY)} < {STREAM_SECONDS}) + on ({RUN_KEY}) group_left () {start})"


def with_limits() -> str:
    """`started`, with a label that stands for the run's limits."""
    executors = latest(f"application:throttlescope_executor_limit_cores:max{{{IN_NAMESPACE}}}", window=HISTORY)
    of_driver = f'throttlescope_run_limit_cores{{{IN_NAMESPACE}, role="driver"}}'
    driver = latest(of_driver, f"{RUN_KEY}, role", HISTORY)
    # One number stands for both limits. That of unbounded executors is infinite, and would hide the driver's.
    both = f"sum by ({RUN_KEY}) (1000 * clamp_max({executors}, 1000) or {driver})"
    return f'{started()} * on ({RUN_KEY}) group_left (limits) count_values by ({RUN_KEY}) ("limits", {both})'


def changed() -> str:
    """When each job first ran with its newest limits."""
    return f"max by ({JOB_KEY}) (min by ({JOB_KEY}, limits) ({with_limits()}))"


def saved_by_job() -> str:
    """Has no value for a job that has no runs on one side of the change, lost no time before it, did other work,
    gained far more than it had lost, or has gone back to other limits since."""

    def compared(operator: str, starts: str) -> str:
        """The finished runs' starts against the change. A run's totals take some minutes to become final."""
        unfinished = f"{peak(running(IN_NAMESPACE), window='5m')} > 0"
        return f"({starts} {operator} on ({JOB_KEY}) group_left () {changed()} unless on ({RUN_KEY}) {unfinished})"

    def fall_of_median(by_run: str) -> str:
        sides = f'count_values without () ("side", {compared(">= bool", started())})'
        medians = f"quantile by ({JOB_KEY}, side) (0.5, {sides} * on ({RUN_KEY}) group_left () {by_run})"
        signs = " or ".join(
            f'label_replace(vector({sign}), "side", "{side}", "", "")' for side, sign in ((BEFORE, 1), (AFTER, -1))
        )
        return f"sum by ({JOB_KEY}) ({medians} * on (side) group_left () ({signs}))"

    seconds, lost = (peak(wall(measure, IN_NAMESPACE), window=HISTORY) for measure in ("observed", "limit_delay"))
    cpu = of_executors("cpu_usage_seconds_total", IN_NAMESPACE)
    cpu_of_parts = peak(cpu, f"{RUN_KEY}, node, observation", HISTORY)
    log_of_cpu = f"ln(sum by ({RUN_KEY}) ({cpu_of_parts}) > 0)"
    # Zero for a run that lost too little, so that the median is above zero only if half of the runs lost enough.
    material_loss = f"({lost} * ({lost} >= bool {MATERIAL_SHARE} * {seconds}))"
    of_earlier_runs = f"0 * {compared('<', started())} + on ({RUN_KEY}) group_left () {material_loss}"
    most_saved = f"({MOST_SAVED_FOR_LOST} * quantile by ({JOB_KEY}) (0.5, {of_earlier_runs}) > 0)"
    # This is the number of runs if they all had the same limits, and else negative. A second count would read the 14
    # days again.
    by_limits = f"count by ({JOB_KEY}, limits) {compared('>=', with_limits())}"
    runs_since = f"(sum by ({JOB_KEY}) ({by_limits} - {TOO_MANY_RUNS}) + {TOO_MANY_RUNS} > 0)"
    return (
        f"(({fall_of_median(seconds)} <= {most_saved}) * {runs_since}"
        f" and exp(abs({fall_of_median(log_of_cpu)})) <= {SIMILAR_CPU_FACTOR})"
    )


def total() -> stat.Panel:
    return (
        panels.number(
            "Saved by fixes in 14 days",
            "Measured: each job's median run time before its limits last changed, less the median since, times the runs "
            "since. It counts jobs that had lost time to a limit, gained at most twice that, and did similar work. A "
            "dash means that there is none. The 14 days end with the time range, however long that is.",
            f"sum{saved_by_job()}",
            SECONDS,
            colour=panels.GOOD,
        )
        .span(6)
        .height(10)
    )


def by_team() -> bargauge.Panel:
    last_run = with_team(f"topk by ({JOB_KEY}) (1, {started()})")
    of_teams = f"sum by (team) ({saved_by_job()} + on ({JOB_KEY}) group_left (team) 0 * {last_run})"
    return panels.bars(
        "Saved by fixes, by team",
        "The same 14 days, by the team label of each job's latest run. Below zero, runs have become slower.",
        [Series("{{team}}", f"sort_desc({of_teams})", panels.GOOD)],
        SECONDS,
        width=8,
    ).height(10)

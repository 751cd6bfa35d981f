"""Which jobs and runs lose time, and to what.

This dashboard reads a whole day of a whole fleet. So it uses no metric of single containers, and the agents' metrics
of runs only for what the rules do not record.
"""

from grafana_foundation_sdk.builders import bargauge, stat, table, timeseries
from grafana_foundation_sdk.models import dashboard as model

from . import advice, links, page, panels, savings, tables, variables
from .panels import CORES, COUNT, DATE, SECONDS, SHARE, TIMES, Series
from .promql import (
    AS_RECORDED,
    CHOSEN,
    IN_NAMESPACE,
    JOB_KEY,
    RUN_KEY,
    bounded_runs,
    driver_part,
    in_range,
    latest,
    named,
    peak,
    qualified,
    running,
    runs,
    startup_wait,
    wall,
)
from .tables import Column

EXECUTORS = f'{CHOSEN}, role="executor"'
LIMITED_EXECUTORS = f'{EXECUTORS}, limit_source!="none"'

# A run's series linger after its end, so one that gained nothing was over before the time range.
OBSERVED = f"({in_range('observed')} > 0)"
LOST = in_range("limit")
# The rules have no total where the executors' nodes cannot measure it, and the driver's part would pass for the whole.
HAS_CONTENTION = f"last_over_time({wall('contention_delay', CHOSEN)}[$__range] {AS_RECORDED})"
CONTENDED = f"({in_range('contention')} and on ({RUN_KEY}) {HAS_CONTENTION})"
LIMIT = latest(f"application:throttlescope_executor_limit_cores:max{{{CHOSEN}}}")
STARTED = latest(f"application:throttlescope_executor_start_time_seconds:min{{{CHOSEN}}}")
OF_ROLE = f"{RUN_KEY}, role"
LOST_BY_ROLE = in_range("limit", OF_ROLE)
BOUNDED = f"({bounded_runs(IN_NAMESPACE)} and on ({RUN_KEY}) {peak(running(CHOSEN))})"


def build() -> model.Dashboard:
    return page.page(
        "Fleet",
        "Spark jobs and runs, ranked by the time that CPU limits cost them.",
        "24h",
        [variables.label_filters(), variables.team_label()],
        [
            *headline(),
            by_job(),
            losses_over_time(),
            origins(),
            by_run(),
            savings.total(),
            savings.by_team(),
            executors_over_time(),
            limited_against_unbounded(),
        ],
        # The savings read 14 days of every run, which is too much to ask for each minute.
        refresh="5m",
    )


def headline() -> list[stat.Panel]:
    return [
        panels.estimate(
            "Lost to limits",
            "How much sooner the runs would have ended without CPU limits, added up.",
            qualified(f"sum({LOST})", BOUNDED),
            SECONDS,
            colour=panels.LIMIT,
        ),
        panels.estimate(
            "Share of run time",
            "Time lost to limits as a share of the runs' time.",
            qualified(f"sum({LOST}) / sum({OBSERVED})", BOUNDED),
            SHARE,
            colour=panels.LIMIT,
        ),
        panels.number(
            "Lost to neighbours",
            "The further time that idle nodes would have saved. Needs hostPID, or a kernel with PSI.",
            f"sum({CONTENDED})",
            SECONDS,
            colour=panels.NEIGHBOURS,
        ),
        panels.number(
            "Mean start-up wait",
            "From an executor pod's creation until it ran, averaged over runs. Needs the cluster component.",
            f"avg({startup_wait(CHOSEN)})",
            SECONDS,
            colour=panels.WAITING,
        ),
        panels.number("Runs", "Runs seen in the time range.", f"count({OBSERVED})", COUNT),
        panels.number(
            "Runs slowed",
            "Runs that took over 5% longer than they would have without CPU limits.",
            f"sum({LOST} / {OBSERVED} > bool 1 - 1 / 1.05)",
            COUNT,
        ),
    ]


def with_origin(lost_by_role: str, where: str) -> str:
    """Adds the `limit_source` of most of each role's containers."""
    commonest = f"topk by ({OF_ROLE}) (1, {peak(running(where), f'{OF_ROLE}, limit_source')})"
    return f"({lost_by_role} + on ({OF_ROLE}) group_left (limit_source) 0 * {commonest})"


def by_job() -> table.Panel:
    """The queries give one row for each run, with its job's total beside it, and the steps keep each job's last."""
    worst_role = f"topk by ({RUN_KEY}) (1, {LOST_BY_ROLE})"
    of_driver = latest(f'throttlescope_run_limit_cores{{{IN_NAMESPACE}, role="driver"}}', OF_ROLE)
    its_limit = f"max by ({RUN_KEY}) ({of_driver} and on ({OF_ROLE}) {worst_role} >= 1) or {LIMIT}"
    change = advice.with_change(f"{advice.on_limits(IN_NAMESPACE)} and on ({OF_ROLE}) {worst_role}")
    change = advice.labelled(change, "change", "Open the job for its remedy", "change", "")
    change = advice.labelled(change, "change", "Remove the limit", "explanation", "Remove .*")
    keys = {"job_name": "Job", **tables.PLACE}
    of_last_run = {title: (title, "last") for title in ("Lost to limit", "Why", "Limit", "What to set")}
    of_any_run = {tables.UPPER_BOUND: (tables.UPPER_BOUND, "max")}
    return tables.listing(
        "Jobs, by time lost to limits",
        "Each job's runs within the time range. Why, Limit and What to set are of the run whose executors started "
        "last, and of the role that cost it most. Click a job to open that run.",
        keys,
        [
            Column("Runs", named(OBSERVED, CHOSEN), COUNT),
            Column(
                "Lost to limit",
                f"sum by ({JOB_KEY}) ({named(LOST, CHOSEN)})",
                SECONDS,
                width_pixels=145,
                has_bar=True,
            ),
            tables.upper_bound(BOUNDED),
            tables.text("Why", advice.with_why(with_origin(worst_role, CHOSEN)), "why"),
            Column("Limit", its_limit, CORES),
            tables.text("What to set", f"group by ({RUN_KEY}, change) ({change})", "change"),
            Column("Started", STARTED, DATE),
        ],
        rows_from="Runs",
        steps=[
            tables.ordered("Started"),
            *tables.grouped(list(keys.values()), {"Runs": ("Runs", "count"), **of_last_run, **of_any_run}),
        ],
        sort_by="Lost to limit",
        links={"Job": links.JOB},
        hidden=["On"],
        height=15,
    )


def by_run() -> table.Panel:
    # A driver's own series may lack the run's names and labels. The recorded one has them, for the label filters.
    recorded = peak(running(f'{CHOSEN}, role="driver"'))
    without_driver = f"2 + 0 * {peak(running(CHOSEN))} unless ({driver_part(IN_NAMESPACE)} or {recorded})"
    caveats = f"sum by ({RUN_KEY}) ({BOUNDED} or {advice.labelled(without_driver, 'lacks', 'driver')})"
    return tables.listing(
        "Runs, by time lost to limits",
        "Running and finished runs, within the time range. Limits are per executor. Where no driver was seen, its "
        "delay is in no figure. Click a run to open it.",
        {"application_name": "Application", "application_run": "Run", "job_name": "Job", **tables.PLACE},
        [
            Column("Started", f"1000 * {STARTED}", DATE, width_pixels=115),
            Column("Lost to limit", LOST, SECONDS),
            Column("Slowdown", None, TIMES),
            Column("Run time", named(OBSERVED, CHOSEN), SECONDS),
            Column("Neighbours", CONTENDED, SECONDS),
            Column("Start-up wait", startup_wait(CHOSEN), SECONDS),
            Column("Limit", LIMIT, CORES),
            tables.caveat(caveats, {1: "upper bound", 2: "no driver", 3: "bound, no driver"}, 125),
        ],
        rows_from="Run time",
        steps=[
            tables.calculated("Unbounded", "Run time", "-", "Lost to limit"),
            tables.calculated("Slowdown", "Run time", "/", "Unbounded"),
        ],
        sort_by="Lost to limit",
        links={"Application": links.RUN},
        hidden=["Run", "Job", "On"],
        height=10,
    )


def limited_against_unbounded() -> table.Panel:
    def kind(name: str, executors: str) -> str:
        return f'label_replace({peak(running(executors))}, "cpu", "{name}", "", "")'

    unbounded = kind("unbounded", f'{EXECUTORS}, limit_source="none"')
    either = f"{kind('limited', LIMITED_EXECUTORS)} or on ({RUN_KEY}) {unbounded}"
    keys = {"job_name": "Job", **tables.PLACE, "cpu": "CPU"}
    means = {title: (title, "mean") for title in ("Mean run time", "Estimated unbounded", "If capped")}
    return tables.listing(
        "Limited against unbounded",
        "Each job's runs on Kubernetes and YARN, with and without a limit. Where a job has both, the unbounded "
        "run time is a measurement to hold the limited runs' estimate against. Running jobs lower the means. "
        "'If capped' is what a limit of Spark's cores would add to an unbounded run.",
        keys,
        [
            Column("Runs", None, COUNT),
            Column("Mean run time", f"{runs(CHOSEN)} + on ({RUN_KEY}) group_left (cpu) 0 * ({either})", SECONDS),
            Column(
                "Estimated unbounded",
                f"{peak(wall('observed', CHOSEN))} - {peak(wall('limit_delay', CHOSEN))}",
                SECONDS,
            ),
            Column("If capped", peak(wall("capped_delay", CHOSEN)), SECONDS),
        ],
        rows_from="Mean run time",
        steps=tables.grouped(list(keys.values()), {"Runs": ("Mean run time", "count"), **means}),
        sort_by="Job",
    )


def origins() -> bargauge.Panel:
    lost = with_origin(LOST_BY_ROLE, f'{CHOSEN}, limit_source!="none"')
    by_origin = advice.worded(f"sum by (limit_source) {lost}", "limit_source", advice.LIMIT_SOURCES)
    return panels.bars(
        "Where the limits came from",
        "Time lost, by the origin of the driver's limit or of most of the executors': the container's spec, a "
        "LimitRange's default, the admission policy from recommend, the pod's resources, an ancestor cgroup, or "
        "YARN's strict mode.",
        [Series("{{limit_source}}", f"sort_desc({by_origin})", panels.LIMIT)],
        SECONDS,
        width=8,
    )


def summed(selector: str, by: str) -> str:
    return f"sum by ({by}) (max by ({RUN_KEY}, {by}) ({selector}))"


def losses_over_time() -> timeseries.Panel:
    lost_lately = f"application:throttlescope_limit_delay_wall_seconds:increase5m{{{CHOSEN}}}"
    # A choice at each moment would give a line to every job that was ever among the worst.
    worst = f"topk(8, {summed(f'sum_over_time({lost_lately}[$__range] @ end())', 'job_name')})"
    return panels.graph(
        "Lost to limits in the last 5 minutes",
        "The eight jobs that lost most within the time range.",
        [Series("{{job_name}}", f"{summed(lost_lately, 'job_name')} > 0 and {worst}")],
        SECONDS,
        width=16,
        stacked=True,
    )


def executors_over_time() -> timeseries.Panel:
    executors = advice.worded(summed(running(EXECUTORS), "manager, limit_source"), "limit_source", advice.LIMIT_SOURCES)
    return panels.graph(
        "Running executors, by origin of limit",
        "Executors on Kubernetes and YARN, by where their limit came from.",
        [Series("{{manager}}: {{limit_source}}", f"{executors} > 0")],
        COUNT,
        width=10,
        stacked=True,
    ).height(10)

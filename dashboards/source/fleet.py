"""Which jobs and runs lose time, and to what.

This dashboard reads a whole day of a whole fleet. So it uses no metric of single containers, and the agents' metrics
of runs only for what the rules do not record.
"""

from grafana_foundation_sdk.builders import bargauge, stat, table, timeseries
from grafana_foundation_sdk.models import dashboard as model

from . import links, page, panels, savings, tables, variables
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
    proposed_limit,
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
PROPOSED = proposed_limit(CHOSEN)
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
            by_run(),
            savings.total().span(6).height(8),
            savings.by_team(),
            limited_against_unbounded(),
            origins(),
            *over_time(),
        ],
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


def by_job() -> table.Panel:
    """The queries give one row for each run, with its job's total beside it, and the steps keep each job's last."""
    keys = {"job_name": "Job", **tables.PLACE}
    of_last_run = {title: (title, "last") for title in ("Lost to limit", "Limit", "Proposed")}
    of_any_run = {tables.UPPER_BOUND: (tables.UPPER_BOUND, "max")}
    return tables.listing(
        "Jobs, by time lost to limits",
        "Each job's runs within the time range. The limit and the proposed limit are per executor, and are those "
        "of the run whose executors started last.",
        keys,
        [
            Column("Runs", named(OBSERVED, CHOSEN), COUNT),
            Column("Lost to limit", f"sum by ({JOB_KEY}) ({named(LOST, CHOSEN)})", SECONDS),
            Column("Lost per run", None, SECONDS),
            tables.upper_bound(BOUNDED),
            Column("Limit", LIMIT, CORES),
            Column("Proposed", PROPOSED, CORES),
            Column("Started", STARTED, DATE),
        ],
        rows_from="Runs",
        steps=[
            tables.ordered("Started"),
            *tables.grouped(list(keys.values()), {"Runs": ("Runs", "count"), **of_last_run, **of_any_run}),
            tables.calculated("Lost per run", "Lost to limit", "/", "Runs"),
        ],
        sort_by="Lost to limit",
        links={"Job": links.JOB},
    )


def by_run() -> table.Panel:
    # A driver's own series may lack the run's names and labels. The recorded one has them, for the label filters.
    recorded = peak(running(f'{CHOSEN}, role="driver"'))
    seen = model.ValueMap(options={"1": model.ValueMappingResult(text="seen")})
    not_seen = model.SpecialValueMap(
        options=model.DashboardSpecialValueMapOptions(
            match=model.SpecialValueMatch.NULL_AND_NAN, result=model.ValueMappingResult(text="not seen")
        )
    )
    return tables.listing(
        "Runs, by time lost to limits",
        "Running and finished runs, within the time range. Limits are per executor. 'If capped' is what a limit of "
        "Spark's cores would add to an unbounded run.",
        {"job_name": "Job", "application_name": "Application", "application_run": "Run", **tables.PLACE},
        [
            Column("Lost to limit", LOST, SECONDS),
            Column("Slowdown", None, TIMES),
            tables.upper_bound(BOUNDED),
            Column("Run time", named(OBSERVED, CHOSEN), SECONDS),
            Column("Neighbours", CONTENDED, SECONDS),
            Column("Start-up wait", startup_wait(CHOSEN), SECONDS),
            Column("Limit", LIMIT, CORES),
            Column("Proposed", PROPOSED, CORES),
            Column("If capped", in_range("capped"), SECONDS),
            Column("Driver", f"({driver_part(IN_NAMESPACE)} or {recorded}) ^ 0", COUNT, words=[seen, not_seen]),
        ],
        rows_from="Run time",
        steps=[
            tables.calculated("Unbounded", "Run time", "-", "Lost to limit"),
            tables.calculated("Slowdown", "Run time", "/", "Unbounded"),
        ],
        sort_by="Lost to limit",
        links={"Run": links.RUN},
        height=10,
    )


def limited_against_unbounded() -> table.Panel:
    def kind(name: str, executors: str) -> str:
        return f'label_replace({peak(running(executors))}, "cpu", "{name}", "", "")'

    unbounded = kind("unbounded", f'{EXECUTORS}, limit_source="none"')
    either = f"{kind('limited', LIMITED_EXECUTORS)} or on ({RUN_KEY}) {unbounded}"
    keys = {"job_name": "Job", **tables.PLACE, "cpu": "CPU"}
    means = {title: (title, "mean") for title in ("Mean run time", "Estimated unbounded")}
    return tables.listing(
        "Limited against unbounded",
        "Each job's runs on Kubernetes and YARN, with and without a limit. Where a job has both, the unbounded "
        "run time is a measurement to hold the limited runs' estimate against. Running jobs lower the means.",
        keys,
        [
            Column("Runs", None, COUNT),
            Column("Mean run time", f"{runs(CHOSEN)} + on ({RUN_KEY}) group_left (cpu) 0 * ({either})", SECONDS),
            Column(
                "Estimated unbounded",
                f"{peak(wall('observed', CHOSEN))} - {peak(wall('limit_delay', CHOSEN))}",
                SECONDS,
            ),
        ],
        rows_from="Mean run time",
        steps=tables.grouped(list(keys.values()), {"Runs": ("Mean run time", "count"), **means}),
        sort_by="Job",
        width=16,
        height=8,
    )


def origins() -> bargauge.Panel:
    of_role = f"{RUN_KEY}, role"
    limited = peak(running(f'{CHOSEN}, limit_source!="none"'), f"{of_role}, limit_source")
    commonest = f"topk by ({of_role}) (1, {limited})"
    lost = in_range("limit", of_role)
    by_origin = f"sum by (limit_source) ({lost} + on ({of_role}) group_left (limit_source) 0 * {commonest})"
    return panels.bars(
        "Where the limits came from",
        "Time lost, by the origin of the driver's limit or of most of the executors': the container's spec, a "
        "LimitRange's default, the admission policy from recommend, the pod's resources, an ancestor cgroup, or "
        "YARN's strict mode.",
        [Series("{{limit_source}}", by_origin, panels.LIMIT)],
        SECONDS,
        width=8,
    )


def over_time() -> list[timeseries.Panel]:
    def summed(selector: str, by: str) -> str:
        return f"sum by ({by}) (max by ({RUN_KEY}, {by}) ({selector}))"

    lost_lately = f"application:throttlescope_limit_delay_wall_seconds:increase5m{{{CHOSEN}}}"
    return [
        panels.graph(
            "Lost to limits in the last 5 minutes",
            "The ten jobs that were losing most at each moment.",
            [Series("{{job_name}}", f"topk(10, {summed(lost_lately, 'job_name')} > 0)")],
            SECONDS,
            stacked=True,
        ),
        panels.graph(
            "Running executors, by origin of limit",
            "'none' is unbounded.",
            [Series("{{manager}}: {{limit_source}}", f"{summed(running(EXECUTORS), 'manager, limit_source')} > 0")],
            COUNT,
            stacked=True,
        ),
    ]

"""One run: what it lost, why, and what to set."""

from grafana_foundation_sdk.builders import bargauge, dashboard, stat, table, timeseries
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

from . import advice, links, page, panels, tables, variables
from .containers import container_columns
from .panels import CORES, COUNT, DATE, SECONDS, SHARE, TIMES, Series
from .promql import (
    CHOSEN,
    HISTORY,
    IN_CLUSTER,
    RUN_KEY,
    bounded_runs,
    described,
    driver_part,
    latest,
    limit,
    of_executors,
    peak,
    proposed_limit,
    proposed_request,
    qualified,
    runs,
    slowdown,
    startup_wait,
    waiting,
    wall,
)
from .tables import Column

RUN = f'{IN_CLUSTER}, application_run="$run"'
EXECUTORS = f'{RUN}, role="executor"'
# A job that moves changes its cluster. The empty alternative keeps its runs on YARN, which have no namespace.
JOB = '$namespace_label=~"$namespace|", job_name=~"$run_job"'


def total(measure: str) -> str:
    return f"max(max_over_time({wall(measure, RUN)}[$__range]))"


OBSERVED = total("observed")
LOST = total("limit_delay")
BOUNDED = bounded_runs(RUN)


def build() -> model.Dashboard:
    return page.page(
        "Application",
        "One run of a Spark application: the time it lost, why, and what to set.",
        "3h",
        [run_variable(), run_job_variable()],
        [identity(), *headline(), what_to_set(), *causes(), *executors(), containers(), earlier_runs()],
    )


def run_variable() -> dashboard.QueryVariable:
    """The newest run first."""
    started = f"min_over_time(throttlescope_run_start_time_seconds{{{CHOSEN}}}[$__range])"
    return variables.highest_first("run", f"min by (application_run) ({started})")


def run_job_variable() -> dashboard.QueryVariable:
    """The chosen run's job. It stays on All, because Grafana then escapes the name for a regular expression."""
    job = variables.derived("run_job", f"group by (job_name) ({runs(RUN)})")
    return job.include_all(True).current(variables.ALL)


def identity() -> table.Panel:
    not_seen = f"{tables.NOT_SEEN} + 0 * {peak(wall('observed', RUN))}"
    return tables.listing(
        "This run",
        "Its names and its pods' exported labels. If the driver was not seen, its delay is in none of the figures. "
        "'If capped' is the time that a limit of Spark's executor cores would add to an unbounded run.",
        {"job_name": "Job", "application_name": "Application", "application_id": "Id", **tables.PLACE},
        [
            Column("Run time", runs(RUN), SECONDS, hidden=True),
            Column(
                "Driver limit",
                f"{limit('driver', RUN)} or ({not_seen} unless {driver_part(RUN)})",
                CORES,
            ),
            Column("If capped", peak(wall("capped_delay", RUN)), SECONDS),
        ],
        rows_from="Run time",
        sort_by="Application",
        hidden=["Job"],
        with_pod_labels=True,
        height=4,
    )


def headline() -> list[stat.Panel]:
    numbers = [
        panels.number("Actual time", "How long the run's driver or executors were observed.", OBSERVED, SECONDS),
        panels.estimate(
            "Estimated unbounded",
            "How long it would have taken with no CPU limit, on the same nodes.",
            qualified(f"{OBSERVED} - {LOST}", BOUNDED, "at least"),
            SECONDS,
            colour=panels.GOOD,
        ),
        panels.estimate(
            "Slowdown",
            "Actual time over estimated unbounded time.",
            qualified(slowdown(OBSERVED, LOST), BOUNDED),
            TIMES,
        ),
        panels.number(
            "Executor limit",
            "The largest CPU limit that the kernel enforced on the executors that ran last on each node.",
            f"max({limit('executor', RUN)})",
            CORES,
        ),
        panels.number(
            "Proposed limit",
            "The executors' limit to set, as in the alerts and in report. It is the present one if that should stay.",
            f"max({proposed_limit(RUN)})",
            CORES,
            colour=panels.GOOD,
        ),
        panels.number(
            "Executor request",
            "The CPU that each executor requested.",
            f"max({latest(of_executors('request_cores', RUN))})",
            CORES,
        ),
        panels.number(
            "Proposed request",
            "The request to set with that limit. Only recommend, which sees several runs, lowers one.",
            proposed_request(RUN),
            CORES,
            colour=panels.GOOD,
        ),
    ]
    # Together they fill Grafana's 24 columns, and the longer texts have more of them.
    return [number.span(width) for number, width in zip(numbers, (3, 4, 3, 4, 3, 3, 4), strict=True)]


def what_to_set() -> table.Panel:
    given = advice.worded(advice.with_change(advice.final(RUN)), "role", advice.ROLES)
    judged = f"group({peak(of_executors('proposed_request_cores', RUN))})"
    nothing = advice.labelled(judged, "explanation", "The agents advise no change.")
    panel = tables.listing(
        "What to set",
        "The agents' advice for this run, as the alerts print it. recommend weighs all of the job's runs.",
        {},
        [
            Column(
                "Advice",
                f"group by (role, cause, change, explanation) ({given}) or on () {nothing}",
                COUNT,
                hidden=True,
            ),
            Column("Role", None, "string", label="role", width_pixels=90),
            Column("Slowed by", None, "string", label="cause", width_pixels=100),
            Column("Set", None, "string", label="change", width_pixels=340),
            tables.text("Why", None, "explanation"),
        ],
        rows_from="Advice",
        sort_by="Set",
        height=5,
    )
    return panel.cell_options(style.TableAutoCellOptions(wrap_text=True))


def causes() -> list[timeseries.Panel | bargauge.Panel]:
    observed, lost = f"max({wall('observed', RUN)})", f"max({wall('limit_delay', RUN)})"
    remaining = peak(wall("whatif_delay", RUN), "limit_factor")
    return [
        panels.graph(
            "Actual against estimated unbounded time",
            "Both run from the application's start. The gap between them is the time lost to the limit so far.",
            [Series("Actual", observed, panels.LIMIT), Series("Unbounded", f"{observed} - {lost}", panels.GOOD)],
            SECONDS,
        ),
        panels.bars(
            "Where the time went",
            "Wall time lost to the limit, to neighbours and to waiting, which is the executors' summed wait "
            "divided by the most that the run had at once. "
            "Neighbours need hostPID or PSI, and waiting needs the cluster component.",
            [
                Series("Limit", LOST, panels.LIMIT),
                Series("Neighbours", total("contention_delay"), panels.NEIGHBOURS),
                Series("Waiting", f"max({waiting(RUN)})", panels.WAITING),
            ],
            SECONDS,
            width=6,
        ),
        panels.bars(
            "Saving at a larger limit",
            "How much sooner the run would have ended at a multiple of its limit, and with none.",
            [
                Series("{{limit_factor}}× the limit", f"scalar({LOST}) - {remaining}", panels.GOOD),
                Series("No limit", LOST, panels.GOOD),
            ],
            SECONDS,
            width=6,
        ),
    ]


def executors() -> list[timeseries.Panel]:
    def rate(metric: str) -> str:
        each = f"rate(throttlescope_{metric}{{{EXECUTORS}}}[$__rate_interval])"
        return f"max by (observation, executor_id, kind) ({each})"

    def level(legend: str, metric: str, colour: str) -> Series:
        return Series(legend, f"max(throttlescope_{metric}{{{EXECUTORS}}})", colour, reference=True)

    def share_of_time(metric: str) -> str:
        return f"sum({rate(metric)}) / (sum({rate('observed_seconds_total')}) > 0)"

    threads = rate("thread_cpu_seconds_total")
    return [
        panels.graph(
            "Executor usage against request, limit and Spark's cores",
            "The twenty busiest executors. A bursty one is throttled while its mean usage is still under the limit.",
            [
                Series(
                    "Executor {{executor_id}}", f"topk(20, max by (executor_id) ({rate('cpu_usage_seconds_total')}))"
                ),
                level("Request", "cpu_request_cores", panels.WAITING),
                level("Limit", "cpu_limit_cores", panels.LIMIT),
                level("Spark's cores", "executor_cores", panels.NEUTRAL),
            ],
            CORES,
        ),
        panels.graph(
            "Limit against contention delay",
            "The share of the executors' time lost to each. For the first raise the limit, for the second the request.",
            [
                Series("Limit", share_of_time("limit_delay_seconds_total"), panels.LIMIT),
                Series("Neighbours", share_of_time("contention_delay_seconds_total"), panels.NEIGHBOURS),
            ],
            SHARE,
            stacked=True,
        ),
        panels.graph(
            "Who spent the CPU",
            "Shares of the executors' CPU time: tasks, the JIT compiler, GC, Python workers, the rest. Needs hostPID.",
            [Series("{{kind}}", f"sum by (kind) ({threads}) / on () group_left () (sum({threads}) > 0)")],
            SHARE,
            stacked=True,
        ).max(1),
        panels.graph(
            "Executors running and pending",
            "Executor pods, with the reason why the pending ones wait. Needs the cluster component.",
            [
                Series(
                    "running",
                    f'sum(max by (resource_profile) (throttlescope_application_executors{{{RUN}, phase="running"}}))',
                    panels.GOOD,
                ),
                Series(
                    "pending: {{reason}}", f"max by (reason) (throttlescope_application_pending_executors{{{RUN}}})"
                ),
            ],
            COUNT,
            stacked=True,
        ),
    ]


def containers() -> table.Panel:
    def highest(metric: str) -> str:
        return peak(f"throttlescope_{metric}{{{RUN}}}", "observation")

    def last(metric: str) -> str:
        return latest(f"throttlescope_{metric}{{{RUN}}}", "observation")

    def identified(expr: str) -> str:
        with_labels = described(expr, "executor_id, node, cluster, limit_source", RUN)
        return advice.worded(with_labels, "limit_source", advice.LIMIT_SOURCES)

    return tables.listing(
        "Driver and executors",
        "One row for each observation: a restart of the container or of the agent starts another.",
        {
            "executor_id": "Executor",
            "node": "Node",
            "cluster": "Cluster",
            "limit_source": "Limit from",
            "observation": "Observation",
        },
        container_columns(highest, last, identified),
        rows_from="Observed",
        sort_by="Lost to limit",
        links={"Node": links.NODE},
        hidden=["Cluster", "Observation"],
        height=8,
    )


def earlier_runs() -> table.Panel:
    def executor(metric: str) -> str:
        return latest(of_executors(metric, JOB), window=HISTORY)

    observed, lost = (peak(wall(measure, JOB), window=HISTORY) for measure in ("observed", "limit_delay"))
    starts = f"min_over_time(throttlescope_run_start_time_seconds{{{JOB}}}[{HISTORY}])"
    ended = latest(f"throttlescope_run_last_observed_time_seconds{{{JOB}}}", window=HISTORY)
    return tables.listing(
        "Runs of this job, on Kubernetes and YARN",
        "The last 14 days of runs with this job name, whatever the time range and cluster. Cores are per executor. "
        "Click the time at which one started to open it.",
        {"application_run": "Run", **tables.PLACE},
        [
            Column("Started", f"1000 * floor(min by ({RUN_KEY}) ({starts}))", DATE),
            Column("Run time", runs(JOB, HISTORY), SECONDS),
            Column("Estimated unbounded", f"{observed} - {lost}", SECONDS),
            Column("Slowdown", slowdown(observed, lost), TIMES),
            tables.upper_bound(bounded_runs(JOB, HISTORY)),
            Column("Start-up wait", startup_wait(JOB, HISTORY), SECONDS),
            Column("Spark's cores", executor("executor_cores"), CORES),
            Column("Request", executor("request_cores"), CORES),
            Column("Limit", limit("executor", JOB, window=HISTORY), CORES),
            # The link's time range ends a little after the run, so that it holds the final totals.
            Column("Until", f"1000 * ceil({ended} + 330)", DATE, hidden=True),
        ],
        rows_from="Run time",
        sort_by="Started",
        links={"Started": links.EARLIER_RUN},
        hidden=["Run"],
        height=8,
    )

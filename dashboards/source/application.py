"""One run: what it lost, why, and what to set."""

from grafana_foundation_sdk.builders import bargauge, dashboard, stat, table, timeseries
from grafana_foundation_sdk.models.dashboard import Dashboard, VariableSort

from . import page, panels
from .containers import container_columns
from .panels import CORES, COUNT, DATE, SECONDS, SHARE, TIMES, Column, Series
from .promql import described, latest, named, peak, slowdown, startup_wait, waiting, wall

RUN = 'application_id="$run"'
EXECUTORS = f'{RUN}, role="executor"'
# The empty alternative keeps the job's runs on YARN, which have no namespace, beside those on Kubernetes.
JOB = 'namespace=~"$namespace|", application_name="$application"'
HISTORY = "14d"

OBSERVED = peak(wall("observed", RUN), "application_id")
LOST = peak(wall("limit_delay", RUN), "application_id")


def build() -> Dashboard:
    return page.page(
        "Application",
        "One run of a Spark application: the time it lost, why, and what to set.",
        "3h",
        [page.namespace(), page.application(many=False), run_variable()],
        [*headline(), *causes(), *executors(), containers(), earlier_runs()],
    )


def run_variable() -> dashboard.QueryVariable:
    started = peak(f"throttlescope_container_start_time_seconds{{{JOB}}}", "application_id")
    newest_first = page.variable("run", f"query_result(sort_desc({started}))").sort(VariableSort.DISABLED)
    return newest_first.regex('/application_id="([^"]+)"/')


def headline() -> list[stat.Panel]:
    return [
        panels.number("Actual time", "How long the run's driver or executors were observed.", OBSERVED, SECONDS),
        panels.number(
            "Estimated unbounded",
            "How long it would have taken with no CPU limit, on the same nodes.",
            f"{OBSERVED} - {LOST}",
            SECONDS,
            colour=panels.GOOD,
        ),
        panels.number("Slowdown", "Actual time over estimated unbounded time.", slowdown(OBSERVED, LOST), TIMES),
        panels.number(
            "Executor limit",
            "The largest CPU limit that the kernel enforced on an executor. A dash means unbounded.",
            peak(f"throttlescope_cpu_limit_cores{{{EXECUTORS}}}", "application_id"),
            CORES,
        ),
        panels.number(
            "Recommended limit",
            "The smallest limit that would have kept every executor's slowdown under 1.05.",
            latest(f"throttlescope_recommended_limit_cores{{{EXECUTORS}}}", "application_id"),
            CORES,
            colour=panels.GOOD,
        ),
        panels.number(
            "If capped",
            "For an unbounded run: the time that a limit of Spark's executor cores would add.",
            peak(wall("capped_delay", RUN), "application_id"),
            SECONDS,
            colour=panels.LIMIT,
        ),
    ]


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
            "Neighbours need pressure stall information, and waiting needs the cluster component.",
            [
                Series("Limit", LOST, panels.LIMIT),
                Series("Neighbours", peak(wall("contention_delay", RUN), "application_id"), panels.NEIGHBOURS),
                Series("Waiting", waiting(RUN), panels.WAITING),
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
        return f"rate(throttlescope_{metric}{{{EXECUTORS}}}[$__rate_interval])"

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
    def total(metric: str) -> str:
        return peak(f"throttlescope_{metric}{{{RUN}}}", "observation")

    def last(metric: str) -> str:
        return latest(f"throttlescope_{metric}{{{RUN}}}", "observation")

    return panels.listing(
        "Driver and executors",
        "One row for each observation: a restart of the container or of the agent starts another.",
        {"executor_id": "Executor", "node": "Node", "limit_source": "Limit from", "observation": "Observation"},
        container_columns(total, last, lambda lost: described(lost, "executor_id, node, limit_source", RUN)),
        sort_by="Lost to limit",
        links={"Node": page.NODE_LINK},
        height=8,
    )


def earlier_runs() -> table.Panel:
    def total(measure: str) -> str:
        return peak(wall(measure, JOB), "application_id", HISTORY)

    def executor(metric: str) -> str:
        return peak(f'throttlescope_{metric}{{{JOB}, role="executor"}}', "application_id", HISTORY)

    started = f"min by (application_id) (min_over_time(throttlescope_container_start_time_seconds{{{JOB}}}[{HISTORY}]))"
    return panels.listing(
        "Runs of this job, on Kubernetes and YARN",
        "The last 14 days of runs with this application name, whatever the time range. Cores are per executor.",
        {"application_id": "Run", "application_name": "Application", "namespace": "Namespace", "manager": "On"},
        [
            Column("Started", f"1000 * floor({started})", DATE),
            Column("Run time", named(total("observed"), JOB, HISTORY), SECONDS),
            Column("Estimated unbounded", f"{total('observed')} - {total('limit_delay')}", SECONDS),
            Column("Slowdown", slowdown(total("observed"), total("limit_delay")), TIMES),
            Column("Start-up wait", startup_wait(JOB, HISTORY), SECONDS),
            Column("Spark's cores", executor("executor_cores"), CORES),
            Column("Request", executor("cpu_request_cores"), CORES),
            Column("Limit", executor("cpu_limit_cores"), CORES),
            # Where the link's time range ends: a little after the run, for the last scrape.
            Column("Until", f"1000 * ceil({started} + {total('observed')} + 120)", DATE, hidden=True),
        ],
        sort_by="Started",
        links={"Run": page.EARLIER_RUN_LINK},
        height=8,
    )

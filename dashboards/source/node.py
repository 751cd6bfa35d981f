"""One node: its executors, its headroom and its agent."""

from grafana_foundation_sdk.builders import dashboard, stat, table, timeseries
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import BigValueTextMode

from . import links, page, panels, tables, variables
from .containers import container_columns
from .panels import CORES, COUNT, SECONDS, TIMES, Series
from .promql import CHOSEN, IN_CLUSTER, described, growth, latest, peak

NODE = f'{IN_CLUSTER}, node="$node"'

CPUS = f"max(throttlescope_node_cpu_cores{{{NODE}}})"
IDLE = f"max(rate(throttlescope_node_cpu_idle_seconds_total{{{NODE}}}[$__rate_interval]))"


def here(expr: str) -> str:
    """Keeps the containers on this node. Only container_info is sure to name it."""
    return f"{expr} and on (cluster, observation) throttlescope_container_info{{{NODE}}}"


def build() -> model.Dashboard:
    return page.page(
        "Node",
        "The Spark containers on one node, the CPU left over, and the health of its agent.",
        "3h",
        [node_variable()],
        [*headline(), *cpu(), containers(), *agent()],
    )


def node_variable() -> dashboard.QueryVariable:
    """Every node. Those on which the chosen runs last started come first, so that a link opens on one of them."""
    started = peak(f"throttlescope_run_start_time_seconds{{{CHOSEN}}}", "node")
    every = peak(f"throttlescope_node_cpu_cores{{{IN_CLUSTER}}}", "node")
    return variables.highest_first("node", f"{started} or 0 * {every}")


def headline() -> list[stat.Panel]:
    sampled = f"throttlescope_last_sample_timestamp_seconds{{{NODE}}}"
    states = {
        "0": model.ValueMappingResult(text="Down", color="red"),
        "1": model.ValueMappingResult(text="Up", color=panels.GOOD),
    }
    return [
        panels.number("CPUs", "The node's CPUs.", CPUS, CORES),
        panels.number(
            "Headroom",
            "Idle CPU now: the most that higher limits could give this node's containers.",
            IDLE,
            CORES,
            colour=panels.GOOD,
        ),
        panels.number(
            "Containers",
            "Spark drivers and executors that the agent follows.",
            f"max(throttlescope_containers{{{NODE}}})",
            COUNT,
        ),
        panels.number(
            "Age of sample",
            "How old the agent's last sample was when it was scraped. It should stay near the sample interval.",
            f"clamp_min(max(timestamp({sampled}) - {sampled}), 0)",
            SECONDS,
        ),
        panels.number(
            "Pod watch",
            "Whether the agent hears from the API server. A dash means that it watches no cluster.",
            f"min(throttlescope_pod_watch_up{{{NODE}}})",
            COUNT,
        ).mappings([model.ValueMap(options=states)]),
        panels.number(
            "Agent version",
            "The version of throttlescope on this node.",
            f"max by (version) (throttlescope_build_info{{{NODE}}})",
            COUNT,
        )
        .display_name("${__field.labels.version}")
        .text_mode(BigValueTextMode.NAME),
    ]


def cpu() -> list[timeseries.Panel]:
    def spark(expr: str) -> str:
        return f"sum(max by (observation) ({here(expr)}))"

    used = spark("rate(throttlescope_cpu_usage_seconds_total[$__rate_interval])")
    ratio = here(f"throttlescope_slowdown_ratio{{{CHOSEN}}}")
    return [
        panels.graph(
            "Usage and headroom",
            "All of the node's work, whatever the filters. With no gap under the CPUs, a higher limit saves nothing.",
            [
                Series("Spark", used, panels.GOOD),
                Series("Other work", f"clamp_min({CPUS} - {IDLE} - ({used} or vector(0)), 0)", panels.NEIGHBOURS),
                Series("CPUs", CPUS, panels.NEUTRAL, reference=True),
                Series("Spark's requests", spark("throttlescope_cpu_request_cores"), panels.WAITING, reference=True),
                Series("Spark's limits", spark("throttlescope_cpu_limit_cores"), panels.LIMIT, reference=True),
            ],
            CORES,
            stacked=True,
        ),
        panels.graph(
            "Slowdown",
            "Each container's slowdown by its limit, over the last minute. 1 is none.",
            [Series("{{job_name}} {{executor_id}}", f"max by (application_run, job_name, executor_id) ({ratio})")],
            TIMES,
        ),
    ]


def containers() -> table.Panel:
    on_node = peak(f"throttlescope_container_info{{{NODE}, {CHOSEN}}}", "observation")

    def gained(metric: str) -> str:
        return f"({growth(f'throttlescope_{metric}{{{CHOSEN}}}', 'observation')} and {on_node})"

    def last(metric: str) -> str:
        return f"{latest(f'throttlescope_{metric}{{{CHOSEN}}}', 'observation')} and {on_node}"

    def labelled(expr: str) -> str:
        return described(expr, "cluster, application_run, application_name, executor_id", f"{NODE}, {CHOSEN}")

    return tables.listing(
        "Drivers and executors",
        "Those that ran on this node in the time range, finished ones included.",
        {
            "application_name": "Application",
            "application_run": "Run",
            "executor_id": "Executor",
            "cluster": "Cluster",
            "observation": "Observation",
        },
        container_columns(gained, last, labelled),
        rows_from="Observed",
        sort_by="Lost to limit",
        links={"Application": links.RUN},
        hidden=["Run", "Cluster", "Observation"],
    )


def agent() -> list[timeseries.Panel]:
    def of_agent(expr: str) -> str:
        return f"max({expr} and on (cluster, job, instance) throttlescope_build_info{{{NODE}}})"

    errors = f"max by (reason) (rate(throttlescope_errors_total{{{NODE}}}[$__rate_interval]))"
    return [
        panels.graph(
            "Agent errors",
            "Errors per second. A steady rate means that some containers have no figures.",
            [Series("{{reason}}", errors)],
            "cps",
            width=8,
        ),
        panels.graph(
            "Agent CPU",
            "What the agent itself uses.",
            [Series("CPU", of_agent("rate(process_cpu_seconds_total[$__rate_interval])"), panels.GOOD)],
            CORES,
            width=8,
        ),
        panels.graph(
            "Agent memory",
            "The agent's resident memory.",
            [Series("Resident", of_agent("process_resident_memory_bytes"), panels.GOOD)],
            "bytes",
            width=8,
        ),
    ]

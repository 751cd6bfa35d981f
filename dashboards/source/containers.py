"""The columns of a table with one row for each container observation."""

from collections.abc import Callable

from .panels import CORES, SECONDS, TIMES
from .promql import slowdown
from .tables import Column, upper_bound

Query = Callable[[str], str]


def container_columns(total: Query, last: Query, labelled: Query) -> list[Column]:
    """`total` and `last` query a counter and a gauge by name. `labelled` adds the labels that identify a row."""
    lost, observed = total("limit_delay_seconds_total"), total("observed_seconds_total")
    return [
        Column("Lost to limit", lost, SECONDS),
        Column("Slowdown", slowdown(observed, lost), TIMES),
        upper_bound(last("limit_delay_is_upper_bound")),
        Column("Observed", labelled(observed), SECONDS),
        Column("Neighbours", total("contention_delay_seconds_total"), SECONDS),
        Column("Request", last("cpu_request_cores"), CORES),
        Column("Limit", last("cpu_limit_cores"), CORES),
        Column("Bursts need", last("recommended_limit_cores"), CORES),
    ]

#!/usr/bin/env python3
"""Runs every variable's and panel's query on a Prometheus. Exits 1 if one fails or finds no data, 2 if none can run.

A panel's query passes if it has data for any choice of the variables, since no one run is both limited and unbounded.
"""

import argparse
import json
import math
import re
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Parts of an installation that are optional, and the metrics that only they provide.
FEATURES = {
    "psi": "contention",
    "threads": "throttlescope_thread_",
    "cluster": "throttlescope_application_",
    "kubernetes": r"pod_watch_up|, \$namespace_label\)$",
}
# Only a store that several clusters share needs this variable's label.
OPTIONAL_VARIABLE = "cluster"
# These are rightly empty until a job's limit has been changed, or while none needs to be.
OPTIONAL_QUERIES = r"^Saved by fixes|throttlescope_run_advice_cores"
# Variables of these types have their value in the dashboard.
FIXED_TYPES = ("constant", "textbox")

Json = Any
Choice = Mapping[str, str]


class QueryError(Exception):
    """Prometheus refused a query."""


@dataclass(frozen=True)
class Prometheus:
    url: str
    end: int
    seconds: int

    @property
    def window(self) -> dict[str, object]:
        return {"start": self.end - self.seconds, "end": self.end}

    def fill(self, query: str, choice: Choice) -> str:
        values = {"__range": f"{self.seconds}s", "__rate_interval": "1m", **choice}
        return re.sub(r"\$([a-z_]+)", lambda name: json.dumps(values[name[1]])[1:-1], query)

    def ask(self, path: str, parameters: Mapping[str, object]) -> Json:
        url = f"{self.url.rstrip('/')}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.urlopen(url, timeout=60) as reply:
                return json.load(reply)["data"]
        except urllib.error.HTTPError as error:
            if error.code in (400, 422):
                raise QueryError(error.read().decode(errors="replace")) from error
            raise

    def options(self, variable: Json, choice: Choice) -> list[str]:
        query = self.fill(variable["query"], choice)
        if found := re.fullmatch(r"label_values\((.+), (\w+)\)", query):
            return list(self.ask(f"label/{found[2]}/values", {"match[]": found[1], **self.window}))
        result = self.ask("query", {"query": query.removeprefix("query_result"), "time": self.end})["result"]
        return [value for series in result for value in series["metric"].values()]

    def series(self, target: Json, choice: Choice) -> list[Json]:
        query = self.fill(target["expr"], choice)
        if target["instant"]:
            return list(self.ask("query", {"query": query, "time": self.end})["result"])
        step = max(1, self.seconds // 500)
        return list(self.ask("query_range", {"query": query, "step": step, **self.window})["result"])


def choices(prometheus: Prometheus, variables: Sequence[Json], chosen: Choice) -> Iterator[Choice]:
    """Every way to set the variables, with 'All' where there is one."""
    if not variables:
        yield chosen
        return
    first, *rest = variables
    if first.get("includeAll"):
        values = [first.get("allValue") or "|".join(map(re.escape, prometheus.options(first, chosen)))]
    else:
        values = prometheus.options(first, chosen)
    for value in values:
        yield from choices(prometheus, rest, {**chosen, first["name"]: value})


def has_numbers(result: Sequence[Json]) -> bool:
    points = (point for series in result for point in series.get("values") or [series["value"]])
    return any(math.isfinite(float(value)) for _, value in points)


def findings(prometheus: Prometheus, dashboard: Json) -> Iterator[tuple[str, str, bool]]:
    """For each query: where it is, its text, and whether it has data."""
    declared = dashboard["templating"]["list"]
    constants = {variable["name"]: variable["query"] for variable in declared if variable["type"] in FIXED_TYPES}
    variables = [variable for variable in declared if variable["type"] == "query"]
    for index, variable in enumerate(variables):
        found = any(prometheus.options(variable, one) for one in choices(prometheus, variables[:index], constants))
        if found or variable["name"] != OPTIONAL_VARIABLE:
            yield f"${variable['name']}", variable["query"], found
    every_choice = list(choices(prometheus, variables, constants))
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            place = f"{panel['title']}, query {target['refId']}"
            try:
                found = any(has_numbers(prometheus.series(target, one)) for one in every_choice)
            except QueryError as error:
                raise QueryError(f"{place}: {error}") from error
            if found or not re.search(OPTIONAL_QUERIES, f"{place} {target['expr']}"):
                yield place, target["expr"], found


def check(prometheus: Prometheus, path: Path, without: Sequence[str]) -> bool:
    with_data = excused = failed = 0
    try:
        for place, query, found in findings(prometheus, json.loads(path.read_text(encoding="utf-8"))):
            if found:
                with_data += 1
            elif any(re.search(FEATURES[feature], query) for feature in without):
                excused += 1
            else:
                failed += 1
                print(f"{path.name}: {place}: no data for {query}")
    except QueryError as error:
        print(f"{path.name}: {error}")
        return False
    print(f"{path.name}: {with_data} queries have data, {excused} are excused by --without, {failed} have none")
    return failed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prometheus", required=True, metavar="URL")
    parser.add_argument("--minutes", type=int, default=30, help="how far back to look (default: %(default)s)")
    parser.add_argument("--until", type=int, default=int(time.time()), help="a Unix time (default: now)")
    parser.add_argument(
        "--without", action="append", default=[], choices=FEATURES, help="accept no data from queries that need this"
    )
    arguments = parser.parse_args()
    prometheus = Prometheus(arguments.prometheus, arguments.until, arguments.minutes * 60)
    try:
        passed = [check(prometheus, path, arguments.without) for path in sorted(Path(__file__).parent.glob("*.json"))]
    except (OSError, ValueError) as error:
        print(f"cannot query Prometheus; check --prometheus: {error}", file=sys.stderr)
        return 2
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

"""What an event log says of its queries and stages, read without the product, so that it can be held against that."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Ids of columns, plans and generated classes differ between runs of one query.
VARYING = re.compile(r"#\d+L?|plan_id=\d+|(?<=WholeStageCodegen )\(\d+\)")


@dataclass
class Log:
    path: Path
    application_id: str = ""
    seconds: float = 0
    query_ms: Counter[str] = field(default_factory=Counter)
    """By description. The jobs outside any query are under their call sites."""
    stages: dict[int, tuple[str, frozenset[str]]] = field(default_factory=dict)
    """Each stage's query, and the nodes of its plan whose metrics it updated, with their columns and conditions."""


def plan_nodes(plan: Json) -> Iterator[tuple[int, str]]:
    for metric in plan["metrics"]:
        yield metric["accumulatorId"], VARYING.sub("", plan["simpleString"])
    for child in plan["children"]:
        yield from plan_nodes(child)


def read(path: Path) -> Log:
    log = Log(path)
    began: dict[object, tuple[str, int]] = {}
    nodes: dict[int, str] = {}
    query_of_stage: dict[int, str] = {}
    metrics_of_stage: dict[int, list[int]] = {}

    def end(key: object, at_ms: int) -> None:
        if key in began:
            name, since_ms = began.pop(key)
            log.query_ms[name] += at_ms - since_ms

    for event in map(json.loads, path.read_text().splitlines()):
        nodes.update(plan_nodes(event["sparkPlanInfo"]) if "sparkPlanInfo" in event else ())
        match event["Event"].split("SparkListener")[-1]:
            case "ApplicationStart":
                log.application_id, log.seconds = event["App ID"], -event["Timestamp"] / 1e3
            case "ApplicationEnd":
                log.seconds += event["Timestamp"] / 1e3
            case "SQLExecutionStart":
                began["sql", event["executionId"]] = event["description"], event["time"]
            case "SQLExecutionEnd":
                end(("sql", event["executionId"]), event["time"])
            case "JobStart":
                execution = event["Properties"].get("spark.sql.execution.id")
                key = ("sql", int(execution)) if execution else ("job", event["Job ID"])
                began.setdefault(key, (event["Stage Infos"][0]["Stage Name"], event["Submission Time"]))
                query_of_stage |= dict.fromkeys(event["Stage IDs"], began[key][0])
            case "JobEnd":
                end(("job", event["Job ID"]), event["Completion Time"])
            case "StageCompleted":
                info = event["Stage Info"]
                metrics_of_stage[info["Stage ID"]] = [each["ID"] for each in info["Accumulables"]]
    for stage, metrics in metrics_of_stage.items():
        telling = {nodes[each] for each in metrics if each in nodes} - {"WholeStageCodegen "}
        log.stages[stage] = query_of_stage[stage], frozenset(telling)
    return log

"""Tables. Each column has a query, and Grafana's transformations join the answers into rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, table
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from . import panels

Step = model.DataTransformerConfig

# The columns that say where a run was, by label.
PLACE = {"spark_namespace": "Namespace", "cluster": "Cluster", "manager": "On"}
# What a query gives for a driver that no agent saw, since a missing value would only show as a dash.
NOT_SEEN = -1
UPPER_BOUND = "Caveat"

_NOT_A_NUMBER = model.SpecialValueMap(
    options=model.DashboardSpecialValueMapOptions(
        match=model.SpecialValueMatch.NULL_AND_NAN, result=model.ValueMappingResult(text=panels.UNKNOWN)
    )
)
_NOT_SEEN = model.ValueMap(options={str(NOT_SEEN): model.ValueMappingResult(text="not seen")})


@dataclass(frozen=True)
class Column:
    title: str
    expr: str | None
    """None for a column that a step works out."""
    unit: str
    hidden: bool = False
    words: Sequence[model.ValueMapping] = ()
    """Texts to show in place of some values."""


def upper_bound(expr: str) -> Column:
    """Marks the rows for which the query is 1, and not 0."""
    texts = {"0": panels.UNKNOWN, "1": "upper bound"}
    mark = model.ValueMap(options={value: model.ValueMappingResult(text=text) for value, text in texts.items()})
    return Column(UPPER_BOUND, expr, panels.COUNT, words=[mark])


def calculated(title: str, left: str, operator: str, right: str) -> Step:
    """Works a column out from two others, which spares Prometheus reading their series again."""
    binary = {"left": left, "operator": operator, "right": right}
    return Step(id_val="calculateField", options={"mode": "binary", "alias": title, "binary": binary})


def ordered(column: str) -> Step:
    return Step(id_val="sortBy", options={"sort": [{"field": column}]})


def grouped(by: Sequence[str], results: Mapping[str, tuple[str, str]]) -> list[Step]:
    """Leaves one row for each value of `by`. Each result is a column and one of Grafana's reducers, by its title."""
    fields: dict[str, object] = {column: {"operation": "groupby", "aggregations": []} for column in by}
    for column, _ in results.values():
        reducers = [reducer for other, reducer in results.values() if other == column]
        fields[column] = {"operation": "aggregate", "aggregations": reducers}
    titles = {f"{column} ({reducer})": title for title, (column, reducer) in results.items()}
    return [
        Step(id_val="groupBy", options={"fields": fields}),
        Step(id_val="organize", options={"renameByName": titles}),
    ]


def listing(
    title: str,
    description: str,
    labels: Mapping[str, str],
    columns: Sequence[Column],
    *,
    rows_from: str,
    sort_by: str,
    steps: Sequence[Step] = (),
    links: Mapping[str, str] | None = None,
    width: int = 24,
    height: int = 9,
) -> table.Panel:
    """A table with a row for each answer to the column `rows_from`. Pods' exported labels become its last columns.

    `labels` gives the titles of the labels to show. `steps` and `links` name columns by their titles.
    """
    panel = (
        panels.framed(table.Panel(), title, description, width=width, height=height)
        .min_width(90)
        .filterable(True)
        .sort_by([common.TableSortByFieldState().display_name(sort_by).desc(True)])
    )
    titles = dict(labels)
    for index, (name, expr) in enumerate((column.title, column.expr) for column in columns if column.expr):
        panel.with_target(panels.query(index, expr).instant().format(PromQueryFormat.TABLE))
        titles[f"Value #{ascii_uppercase[index]}"] = name
    shown = [*labels.values(), *(column.title for column in columns)]
    has_row = {"fieldName": rows_from, "config": {"id": "isNotNull", "options": {}}}
    for step in [
        Step(id_val="merge", options={}),
        Step(id_val="organize", options={"renameByName": titles}),
        Step(id_val="filterByValue", options={"type": "include", "match": "all", "filters": [has_row]}),
        *steps,
        Step(id_val="filterFieldsByName", options={"include": {"names": shown, "pattern": "/^label_/"}}),
        Step(id_val="organize", options={"indexByName": {name: index for index, name in enumerate(shown)}}),
    ]:
        panel.with_transformation(step)
    for column in columns:
        panel.override_by_name(column.title, _cell(column))
    for name, url in (links or {}).items():
        panel.override_by_name(name, panels.settings({"links": [{"title": f"Open this {name.lower()}", "url": url}]}))
    return panel


def _cell(column: Column) -> list[model.DynamicConfigValue]:
    # Only numbers get a dash. A link reads the text of a cell, and would take a label's dash for its value.
    words = [*column.words, _NOT_A_NUMBER]
    if column.unit == panels.CORES:
        words += [panels.UNBOUNDED, _NOT_SEEN]
    cell: dict[str, object] = {"unit": column.unit, "mappings": words}
    if column.unit == panels.TIMES:
        cell["decimals"] = 2
        colours = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps([*panels.SLOWDOWN_STEPS])
        cell["thresholds"] = colours.build()
        cell["custom.cellOptions"] = style.TableColorTextCellOptions()
    if column.hidden:
        cell["custom.hidden"] = True
    return panels.settings(cell)

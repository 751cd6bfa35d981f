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

# The least widths of the columns of text, which share what the others leave. They fit a window of 1440 pixels.
_TEXT_PIXELS = {
    "Job": 250,
    "Application": 310,
    "Id": 330,
    "Node": 360,
    "Namespace": 130,
    "Why": 225,
    "What to set": 305,
    "Limit from": 125,
    "On": 95,
}
_LEAST_TEXT_PIXELS = 80
_LEAST_NUMBER_PIXELS = {panels.COUNT: 52, panels.DATE: 130, panels.CORES: 92}
# What a link opens, where its column's title does not say.
_LINKED = {"Application": "run", "Started": "run"}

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
    label: str | None = None
    """The column shows this label of the query's answer, and not its value."""
    width_pixels: int | None = None
    has_bar: bool = False


def text(title: str, expr: str | None, label: str) -> Column:
    return Column(title, expr, "string", label=label)


def caveat(expr: str, texts: Mapping[int, str], width_pixels: int) -> Column:
    """Marks the rows for which the query is not 0."""
    shown = {str(value): model.ValueMappingResult(text=words) for value, words in {0: panels.UNKNOWN, **texts}.items()}
    return Column(UPPER_BOUND, expr, panels.COUNT, words=[model.ValueMap(options=shown)], width_pixels=width_pixels)


def upper_bound(expr: str) -> Column:
    return caveat(expr, {1: "upper bound"}, 102)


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
    hidden: Sequence[str] = (),
    with_pod_labels: bool = False,
    width: int = 24,
    height: int = 9,
) -> table.Panel:
    """A table with a row for each answer to the column `rows_from`.

    `labels` gives the titles of the labels that tell rows apart. Those that only links need are `hidden`.
    `steps`, `links` and `hidden` name columns by their titles.
    """
    panel = (
        panels.framed(table.Panel(), title, description, width=width, height=height)
        .min_width(_LEAST_TEXT_PIXELS)
        .sort_by([common.TableSortByFieldState().display_name(sort_by).desc(True)])
    )
    titles = dict(labels)
    queried = [column for column in columns if column.expr]
    for index, column in enumerate(queried):
        panel.with_target(panels.query(index, str(column.expr)).instant().format(PromQueryFormat.TABLE))
        # Grafana names the values after their query only where there are several.
        if not column.label:
            titles[f"Value #{ascii_uppercase[index]}" if len(queried) > 1 else "Value"] = column.title
    titles |= {column.label: column.title for column in columns if column.label}
    shown = [*labels.values(), *(column.title for column in columns)]
    kept = {"names": shown, **({"pattern": "/^label_/"} if with_pod_labels else {})}
    has_row = {"fieldName": rows_from, "config": {"id": "isNotNull", "options": {}}}
    for step in [
        Step(id_val="merge", options={}),
        Step(id_val="organize", options={"renameByName": titles}),
        Step(id_val="filterByValue", options={"type": "include", "match": "all", "filters": [has_row]}),
        *steps,
        Step(id_val="filterFieldsByName", options={"include": kept}),
        Step(id_val="organize", options={"indexByName": {name: index for index, name in enumerate(shown)}}),
    ]:
        panel.with_transformation(step)
    for name in labels.values():
        if name in hidden or name in _TEXT_PIXELS:
            look = {"custom.hidden": True} if name in hidden else {"custom.minWidth": _TEXT_PIXELS[name]}
            panel.override_by_name(name, panels.settings(look))
    for column in columns:
        panel.override_by_name(column.title, _cell(column, is_sorted=column.title == sort_by))
    for name, url in (links or {}).items():
        panel.override_by_name(
            name, panels.settings({"links": [{"title": f"Open this {_LINKED.get(name, name.lower())}", "url": url}]})
        )
    return panel


def _width_pixels(column: Column, is_sorted: bool) -> int:
    """Room for the header, with the arrow of the column that is sorted, and for a number with its unit."""
    header = 8 * len(column.title) + 16 + (22 if is_sorted else 0)
    return column.width_pixels or max(header, _LEAST_NUMBER_PIXELS.get(column.unit, 88))


def _cell(column: Column, *, is_sorted: bool) -> list[model.DynamicConfigValue]:
    # Only these columns get a dash. A link reads the text of a cell, and would take a label's dash for its value.
    words = [*column.words, _NOT_A_NUMBER]
    if column.unit == panels.CORES:
        words += [panels.CORES_IN_WORDS, _NOT_SEEN]
    cell: dict[str, object] = {"unit": column.unit, "mappings": words}
    if column.label and not column.width_pixels:
        cell["custom.minWidth"] = _TEXT_PIXELS.get(column.title, _LEAST_TEXT_PIXELS)
    else:
        cell["custom.width"] = _width_pixels(column, is_sorted)
    if column.unit == panels.TIMES:
        cell["decimals"] = 2
        colours = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps([*panels.SLOWDOWN_STEPS])
        cell["thresholds"] = colours.build()
        cell["custom.cellOptions"] = style.TableColorTextCellOptions()
    if column.has_bar:
        cell["min"] = 0
        cell["color"] = panels.fixed(panels.LIMIT).build()
        cell["custom.cellOptions"] = style.TableBarGaugeCellOptions(
            mode=style.BarGaugeDisplayMode.BASIC, value_display_mode=style.BarGaugeValueMode.TEXT
        )
        # Otherwise the bars are drawn to the scale of the table's largest number, which is a date.
        cell["fieldMinMax"] = True
    if column.hidden:
        cell["custom.hidden"] = True
    return panels.settings(cell)

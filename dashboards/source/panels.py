"""The numbers, bars and graphs that the dashboards are made of, and what they share with the tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

DATASOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")

SECONDS = "s"
CORES = "suffix: cores"
TIMES = "suffix:×"
SHARE = "percentunit"
COUNT = "short"
DATE = "time:MMM D, HH:mm"

# A cause has the same colour on every panel.
LIMIT = "orange"
NEIGHBOURS = "purple"
WAITING = "blue"
GOOD = "green"
NEUTRAL = "text"

UNKNOWN = "–"
UPPER_BOUNDS = "Where an agent has neither hostPID nor PSI, every loss and saving on this page is an upper bound."
# `promql.limit` is infinite for containers that have none.
CORES_IN_WORDS = model.ValueMap(
    options={"Infinity": model.ValueMappingResult(text="unbounded"), "1": model.ValueMappingResult(text="1 core")}
)

SLOWDOWN_STEPS = [model.Threshold(None, GOOD), model.Threshold(1.05, "yellow"), model.Threshold(1.25, "red")]


@dataclass(frozen=True)
class Series:
    legend: str
    expr: str
    colour: str | None = None
    reference: bool = False
    """A level to compare with: dashed, and never stacked."""


Panel = TypeVar("Panel", stat.Panel, bargauge.Panel, timeseries.Panel, table.Panel)


def number(title: str, description: str, expr: str, unit: str, *, colour: str = NEUTRAL) -> stat.Panel:
    panel = (
        framed(stat.Panel(), title, description, width=4, height=4)
        .with_target(query(0, expr).instant())
        .unit(unit)
        .no_value(UNKNOWN)
        .graph_mode(style.BigValueGraphMode.NONE)
        .justify_mode(style.BigValueJustifyMode.CENTER)
        .text(common.VizTextDisplayOptions().title_size(14).value_size(28))
        .reduce_options(_last_value())
    )
    if unit == TIMES:
        return panel.decimals(2).thresholds(_slowdown_thresholds())
    if unit == CORES:
        panel.mappings([CORES_IN_WORDS])
    return panel.color_scheme(fixed(colour))


def estimate(title: str, description: str, expr: str, unit: str, *, colour: str = NEUTRAL) -> stat.Panel:
    """A number from `promql.qualified`, under its word."""
    panel = number(title, f"{description} {UPPER_BOUNDS}", expr, unit, colour=colour)
    return panel.display_name("${__field.labels.qualifier}").text_mode(style.BigValueTextMode.VALUE_AND_NAME)


def bars(title: str, description: str, series: Sequence[Series], unit: str, *, width: int) -> bargauge.Panel:
    panel = (
        framed(bargauge.Panel(), title, description, width=width, height=8)
        .unit(unit)
        .no_value(UNKNOWN)
        .min(0)
        .orientation(style.VizOrientation.HORIZONTAL)
        .display_mode(style.BarGaugeDisplayMode.BASIC)
        # Left to itself, Grafana makes the text of a few bars so large that it cuts their names short.
        .sizing(style.BarGaugeSizing.MANUAL)
        .min_viz_height(44)
        .max_viz_height(56)
        .name_placement(style.BarGaugeNamePlacement.TOP)
        .text(common.VizTextDisplayOptions().title_size(14).value_size(18))
        .reduce_options(_last_value())
    )
    for index, one in enumerate(series):
        panel.with_target(query(index, one.expr).instant().legend_format(one.legend))
        # Grafana leaves out the legend of a bar that is alone, but not its display name.
        name = re.sub(r"\{\{(\w+)\}\}", r"${__field.labels.\1}", one.legend)
        panel.override_by_query(ascii_uppercase[index], _look(one) + settings({"displayName": name}))
    return panel


def graph(
    title: str, description: str, series: Sequence[Series], unit: str, *, width: int = 12, stacked: bool = False
) -> timeseries.Panel:
    panel = (
        framed(timeseries.Panel(), title, description, width=width, height=8)
        .unit(unit)
        .min(1 if unit == TIMES else 0)
        .line_width(1 if stacked else 2)
        .fill_opacity(50 if stacked else 0)
        .legend(common.VizLegendOptions().show_legend(True).placement(style.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI).sort(style.SortOrder.DESCENDING))
    )
    if stacked:
        panel.stacking(common.StackingConfig().mode(style.StackingMode.NORMAL))
    for index, one in enumerate(series):
        panel.with_target(query(index, one.expr).range().legend_format(one.legend))
        if look := _look(one):
            panel.override_by_query(ascii_uppercase[index], look)
    return panel


def framed(panel: Panel, title: str, description: str, *, width: int, height: int) -> Panel:
    return panel.title(title).description(description).datasource(DATASOURCE).span(width).height(height)


def query(index: int, expr: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id(ascii_uppercase[index]).datasource(DATASOURCE).expr(expr)


def _last_value() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def fixed(colour: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(colour)


def _slowdown_thresholds() -> dashboard.ThresholdsConfig:
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(SLOWDOWN_STEPS)


def _look(series: Series) -> list[model.DynamicConfigValue]:
    look: dict[str, object] = {}
    if series.colour:
        look["color"] = fixed(series.colour).build()
    if series.reference:
        look["custom.lineStyle"] = style.LineStyle(fill="dash", dash=[10, 10])
        look["custom.stacking"] = style.StackingConfig(mode=style.StackingMode.NONE)
        look["custom.fillOpacity"] = 0
    return settings(look)


def settings(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(id_val=name, value=value) for name, value in values.items()]

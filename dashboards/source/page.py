"""The frame around a dashboard's panels."""

from collections.abc import Sequence

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

from . import variables

TAG = "throttlescope"


def page(
    name: str,
    description: str,
    since: str,
    own_variables: Sequence[variables.Variable],
    panels: Sequence[Builder[model.Panel]],
    *,
    refresh: str = "1m",
) -> model.Dashboard:
    others = dashboard.DashboardLink("throttlescope").type(model.DashboardLinkType.DASHBOARDS).tags([TAG])
    built = (
        dashboard.Dashboard(f"throttlescope / {name}")
        .uid(f"throttlescope-{name.lower()}")
        .description(description)
        .tags([TAG, "spark"])
        .time(f"now-{since}", "now")
        .refresh(refresh)
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.include_vars(True).keep_time(True))
    )
    for one in [*variables.shared(), *own_variables]:
        built.with_variable(one)
    for number, panel in enumerate(panels, start=1):
        panel.build().id_val = number
        built.with_panel(panel)
    return built.build()

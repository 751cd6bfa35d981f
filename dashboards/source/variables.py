"""The pickers at the top of a dashboard, and the hidden variables behind them."""

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

from .panels import DATASOURCE
from .promql import IN_CLUSTER, IN_JOB, IN_NAMESPACE, runs, wall

Variable = Builder[model.VariableModel]

ALL = model.VariableOption(text="All", value="$__all")
# Grafana prints each series of a query as `{label="value"} number time`, and escapes nothing in the value.
_ONLY_LABEL = r'/^\{\w+="(.*)"\} /'


def shared() -> list[Variable]:
    """These are the same on every dashboard, so that the links between them can carry any choice, All included."""
    return [
        dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"),
        # The chart replaces this value where labels are not honoured.
        dashboard.ConstantVariable("namespace_label").value("namespace"),
        _filter(_query("cluster", "label_values(throttlescope_build_info, cluster)")),
        _filter(_query("namespace", f"label_values({wall('observed', IN_CLUSTER)}, $namespace_label)")),
        _filter(_results("job", f"group by (job_name) ({runs(IN_NAMESPACE)})")),
        _filter(_results("application", f"group by (application_name) ({runs(IN_JOB)})")),
    ]


def label_filters() -> Variable:
    """Filters on any label, such as a pod's exported one. Grafana adds them to every selector of every panel."""
    return dashboard.AdHocVariable("filters").label("Labels").datasource(DATASOURCE)


def team_label() -> Variable:
    """The name of the label that holds a run's team."""
    current = model.VariableOption(text="label_team", value="label_team")
    return (
        dashboard.TextBoxVariable("team_label").label("Team label").default_value(str(current.value)).current(current)
    )


def highest_first(name: str, expr: str) -> dashboard.QueryVariable:
    """One choice among the values of the only label of `expr`."""
    return _results(name, f"sort_desc({expr})").sort(model.VariableSort.DISABLED)


def derived(name: str, expr: str) -> dashboard.QueryVariable:
    """Follows from the other variables. It stays out of the URL, whose value Grafana would prefer to the query's."""
    variable = _results(name, expr).hide(model.VariableHide.HIDE_VARIABLE)
    variable.build().skip_url_sync = True
    return variable


def _query(name: str, query: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.capitalize())
        .datasource(DATASOURCE)
        .query(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def _results(name: str, expr: str) -> dashboard.QueryVariable:
    return _query(name, f"query_result({expr})").regex(_ONLY_LABEL)


def _filter(variable: dashboard.QueryVariable) -> dashboard.QueryVariable:
    # `.*` also matches a missing label: there may be no cluster, and off Kubernetes there is no namespace.
    return variable.multi(True).include_all(True).all_value(".*").current(ALL)

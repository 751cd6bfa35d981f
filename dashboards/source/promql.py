"""Pieces of PromQL that several panels need. Each aggregates first, so that a series stored twice counts once."""

RUN_KEY = "cluster, application_run"
# The labels that identify a job, once `with_namespace` has added `spark_namespace`.
JOB_KEY = "cluster, manager, spark_namespace, job_name"

# Spark's settings for request and limit reach only the executors of this resource profile.
DEFAULT_PROFILE = 'resource_profile=~"0|"'

IN_CLUSTER = 'cluster=~"$cluster"'
IN_NAMESPACE = f'{IN_CLUSTER}, $namespace_label=~"$namespace"'
IN_JOB = f'{IN_NAMESPACE}, job_name=~"$job"'
CHOSEN = f'{IN_JOB}, application_name=~"$application"'

# The rules record a minute about this long after its middle. Fleet reads that much later, so that its time range is
# the time in which things happened.
AS_RECORDED = "offset -150s"
# How far back a job's earlier runs are read, whatever the time range. It is the default window of `recommend`.
HISTORY = "14d"


def wall(measure: str, where: str) -> str:
    """The recorded running total of a run's wall time, such as `limit_delay` or `observed`."""
    return f"application:throttlescope_{measure}_wall_seconds:total{{{where}}}"


def minutes(kind: str, where: str) -> str:
    """What each minute of the time range added to runs' wall time of one kind, such as `limit` or `observed`."""
    return f'application:throttlescope_seconds:increase1m{{{where}, kind="{kind}"}}[$__range] {AS_RECORDED}'


def in_range(kind: str, by: str = RUN_KEY) -> str:
    """Each chosen run's seconds of one kind within the time range. Those recorded before it was renamed count too."""
    of_kind, chosen = minutes(kind, IN_NAMESPACE), minutes("observed", CHOSEN)
    under_each_name = f"max by ({RUN_KEY}, role, names) (sum_over_time({of_kind}))"
    return f"(sum by ({by}) ({under_each_name}) and on ({RUN_KEY}) last_over_time({chosen}))"


def running(where: str) -> str:
    """A run's containers by role and origin of limit. Unlike the agent's series, it has the run's names and labels."""
    return f"application:throttlescope_running_containers:count{{{where}}}"


def of_executors(metric: str, where: str) -> str:
    return f'throttlescope_run_{metric}{{{where}, role="executor"}}'


def with_namespace(expr: str) -> str:
    """Gives Spark's namespace one name for the tables, whichever label holds it."""
    return f'label_replace({expr}, "spark_namespace", "$1", "$namespace_label", "(.+)")'


def with_team(expr: str) -> str:
    """Gives the team one name, whichever label holds it."""
    without = f'label_replace({expr}, "team", "No team", "", "")'
    return f'label_replace({without}, "team", "$1", "$team_label", "(.+)")'


def peak(selector: str, by: str = RUN_KEY, window: str = "$__range") -> str:
    """The largest value in the window. For a counter that starts at zero this is its total, even once it has gone."""
    return f"max by ({by}) (max_over_time({selector}[{window}]))"


def latest(selector: str, by: str = RUN_KEY, window: str = "$__range") -> str:
    """Each series' last value in the window, even once it has gone; of several, the largest."""
    return f"max by ({by}) (last_over_time({selector}[{window}]))"


def growth(selector: str, by: str) -> str:
    """What a counter that starts at zero gained in the time range. increase() would miss its first scrape.

    This is a sum, because a difference would have to read the range again for the series that began within it.
    """
    before = f'label_replace(-max by ({by}) ({selector} offset $__range), "part", "before", "", "")'
    return f"(sum by ({by}) ({peak(selector, by)} or {before}) >= 0)"


def slowdown(observed: str, lost: str) -> str:
    return f"1 / (1 - {lost} / {observed} > 0)"


def bounded_runs(where: str, window: str = "$__range") -> str:
    """1 for each run whose loss to its limit is an upper bound, and 0 for the others."""
    return latest(f"throttlescope_run_limit_delay_is_upper_bound{{{where}}}", window=window)


def qualified(expr: str, bounded: str, word: str = "at most") -> str:
    """Labels one figure with this word if any series of `bounded` is 1, and else as an estimate."""
    as_bound, as_estimate = (
        f'label_replace({zero}, "qualifier", "{text}", "", "")'
        for zero, text in ((f"0 * count({bounded} == 1)", word), ("vector(0)", "estimated"))
    )
    return f"({expr}) + on () group_left (qualifier) ({as_bound} or on () {as_estimate})"


def runs(where: str, window: str = "$__range") -> str:
    """Each run's observed time, with all of its labels. A run that took its executors' name has that later one."""
    observed = f"max_over_time({wall('observed', where)}[{window}] {AS_RECORDED})"
    return with_namespace(f"topk by ({RUN_KEY}) (1, {observed})")


def named(expr: str, where: str) -> str:
    """Adds all of a run's labels to a value by run."""
    return f"0 * {runs(where)} + on ({RUN_KEY}) group_left () {expr}"


def limit(role: str, where: str, by: str = RUN_KEY, window: str = "$__range") -> str:
    """A role's limit as its pods declare it, or else as it is enforced.

    It is infinite only where containers were seen to have none, and else absent when unknown.
    """
    declared = latest(f'throttlescope_run_declared_limit_cores{{{where}, role="{role}"}}', by, window)
    cores = latest(f'throttlescope_run_limit_cores{{{where}, role="{role}"}}', by, window)
    unbounded = peak(f'throttlescope_run_containers{{{where}, role="{role}", limit_source="none"}}', by, window)
    return f"{declared} or {cores} or Inf * ({unbounded} > 0)"


def proposed_limit(where: str) -> str:
    """The executors' limit as the agents propose it. An unbounded run has none."""
    return latest(of_executors("proposed_limit_cores", f"{where}, {DEFAULT_PROFILE}"))


def proposed_request(where: str) -> str:
    """The largest request that an agent proposes for one run's executors, as far as each of their nodes has room."""
    where = f"{where}, {DEFAULT_PROFILE}"
    wanted = f"max({latest(of_executors('proposed_request_cores', where))})"
    bound = of_executors("proposal_bound", f'{where}, bound="max_request_cores"')
    return f"min({wanted} or last_over_time({bound}[$__range])) and on () {wanted}"


def driver_part(where: str) -> str:
    """Has a value for each run whose driver was seen, even if it came and went between two evaluations of the rules."""
    return peak(f'throttlescope_run_observed_seconds_total{{{where}, role="driver"}}')


def described(expr: str, labels: str, where: str) -> str:
    """Adds labels of container_info to a value by observation. Of a label that changed, one value is taken."""
    info = peak(f"throttlescope_container_info{{{where}}}", f"observation, {labels}")
    return f"{expr} * on (observation) group_left ({labels}) topk by (observation) (1, {info})"


def summed_wait(where: str, window: str = "$__range") -> str:
    """The time from each executor pod's creation until it ran, added up by run."""
    waited = peak(f"throttlescope_application_executor_wait_seconds_total{{{where}}}", f"{RUN_KEY}, stage", window)
    return f"sum by ({RUN_KEY}) ({waited})"


def waiting(where: str) -> str:
    """Wall time spent waiting, as in `report`: the summed wait over the most executors that a run had at once."""
    pods = peak(f"throttlescope_application_executors{{{where}}}", f"{RUN_KEY}, phase")
    observed = peak(running(f'{where}, role="executor"'))
    return f"{summed_wait(where)} / clamp_min(max by ({RUN_KEY}) ({pods} or {observed}), 1)"


def startup_wait(where: str, window: str = "$__range") -> str:
    """The mean time from an executor pod's creation until it ran, by run. Pending pods count too."""
    started = peak(f"throttlescope_application_executors_started_total{{{where}}}", RUN_KEY, window)
    pending = peak(f"throttlescope_application_pending_executors{{{where}}}", f"{RUN_KEY}, reason", window)
    return f"{summed_wait(where, window)} / (max by ({RUN_KEY}) ({started} or {pending}) > 0)"

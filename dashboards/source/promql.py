"""Pieces of PromQL that several panels need."""

RUN_LABELS = "application_name, namespace, manager"


def wall(measure: str, where: str) -> str:
    """The recorded running total of an application's wall time, such as `limit_delay` or `observed`."""
    return f"application:throttlescope_{measure}_wall_seconds:total{{{where}}}"


def peak(selector: str, by: str, window: str = "$__range") -> str:
    """The largest value in the window. For a counter that starts at zero this is its total, even once it has gone."""
    return f"max by ({by}) (max_over_time({selector}[{window}]))"


def latest(selector: str, by: str) -> str:
    """Each series' last value in the time range, even once it has gone; of several, the largest."""
    return f"max by ({by}) (last_over_time({selector}[$__range]))"


def growth(selector: str, by: str) -> str:
    """What a counter that starts at zero gained in the time range. increase() would miss its first scrape."""
    total = peak(selector, by)
    return f"({total} - max by ({by}) ({selector} offset $__range) or {total})"


def slowdown(observed: str, lost: str) -> str:
    return f"{observed} / ({observed} - {lost} > 0)"


def last_names(where: str, window: str = "$__range") -> str:
    """One series for each run. A run that took its executors' name after its driver's has the later one."""
    observed = peak(wall("observed", where), f"application_id, {RUN_LABELS}", window)
    return f"topk by (application_id) (1, {observed})"


def named(expr: str, where: str, window: str = "$__range") -> str:
    """Adds a run's labels to a value by application_id."""
    return f"{expr} + on (application_id) group_left ({RUN_LABELS}) 0 * {last_names(where, window)}"


def described(expr: str, labels: str, where: str) -> str:
    """Adds labels of container_info to a value by observation. Of a label that changed, one value is taken."""
    info = peak(f"throttlescope_container_info{{{where}}}", f"observation, {labels}")
    return f"{expr} * on (observation) group_left ({labels}) topk by (observation) (1, {info})"


def summed_wait(where: str, window: str = "$__range") -> str:
    """The time from each executor pod's creation until it ran, added up by application_id."""
    waited = peak(f"throttlescope_application_executor_wait_seconds_total{{{where}}}", "application_id, stage", window)
    return f"sum by (application_id) ({waited})"


def waiting(where: str) -> str:
    """Wall time spent waiting, as in `report`: the summed wait over the most executors that a run had at once."""
    pods = peak(f"throttlescope_application_executors{{{where}}}", "application_id, phase")
    observed = peak(f'application:throttlescope_running_containers:count{{{where}, role="executor"}}', "application_id")
    return f"{summed_wait(where)} / clamp_min(max by (application_id) ({pods} or {observed}), 1)"


def startup_wait(where: str, window: str = "$__range") -> str:
    """The mean time from an executor pod's creation until it ran, by application_id. Pending pods count too."""
    started = peak(f"throttlescope_application_executors_started_total{{{where}}}", "application_id", window)
    pending = peak(f"throttlescope_application_pending_executors{{{where}}}", "application_id", window)
    return f"{summed_wait(where, window)} / ({pending} > {started} or {started} > 0)"

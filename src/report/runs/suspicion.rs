//! Whether the executors' limit may be behind a run's time. It is cleared only where something shows that it is not.

use super::breakdown::RunBreakdown;
use super::work::TimePart;
use crate::advice::THRESHOLDS;

/// Beside its tasks, a JVM keeps about this many cores busy with the JIT and GC.
const JVM_CORES: f64 = 1.0;
/// Tasks that use less of the limit than this are not held by it, even with the JIT and GC spending the rest.
const BINDING_SHARE: f64 = 0.3;
const MOST_SHARE: f64 = 0.5;

/// A sentence on the limit that may be at work, or `None` if none can be.
pub fn possible_limit_note(run: &RunBreakdown) -> Option<String> {
    if agent_rules_out_limit(run) {
        return None;
    }
    if let Some(agent) = &run.agent
        && let Some(seconds) = agent.limit_delay_seconds
    {
        let (verb, bound) = if agent.limit_delay_is_upper_bound { ("may have", "up to ") } else { ("has", "") };
        return Some(format!("The limit {verb} its part: the agent puts {bound}{seconds:.1} s down to it."));
    }
    match run.limit_cores {
        Some(_) => suspect_limit_cores(run)
            .map(|cores| format!("The limit of {cores} may have its part. Add --prometheus to tell.")),
        None => Some(
            "A LimitRange's limit, a pod template's or YARN's may be the cause, and would not show in Spark's \
             settings. Add --prometheus to tell."
                .to_owned(),
        ),
    }
}

/// The agent saw the run and found next to no limit delay.
pub fn agent_rules_out_limit(run: &RunBreakdown) -> bool {
    let delay_seconds = run.agent.as_ref().and_then(|agent| agent.limit_delay_seconds);
    delay_seconds.is_some_and(|seconds| seconds < THRESHOLDS.material_share * run.duration_seconds)
}

/// The limit in the settings, if the tasks could have reached it and the agent does not rule it out.
pub fn suspect_limit_cores(run: &RunBreakdown) -> Option<f64> {
    let (limit_cores, slots) = (run.limit_cores?, run.slots_per_executor?);
    let busy_share = run.work.task_share(TimePart::TaskCpu)? + run.work.task_share(TimePart::Gc)?;
    // The log lacks the CPU time of Python workers, so they may have reached any limit.
    let is_busy_enough = run.python || busy_share * f64::from(slots) >= BINDING_SHARE * limit_cores;
    (limit_cores < f64::from(slots) + JVM_CORES && is_busy_enough && !agent_rules_out_limit(run)).then_some(limit_cores)
}

/// The limit in the settings, if the tasks' own CPU time shows that they ran into it. An agent knows better.
pub fn reached_limit_cores(run: &RunBreakdown) -> Option<f64> {
    let is_measured = run.agent.as_ref().is_some_and(|agent| agent.limit_delay_seconds.is_some());
    run.limit_cores.filter(|_| !is_measured && run.off_cpu_share_at_limit >= MOST_SHARE)
}

pub fn has_tighter_limit(run: &RunBreakdown, other: &RunBreakdown) -> bool {
    let cores_per_slot = |run: &RunBreakdown| Some(run.limit_cores? / f64::from(run.slots_per_executor?));
    match (cores_per_slot(run), cores_per_slot(other)) {
        (Some(cores), Some(other_cores)) => cores < other_cores,
        (None, Some(_)) => false,
        (_, None) => true,
    }
}

//! Names the main cause, and says so when it is not the limit.
//!
//! A log cannot tell a throttled task from one that waits for a disk. So the limit is blamed only where the agent
//! measured it, or where the log shows both the symptom and a limit that the tasks could have reached.

use serde::Serialize;

use super::{Breakdown, Part, Parts, StageRow, matching};
use crate::math::ratio;

/// Runs closer than this share of the faster one, or than a second, took the same time.
const SAME_SHARE: f64 = 0.05;
/// A single run is suspect from this share of its task time off the CPU, or of its wall time lost.
const SUSPECT_SHARE: f64 = 0.2;
/// Tasks that use less of the limit than this are not held by it, even with the JIT and GC spending the rest.
const BINDING_SHARE: f64 = 0.3;
/// A starting JVM keeps its main thread and a compiler thread busy.
const START_UP_CORES: f64 = 2.0;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Limit,
    Neighbours,
    Waiting,
    Driver,
    Parallelism,
    TaskCpu,
    Gc,
    OffCpu,
    ShuffleWait,
    Scheduling,
    DifferentWork,
    NoDifference,
    Unknown,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub cause: Cause,
    pub explanation: String,
}

fn verdict(cause: Cause, explanation: impl Into<String>) -> Verdict {
    Verdict { cause, explanation: explanation.into() }
}

pub fn of_one(run: &Breakdown) -> Verdict {
    if let Some(measured) = measured(run, None, SUSPECT_SHARE * run.duration_seconds, "the run") {
        return measured;
    }
    if run.compacted {
        return verdict(Cause::Unknown, "A compacted log holds too little to tell where the time went.");
    }
    let suspect = run.work.task_share(Part::OffCpu).is_some_and(|share| share >= SUSPECT_SHARE);
    match (binding_limit(run).filter(|_| suspect), largest(&run.work.wall_seconds, &Parts::new())) {
        (Some(limit), _) if !limit_cleared(run) => blame_limit(run, limit, "The run"),
        (_, part) => blame(part, run, "The largest part is"),
    }
}

pub fn of_two(a: &Breakdown, b: &Breakdown, stages: &[StageRow]) -> Verdict {
    if [a, b].iter().any(|run| !run.finished || run.compacted) {
        return verdict(
            Cause::Unknown,
            "A log is incomplete, so the totals cannot be compared. Its finished stages can.",
        );
    }
    if let Some(evidence) = matching::difference(a, b, stages) {
        let explanation = format!("The runs did different work: {evidence}. The difference says little about CPU.");
        return verdict(Cause::DifferentWork, explanation);
    }
    let (slow, fast, name) = if b.duration_seconds >= a.duration_seconds { (b, a, "B") } else { (a, b, "A") };
    let gap = slow.duration_seconds - fast.duration_seconds;
    if gap < (SAME_SHARE * fast.duration_seconds).max(1.0) {
        return verdict(Cause::NoDifference, "The runs took about the same time.");
    }
    if let Some(measured) = measured(slow, Some(fast), gap / 2.0, name) {
        return measured;
    }
    let lead = format!("The largest part of {name}'s extra time is");
    let extra = |part| slow.work.wall_seconds[&part] - fast.work.wall_seconds[&part];
    let outside = if extra(Part::Waiting) > extra(Part::Driver) { Part::Waiting } else { Part::Driver };
    // Dynamic allocation in one run moves start-up time from one of these parts to the other.
    let net = extra(Part::Waiting) + extra(Part::Driver);
    if extra(outside).min(net) > gap - net {
        return blame(Some(outside), slow, &lead);
    }
    // Stages' time is task time over parallelism, so compare how much each of the two changed.
    let longer_tasks = ratio(slow.work.all_task_seconds(), fast.work.all_task_seconds());
    if let Some((few, many)) = slow.parallelism.zip(fast.parallelism)
        && ratio(many, few) > longer_tasks.map(|factor| factor.max(1.0))
    {
        let explanation = format!(
            "The limit is not the main cause: {name} ran {few:.1} tasks at a time against {many:.1}. \
             Compare the executors, their cores and when they arrived, and look for skew."
        );
        return verdict(Cause::Parallelism, explanation);
    }
    let part = largest(&slow.work.task_seconds, &fast.work.task_seconds);
    let per_slot = |run: &Breakdown| Some(run.limit_cores? / f64::from(run.slots_per_executor?));
    let tighter = per_slot(fast).is_none_or(|fast| per_slot(slow).is_some_and(|slow| slow < fast));
    // A frozen JVM's pauses and its hand-over of tasks stretch too.
    let is_symptom = matches!(part, Some(Part::OffCpu | Part::Gc | Part::Scheduling));
    match binding_limit(slow) {
        Some(limit) if is_symptom && tighter && !limit_cleared(slow) => blame_limit(slow, limit, name),
        _ => blame(part, slow, &lead),
    }
}

/// The agent's verdict, if the limit or neighbours cost `run` at least `least` seconds more than they cost `other`.
fn measured(run: &Breakdown, other: Option<&Breakdown>, least: f64, name: &str) -> Option<Verdict> {
    let (agent, other) = (run.agent.as_ref()?, other.and_then(|other| other.agent.as_ref()));
    let causes = [
        (Cause::Limit, "the CPU limit", agent.limit_delay_seconds, other.and_then(|it| it.limit_delay_seconds)),
        (
            Cause::Neighbours,
            "busy neighbours",
            agent.contention_delay_seconds,
            other.and_then(|it| it.contention_delay_seconds),
        ),
    ];
    let extra = causes
        .into_iter()
        .filter_map(|(cause, words, own, other)| Some((cause, words, own?, own? - other.unwrap_or(0.0))));
    let (cause, words, own, _) =
        extra.filter(|each| each.3 >= least && each.3 > 0.0).max_by(|a, b| a.3.total_cmp(&b.3))?;
    Some(verdict(
        cause,
        format!("The main cause is {words}: by the agent's estimate, {name} lost {own:.1} s that way."),
    ))
}

/// The agent saw the run and found next to no limit delay.
fn limit_cleared(run: &Breakdown) -> bool {
    let delay = run.agent.as_ref().and_then(|agent| agent.limit_delay_seconds);
    delay.is_some_and(|delay| delay < SAME_SHARE * run.duration_seconds)
}

/// The limit in the settings, if the tasks could have reached it. The JVM's own threads can need a core more.
fn binding_limit(run: &Breakdown) -> Option<f64> {
    let (limit, slots) = (run.limit_cores?, f64::from(run.slots_per_executor?));
    let busy_cores = (run.work.task_share(Part::TaskCpu)? + run.work.task_share(Part::Gc)?) * slots;
    (limit < slots + 1.0 && (run.python || busy_cores >= BINDING_SHARE * limit)).then_some(limit)
}

fn largest(parts: &Parts, less: &Parts) -> Option<Part> {
    let extra = parts.iter().map(|(&part, seconds)| (part, seconds - less.get(&part).unwrap_or(&0.0)));
    extra.filter(|&(_, seconds)| seconds > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(part, _)| part)
}

fn blame_limit(run: &Breakdown, limit: f64, name: &str) -> Verdict {
    let slots = run.slots_per_executor.unwrap_or(1);
    let explanation = format!(
        "The CPU limit is the likely cause. {name} has spark.kubernetes.executor.limit.cores={limit} for {slots} task \
         slot{}, and its tasks were off the CPU for {:.0}% of their time. Remove that setting, or raise it to {}: \
         a core for each slot and one for the JIT and GC.",
        if slots == 1 { "" } else { "s" },
        run.work.task_share(Part::OffCpu).unwrap_or(0.0) * 100.0,
        slots + 1,
    );
    verdict(Cause::Limit, explanation)
}

fn blame(part: Option<Part>, run: &Breakdown, lead: &str) -> Verdict {
    const NOT_LIMIT: &str = "The executors' limit is not the main cause.";
    let may_hide_a_limit = run.limit_cores.is_none() && run.agent.is_none();
    let unless_hidden = if may_hide_a_limit {
        "A low limit does that too, and a LimitRange's, a pod template's or YARN's would not show in Spark's \
         settings. Add --prometheus to tell."
    } else {
        NOT_LIMIT
    };
    let (cause, what, remark) = match part {
        Some(Part::Waiting) if run.limit_cores.is_some_and(|limit| limit < START_UP_CORES) && !limit_cleared(run) => (
            Cause::Waiting,
            "waiting for executors",
            "A limit this low slows an executor's start, and a log cannot tell that from waiting for a node.",
        ),
        Some(Part::Waiting) => (Cause::Waiting, "waiting for executors", unless_hidden),
        Some(Part::Driver) => (Cause::Driver, "on the driver, with no stage running", NOT_LIMIT),
        Some(Part::ShuffleWait) => (Cause::ShuffleWait, "waiting for shuffle data", NOT_LIMIT),
        Some(Part::Scheduling) => (Cause::Scheduling, "sending tasks and fetching their results", unless_hidden),
        Some(Part::Gc) => (Cause::Gc, "garbage collection", "Check the executors' memory and collector."),
        Some(Part::TaskCpu) => (
            Cause::TaskCpu,
            "task CPU time",
            "A limit is not the main cause: it pauses tasks and adds no CPU time. Look at the code and the processors.",
        ),
        Some(Part::OffCpu) => (Cause::OffCpu, "tasks' time off the CPU", off_cpu_remark(run)),
        Some(Part::Unmeasured) | None => {
            return verdict(Cause::Unknown, "The log has too few task metrics to tell where the time went.");
        }
    };
    verdict(cause, format!("{lead} {what}. {remark}"))
}

fn off_cpu_remark(run: &Breakdown) -> &'static str {
    if limit_cleared(run) {
        "The agent shows that the limit is not the cause, which leaves I/O, locks, Python workers and neighbours."
    } else if run.agent.is_some() {
        "The agent's estimates explain only part of it; look at I/O, locks and Python workers too."
    } else if run.limit_cores.is_some() {
        "The limit in the settings does not explain it; I/O, Python workers or neighbours may. \
         Add --prometheus to tell."
    } else {
        "Spark's settings hold no limit, but a LimitRange's, a pod template's or YARN's would not show there. \
         I/O, Python workers and neighbours look the same. Add --prometheus to tell them apart."
    }
}

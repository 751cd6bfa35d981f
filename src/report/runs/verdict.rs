//! Names the main cause, and says so when it is not the limit.
//!
//! A log cannot tell a throttled task from one that waits for a disk or behind a neighbour. So the limit is named only
//! where the agent measured it, or where the log shows both the symptom and tasks that used up the limit.

use super::breakdown::{RUN_NAMES, RunBreakdown};
use super::cause::{RunCause, RunVerdict};
use super::matching::QueryPair;
use super::suspicion::{has_tighter_limit, reached_limit_cores};
use super::work::{SecondsByPart, TimePart};
use super::{explanation, matching};
use crate::advice::{Cause, THRESHOLDS};
use crate::eventlog::streaming::Pace;
use crate::math::ratio;
use crate::report::ranking::ApplicationFinding;

/// What a single run is called.
pub const THE_RUN: &str = "The run";
/// Two runs took the same time if they differ by less than this share of the faster one, or than these seconds.
const SAME_SHARE: f64 = THRESHOLDS.material_share;
const SAME_SECONDS: f64 = THRESHOLDS.material_seconds;
const SUSPECT_SHARE: f64 = THRESHOLDS.suspect_off_cpu_share;

/// Streaming runs are judged by the one whose batches do worst.
pub fn of_streams(runs: &[RunBreakdown]) -> RunVerdict {
    let pace =
        |run: &RunBreakdown| run.worst_query().map(|query| (query.pace, (query.median_batch_seconds * 1e3) as u64));
    let worst = runs.iter().zip(RUN_NAMES).max_by_key(|(run, _)| pace(run));
    match worst.filter(|(run, _)| pace(run).is_some_and(|(pace, _)| pace != Pace::KeepsUp)) {
        Some((run, name)) => of_one(run, if runs.len() == 1 { THE_RUN } else { name }),
        None => RunVerdict::new(RunCause::KeepsUp, "More CPU could lower the latency, and would save no run time."),
    }
}

pub fn of_one(run: &RunBreakdown, name: &str) -> RunVerdict {
    if let Some(verdict) = from_agent(run, None, 0.0, name) {
        return verdict;
    }
    if run.compacted {
        return RunVerdict::new(RunCause::Unknown, "A compacted log holds too little to tell where the time went.");
    }
    let is_often_off_cpu = run.work.task_share(TimePart::OffCpu).is_some_and(|share| share >= SUSPECT_SHARE);
    if is_often_off_cpu && let Some(limit_cores) = reached_limit_cores(run) {
        return explanation::blame_limit(run, limit_cores, name);
    }
    let largest_part = part_that_grew_most(&SecondsByPart::new(), &run.work.wall_seconds);
    let opening = if name == THE_RUN { "The largest part is".to_owned() } else { format!("{name}'s largest part is") };
    explanation::blame_part(largest_part, run, &opening, is_often_off_cpu)
}

pub fn of_two(a: &RunBreakdown, b: &RunBreakdown, queries: &[QueryPair]) -> RunVerdict {
    if [a, b].iter().any(|run| !run.is_whole() || run.compacted) {
        let explanation = "A log is incomplete, so the totals cannot be compared. Its finished stages can.";
        return RunVerdict::new(RunCause::Unknown, explanation);
    }
    if let Some(evidence) = matching::sign_of_different_work(a, b, queries) {
        let explanation = format!("The runs did different work: {evidence}. The difference says little about CPU.");
        return RunVerdict::new(RunCause::DifferentWork, explanation);
    }
    if b.duration_seconds >= a.duration_seconds { why_slower(b, a, "B") } else { why_slower(a, b, "A") }
}

fn why_slower(slow: &RunBreakdown, fast: &RunBreakdown, slow_name: &str) -> RunVerdict {
    let gap_seconds = slow.duration_seconds - fast.duration_seconds;
    if gap_seconds < (SAME_SHARE * fast.duration_seconds).max(SAME_SECONDS) {
        return RunVerdict::new(RunCause::NoDifference, "The runs took about the same time.");
    }
    if let Some(verdict) = from_agent(slow, Some(fast), gap_seconds / 2.0, slow_name) {
        return verdict;
    }
    let opening = format!("The largest part of {slow_name}'s extra time is");
    let has_all_tasks = !slow.lacks_tasks() && !fast.lacks_tasks();
    let is_more_off_cpu = is_more_off_cpu(slow, fast);
    if let Some(part) = main_part_outside_stages(slow, fast, gap_seconds) {
        return explanation::blame_part(Some(part), slow, &opening, is_more_off_cpu && has_all_tasks);
    }
    if !has_all_tasks {
        let explanation = format!("{opening} in its stages. Events were lost, so their tasks cannot be compared.");
        return RunVerdict::new(RunCause::Unknown, explanation);
    }
    if let Some(verdict) = from_parallelism(slow, fast, slow_name, is_more_off_cpu) {
        return verdict;
    }
    let part = part_that_grew_most(&fast.work.task_seconds, &slow.work.task_seconds);
    // Throttling freezes the whole JVM, so it also lengthens GC pauses and the hand-over of tasks.
    let is_symptom = matches!(part, Some(TimePart::OffCpu | TimePart::Gc | TimePart::Scheduling));
    match reached_limit_cores(slow) {
        Some(limit_cores) if is_symptom && has_tighter_limit(slow, fast) => {
            explanation::blame_limit(slow, limit_cores, slow_name)
        }
        _ => explanation::blame_part(part, slow, &opening, is_more_off_cpu),
    }
}

/// Whether time off the CPU is a fair share of what the slower run's tasks took more.
fn is_more_off_cpu(slow: &RunBreakdown, fast: &RunBreakdown) -> bool {
    let off_cpu_seconds = |run: &RunBreakdown| run.work.task_seconds.get(&TimePart::OffCpu).copied().unwrap_or(0.0);
    let (slow_seconds, fast_seconds) = (slow.work.all_task_seconds(), fast.work.all_task_seconds());
    let least_seconds = (SUSPECT_SHARE * (slow_seconds - fast_seconds)).max(SAME_SHARE * fast_seconds);
    off_cpu_seconds(slow) - off_cpu_seconds(fast) > least_seconds
}

/// Waiting or the driver, if that grew more than the stages did.
fn main_part_outside_stages(slow: &RunBreakdown, fast: &RunBreakdown, gap_seconds: f64) -> Option<TimePart> {
    let extra_seconds = |part| slow.work.wall_seconds[&part] - fast.work.wall_seconds[&part];
    let (extra_waiting, extra_driver) = (extra_seconds(TimePart::Waiting), extra_seconds(TimePart::Driver));
    let part = if extra_waiting > extra_driver { TimePart::Waiting } else { TimePart::Driver };
    // Dynamic allocation in one run moves start-up time from one of these parts to the other, so their sum counts too.
    let extra_outside_stages = extra_waiting + extra_driver;
    let extra_in_stages = gap_seconds - extra_outside_stages;
    (extra_seconds(part).min(extra_outside_stages) > extra_in_stages).then_some(part)
}

/// Stages' time is task time divided by parallelism, so the one that changed by the larger factor is the cause.
fn from_parallelism(
    slow: &RunBreakdown,
    fast: &RunBreakdown,
    slow_name: &str,
    is_more_off_cpu: bool,
) -> Option<RunVerdict> {
    let (few, many) = (slow.parallelism?, fast.parallelism?);
    let parallelism_factor = ratio(many, few)?;
    let task_time_factor = ratio(slow.work.all_task_seconds(), fast.work.all_task_seconds());
    let remark = explanation::off_cpu_doubt(slow, is_more_off_cpu).unwrap_or_else(|| explanation::NOT_LIMIT.to_owned());
    let explanation = format!(
        "{slow_name} ran {few:.1} tasks at a time against {many:.1}. Compare the executors, their cores and when they \
         arrived, and look for skew. {remark}"
    );
    let is_the_cause = task_time_factor.is_none_or(|factor| parallelism_factor > factor.max(1.0));
    is_the_cause.then(|| RunVerdict::new(RunCause::Parallelism, explanation))
}

/// What the agent puts the run's loss down to, or what cost it at least `min_extra_seconds` more than it cost `other`.
fn from_agent(
    run: &RunBreakdown,
    other: Option<&RunBreakdown>,
    min_extra_seconds: f64,
    name: &str,
) -> Option<RunVerdict> {
    let finding = run.agent.as_ref()?;
    let seconds_of = |finding: &ApplicationFinding, cause| match cause {
        Cause::Limit => finding.limit_delay_seconds,
        Cause::Neighbours => finding.contention_delay_seconds,
        _ => None,
    };
    let in_other = |cause| other.and_then(|other| seconds_of(other.agent.as_ref()?, cause)).unwrap_or(0.0);
    let extra_seconds = |cause| seconds_of(finding, cause).map(|seconds| seconds - in_other(cause));
    let cause = match other {
        None => finding.verdict,
        Some(_) if extra_seconds(Cause::Neighbours) > extra_seconds(Cause::Limit) => Cause::Neighbours,
        Some(_) => Cause::Limit,
    };
    let seconds = seconds_of(finding, cause).filter(|_| extra_seconds(cause) >= Some(min_extra_seconds))?;
    let bound = if cause == Cause::Limit && finding.limit_delay_is_upper_bound { "up to " } else { "" };
    let (cause, description) = if cause == Cause::Limit {
        (RunCause::Limit, "the CPU limit")
    } else {
        (RunCause::Neighbours, "busy neighbours")
    };
    let name = if name == THE_RUN { "the run" } else { name };
    let explanation = format!(
        "The main cause is {description}: by the agent's estimate, {name} lost {bound}{seconds:.1} s that way."
    );
    Some(RunVerdict::new(cause, explanation))
}

fn part_that_grew_most(before: &SecondsByPart, after: &SecondsByPart) -> Option<TimePart> {
    let growth_seconds = |part: &TimePart| after[part] - before.get(part).unwrap_or(&0.0);
    let grown = after.keys().copied().filter(|part| growth_seconds(part) > 0.0);
    grown.max_by(|a, b| growth_seconds(a).total_cmp(&growth_seconds(b)))
}

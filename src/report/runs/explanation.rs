//! Puts the main cause of a run's time into words, and says whether the limit may be behind it.

use super::breakdown::RunBreakdown;
use super::cause::{RunCause, RunVerdict};
use super::suspicion::{agent_rules_out_limit, possible_limit_note, suspect_limit_cores};
use super::work::TimePart;
use crate::output::figure::percent;

pub const NOT_LIMIT: &str = "The executors' limit is not the main cause.";
/// A starting JVM keeps its main thread and a compiler thread busy.
const START_UP_CORES: f64 = 2.0;

pub fn blame_limit(run: &RunBreakdown, limit_cores: f64, name: &str) -> RunVerdict {
    let slots = run.slots_per_executor.unwrap_or(1);
    let remedy = match run.least_new_limit_cores {
        cores if cores > limit_cores => format!("Raise it to {cores}, or remove it."),
        _ => "Remove it, or add --prometheus to see how much it needs.".to_owned(),
    };
    let explanation = format!(
        "{name} has spark.kubernetes.executor.limit.cores={limit_cores} for {slots} task slot{}. Its tasks used most of \
         that, and were off the CPU for {} of their time. {remedy} A log cannot tell how much that would save, since a \
         full node may give them no more; --prometheus can.",
        if slots == 1 { "" } else { "s" },
        percent(run.work.task_share(TimePart::OffCpu).unwrap_or(0.0)),
    );
    RunVerdict::new(RunCause::Limit, explanation)
}

/// `opening` begins the sentence that the part's description ends. `has_symptom` says that the tasks were off the CPU
/// for long enough to suspect a limit, whichever part is the largest.
pub fn blame_part(part: Option<TimePart>, run: &RunBreakdown, opening: &str, has_symptom: bool) -> RunVerdict {
    let unless_off_cpu = |cleared: &str| off_cpu_doubt(run, has_symptom).unwrap_or_else(|| cleared.to_owned());
    // A frozen JVM is also slow to start, to collect garbage and to hand over tasks.
    let unless_limited = |cleared: &str| {
        possible_limit_note(run)
            .map_or_else(|| cleared.to_owned(), |doubt| format!("A low limit does that too. {doubt}"))
    };
    let limit_may_slow_start =
        run.limit_cores.is_some_and(|cores| cores < START_UP_CORES) && !agent_rules_out_limit(run);
    let (cause, what, remark) = match part {
        Some(TimePart::Waiting) if limit_may_slow_start => (
            RunCause::Waiting,
            "waiting for executors",
            "A limit this low slows an executor's start, and a log cannot tell that from waiting for a node."
                .to_owned(),
        ),
        Some(TimePart::Waiting) if run.limit_cores.is_some() => {
            (RunCause::Waiting, "waiting for executors", unless_off_cpu(NOT_LIMIT))
        }
        Some(TimePart::Waiting) => (RunCause::Waiting, "waiting for executors", unless_limited(NOT_LIMIT)),
        Some(TimePart::Driver) => {
            (RunCause::Driver, "on the driver, with no stage running", unless_off_cpu(NOT_LIMIT) + &drivers_limit(run))
        }
        Some(TimePart::ShuffleWait) => (RunCause::ShuffleWait, "waiting for shuffle data", unless_off_cpu(NOT_LIMIT)),
        Some(TimePart::Scheduling) => {
            (RunCause::Scheduling, "sending tasks and fetching their results", unless_limited(NOT_LIMIT))
        }
        Some(TimePart::Gc) => {
            let remark = format!("Check the executors' memory and collector. {}", unless_limited(NOT_LIMIT));
            (RunCause::Gc, "garbage collection", remark)
        }
        Some(TimePart::TaskCpu) => {
            let cleared = "A limit is not the main cause: it pauses tasks and adds no CPU time. Look at the code and \
                           the processors.";
            (RunCause::TaskCpu, "task CPU time", unless_off_cpu(cleared))
        }
        Some(TimePart::OffCpu) => (RunCause::OffCpu, "tasks' time off the CPU", off_cpu_remark(run).to_owned()),
        Some(TimePart::Unmeasured) | None => {
            return RunVerdict::new(RunCause::Unknown, "The log has too few task metrics to tell where the time went.");
        }
    };
    RunVerdict::new(cause, format!("{opening} {what}. {remark}"))
}

/// What to say in place of clearing the limit, when the tasks show its symptom and nothing rules it out.
pub fn off_cpu_doubt(run: &RunBreakdown, has_symptom: bool) -> Option<String> {
    let doubt = possible_limit_note(run).filter(|_| has_symptom)?;
    Some(format!(
        "But tasks were off the CPU for {} of their time. {doubt}",
        percent(run.work.task_share(TimePart::OffCpu))
    ))
}

/// A further sentence, or nothing.
fn drivers_limit(run: &RunBreakdown) -> String {
    match run.driver_limit_cores {
        _ if agent_rules_out_limit(run) => String::new(),
        Some(cores) if cores < START_UP_CORES => format!(" The driver's own limit of {cores} may slow it."),
        None if run.master.as_deref() == Some("k8s") => {
            " A limit on the driver from a LimitRange or a pod template would not show in the log.".to_owned()
        }
        _ => String::new(),
    }
}

fn off_cpu_remark(run: &RunBreakdown) -> &'static str {
    if agent_rules_out_limit(run) {
        "The agent shows that the limit is not the cause, which leaves I/O, locks, Python workers and neighbours."
    } else if run.agent.is_some() {
        "The agent's estimates explain only part of it; look at I/O, locks and Python workers too."
    } else if suspect_limit_cores(run).is_some() {
        "The limit may have its part, but the tasks alone did not use it up. Busy neighbours and I/O look the same in a \
         log. Add --prometheus to tell them apart."
    } else if run.limit_cores.is_some() {
        "The limit in the settings does not explain it; I/O, Python workers or neighbours may. \
         Add --prometheus to tell."
    } else {
        "Spark's settings hold no limit, but a LimitRange's, a pod template's or YARN's would not show there. \
         I/O, Python workers and neighbours look the same. Add --prometheus to tell them apart."
    }
}

//! What a reader should know before trusting the figures.

use super::breakdown::{RUN_NAMES, RunBreakdown};
use super::work::TimePart;
use crate::eventlog::LostEvents;
use crate::output::figure::duration;

const NOTABLE_SECONDS: f64 = 10.0;

pub fn for_runs(runs: &[RunBreakdown]) -> Vec<String> {
    let mut notes = Vec::new();
    for (run, name) in runs.iter().zip(RUN_NAMES) {
        let subject = if runs.len() == 1 { "The run".to_owned() } else { format!("Run {name}") };
        notes.extend(about_one(run, &subject));
    }
    if let [a, b] = runs
        && a.spark_version != b.spark_version
    {
        notes.push("The runs used different versions of Spark.".to_owned());
    }
    notes
}

fn about_one(run: &RunBreakdown, subject: &str) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note = |remark: &str| notes.push(format!("{subject} {remark}"));
    if run.lacks_its_end {
        note("is marked as complete but its last parts are missing; copy the directory again.");
    } else if run.end_is_assumed {
        note(
            "has a Databricks log, which records no end. It is taken to end at its last event, and it includes any \
             time for which the cluster stood idle.",
        );
    } else if !run.finished {
        note("is unfinished, and is shown up to its last event.");
    } else if run.truncated {
        note("has a file that is cut short, so events may be missing.");
    }
    if run.compacted {
        note("has a compacted log: finished jobs are gone from it, and their time shows as the driver's.");
    }
    if let Some(losses) = losses(&run.lost_events) {
        note(&format!(
            "lost events from its log: {losses}. Spark drops them when its queue is full; raise \
             spark.scheduler.listenerbus.eventqueue.capacity."
        ));
    }
    let waiting_seconds = run.work.wall_seconds[&TimePart::Waiting];
    if let Some(seconds) = run.first_executor_seconds.filter(|&seconds| seconds > waiting_seconds + NOTABLE_SECONDS)
        && run.asked_for_executors_late
    {
        note(&format!(
            "got its first executor after {}, but asked for none until its first stage, as dynamic allocation from \
             zero does. The time before that is the driver's.",
            duration(seconds)
        ));
    }
    if run.loss_is_placed_by_the_log {
        note(
            "has no series for its containers in Prometheus, so its loss is shared out among its queries by its log \
             alone. Keep throttlescope_limit_delay_seconds_total and throttlescope_observed_seconds_total.",
        );
    }
    if run.python {
        note("uses Python. Spark does not measure Python workers, so their work shows as time off the CPU.");
    }
    if let Some(code) = run.exit_code.filter(|&code| code != 0) {
        note(&format!("failed, with exit code {code}, so it may not have done all its work."));
    }
    if run.failed_jobs > 0 {
        note(&format!("had failed or cancelled jobs ({}).", run.failed_jobs));
    }
    if run.work.failed_tasks > 0 {
        note(&format!("had failed or killed task attempts ({}); their time is included.", run.work.failed_tasks));
    }
    notes
}

fn losses(lost: &LostEvents) -> Option<String> {
    let mut losses = Vec::new();
    if lost.stage_ends > 0 {
        losses.push(format!("stages with no end ({}) are taken to end with their last task", lost.stage_ends));
    }
    if let Some(stage) = lost.worst_stage {
        losses.push(format!(
            "stage {} declares {} tasks and has {}, and the sums over tasks lack {} in all",
            stage.id, stage.declared_tasks, stage.logged_tasks, lost.tasks
        ));
    }
    (!losses.is_empty()).then(|| losses.join(", and "))
}

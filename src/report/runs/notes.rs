//! What a reader should know before trusting the figures.

use super::{RUN_NAMES, RunBreakdown};

pub fn about(runs: &[RunBreakdown]) -> Vec<String> {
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
    } else if !run.finished {
        note("is unfinished, and is shown up to its last event.");
    } else if run.truncated {
        note("has a file that is cut short, so events may be missing.");
    }
    if run.compacted {
        note("has a compacted log: finished jobs are gone from it, and their time shows as the driver's.");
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

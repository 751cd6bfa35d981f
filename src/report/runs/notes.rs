//! What a reader should know before trusting the figures.

use super::{Breakdown, RUN_NAMES};

pub fn about(runs: &[Breakdown]) -> Vec<String> {
    let mut notes = Vec::new();
    for (run, name) in runs.iter().zip(RUN_NAMES) {
        let name = if runs.len() == 1 { "The run".to_owned() } else { format!("Run {name}") };
        let failed = format!("had failed or killed task attempts ({}); their time is included.", run.work.failed_tasks);
        let exited =
            format!("failed, with exit code {}, so it may not have done all its work.", run.exit_code.unwrap_or(0));
        let failed_jobs = format!("had failed or cancelled jobs ({}).", run.failed_jobs);
        let remarks = [
            (run.lacks_its_end, "is marked as complete but its last parts are missing; copy the directory again."),
            (!run.finished && !run.lacks_its_end, "is unfinished, and is shown up to its last event."),
            (run.truncated && run.finished, "has a file that is cut short, so events may be missing."),
            (
                run.compacted,
                "has a compacted log: finished jobs are gone from it, and their time shows as the driver's.",
            ),
            (
                run.python,
                "uses Python. Spark does not measure Python workers, so their work shows as time off the CPU.",
            ),
            (run.exit_code.is_some_and(|code| code != 0), &exited),
            (run.failed_jobs > 0, &failed_jobs),
            (run.work.failed_tasks > 0, &failed),
        ];
        notes.extend(remarks.into_iter().filter(|&(applies, _)| applies).map(|(_, remark)| format!("{name} {remark}")));
    }
    if let [a, b] = runs
        && a.spark_version != b.spark_version
    {
        notes.push("The runs used different versions of Spark.".to_owned());
    }
    notes
}

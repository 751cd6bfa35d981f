//! What there is to say about a forecast besides its numbers.

use std::collections::{BTreeMap, BTreeSet};

use super::run::{Flaw, PastJob};
use crate::advice::{Outlook, Range, THRESHOLDS};
use crate::eventlog::streaming::{Pace, QueryPace};
use crate::math::median;
use crate::model::Manager;
use crate::output::figure::{cores_as_set, duration, slowdown};
use crate::recommend::job::Forecast;

pub fn on_runs(past: &PastJob, forecast: &Forecast) -> Vec<String> {
    let latest = past.latest();
    let mut notes = Vec::from_iter(left_out(past).into_iter().chain(limited_runs(past)));
    if latest.flaw.is_none() && latest.executor_cores.is_none() {
        notes.push("Its log does not say how many cores its executors had.".to_owned());
    }
    if past.has_outgrown_its_unbounded_runs() {
        notes.push(
            "Its runs with no limit did a different amount of work, so nothing is forecast from them.".to_owned(),
        );
    }
    let Some(range) = forecast.slowdown else { return notes };
    notes.extend(latest.stream.as_ref().map(|query| stream(query, range)));
    let measured_runs = past.runs.iter().filter(|run| run.usage.used.is_some()).count();
    if measured_runs == 0 {
        notes.push("Its tasks report no CPU time, as before Spark 2.1. Only the agent can tell.".to_owned());
    } else if latest.python && forecast.outlook != Outlook::Safe {
        notes
            .push("It uses Python, whose CPU time is not in the log. Only the agent can tell what that is.".to_owned());
    } else if latest.python {
        notes.push("It uses Python, and is safe unless a worker starts threads of its own, as NumPy may.".to_owned());
    } else if latest.flaw.is_none() && latest.unexplained_share > THRESHOLDS.unexplained_task_share {
        notes.push(
            "Its tasks were often off the CPU. Only the agent can tell if they waited, or if a script or native threads \
             worked for them."
                .to_owned(),
        );
    }
    if (1..past.runs.len()).contains(&measured_runs) {
        notes.push(format!("Used is scaled up from the {measured_runs} of its runs whose logs hold their CPU time."));
    }
    if let Some(range) = forecast.slowdown_as_proposed.filter(|range| range.high > THRESHOLDS.safe_slowdown) {
        notes.push(format!("The proposed limit is likely to slow it by {}.", slowdown(range.likely)));
    }
    if latest.is_local {
        notes.push("It ran in local mode, and is taken as one executor with those cores.".to_owned());
    } else if forecast.slowdown_is_lower_bound {
        notes.push(
            "It ran on Kubernetes with its tasks often off the CPU, so a LimitRange may already slow it by much more than \
             the forecast adds. Only the agent can tell."
                .to_owned(),
        );
    } else if latest.manager == Some(Manager::Kubernetes) && latest.limit_cores.is_none() {
        notes.push("It ran on Kubernetes, where a LimitRange may have limited it without the log showing.".to_owned());
    }
    if latest.has_several_sizes {
        notes.push("Its executors differ in cores, and the figures are for the typical one.".to_owned());
    }
    if latest.has_custom_profiles {
        notes.push("Its custom resource profiles are not forecast, since Spark gives them no limit.".to_owned());
    }
    if latest.cores_per_task > 1.0 {
        notes.push("It sets spark.task.cpus, so its tasks may start threads that only the agent can see.".to_owned());
    }
    if let Some(cores) = forecast.executor_cores_to_set.map(cores_as_set) {
        notes.push(format!("Set spark.executor.cores={cores}, since on Kubernetes the default is 1."));
    }
    let places: BTreeSet<_> = past.runs.iter().filter_map(|run| run.platform.place()).collect();
    if places.len() > 1 {
        let places = Vec::from_iter(places).join(", ");
        notes.push(format!(
            "It ran in several queues or namespaces: {places}. If those are different jobs, give their logs apart."
        ));
    }
    notes
}

fn left_out(past: &PastJob) -> Option<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for run in &past.runs {
        let reason = match run.flaw {
            Some(Flaw::Unfinished) => "unfinished",
            Some(Flaw::Failed) => "failed",
            Some(Flaw::LacksEvents) => "compacted or short of events",
            Some(Flaw::NoTasks) => "without tasks",
            None if run.executor_cores != past.latest().executor_cores => "with other executor cores",
            Some(Flaw::Limited) | None => continue,
        };
        *counts.entry(reason).or_default() += 1;
    }
    let reasons: Vec<_> = counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    (!reasons.is_empty()).then(|| format!("Runs left out of the forecast: {}.", reasons.join(", ")))
}

/// A limit has already stretched these, by an amount that their logs do not show.
fn limited_runs(past: &PastJob) -> Option<String> {
    let limit_cores = past.runs.iter().rev().find_map(|run| run.limit_cores)?;
    let ended = past.runs.iter().filter(|run| run.flaw == Some(Flaw::Limited) && run.limit_cores == Some(limit_cores));
    let time = median(ended.filter(|run| run.stream.is_none()).map(|run| run.seconds));
    Some(format!(
        "It has run on Kubernetes with a limit of {}{}. Only the agent can tell what that limit cost.",
        cores_as_set(limit_cores),
        time.map(|seconds| format!(", in {}", duration(seconds))).unwrap_or_default()
    ))
}

fn stream(query: &QueryPace, slowdown: Range<f64>) -> String {
    let batch_seconds = slowdown.map(|ratio| ratio * query.median_batch_seconds);
    let batches = format!(
        "It is a streaming job, so the slowdown is that of its batches: from {} to {}",
        duration(query.median_batch_seconds),
        duration(batch_seconds.likely)
    );
    match (query.pace, query.trigger_seconds) {
        (Pace::FallsBehind, _) => format!("{batches}. They already fall behind."),
        (Pace::NeverIdle, _) => format!("{batches}. It is never idle, so it has no time to spare."),
        (Pace::KeepsUp, None) => format!("{batches}. Its trigger's interval is not known."),
        (Pace::KeepsUp, Some(seconds)) => {
            let verdict = match (batch_seconds.likely <= seconds, batch_seconds.high <= seconds) {
                (_, true) => "would keep up with",
                (true, false) => "might fall behind",
                (false, false) => "would fall behind",
            };
            format!("{batches}. They {verdict} its trigger of {}.", duration(seconds))
        }
    }
}

//! One job's logged runs, turned into its forecast and its settings.

use super::notes;
use super::run::{PastJob, PastRun};
use crate::advice::{JobEvidence, KnownPolicies, PlannedSettings, RunEvidence, judge, recent};
use crate::check::CpuPolicies;
use crate::kubernetes::is_object_name;
use crate::math::{known_min, known_sum, median, ratio};
use crate::model::{CpuSettings, Manager, Role};
use crate::recommend::job::{Forecast, Job, JobNames, RoleChange};
use crate::recommend::policies;
use crate::recommend::price::{CoreHours, Effect, SECONDS_PER_HOUR};

pub struct ForecastOptions<'a> {
    /// In place of each job's own limit, or else its executor cores.
    pub limit_cores: Option<f64>,
    pub min_runs: usize,
    /// Where the jobs will run.
    pub namespace: &'a str,
    pub policies: Option<&'a CpuPolicies>,
}

pub fn describe(past: &PastJob, options: &ForecastOptions) -> anyhow::Result<Job> {
    let mut under_usual = JobEvidence {
        runs: &Vec::from_iter(
            past.runs.iter().map(|run| run.evidence(options.limit_cores.or(run.executor_cores), run)),
        ),
        min_runs: Some(options.min_runs),
        is_stream: past.latest().stream.is_some(),
        may_be_shared: past.identity.may_be_shared,
        has_gaps: false,
        planned: None,
        policies: KnownPolicies::default(),
    };
    // Where executors of different sizes take turns, the forecast is for those that would lose most.
    let sorted = judge(&under_usual).runs;
    let worst = past.runs.iter().zip(under_usual.runs).find(|(_, run)| std::ptr::eq(*run, sorted.latest));
    let latest = worst.filter(|_| sorted.settings_alternate).map_or(past.latest(), |(run, _)| run);
    let is_outgrown = past.has_outgrown_its_unbounded_runs();
    let runs_under = |limit_cores: Option<f64>| -> Vec<RunEvidence> {
        let shape = |run: &PastRun| (run.executor_cores, run.stream.is_some());
        let under = |run: &PastRun| limit_cores.filter(|_| shape(run) == shape(latest) && !is_outgrown);
        past.runs.iter().map(|run| run.evidence(under(run), latest)).collect()
    };
    let is_on_kubernetes = latest.manager == Some(Manager::Kubernetes);
    let request_cores = if is_on_kubernetes { latest.request_cores } else { latest.executor_cores };
    let as_written = CpuSettings { request_cores: latest.request_cores, limit_cores: latest.limit_cores };
    let usual_limit = latest.limit_cores.or(latest.executor_cores);
    let usual_runs = runs_under(usual_limit);
    under_usual.runs = &usual_runs;
    under_usual.may_be_shared |= sorted.settings_alternate;
    under_usual.planned = Some(PlannedSettings { as_written, tried_request_cores: request_cores });
    under_usual.policies = policies::for_job(&under_usual, options.namespace, Some(latest.driver), options.policies)?;
    let allowed_limit = usual_limit.and(known_min([usual_limit, under_usual.policies.executor.max_limit_cores]));
    let limit_cores = usual_limit.and(options.limit_cores.or(allowed_limit));
    let evidence = JobEvidence { runs: &runs_under(limit_cores), ..under_usual.clone() };
    let judgement = judge(&evidence);
    let has_proposal = judgement.slowdown.is_some() && evidence.policies.refusal.is_none();
    let proposed = judgement.role(Role::Executor).filter(|_| has_proposal).map(|role| role.change.proposed());
    // What the proposal saves is found by following it.
    let followed_runs = runs_under(proposed.and_then(|settings| settings.limit_cores));
    let followed = judge(&JobEvidence { runs: &followed_runs, ..under_usual.clone() });

    let names = JobNames {
        name: past.identity.name.clone(),
        namespace: options.namespace.to_owned(),
        selector: past.identity.selector.clone(),
        object_name: Some(past.identity.name.clone()).filter(|name| is_object_name(name)),
        ..JobNames::default()
    };
    let mut job = Job::new(names, &evidence, &judgement);
    let is_current = |run: &RunEvidence| judgement.runs.current.iter().any(|current| std::ptr::eq(*current, run));
    let current: Vec<_> =
        past.runs.iter().zip(evidence.runs).filter(|(_, run)| is_current(run)).map(|(run, _)| run).collect();
    job.run_seconds = median(recent(&current).iter().map(|run| run.seconds)).filter(|_| !job.streaming);
    let seconds_under = |slowdown: Option<f64>| Some(job.run_seconds? * slowdown?);
    let (forecast_seconds, followed_seconds) = (seconds_under(judgement.slowdown), seconds_under(followed.slowdown));
    job.seconds_saved_per_run = forecast_seconds.zip(followed_seconds).map(|(before, after)| (before - after).max(0.0));
    let lost_seconds = known_sum(evidence.runs.iter().map(|run| run.losses.limit)).unwrap_or(0.0);
    job.seconds_saved = job.seconds_saved_per_run.map(|seconds| (seconds * current.len() as f64).min(lost_seconds));

    // A batch run that takes longer holds its requests for longer.
    let stretch = followed.slowdown.filter(|_| !job.streaming).unwrap_or(1.0);
    let change_share =
        proposed.and_then(|proposed| Some(stretch * ratio(proposed.request_cores?, request_cores?)? - 1.0));
    job.stake_share = judgement.slowdown.map_or(0.0, |slowdown| slowdown - 1.0) + change_share.unwrap_or(0.0).abs();
    let all_attempts = || past.runs.iter().chain(&past.earlier_attempts);
    let usages = Vec::from_iter(all_attempts().map(|run| run.usage));
    job.core_hours = CoreHours::of_job(&usages, Effect { change_share, stake_share: job.stake_share });

    job.executor = job.executor.filter(|_| has_proposal).map(|role| RoleChange { limit_source: None, ..role });
    // The delays of these runs are forecast, and were not measured.
    for (point, run) in job.history.iter_mut().zip(&past.runs) {
        (point.run_seconds, point.limit_delay_seconds) = (run.seconds, None);
    }
    (job.manager, job.measured) = (latest.manager, None);
    let forecast = Forecast {
        outlook: judgement.outlook,
        executor_cores: latest.executor_cores,
        executor_cores_to_set: latest
            .executor_cores
            .filter(|&cores| has_proposal && cores > 1.0 && !latest.sets_executor_cores),
        limit_cores: limit_cores.filter(|_| judgement.slowdown.is_some()),
        slowdown: judgement.forecast_slowdown,
        slowdown_is_lower_bound: current.iter().any(|run| run.may_hide_a_limit()),
        run_seconds: forecast_seconds,
        slowdown_as_proposed: followed.forecast_slowdown,
        task_cpu_core_hours: known_sum(all_attempts().map(|run| run.task_cpu_seconds))
            .map(|seconds| seconds / SECONDS_PER_HOUR),
        queue: latest.platform.queue.clone(),
        not_carried_over: latest.platform.yarn_settings.clone(),
    };
    job.notes = [notes::on_runs(past, &forecast), judgement.notes.clone()].concat();
    job.forecast = Some(forecast);
    Ok(job)
}

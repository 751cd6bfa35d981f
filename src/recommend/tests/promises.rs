use proptest::prelude::*;

use super::fleet::{TrueJob, WINDOW, any_job, options, proposed};
use crate::advice::JobStatus;
use crate::check::CpuPolicies;
use crate::recommend::job::Job;
use crate::recommend::render::document::document;
use crate::recommend::summary::{DataSpan, Recommendations, SECONDS_PER_DAY};

fn ask(job: &TrueJob) -> Job {
    job.ask(&job.runs(job.settings, 0))
}

/// The share of all its runs' time that goes to its limits, and to its neighbours.
fn true_shares(job: &TrueJob) -> [f64; 2] {
    let delays = job
        .weights
        .iter()
        .flat_map(|&weight| [0, 1].map(|role| job.true_delays(role, job.settings[role], weight, job.is_on_full_nodes)));
    let lost = delays.fold([0.0; 2], |sum, each| [sum[0] + each[0], sum[1] + each[1]]);
    let unbounded_seconds = job.weights.len() as f64 * (job.unbounded_seconds(0) + job.unbounded_seconds(1));
    lost.map(|seconds| seconds / (unbounded_seconds + lost[0] + lost[1]))
}

proptest! {
    #![proptest_config(crate::seeded(768))]

    #[test]
    fn a_proposal_is_admitted_wherever_the_present_settings_are(job in any_job()) {
        let (policies, answer) = (CpuPolicies::from_objects(&job.policies), ask(&job));
        prop_assert_eq!(policies.refusal("etl", &job.shape(job.settings)).unwrap(), None);
        prop_assert_eq!(policies.refusal("etl", &job.shape(proposed(&answer))).unwrap(), None, "{:?}", answer);
        prop_assert!(!answer.notes.concat().contains("Nothing is proposed"), "{:?}", answer);
        for (now, new) in job.settings.into_iter().zip(proposed(&answer)) {
            prop_assert!(new.limit_cores >= now.limit_cores && new.limit_cores.is_some() == now.limit_cores.is_some());
            prop_assert!(new.request_cores <= Some(job.room_cores.unwrap_or(f64::INFINITY)));
        }
    }

    #[test]
    fn a_new_limit_that_nothing_holds_back_passes_strict(job in any_job()) {
        let job = TrueJob { seen_bounds: Default::default(), gives_policies: false, ..job };
        let new = proposed(&ask(&job));
        let shape = crate::check::RunShape { driver: None, ..job.shape(new) };
        prop_assert!(new[1].limit_cores == job.settings[1].limit_cores || CpuPolicies::from_objects(&[]).accept_strictly("etl", &shape));
    }

    #[test]
    fn a_request_is_lowered_only_so_far_that_no_run_or_executor_suffers(job in any_job()) {
        for (role, new) in proposed(&ask(&job)).into_iter().enumerate().filter(|(role, new)| new.request_cores < job.settings[*role].request_cores) {
            prop_assert!(job.has_psi && !job.has_default_name && !job.has_gaps);
            let run_seconds = job.unbounded_seconds(0) + job.unbounded_seconds(1);
            for &weight in &job.weights {
                prop_assert!(job.true_delays(role, new, weight, true)[1] <= 0.05 * run_seconds, "{:?}", new);
            }
        }
    }

    /// Otherwise the promise above would be kept by never lowering one.
    #[test]
    fn a_request_that_no_run_comes_near_is_lowered(mut job in any_job()) {
        let heaviest_cores = job.weights.iter().fold(0.0, |most, weight| f64::max(most, weight * job.loads[1].peak_cores));
        job.settings[1] = crate::model::CpuSettings { request_cores: Some((4.0 * heaviest_cores).ceil().max(job.slots)), limit_cores: None };
        let job = TrueJob { seen_bounds: Default::default(), gives_policies: false, has_psi: true, has_default_name: false, has_gaps: false, ..job };
        prop_assert!(proposed(&ask(&job))[1].request_cores < job.settings[1].request_cores);
    }

    #[test]
    fn a_job_that_loses_time_gets_no_all_clear_and_is_told_what_would_help(job in any_job(), before in any_job()) {
        // Its earlier settings must not make it pass for a job that has been mended.
        let mut runs = job.runs(before.settings, 0);
        runs.extend(job.runs(job.settings, runs.len()));
        let ([to_limit, to_neighbours], answer) = (true_shares(&job), job.ask(&runs));
        if to_limit >= 0.05 || to_neighbours >= 0.05 && job.has_psi {
            prop_assert_eq!(answer.status, JobStatus::Change);
            let says_what_helps = ["Ask for", "Remove", "Raise", "nodes"].iter().any(|word| answer.notes.concat().contains(word));
            prop_assert!(proposed(&answer) != job.settings || says_what_helps, "{:?}", answer);
        }
        prop_assert!(!job.has_gaps || matches!(answer.status, JobStatus::Change | JobStatus::TooLittleData));
    }

    #[test]
    fn following_the_advice_and_asking_again_gives_no_further_change(job in any_job()) {
        let mut runs = job.runs(job.settings, 0);
        let followed = proposed(&job.ask(&runs));
        runs.extend(job.runs(followed, runs.len()));
        prop_assert_eq!(proposed(&job.ask(&runs)), followed);
    }
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    #[test]
    fn totals_add_up(fleet in prop::collection::vec((any_job(), any_job()), 1..8), days in 0.05..3.0) {
        let (mut jobs, mut lost_seconds) = (Vec::new(), 0.0);
        for (job, before) in &fleet {
            let mut runs = job.runs(before.settings, 0);
            runs.extend(job.runs(job.settings, runs.len()));
            let answer = job.ask(&runs);
            let lost: f64 = runs.iter().map(|run| run.loss.total()).map(|delays| delays.limit.unwrap() + delays.contention.unwrap_or(0.0)).sum();
            prop_assert!(-answer.core_hours.core_hours_change.unwrap() < answer.core_hours.requested_core_hours.unwrap());
            prop_assert!(answer.seconds_saved.unwrap() <= lost + 1e-6 && answer.seconds_saved_per_run <= answer.seconds_saved);
            lost_seconds += lost;
            jobs.push(answer);
        }
        let has_upper_bound = jobs.iter().any(|job| job.saving_is_upper_bound);
        let until = WINDOW.end_unix_seconds;
        let span = DataSpan { window: WINDOW, since_unix_seconds: Some(until - days * SECONDS_PER_DAY), until_unix_seconds: Some(until), has_a_hole: false };
        let result = Recommendations::new(jobs, span, &options()).unwrap();
        let text = document(&result, None).text().split_whitespace().collect::<Vec<_>>().join(" ");
        for totals in [&result.totals, &result.groups[0].totals] {
            prop_assert!(totals.seconds_saved.unwrap() <= lost_seconds + 1e-6);
            prop_assert_eq!(totals.saving_is_upper_bound, has_upper_bound);
            let monthly = [totals.seconds_saved_per_30_days, totals.per_30_days.core_hours_change, totals.cost_per_30_days.and_then(|cost| cost.change)];
            prop_assert_eq!(monthly.map(|figure| figure.is_some()), [days >= 1.0; 3]);
        }
        prop_assert_eq!([text.contains("save up to"), text.contains('≤')], [has_upper_bound; 2], "{}", text);
        prop_assert!(days >= 1.0 || !text.contains("In 30 days"));
    }
}

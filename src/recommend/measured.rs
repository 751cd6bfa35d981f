//! What a job's changes of settings did, as its runs before and after show.

use serde::Serialize;

use super::price::{SECONDS_PER_HOUR, Usage};
use crate::advice::{Cause, Judgement, RunEvidence, Work, did_similar_work, recent, slowdown};
use crate::math::{known_sum, median};
use crate::model::ObservedState;
use crate::output::figure;

/// Runs that became shorter by more than this many times what they had lost owe that to something else.
const MOST_SAVED_FOR_LOST: f64 = 2.0;

#[derive(Debug, Serialize)]
pub struct MeasuredChange {
    /// The start of the first run under the current settings.
    pub changed_time_seconds: f64,
    /// The runs before were under another manager, such as YARN.
    pub moved: bool,
    pub before: TypicalRun,
    pub after: TypicalRun,
    /// Otherwise the runs failed or had other input, and their times say nothing about the settings.
    pub similar_work: bool,
    /// Absent for a streaming job, and unless the work was similar.
    pub seconds_saved_per_run: Option<f64>,
    #[serde(flatten)]
    pub by_fixes: SavedByFixes,
}

/// What all the runs since a job's first fix in the window have saved, against its runs before that. A fix that made
/// things worse counts against it.
#[derive(Debug, Default, Serialize)]
pub struct SavedByFixes {
    /// Absent unless the earlier runs lost time to a limit or to neighbours.
    pub seconds_saved: Option<f64>,
    /// Of requests.
    pub core_hours_saved: Option<f64>,
}

/// Medians of the recent runs under one set of settings.
#[derive(Debug, Serialize)]
pub struct TypicalRun {
    pub runs: usize,
    pub run_seconds: Option<f64>,
    pub slowdown: Option<f64>,
    pub slowdown_is_upper_bound: bool,
    pub requested_core_hours: Option<f64>,
    #[serde(skip)]
    executor_cpu_seconds: Option<f64>,
    #[serde(skip)]
    lost_seconds: Option<f64>,
}

/// The runs whose length counts. One that was seen in part is shorter than it was, so it counts only where there is no
/// other.
pub fn timed<'a>(runs: &[&'a RunEvidence], is_stream: bool) -> Vec<&'a RunEvidence> {
    let has_whole_runs = runs.iter().any(|run| run.state == ObservedState::Finished);
    let state = if has_whole_runs { ObservedState::Finished } else { ObservedState::Partial };
    runs.iter().copied().filter(|run| !is_stream && run.state == state).collect()
}

impl TypicalRun {
    pub fn new(runs: &[&RunEvidence], is_stream: bool) -> Self {
        let timed = timed(runs, is_stream);
        let middle =
            |value_of: fn(&RunEvidence) -> Option<f64>| median(recent(&timed).iter().filter_map(|run| value_of(run)));
        Self {
            runs: runs.len(),
            run_seconds: middle(|run| Some(run.losses.seconds)),
            slowdown: slowdown(&Vec::from_iter(runs.iter().map(|run| run.losses))),
            slowdown_is_upper_bound: runs.iter().any(|run| run.losses.limit_is_upper_bound),
            requested_core_hours: middle(|run| Some(Usage::of_run(run).requested? / SECONDS_PER_HOUR)),
            executor_cpu_seconds: middle(RunEvidence::executor_cpu_seconds),
            lost_seconds: middle(|run| run.losses.cpu_delay_seconds()),
        }
    }

    fn did_work_like(&self, other: &Self) -> bool {
        let cpu_seconds = self.executor_cpu_seconds.zip(other.executor_cpu_seconds);
        cpu_seconds.is_none_or(|(a, b)| did_similar_work(Work::CpuTime, a, b))
    }
}

impl SavedByFixes {
    /// `None` if no change was called for, or no run since can be compared.
    fn new(judgement: &Judgement, now: &TypicalRun, is_stream: bool) -> Option<Self> {
        let runs = &judgement.runs;
        let was_mended = |&index: &usize| {
            let earlier = &runs.replaced[index];
            !judgement.replaced_causes[index].is_empty()
                && earlier[0].manager == runs.latest.manager
                && TypicalRun::new(earlier, is_stream).did_work_like(now)
        };
        let first = (0..runs.replaced.len()).rfind(was_mended)?;
        let before = TypicalRun::new(&runs.replaced[first], is_stream);
        let fixed_unix_seconds = runs.replaced[first].last()?.start_unix_seconds;
        let had_lost_time = judgement.replaced_causes[first].iter().any(|cause| *cause != Cause::Neither);
        let most_seconds = before.lost_seconds.filter(|_| had_lost_time).map(|lost| MOST_SAVED_FOR_LOST * lost);
        let mut saved = Self::default();
        for later in runs.replaced[..first].iter().chain([&runs.current]) {
            let after = TypicalRun::new(later, is_stream);
            let Some(seconds) = before.run_seconds.zip(after.run_seconds).map(|(a, b)| a - b) else { continue };
            let count =
                timed(later, is_stream).iter().filter(|run| run.start_unix_seconds > fixed_unix_seconds).count();
            if count > 0 && before.did_work_like(&after) && most_seconds.is_none_or(|most| seconds <= most) {
                let hours = before.requested_core_hours.zip(after.requested_core_hours).map(|(a, b)| a - b);
                let add = |sum, per_run: Option<f64>| known_sum([sum, per_run.map(|each| each * count as f64)]);
                saved.seconds_saved = add(saved.seconds_saved, had_lost_time.then_some(seconds));
                saved.core_hours_saved = add(saved.core_hours_saved, hours);
            }
        }
        Some(saved)
    }
}

impl MeasuredChange {
    pub fn new(judgement: &Judgement, after: TypicalRun, is_stream: bool) -> Option<Self> {
        let (earlier, current) = (judgement.runs.earlier(), &judgement.runs.current);
        let last_earlier = earlier.last()?;
        let is_after = |run: &&&RunEvidence| {
            run.manager != last_earlier.manager || run.start_unix_seconds > last_earlier.start_unix_seconds
        };
        let first_after = current.iter().find(is_after)?;
        let before = TypicalRun::new(earlier, is_stream);
        let similar_work = before.did_work_like(&after);
        let run_seconds = before.run_seconds.zip(after.run_seconds).filter(|_| similar_work);
        let seconds_saved_per_run = run_seconds.map(|(before, after)| before - after);
        let moved = first_after.manager != last_earlier.manager;
        Some(Self {
            changed_time_seconds: first_after.start_unix_seconds,
            moved,
            seconds_saved_per_run,
            by_fixes: SavedByFixes::new(judgement, &after, is_stream).unwrap_or_default(),
            before,
            after,
            similar_work,
        })
    }

    pub fn in_words(&self) -> String {
        let (before, after) = (&self.before, &self.after);
        let event = if self.moved { "it moved to Kubernetes" } else { "its settings changed" };
        let result = match self.seconds_saved_per_run {
            Some(_) => format!(
                "a run takes {} against {}, and requests {} core-hours against {}",
                figure::duration(after.run_seconds),
                figure::duration(before.run_seconds),
                figure::core_hours(after.requested_core_hours),
                figure::core_hours(before.requested_core_hours),
            ),
            None if !self.similar_work => {
                "its runs do a different amount of work, so their times are not compared. See whether they fail"
                    .to_owned()
            }
            None => format!(
                "its slowdown is {} against {}",
                figure::at_most(after.slowdown_is_upper_bound, figure::slowdown(after.slowdown)),
                figure::at_most(before.slowdown_is_upper_bound, figure::slowdown(before.slowdown))
            ),
        };
        format!("Since {event} on {}, {result}.", figure::day_and_minute(self.changed_time_seconds))
    }
}

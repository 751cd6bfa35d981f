//! Whether time was lost, and to what.

use super::thresholds::THRESHOLDS;
use crate::math::{known_sum, mean, ratio};
use crate::model::{Container, label_enum};

label_enum!(Cause {
    Limit = "limit",
    Neighbours = "neighbours",
    Waiting = "waiting",
    Neither = "neither",
    Unknown = "unknown",
});

/// The time of a run, a role or a container, and how much of it went to each cause.
#[derive(Debug, Clone, Copy, Default)]
pub struct Losses {
    pub seconds: f64,
    pub limit: Option<f64>,
    pub limit_is_upper_bound: bool,
    pub contention: Option<f64>,
    pub waiting: Option<f64>,
    /// The slowdown from the limit over the last minute, while it runs.
    pub recent_slowdown: Option<f64>,
}

/// What went to one cause.
#[derive(Debug, Clone, Copy)]
pub struct Loss {
    pub seconds: f64,
    pub lost_seconds: f64,
}

impl Losses {
    pub fn of_container(container: &Container) -> Self {
        Self {
            seconds: container.estimates.observed_seconds,
            limit: container.estimates.limit_delay_seconds,
            limit_is_upper_bound: container.estimates.limit_delay_is_upper_bound,
            contention: container.estimates.contention_delay_seconds,
            waiting: None,
            recent_slowdown: container.current.as_ref().and_then(|current| current.slowdown_ratio),
        }
    }

    pub fn to(&self, cause: Cause) -> Option<Loss> {
        let lost_seconds = match cause {
            Cause::Limit => self.limit,
            Cause::Neighbours => self.contention,
            Cause::Waiting => self.waiting,
            Cause::Neither | Cause::Unknown => None,
        };
        Some(Loss { seconds: self.seconds, lost_seconds: lost_seconds? })
    }

    /// To the limit and to neighbours together, as far as each is known.
    pub fn cpu_delay_seconds(&self) -> Option<f64> {
        known_sum([self.limit, self.contention])
    }

    /// The share of its time that it is losing now, or zero when that is not known. There is no recent figure for
    /// neighbours, so theirs is that of the whole time.
    pub fn share_being_lost(&self) -> f64 {
        self.recent_limit_share().map_or(0.0, |share| share + self.to(Cause::Neighbours).map_or(0.0, Loss::share))
    }

    fn recent_limit_share(&self) -> Option<f64> {
        self.recent_slowdown.map(|slowdown| 1.0 - 1.0 / slowdown)
    }
}

impl Loss {
    /// A run that only ever waited has no observed time, and lost all of it.
    pub fn share(self) -> f64 {
        ratio(self.lost_seconds, self.seconds.max(self.lost_seconds)).unwrap_or(0.0)
    }

    pub fn reaches(self, share: f64, seconds: f64) -> bool {
        self.share() >= share && self.lost_seconds >= seconds
    }

    pub fn is_severe(self) -> bool {
        self.reaches(THRESHOLDS.severe_share, THRESHOLDS.severe_seconds)
    }
}

/// `runs` are oldest first.
pub fn recent<T>(runs: &[T]) -> &[T] {
    &runs[runs.len().saturating_sub(THRESHOLDS.recent_runs)..]
}

/// The middle one of the recent runs, by the share that it lost. Of two, the worse.
pub fn median_loss(runs: &[Losses], cause: Cause) -> Option<Loss> {
    let mut known: Vec<_> = recent(runs).iter().filter_map(|run| run.to(cause)).collect();
    known.sort_by(|a, b| a.share().total_cmp(&b.share()));
    known.get(known.len() / 2).copied()
}

/// The worst of the median run, the mean of the recent runs and the mean of all. The mean alone would let one run
/// that hung hide the others, and the median alone would hide a heavy run.
pub fn typical_loss(runs: &[Losses], cause: Cause) -> Option<Loss> {
    let mean_of = |runs: &[Losses]| {
        let known = || runs.iter().filter_map(|run| run.to(cause));
        let seconds = mean(known().map(|loss| loss.seconds))?;
        Some(Loss { seconds, lost_seconds: mean(known().map(|loss| loss.lost_seconds))? })
    };
    let candidates = [median_loss(runs, cause), mean_of(recent(runs)), mean_of(runs)];
    candidates.into_iter().flatten().max_by(|a, b| a.share().total_cmp(&b.share()))
}

/// How many times as long the typical run takes for its limit.
pub fn slowdown(runs: &[Losses]) -> Option<f64> {
    typical_loss(runs, Cause::Limit).and_then(|loss| crate::estimate::slowdown(loss.seconds, loss.lost_seconds))
}

/// The share of the time that is lost to the cause, if that counts. Raising a limit is harmless, so one bad run or
/// one bad minute is enough for that.
pub fn material_share(runs: &[Losses], cause: Cause) -> Option<f64> {
    let least_seconds =
        if cause == Cause::Waiting { THRESHOLDS.material_waiting_seconds } else { THRESHOLDS.material_seconds };
    let typical = typical_loss(runs, cause).filter(|loss| loss.reaches(THRESHOLDS.material_share, least_seconds));
    let severe = runs.iter().filter_map(|run| run.to(cause)).filter(|loss| loss.is_severe()).map(Loss::share);
    let now = runs.last().and_then(Losses::recent_limit_share).filter(|&share| share >= THRESHOLDS.material_share);
    typical.map(Loss::share).or(severe.chain(now).reduce(f64::max).filter(|_| cause == Cause::Limit))
}

pub fn main_cause(runs: &[Losses]) -> Cause {
    // Of two causes that cost the same, the later one wins.
    let causes = [Cause::Waiting, Cause::Neighbours, Cause::Limit].into_iter();
    let material = causes.filter_map(|cause| Some((cause, material_share(runs, cause)?)));
    match material.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((cause, _)) => cause,
        None if runs.iter().any(|run| run.limit.is_some()) => Cause::Neither,
        None => Cause::Unknown,
    }
}

//! The one judgement: a job's runs in, and a verdict, its reason and a proposal out. It touches no file, clock or
//! network. Every command gathers [`JobEvidence`], calls [`judge`] and prints the result. README.md explains
//! the rules, and [`THRESHOLDS`] holds their numbers.
//!
//! `runs` finds the runs that count, and `loss` whether they lost time. For each role, `request` and `limit` work out
//! what it needs, `bounds` cuts that to what would be admitted, and `remedy` puts it into words.

pub mod alert;
mod bounds;
mod change;
mod evidence;
mod judge;
mod limit;
mod loss;
mod outlook;
mod remedy;
mod request;
mod role;
mod role_runs;
mod runs;
#[cfg(test)]
mod tests;
mod thresholds;
pub mod waiting;

pub use bounds::{likely_room_cores, most_request_cores, with_share_of_spare};
pub use change::{CoresChange, SettingsChange};
pub use evidence::*;
pub use judge::{JobStatus, Judgement, judge};
pub use limit::least_new_limit_cores;
pub use loss::{Cause, Losses, main_cause, recent, slowdown};
pub use outlook::Outlook;
pub use remedy::Advice;
pub use request::least_request_cores;
pub use role::RoleJudgement;
pub use runs::{Work, did_similar_work, has_same_settings};
pub use thresholds::{THRESHOLDS, Thresholds};

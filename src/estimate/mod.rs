//! How much wall time a limit cost, and what other limits would cost. Pure arithmetic, in seconds and cores;
//! README.md beside this file explains it.
//!
//! For each [`Interval`], `critical_path` finds how long the work waited, `freeze` how much of that it stood frozen,
//! `share` what the node could have given it, `delay` what the limit and the neighbours each cost, and `quiet_node` how
//! the work would have run undisturbed. `demand` adds that up into a recommended limit, and `run` combines the
//! containers of one run.

mod critical_path;
mod delay;
mod demand;
mod freeze;
mod interval;
#[cfg(test)]
mod properties;
mod quiet_node;
pub mod run;
mod share;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod thread_tests;
mod thread_time;

pub use delay::{Estimator, wanted_cores};
pub use demand::{Demand, WorkSpan};
pub use interval::{Interval, NodeLoad, OwnRun, ThreadSeconds, Throttling};
pub use share::{Cap, FreedContainer, GroupUsage, Shares};
pub use thread_time::Time;

/// Observed time over the time that the same work would have taken without the delay.
pub fn slowdown(observed_seconds: f64, delay_seconds: f64) -> Option<f64> {
    (observed_seconds > delay_seconds).then(|| observed_seconds / (observed_seconds - delay_seconds))
}

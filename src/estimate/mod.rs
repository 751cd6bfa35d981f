//! How much wall time a limit cost, and what other limits would cost. Pure arithmetic, in seconds and cores;
//! docs/model.md explains it.

mod delay;
mod demand;
#[cfg(test)]
mod properties;
mod share;
#[cfg(test)]
mod simulation;

pub use delay::{Estimator, Interval, Throttling};
pub use demand::{Demand, WorkSpan};
pub use share::{GroupUsage, Shares};

/// Observed time over the time that the same work would have taken without `delay`.
pub fn slowdown(observed: f64, delay: f64) -> Option<f64> {
    (observed > delay).then(|| observed / (observed - delay))
}

//! `recommend`: one proposal for each recurring job, with its price.
//!
//! `observed` gathers jobs from Prometheus, and `forecast` from event logs. Both have them judged by [`crate::advice`],
//! within the `policies`. `job` describes the result, `price` counts its core-hours, `summary` adds up the totals, and
//! `render` presents them.

mod forecast;
mod job;
mod observed;
mod options;
mod policies;
mod price;
mod render;
mod summary;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

pub use options::{ClusterAccess, LogOptions, Options, RecommendFormat};

use crate::output::{NamedSlowdown, fail_above};

pub fn run(options: &Options) -> anyhow::Result<ExitCode> {
    let mut result = match &options.logs {
        Some(logs) => forecast::recommendations(logs, options)?,
        None => observed::recommendations(options)?,
    };
    let hidden = result.jobs.split_off(options.top.unwrap_or(usize::MAX).min(result.jobs.len()));
    render::print(&result, options)?;
    let slowdowns = result.jobs.iter().chain(&hidden).map(|job| NamedSlowdown {
        name: &job.names.name,
        ratio: job.slowdown.filter(|_| !job.lacks_executors),
        is_upper_bound: job.slowdown_is_upper_bound,
    });
    fail_above(options.fail_above, slowdowns, &result.gaps)
}

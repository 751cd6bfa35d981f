//! `recommend`: one proposal for each recurring job, with its price.
//!
//! `observed` gathers jobs from Prometheus, and `forecast` from event logs. Both have them judged by [`crate::advice`],
//! within the `policies`. `job` describes the result, `price` counts its core-hours, and `measured` says what its last
//! change did. `summary` adds up the totals, `limit_ranges` finds causes that jobs share, `admission` plans the policy
//! that applies the limits, and `render` presents them.

mod admission;
mod forecast;
mod job;
mod limit_ranges;
mod measured;
mod observed;
mod options;
mod policies;
mod price;
mod render;
mod summary;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use anyhow::ensure;
pub use options::{ClusterAccess, LogOptions, Options, PolicyApi, RecommendFormat};

use crate::output::{NamedSlowdown, fail_above};

pub fn run(options: &Options) -> anyhow::Result<ExitCode> {
    if options.format == RecommendFormat::Policy {
        ensure!(
            options.logs.is_none(),
            "--output policy needs the agents' measurements; give --prometheus, and no logs"
        );
        ensure!(
            options.cluster.is_some() || !options.policy_files.is_empty(),
            "--output policy must know the LimitRanges and quotas, so that it never gets a pod refused; give \
             --from-cluster, or --policies with the output of `kubectl get limitrange,quota -A -o yaml`"
        );
        ensure!(
            options.top.is_none(),
            "--output policy is for all jobs; drop --top, or choose jobs with --application"
        );
    }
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

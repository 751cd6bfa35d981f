//! The queries behind a [`FleetHistory`], and the joining of their answers.

mod applications;
mod containers;
mod earlier;
mod loader;
mod minutes;
mod parts;
mod recorded;
mod scope;
mod span;
mod waiting;

use applications::ApplicationIndex;
pub use containers::container_delays;
use loader::HistoryLoader;
pub use scope::HistoryFilter;
pub(super) use scope::{RunNames, list_runs};

use super::jobs::assign_jobs;
use super::types::{FleetHistory, QueryWindow};
use crate::prometheus::query::{Error, QuerySample, QuerySource};

pub async fn load(
    prometheus: &mut impl QuerySource,
    window: QueryWindow,
    filter: &HistoryFilter,
) -> Result<FleetHistory, Error> {
    let mut loader = HistoryLoader::new(prometheus, window);
    loader.narrow_to(filter).await?;
    let mut applications = ApplicationIndex::default();
    let mut added = loader.add_parts(&mut applications).await?;
    loader.add_recorded_minutes(&mut applications, &mut added.counted).await?;
    loader.add_minutes(&mut applications, &added.counted).await?;
    let left_out = added.left_out + loader.add_earlier(&mut applications, &added.earlier).await?;
    loader.add_waits(&mut applications).await?;
    let mut applications = applications.into_vec();
    loader.keep_those_with_the_pod_labels(&mut applications).await?;
    assign_jobs(&mut applications, filter.job_labels.as_ref());
    let mut warnings = prometheus.take_warnings();
    if left_out > 0 {
        warnings.push(format!(
            "Observations left out for want of a role or a time: {left_out}. Check that no relabelling drops \
             throttlescope's metrics or labels."
        ));
    }
    Ok(FleetHistory { applications, warnings })
}

/// About when an agent was first and last scraped, whichever runs were asked for. The first may precede the window.
pub async fn agents_seen_between(
    prometheus: &mut impl QuerySource,
    window: QueryWindow,
) -> Result<[Option<f64>; 2], Error> {
    // Looking at a few moments costs far less than reading every node's every sample.
    let step_seconds = (window.seconds / 30).max(1);
    let samples =
        format!("throttlescope_last_sample_timestamp_seconds[{}s:{step_seconds}s]", window.seconds + step_seconds);
    let queries = ["min", "max"].map(|end| format!("{end}({end}_over_time({samples}))"));
    let mut ends = [None; 2];
    let store = |index: usize, samples: Vec<QuerySample>| ends[index] = samples.first().map(|sample| sample.value);
    prometheus.query_each(&queries, window.end_unix_seconds, store).await?;
    // This also ends the display of progress. What it warns of, the main queries have warned of.
    prometheus.take_warnings();
    Ok(ends)
}

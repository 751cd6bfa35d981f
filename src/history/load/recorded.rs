//! Takes a run's minutes from the recording rules, where those have all of them.
//!
//! They hold what [`super::minutes`] would work out, and are a few series for each run instead of many for each node.

use std::collections::HashMap;

use super::applications::{ApplicationIndex, RunKey};
use super::loader::HistoryLoader;
use super::minutes::{RUN_LABELS, series_key};
use super::parts::CountedRunParts;
use crate::history::loss::RunLoss;
use crate::history::overlap::covered_seconds;
use crate::prometheus::promql::QueryLabel;
use crate::prometheus::query::{Error, QuerySource};

/// The rules record a minute about this long after its middle.
const RECORDING_LAG_SECONDS: f64 = 150.0;
/// How far the time that was recorded may be from the run's time in the window. The window's ends cut through minutes,
/// which is then too much for any run that crosses one, unless it lasted most of a day.
const TOLERATED_SHARE: f64 = 0.002;

impl<S: QuerySource> HistoryLoader<'_, S> {
    /// Removes the runs that it is done with from `counted`.
    pub(super) async fn add_recorded_minutes(
        &mut self,
        applications: &mut ApplicationIndex,
        counted: &mut CountedRunParts,
    ) -> Result<(), Error> {
        if counted.is_empty() {
            return Ok(());
        }
        let scope = self.scope.narrowed_by(r#"kind!~"executors_.*""#.to_owned());
        let (matchers, seconds) = (scope.matchers.join(","), scope.window_seconds);
        let minutes = format!("application:throttlescope_seconds:increase1m{{{matchers}}}");
        let under_each_name = format!("max by ({RUN_LABELS}, role, kind, limit_factor, names)");
        let query = format!("sum without (names) ({under_each_name} (sum_over_time({minutes}[{seconds}s])))");

        let mut losses = HashMap::<RunKey, RunLoss>::new();
        let mut observed_seconds = Vec::new();
        for sample in self.prometheus.query(&query, self.end_unix_seconds + RECORDING_LAG_SECONDS).await? {
            if let Some((run, role, kind)) = series_key(&sample) {
                losses.entry(run).or_default().add(role, kind, sample.value);
            } else if sample.label(QueryLabel::Kind) == "observed" {
                observed_seconds.push((RunKey::from_sample(&sample), sample.value));
            }
        }
        for (run, recorded_seconds) in observed_seconds {
            let (Some(application), Some(loss)) = (applications.get_mut(&run), losses.get(&run)) else { continue };
            let is_whole = covered_seconds(&application.parts)
                .is_some_and(|seconds| (recorded_seconds - seconds).abs() <= TOLERATED_SHARE * seconds);
            if is_whole && counted.remove(&run).is_some() {
                application.loss = *loss;
            }
        }
        Ok(())
    }
}

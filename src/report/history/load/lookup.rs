//! Translates between applications' names and ids. A driver and its executors may carry different names, so only an id
//! selects a whole application.

use super::{OBSERVED_SECONDS, WAITED_SECONDS};
use crate::prometheus::promql::{OverTime, QueryLabel, QueryScope, one_of};
use crate::prometheus::query::{Error, Prometheus, QuerySource};
use crate::report::history::QueryWindow;

pub async fn names_of(prometheus: &mut Prometheus, window: QueryWindow, ids: &[String]) -> Result<Vec<String>, Error> {
    look_up(prometheus, window, QueryLabel::ApplicationName, QueryLabel::ApplicationId, ids).await
}

pub async fn ids_of(prometheus: &mut Prometheus, window: QueryWindow, names: &[String]) -> Result<Vec<String>, Error> {
    look_up(prometheus, window, QueryLabel::ApplicationId, QueryLabel::ApplicationName, names).await
}

/// The values of the label `wanted`, on the series whose label `given` has one of `values`.
async fn look_up(
    prometheus: &mut Prometheus,
    window: QueryWindow,
    wanted: QueryLabel,
    given: QueryLabel,
    values: &[String],
) -> Result<Vec<String>, Error> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    let scope = QueryScope { matchers: vec![one_of(given, values)], window_seconds: window.seconds };
    let queries = [OBSERVED_SECONDS, WAITED_SECONDS].map(|metric| scope.over_time(OverTime::Max, metric, &[wanted]));
    let samples = prometheus.query(&queries.join(" or "), window.end_unix_seconds).await?;
    Ok(samples.iter().map(|sample| sample.label(wanted).to_owned()).collect())
}

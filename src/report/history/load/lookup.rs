//! Between applications' names and ids. A driver and its executors may carry different names, so only an id
//! selects a whole application.

use super::{OBSERVED, WAITED};
use crate::prometheus::promql::{Scope, one_of};
use crate::prometheus::query::{Ask, Error, Prometheus};
use crate::report::history::Window;

pub async fn names_of(prometheus: &mut Prometheus, window: Window, ids: &[String]) -> Result<Vec<String>, Error> {
    look_up(prometheus, window, "application_name", "application_id", ids).await
}

pub async fn ids_of(prometheus: &mut Prometheus, window: Window, names: &[String]) -> Result<Vec<String>, Error> {
    look_up(prometheus, window, "application_id", "application_name", names).await
}

async fn look_up(
    prometheus: &mut Prometheus,
    window: Window,
    wanted: &str,
    given: &str,
    values: &[String],
) -> Result<Vec<String>, Error> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    let scope = Scope { matchers: vec![one_of(given, values.iter().map(String::as_str))], seconds: window.seconds };
    let query = [OBSERVED, WAITED].map(|metric| scope.over_time("max", metric, wanted)).join(" or ");
    let samples = prometheus.query(&query, window.end).await?;
    Ok(samples.iter().map(|sample| sample.label(wanted).to_owned()).collect())
}

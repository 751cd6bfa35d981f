//! The queries behind a [`History`], and the joining of their answers.

mod lookup;
mod observations;
mod waiting;

use std::collections::{BTreeMap, HashMap};

pub use lookup::{ids_of, names_of};

use super::{Application, Delays, History, Recorded, Window};
use crate::model::LIMIT_FACTORS;
use crate::prometheus::promql::{Scope, one_of};
use crate::prometheus::query::{Ask, Error, Sample};

const OBSERVED: &str = "throttlescope_observed_seconds_total";
const WAITED: &str = "throttlescope_application_executor_wait_seconds_total";
const BY_APPLICATION: &str = "application_id,namespace";

/// An empty list matches everything.
#[derive(Default)]
pub struct Filter {
    pub namespaces: Vec<String>,
    pub ids: Vec<String>,
}

/// The values of the labels that a query is grouped by: the application's id, and its namespace or an observation.
type Key = (String, String);
type Values = HashMap<Key, f64>;
type Applications = BTreeMap<Key, Application>;

fn key(sample: &Sample, by: &str) -> Key {
    let (first, second) = by.split_once(',').unwrap_or((by, ""));
    (sample.label(first).to_owned(), sample.label(second).to_owned())
}

pub async fn history(prometheus: &mut impl Ask, window: Window, filter: &Filter) -> Result<History, Error> {
    let matchers = [("namespace", &filter.namespaces), ("application_id", &filter.ids)]
        .into_iter()
        .filter(|(_, values)| !values.is_empty())
        .map(|(label, values)| one_of(label, values.iter().map(String::as_str)));
    let scope = Scope { matchers: matchers.collect(), seconds: window.seconds };
    let mut loader = Loader { prometheus, scope, end: window.end };
    let mut applications = Applications::new();
    let unplaced = loader.observations(&mut applications).await?;
    loader.waiting(&mut applications).await?;
    loader.recorded(&mut applications).await?;
    let mut warnings = prometheus.take_warnings();
    if unplaced > 0 {
        warnings.push(format!(
            "Containers left out for want of a role or a time: {unplaced}. Check that no relabelling drops \
             throttlescope's metrics or labels."
        ));
    }
    Ok(History { applications: applications.into_values().collect(), warnings })
}

struct Loader<'a, A> {
    prometheus: &'a mut A,
    scope: Scope,
    end: f64,
}

impl<A: Ask> Loader<'_, A> {
    async fn samples(&mut self, query: String) -> Result<Vec<Sample>, Error> {
        self.prometheus.query(&query, self.end).await
    }

    async fn values(&mut self, query: String, by: &str) -> Result<Values, Error> {
        Ok(self.samples(query).await?.iter().map(|sample| (key(sample, by), sample.value)).collect())
    }

    /// `metric` gives the full name for `limit`, `contention`, `capped` and `whatif`.
    async fn delays(&mut self, metric: fn(&str) -> String, by: &str) -> Result<HashMap<Key, Delays>, Error> {
        let mut all = HashMap::<Key, Delays>::new();
        for kind in ["limit", "contention", "capped", "whatif"] {
            for sample in self.samples(self.scope.growth(&metric(kind), &format!("{by},limit_factor"))).await? {
                let delays = all.entry(key(&sample, by)).or_default();
                let factor =
                    LIMIT_FACTORS.iter().position(|&factor| sample.label("limit_factor").parse() == Ok(factor));
                let slot = match (kind, factor) {
                    ("limit", _) => &mut delays.limit,
                    ("contention", _) => &mut delays.contention,
                    ("capped", _) => &mut delays.capped,
                    (_, Some(index)) => &mut delays.whatif[index],
                    (_, None) => continue,
                };
                *slot = Some(sample.value.max(0.0));
            }
        }
        Ok(all)
    }

    async fn recorded(&mut self, applications: &mut Applications) -> Result<(), Error> {
        let query = self.scope.growth("application:throttlescope_observed_wall_seconds:total", BY_APPLICATION);
        let observed = self.values(query, BY_APPLICATION).await?;
        if observed.is_empty() {
            return Ok(());
        }
        let rule = |kind: &str| format!("application:throttlescope_{kind}_delay_wall_seconds:total");
        for (key, delays) in self.delays(rule, BY_APPLICATION).await? {
            if let (Some(application), Some(&seconds)) = (applications.get_mut(&key), observed.get(&key)) {
                application.recorded = Some(Recorded { seconds, delays });
            }
        }
        Ok(())
    }
}

/// A driver off Kubernetes may have no id, and then only its name tells it from others.
fn application_key(sample: &Sample) -> Key {
    key(
        sample,
        if sample.label("application_id").is_empty() { "application_id,application_name" } else { BY_APPLICATION },
    )
}

fn application<'a>(applications: &'a mut Applications, sample: &Sample) -> &'a mut Application {
    let (id, namespace) = key(sample, BY_APPLICATION);
    let application =
        applications.entry(application_key(sample)).or_insert(Application { id, namespace, ..Application::default() });
    learn_name(application, sample);
    application
}

/// Until a name is known, the label holds the id, normalised.
fn learn_name(application: &mut Application, sample: &Sample) {
    if application.name.is_empty() || application.name == application.id.replace('_', "-") {
        sample.label("application_name").clone_into(&mut application.name);
    }
}

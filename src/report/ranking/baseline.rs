//! The measured slowdown of a job that also ran unbounded.

use std::collections::HashMap;

use serde::Serialize;

use super::wall::covered_seconds;
use super::{Finding, State, with_role};
use crate::math::ratio;
use crate::model::{LimitSource, Role};
use crate::report::history::Application;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Measured {
    /// This run's time over the median of the unbounded runs'.
    pub slowdown: f64,
    pub unbounded_seconds: f64,
    pub unbounded_runs: usize,
}

/// How long a run took, with and without its driver.
struct Times {
    whole: Option<f64>,
    executors: Option<f64>,
}

/// Fills in `measured` for the whole, limited runs. `findings` are in the order of `applications`.
pub fn compare(applications: &[Application], findings: &mut [Finding]) {
    let mut unbounded = HashMap::<(&str, &str), Vec<Times>>::new();
    for (application, finding) in applications.iter().zip(&*findings) {
        let is_free = with_role(application, Role::Executor).all(|each| each.limit_source == Some(LimitSource::None));
        if finding.state == State::Finished && is_free && with_role(application, Role::Executor).next().is_some() {
            unbounded.entry((&application.name, &application.namespace)).or_default().push(times(application));
        }
    }
    for (application, finding) in applications.iter().zip(findings) {
        let mut sources = with_role(application, Role::Executor).filter_map(|each| each.limit_source);
        if finding.state == State::Finished && sources.any(|source| source != LimitSource::None) {
            // The same name in another namespace is another team's job. YARN has no namespaces.
            let runs = [application.namespace.as_str(), ""].map(|place| unbounded.get(&(&*application.name, place)));
            finding.measured = runs.into_iter().flatten().next().and_then(|runs| measure(&times(application), runs));
        }
    }
}

fn times(application: &Application) -> Times {
    let has_driver = with_role(application, Role::Driver).next().is_some();
    Times {
        whole: covered_seconds(&application.observations.iter().collect::<Vec<_>>()).filter(|_| has_driver),
        executors: covered_seconds(&with_role(application, Role::Executor).collect::<Vec<_>>()),
    }
}

/// A client-mode driver runs where no agent sees it. Unless all runs have one, only executors' time is compared.
fn measure(run: &Times, unbounded: &[Times]) -> Option<Measured> {
    let with_drivers = unbounded.iter().chain([run]).all(|times| times.whole.is_some());
    let pick = |times: &Times| if with_drivers { times.whole } else { times.executors };
    let mut seconds: Vec<f64> = unbounded.iter().filter_map(pick).collect();
    seconds.sort_by(f64::total_cmp);
    let median = seconds.get(seconds.len() / 2)?.midpoint(seconds[(seconds.len() - 1) / 2]);
    Some(Measured { slowdown: ratio(pick(run)?, median)?, unbounded_seconds: median, unbounded_runs: seconds.len() })
}

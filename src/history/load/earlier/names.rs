//! How the series of version 0.1.0 are told from today's, and the labels and marks that they lack.

use crate::prometheus::promql::{QueryLabel, QueryScope, no_value};
use crate::prometheus::query::QuerySample;
use crate::spark;

pub const CONTAINER_SECONDS: &str = "throttlescope_observed_seconds_total";
/// Only the parts of version 0.1.0 have this label.
pub const ONLY_ON_EARLIER_PARTS: QueryLabel = QueryLabel::Named("arrival");

pub fn is_earlier_part(identity: &QuerySample) -> bool {
    !identity.label(ONLY_ON_EARLIER_PARTS).is_empty()
}

/// The series by container are those without a run.
pub fn containers_scope(scope: &QueryScope) -> QueryScope {
    scope.narrowed_by(no_value(QueryLabel::ApplicationRun))
}

/// For a series without `application_run`. It is the agent's own wherever the id is unique, so a run that spans the
/// upgrade stays one run.
pub fn application_run(sample: &QuerySample) -> String {
    match sample.label(QueryLabel::ApplicationId) {
        // A driver off Kubernetes may have no id, and then only its name tells it from others.
        "" => sample.label(QueryLabel::ApplicationName).to_owned(),
        id => spark::application_run(sample.namespace(), id, None),
    }
}

/// For a series without `job_name`.
pub fn job_name(sample: &QuerySample) -> String {
    spark::job_name(sample.label(QueryLabel::ApplicationName), sample.label(QueryLabel::ApplicationId))
}

/// Those agents marked no upper bound. One that had neither threads nor PSI shows by its lack of a contention delay.
pub fn seems_to_be_upper_bound(limit_delay_seconds: Option<f64>, contention_delay_seconds: Option<f64>) -> bool {
    limit_delay_seconds > Some(0.0) && contention_delay_seconds.is_none()
}

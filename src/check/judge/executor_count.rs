//! Findings about how many executors the application asks for.

use super::admission::{Admission, PodOutcome};
use super::quota;
use crate::check::finding::{Code, Finding, Severity};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::Allocation;

/// More pending pods than this are worth a warning.
const MANY_EXECUTORS: u64 = 100;

/// Reports the quota's line that has room for the fewest executors, if Spark may ask for more.
pub fn quota_too_small(admission: &Admission, outcome: &PodOutcome, allocation: Allocation) -> Option<Finding> {
    if !outcome.is_admitted() {
        return None;
    }
    let lines = admission.policies.quotas.iter().flat_map(|quota| quota::lines(quota, &outcome.pod, admission.driver));
    let (fitting, line) =
        lines.filter_map(|line| Some((line.pods_that_fit()?, line))).min_by_key(|(fitting, _)| *fitting)?;
    let lower = |key| admission.assignment(key, &fitting.to_string()).map(|assignment| format!("set {assignment}"));
    let mut fixes = Vec::new();
    let (severity, shortfall) = match allocation {
        Allocation::Static { instances } if instances > fitting => {
            fixes.extend(lower(SparkKey::Instances));
            fixes.push(line.raise_for(instances));
            (Severity::Error, format!("{instances} executors fit, and the rest are refused"))
        }
        Allocation::Dynamic { initial, .. } if initial > fitting => {
            fixes.push(format!("start with at most {fitting}"));
            fixes.push(line.raise_for(initial));
            (Severity::Error, format!("{initial} initial executors fit, and the rest are refused"))
        }
        Allocation::Dynamic { max, .. } if max.is_none_or(|max| max > fitting) => {
            fixes.extend(lower(SparkKey::MaxExecutors));
            fixes.extend(max.map(|max| line.raise_for(max)));
            let count = max.map_or("the".to_owned(), |max| max.to_string());
            (Severity::Warning, format!("{count} executors that dynamic allocation may ask for fit"))
        }
        _ => return None,
    };
    let message = format!("only {fitting} of {shortfall}: {}", line.describe());
    let fix = (!fixes.is_empty()).then(|| fixes.join(", or "));
    Some(Finding::new(severity, Code::QuotaTooSmall, message).at(line.hard.source.place.clone()).with_fix(fix))
}

pub fn unbounded_pending_pods(admission: &Admission, allocation: Allocation) -> Option<Finding> {
    let Allocation::Dynamic { max, limits_pending_pods: false, .. } = allocation else { return None };
    let count = match max {
        Some(max) if max <= MANY_EXECUTORS => return None,
        Some(max) => max.to_string(),
        None => "any number of".to_owned(),
    };
    let message =
        format!("dynamic allocation can ask for {count} executors, and on a full cluster all part pending at once");
    let assignment = admission.assignment(SparkKey::MaxPendingPods, &MANY_EXECUTORS.to_string());
    let finding = Finding::warning(Code::UnboundedPendingPods, message)
        .at(admission.submission.place_of(SparkKey::DynamicAllocation));
    Some(finding.with_fix(assignment.map(|assignment| format!("set {assignment}"))))
}

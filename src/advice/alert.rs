//! The judgement of one role in the form that an alert prints as it is.

use super::loss::Cause;
use super::remedy::Advice;
use super::role::RoleJudgement;
use crate::model::{AlertAdvice, AlertCause};

/// An alert shows one piece of advice alone, so each also says if the other setting must rise with it.
pub fn advise(role: &RoleJudgement) -> Vec<AlertAdvice> {
    let change = role.change;
    let raises_request = change.request_cores.proposed > change.request_cores.current;
    let for_alert = |advice: &Advice| {
        let (cause, cores, companion) = match advice.cause {
            Cause::Limit => {
                let needs_request = raises_request && role.bounds.max_limit_ratio.is_some();
                (AlertCause::Limit, change.limit_cores.proposed, needs_request.then_some(change.request_cores))
            }
            Cause::Neighbours => {
                (AlertCause::Neighbours, change.request_cores.proposed, raises_request.then_some(change.limit_cores))
            }
            _ => return None,
        };
        // The advice's own cores are the series' value, because each change of a label would begin another series.
        let (setting, mut explanation) = match (&advice.setting, advice.cores) {
            (Some(setting), Some(_)) => (setting.clone(), advice.explanation.clone()),
            _ => (String::new(), advice.sentence()),
        };
        let other = role.advice.iter().find(|other| other.setting != advice.setting && other.cores.is_some());
        if let (Some(cores), Some(setting)) =
            (companion.and_then(|each| each.new_value()), other.and_then(|each| each.setting.as_ref()))
        {
            explanation += &format!(" Set {setting}={cores} with it.");
        }
        Some(AlertAdvice { cause, setting, cores: cores.unwrap_or(0.0), explanation })
    };
    role.advice.iter().filter_map(for_alert).collect()
}

//! The adviser's answer in the form that an alert prints as it is.

use super::proposal::{Proposal, RoleEvidence};
use super::{Advice, RoleLoss, limit, neighbours};
use crate::model::{AlertAdvice, AlertCause, DelaySeconds};

/// One piece of advice for each cause that calls for a change. An alert shows one piece alone, so each also names
/// the other setting where it would not be admitted, or would not help, without that.
pub fn advise(evidence: &RoleEvidence, proposal: &Proposal) -> Vec<AlertAdvice> {
    // An alert promises no saving, so the run's loss is not needed.
    let loss = RoleLoss { delays: DelaySeconds::default(), unbounded_seconds: 0.0 };
    let on_limit = limit::advise(evidence, proposal, &loss);
    let on_request = neighbours::advise(evidence, proposal, &loss);
    let (current, proposed) = (evidence.current, proposal.settings);
    let mut all = Vec::new();
    if evidence.is_throttled() {
        let needs_request =
            evidence.bounds.max_limit_ratio.is_some() && proposed.request_cores != current.request_cores;
        all.push(for_alert(AlertCause::Limit, proposed.limit_cores, &on_limit, needs_request.then_some(&on_request)));
    }
    if evidence.is_starved() {
        let needs_limit =
            proposed.request_cores != current.request_cores && proposed.limit_cores != current.limit_cores;
        all.push(for_alert(
            AlertCause::Neighbours,
            proposed.request_cores,
            &on_request,
            needs_limit.then_some(&on_limit),
        ));
    }
    all
}

/// A number of cores stays out of the text, because each change of a label would begin another series.
fn for_alert(cause: AlertCause, cores: Option<f64>, advice: &Advice, companion: Option<&Advice>) -> AlertAdvice {
    let sets_cores = advice.value.is_some() && advice.value == cores.map(|cores| cores.to_string());
    let (setting, mut explanation) = match &advice.setting {
        Some(setting) if sets_cores => (setting.clone(), advice.explanation.clone()),
        _ => (String::new(), advice.sentence()),
    };
    if let Some(Advice { setting: Some(setting), value: Some(value), .. }) = companion {
        explanation += &format!(" Set {setting}={value} with it.");
    }
    AlertAdvice { cause, setting, cores: cores.unwrap_or(0.0), explanation }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::advice::proposal::propose;
    use crate::advice::proposal::tests::executor;
    use crate::model::{CpuBounds, LimitSource};

    /// As the alerts' template joins the parts.
    fn printed(evidence: RoleEvidence) -> Vec<String> {
        let print = |AlertAdvice { setting, cores, explanation, .. }| match &*setting {
            "" => explanation,
            _ => format!("Set {setting}={cores}. {explanation}"),
        };
        advise(&evidence, &propose(&evidence)).into_iter().map(print).collect()
    }

    fn throttled() -> RoleEvidence {
        RoleEvidence { limit_delay_seconds: Some(50.0), peak_demand_cores: Some(4.0), ..executor() }
    }

    #[test]
    fn a_role_that_loses_nothing_gets_no_advice() {
        assert!(printed(RoleEvidence { limit_delay_seconds: Some(0.0), ..executor() }).is_empty());
    }

    #[test]
    fn a_limit_that_needs_a_larger_request_to_be_admitted_names_it() {
        let bounds = CpuBounds { max_limit_ratio: Some(2.0), ..CpuBounds::default() };
        let [text] = &printed(RoleEvidence { bounds, ..throttled() })[..] else { panic!() };
        assert!(text.starts_with("Set spark.kubernetes.executor.limit.cores=4. "), "{text}");
        assert!(text.ends_with("Set spark.kubernetes.executor.request.cores=2 with it."), "{text}");
    }

    #[test]
    fn a_request_above_the_limit_names_the_limit_that_it_needs() {
        let starved = RoleEvidence {
            limit_delay_seconds: Some(0.0),
            contention_delay_seconds: Some(50.0),
            mean_demand_cores: Some(3.0),
            ..throttled()
        };
        let [text] = &printed(starved)[..] else { panic!() };
        assert!(text.starts_with("Set spark.kubernetes.executor.request.cores=3. "), "{text}");
        assert!(text.ends_with("Set spark.kubernetes.executor.limit.cores=4 with it."), "{text}");
    }

    #[test]
    fn a_limit_is_advised_up_to_the_namespaces_max_and_no_further() {
        let under_max = |cores| {
            let bounds = CpuBounds { max_limit_cores: Some(cores), ..CpuBounds::default() };
            printed(RoleEvidence { bounds, ..throttled() }).concat()
        };
        assert!(under_max(1.125).starts_with("Set spark.kubernetes.executor.limit.cores=1.125. "));
        assert!(under_max(1.0).starts_with("The limit is already the most that the namespace allows."));
    }

    #[test]
    fn a_limit_that_sparks_settings_do_not_reach_is_set_where_it_comes_from() {
        let text = |evidence| printed(evidence).concat();
        let of_the_pod = text(RoleEvidence { limit_source: Some(LimitSource::Pod), ..throttled() });
        assert!(of_the_pod.starts_with("Set pod template spec.resources.limits.cpu=4. "), "{of_the_pod}");
        let in_client_mode = text(RoleEvidence { client_mode: true, ..throttled() });
        assert!(in_client_mode.starts_with("Set the driver pod's resources.limits.cpu=4. "), "{in_client_mode}");
        assert!(text(RoleEvidence { has_default_profile: false, ..throttled() }).contains("change the webhook"));
    }

    #[test]
    fn a_setting_that_takes_no_cores_is_a_whole_sentence() {
        let [text] = &printed(RoleEvidence { limit_source: Some(LimitSource::Yarn), ..throttled() })[..] else {
            panic!()
        };
        assert!(text.starts_with("Set yarn.") && text.contains("strict-resource-usage=false. "), "{text}");
    }
}

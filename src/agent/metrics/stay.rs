//! The metrics of each run's stay on this node, which are all that the rules and `report` need of the agent.

use prometheus::proto::LabelPair;

use super::stay_totals;
use crate::model::{Bound, ClosedMinute, Snapshot, Stay};
use crate::prometheus::family::{Family, Series, label_pairs};

/// Adds one series, given the values of its family's own labels. A value of `None` leaves the series out.
pub type AddSeries<'a> = &'a mut dyn FnMut(&[&str], Option<f64>);
type FillStay = fn(&Stay, AddSeries);

pub const FAMILIES: &[(Family, FillStay)] = &[
    (
        Family::new("throttlescope_run_containers", &["limit_source"], "The run's containers that run on this node."),
        |stay, add| {
            for (source, count) in &stay.containers {
                add(&[source.as_str()], Some(f64::from(*count)));
            }
        },
    ),
    (
        Family::new("throttlescope_run_pod_labels", &[], "How many of the labels to export its pods have."),
        |stay, add| add(&[], Some(stay.names.pod_labels.len() as f64)),
    ),
    (
        Family::new("throttlescope_run_alerts_muted", &[], "1 while a pod of the run asks for no alerts; else absent."),
        |stay, add| add(&[], stay.alerts_muted.then_some(1.0)),
    ),
    (
        Family::new(
            "throttlescope_run_client_mode",
            &[],
            "1 for a driver in a pod that Spark did not make; else absent.",
        ),
        |stay, add| add(&[], stay.client_mode.then_some(1.0)),
    ),
    (
        Family::new("throttlescope_run_start_time_seconds", &[], "Unix time at which its oldest container started."),
        |stay, add| add(&[], stay.start_time_seconds),
    ),
    (
        Family::new("throttlescope_run_end_time_seconds", &[], "Unix time of its end, once the counters are final."),
        |stay, add| {
            let has_ended = stay.containers.values().all(|&count| count == 0);
            let is_all_shown = stay.closed_minute.as_ref().is_some_and(|minute| minute.totals == stay.totals);
            add(&[], (has_ended && is_all_shown).then_some(stay.totals.last_observed_time_seconds));
        },
    ),
    (
        Family::new(
            "throttlescope_run_limit_cores",
            &[],
            "The lowest CPU limit among its latest containers; absent when they are unbounded.",
        ),
        |stay, add| add(&[], stay.limit_cores),
    ),
    (Family::new("throttlescope_run_request_cores", &[], "That container's CPU request."), |stay, add| {
        add(&[], stay.request_cores)
    }),
    (Family::new("throttlescope_run_executor_cores", &[], "The cores that Spark believes it has."), |stay, add| {
        add(&[], stay.executor_cores)
    }),
    (
        Family::new(
            "throttlescope_run_recommended_limit_cores",
            &[],
            "The largest of its containers' recommended limits.",
        ),
        |stay, add| add(&[], stay.recommended_limit_cores),
    ),
    (
        Family::new(
            "throttlescope_run_proposed_limit_cores",
            &[],
            "The limit to set; the present one if that should stay.",
        ),
        |stay, add| add(&[], stay.proposed.limit_cores),
    ),
    (Family::new("throttlescope_run_proposed_request_cores", &[], "The request to set with it."), |stay, add| {
        add(&[], stay.proposed.request_cores)
    }),
    (
        Family::new(
            "throttlescope_run_advice_cores",
            &["cause", "limit_source", "setting", "explanation"],
            "What an alert on this cause advises: the cores for the setting, if it names one, and why.",
        ),
        |stay, add| {
            for advice in &stay.advice {
                let labels = [advice.cause.as_str(), stay.limit_source.as_str(), &advice.setting, &advice.explanation];
                add(&labels, Some(advice.cores));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_run_proposal_bound",
            &["bound"],
            "What its LimitRanges allow, and its node has room for.",
        ),
        |stay, add| {
            let mut bounds = stay.bounds;
            Bound::ALL.iter().for_each(|bound| add(&[bound.as_str()], *bounds.get_mut(*bound)));
        },
    ),
    (
        Family::new(
            "throttlescope_run_operator_info",
            &["operator", "object"],
            "The object that an operator ran; always 1.",
        ),
        |stay, add| {
            if let Some(object) = &stay.operator_object {
                add(&[object.operator.as_str(), &object.name], Some(1.0));
            }
        },
    ),
    (
        Family::new("throttlescope_run_jit_and_gc_ratio", &[], "The share of its CPU time that the JIT and GC used."),
        |stay, add| add(&[], stay.jit_and_gc_share),
    ),
];

fn shared_labels(stay: &Stay, node: &str) -> Vec<LabelPair> {
    let names = &stay.names;
    let own = [
        ("manager", names.manager.as_str()),
        ("role", names.role.as_str()),
        ("namespace", &names.namespace),
        ("application_id", &names.application_id),
        ("application_name", &names.application_name),
        ("application_run", &names.application_run),
        ("job_name", &names.job_name),
        ("resource_profile", &names.resource_profile),
        ("node", node),
        ("observation", &stay.observation),
    ];
    label_pairs(own.into_iter().chain(names.pod_labels.iter().map(|(name, value)| (&**name, &**value))))
}

pub fn write(snapshot: &Snapshot, text: &mut Vec<u8>) {
    let labels: Vec<_> = snapshot.stays.iter().map(|stay| shared_labels(stay, &snapshot.node)).collect();
    for (family, fill) in FAMILIES {
        let mut series = Series::new(*family);
        for (stay, labels) in snapshot.stays.iter().zip(&labels) {
            fill(stay, &mut |own, value| series.add(labels, own, value));
        }
        series.write(text);
    }
    for (family, fill) in stay_totals::FAMILIES {
        let mut series = Series::new(*family);
        for (stay, labels) in snapshot.stays.iter().zip(&labels) {
            // Counters show zero until the first minute is over, because some collectors count only from a series' first sample.
            let at_start = family.is_counter().then(|| ClosedMinute::before(&stay.totals));
            if let Some(minute) = stay.closed_minute.as_ref().or(at_start.as_ref()) {
                fill(minute, stay.names.role, &mut |own, value| series.add(labels, own, value));
            }
        }
        series.write(text);
    }
}

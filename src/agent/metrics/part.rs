//! The metrics of each run's part on this node, which are all that the rules and `report` need of the agent.

use prometheus::proto::LabelPair;

use super::part_totals;
use crate::model::{Bound, ClosedMinute, RunPart, Snapshot};
use crate::prometheus::family::{Family, Series, label_pairs};

/// Adds one series, given the values of its family's own labels. A value of `None` leaves the series out.
pub type AddSeries<'a> = &'a mut dyn FnMut(&[&str], Option<f64>);
type FillRunPart = fn(&RunPart, AddSeries);

pub const FAMILIES: &[(Family, FillRunPart)] = &[
    (
        Family::new("throttlescope_run_containers", &["limit_source"], "The run's containers that run on this node."),
        |part, add| {
            for (source, count) in &part.containers {
                add(&[source.as_str()], Some(f64::from(*count)));
            }
        },
    ),
    (
        Family::new("throttlescope_run_pod_labels", &[], "How many of the labels to export its pods have."),
        |part, add| add(&[], Some(part.names.pod_labels.len() as f64)),
    ),
    (
        Family::new("throttlescope_run_alerts_muted", &[], "1 while a pod of the run asks for no alerts; else absent."),
        |part, add| add(&[], part.alerts_muted.then_some(1.0)),
    ),
    (
        Family::new(
            "throttlescope_run_client_mode",
            &[],
            "1 for a driver in a pod that Spark did not make; else absent.",
        ),
        |part, add| add(&[], part.client_mode.then_some(1.0)),
    ),
    (
        Family::new(
            "throttlescope_run_limit_delay_is_upper_bound",
            &[],
            "1 if its limit delay is an upper bound, for lack of both threads and PSI; else 0.",
        ),
        |part, add| add(&[], Some(f64::from(part.limit_delay_is_upper_bound))),
    ),
    (
        Family::new("throttlescope_run_start_time_seconds", &[], "Unix time at which its oldest container started."),
        |part, add| add(&[], part.start_time_seconds),
    ),
    (
        Family::new("throttlescope_run_end_time_seconds", &[], "Unix time of its end, once the counters are final."),
        |part, add| {
            let has_ended = part.containers.values().all(|&count| count == 0);
            let is_all_shown = part.closed_minute.as_ref().is_some_and(|minute| minute.totals == part.totals);
            add(&[], (has_ended && is_all_shown).then_some(part.totals.last_observed_time_seconds));
        },
    ),
    (
        Family::new(
            "throttlescope_run_limit_cores",
            &[],
            "The lowest CPU limit among its latest containers; absent when they are unbounded.",
        ),
        |part, add| add(&[], part.limit_cores),
    ),
    (
        Family::new(
            "throttlescope_run_declared_limit_cores",
            &[],
            "The limit in that container's spec, whatever the node enforces; absent when there is none.",
        ),
        |part, add| add(&[], part.declared_limit.and_then(|limit| limit.cores)),
    ),
    (
        Family::new(
            "throttlescope_run_declared_info",
            &["limit_source", "limit_range", "job_selector", "full_name"],
            "Where its spec's limit comes from, and what names its job; always 1.",
        ),
        |part, add| {
            let source = part.declared_limit.map_or("", |limit| limit.source.as_str());
            add(&[source, &part.limit_range, &part.names.job_selector, &part.names.full_name], Some(1.0));
        },
    ),
    (
        Family::new(
            "throttlescope_run_original_limit_cores",
            &[],
            "That container's limit before the admission policy raised it; else absent.",
        ),
        |part, add| add(&[], part.original_limit_cores),
    ),
    (
        Family::new(
            "throttlescope_run_exclusive_cpus",
            &[],
            "1 if a container had CPUs of its own from the kubelet, and 0 if none did; absent off Kubernetes.",
        ),
        |part, add| add(&[], part.declared_limit.map(|_| f64::from(part.has_exclusive_cpus))),
    ),
    (Family::new("throttlescope_run_request_cores", &[], "That container's CPU request."), |part, add| {
        add(&[], part.request_cores)
    }),
    (Family::new("throttlescope_run_executor_cores", &[], "The cores that Spark believes it has."), |part, add| {
        add(&[], part.executor_cores)
    }),
    (
        Family::new(
            "throttlescope_run_recommended_limit_cores",
            &[],
            "The largest of its containers' recommended limits.",
        ),
        |part, add| add(&[], part.recommended_limit_cores),
    ),
    (
        Family::new(
            "throttlescope_run_least_request_cores",
            &[],
            "The least request under which a node that is always full would cost its busiest container little.",
        ),
        |part, add| add(&[], part.least_request_cores),
    ),
    (
        Family::new(
            "throttlescope_run_proposed_limit_cores",
            &[],
            "The limit to set; the present one if that should stay.",
        ),
        |part, add| add(&[], part.proposed.limit_cores),
    ),
    (Family::new("throttlescope_run_proposed_request_cores", &[], "The request to set with it."), |part, add| {
        add(&[], part.proposed.request_cores)
    }),
    (
        Family::new(
            "throttlescope_run_advice_cores",
            &["cause", "limit_source", "setting", "explanation"],
            "What an alert on this cause advises: the cores for the setting, if it names one, and why.",
        ),
        |part, add| {
            for advice in &part.advice {
                let labels = [advice.cause.as_str(), part.limit_source.as_str(), &advice.setting, &advice.explanation];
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
        |part, add| {
            let mut bounds = part.bounds;
            Bound::ALL.iter().for_each(|bound| add(&[bound.as_str()], *bounds.get_mut(*bound)));
        },
    ),
    (
        Family::new(
            "throttlescope_run_operator_info",
            &["operator", "object"],
            "The object that an operator ran; always 1.",
        ),
        |part, add| {
            if let Some(object) = &part.operator_object {
                add(&[object.operator.as_str(), &object.name], Some(1.0));
            }
        },
    ),
    (
        Family::new("throttlescope_run_jit_and_gc_ratio", &[], "The share of its CPU time that the JIT and GC used."),
        |part, add| add(&[], part.jit_and_gc_share),
    ),
];

fn shared_labels(part: &RunPart, node: &str) -> Vec<LabelPair> {
    let names = &part.names;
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
        ("observation", &part.observation),
    ];
    label_pairs(own.into_iter().chain(names.pod_labels.iter().map(|(name, value)| (&**name, &**value))))
}

pub fn write(snapshot: &Snapshot, text: &mut Vec<u8>) {
    let labels: Vec<_> = snapshot.parts.iter().map(|part| shared_labels(part, &snapshot.node)).collect();
    for (family, fill) in FAMILIES {
        let mut series = Series::new(*family);
        for (part, labels) in snapshot.parts.iter().zip(&labels) {
            fill(part, &mut |own, value| series.add(labels, own, value));
        }
        series.write(text);
    }
    for (family, fill) in part_totals::FAMILIES {
        let mut series = Series::new(*family);
        for (part, labels) in snapshot.parts.iter().zip(&labels) {
            // Counters show zero until the first minute is over, because some collectors count only from a series' first sample.
            let at_start =
                (family.is_counter() && part.closed_minute.is_none()).then(|| ClosedMinute::before(&part.totals));
            if let Some(minute) = part.closed_minute.as_ref().or(at_start.as_ref()) {
                fill(minute, part.names.role, &mut |own, value| series.add(labels, own, value));
            }
        }
        series.write(text);
    }
}

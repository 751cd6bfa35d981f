//! What `top` says about each container, and in which order.

use serde::Serialize;

use crate::model::{Container, Estimates, TOLERATED_SLOWDOWN, label_enum};

/// The share of its time that a container loses at the tolerated slowdown.
pub const NOTICEABLE_SHARE: f64 = 1.0 - 1.0 / TOLERATED_SLOWDOWN;

label_enum!(Cause { Limit = "limit", Neighbours = "neighbours", Neither = "neither" });

#[derive(Debug, Serialize)]
pub struct Row {
    pub observation: String,
    pub namespace: String,
    pub pod: String,
    pub application_id: String,
    pub application_name: String,
    pub executor_id: String,
    pub ended: bool,
    pub usage_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    /// Known to have no limit, which an unreadable container is not.
    pub unbounded: bool,
    pub slowdown_ratio: Option<f64>,
    pub lost_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    pub cause: Option<Cause>,
    pub recommended_limit_cores: Option<f64>,
    /// The share of its time that it is losing, by which rows are ranked.
    #[serde(skip)]
    pub losing: f64,
}

/// Running containers by the share of their time that they are losing, then ended ones by the time that they lost.
pub fn rows<'a>(containers: impl IntoIterator<Item = &'a Container>) -> Vec<Row> {
    let mut rows: Vec<_> = containers.into_iter().map(row).collect();
    rows.sort_by(|a, b| {
        (a.ended.cmp(&b.ended))
            .then(b.losing.total_cmp(&a.losing))
            .then(b.lost_seconds.unwrap_or(-1.0).total_cmp(&a.lost_seconds.unwrap_or(-1.0)))
            .then_with(|| a.observation.cmp(&b.observation))
    });
    rows
}

/// To the limit and to neighbours together, as far as each is known.
pub fn lost_seconds(estimates: &Estimates) -> Option<f64> {
    [estimates.limit_delay_seconds, estimates.contention_delay_seconds].into_iter().flatten().reduce(|a, b| a + b)
}

fn row(container: &Container) -> Row {
    let Container { workload, estimates, current, .. } = container;
    let current = current.as_ref();
    let slowdown_ratio = current.and_then(|current| current.slowdown_ratio);
    // The snapshot has no recent figure for contention, so its share is that of the whole observation.
    let losing = slowdown_ratio.map(|ratio| 1.0 - 1.0 / ratio + share(estimates.contention_delay_seconds, estimates));
    Row {
        observation: container.observation.clone(),
        namespace: workload.namespace.clone(),
        pod: workload.pod.clone(),
        application_id: workload.application_id.clone(),
        application_name: workload.application_name.clone(),
        executor_id: workload.executor_id.clone(),
        ended: container.end_time_seconds.is_some(),
        usage_cores: current.and_then(|current| current.usage_cores),
        limit_cores: current.and_then(|current| current.limit_cores),
        unbounded: current.is_some_and(|current| current.limit_cores.is_none()),
        slowdown_ratio,
        lost_seconds: lost_seconds(estimates),
        limit_delay_seconds: estimates.limit_delay_seconds,
        contention_delay_seconds: estimates.contention_delay_seconds,
        cause: cause(estimates, slowdown_ratio),
        recommended_limit_cores: estimates.recommended_limit_cores,
        losing: losing.unwrap_or(0.0),
    }
}

fn share(delay: Option<f64>, estimates: &Estimates) -> f64 {
    delay.filter(|_| estimates.observed_seconds > 0.0).map_or(0.0, |delay| delay / estimates.observed_seconds)
}

fn cause(estimates: &Estimates, slowdown_ratio: Option<f64>) -> Option<Cause> {
    lost_seconds(estimates)?;
    let lately = slowdown_ratio.map_or(0.0, |ratio| 1.0 - 1.0 / ratio);
    let limit = share(estimates.limit_delay_seconds, estimates).max(lately);
    let neighbours = share(estimates.contention_delay_seconds, estimates);
    Some(match limit.max(neighbours) {
        worst if worst < NOTICEABLE_SHARE => Cause::Neither,
        _ if limit >= neighbours => Cause::Limit,
        _ => Cause::Neighbours,
    })
}

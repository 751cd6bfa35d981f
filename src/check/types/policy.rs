//! A namespace's LimitRanges and ResourceQuotas.

use super::{Amounts, Place};

/// What a LimitRange or ResourceQuota is known by.
#[derive(Debug, Clone)]
pub struct Identity {
    pub name: String,
    pub namespace: Option<String>,
    pub place: Place,
}

#[derive(Debug, Clone, Default)]
pub struct Bounds {
    pub min: Amounts,
    pub max: Amounts,
    pub max_ratio: Amounts,
}

/// As the API server stores it, with the defaults that `min` and `max` imply filled in.
#[derive(Debug, Clone)]
pub struct LimitRange {
    pub identity: Identity,
    pub container: Bounds,
    pub pod: Bounds,
    pub default_limits: Amounts,
    pub default_requests: Amounts,
}

#[derive(Debug, Clone)]
pub struct Quota {
    pub identity: Identity,
    /// By the quota's own names, such as `limits.cpu` and `pods`.
    pub hard: Amounts,
    pub used: Amounts,
    /// The quota counts the pods that are in all of these.
    pub scopes: Vec<Scope>,
}

#[derive(Debug, Clone)]
pub enum Scope {
    Terminating(bool),
    BestEffort(bool),
    HasPriorityClass(bool),
    PriorityClassIn(Vec<String>),
    PriorityClassNotIn(Vec<String>),
    CrossNamespaceAffinity,
    /// A scope for something other than pods.
    Other,
}

#[derive(Debug, Clone, Default)]
pub struct Policies {
    pub limit_ranges: Vec<LimitRange>,
    pub quotas: Vec<Quota>,
}

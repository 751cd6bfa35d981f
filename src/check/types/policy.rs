//! A namespace's LimitRanges and ResourceQuotas.

use super::{AmountsByResource, InputPlace};

/// What a LimitRange or ResourceQuota is known by.
#[derive(Debug, Clone)]
pub struct ObjectIdentity {
    pub name: String,
    pub namespace: Option<String>,
    pub place: InputPlace,
}

#[derive(Debug, Clone, Default)]
pub struct LimitRangeBounds {
    pub min: AmountsByResource,
    pub max: AmountsByResource,
    pub max_ratio: AmountsByResource,
}

/// As the API server stores it, with the defaults that `min` and `max` imply filled in.
#[derive(Debug, Clone)]
pub struct LimitRange {
    pub identity: ObjectIdentity,
    pub container: LimitRangeBounds,
    pub pod: LimitRangeBounds,
    pub default_limits: AmountsByResource,
    pub default_requests: AmountsByResource,
}

#[derive(Debug, Clone)]
pub struct ResourceQuota {
    pub identity: ObjectIdentity,
    /// By the quota's own names, such as `limits.cpu` and `pods`.
    pub hard: AmountsByResource,
    pub used: AmountsByResource,
    /// The quota counts the pods that are in all of these.
    pub scopes: Vec<QuotaScope>,
}

#[derive(Debug, Clone)]
pub enum QuotaScope {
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
    pub quotas: Vec<ResourceQuota>,
}

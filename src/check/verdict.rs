//! What `check` concludes. The serialised fields are its JSON output.

use serde::Serialize;

use crate::check::finding::Finding;
use crate::check::pod::Amount;
use crate::check::source::ValueSource;
use crate::model::LimitSource;

/// Spark's own container in one role's pod, after every default.
#[derive(Debug, Clone, Serialize)]
pub struct PodVerdict {
    /// For executors: whether the first one is admitted beside the driver.
    pub admitted: bool,
    pub request_cores: f64,
    pub limit_cores: Option<f64>,
    pub limit_source: LimitSource,
    #[serde(skip)]
    pub request: Amount,
    #[serde(skip)]
    pub limit: Option<Amount>,
    #[serde(skip)]
    pub memory: Amount,
}

#[derive(Debug, Clone, Serialize)]
pub struct ExecutorVerdict {
    #[serde(flatten)]
    pub pod: PodVerdict,
    pub task_slots: u64,
    #[serde(skip)]
    pub slots_source: ValueSource,
}

#[derive(Debug, Clone, Serialize)]
pub struct ApplicationVerdict {
    pub name: String,
    #[serde(skip)]
    pub namespace: Option<String>,
    /// The LimitRanges and ResourceQuotas that it was judged against.
    #[serde(skip)]
    pub policy_names: Vec<String>,
    /// `None` in client mode, where Spark creates no driver pod.
    pub driver: Option<PodVerdict>,
    pub executor: ExecutorVerdict,
    /// The most severe first.
    pub findings: Vec<Finding>,
}

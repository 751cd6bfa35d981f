//! What `check` concludes. The serialised fields are its JSON output.

use serde::Serialize;

use super::{Amount, InputPlace, ValueSource};
use crate::model::{LimitSource, Role, label_enum};

label_enum!(Severity {
    /// A pod would be refused.
    Error = "error",
    Warning = "warning",
    /// An assumption that the verdict rests on.
    Note = "note",
});

label_enum!(Code {
    RequestAboveLimit = "request_above_limit",
    InvalidResources = "invalid_resources",
    LimitRangeMin = "limitrange_min",
    LimitRangeMax = "limitrange_max",
    LimitRangeRatio = "limitrange_ratio",
    LimitRangeConflict = "limitrange_conflict",
    QuotaRequires = "quota_requires",
    QuotaExceeded = "quota_exceeded",
    QuotaTooSmall = "quota_too_small",
    IgnoredSetting = "ignored_setting",
    TemplateNotRead = "template_not_read",
    SlotsAboveLimit = "slots_above_limit",
    SerialCollector = "serial_collector",
    UnboundedPendingPods = "unbounded_pending_pods",
    Assumption = "assumption",
});

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    pub role: Option<Role>,
    pub location: Option<InputPlace>,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self { severity, code, role: None, location: None, message: message.into(), fix: None }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn assumption(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, Code::Assumption, message)
    }

    pub fn of(self, role: impl Into<Option<Role>>) -> Self {
        Self { role: role.into(), ..self }
    }

    pub fn at(self, location: impl Into<Option<InputPlace>>) -> Self {
        Self { location: location.into(), ..self }
    }

    pub fn fix(self, fix: impl Into<Option<String>>) -> Self {
        Self { fix: fix.into(), ..self }
    }
}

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
    pub policies: Vec<String>,
    /// `None` in client mode, where Spark creates no driver pod.
    pub driver: Option<PodVerdict>,
    pub executor: ExecutorVerdict,
    /// The most severe first.
    pub findings: Vec<Finding>,
}

//! What `check` has to say about an application, and where each kind of finding is raised.

use serde::Serialize;

use crate::check::source::InputPlace;
use crate::model::{Role, label_enum};

label_enum!(Severity {
    /// A pod would be refused.
    Error = "error",
    /// Every pod is admitted, but something is unlikely to work as intended.
    Warning = "warning",
    /// An assumption that the verdict rests on.
    Note = "note",
});

label_enum!(Code {
    /// A request exceeds its limit, which is often a LimitRange's default. Raised in `judge/validation.rs`.
    RequestAboveLimit = "request_above_limit",
    /// Containers exceed the pod-level resources, or a resource such as a GPU has no limit equal to its request.
    /// Raised in `judge/validation.rs`.
    InvalidResources = "invalid_resources",
    /// A container or pod is below a LimitRange's `min`, or has no request. Raised in `judge/limit_range.rs`.
    LimitRangeMin = "limitrange_min",
    /// A container or pod is above a LimitRange's `max`, or has no limit. Raised in `judge/limit_range.rs`.
    LimitRangeMax = "limitrange_max",
    /// A limit is too many times its request, or one of the two is missing. Raised in `judge/limit_range.rs`.
    LimitRangeRatio = "limitrange_ratio",
    /// Two LimitRanges have different defaults, and either may be applied. Raised in `judge/warnings.rs`.
    LimitRangeConflict = "limitrange_conflict",
    /// A quota counts a request or limit that a container lacks. Raised in `judge/quota.rs`.
    QuotaRequires = "quota_requires",
    /// A quota has no room for the driver, or for one executor beside it. Raised in `judge/quota.rs`.
    QuotaExceeded = "quota_exceeded",
    /// A quota has room for only some of the executors. Raised in `judge/executor_count.rs`.
    QuotaTooSmall = "quota_too_small",
    /// Something that was written has no effect. Raised in:
    /// - `read/settings.rs`, for a misspelled Spark setting;
    /// - `read/inputs.rs`, for a setting behind a byte-order mark;
    /// - `read/pod.rs`, for a misspelled or misplaced field of a pod;
    /// - `read/operators/`, for a field that the operator drops or overrides;
    /// - `judge/warnings.rs`, for an amount in a pod template that Spark overwrites.
    IgnoredSetting = "ignored_setting",
    /// A setting names a pod template that was not found. Raised in `read/templates.rs`.
    TemplateNotRead = "template_not_read",
    /// An executor has more task slots than cores in its limit. Raised in `judge/cpu_limit.rs`.
    SlotsAboveLimit = "slots_above_limit",
    /// The limit is so low that the JVM picks its serial garbage collector. Raised in `judge/cpu_limit.rs`.
    SerialCollector = "serial_collector",
    /// Dynamic allocation may leave very many pods pending at once. Raised in `judge/executor_count.rs`.
    UnboundedPendingPods = "unbounded_pending_pods",
    /// A guess that the verdict rests on. Raised in:
    /// - `read/mod.rs`, when stdin is passed over;
    /// - `read/inputs.rs` and `read/policy_set.rs`, about the namespace;
    /// - `read/templates.rs`, when a template's role is guessed;
    /// - `judge/warnings.rs`, about the deploy mode, the master and PySpark's memory.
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

    pub fn for_role(self, role: impl Into<Option<Role>>) -> Self {
        Self { role: role.into(), ..self }
    }

    pub fn at(self, location: impl Into<Option<InputPlace>>) -> Self {
        Self { location: location.into(), ..self }
    }

    pub fn with_fix(self, fix: impl Into<Option<String>>) -> Self {
        Self { fix: fix.into(), ..self }
    }
}

//! What `check` has to say about an application, and where each kind of finding is raised.

use serde::Serialize;

use crate::check::source::{BadInput, InputPlace};
use crate::model::{Role, label_enum};

label_enum!(Severity {
    /// A pod would be refused or would fail at once, or some input is bad.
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
    /// The drivers of several applications leave a quota no room for their executors. Raised in `judge/deadlock.rs`.
    QuotaDeadlock = "quota_deadlock",
    /// A pod requests more than any node that it may use can allocate. Raised in `judge/nodes.rs`.
    NoNodeFits = "no_node_fits",
    /// Spark or the JVM refuses a combination of settings. Raised in `judge/start.rs`.
    FailsAtStart = "fails_at_start",
    /// The operator's schema or its webhook refuses the object itself. Raised in `read/operators/refusals.rs`.
    ManifestRefused = "manifest_refused",
    /// Something that was written has no effect. Raised in:
    /// - `read/settings.rs`, for a misspelled Spark setting;
    /// - `read/conf_file.rs`, for a file that Spark cannot read as it was saved;
    /// - `read/submit.rs`, for an option that never reaches spark-submit;
    /// - `read/pod.rs`, for a misspelled or misplaced field of a pod;
    /// - `read/operators/`, for a field that the operator drops or overrides;
    /// - `judge/warnings.rs`, for an amount in a pod template that Spark overwrites.
    IgnoredSetting = "ignored_setting",
    /// A map has the same key twice. Raised in `read/field.rs`.
    RepeatedKey = "repeated_key",
    /// A setting works only on YARN. Raised in `read/settings.rs` and `judge/warnings.rs`.
    YarnSetting = "yarn_setting",
    /// A setting names a pod template that was not found. Raised in `read/templates.rs`.
    TemplateNotRead = "template_not_read",
    /// An executor has more task slots than cores in its limit. Raised in `judge/cpu_limit.rs`.
    SlotsAboveLimit = "slots_above_limit",
    /// The limit is so low that the JVM picks its serial garbage collector. Raised in `judge/cpu_limit.rs`.
    SerialCollector = "serial_collector",
    /// Dynamic allocation may leave very many pods pending at once. Raised in `judge/executor_count.rs`.
    UnboundedPendingPods = "unbounded_pending_pods",
    /// Something about Spark was seen and not checked. Raised wherever a reader gives up.
    NotChecked = "not_checked",
    /// A policy had no part in any verdict. Raised in `read/policy_set.rs`, `read/other_kinds.rs` and `judge/quota.rs`.
    PolicyLeftOut = "policy_left_out",
    /// An application or a file could not be read, so it has no verdict.
    BadInput = "bad_input",
    /// Several properties files were taken together. Raised in `read/pairing.rs`.
    MergedFiles = "merged_files",
    /// A guess that the verdict rests on. Raised wherever one is made.
    Assumption = "assumption",
});

impl Code {
    /// The codes that a warning may have. Errors cannot be waived, and notes fail nothing.
    pub const WAIVABLE: &[Self] = &[
        Self::LimitRangeConflict,
        Self::QuotaTooSmall,
        Self::QuotaDeadlock,
        Self::NoNodeFits,
        Self::IgnoredSetting,
        Self::RepeatedKey,
        Self::YarnSetting,
        Self::TemplateNotRead,
        Self::SlotsAboveLimit,
        Self::SerialCollector,
        Self::UnboundedPendingPods,
        Self::NotChecked,
        Self::PolicyLeftOut,
    ];

    pub fn waivable(name: &str) -> Option<Self> {
        Self::WAIVABLE.iter().copied().find(|code| code.as_str() == name)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    pub role: Option<Role>,
    pub location: Option<InputPlace>,
    pub message: String,
    pub fix: Option<String>,
    /// A waived warning is still shown, but does not fail `--strict`.
    pub waived: bool,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self { severity, code, role: None, location: None, message: message.into(), fix: None, waived: false }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn assumption(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, Code::Assumption, message)
    }

    pub fn not_checked(place: &InputPlace, message: impl Into<String>, fix: &str) -> Self {
        Self::warning(Code::NotChecked, message).at(place.clone()).with_fix(fix.to_owned())
    }

    /// For stderr, where there is no room for a heading.
    pub fn as_line(&self) -> String {
        self.location.as_ref().map_or_else(|| self.message.clone(), |place| format!("{place}: {}", self.message))
    }

    pub fn waive_if_among(&mut self, codes: &[Code]) {
        self.waived |= self.severity == Severity::Warning && codes.contains(&self.code);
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

impl From<BadInput> for Finding {
    fn from(error: BadInput) -> Self {
        Self::new(Severity::Error, Code::BadInput, error.message).at(error.place)
    }
}

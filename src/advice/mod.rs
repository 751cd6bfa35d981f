//! Decides what to change. Each function takes plain evidence, and touches no file, clock or network.
//!
//! Commands gather the evidence and present the result. The alerts cannot call this code, so their advice is written
//! in PromQL, in `deploy/helm/throttlescope/files/alerting-rules.yaml`.

pub mod cause;
pub mod limit;
pub mod neighbours;
pub mod remarks;
pub mod waiting;

use serde::Serialize;

/// The one change that would save an application the most time.
#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    /// Absent when no single setting helps.
    pub setting: Option<String>,
    /// Absent when the setting should be removed.
    pub value: Option<String>,
    pub saving_seconds: Option<f64>,
    /// The saving is the most that the change can give, not what to expect.
    pub saving_is_upper_bound: bool,
    pub explanation: String,
}

impl Advice {
    fn saving_about(seconds: f64, explanation: &str) -> Self {
        Self { saving_is_upper_bound: false, ..Self::saving_at_most(Some(seconds), explanation) }
    }

    fn saving_at_most(saving_seconds: Option<f64>, explanation: &str) -> Self {
        let explanation = explanation.to_owned();
        Self { setting: None, value: None, saving_seconds, saving_is_upper_bound: true, explanation }
    }

    fn by_setting(self, setting: &str, value: impl ToString) -> Self {
        Self { setting: Some(setting.to_owned()), value: Some(value.to_string()), ..self }
    }

    fn by_removing(self, setting: &str) -> Self {
        Self { setting: Some(setting.to_owned()), value: None, ..self }
    }
}

fn round_up_to_tenth(cores: f64) -> f64 {
    // Without this, a sum such as 0.1 + 0.2 would be rounded up to 0.4.
    const FLOAT_ERROR: f64 = 1e-6;
    (cores * 10.0 - FLOAT_ERROR).ceil() / 10.0
}

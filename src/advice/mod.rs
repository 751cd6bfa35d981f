//! Decides what to change. Each function takes plain evidence, and touches no file, clock or network.
//!
//! [`proposal`] works out every number. [`limit`], [`neighbours`] and [`waiting`] say which setting takes it and what
//! that saves. Commands gather the evidence and present the result; the alerts print what [`alert`] has the agent
//! export.

pub mod alert;
pub mod cause;
pub mod limit;
pub mod neighbours;
pub mod proposal;
pub mod remarks;
pub mod waiting;

use serde::Serialize;

use crate::model::DelaySeconds;

/// The wall time that a run lost through one of its roles.
#[derive(Debug, Clone, Copy)]
pub struct RoleLoss {
    pub delays: DelaySeconds,
    /// How long the run would have taken with no limit on any role.
    pub unbounded_seconds: f64,
}

/// One change, and what it would save.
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
    /// What to do and why, with no word of the saving.
    pub fn sentence(&self) -> String {
        match (&self.setting, &self.value) {
            (Some(setting), Some(value)) => format!("Set {setting}={value}. {}", self.explanation),
            (Some(setting), None) => format!("Remove {setting}. {}", self.explanation),
            (None, _) => self.explanation.clone(),
        }
    }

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

/// Without this, a sum such as 0.1 + 0.2 would be rounded up to 0.4.
const FLOAT_ERROR: f64 = 1e-6;

fn round_up_to_tenth(cores: f64) -> f64 {
    (cores * 10.0 - FLOAT_ERROR).ceil() / 10.0
}

fn round_down_to_tenth(cores: f64) -> f64 {
    (cores * 10.0 + FLOAT_ERROR).floor() / 10.0
}

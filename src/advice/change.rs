//! A proposal beside what it would replace, as the JSON of `report` and `recommend` has it.

use serde::Serialize;

use crate::model::CpuSettings;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct SettingsChange {
    pub request_cores: CoresChange,
    /// `None` is no limit.
    pub limit_cores: CoresChange,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct CoresChange {
    pub current: Option<f64>,
    pub proposed: Option<f64>,
}

impl SettingsChange {
    pub fn new(current: CpuSettings, proposed: CpuSettings) -> Self {
        Self {
            request_cores: CoresChange { current: current.request_cores, proposed: proposed.request_cores },
            limit_cores: CoresChange { current: current.limit_cores, proposed: proposed.limit_cores },
        }
    }

    pub fn current(&self) -> CpuSettings {
        CpuSettings { request_cores: self.request_cores.current, limit_cores: self.limit_cores.current }
    }

    pub fn proposed(&self) -> CpuSettings {
        CpuSettings { request_cores: self.request_cores.proposed, limit_cores: self.limit_cores.proposed }
    }

    pub fn is_any(&self) -> bool {
        self.current() != self.proposed()
    }
}

impl CoresChange {
    /// `None` when it stays as it is.
    pub fn new_value(self) -> Option<f64> {
        self.proposed.filter(|_| self.proposed != self.current)
    }
}

//! A role's CPU settings, and what holds them in. Everything is for one container.

use serde::{Deserialize, Serialize};

use super::{LimitSource, label_enum};
use crate::math::{known_max, known_min};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct CpuSettings {
    pub request_cores: Option<f64>,
    /// Absent when unbounded.
    pub limit_cores: Option<f64>,
}

/// A limit as a pod declares it, or as the kernel enforces it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CpuLimit {
    /// [`LimitSource::None`] says that there is no limit.
    pub source: LimitSource,
    /// Absent when there is none, and when its size is not known.
    pub cores: Option<f64>,
}

/// What is known of the settings that would be admitted and scheduled. A bound that is not known is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CpuBounds {
    pub min_request_cores: Option<f64>,
    pub max_request_cores: Option<f64>,
    pub max_limit_cores: Option<f64>,
    /// How many times its request a limit may be.
    pub max_limit_ratio: Option<f64>,
    /// The limit of a container that states none.
    pub default_limit_cores: Option<f64>,
}

impl CpuBounds {
    /// The bounds that satisfy both.
    pub fn and(self, other: Self) -> Self {
        Self {
            min_request_cores: known_max([self.min_request_cores, other.min_request_cores]),
            max_request_cores: known_min([self.max_request_cores, other.max_request_cores]),
            max_limit_cores: known_min([self.max_limit_cores, other.max_limit_cores]),
            max_limit_ratio: known_min([self.max_limit_ratio, other.max_limit_ratio]),
            default_limit_cores: known_min([self.default_limit_cores, other.default_limit_cores]),
        }
    }

    /// Whether a container that states no limit would be admitted, and stay without one.
    pub fn allow_no_limit(&self) -> bool {
        self.max_limit_cores.or(self.max_limit_ratio).or(self.default_limit_cores).is_none()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn get_mut(&mut self, bound: Bound) -> &mut Option<f64> {
        match bound {
            Bound::MinRequest => &mut self.min_request_cores,
            Bound::MaxRequest => &mut self.max_request_cores,
            Bound::MaxLimit => &mut self.max_limit_cores,
            Bound::MaxLimitRatio => &mut self.max_limit_ratio,
            Bound::DefaultLimit => &mut self.default_limit_cores,
        }
    }
}

label_enum!(
    /// Names each field of [`CpuBounds`] in Prometheus.
    Bound {
        MinRequest = "min_request_cores",
        MaxRequest = "max_request_cores",
        MaxLimit = "max_limit_cores",
        MaxLimitRatio = "max_limit_ratio",
        DefaultLimit = "default_limit_cores",
    }
);

label_enum!(
    /// The kinds of object in which a Spark application's settings are written.
    Operator {
        Kubeflow = "kubeflow",
        /// Kubeflow's ScheduledSparkApplication.
        KubeflowSchedule = "kubeflow-schedule",
        Apache = "apache",
        Radanalytics = "radanalytics",
    }
);

/// The object from which an operator started a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OperatorObject {
    pub operator: Operator,
    pub name: String,
}

//! What Prometheus holds about applications over a window. Times are Unix seconds, and unknown is `None`.

use crate::model::{LimitSource, Manager, Role};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub end: f64,
    pub seconds: u64,
}

impl Window {
    pub fn start(self) -> f64 {
        self.end - self.seconds as f64
    }
}

#[derive(Debug, Default)]
pub struct History {
    pub applications: Vec<Application>,
    /// Why the data may be incomplete.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Application {
    pub id: String,
    pub name: String,
    pub namespace: String,
    pub manager: Option<Manager>,
    pub observations: Vec<Observation>,
    pub waiting: Option<Waiting>,
    pub recorded: Option<Recorded>,
}

/// One container as one run of an agent saw it, cut to the window.
#[derive(Debug, Clone)]
pub struct Observation {
    pub role: Role,
    pub limit_source: Option<LimitSource>,
    pub default_profile: bool,
    pub started: Option<f64>,
    /// The observation covers `seconds` up to this moment.
    pub until: f64,
    pub seconds: f64,
    pub ended: bool,
    pub delays: Delays,
    pub usage_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    pub request_cores: Option<f64>,
    pub executor_cores: Option<f64>,
    pub recommended_limit_cores: Option<f64>,
    pub thread_cpu_seconds: Option<f64>,
    pub jit_and_gc_cpu_seconds: Option<f64>,
}

/// Seconds of delay, under each of the agent's estimates.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Delays {
    pub limit: Option<f64>,
    pub contention: Option<f64>,
    pub capped: Option<f64>,
    /// At each of [`crate::model::LIMIT_FACTORS`].
    pub whatif: [Option<f64>; 3],
}

/// The application's wall time as the recording rules have it, where they are installed.
#[derive(Debug, Clone, Copy)]
pub struct Recorded {
    pub seconds: f64,
    pub delays: Delays,
}

/// What `cluster` saw. Waits are summed over executors.
#[derive(Debug, Default, Clone)]
pub struct Waiting {
    pub scheduling_seconds: f64,
    pub starting_seconds: f64,
    /// The most executors that were seen in one phase.
    pub executors: Option<f64>,
    /// The reason for which executors were pending in the most scrapes.
    pub reason: Option<String>,
}

//! Points in time, as the API server writes them.

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;

/// Kept as text until it is needed, so that a malformed time is merely unknown and the object is still read.
#[derive(Default, Deserialize)]
pub struct ApiTime(Option<String>);

impl ApiTime {
    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub fn unix_seconds(&self) -> Option<f64> {
        let timestamp: Timestamp = self.0.as_deref()?.parse().ok()?;
        let seconds = timestamp.as_duration().as_secs_f64();
        // Runtimes report a container that never started as started in 1970.
        (seconds > 0.0).then_some(seconds)
    }
}

//! The pages that the `cluster` command serves.

use super::metrics;
use super::sampler::ClusterSampler;
use crate::host;
use crate::http::server::Site;

pub struct ClusterSite {
    pub sampler: ClusterSampler,
}

impl Site for ClusterSite {
    fn title(&self) -> &str {
        "throttlescope cluster"
    }

    fn metrics(&self) -> Result<Vec<u8>, String> {
        let snapshot = self.sampler.latest()?;
        Ok(metrics::page(&snapshot, host::own_usage()))
    }

    fn health(&self) -> Result<(), String> {
        self.sampler.latest()?;
        Ok(())
    }

    fn readiness(&self) -> Result<(), String> {
        self.health()?;
        if !self.sampler.has_listed_pods() {
            return Err("pods have not been listed yet; the log says why".to_owned());
        }
        Ok(())
    }
}

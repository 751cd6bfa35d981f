//! Where an application's tasks run, which its master decides.

use super::Result;
use super::values::invalid;
use crate::check::source::{ValueSource, has_placeholder};
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Submission, WrittenSetting};

#[derive(Debug, Clone)]
pub enum TaskHome {
    /// Also for a job on YARN, which is checked as it would run after its move.
    ExecutorPods,
    /// `threads` is `None` for `local[*]`, which takes as many as the JVM sees CPUs.
    Driver { threads: Option<u64>, source: ValueSource },
    /// A standalone or Mesos cluster, or a Spark Connect server, whose pods are there already.
    OtherCluster { source: ValueSource },
}

impl TaskHome {
    pub fn from_submission(submission: &Submission) -> Result<Self> {
        let driver_master =
            submission.settings.get(&SparkKey::DriverMaster).filter(|master| master.value.starts_with("local"));
        let master = submission.settings.get(&SparkKey::Master).filter(|_| !submits_to_kubernetes(submission));
        let Some(master) = master.or(driver_master) else { return Ok(Self::ExecutorPods) };
        let source = master.source.clone();
        if master.value.starts_with("local") {
            Ok(Self::Driver { threads: local_threads(master)?, source })
        } else if ["spark://", "mesos://", "sc://"].iter().any(|scheme| master.value.starts_with(scheme)) {
            Ok(Self::OtherCluster { source })
        } else {
            // A URL may hold a password, so the value is not quoted.
            let place = source.place.clone().unwrap_or_else(|| crate::check::source::InputPlace::named("defaults"));
            Err(place.error(format!("{} must be yarn, or start with k8s://, spark:// or local", source.name)))
        }
    }
}

/// Also true of a job that is checked as if it did: one on YARN, or one whose master is not known.
pub fn submits_to_kubernetes(submission: &Submission) -> bool {
    submission.value(SparkKey::Master).is_none_or(|master| {
        master.starts_with("k8s")
            || master.starts_with("yarn")
            || master.starts_with(['$', '{']) && has_placeholder(master)
    })
}

/// Reads `local`, `local[4]`, `local[*]` and `local[4, 2]`, whose second number counts a task's attempts.
fn local_threads(master: &WrittenSetting) -> Result<Option<u64>> {
    let inside = master.value.strip_prefix("local[").and_then(|rest| rest.strip_suffix(']'));
    match inside.and_then(|inside| inside.split(',').next()).map(str::trim) {
        None if master.value == "local" => Ok(Some(1)),
        Some("*") => Ok(None),
        threads => match threads.and_then(|text| text.parse::<u32>().ok()).filter(|count| *count > 0) {
            Some(count) => Ok(Some(count.into())),
            None => Err(invalid(master, "expected local, local[N] or local[*]")),
        },
    }
}

//! Where an application's tasks run, which its master decides.

use super::Result;
use crate::check::source::{BadInput, ValueSource, has_placeholder};
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Submission, WrittenSetting};

#[derive(Debug, Clone)]
pub enum TaskHome {
    /// Also for a job on YARN, which is checked as it would run after its move.
    ExecutorPods,
    /// `threads` is `None` for `local[*]`, which takes as many as the JVM sees CPUs.
    Driver { threads: Option<u64>, source: ValueSource },
    /// `local-cluster`, whose executors are processes beside the driver.
    LocalCluster { source: ValueSource },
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
        if master.value.starts_with("local-cluster") {
            check_local_cluster(master)?;
            Ok(Self::LocalCluster { source })
        } else if master.value.starts_with("local") {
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
    let threads = match arguments_of(master, "local")[..] {
        _ if master.value == "local" => "1",
        [threads] => threads,
        [threads, attempts] if count(attempts).is_some() || has_placeholder(attempts) => threads,
        _ => "",
    };
    if threads == "*" {
        return Ok(None);
    }
    count(threads).map(Some).ok_or_else(|| malformed(master, "local, local[N] or local[*]"))
}

fn check_local_cluster(master: &WrittenSetting) -> Result<()> {
    let arguments = arguments_of(master, "local-cluster");
    let is_valid = arguments.len() == 3 && arguments.iter().all(|text| count(text).is_some() || has_placeholder(text));
    is_valid.then_some(()).ok_or_else(|| malformed(master, "local-cluster[WORKERS,CORES,MIB]"))
}

/// What stands between the commas of `NAME[…]`. Empty if the master has another form.
fn arguments_of<'a>(master: &'a WrittenSetting, name: &str) -> Vec<&'a str> {
    let inside = master.value.strip_prefix(name).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
    inside.into_iter().flat_map(|inside| inside.split(',')).map(str::trim).collect()
}

fn count(text: &str) -> Option<u64> {
    text.parse::<u32>().ok().filter(|count| *count > 0).map(u64::from)
}

fn malformed(master: &WrittenSetting, expected: &str) -> BadInput {
    master.source.invalid(&master.value, format!("expected {expected}"))
}

//! What to do about time lost to other work on the node.

use super::{Advice, round_up_to_tenth};
use crate::math::{known_max, ratio};
use crate::model::{Manager, Role};

const YARN_CALCULATOR: &str = "yarn.scheduler.capacity.resource-calculator";
const CALCULATOR_THAT_COUNTS_CPU: &str = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";

/// Describes the container that lost most to its neighbours.
pub struct ContentionEvidence {
    pub manager: Option<Manager>,
    pub role: Role,
    /// The application's wall time that this container's role lost to neighbours.
    pub role_delay_seconds: Option<f64>,
    pub has_default_profile: bool,
    pub observed_seconds: f64,
    pub container_delay_seconds: f64,
    pub usage_cores: Option<f64>,
    pub request_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    pub executor_cores: Option<f64>,
}

/// A busy node shares CPU in proportion to requests, so the request should cover what the container would use.
pub fn advise(evidence: &ContentionEvidence) -> Advice {
    let advice = |why: &str| Advice::saving_at_most(evidence.role_delay_seconds, why);
    let requests_too_few_cores =
        evidence.request_cores.zip(evidence.executor_cores).is_some_and(|(requested, needed)| requested < needed);
    match (evidence.manager, new_request_cores(evidence)) {
        (Some(Manager::Kubernetes), Some(cores)) if evidence.has_default_profile => {
            advice("Busy nodes share CPU in proportion to requests, and this one is below what the job would use.")
                .by_setting(&format!("spark.kubernetes.{}.request.cores", evidence.role.as_str()), cores)
        }
        (Some(Manager::Yarn), _) if requests_too_few_cores => {
            advice("YARN granted fewer vcores than Spark runs tasks.")
                .by_setting(YARN_CALCULATOR, CALCULATOR_THAT_COUNTS_CPU)
        }
        _ => advice("Run it on less busy nodes, or make its neighbours request the CPU that they use."),
    }
}

/// The usage on a quiet node or Spark's cores, whichever is more. `None` unless that is above the present request.
fn new_request_cores(evidence: &ContentionEvidence) -> Option<f64> {
    let cpu_seconds = evidence.usage_cores.map(|cores| cores * evidence.observed_seconds);
    let quiet_seconds = evidence.observed_seconds - evidence.container_delay_seconds;
    let quiet_usage_cores = cpu_seconds.and_then(|cpu_seconds| ratio(cpu_seconds, quiet_seconds));
    let wanted_cores = known_max([quiet_usage_cores.map(round_up_to_tenth), evidence.executor_cores])?;
    // Kubernetes refuses a request above the limit.
    let cores = evidence.limit_cores.map_or(wanted_cores, |limit| wanted_cores.min(limit));
    (cores > evidence.request_cores?).then_some(cores)
}

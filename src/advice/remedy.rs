//! Says which setting takes a proposed number, or what else would help where none does. No explanation holds a
//! number of cores, because the agent exports it as a label.

use serde::Serialize;

use super::change::SettingsChange;
use super::limit;
use super::loss::{Cause, recent};
use super::request::{RequestBasis, is_starved};
use super::role_runs::RoleRuns;
use super::thresholds::THRESHOLDS;
use crate::math::median;
use crate::model::{CpuSettings, LimitSource, Manager, Role};

const LIMIT_RANGE_DEFAULT: &str = "LimitRange spec.limits[].default.cpu";
const POD_LIMIT: &str = "pod template spec.resources.limits.cpu";
const OWN_POD_LIMIT: &str = "the driver pod's resources.limits.cpu";
const YARN_STRICT_MODE: &str = "yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage";
const YARN_NODE_CAP: &str = "yarn.nodemanager.resource.percentage-physical-cpu-limit";
const YARN_CALCULATOR: &str = "yarn.scheduler.capacity.resource-calculator";
const CALCULATOR_THAT_COUNTS_CPU: &str = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
const NO_ROOM: &str = "Its nodes or its quota have no room for the request that it needs: run fewer executors with a larger one, or add nodes.";
const ASK_FOR_MORE: &str =
    "Ask for a higher max in its LimitRange or a larger quota, or run fewer tasks on each executor.";
const UPPER_BOUND: &str =
    "The loss is an upper bound, because the agent has neither PSI nor sight of the threads, which takes hostPID.";

/// The numbers for one role.
pub struct Proposal {
    pub change: SettingsChange,
    /// What it would be without the bounds.
    pub wanted: CpuSettings,
    pub request_basis: RequestBasis,
    pub remove_limit_instead: bool,
}

/// One change, and what it would save in a run.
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
    /// `Neither` if it saves no time.
    #[serde(skip)]
    pub cause: Cause,
    /// The value, if it is the proposal's.
    #[serde(skip)]
    pub cores: Option<f64>,
    /// The proposal's flags for Spark are all that it takes, and there is no more to say.
    #[serde(skip)]
    pub is_plain: bool,
}

impl Advice {
    pub(super) fn new(cause: Cause, explanation: &str) -> Self {
        Self {
            setting: None,
            value: None,
            saving_seconds: None,
            saving_is_upper_bound: matches!(cause, Cause::Neighbours | Cause::Waiting),
            explanation: explanation.to_owned(),
            cause,
            cores: None,
            is_plain: false,
        }
    }

    /// What to do and why, with no word of the saving.
    pub fn sentence(&self) -> String {
        match (&self.setting, &self.value) {
            (Some(setting), Some(value)) => format!("Set {setting}={value}. {}", self.explanation),
            (Some(setting), None) => format!("Remove {setting}. {}", self.explanation),
            (None, _) => self.explanation.clone(),
        }
    }

    fn by_setting(self, setting: &str, value: impl ToString) -> Self {
        Self { setting: Some(setting.to_owned()), value: Some(value.to_string()), ..self }
    }

    fn by_cores(self, setting: &str, cores: f64, remark: Option<&str>) -> Self {
        let explanation = Vec::from_iter([self.explanation.as_str()].into_iter().chain(remark)).join(" ");
        let is_plain = remark.is_none() && setting.starts_with("spark.");
        Self { explanation, cores: Some(cores), is_plain, ..self.by_setting(setting, cores) }
    }
}

/// The setting to change depends on where the limit came from.
pub fn for_limit(role: &RoleRuns, proposal: &Proposal) -> Option<Advice> {
    let (kind, new_cores) = (role.latest.kind, proposal.change.limit_cores.new_value());
    let is_held_back = proposal.change.limit_cores.proposed < proposal.wanted.limit_cores;
    if !(role.is_throttled() || new_cores.is_some() || is_held_back && role.job.planned.is_some()) {
        return None;
    }
    let is_upper_bound = role.in_each(&role.runs.current).iter().any(|each| each.losses.limit_is_upper_bound);
    let advice = |why: &str| match is_upper_bound {
        true => Advice { saving_is_upper_bound: true, ..Advice::new(Cause::Limit, &format!("{why} {UPPER_BOUND}")) },
        false => Advice::new(Cause::Limit, why),
    };
    let remark = match (is_held_back, proposal.remove_limit_instead && role.job.planned.is_none()) {
        (true, _) => Some(format!("The job could use more, but the namespace allows no more. {ASK_FOR_MORE}")),
        (_, true) => Some("Removing the limit is better than raising it, unless a quota requires one.".to_owned()),
        _ => None,
    };
    let raise_or_remove = |setting: &str, why: &str| match new_cores {
        Some(cores) => advice(why).by_cores(setting, cores, remark.as_deref()),
        None if is_held_back => {
            advice(&format!("The limit is already the most that the namespace allows. {ASK_FOR_MORE}"))
        }
        None if role.bounds.max_limit_cores.or(role.bounds.max_limit_ratio).is_some() => advice(
            "Its bursts need more than can be measured. Raise the limit as far as the namespace allows, or run fewer \
             tasks on each executor.",
        ),
        None => Advice { setting: Some(setting.to_owned()), ..advice(why) },
    };
    let spark_limit = format!("spark.kubernetes.{}.limit.cores", kind.role.as_str());
    // A limit that rises only to stay above the request is the declared one, even under a parent cgroup's quota.
    let source = if new_cores.is_some() { role.latest.limit().map(|limit| limit.source) } else { role.limit_source() };
    Some(match source {
        _ if role.job.planned.is_some() => raise_or_remove(&spark_limit, "A lower limit may slow it."),
        Some(LimitSource::Spec | LimitSource::LimitRange | LimitSource::Policy) if kind.client_mode => {
            raise_or_remove(OWN_POD_LIMIT, "In client mode, Spark's settings do not make the driver's pod.")
        }
        Some(LimitSource::LimitRange) if !kind.has_default_profile => raise_or_remove(
            LIMIT_RANGE_DEFAULT,
            "The limit is the namespace's default. Spark sets no limit for a custom resource profile.",
        ),
        Some(LimitSource::Spec | LimitSource::Policy) if !kind.has_default_profile => {
            advice("Spark sets no limit for a custom resource profile, so change the webhook that added this one.")
        }
        Some(LimitSource::Spec) => {
            raise_or_remove(&spark_limit, "The limit is in the pod's spec, from Spark or a template.")
        }
        Some(LimitSource::LimitRange) => {
            // A Spark setting can replace the namespace's default, but cannot remove it.
            let setting = if new_cores.is_some() { &spark_limit } else { LIMIT_RANGE_DEFAULT };
            let why = match role.bounds.default_limit_cores {
                Some(_) => "The limit is the default of the namespace's LimitRange.",
                None => "The limit is the default of the namespace's LimitRange. A new one must stay within its max.",
            };
            raise_or_remove(setting, why)
        }
        Some(LimitSource::Policy) => raise_or_remove(
            &spark_limit,
            "The admission policy raised the limit, but not enough. Generating the policy again also raises it.",
        ),
        Some(LimitSource::Pod) => raise_or_remove(POD_LIMIT, "The limit is the whole pod's, which sidecars share."),
        Some(LimitSource::Yarn) => advice("YARN's strict mode caps each container at the vcores it was granted.")
            .by_setting(YARN_STRICT_MODE, false),
        Some(LimitSource::Ancestor) if role.runs.latest.manager == Some(Manager::Yarn) => {
            advice("All of YARN's containers share one cap.").by_setting(YARN_NODE_CAP, 100)
        }
        Some(LimitSource::Ancestor) => {
            advice("Raise the quota of the parent cgroup, such as a systemd unit's CPUQuota; no Spark setting helps.")
        }
        Some(LimitSource::None) => advice(
            "The pod declares no limit, so something on its node sets its quota. Exempt it there; no Spark setting helps.",
        ),
        None => advice("Raise or remove the CPU limit. Prometheus does not hold where it came from."),
    })
}

pub fn for_request(role: &RoleRuns, proposal: &Proposal) -> Option<Advice> {
    let (request, setting) =
        (proposal.change.request_cores, format!("spark.kubernetes.{}.request.cores", role.latest.kind.role.as_str()));
    let against_neighbours = |why: &str| Advice::new(Cause::Neighbours, why);
    let is_held_back = request.proposed < proposal.wanted.request_cores;
    let is_on_too_few_vcores = role.runs.latest.manager == Some(Manager::Yarn)
        && request.current.is_some()
        && request.current < role.latest.spark_cores;
    Some(match request.new_value() {
        Some(cores) if request.proposed == role.settings.request_cores => {
            Advice::new(Cause::Neither, "That is what it has run with, as far as the namespace allows.")
                .by_cores(&setting, cores, None)
        }
        Some(cores) if request.proposed < role.settings.request_cores => {
            Advice::new(Cause::Neither, "Even its heaviest run needs no more.").by_cores(&setting, cores, None)
        }
        Some(cores) if proposal.wanted.request_cores <= role.settings.request_cores => {
            Advice::new(Cause::Neither, "The namespace's LimitRange allows the new limit only with this request.")
                .by_cores(&setting, cores, None)
        }
        Some(cores) => {
            let goes_back = matches!(proposal.request_basis, RequestBasis::EarlierRequest)
                .then_some("It has been starved since its request was lowered, so the earlier one is proposed.");
            against_neighbours(
                "Busy nodes share CPU in proportion to requests, and this one is below what the job would use.",
            )
            .by_cores(&setting, cores, is_held_back.then_some(NO_ROOM).or(goes_back))
        }
        None if is_held_back => against_neighbours(NO_ROOM),
        None if !role.accounts_for(Cause::Neighbours) => return None,
        None if is_on_too_few_vcores => against_neighbours("YARN granted fewer vcores than Spark runs tasks.")
            .by_setting(YARN_CALCULATOR, CALCULATOR_THAT_COUNTS_CPU),
        None if is_starved(role, &role.runs.current) => {
            against_neighbours("Run it on less busy nodes, or make its neighbours request the CPU that they use.")
        }
        None => against_neighbours(
            "Run it on less busy nodes. Its usual run loses too little to be worth a larger request.",
        ),
    })
}

/// What the proposal's numbers leave unsaid.
pub fn notes(role: &RoleRuns, proposal: &Proposal, advice: &[Advice]) -> Vec<String> {
    let (name, change) = (role.latest.kind.role.as_str(), proposal.change);
    let whose = if role.latest.kind.role == Role::Driver { "For the driver: " } else { "" };
    let remedies = advice.iter().filter(|advice| !advice.is_plain);
    let mut notes: Vec<_> = remedies.map(|advice| format!("{whose}{}", advice.sentence())).collect();
    if let Some(cores) = limit::needed_cores(role).filter(|&cores| Some(cores) > change.limit_cores.proposed)
        && advice.iter().any(|advice| advice.cause == Cause::Limit)
    {
        notes.push(format!("The {name} could use {cores} cores."));
    }
    let request = change.request_cores;
    if request.proposed < request.current && change.limit_cores.proposed.is_none() {
        notes.push(format!("Java before 11.0.17 and 17.0.5 takes the {name}'s CPU count from its request."));
    }
    let usual_cores = median(role.in_each(recent(&role.runs.current)).iter().filter_map(|each| each.mean_demand_cores));
    let seems_oversized = usual_cores.is_some_and(|cores| Some(2.0 * cores) < request.current);
    if seems_oversized
        && request.new_value().is_none()
        && role.has_settable_request()
        && role.latest.kind.role == Role::Executor
    {
        let could_be_lower =
            proposal.wanted.request_cores.map(|cores| THRESHOLDS.least_request_factor * cores) <= request.current;
        let why = match proposal.request_basis {
            RequestBasis::Kept(why) => why,
            RequestBasis::HeaviestRun if could_be_lower => "the namespace's LimitRange allows no less",
            RequestBasis::HeaviestRun => "its heaviest run or its bursts may need it",
            RequestBasis::Demand | RequestBasis::EarlierRequest => return notes,
        };
        notes.push(format!("The {name} usually needs under half of its request, which stays because {why}."));
    }
    notes
}

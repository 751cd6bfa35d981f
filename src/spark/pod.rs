//! Recognises a driver or executor pod, and the one container in it that runs Spark.

use super::{DriverLink, application_run, job_from_annotation, job_from_labels, job_name, normalise_name};
use crate::model::{JobName, Operator, OperatorObject, Pod, PodContainer, PodKey, Role};

/// From the most stable across runs to the least. Kubeflow names each run of a schedule anew.
pub const NAME_LABELS: &[PodKey] = &[
    PodKey::KubeflowSchedule,
    PodKey::KubeflowApp,
    PodKey::ApacheApp,
    PodKey::RadanalyticsApp,
    PodKey::RadanalyticsAppLowercase,
    PodKey::SparkAppName,
];
/// For pods that only `--selector` picked. On Spark's own pods these tend to name a platform, not a job.
const GENERIC_NAME_LABELS: &[PodKey] = &[PodKey::ApacheCluster, PodKey::AppName, PodKey::LegacyAppName];
const OPERATOR_LABELS: &[PodKey] = &[PodKey::KubeflowApp, PodKey::ApacheApp];
/// A schedule comes first, because it makes each run's SparkApplication anew from its own template.
const OBJECT_NAME_LABELS: &[(PodKey, Operator)] = &[
    (PodKey::KubeflowSchedule, Operator::KubeflowSchedule),
    (PodKey::KubeflowApp, Operator::Kubeflow),
    (PodKey::ApacheApp, Operator::Apache),
    (PodKey::RadanalyticsApp, Operator::Radanalytics),
    (PodKey::RadanalyticsAppLowercase, Operator::Radanalytics),
];
const QUEUE_KEYS: &[PodKey] = &[PodKey::YunikornQueue, PodKey::VolcanoQueue, PodKey::KueueQueue];
const PLACEHOLDER_KEYS: &[PodKey] = &[PodKey::Placeholder, PodKey::OlderPlaceholder, PodKey::LegacyPlaceholder];
const INJECTED_SIDECARS: &[&str] = &["istio-proxy", "linkerd-proxy", "vault-agent", "emr-container-fluentd"];
/// What a StatefulSet's executors carry until the driver gives each an id.
const UNASSIGNED_ID: &str = "EXECID";

/// A pod that is known to be a driver or an executor.
pub struct RecognisedPod<'a> {
    pub pod: &'a Pod,
    /// The container that runs Spark, as opposed to its sidecars.
    pub container: &'a PodContainer,
    pub role: Role,
}

impl<'a> RecognisedPod<'a> {
    /// `selected` says that the user's selector matched the pod, so it counts even without Spark's labels.
    pub fn recognise(pod: &'a Pod, selected: bool) -> Option<Self> {
        let labelled = labelled_role(pod);
        if is_placeholder(pod) || (labelled.is_none() && !selected) {
            return None;
        }
        let container = spark_container(pod)?;
        let role = labelled.or(role_by_env(container)).or(role_by_name(container)).unwrap_or(Role::Executor);
        Some(Self { pod, container, role })
    }

    /// The pod as a driver, if it could be one. Whether it is one is for executors to say.
    pub fn as_driver(pod: &'a Pod) -> Option<Self> {
        let container = spark_container(pod)?;
        let is_executor = labelled_role(pod).or(role_by_env(container)) == Some(Role::Executor);
        (!is_executor && !is_placeholder(pod)).then_some(Self { pod, container, role: Role::Driver })
    }

    pub fn is_labelled_driver(&self) -> bool {
        labelled_role(self.pod) == Some(Role::Driver)
    }

    /// Whether it is labelled as a driver, with the id that this executor has.
    pub fn is_labelled_driver_of(&self, link: &DriverLink) -> bool {
        self.declared_id() == Some(&link.application_id) && self.is_labelled_driver()
    }

    /// Whether `spark-submit` or an operator made this driver's pod, as opposed to someone labelling their own.
    pub fn is_submitted_driver(&self) -> bool {
        let is_submitted =
            self.container.env.has(PodKey::EnvDriverAddress) || self.pod.labels.first_of(OPERATOR_LABELS).is_some();
        is_submitted && self.is_labelled_driver() && self.declared_id().is_some()
    }

    /// The application's id, if the pod states one.
    pub fn declared_id(&self) -> Option<&'a str> {
        self.pod
            .labels
            .get(PodKey::SparkAppId)
            .or(self.container.env.get(PodKey::EnvAppId))
            .or(self.pod.labels.get(PodKey::EmrJobId))
    }

    pub fn application_id(&self) -> &'a str {
        self.declared_id().unwrap_or(&self.pod.name)
    }

    /// The run as far as this pod alone tells. A driver's executors, once seen, know better.
    pub fn application_run(&self) -> String {
        let driver_pod_uid = match self.role {
            Role::Executor => self.pod.owner_pod_uid.as_deref(),
            // A driver that someone labelled with an id does not own its executors unless they arranged that too.
            Role::Driver if self.declared_id().is_some() && !self.is_submitted_driver() => None,
            Role::Driver => Some(self.pod.uid.as_str()),
        };
        application_run(&self.pod.namespace, self.application_id(), driver_pod_uid)
    }

    /// The job that its annotation or its labels say it belongs to.
    pub fn declared_job(&self) -> Option<JobName> {
        let annotated = self.pod.annotations.get(PodKey::JobName).and_then(job_from_annotation);
        annotated.or_else(|| job_from_labels(&self.pod.job_labels))
    }

    pub fn job(&self) -> JobName {
        let guess =
            || JobName { name: job_name(&self.application_name(), self.application_id()), ..JobName::default() };
        self.declared_job().unwrap_or_else(guess)
    }

    pub fn alerts_muted(&self) -> bool {
        self.pod.annotations.get(PodKey::Alerts).is_some_and(|value| value.trim().eq_ignore_ascii_case("false"))
    }

    pub fn application_name(&self) -> String {
        let generic = if self.pod.labels.has(PodKey::SparkAppId) { &[] } else { GENERIC_NAME_LABELS };
        let labels = NAME_LABELS.iter().chain(generic).filter_map(|key| self.pod.labels.get(*key));
        labels.chain([self.application_id()]).map(normalise_name).find(|name| !name.is_empty()).unwrap_or_default()
    }

    pub fn executor_id(&self) -> &'a str {
        if self.role == Role::Driver {
            return "driver";
        }
        let ids = [self.pod.labels.get(PodKey::SparkExecutorId), self.container.env.get(PodKey::EnvExecutorId)];
        ids.into_iter().flatten().find(|id| *id != UNASSIGNED_ID).unwrap_or(&self.pod.name)
    }

    pub fn operator_object(&self) -> Option<OperatorObject> {
        OBJECT_NAME_LABELS
            .iter()
            .find_map(|&(key, operator)| Some(OperatorObject { operator, name: self.pod.labels.get(key)?.to_owned() }))
    }

    /// Empty for drivers, and before Spark 3.1.
    pub fn resource_profile(&self) -> &'a str {
        let label = self.pod.labels.get(PodKey::SparkResourceProfile);
        label.or(self.container.env.get(PodKey::EnvResourceProfile)).unwrap_or_default()
    }

    pub fn queue(&self) -> &'a str {
        let Pod { labels, annotations, scheduler, .. } = self.pod;
        // YuniKorn's old label is just `queue`, which may mean anything under another scheduler.
        let legacy = labels.get(PodKey::LegacyQueue).filter(|_| scheduler.contains("yunikorn"));
        labels.first_of(QUEUE_KEYS).or(annotations.first_of(QUEUE_KEYS)).or(legacy).unwrap_or_default()
    }

    pub fn executor_cores(&self) -> Option<f64> {
        let cores: u32 = self.container.env.get(PodKey::EnvExecutorCores)?.trim().parse().ok()?;
        (self.role == Role::Executor && cores > 0).then_some(cores.into())
    }
}

fn labelled_role(pod: &Pod) -> Option<Role> {
    let label = pod.labels.first_of(&[PodKey::SparkRole, PodKey::EmrComponent])?;
    Role::ALL.iter().copied().find(|role| role.as_str() == label)
}

/// YuniKorn reserves room for a gang with idle pods, which can carry Spark's labels.
fn is_placeholder(pod: &Pod) -> bool {
    let mut marks = PLACEHOLDER_KEYS.iter().flat_map(|key| [pod.labels.get(*key), pod.annotations.get(*key)]);
    marks.any(|mark| mark == Some("true"))
}

fn role_by_env(container: &PodContainer) -> Option<Role> {
    if container.env.has(PodKey::EnvExecutorId) {
        Some(Role::Executor)
    } else if container.env.has(PodKey::EnvDriverAddress) {
        Some(Role::Driver)
    } else {
        None
    }
}

fn role_by_name(container: &PodContainer) -> Option<Role> {
    match container.name.as_str() {
        "spark-kubernetes-driver" => Some(Role::Driver),
        "spark-kubernetes-executor" | "executor" => Some(Role::Executor),
        _ => None,
    }
}

/// Templates rename containers and webhooks reorder them, so position says nothing. When nothing
/// singles one out there is no answer: a guess could charge a sidecar's throttling to Spark.
fn spark_container(pod: &Pod) -> Option<&PodContainer> {
    let default = pod.annotations.get(PodKey::DefaultContainer);
    // From the strongest sign to the weakest. The first that fits exactly one container decides.
    let signs: [&dyn Fn(&PodContainer) -> bool; 5] = [
        &|container| role_by_env(container).is_some() && role_by_name(container).is_some(),
        &|container| role_by_env(container).is_some(),
        &|container| role_by_name(container).is_some(),
        &|container| Some(container.name.as_str()) == default,
        &|container| !INJECTED_SIDECARS.contains(&container.name.as_str()),
    ];
    signs.into_iter().find_map(|sign| {
        let mut matching = pod.containers.iter().filter(|container| sign(container));
        match (matching.next(), matching.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    })
}

//! Builds a pod as Spark does, then fills in defaults as the API server does.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::pod::{
    Amount, AmountsByResource, CPU, ContainerKind, ContainerSpec, MEMORY, PodSpec, RequestsAndLimits, ResourceSide,
    fill_missing,
};
use crate::check::policy::LimitRange;
use crate::check::source::ValueSource;
use crate::check::spark_key::{JAVA_VARIABLES, SparkKey};
use crate::check::spark_settings::PodSettings;
use crate::check::submission::{Submission, WrittenDriver};
use crate::check::verdict::PodVerdict;
use crate::model::{LimitSource, Quantity};

/// An amount in a pod template that Spark replaces with a different one.
pub struct OverwrittenAmount {
    pub source: ValueSource,
    /// The setting that decides the amount instead.
    pub by: SparkKey,
}

/// A driver's or executor's pod as admission sees it, with every default filled in.
pub struct DefaultedPod {
    pub spec: PodSpec,
    /// The index of Spark's own container.
    main_index: usize,
    limit_source: LimitSource,
    pub overwritten: Vec<OverwrittenAmount>,
    /// Spark's settings decide its main container's CPU and memory.
    pub is_made_by_spark: bool,
    /// The resources whose limit or request some container took from a LimitRange.
    pub defaulted: BTreeSet<(ResourceSide, String)>,
}

impl DefaultedPod {
    pub fn build(submission: &Submission, settings: &PodSettings, ranges: &[LimitRange]) -> Self {
        let role = settings.role;
        let mut spec = submission.templates.get(&role).cloned().unwrap_or_default();
        let main_index = spec.find_or_add_main_container(submission.value(SparkKey::TemplateContainer(role)));
        let container = &mut spec.containers[main_index];
        if container.name.is_empty() {
            container.name = format!("spark-kubernetes-{}", role.as_str());
        }
        for name in JAVA_VARIABLES {
            if let Some(value) = submission.value(SparkKey::JavaVariable(role, name)) {
                container.java_variables.insert(name.to_owned(), Some(value.to_owned()));
            }
        }
        let labels = submission.node_selector.iter().filter(|((only, _), _)| only.is_none_or(|only| only == role));
        spec.placement.node_selector.extend(labels.map(|((_, label), value)| (label.clone(), value.clone())));
        let overwritten = apply_settings(&mut container.resources, settings);
        if let Some(additions) = submission.additions.get(&role) {
            container.resources.limits.extend(additions.limits.clone());
            container.java_variables.extend(additions.java_variables.clone());
            spec.placement.node_selector.extend(additions.placement.node_selector.clone());
            spec.placement.tolerations.extend(additions.placement.tolerations.clone());
            spec.containers.extend(additions.containers.iter().cloned());
            spec.priority_class = additions.priority_class.clone().or(spec.priority_class);
            spec.has_cross_namespace_affinity |= additions.has_cross_namespace_affinity;
        }
        Self { overwritten, is_made_by_spark: true, ..Self::with_defaults(spec, main_index, ranges) }
    }

    pub fn as_written(driver: &WrittenDriver, ranges: &[LimitRange]) -> Self {
        let mut spec = driver.pod.clone();
        let main_index = spec.find_or_add_main_container(Some(&driver.container_name));
        if spec.containers[main_index].name.is_empty() {
            spec.containers[main_index].name = driver.container_name.clone();
        }
        Self::with_defaults(spec, main_index, ranges)
    }

    fn with_defaults(spec: PodSpec, main_index: usize, ranges: &[LimitRange]) -> Self {
        let limit_source = cpu_limit_source(&spec, main_index, ranges);
        let mut pod = Self {
            spec,
            main_index,
            limit_source,
            overwritten: Vec::new(),
            is_made_by_spark: false,
            defaulted: BTreeSet::new(),
        };
        pod.default_requests();
        for range in ranges {
            pod.apply_defaults(range);
        }
        pod
    }

    /// A missing request copies its limit. This happens before any LimitRange is consulted.
    fn default_requests(&mut self) {
        for container in &mut self.spec.containers {
            let RequestsAndLimits { requests, limits } = &mut container.resources;
            fill_missing(requests, limits);
        }
        if !self.spec.resources.limits.is_empty() {
            let mut totals = self.sum_containers(ResourceSide::Request);
            totals.retain(|resource, _| resource == CPU || resource == MEMORY);
            let RequestsAndLimits { requests, limits } = &mut self.spec.resources;
            fill_missing(requests, &totals);
            fill_missing(requests, limits);
        }
    }

    fn apply_defaults(&mut self, range: &LimitRange) {
        for container in &mut self.spec.containers {
            for side in ResourceSide::BOTH {
                let filled = fill_missing(container.resources.side_mut(side), range.defaults(side));
                self.defaulted.extend(filled.into_iter().map(|resource| (side, resource)));
            }
        }
    }

    pub fn main_container(&self) -> &ContainerSpec {
        &self.spec.containers[self.main_index]
    }

    pub fn main_resources(&self) -> &RequestsAndLimits {
        &self.main_container().resources
    }

    /// The most that the containers need at any one time.
    pub fn container_totals(&self) -> RequestsAndLimits {
        RequestsAndLimits {
            requests: self.sum_containers(ResourceSide::Request),
            limits: self.sum_containers(ResourceSide::Limit),
        }
    }

    fn sum_containers(&self, side: ResourceSide) -> AmountsByResource {
        let mut sums = BTreeMap::<&String, ContainerSum>::new();
        for container in &self.spec.containers {
            for (resource, amount) in container.resources.side(side) {
                sums.entry(resource).or_default().add(container.kind, amount);
            }
        }
        sums.into_iter().map(|(resource, sum)| (resource.clone(), sum.total())).collect()
    }

    /// What LimitRanges and quotas count for the whole pod. A pod-level amount replaces the containers' total.
    pub fn totals(&self) -> RequestsAndLimits {
        let mut totals = self.container_totals();
        totals.requests.extend(self.spec.resources.requests.clone());
        totals.limits.extend(self.spec.resources.limits.clone());
        totals
    }

    /// The limit that Spark's JVM will run under. The kubelet takes a limit of 0 for none.
    pub fn cpu_limit(&self) -> Option<&Amount> {
        let limit = self.main_resources().limits.get(CPU).or(self.spec.resources.limits.get(CPU))?;
        // Beside a request above 0, a limit of 0 is still reported, because the pod is refused for it.
        let request = self.main_resources().quantity_or_zero(ResourceSide::Request, CPU);
        let is_unbounded = limit.quantity == Quantity::ZERO && request == Quantity::ZERO;
        if is_unbounded { None } else { Some(limit) }
    }

    pub fn verdict(&self, admitted: bool) -> PodVerdict {
        let RequestsAndLimits { requests, limits } = self.main_resources();
        let (request, limit) = (requests.get(CPU).cloned(), self.cpu_limit().cloned());
        let (memory, memory_limit) = (requests.get(MEMORY).cloned(), limits.get(MEMORY).cloned());
        let units = |amount: &Option<Amount>| amount.as_ref().map(|amount| amount.quantity.as_f64());
        PodVerdict {
            admitted,
            request_cores: units(&request),
            limit_cores: units(&limit),
            limit_source: if limit.is_some() { self.limit_source } else { LimitSource::None },
            memory_request_bytes: units(&memory).map(|bytes| bytes.ceil() as u64),
            memory_limit_bytes: units(&memory_limit).map(|bytes| bytes.ceil() as u64),
            request,
            limit,
            memory,
            memory_limit,
        }
    }
}

/// Must be asked before defaults are filled in, while the container has only the limit that was written for it.
fn cpu_limit_source(spec: &PodSpec, main_index: usize, ranges: &[LimitRange]) -> LimitSource {
    if spec.containers[main_index].resources.limits.contains_key(CPU) {
        LimitSource::Spec
    } else if ranges.iter().any(|range| range.default_limits.contains_key(CPU)) {
        LimitSource::LimitRange
    } else if spec.resources.limits.contains_key(CPU) {
        LimitSource::Pod
    } else {
        LimitSource::None
    }
}

/// Writes Spark's settings over what the template gave its container.
fn apply_settings(resources: &mut RequestsAndLimits, settings: &PodSettings) -> Vec<OverwrittenAmount> {
    let role = settings.role;
    resources.limits.extend(settings.gpu_limits.clone());
    let mut overwritten = Vec::new();
    let mut set = |side, resource: &str, amount: &Amount, by| {
        let previous = resources.side_mut(side).insert(resource.to_owned(), amount.clone());
        if let Some(previous) = previous.filter(|previous| previous.quantity != amount.quantity) {
            overwritten.push(OverwrittenAmount { source: previous.source, by });
        }
    };
    set(ResourceSide::Request, CPU, settings.cpu_request(), SparkKey::RequestCores(role));
    if let Some(limit) = &settings.cpu_limit {
        set(ResourceSide::Limit, CPU, limit, SparkKey::LimitCores(role));
    }
    for side in ResourceSide::BOTH {
        set(side, MEMORY, &settings.memory.total(), SparkKey::Memory(role));
    }
    overwritten
}

/// Adds up one resource over a pod's containers. An init container runs alone, beside the sidecars before it.
#[derive(Default)]
struct ContainerSum<'a> {
    regular: Quantity,
    sidecars: Quantity,
    init_peak: Quantity,
    sources: Vec<&'a ValueSource>,
}

impl<'a> ContainerSum<'a> {
    fn add(&mut self, kind: ContainerKind, amount: &'a Amount) {
        self.sources.push(&amount.source);
        match kind {
            ContainerKind::Regular => self.regular = self.regular + amount.quantity,
            ContainerKind::NativeSidecar => self.sidecars = self.sidecars + amount.quantity,
            ContainerKind::Init => self.init_peak = self.init_peak.max(self.sidecars + amount.quantity),
        }
    }

    fn total(self) -> Amount {
        let source = match self.sources[..] {
            [only] => only.clone(),
            _ => ValueSource { name: format!("{} containers together", self.sources.len()), place: None },
        };
        Amount { quantity: self.init_peak.max(self.regular + self.sidecars), source }
    }
}

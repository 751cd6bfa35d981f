//! Builds a pod as Spark does, then fills in defaults as the API server does.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::spark_settings::PodSettings;
use crate::check::types::{
    Amount, AmountsByResource, CPU, ContainerKind, ContainerSpec, LimitRange, MEMORY, PodSpec, PodVerdict,
    RequestsAndLimits, SparkKey, Submission, ValueSource, fill_missing,
};
use crate::model::{LimitSource, Quantity};

pub struct DefaultedPod {
    pub spec: PodSpec,
    /// The index of Spark's own container.
    main: usize,
    limit_source: LimitSource,
    /// What the template asked for and Spark replaced with something else, with the setting to use instead.
    pub overwritten: Vec<(Amount, SparkKey)>,
    /// The resources whose limit or request some container took from a LimitRange.
    pub defaulted: BTreeSet<(ResourceSide, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceSide {
    Request,
    Limit,
}

impl ResourceSide {
    pub const BOTH: [Self; 2] = [Self::Request, Self::Limit];

    pub fn name(self) -> &'static str {
        if self == Self::Request { "request" } else { "limit" }
    }

    pub fn of(self, resources: &RequestsAndLimits) -> &AmountsByResource {
        if self == Self::Request { &resources.requests } else { &resources.limits }
    }

    pub fn default_in(self, range: &LimitRange) -> &AmountsByResource {
        if self == Self::Request { &range.default_requests } else { &range.default_limits }
    }

    fn of_mut(self, resources: &mut RequestsAndLimits) -> &mut AmountsByResource {
        if self == Self::Request { &mut resources.requests } else { &mut resources.limits }
    }
}

impl DefaultedPod {
    pub fn build(submission: &Submission, settings: &PodSettings, ranges: &[LimitRange]) -> Self {
        let role = settings.role;
        let mut spec = submission.templates.get(&role).cloned().unwrap_or_default();
        let main = main_container(&mut spec, submission.value(SparkKey::TemplateContainer(role)));
        let container = &mut spec.containers[main];
        if container.name.is_empty() {
            container.name = format!("spark-kubernetes-{}", role.as_str());
        }
        let overwritten = apply_settings(&mut container.resources, settings);
        if let Some(additions) = submission.additions.get(&role) {
            container.resources.limits.extend(additions.limits.clone());
            spec.containers.extend(additions.containers.iter().cloned());
            spec.priority_class = additions.priority_class.clone().or(spec.priority_class);
            spec.has_cross_namespace_affinity |= additions.has_cross_namespace_affinity;
        }
        let has_limit = |resources: &RequestsAndLimits| resources.limits.contains_key(CPU);
        let limit_source = match () {
            () if has_limit(&spec.containers[main].resources) => LimitSource::Spec,
            () if ranges.iter().any(|range| range.default_limits.contains_key(CPU)) => LimitSource::LimitRange,
            () if has_limit(&spec.resources) => LimitSource::Pod,
            () => LimitSource::None,
        };
        let mut pod = Self { spec, main, limit_source, overwritten, defaulted: BTreeSet::new() };
        pod.default_requests();
        ranges.iter().for_each(|range| pod.default_from(range));
        pod
    }

    /// A missing request copies its limit. This happens before any LimitRange is consulted.
    fn default_requests(&mut self) {
        for container in &mut self.spec.containers {
            let RequestsAndLimits { requests, limits } = &mut container.resources;
            fill_missing(requests, limits);
        }
        if !self.spec.resources.limits.is_empty() {
            let mut totals = self.container_totals(ResourceSide::Request);
            totals.retain(|resource, _| resource == CPU || resource == MEMORY);
            let RequestsAndLimits { requests, limits } = &mut self.spec.resources;
            fill_missing(requests, &totals);
            fill_missing(requests, limits);
        }
    }

    fn default_from(&mut self, range: &LimitRange) {
        for container in &mut self.spec.containers {
            for side in ResourceSide::BOTH {
                let filled = fill_missing(side.of_mut(&mut container.resources), side.default_in(range));
                self.defaulted.extend(filled.into_iter().map(|resource| (side, resource)));
            }
        }
    }

    pub fn main(&self) -> &RequestsAndLimits {
        &self.spec.containers[self.main].resources
    }

    /// The most that the containers need at any one time: init containers run alone, beside earlier sidecars.
    pub fn container_totals(&self, side: ResourceSide) -> AmountsByResource {
        let mut sums = BTreeMap::<&String, ContainerSum>::new();
        for container in &self.spec.containers {
            for (resource, amount) in side.of(&container.resources) {
                sums.entry(resource).or_default().add(container.kind, amount);
            }
        }
        sums.into_iter().map(|(resource, sum)| (resource.clone(), sum.total())).collect()
    }

    /// What LimitRanges and quotas count for the whole pod.
    pub fn totals(&self, side: ResourceSide) -> AmountsByResource {
        let mut totals = self.container_totals(side);
        totals.extend(side.of(&self.spec.resources).clone());
        totals
    }

    /// The limit that Spark's JVM will run under. The kubelet takes a limit of 0 for none.
    pub fn cpu_limit(&self) -> Option<&Amount> {
        let limit = self.main().limits.get(CPU).or(self.spec.resources.limits.get(CPU))?;
        (limit.quantity.max(self.main().requests[CPU].quantity) > Quantity::ZERO).then_some(limit)
    }

    pub fn verdict(&self, admitted: bool) -> PodVerdict {
        let (request, limit) = (self.main().requests[CPU].clone(), self.cpu_limit().cloned());
        PodVerdict {
            admitted,
            request_cores: request.quantity.as_f64(),
            limit_cores: limit.as_ref().map(|limit| limit.quantity.as_f64()),
            limit_source: if limit.is_some() { self.limit_source } else { LimitSource::None },
            request,
            limit,
            memory: self.main().requests[MEMORY].clone(),
        }
    }
}

/// Spark takes the container that the setting names, else the first, else a new one.
fn main_container(pod: &mut PodSpec, name: Option<&str>) -> usize {
    let regular =
        || pod.containers.iter().enumerate().filter(|(_, container)| container.kind == ContainerKind::Regular);
    let chosen = regular().find(|(_, container)| Some(&*container.name) == name).or(regular().next());
    chosen.map(|(index, _)| index).unwrap_or_else(|| {
        let empty = ContainerSpec {
            name: String::new(),
            kind: ContainerKind::Regular,
            resources: RequestsAndLimits::default(),
        };
        pod.containers.push(empty);
        pod.containers.len() - 1
    })
}

fn apply_settings(resources: &mut RequestsAndLimits, settings: &PodSettings) -> Vec<(Amount, SparkKey)> {
    let role = settings.role;
    let changes = [
        (ResourceSide::Request, CPU, Some(settings.cpu_request().clone()), SparkKey::RequestCores(role)),
        (ResourceSide::Limit, CPU, settings.limit.clone(), SparkKey::LimitCores(role)),
        (ResourceSide::Request, MEMORY, Some(settings.memory.total()), SparkKey::Memory(role)),
        (ResourceSide::Limit, MEMORY, Some(settings.memory.total()), SparkKey::Memory(role)),
    ];
    resources.limits.extend(settings.gpu.clone());
    let overwritten = changes.into_iter().filter_map(|(side, resource, amount, key)| {
        let quantity = amount.as_ref()?.quantity;
        let old = side.of_mut(resources).insert(resource.to_owned(), amount?)?;
        (old.quantity != quantity).then_some((old, key))
    });
    overwritten.collect()
}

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

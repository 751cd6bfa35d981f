//! What the agents exported about each container.

use std::collections::HashMap;

use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::{Applications, Key, Loader, OBSERVED, Values, application, application_key, key, learn_name};
use crate::prometheus::promql::one_of;
use crate::prometheus::query::{Ask, Error, Sample};
use crate::report::history::Observation;

const BY_OBSERVATION: &str = "application_id,observation";
/// Past this many, naming observations in a query costs more than reading all.
const MAX_NAMED_OBSERVATIONS: usize = 1000;

impl<A: Ask> Loader<'_, A> {
    /// Returns how many had to be left out.
    pub(super) async fn observations(&mut self, applications: &mut Applications) -> Result<usize, Error> {
        let mut observed = self.values(self.scope.growth(OBSERVED, BY_OBSERVATION), BY_OBSERVATION).await?;
        // The rest had ended before the window, and only lingered into it.
        observed.retain(|_, seconds| *seconds > 0.0);
        if observed.is_empty() {
            return Ok(0);
        }
        let identity = format!("{BY_OBSERVATION},manager,namespace,application_name,role");
        let mut identities = self.samples(self.scope.over_time("max", OBSERVED, &identity)).await?;
        // A name set in the program reaches the executors but not the driver's pod, so theirs comes first.
        identities.sort_by_key(|sample| sample.label("role") != "executor");
        let info = self.info().await?;
        let delays = self.delays(|kind| format!("throttlescope_{kind}_delay_seconds_total"), BY_OBSERVATION).await?;
        let started = self.gauge("container_start_time_seconds").await?;
        let ended = self.gauge("container_end_time_seconds").await?;
        let last_seen = self.last_seen(observed.keys().filter(|key| !ended.contains_key(key)).collect()).await?;
        let usage = self.usage().await?;
        let limit = self.gauge("cpu_limit_cores").await?;
        let request = self.gauge("cpu_request_cores").await?;
        let cores = self.gauge("executor_cores").await?;
        let recommended = self.gauge("recommended_limit_cores").await?;
        let (threads, jit_and_gc) = (self.thread_cpu(".+").await?, self.thread_cpu("jit|gc").await?);

        let mut unplaced = 0;
        for sample in &identities {
            let key = key(sample, BY_OBSERVATION);
            // An observation appears twice when its application's name was learned late.
            let Some(seconds) = observed.remove(&key) else {
                applications.entry(application_key(sample)).and_modify(|known| learn_name(known, sample));
                continue;
            };
            let get = |values: &Values| values.get(&key).copied();
            let earliest_end = get(&started).map(|start| start + seconds);
            let until = get(&ended).or([get(&last_seen), earliest_end].into_iter().flatten().reduce(f64::max));
            let (Some(role), Some(until)) = (parse_label(sample.label("role")), until) else {
                unplaced += 1;
                continue;
            };
            let application = application(applications, sample);
            application.manager = parse_label(sample.label("manager"));
            application.observations.push(Observation {
                role,
                limit_source: info.get(&key).and_then(|info| parse_label(info.label("limit_source"))),
                default_profile: info.get(&key).is_none_or(|info| matches!(info.label("resource_profile"), "" | "0")),
                started: get(&started),
                until,
                seconds,
                ended: ended.contains_key(&key),
                delays: delays.get(&key).copied().unwrap_or_default(),
                usage_cores: get(&usage),
                limit_cores: get(&limit),
                request_cores: get(&request),
                executor_cores: get(&cores),
                recommended_limit_cores: get(&recommended),
                thread_cpu_seconds: get(&threads),
                jit_and_gc_cpu_seconds: get(&jit_and_gc),
            });
        }
        Ok(unplaced)
    }

    /// Where a container's info changed, the version that was scraped most often.
    async fn info(&mut self) -> Result<HashMap<Key, Sample>, Error> {
        let by = format!("{BY_OBSERVATION},limit_source,resource_profile");
        let mut samples = self.samples(self.scope.over_time("count", "throttlescope_container_info", &by)).await?;
        samples.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(samples.into_iter().map(|sample| (key(&sample, BY_OBSERVATION), sample)).collect())
    }

    /// The last scrape of containers with no end time: those that still run, and those whose agent went away.
    async fn last_seen(&mut self, open: Vec<&Key>) -> Result<Values, Error> {
        let now = format!("max by ({BY_OBSERVATION}) (timestamp({}))", self.scope.selector(OBSERVED));
        let mut seen = self.values(now, BY_OBSERVATION).await?;
        let gone: Vec<&str> =
            open.into_iter().filter(|key| !seen.contains_key(key)).map(|key| key.1.as_str()).collect();
        if !gone.is_empty() {
            let mut scope = self.scope.clone();
            scope.matchers.extend((gone.len() <= MAX_NAMED_OBSERVATIONS).then(|| one_of("observation", gone)));
            let scrapes = format!("timestamp({})[{}s:30s]", scope.selector(OBSERVED), scope.seconds);
            let query = format!("max by ({BY_OBSERVATION}) (max_over_time({scrapes}))");
            for (key, moment) in self.values(query, BY_OBSERVATION).await? {
                seen.entry(key).or_insert(moment);
            }
        }
        Ok(seen)
    }

    /// The kernel's counter may be older than the observation, so its total serves only where there is one scrape.
    async fn usage(&mut self) -> Result<Values, Error> {
        let metrics = ["throttlescope_cpu_usage_seconds_total", OBSERVED];
        let [used, seconds] = metrics.map(|metric| self.scope.spread(metric, BY_OBSERVATION));
        let [all_used, all_seconds] = metrics.map(|metric| self.scope.over_time("max", metric, BY_OBSERVATION));
        self.values(format!("{used} / ({seconds} > 0) or {all_used} / {all_seconds}"), BY_OBSERVATION).await
    }

    async fn thread_cpu(&mut self, kinds: &str) -> Result<Values, Error> {
        let mut scope = self.scope.clone();
        scope.matchers.push(format!("kind=~\"{kinds}\""));
        let each = scope.growth("throttlescope_thread_cpu_seconds_total", &format!("{BY_OBSERVATION},kind"));
        self.values(format!("sum by ({BY_OBSERVATION}) ({each})"), BY_OBSERVATION).await
    }

    async fn gauge(&mut self, name: &str) -> Result<Values, Error> {
        let query = self.scope.over_time("last", &format!("throttlescope_{name}"), BY_OBSERVATION);
        self.values(query, BY_OBSERVATION).await
    }
}

fn parse_label<T: DeserializeOwned>(label: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(label)).ok()
}

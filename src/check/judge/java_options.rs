//! Gathers a JVM's options from every way in which they reach its pod. They may hold secrets, and are never shown.

use std::collections::BTreeSet;

use super::admission::PodOutcome;
use crate::check::spark_key::SparkKey;
use crate::check::submission::Submission;
use crate::model::Role;

const COLLECTORS: &[&str] =
    &["SerialGC", "ParallelGC", "ParallelOldGC", "ConcMarkSweepGC", "G1GC", "ZGC", "ShenandoahGC"];

pub struct JavaOptions<'a> {
    /// What follows each `-XX:`, in the order in which the JVM reads them. A later option overrides an earlier one.
    flags: Vec<&'a str>,
    /// A variable that the JVM reads, and whose value is in a ConfigMap or a Secret.
    pub unknown_variable: Option<&'a str>,
}

impl<'a> JavaOptions<'a> {
    pub fn new(submission: &'a Submission, outcome: &'a PodOutcome) -> Self {
        let role = outcome.role;
        // Only a driver is started by spark-submit, and only an executor by the entry point's own `java`.
        let own_prefix = if role == Role::Driver { "SPARK_SUBMIT_OPTS" } else { "SPARK_JAVA_OPT_" };
        let variables = &outcome.pod.main_container().java_variables;
        let read = variables.iter().filter(|(name, _)| !name.starts_with("SPARK_") || name.starts_with(own_prefix));
        let values_of = |prefix: &'a str| {
            read.clone().filter(move |(name, _)| name.starts_with(prefix)).filter_map(|(_, value)| value.as_deref())
        };
        let settings = [SparkKey::DefaultJavaOptions(role), SparkKey::JavaOptions(role)]
            .into_iter()
            .filter_map(|key| submission.value(key));
        let by_operator = submission.additions.get(&role).into_iter().flat_map(|additions| &additions.java_options);
        let before_command_line =
            ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", own_prefix].into_iter().flat_map(&values_of);
        let texts = before_command_line
            .chain(settings)
            .chain(by_operator.map(String::as_str))
            .chain(values_of("_JAVA_OPTIONS"));
        let words = texts.flat_map(str::split_whitespace).map(|word| word.trim_matches(['"', '\'']));
        Self {
            flags: words.filter_map(|word| word.strip_prefix("-XX:")).collect(),
            unknown_variable: read.clone().find(|(_, value)| value.is_none()).map(|(name, _)| name.as_str()),
        }
    }

    /// The last word on a flag such as `-XX:+UseG1GC`.
    fn switch(&self, name: &str) -> Option<bool> {
        self.flags
            .iter()
            .rev()
            .find(|flag| flag.strip_prefix(['+', '-']) == Some(name))
            .map(|flag| flag.starts_with('+'))
    }

    /// The collectors that are turned on. The JVM does not start with more than one.
    pub fn collectors(&self) -> BTreeSet<&'static str> {
        let chosen = COLLECTORS.iter().copied().filter(|name| self.switch(&format!("Use{name}")) == Some(true));
        chosen.map(|name| if name == "ParallelOldGC" { "ParallelGC" } else { name }).collect()
    }

    /// Whether they name a collector, or keep the JVM from going by the container's limit.
    pub fn override_collector(&self) -> bool {
        let processors = self.flags.iter().rev().find_map(|flag| flag.strip_prefix("ActiveProcessorCount="));
        !self.collectors().is_empty()
            || processors.and_then(|count| count.parse::<u32>().ok()).is_some_and(|count| count > 1)
            || self.switch("AlwaysActAsServerClassMachine") == Some(true)
            || self.switch("UseContainerSupport") == Some(false)
    }
}

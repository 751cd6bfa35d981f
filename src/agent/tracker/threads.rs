//! Splits a container's usage by kind of thread, so that the kinds only rise and add up to the whole.

use std::collections::BTreeMap;

use crate::model::{Collector, ThreadKind, ThreadUsage};

#[derive(Default)]
pub struct ThreadSplit {
    /// Empty until a JVM is seen.
    pub seconds: BTreeMap<ThreadKind, f64>,
    pub collector: Option<Collector>,
    last_gains: BTreeMap<ThreadKind, f64>,
}

impl ThreadSplit {
    /// Whatever no named thread accounts for is `other`.
    pub fn update(&mut self, threads: &ThreadUsage, usage_seconds: f64) {
        let of = |seconds: &BTreeMap<ThreadKind, f64>, kind: &ThreadKind| seconds.get(kind).copied().unwrap_or(0.0);
        let gain = |kind: &ThreadKind| (*kind, (of(&threads.seconds, kind) - of(&self.seconds, kind)).max(0.0));
        self.last_gains = threads.seconds.keys().map(gain).collect();
        let unnamed = self.unassigned(usage_seconds) - self.last_gains.values().sum::<f64>();
        self.last_gains.insert(ThreadKind::Other, unnamed.max(0.0));
        self.assign(usage_seconds);
        self.collector = threads.collector.or(self.collector);
    }

    /// Threads cannot be read after the end, so the last seconds are split like the ones before them.
    pub fn finish(&mut self, usage_seconds: f64) {
        self.assign(usage_seconds);
    }

    /// In proportion, because threads are read after the cgroup and can be slightly ahead of it.
    fn assign(&mut self, usage_seconds: f64) {
        let (unassigned, total) = (self.unassigned(usage_seconds), self.last_gains.values().sum::<f64>());
        for (&kind, gain) in &self.last_gains {
            let share = if total > 0.0 { gain / total } else { f64::from(kind == ThreadKind::Other) };
            *self.seconds.entry(kind).or_default() += unassigned * share;
        }
    }

    fn unassigned(&self, usage_seconds: f64) -> f64 {
        (usage_seconds - self.seconds.values().sum::<f64>()).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use ThreadKind::{Jit, Other, Task};

    use super::*;

    fn usage(task: f64, jit: f64) -> ThreadUsage {
        ThreadUsage { seconds: [(Task, task), (Jit, jit)].into(), collector: None }
    }

    #[test]
    fn kinds_add_up_to_the_containers_usage_to_the_end() {
        let mut split = ThreadSplit::default();
        let parts = |split: &ThreadSplit| [Task, Jit, Other].map(|kind| split.seconds[&kind]);
        split.update(&usage(4.0, 2.0), 8.0);
        assert_eq!(parts(&split), [4.0, 2.0, 2.0]);
        assert_eq!(split.seconds.get(&ThreadKind::Gc), None, "a kind that the JVM hides stays unknown");
        split.update(&usage(10.0, 4.0), 12.0);
        assert_eq!(parts(&split), [7.0, 3.0, 2.0], "threads ahead of the cgroup take nothing back from other");
        split.finish(16.0);
        assert_eq!(parts(&split), [10.0, 4.0, 2.0]);
    }

    #[test]
    fn a_container_whose_threads_were_never_seen_has_no_split() {
        let mut split = ThreadSplit::default();
        split.finish(16.0);
        assert!(split.seconds.is_empty());
    }
}

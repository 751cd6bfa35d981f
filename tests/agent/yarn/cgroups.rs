//! Real cgroups, laid out as YARN lays them out.

use std::fs;
use std::path::PathBuf;

use crate::jvm::{Classes, Executor, Ids};
use crate::support::cgroups::{self, is_v2};
use crate::support::exporter::Exporter;
use crate::watch::{ExecutorSeries, start};

/// One directory on v2, and one in each of `cpu` and `cpuacct` on v1.
struct Cgroup {
    directories: Vec<PathBuf>,
}

impl Cgroup {
    fn hierarchy(ids: &Ids) -> Self {
        let mounts = cgroups::mounts(&["cpu", "cpuacct"]);
        let hierarchy = Self::create(&mounts, &format!("hadoop-yarn-{}", ids.application));
        if is_v2() {
            hierarchy.set("cgroup.subtree_control", "+cpu");
        }
        hierarchy
    }

    fn create(parents: &[PathBuf], name: &str) -> Self {
        let directories: Vec<_> = parents.iter().map(|parent| parent.join(name)).collect();
        directories.iter().for_each(|directory| fs::create_dir(directory).unwrap());
        Self { directories }
    }

    fn set(&self, file: &str, value: impl ToString) {
        fs::write(self.directories[0].join(file), value.to_string()).unwrap();
    }

    fn grant(&self, vcores: u32) {
        if is_v2() { self.set("cpu.weight", 100 * vcores) } else { self.set("cpu.shares", 1024 * vcores) }
    }

    /// Below one core, YARN keeps the period at a second and scales the quota.
    fn cap(&self, quota_us: u32) {
        if is_v2() {
            self.set("cpu.max", format!("{quota_us} 1000000"));
        } else {
            self.set("cpu.cfs_period_us", 1_000_000);
            self.set("cpu.cfs_quota_us", quota_us);
        }
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        self.directories.iter().for_each(|directory| fs::remove_dir(directory).unwrap());
    }
}

/// Fields are dropped in this order, so the executor has ended before its cgroups are removed.
struct Node {
    _executor: Executor,
    _cgroups: [Cgroup; 2],
    _classes: Classes,
    agent: Exporter,
    ids: Ids,
}

impl Node {
    /// `configure` gets the parent and the cgroup that the executor runs in, which `name` names.
    fn start(name: impl Fn(&Ids) -> &str, configure: impl Fn(&Cgroup, &Cgroup)) -> Self {
        let (ids, classes, agent) = (Ids::new(), Classes::compile(), start(&[]));
        let parent = Cgroup::hierarchy(&ids);
        let cgroup = Cgroup::create(&parent.directories, name(&ids));
        configure(&parent, &cgroup);
        Self {
            _executor: classes.launch(&ids, "", &cgroup.directories),
            _cgroups: [cgroup, parent],
            _classes: classes,
            agent,
            ids,
        }
    }

    /// Waits until the executor's metric is clearly above zero.
    fn once_positive(&self, metric: &str) -> ExecutorSeries {
        ExecutorSeries::wait(&self.agent, &self.ids.container, |series| {
            series.value(metric).is_some_and(|value| value > 0.2)
        })
    }
}

fn limit(series: &ExecutorSeries) -> (Option<f64>, &str) {
    (series.value("cpu_limit_cores"), series.label("container_info", "limit_source"))
}

#[test]
#[ignore = "needs root and java"]
fn without_a_cgroup_of_its_own_an_executor_has_usage_and_no_kernel_counters() {
    let node = Node::start(|_| "nodemanager.service", |_, _| {});
    let series = node.once_positive("cpu_usage_seconds_total");
    let labels = ["manager", "application_id"].map(|name| series.label("container_info", name));
    assert_eq!(labels, ["yarn", &node.ids.application]);
    assert_eq!(limit(&series), (None, "none"));
    for metric in ["cpu_request_cores", "cpu_shares", "cpu_weight", "cpu_periods_total", "cpu_throttled_seconds_total"]
    {
        assert_eq!(series.value(metric), None, "{metric}");
    }
}

#[test]
#[ignore = "needs root and java"]
fn shares_give_the_granted_cores_and_no_limit() {
    let node = Node::start(|ids| &ids.container, |_, container| container.grant(3));
    let series = node.once_positive("observed_seconds_total");
    assert_eq!(limit(&series), (None, "none"));
    assert_eq!(["cpu_request_cores", "executor_cores"].map(|metric| series.value(metric)), [Some(3.0), Some(2.0)]);
    assert!(series.value("capped_delay_seconds_total").is_some());
}

#[test]
#[ignore = "needs root and java"]
fn strict_mode_is_a_limit_with_a_long_period() {
    let node = Node::start(|ids| &ids.container, |_, container| container.cap(150_000));
    let series = node.once_positive("limit_delay_seconds_total");
    assert_eq!(limit(&series), (Some(0.15), "yarn"));
    assert_eq!(series.value("cpu_period_seconds"), Some(1.0));
}

#[test]
#[ignore = "needs root and java"]
fn a_cap_on_the_parent_is_found_and_its_throttling_counted() {
    let node = Node::start(|ids| &ids.container, |parent, _| parent.cap(150_000));
    let series = node.once_positive("cpu_throttled_seconds_total");
    assert_eq!(limit(&series), (Some(0.15), "ancestor"));
}

use std::sync::Arc;

use super::Tracker;
use crate::model::*;

const EPOCH: f64 = 1_000_000.0;
const SECOND: u64 = 1_000_000_000;

/// A level after `seconds` of two busy threads under a limit of 1, of whose throttling it imposed `part`.
fn level(level: Level, seconds: u64, part: f64) -> Bandwidth {
    Bandwidth {
        group: level as u64 + 1,
        level,
        quota_us: Some(100_000),
        period_us: 100_000,
        burst_us: None,
        usage_ns: seconds * SECOND,
        nr_periods: seconds * 10,
        nr_throttled: if part > 0.0 { seconds * 10 } else { 0 },
        throttled_ns: ((seconds * SECOND) as f64 * part) as u64,
        burst_ns: 0,
    }
}

/// The work has lost half of those seconds.
fn halved(seconds: u64) -> CpuReading {
    let levels = vec![level(Level::Container, seconds, 1.0)];
    CpuReading { group: Some(1), usage_ns: seconds * SECOND, levels, ..CpuReading::default() }
}

struct TestNode {
    tracker: Tracker,
    wall_clock_jump: f64,
    /// When containers say they started, on the agent's clock.
    born: f64,
}

impl TestNode {
    fn new(born: f64) -> Self {
        Self { tracker: Tracker::new("node", "run", 120.0), wall_clock_jump: 0.0, born }
    }

    fn sample(&mut self, clock: f64, readings: &[(&str, Option<CpuReading>)]) -> Vec<Container> {
        let workload = |(id, _): &(&str, _)| {
            Arc::new(Workload {
                container_id: id.to_string(),
                started_at: Some(EPOCH + self.born),
                executor_cores: Some(1.0),
                declared_limit: LimitSource::LimitRange,
                ..Workload::unnamed(Manager::Kubernetes, Role::Executor)
            })
        };
        self.tracker.observe(Sample {
            clock,
            unix_time: EPOCH + clock + self.wall_clock_jump,
            node: Some(NodeReading { cpus: 16, idle_seconds: clock * 14.0, steal_seconds: None }),
            workloads: readings.iter().map(workload).collect(),
            readings: readings
                .iter()
                .map(|(id, cpu)| Reading { container_id: (*id).into(), cpu: cpu.clone() })
                .collect(),
            ..Sample::default()
        });
        self.tracker.snapshot().containers
    }

    fn read(&mut self, clock: f64, reading: CpuReading) -> Container {
        self.sample(clock, &[("a", Some(reading))]).remove(0)
    }
}

#[track_caller]
fn assert_totals(container: &Container, observed: f64, delay: f64) {
    let Estimates { observed_seconds, limit_delay_seconds, .. } = container.estimates;
    let off = (observed_seconds - observed).abs() + (limit_delay_seconds.unwrap() - delay).abs();
    assert!(off < 1e-6, "{:?}", container.estimates);
}

#[test]
fn a_container_younger_than_the_agent_is_counted_from_its_birth() {
    let container = TestNode::new(5.0).read(9.0, halved(4));
    assert_totals(&container, 4.0, 2.0);
    assert_eq!(container.current.unwrap().slowdown_ratio, Some(2.0));
    assert_eq!(container.limit_source, LimitSource::LimitRange);
}

#[test]
fn an_older_container_is_counted_from_when_it_is_first_seen() {
    let mut node = TestNode::new(-900.0);
    let first = node.read(0.0, halved(900));
    assert_eq!((first.estimates.limit_delay_seconds, first.counters.throttled_seconds), (None, Some(900.0)));
    assert_totals(&node.read(2.0, halved(902)), 2.0, 1.0);
}

#[test]
fn a_restart_is_a_new_observation_and_the_old_one_lingers_with_its_totals() {
    let mut node = TestNode::new(0.0);
    node.read(90.0, halved(90));
    node.born = 91.0;
    let [old, new] = &node.sample(93.0, &[("b", Some(halved(2)))])[..] else { panic!("two observations") };
    assert_ne!(old.observation, new.observation);
    assert_eq!(
        (&old.current, old.counters.throttled_periods, old.end_time_seconds),
        (&None, Some(900), Some(EPOCH + 93.0))
    );
    assert_totals(old, 90.0, 45.0);
    assert_totals(new, 2.0, 1.0);
    assert_eq!(node.sample(212.0, &[("b", Some(halved(121)))]).len(), 2);
    assert_eq!(node.sample(213.0, &[("b", Some(halved(122)))]).len(), 1);
}

#[test]
fn a_missed_sample_has_no_value_and_the_next_spans_the_gap() {
    let used = |seconds| CpuReading { group: Some(1), usage_ns: seconds * SECOND, ..CpuReading::default() };
    let mut node = TestNode::new(-1000.0);
    node.read(0.0, used(500));
    let missed = node.sample(10.0, &[("a", None)]).remove(0);
    assert_eq!((missed.counters.usage_seconds, missed.current, missed.end_time_seconds), (None, None, None));
    assert_eq!(node.read(20.0, used(510)).current.unwrap().usage_cores, Some(0.5));
}

#[test]
fn a_falling_counter_or_a_replaced_cgroup_starts_a_new_baseline() {
    for (seconds, group) in [(1, 1), (500, 7)] {
        let replaced = |seconds| CpuReading { group: Some(group), ..halved(seconds) };
        let mut node = TestNode::new(0.0);
        node.read(10.0, halved(10));
        assert_totals(&node.read(11.0, replaced(seconds)), 10.0, 5.0);
        assert_totals(&node.read(13.0, replaced(seconds + 2)), 12.0, 6.0);
        assert_eq!(node.tracker.snapshot().errors[&ErrorReason::CounterReset], 1);
    }
}

#[test]
fn a_jump_of_the_wall_clock_changes_no_total_and_ends_no_lingering() {
    for jump in [-86_400.0, 86_400.0] {
        let mut node = TestNode::new(0.0);
        node.sample(10.0, &[("a", Some(halved(10))), ("b", Some(halved(10)))]);
        node.read(11.0, halved(11));
        node.wall_clock_jump = jump;
        let containers = node.sample(12.0, &[("a", Some(halved(12)))]);
        assert_totals(&containers[0], 12.0, 6.0);
        assert_totals(&containers[1], 10.0, 5.0);
    }
}

#[test]
fn throttling_split_between_pod_and_container_is_counted_once() {
    let pressure = Some(Pressure { some_us: 5_000_000, full_us: Some(5_000_000) });
    for (own, pods) in [(0.01, 0.99), (0.5, 0.5), (0.9, 0.95), (1.0, 1.0)] {
        let split =
            CpuReading { levels: vec![level(Level::Container, 10, own), level(Level::Pod, 10, pods)], ..halved(10) };
        for reading in
            [CpuReading { local_throttled_ns: Some(10 * SECOND), ..split.clone() }, CpuReading { pressure, ..split }]
        {
            let container = TestNode::new(0.0).read(10.0, reading);
            assert_totals(&container, 10.0, 5.0);
            assert_eq!(container.counters.throttled_seconds, Some(10.0));
        }
    }
}

#[test]
fn under_a_parents_limit_the_parents_counters_are_the_ones_that_matter() {
    let unlimited = Bandwidth { quota_us: None, nr_periods: 0, ..level(Level::Container, 10, 0.0) };
    let container =
        TestNode::new(0.0).read(10.0, CpuReading { levels: vec![unlimited, level(Level::Pod, 10, 1.0)], ..halved(10) });
    assert_totals(&container, 10.0, 5.0);
    assert_eq!((container.limit_source, container.counters.throttled_periods), (LimitSource::Pod, Some(100)));
}

#[test]
fn a_resize_that_reaches_the_pod_first_lowers_no_counter() {
    let mut node = TestNode::new(0.0);
    let mut reading =
        CpuReading { levels: vec![level(Level::Container, 10, 0.0), level(Level::Pod, 10, 1.0)], ..halved(10) };
    node.read(10.0, reading.clone());
    reading.levels[1].quota_us = Some(400_000);
    assert_eq!(node.read(11.0, reading).counters.throttled_periods, Some(100));
}

#[test]
fn a_cap_on_an_ancestor_bounds_the_saving_and_the_recommendation() {
    let cap = Bandwidth { quota_us: Some(125_000), ..level(Level::Ancestor, 10, 0.0) };
    let container =
        TestNode::new(0.0).read(10.0, CpuReading { levels: vec![level(Level::Container, 10, 1.0), cap], ..halved(10) });
    assert_totals(&container, 10.0, 2.0);
    assert!(container.estimates.recommended_limit_cores <= Some(1.25));
}

#[test]
fn a_process_whose_cgroup_is_out_of_sight_has_no_delay_rather_than_none() {
    let container =
        TestNode::new(0.0).read(1.0, CpuReading { usage_ns: SECOND, limits_unknown: true, ..CpuReading::default() });
    assert_eq!((container.estimates.limit_delay_seconds, container.current.unwrap().slowdown_ratio), (None, None));
}

#[test]
fn an_idle_executor_is_not_charged_for_a_sidecar_that_exhausts_the_pods_quota() {
    let mut node = TestNode::new(-100.0);
    let idle = |seconds| CpuReading {
        group: Some(1),
        levels: vec![Bandwidth { quota_us: None, ..level(Level::Container, 0, 0.0) }, level(Level::Pod, seconds, 1.0)],
        ..CpuReading::default()
    };
    node.read(0.0, idle(100));
    assert_totals(&node.read(10.0, idle(110)), 10.0, 0.0);
}

#[test]
fn pressure_that_the_kernel_does_not_track_is_not_taken_for_no_stall() {
    let untracked = CpuReading { pressure: Some(Pressure { some_us: 0, full_us: Some(0) }), ..halved(10) };
    let container = TestNode::new(0.0).read(10.0, untracked);
    assert_totals(&container, 10.0, 5.0);
    assert_eq!(container.estimates.contention_delay_seconds, None);
}

#[test]
fn a_short_burst_of_an_unbounded_executor_shows_in_what_a_limit_would_cost() {
    let burst = CpuReading { group: Some(1), usage_ns: SECOND, slices: vec![(0.25, SECOND)], ..CpuReading::default() };
    let container = TestNode::new(0.0).read(1.0, burst);
    assert_eq!(
        (container.estimates.capped_delay_seconds, container.estimates.whatif_delay_seconds),
        (Some(0.75), None)
    );
    assert_eq!(container.estimates.recommended_limit_cores, Some(3.34));
}

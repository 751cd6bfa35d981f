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
    cpus: u32,
    idle_cores: f64,
    steal_cores: f64,
}

impl TestNode {
    fn new(born: f64) -> Self {
        Self {
            tracker: Tracker::new("node", "run", 120.0),
            wall_clock_jump: 0.0,
            born,
            cpus: 16,
            idle_cores: 14.0,
            steal_cores: 0.0,
        }
    }

    fn sample(&mut self, clock: f64, readings: &[(&str, Option<CpuReading>)]) -> Vec<Container> {
        let workload = |(id, _): &(&str, _)| {
            Arc::new(Workload {
                container_id: id.to_string(),
                // The ids `a/1` and `a/2` are of two executors of the run `a`.
                application_id: id.split_once('/').map(|(run, _)| run.to_owned()).unwrap_or_default(),
                started_at: Some(EPOCH + self.born),
                executor_cores: Some(1.0),
                declared_limit: LimitSource::LimitRange,
                ..Workload::unnamed(Manager::Kubernetes, Role::Executor)
            })
        };
        self.tracker.observe(Sample {
            clock,
            unix_time: EPOCH + clock + self.wall_clock_jump,
            node: Some(NodeReading {
                cpus: self.cpus,
                idle_seconds: clock * self.idle_cores,
                steal_seconds: Some(clock * self.steal_cores),
            }),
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
fn a_cap_on_an_ancestor_bounds_the_saving_but_not_what_the_work_wants() {
    let cap = Bandwidth { quota_us: Some(125_000), ..level(Level::Ancestor, 10, 0.0) };
    let container =
        TestNode::new(0.0).read(10.0, CpuReading { levels: vec![level(Level::Container, 10, 1.0), cap], ..halved(10) });
    assert_totals(&container, 10.0, 2.0);
    assert_eq!(container.estimates.recommended_limit_cores, Some(2.0));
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
    assert_eq!(container.estimates.recommended_limit_cores, Some(3.5));
}

/// Ten seconds on a node that the agent had sampled before.
fn on_a_node(cpus: u32, idle_cores: f64, steal_cores: f64, readings: &[(&str, CpuReading)]) -> Vec<Container> {
    let mut node = TestNode { cpus, idle_cores, steal_cores, ..TestNode::new(0.0) };
    node.sample(0.0, &[]);
    node.sample(10.0, &readings.iter().map(|(id, reading)| (*id, Some(reading.clone()))).collect::<Vec<_>>())
}

#[test]
fn executors_of_one_run_share_the_idle_cores_and_other_runs_stay_as_they_are() {
    let of_one_run = on_a_node(3, 1.0, 0.0, &[("a/1", halved(10)), ("a/2", halved(10))]);
    let of_two_runs = on_a_node(3, 1.0, 0.0, &[("a/1", halved(10)), ("b/1", halved(10))]);
    let without_ids = on_a_node(3, 1.0, 0.0, &[("a", halved(10)), ("b", halved(10))]);
    for index in 0..2 {
        assert_totals(&of_one_run[index], 10.0, 10.0 - 10.0 / 1.5);
        assert_eq!(of_one_run[index].estimates.whatif_delay_seconds.map(|delays| delays[0] < 1e-9), Some(true));
        assert_totals(&of_two_runs[index], 10.0, 5.0);
        assert_totals(&without_ids[index], 10.0, 5.0);
    }
}

#[test]
fn stolen_time_is_not_counted_as_what_the_node_could_have_given() {
    // A fifth of what the node asks for is stolen, so its 0.75 idle cores would yield 0.6.
    assert_totals(&on_a_node(2, 0.75, 0.25, &[("a", halved(10))])[0], 10.0, 10.0 - 10.0 / 1.6);
}

/// An unbounded container that got this many cores for ten seconds.
fn unbounded(cores: f64, pressure: Option<(f64, f64)>) -> CpuReading {
    let pressure =
        pressure.map(|(some, full)| Pressure { some_us: (some * 1e7) as u64, full_us: Some((full * 1e7) as u64) });
    let slices = (1..100).map(|tenth| (f64::from(tenth) / 10.0, (cores * f64::from(tenth) * 1e8) as u64)).collect();
    CpuReading { group: Some(1), usage_ns: (cores * 1e10) as u64, pressure, slices, ..CpuReading::default() }
}

#[test]
fn two_busy_threads_want_two_cores_however_the_neighbours_hold_them_back() {
    let thread = ThreadTime { ran_ns: 5 * SECOND, queued_ns: 5 * SECOND, role: Some(ThreadRole::Task) };
    for reading in [
        // Each thread has half of a CPU.
        unbounded(1.0, Some((0.5, 0.5))),
        // Both threads are on one CPU, which they have to themselves.
        unbounded(1.0, Some((1.0, 0.0))),
        CpuReading { thread_times: vec![thread; 2], ..unbounded(1.0, None) },
    ] {
        let Estimates { recommended_limit_cores, contention_delay_seconds, capped_delay_seconds, .. } =
            on_a_node(2, 0.0, 0.0, &[("a", reading)]).remove(0).estimates;
        assert_eq!(recommended_limit_cores, Some(2.0));
        assert!((4.7..=5.0).contains(&contention_delay_seconds.unwrap()), "{contention_delay_seconds:?}");
        assert!(
            (capped_delay_seconds.unwrap() - 5.0).abs() < 1e-6,
            "a limit of one core would double its time on a quiet node"
        );
    }
}

#[test]
fn a_container_that_waits_behind_its_own_run_loses_nothing_to_neighbours() {
    let waiting = unbounded(1.0, Some((0.5, 0.5)));
    let beside = |other| on_a_node(2, 0.0, 0.0, &[("a/1", waiting.clone()), (other, waiting.clone())]).remove(0);
    assert_eq!(
        ["a/2", "b/1"].map(|other| beside(other).estimates.contention_delay_seconds),
        [Some(0.0), Some(9.0 / 1.9)]
    );
}

#[test]
fn a_small_container_beside_its_own_large_one_can_still_lose_to_neighbours() {
    let (starved, large) = (unbounded(0.2, Some((0.8, 0.8))), unbounded(12.0, Some((0.001, 0.0))));
    let contention = on_a_node(16, 0.0, 0.0, &[("a/1", starved), ("a/2", large)])[0].estimates.contention_delay_seconds;
    assert!(contention > Some(7.9), "{contention:?}");
}

#[test]
fn a_few_samples_with_threads_do_not_make_an_upper_bound_an_estimate() {
    let mut node = TestNode::new(0.0);
    let thread_times = vec![ThreadTime { ran_ns: SECOND / 2, queued_ns: SECOND / 2, role: Some(ThreadRole::Task) }];
    let thread_times = [thread_times.clone(), thread_times].concat();
    let is_marked = |container: Container, node: &TestNode| {
        [container.estimates.limit_delay_is_upper_bound, node.tracker.snapshot().parts[0].limit_delay_is_upper_bound]
    };
    assert_eq!(is_marked(node.read(1.0, CpuReading { thread_times, ..halved(1) }), &node), [false; 2]);
    node.read(2.0, halved(2));
    assert_eq!(is_marked(node.read(60.0, halved(60)), &node), [true; 2]);
}

#[test]
fn where_demand_is_hidden_sparks_cores_are_the_least_that_is_recommended() {
    let seen = |idle_cores| {
        let container = on_a_node(2, idle_cores, 0.0, &[("a", unbounded(0.42, None))]).remove(0);
        (container.estimates.recommended_limit_cores, container.evidence.unwrap().demand)
    };
    assert_eq!(seen(0.0), (Some(1.0), Some(DemandEvidence::Hidden)));
    assert_eq!(seen(1.5).1, Some(DemandEvidence::Measured));
    assert!(seen(1.5).0 < Some(0.5));
}

#[test]
fn the_worked_example_of_the_manual_comes_out_as_it_says() {
    let level = Bandwidth { quota_us: Some(200_000), usage_ns: 20 * SECOND, ..level(Level::Container, 10, 2.0) };
    let tasks = vec![ThreadTime { ran_ns: 5 * SECOND, queued_ns: 5 * SECOND, role: Some(ThreadRole::Task) }; 4];
    for reading in [CpuReading { thread_times: tasks, ..unbounded(2.0, None) }, unbounded(2.0, Some((0.5, 0.5)))] {
        let reading = CpuReading { levels: vec![level], ..reading };
        let estimates = on_a_node(8, 2.0, 0.0, &[("a/1", reading.clone()), ("a/2", reading)]).remove(0).estimates;
        let per_second = |seconds: Option<f64>| (seconds.unwrap() * 10.0).round() / 100.0;
        assert_eq!(per_second(estimates.limit_delay_seconds), 0.33);
        assert!((0.16..=0.17).contains(&per_second(estimates.contention_delay_seconds)));
        assert_eq!(estimates.recommended_limit_cores, Some(4.0));
    }
}

#[test]
fn demand_is_hidden_by_threads_without_names_by_a_full_cpuset_and_by_a_lack_of_slices() {
    let taking_turns = vec![ThreadTime { ran_ns: SECOND / 2, queued_ns: SECOND, role: None }; 8];
    for (idle_cores, reading) in [
        (0.0, CpuReading { thread_times: taking_turns, ..unbounded(0.4, None) }),
        (4.0, CpuReading { cpus: Some(12), ..unbounded(0.4, None) }),
        (15.0, CpuReading { slices: Vec::new(), ..unbounded(0.4, Some((0.001, 0.0))) }),
    ] {
        let container = on_a_node(16, idle_cores, 0.0, &[("a", reading)]).remove(0);
        assert_eq!(container.evidence.unwrap().demand, Some(DemandEvidence::Hidden), "{idle_cores}");
        assert!(container.estimates.recommended_limit_cores >= Some(1.0), "Spark's cores");
    }
}

#[test]
fn executors_under_one_cap_share_what_it_leaves() {
    let cap = Bandwidth { quota_us: Some(250_000), ..level(Level::Ancestor, 10, 0.0) };
    let reading = CpuReading { levels: vec![level(Level::Container, 10, 1.0), cap], ..halved(10) };
    assert_totals(&on_a_node(16, 14.0, 0.0, &[("a/1", reading.clone()), ("a/2", reading)])[0], 10.0, 2.0);
}

#[test]
fn one_starved_thread_that_is_seldom_throttled_needs_about_one_core() {
    let level = Bandwidth {
        quota_us: Some(60_000),
        nr_throttled: 20,
        throttled_ns: SECOND / 5,
        usage_ns: 5 * SECOND,
        ..level(Level::Container, 10, 0.0)
    };
    let reading = CpuReading { levels: vec![level], ..unbounded(0.5, Some((0.5, 0.5))) };
    let recommended = on_a_node(64, 0.0, 0.0, &[("a", reading)])[0].estimates.recommended_limit_cores.unwrap();
    assert!((1.0..2.0).contains(&recommended), "{recommended}");
}

#[test]
fn absurd_clocks_and_cpu_counts_cause_no_panic_and_no_limit_of_zero() {
    let mut node = TestNode { idle_cores: 1.0, ..TestNode::new(0.0) };
    for clock in [-1e308, 1e308] {
        node.read(clock, halved(1));
    }
    assert!(on_a_node(0, 0.0, 0.0, &[("a", halved(10))])[0].estimates.recommended_limit_cores >= Some(0.1));
}

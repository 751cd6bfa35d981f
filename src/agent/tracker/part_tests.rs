//! When run parts begin, end and go. `tests/rules` checks what they add up to.

use std::sync::Arc;

use super::Tracker;
use crate::model::*;

const LINGER_SECONDS: f64 = 120.0;

fn executor(container_id: &str, run: &str) -> Workload {
    let (container_id, application_run) = (container_id.to_owned(), run.to_owned());
    Workload { container_id, application_run, ..Workload::unnamed(Manager::Kubernetes, Role::Executor) }
}

/// Samples once a second from one clock to another. Every container keeps one core busy.
fn watch(tracker: &mut Tracker, clocks: std::ops::RangeInclusive<u64>, running: &[Workload]) -> Snapshot {
    for clock in clocks {
        let cpu = CpuReading { group: Some(1), usage_ns: clock * 1_000_000_000, ..CpuReading::default() };
        let reading =
            |each: &Workload| Reading { container_id: each.container_id.as_str().into(), cpu: Some(cpu.clone()) };
        tracker.observe(Sample {
            clock: clock as f64,
            unix_time: 1000.0 + clock as f64,
            workloads: running.iter().cloned().map(Arc::new).collect(),
            readings: running.iter().map(reading).collect(),
            ..Sample::default()
        });
    }
    tracker.snapshot()
}

fn new_tracker() -> Tracker {
    Tracker::new("node", "agent", LINGER_SECONDS)
}

#[test]
fn a_part_outlives_its_executors_and_keeps_their_totals() {
    let mut tracker = new_tracker();
    watch(&mut tracker, 0..=10, &[Workload { request_cores: Some(1.0), ..executor("a", "run") }]);
    watch(&mut tracker, 11..=19, &[]);
    let snapshot = watch(&mut tracker, 20..=300, &[Workload { request_cores: Some(2.0), ..executor("b", "run") }]);
    let ([part], [_]) = (&snapshot.parts[..], &snapshot.containers[..]) else { panic!("{snapshot:#?}") };
    let totals = &part.totals;
    assert_eq!([totals.busy_seconds, totals.observed_seconds, totals.usage_seconds], [290.0, 290.0, 290.0]);
    assert_eq!([totals.first_observed_time_seconds, totals.last_observed_time_seconds], [1000.0, 1300.0]);
    assert_eq!((part.request_cores, part.containers[&LimitSource::None]), (Some(2.0), 1));
}

#[test]
fn an_ended_part_waits_for_a_scrape_and_lingers_from_then() {
    let mut tracker = new_tracker();
    watch(&mut tracker, 0..=10, &[executor("a", "run")]);
    watch(&mut tracker, 11..=15, &[]);
    // The minute is not over, so this scrape does not show the totals.
    tracker.scrape(0.0);
    let during_outage = watch(&mut tracker, 16..=900, &[]);
    assert_eq!((during_outage.containers.len(), during_outage.parts[0].totals.observed_seconds), (0, 10.0));
    tracker.scrape(0.0);
    assert_eq!(watch(&mut tracker, 901..=1019, &[]).parts.len(), 1);
    assert_eq!(watch(&mut tracker, 1020..=1020, &[]).parts, []);
}

#[test]
fn a_scrape_shows_the_totals_as_of_the_last_whole_minute() {
    // The clock's second 20 is a whole minute of Unix time.
    let mut tracker = new_tracker();
    assert_eq!(watch(&mut tracker, 0..=20, &[executor("a", "run")]).parts[0].closed_minute, None);
    let minute = |snapshot: Snapshot| {
        let ClosedMinute { totals, slot_busy_seconds, .. } = snapshot.parts[0].closed_minute.clone().unwrap();
        (totals.last_observed_time_seconds, totals.usage_seconds, slot_busy_seconds)
    };
    let first = (1020.0, 20.0, [0.0, 0.0, 0.0, 0.0, 10.0, 10.0]);
    assert_eq!(minute(tracker.scrape(0.5)), first);
    assert_eq!(minute(watch(&mut tracker, 21..=35, &[executor("a", "run")])), first);
    assert_eq!(minute(watch(&mut tracker, 36..=80, &[])), first);
    assert_eq!(minute(watch(&mut tracker, 81..=81, &[])), (1035.0, 35.0, [10.0, 5.0, 0.0, 0.0, 0.0, 0.0]));
    assert_eq!(minute(watch(&mut tracker, 82..=141, &[])), (1035.0, 35.0, [0.0; 6]));
}

#[test]
fn a_step_across_the_whole_minute_is_shared_between_the_minutes() {
    let mut tracker = new_tracker();
    watch(&mut tracker, 0..=17, &[executor("a", "run")]);
    let snapshot = watch(&mut tracker, 27..=27, &[executor("a", "run")]);
    assert_eq!(snapshot.parts[0].closed_minute.as_ref().unwrap().totals.usage_seconds, 20.0);
}

#[test]
fn a_part_that_nothing_scrapes_goes_in_the_end() {
    let mut tracker = new_tracker();
    watch(&mut tracker, 0..=10, &[executor("a", "run")]);
    assert_eq!(watch(&mut tracker, 11..=3730, &[]).parts, []);
}

#[test]
fn a_notebook_is_charged_to_each_run_only_while_it_drives_that_run() {
    let notebook = |run| Workload { outlives_run: true, started_at: Some(1000.0), ..executor("notebook", run) };
    let mut tracker = new_tracker();
    watch(&mut tracker, 50..=60, &[notebook("first")]);
    watch(&mut tracker, 61..=69, &[]);
    watch(&mut tracker, 70..=80, &[notebook("first")]);
    let snapshot = watch(&mut tracker, 81..=86, &[notebook("second")]);
    let usage: Vec<_> =
        snapshot.parts.iter().map(|part| (&*part.names.application_run, part.totals.usage_seconds)).collect();
    assert_eq!(usage, [("first", 20.0), ("second", 5.0)]);
    let ended: Vec<_> = snapshot.containers.iter().map(|each| each.end_time_seconds.is_some()).collect();
    assert_eq!(ended, [false, true]);
}

#[test]
fn alerts_are_muted_and_unmuted_while_the_pod_runs() {
    let mut tracker = new_tracker();
    let mut is_muted_with = |clock, alerts_muted| {
        let running = [executor("a", "run"), Workload { alerts_muted, ..executor("b", "run") }];
        watch(&mut tracker, clock..=clock, &running).parts[0].alerts_muted
    };
    assert_eq!([is_muted_with(0, false), is_muted_with(1, true), is_muted_with(2, false)], [false, true, false]);
}

#[test]
fn setting_aside_what_has_ended_changes_no_result() {
    let mut rng = fastrand::Rng::with_seed(1);
    // Only an infinite linger sets anything aside, and the largest finite one forgets nothing either.
    let mut trackers = [f64::INFINITY, f64::MAX].map(|linger_seconds| Tracker::new("node", "agent", linger_seconds));
    for step in 0..200 {
        let mut running = Vec::new();
        for container in ["a", "b", "c", "d", "e"] {
            if rng.u8(..3) == 0 {
                running.push(executor(container, rng.choice(["one", "one", "two", "three"]).unwrap()));
            }
        }
        let [retiring, keeping] = trackers.each_mut().map(|tracker| watch(tracker, step * 3..=step * 3 + 2, &running));
        assert_eq!(retiring, keeping, "step {step}");
    }
    assert!(trackers[0].observations.len() <= 5 && trackers[1].observations.len() > 50);
}

//! The delays of one second in which the threads were seen.

use super::delay::Estimate;
use super::{Estimator, Interval, NodeLoad, OwnRun, ThreadSeconds, Throttling, Time};
use crate::model::ThreadRole::{self, ConcurrentGc, Jit, Other, PauseWorker, Python, Task, Vm};

/// How many threads have this role, and each one's milliseconds on a CPU and in a queue.
type Threads = (usize, ThreadRole, u32, u32);

/// An unbounded container, alone on a node.
fn free(cpus: f64, threads: &[Threads]) -> Interval {
    let each = |&(count, role, ran_ms, queued_ms): &Threads| {
        let time = Time { ran: f64::from(ran_ms) / 1e3, queued: f64::from(queued_ms) / 1e3 };
        vec![ThreadSeconds { role: Some(role), time }; count]
    };
    let threads: Vec<_> = threads.iter().flat_map(each).collect();
    let usage_seconds = threads.iter().map(|thread| thread.time.ran).sum();
    let node = Some(NodeLoad { busy_cores: usage_seconds, idle_cores: cpus - usage_seconds, steal_share: 0.0 });
    Interval { seconds: 1.0, usage_seconds, cpus, threads, node, ..Interval::default() }
}

/// Its quota ran out in every period. Each thread had a CPU of its own, as far as there were enough.
fn throttled(cpus: f64, threads: &[Threads]) -> Interval {
    let interval = free(cpus, threads);
    let queued_seconds: f64 = interval.threads.iter().map(|thread| thread.time.queued).sum();
    let throttled_seconds = queued_seconds.min(cpus - interval.usage_seconds);
    let throttling = Throttling {
        period_seconds: 0.1,
        length_seconds: 1.0,
        cpu_seconds: interval.usage_seconds,
        min_throttled_cpu_seconds: throttled_seconds,
        max_throttled_cpu_seconds: throttled_seconds,
    };
    Interval { throttling: Some(throttling), available_cores: Some(cpus), ..interval }
}

fn estimate(interval: &Interval) -> Estimate {
    Estimator::default().step(interval)
}

fn milliseconds(seconds: f64) -> u32 {
    (seconds * 1e3).round() as u32
}

/// On a wide node. Neither PSI nor empty slots may change the answer.
#[track_caller]
fn lost_ms(threads: &[Threads]) -> u32 {
    let interval = throttled(64.0, threads);
    let lost_seconds = estimate(&interval).limit_delay_seconds;
    for (stalled_seconds, most_slots) in [(Some(0.05), Some(4.0)), (Some(0.9), Some(16.0))] {
        let other = Interval { stalled_seconds, most_slots, ..interval.clone() };
        assert_eq!(estimate(&other).limit_delay_seconds, lost_seconds);
    }
    milliseconds(lost_seconds)
}

#[test]
fn tasks_lose_their_own_waits_and_not_the_time_in_which_they_waited_for_storage() {
    assert_eq!(lost_ms(&[(4, Task, 500, 500)]), 500);
    assert_eq!(lost_ms(&[(4, Task, 200, 300)]), 300);
}

#[test]
fn timers_idle_slots_and_background_work_hold_nothing_up() {
    let task = (1, Task, 400, 300);
    for beside in [(20, Other, 3, 450), (3, Task, 1, 40), (2, Jit, 300, 600), (2, ConcurrentGc, 300, 600)] {
        assert_eq!(lost_ms(&[task, beside]), 300, "{beside:?}");
    }
}

#[test]
fn a_pause_lasts_as_long_as_its_slowest_worker() {
    let threads = [(2, Task, 300, 200), (10, PauseWorker, 100, 250), (2, PauseWorker, 100, 300), (1, Vm, 50, 50)];
    assert_eq!(lost_ms(&threads), 200 + 300 + 50);
    assert_eq!(lost_ms(&[&threads[..], &[(1, PauseWorker, 100, 900)]].concat()), 550, "one miscounted wait");
}

#[test]
fn a_slot_waits_for_its_python_worker_and_for_the_slowest_of_its_native_threads() {
    assert_eq!(lost_ms(&[(3, Task, 40, 60), (3, Python, 250, 300)]), 360);
    let with_sleeping_tasks = Interval { most_slots: Some(4.0), ..throttled(64.0, &[(3, Python, 250, 300)]) };
    assert_eq!(milliseconds(estimate(&with_sleeping_tasks).limit_delay_seconds), 300);
    assert_eq!(lost_ms(&[(2, Task, 40, 60), (6, Other, 250, 250), (2, Other, 250, 300)]), 360);
}

#[test]
fn threads_that_pass_one_slots_work_around_lose_the_sum_of_their_waits() {
    assert_eq!(lost_ms(&[(1, Task, 20, 20), (4, Python, 120, 120)]), 500);
    assert_eq!(lost_ms(&[(1, Task, 20, 20), (16, Other, 30, 30)]), 500);
    let more_tasks_than_slots = Interval { most_slots: Some(4.0), ..throttled(64.0, &[(8, Task, 250, 250)]) };
    assert_eq!(milliseconds(estimate(&more_tasks_than_slots).limit_delay_seconds), 500);
}

#[test]
fn an_executor_without_work_loses_nothing_while_its_jit_is_frozen() {
    assert_eq!(lost_ms(&[(2, Jit, 490, 500), (10, Other, 2, 60)]), 0);
}

#[test]
fn work_that_was_not_seen_is_not_taken_to_have_lost_nothing() {
    let with_exited = |seen: Interval| Interval {
        usage_seconds: 1.0,
        threads: seen.threads,
        ..throttled(64.0, &[(2, Task, 500, 500)])
    };
    let only_the_jit_is_left = with_exited(free(64.0, &[(1, Task, 10, 10), (2, Jit, 270, 270)]));
    let mut estimator = Estimator::default();
    estimator.step(&free(64.0, &[(1, Task, 200, 0)]));
    let Estimate { limit_delay_seconds, contention_delay_seconds, .. } = estimator.step(&only_the_jit_is_left);
    assert_eq!((limit_delay_seconds, contention_delay_seconds), (0.5, None));
}

#[test]
fn a_task_and_a_worker_that_are_both_always_busy_lose_no_time_twice() {
    assert_eq!(lost_ms(&[(2, Task, 400, 600), (2, Python, 400, 600)]), 600);
}

#[test]
fn a_drivers_threads_take_turns() {
    assert_eq!(lost_ms(&[(1, Other, 200, 300), (1, Other, 100, 100), (1, Python, 50, 50), (2, Jit, 200, 400)]), 450);
}

#[test]
fn the_queueing_that_would_remain_without_a_limit_is_not_lost_to_it() {
    // Eight busy tasks on two CPUs wait for seven eighths of the time, and are frozen for half of it.
    let Estimate { limit_delay_seconds, contention_delay_seconds, .. } =
        estimate(&throttled(2.0, &[(8, Task, 125, 875)]));
    assert_eq!((milliseconds(limit_delay_seconds), contention_delay_seconds), (500, Some(0.0)));

    let with_io = throttled(2.0, &[(2, Task, 150, 400)]);
    let on_one_core = Interval { available_cores: Some(1.0), ..with_io.clone() };
    assert_eq!([with_io, on_one_core].map(|each| milliseconds(estimate(&each).limit_delay_seconds)), [400, 379]);
}

#[test]
fn a_few_threads_do_not_reach_their_whole_share_of_a_full_node() {
    let lost_with = |idle_cores| {
        let node = Some(NodeLoad { busy_cores: 16.0 - idle_cores, idle_cores, steal_share: 0.0 });
        let interval = Interval { node, available_cores: Some(4.0), ..throttled(16.0, &[(4, Task, 250, 750)]) };
        milliseconds(estimate(&interval).limit_delay_seconds)
    };
    assert_eq!([3.0, 0.0].map(lost_with), [750, 682]);
}

#[test]
fn threads_that_have_exited_are_taken_to_have_fared_as_they_did_before_but_only_once() {
    let seen = throttled(64.0, &[(4, Task, 200, 300), (1, Jit, 200, 900)]);
    let unseen = Interval { threads: Vec::new(), ..seen.clone() };
    let mut estimator = Estimator::default();
    let lost = [&seen, &unseen, &unseen].map(|interval| milliseconds(estimator.step(interval).limit_delay_seconds));
    assert_eq!(lost, [300, 300, milliseconds(estimate(&unseen).limit_delay_seconds)]);
    assert!(lost[2] > 600, "the counters alone give an upper bound");
}

#[test]
fn a_run_is_not_its_own_neighbour() {
    let by_threads = free(2.0, &[(2, Task, 400, 600), (1, Jit, 400, 600)]);
    let by_psi = Interval { threads: Vec::new(), stalled_seconds: Some(0.4), ..by_threads.clone() };
    for alone in [by_threads, by_psi] {
        let lost_beside = |cores| {
            let node = Some(NodeLoad { busy_cores: 2.0, ..NodeLoad::default() });
            let interval = Interval { node, own_run: OwnRun { cores, waiting_cores: cores }, ..alone.clone() };
            milliseconds(estimate(&interval).contention_delay_seconds.unwrap())
        };
        assert_eq!(estimate(&alone).contention_delay_seconds, Some(0.0), "behind its own threads");
        assert_eq!(lost_beside(0.8), 0, "behind its own driver");
        assert_eq!(lost_beside(0.72), 0, "and the node's daemons");
        assert_eq!(lost_beside(0.0), 368, "behind another run");
        let node = Some(NodeLoad { busy_cores: 17.2, idle_cores: 14.8, steal_share: 0.0 });
        assert_eq!(estimate(&Interval { node, ..alone }).contention_delay_seconds, Some(0.0), "on CPUs of its own");
    }
}

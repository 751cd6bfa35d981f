use proptest::prelude::*;

use super::simulation::{SimulatedNode, SimulatedStage, run};
use super::{Estimator, Interval, ThreadSeconds, Throttling, Time};
use crate::model::ThreadRole;

/// A job on a node of up to 192 CPUs, of which neighbours take up to half, and a limit that may bind.
fn scenario() -> impl Strategy<Value = (Vec<SimulatedStage>, SimulatedNode, f64)> {
    (2..=192u32, 0.5..=1.0f64, any::<bool>(), 0.1..1.0f64).prop_flat_map(|(cpus, left, has_pressure, limit_share)| {
        let stage = (1..=cpus + cpus / 2, 0.5..3.0, 0.0..2.0).prop_map(|(threads, work, sleep)| SimulatedStage {
            threads,
            work,
            sleep,
        });
        let node = SimulatedNode { cpus, available: f64::from(cpus) * left, has_pressure };
        (prop::collection::vec(stage, 3..8), Just(node), Just(f64::from(cpus) * limit_share))
    })
}

fn unbounded(stages: &[SimulatedStage], node: SimulatedNode) -> f64 {
    run(stages, node, node.cpus.into()).seconds
}

/// Any counters at all, consistent with each other or not.
fn any_interval() -> impl Strategy<Value = Interval> {
    let amount = || prop_oneof![Just(0.0), 0.0..2.0, 0.0..1e9];
    let throttling = (0.001..1.0, amount(), amount(), amount(), amount()).prop_map(
        |(period_seconds, length_seconds, cpu_seconds, min_throttled_cpu_seconds, more)| Throttling {
            period_seconds,
            length_seconds,
            cpu_seconds,
            min_throttled_cpu_seconds,
            max_throttled_cpu_seconds: min_throttled_cpu_seconds + more,
        },
    );
    let unknown_or = prop::option::of;
    let thread = (prop::option::of(prop::sample::select(ThreadRole::ALL)), amount(), amount());
    let threads = prop::collection::vec(
        thread.prop_map(|(role, ran, queued)| ThreadSeconds { role, time: Time { ran, queued } }),
        0..6,
    );
    (
        1e-6..100.0,
        amount(),
        1..=192u32,
        prop::option::of(throttling),
        unknown_or(amount()),
        unknown_or(amount()),
        threads,
    )
        .prop_map(|(seconds, usage_seconds, cpus, throttling, stalled_seconds, available, threads)| Interval {
            seconds,
            usage_seconds,
            cpus: cpus.into(),
            throttling,
            stalled_seconds,
            available_cores: available,
            threads,
            ..Interval::default()
        })
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn delay_is_never_negative_never_above_observed_time_and_never_nan(intervals in prop::collection::vec(any_interval(), 1..40)) {
        let mut estimator = Estimator::default();
        for interval in &intervals {
            let estimate = estimator.step(interval);
            let contention = estimate.contention_delay_seconds.unwrap_or(0.0);
            prop_assert!((0.0..interval.seconds).contains(&estimate.limit_delay_seconds), "{estimate:?}");
            prop_assert!(contention >= 0.0 && estimate.limit_delay_seconds + contention <= interval.seconds * (1.0 + 1e-12));
            prop_assert!(estimate.throttled_cpu_seconds.is_finite());
            prop_assert!([1.0, 1.5, 2.0, 4.0].map(|factor| estimate.delay_at(factor)).is_sorted_by(|a, b| a >= b && *b >= 0.0));
        }
    }

    #[test]
    fn a_larger_limit_never_shows_more_delay((stages, node, limit) in scenario()) {
        let delays = [1.0, 1.5, 2.0, 4.0].map(|factor| run(&stages, node, limit * factor).total(|estimate| estimate.limit_delay_seconds));
        prop_assert!(delays.is_sorted_by(|a, b| a >= b), "{delays:?}");
    }

    #[test]
    fn wide_nodes_get_the_time_at_no_limit_and_at_larger_ones_right((stages, node, limit) in scenario()) {
        let limited = run(&stages, node, limit);
        let free = limited.seconds - limited.total(|estimate| estimate.limit_delay_seconds);
        prop_assert!((free / unbounded(&stages, node) - 1.0).abs() < 0.1, "{free}");
        for factor in [1.5, 2.0, 4.0] {
            let predicted = free + limited.total(|estimate| estimate.delay_at(factor));
            prop_assert!((predicted / run(&stages, node, limit * factor).seconds - 1.0).abs() < 0.1, "{predicted} at {factor}");
        }
    }

    #[test]
    fn the_recommended_limit_is_enough_and_not_wasteful((stages, node, limit) in scenario()) {
        // Without PSI only a quiet node shows demand. With it, a busy node must give the quiet node's answer.
        let quiet = SimulatedNode { available: node.cpus.into(), ..node };
        let observed_on = if node.has_pressure { node } else { quiet };
        let recommended = run(&stages, observed_on, limit).demand.smallest_limit(node.cpus.into()).unwrap();
        let slowdown = |limit| run(&stages, quiet, limit).seconds / unbounded(&stages, quiet);
        prop_assert!(slowdown(recommended) < 1.1, "{} at {recommended}", slowdown(recommended));
        prop_assert!(slowdown(recommended * 0.7) > 1.05, "{} at 70% of {recommended}", slowdown(recommended * 0.7));
    }
}

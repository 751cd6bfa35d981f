//! How many of a stage's tasks ran when, in a record whose size does not grow with their number.

use std::collections::BTreeMap;

const MAX_SLICES: u64 = 32;
const SHORTEST_SLICE_MS: u64 = 64;

/// Task time in equal slices of the stage's life. The slices double in length as the stage goes on.
#[derive(Debug, Default, PartialEq)]
pub struct TaskLoad {
    /// The first launch and the last finish.
    span_ms: Option<(u64, u64)>,
    slice_ms: u64,
    /// By the slice's start divided by its length.
    sums: BTreeMap<u64, SliceSum>,
}

#[derive(Debug, Default, PartialEq)]
struct SliceSum {
    task_ms: f64,
    executors: usize,
    busiest_executors_ms: f64,
    /// Forgotten when the stage ends, since a wide run has very many.
    ms_by_executor: BTreeMap<usize, f64>,
}

impl SliceSum {
    fn add_to_executor(&mut self, number: usize, ms: f64) {
        let its_ms = self.ms_by_executor.entry(number).or_default();
        *its_ms += ms;
        self.busiest_executors_ms = self.busiest_executors_ms.max(*its_ms);
        self.executors = self.executors.max(self.ms_by_executor.len());
    }
}

/// A time through which a stage had about the same number of tasks running.
#[derive(Debug, PartialEq)]
pub struct LoadSlice {
    pub from_ms: u64,
    pub to_ms: u64,
    pub tasks: f64,
    /// How many ran any of those tasks.
    pub executors: usize,
    /// The share of them that the busiest of those ran.
    pub busiest_share: f64,
}

impl TaskLoad {
    pub(super) fn add(&mut self, launched_ms: u64, finished_ms: u64, executor_number: usize) {
        if finished_ms <= launched_ms {
            return;
        }
        let (first_ms, last_ms) = self.span_ms.unwrap_or((launched_ms, finished_ms));
        let (first_ms, last_ms) = *self.span_ms.insert((first_ms.min(launched_ms), last_ms.max(finished_ms)));
        self.slice_ms = self.slice_ms.max(SHORTEST_SLICE_MS);
        while (last_ms - first_ms) / self.slice_ms >= MAX_SLICES {
            self.double_slices();
        }
        for index in launched_ms / self.slice_ms..=(finished_ms - 1) / self.slice_ms {
            let (from_ms, to_ms) = self.part_within(index, launched_ms, finished_ms);
            let sum = self.sums.entry(index).or_default();
            sum.task_ms += (to_ms - from_ms) as f64;
            sum.add_to_executor(executor_number, (to_ms - from_ms) as f64);
        }
    }

    pub(super) fn forget_executor_numbers(&mut self) {
        self.sums.values_mut().for_each(|sum| sum.ms_by_executor.clear());
    }

    pub fn last_finish_ms(&self) -> Option<u64> {
        self.span_ms.map(|(_, last_ms)| last_ms)
    }

    /// Those in which any task ran.
    pub fn slices(&self) -> impl Iterator<Item = LoadSlice> {
        let (first_ms, last_ms) = self.span_ms.unwrap_or_default();
        self.sums.iter().map(move |(&index, sum)| {
            let (from_ms, to_ms) = self.part_within(index, first_ms, last_ms);
            LoadSlice {
                from_ms,
                to_ms,
                tasks: sum.task_ms / (to_ms - from_ms) as f64,
                executors: sum.executors,
                busiest_share: sum.busiest_executors_ms / sum.task_ms,
            }
        })
    }

    fn part_within(&self, index: u64, from_ms: u64, to_ms: u64) -> (u64, u64) {
        let start_ms = index * self.slice_ms;
        (start_ms.max(from_ms), start_ms.saturating_add(self.slice_ms).min(to_ms))
    }

    fn double_slices(&mut self) {
        self.slice_ms *= 2;
        for (index, half) in std::mem::take(&mut self.sums) {
            let sum = self.sums.entry(index / 2).or_default();
            sum.task_ms += half.task_ms;
            sum.executors = sum.executors.max(half.executors);
            sum.busiest_executors_ms = sum.busiest_executors_ms.max(half.busiest_executors_ms);
            half.ms_by_executor.into_iter().for_each(|(number, ms)| sum.add_to_executor(number, ms));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn few_slices_hold_all_task_time(tasks in prop::collection::vec((0..1_000_000_u64, 0..50_000_u64), 0..200)) {
            let mut load = TaskLoad::default();
            for &(launched_ms, ms) in &tasks {
                load.add(launched_ms, launched_ms + ms, 0);
            }
            let held_ms: f64 = load.slices().map(|slice| slice.tasks * (slice.to_ms - slice.from_ms) as f64).sum();
            prop_assert!((held_ms - tasks.iter().map(|task| task.1).sum::<u64>() as f64).abs() < 1e-3);
            prop_assert!(load.slices().count() as u64 <= MAX_SLICES + 1);
        }
    }

    #[test]
    fn a_task_as_long_as_time_itself_does_not_overflow() {
        let mut load = TaskLoad::default();
        load.add(0, u64::MAX, 0);
        assert!(load.slices().all(|slice| slice.tasks == 1.0));
    }
}

//! How many of a stage's tasks ran when, in a record whose size does not grow with their number.

use std::collections::BTreeMap;

use crate::math::ratio;

const MAX_SLICES: u64 = 32;
const SHORTEST_SLICE_MS: u64 = 64;
/// Neighbouring slices whose figures differ by less than this share are kept as one.
const SAME_LOAD_SHARE: f64 = 0.02;

#[derive(Debug, Default, PartialEq)]
pub struct TaskLoad {
    /// The tasks that have ended since it was last closed.
    open: Option<Box<OpenLoad>>,
    closed: Vec<LoadSlice>,
}

/// Task time in equal slices of the stage's life. The slices double in length as the stage goes on.
#[derive(Debug, Default, PartialEq)]
struct OpenLoad {
    /// The first launch and the last finish.
    span_ms: Option<(u64, u64)>,
    slice_ms: u64,
    /// By the slice's start divided by its length.
    sums: BTreeMap<u64, SliceSum>,
}

#[derive(Debug, Default, PartialEq)]
struct SliceSum {
    task_ms: f64,
    ms_by_executor: BTreeMap<usize, f64>,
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

impl LoadSlice {
    fn ms(&self) -> f64 {
        (self.to_ms - self.from_ms) as f64
    }

    /// Takes the next slice in if that is much the same, and says whether it did.
    fn absorb(&mut self, next: &Self) -> bool {
        let is_near = |a: f64, b: f64| (a - b).abs() <= SAME_LOAD_SHARE * a.max(b);
        let is_same = (self.to_ms, self.executors) == (next.from_ms, next.executors)
            && is_near(self.tasks, next.tasks)
            && is_near(self.busiest_share, next.busiest_share);
        if is_same {
            self.tasks += (next.tasks - self.tasks) * next.ms() / (self.ms() + next.ms());
            self.to_ms = next.to_ms;
        }
        is_same
    }
}

impl TaskLoad {
    pub(super) fn add(&mut self, launched_ms: u64, finished_ms: u64, executor_number: usize) {
        if finished_ms > launched_ms {
            self.open.get_or_insert_default().add(launched_ms, finished_ms, executor_number);
        }
    }

    /// Turns the tasks so far into slices, which take far less memory.
    pub(super) fn close(&mut self) {
        let Some(open) = self.open.take() else { return };
        let mut slices = Vec::from_iter(open.slices());
        slices.dedup_by(|next, slice| slice.absorb(next));
        self.closed.reserve_exact(slices.len());
        self.closed.append(&mut slices);
    }

    /// The mean, over the time in which any task ran.
    pub fn tasks_on_busiest_executor(&self) -> f64 {
        let task_ms = self.closed.iter().map(|slice| slice.ms() * slice.tasks * slice.busiest_share).sum();
        ratio(task_ms, self.closed.iter().map(LoadSlice::ms).sum()).unwrap_or(0.0)
    }

    pub fn last_finish_ms(&self) -> Option<u64> {
        self.closed.iter().map(|slice| slice.to_ms).max()
    }

    /// Those in which any task ran. Tasks that ended after their stage have slices of their own.
    pub fn slices(&self) -> &[LoadSlice] {
        &self.closed
    }
}

impl OpenLoad {
    fn add(&mut self, launched_ms: u64, finished_ms: u64, executor_number: usize) {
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
            *sum.ms_by_executor.entry(executor_number).or_default() += (to_ms - from_ms) as f64;
        }
    }

    fn slices(&self) -> impl Iterator<Item = LoadSlice> {
        let (first_ms, last_ms) = self.span_ms.unwrap_or_default();
        self.sums.iter().map(move |(&index, sum)| {
            let (from_ms, to_ms) = self.part_within(index, first_ms, last_ms);
            LoadSlice {
                from_ms,
                to_ms,
                tasks: sum.task_ms / (to_ms - from_ms) as f64,
                executors: sum.ms_by_executor.len(),
                busiest_share: sum.ms_by_executor.values().copied().fold(0.0, f64::max) / sum.task_ms,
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
            half.ms_by_executor
                .into_iter()
                .for_each(|(number, ms)| *sum.ms_by_executor.entry(number).or_default() += ms);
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
            load.close();
            let held_ms: f64 = load.slices().iter().map(|slice| slice.tasks * slice.ms()).sum();
            prop_assert!((held_ms - tasks.iter().map(|task| task.1).sum::<u64>() as f64).abs() < 1e-3);
            prop_assert!(load.slices().len() as u64 <= MAX_SLICES + 1);
        }
    }

    #[test]
    fn a_task_as_long_as_time_itself_does_not_overflow() {
        let mut load = TaskLoad::default();
        load.add(0, u64::MAX, 0);
        load.close();
        assert_eq!(Vec::from_iter(load.slices().iter().map(|slice| slice.tasks)), [1.0]);
    }
}

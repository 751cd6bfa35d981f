//! Follows the CPU time of related processes, counting each clock tick once.
//!
//! When a parent waits for ("reaps") a child, the kernel adds the child's whole time to the parent's `reaped_ticks`.
//! Most of that time was counted while the child ran, so it has to be left out. When the parent ignores SIGCHLD, as
//! PySpark's daemon does, the child's time is added nowhere.

use std::collections::{HashMap, HashSet};

use super::stat::{Task, TaskInstance};

#[derive(Default)]
pub struct TickCounter {
    /// The processes of the last update, by pid.
    previous: HashMap<i32, CountedProcess>,
}

struct CountedProcess {
    task: Task,
    /// The time of exited descendants that has been counted, but has not yet appeared in `task.reaped_ticks`.
    awaited_ticks: u64,
}

impl TickCounter {
    /// The processes of the last update.
    pub fn processes(&self) -> impl Iterator<Item = TaskInstance> {
        self.previous.values().map(|process| process.task.instance())
    }

    /// The ticks that each of `tasks` has gained since the last update. Read parents before their children, or a
    /// child that is reaped between the two reads counts twice.
    pub fn update(&mut self, tasks: &[Task]) -> Vec<u64> {
        let exited_by_ancestor = self.ticks_of_exited_descendants(tasks);
        let mut current = HashMap::new();
        let mut gains = Vec::new();
        for task in tasks {
            let before = self.previous.get(&task.id).filter(|before| before.task.instance() == task.instance());
            let (own_gain, reaped_gain) = match before {
                Some(before) => (
                    task.own_ticks.saturating_sub(before.task.own_ticks),
                    task.reaped_ticks.saturating_sub(before.task.reaped_ticks).saturating_sub(before.awaited_ticks),
                ),
                None => (task.own_ticks, task.reaped_ticks),
            };
            let already_counted = exited_by_ancestor.get(&task.id).copied().unwrap_or(0);
            gains.push(own_gain.saturating_add(reaped_gain.saturating_sub(already_counted)));
            // This is awaited for one update only. A child whose time has not appeared by then was never reaped.
            let awaited_ticks = already_counted.saturating_sub(reaped_gain);
            current.insert(task.id, CountedProcess { task: task.clone(), awaited_ticks });
        }
        self.previous = current;
        gains
    }

    /// The counted time of the processes that have exited since the last update, summed by the pid of the nearest
    /// ancestor that still runs. That ancestor's `reaped_ticks` is where the kernel may report the time again.
    fn ticks_of_exited_descendants(&self, tasks: &[Task]) -> HashMap<i32, u64> {
        let running: HashSet<_> = tasks.iter().map(Task::instance).collect();
        let is_running = |task: &Task| running.contains(&task.instance());
        let mut by_ancestor = HashMap::<i32, u64>::new();
        for exited in self.previous.values().map(|process| &process.task).filter(|task| !is_running(task)) {
            if let Some(ancestor) = self.ancestors(exited).find(|ancestor| is_running(ancestor)) {
                let ticks = by_ancestor.entry(ancestor.id).or_default();
                *ticks = ticks.saturating_add(exited.own_ticks).saturating_add(exited.reaped_ticks);
            }
        }
        by_ancestor
    }

    /// From the parent upwards, as of the last update.
    fn ancestors(&self, task: &Task) -> impl Iterator<Item = &Task> {
        let parent_of = |task: &Task| self.previous.get(&task.parent).map(|parent| &parent.task);
        // Reused pids can make the chain of parents a loop, so its length is bounded.
        std::iter::successors(parent_of(task), move |task| parent_of(task)).take(self.previous.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::task;

    fn parent(reaped_ticks: u64) -> Task {
        Task { reaped_ticks, ..task(1, "parent", 0, 10) }
    }

    fn counter_of_three_generations() -> TickCounter {
        let mut counter = TickCounter::default();
        assert_eq!(counter.update(&[parent(5), task(2, "child", 1, 100), task(3, "grandchild", 2, 30)]), [15, 100, 30]);
        counter
    }

    #[test]
    fn reaped_descendants_add_only_what_was_not_yet_seen() {
        assert_eq!(counter_of_three_generations().update(&[parent(5 + 130 + 7)]), [7]);
    }

    #[test]
    fn a_child_reaped_just_after_its_parent_was_read_counts_once() {
        let mut counter = counter_of_three_generations();
        assert_eq!(counter.update(&[parent(5)]), [0]);
        assert_eq!(counter.update(&[parent(5 + 130 + 7)]), [7]);
    }

    #[test]
    fn children_that_nobody_waited_for_do_not_hide_later_ones() {
        let mut counter = counter_of_three_generations();
        counter.update(&[parent(5)]);
        counter.update(&[parent(5)]);
        assert_eq!(counter.update(&[parent(25)]), [20]);
    }

    #[test]
    fn a_reused_pid_starts_from_zero() {
        let reborn = Task { start_ticks: 900, ..task(3, "new", 2, 4) };
        assert_eq!(counter_of_three_generations().update(&[parent(5), task(2, "child", 1, 100), reborn]), [0, 0, 4]);
    }
}

//! Follows the CPU time of a family of processes, counting each tick once.
//!
//! When a parent waits for a child, the kernel adds the child's whole time to the parent's, though most of it has
//! been counted already. When the parent ignores SIGCHLD, as PySpark's daemon does, the time just disappears.

use std::collections::HashMap;

use super::stat::Task;

#[derive(Default)]
pub struct Ledger {
    members: HashMap<i32, Member>,
}

struct Member {
    task: Task,
    /// Time of departed children that was counted but has not yet shown up in `task.reaped`.
    prepaid: u64,
}

impl Ledger {
    /// The id and start of each process in the last update.
    pub fn members(&self) -> impl Iterator<Item = (i32, u64)> {
        self.members.values().map(|member| (member.task.id, member.task.started))
    }

    /// The ticks that each of `tasks` has gained since the last update. Read parents before their children, or a
    /// child that is reaped between the two reads counts twice.
    pub fn update(&mut self, tasks: &[Task]) -> Vec<u64> {
        let starts: HashMap<_, _> = tasks.iter().map(|task| (task.id, task.started)).collect();
        let survives = |task: &Task| starts.get(&task.id) == Some(&task.started);

        let mut bequests = HashMap::<i32, u64>::new();
        for Member { task, .. } in self.members.values().filter(|member| !survives(&member.task)) {
            let parent_of = |task: &Task| self.members.get(&task.parent).map(|member| &member.task);
            let ancestors = std::iter::successors(parent_of(task), |task| parent_of(task));
            if let Some(heir) = ancestors.take(self.members.len()).find(|task| survives(task)) {
                let bequest = bequests.entry(heir.id).or_default();
                *bequest = bequest.saturating_add(task.own).saturating_add(task.reaped);
            }
        }

        let previous = std::mem::take(&mut self.members);
        let gain_of = |task: &Task| {
            let before = previous.get(&task.id).filter(|member| member.task.started == task.started);
            let (own, reaped, prepaid) = before.map_or((0, 0, 0), |it| (it.task.own, it.task.reaped, it.prepaid));
            let bequest = bequests.get(&task.id).copied().unwrap_or(0);
            let newly_reaped = task.reaped.saturating_sub(reaped).saturating_sub(prepaid);
            // What does not show up by the next update was never waited for, and is forgotten.
            self.members.insert(task.id, Member { task: task.clone(), prepaid: bequest.saturating_sub(newly_reaped) });
            task.own.saturating_sub(own).saturating_add(newly_reaped.saturating_sub(bequest))
        };
        tasks.iter().map(gain_of).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::task;

    fn parent(reaped: u64) -> Task {
        Task { reaped, ..task(1, "parent", 0, 10) }
    }

    fn family() -> Ledger {
        let mut ledger = Ledger::default();
        assert_eq!(ledger.update(&[parent(5), task(2, "child", 1, 100), task(3, "grandchild", 2, 30)]), [15, 100, 30]);
        ledger
    }

    #[test]
    fn reaped_descendants_add_only_what_was_not_yet_seen() {
        assert_eq!(family().update(&[parent(5 + 130 + 7)]), [7]);
    }

    #[test]
    fn a_child_reaped_just_after_its_parent_was_read_counts_once() {
        let mut ledger = family();
        assert_eq!(ledger.update(&[parent(5)]), [0]);
        assert_eq!(ledger.update(&[parent(5 + 130 + 7)]), [7]);
    }

    #[test]
    fn children_that_nobody_waited_for_do_not_hide_later_ones() {
        let mut ledger = family();
        ledger.update(&[parent(5)]);
        ledger.update(&[parent(5)]);
        assert_eq!(ledger.update(&[parent(25)]), [20]);
    }

    #[test]
    fn a_reused_pid_starts_from_zero() {
        let reborn = Task { started: 900, ..task(3, "new", 2, 4) };
        assert_eq!(family().update(&[parent(5), task(2, "child", 1, 100), reborn]), [0, 0, 4]);
    }
}

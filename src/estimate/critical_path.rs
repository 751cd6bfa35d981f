//! How long the work itself waited for a CPU, from the waits of the threads that it depends on.
//!
//! A busy task slot goes through its own thread, that thread's helpers and the collector's pauses in turn. Slots run
//! side by side, so the work waits as long as one of them does. Nothing waits for the JIT or for a concurrent collector.

use std::ops::{Add, Mul};

use super::{Interval, ThreadSeconds};
use crate::math::ratio;
use crate::model::ThreadRole::{self, Other, PauseWorker, Python, Task, Vm, Writer};
use crate::model::{TELLING_THREADS_SHARE, UNREAD_THREADS_SHARE};

/// A thread with less than this share of the busiest one's CPU time is a timer or the like. It wakes in every freeze,
/// and holds nothing up.
const LIGHT_THREAD_SHARE: f64 = 0.15;
const HELPERS: [ThreadRole; 3] = [Writer, Python, Other];

/// The time of one busy slot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CriticalPath {
    pub time: Time,
    busy_slots: f64,
    /// Summed over all threads but the light ones, whether or not anything waits for them.
    pub all_threads: Time,
    /// Without names, threads that take turns cannot be told from threads that wait for I/O.
    pub is_named: bool,
}

/// Seconds on a CPU, and seconds ready to run but frozen or behind other threads.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Time {
    pub ran: f64,
    pub queued: f64,
}

impl CriticalPath {
    /// `None` unless the threads that were read account for most of the CPU time.
    pub fn of(interval: &Interval) -> Option<Self> {
        let seen_seconds: f64 = interval.threads.iter().map(|thread| thread.ran).sum();
        if seen_seconds <= TELLING_THREADS_SHARE * interval.usage_seconds {
            return None;
        }
        let with_roles = |roles: &[ThreadRole]| -> Vec<Time> {
            let chosen = interval.threads.iter().filter(|thread| roles.contains(&thread.role.unwrap_or(Task)));
            chosen.map(|thread| Time::within(thread, interval.seconds)).collect()
        };
        let workers = with_roles(&[Task, Writer, Python, Other]);
        let (tasks, helpers) = (with_roles(&[Task]), HELPERS.map(|role| without_light(with_roles(&[role]), &workers)));
        let tasks = without_light(tasks.clone(), &tasks);
        let is_named = interval.threads.iter().any(|thread| thread.role.is_some());
        let most_slots = if is_named { count_by_work(&workers) } else { interval.spark_cores.unwrap_or(1.0) };
        let busy_slots = count_by_work(&tasks).min(most_slots).max(1.0);

        let work = if tasks.is_empty() {
            // A driver's threads hand the work on from one to the next, as do those of an executor that starts.
            sum(&helpers.concat())
        } else {
            let own = typical(&tasks) * (count_by_work(&tasks) / busy_slots);
            own + sum(&helpers.clone().map(|of_one_role| slowest(of_one_role, busy_slots)))
        };
        let pauses = slowest(with_roles(&[PauseWorker]), 1.0) + sum(&with_roles(&[Vm]));
        // A pause holds up the task that caused it, and of the others those that are not waiting for I/O.
        let at_work = ratio(work.seconds(), interval.seconds - pauses.seconds()).map_or(1.0, |share| share.min(1.0));
        let time = work + pauses * (1.0 - (1.0 - at_work) * (1.0 - 1.0 / busy_slots));
        // Threads that have exited took their times with them, and are taken to have fared like the rest.
        let with_exited = ((1.0 - UNREAD_THREADS_SHARE) * interval.usage_seconds / seen_seconds).max(1.0);

        let background = without_light(with_roles(&[Vm, ThreadRole::Jit, ThreadRole::ConcurrentGc]), &workers);
        let all_threads = sum(&[tasks, helpers.concat(), with_roles(&[PauseWorker]), background].concat());
        Some(Self { time, busy_slots, all_threads, is_named }.scaled(with_exited, interval.seconds))
    }

    /// The path of `factor` times as much work. What would take more time than there was has overlapped.
    pub fn scaled(self, factor: f64, interval_seconds: f64) -> Self {
        let time = self.time * ratio(interval_seconds, self.time.seconds()).map_or(factor, |most| factor.min(most));
        Self { time, all_threads: self.all_threads * factor, ..self }
    }

    /// How much of its wait would go if it had this many cores and no limit. Slots that want a CPU at the same moment
    /// would still queue behind each other, and each is taken to want one independently of the rest.
    pub fn avoidable_wait_seconds(&self, cores: f64, interval_seconds: f64) -> f64 {
        let chance = ratio(self.time.ran, interval_seconds - self.time.queued).map_or(1.0, |share| share.min(1.0));
        // The chance that so many slots want a CPU, for each number from none to all.
        let mut chances = vec![1.0];
        for _ in 0..self.busy_slots.round() as usize {
            chances.push(0.0);
            for count in (0..chances.len()).rev() {
                let with_one_fewer = count.checked_sub(1).map_or(0.0, |fewer| chances[fewer]);
                chances[count] = chances[count] * (1.0 - chance) + with_one_fewer * chance;
            }
        }
        let mean_up_to =
            |most: f64| chances.iter().zip(0_u32..).map(|(chance, count)| chance * most.min(count.into())).sum();
        let stretch = ratio(mean_up_to(f64::INFINITY), mean_up_to(cores)).unwrap_or(1.0);
        (self.time.queued - self.time.ran * (stretch - 1.0)).max(0.0)
    }
}

impl Time {
    /// A thread that was not read in the last sweep has waits from longer ago too.
    fn within(thread: &ThreadSeconds, interval_seconds: f64) -> Self {
        Self { ran: thread.ran, queued: thread.queued.min(interval_seconds) }
    }

    pub fn seconds(self) -> f64 {
        self.ran + self.queued
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { ran: self.ran + other.ran, queued: self.queued + other.queued }
    }
}

impl Mul<f64> for Time {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { ran: self.ran * factor, queued: self.queued * factor }
    }
}

fn sum(threads: &[Time]) -> Time {
    threads.iter().copied().fold(Time::default(), Time::add)
}

fn without_light(mut threads: Vec<Time>, compared_with: &[Time]) -> Vec<Time> {
    let busiest_seconds = compared_with.iter().map(|thread| thread.ran).fold(0.0, f64::max);
    threads.retain(|thread| thread.ran > LIGHT_THREAD_SHARE * busiest_seconds);
    threads
}

/// The mean thread. Each counts by the time in which it had work, so that one which ended early counts for less.
fn typical(threads: &[Time]) -> Time {
    let weighted: Vec<_> = threads.iter().map(|&thread| thread * thread.seconds()).collect();
    sum(&weighted) * ratio(1.0, sum(threads).seconds()).unwrap_or(0.0)
}

/// How many typical threads it takes to do the work of these.
fn count_by_work(threads: &[Time]) -> f64 {
    let threads = without_light(threads.to_vec(), threads);
    ratio(sum(&threads).ran, typical(&threads).ran).unwrap_or(0.0)
}

/// What one slot waits for. Of threads that work for it side by side, that is the slowest.
fn slowest(mut threads: Vec<Time>, busy_slots: f64) -> Time {
    threads.sort_by(|a, b| b.queued.total_cmp(&a.queued));
    let slots = busy_slots.round();
    threads.truncate(slots as usize);
    sum(&threads) * (1.0 / slots)
}

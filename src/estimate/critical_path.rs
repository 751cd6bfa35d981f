//! How long the work itself waited for a CPU, from the waits of the threads that it depends on.
//!
//! A busy task slot goes through its own thread, that thread's helpers and the collector's pauses in turn. Slots run
//! side by side, so the work waits as long as one of them does. Nothing waits for the JIT or for a concurrent collector.

use super::thread_time::{Time, busiest_seconds, count_by_work, longest_waiting_first, sum, typical, without_light};
use super::{Interval, ThreadSeconds};
use crate::math::{known_min, ratio};
use crate::model::ThreadRole::{self, ConcurrentGc, Jit, Other, PauseWorker, Python, Task, Vm, Writer};
use crate::model::UNREAD_THREADS_SHARE;

/// Beside a busy JIT, the busiest of the other threads is taken to have used at least this share of what that did.
/// Otherwise the timers of an executor that has no work would pass for its work.
const LEAST_WORK_SHARE: f64 = 0.2;
/// The kernel now and then counts a thread's sleep as a wait, as seen on Linux 6.12. So this share of a collector's
/// workers, those with the longest waits, is left out.
const OUTLIER_SHARE: f64 = 0.15;
/// Work that waits for I/O still loses about this share of its freezes.
const LEAST_FROZEN_SHARE: f64 = 0.5;
/// No executor has more, and the time taken grows with their square.
const MOST_SLOTS: f64 = 1024.0;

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

/// One interval's threads by what they do, without the light ones.
struct Threads {
    tasks: Vec<Time>,
    /// Python workers, and the writers that feed them.
    python: Vec<Time>,
    others: Vec<Time>,
    pause_workers: Vec<Time>,
    vm: Vec<Time>,
    background: Vec<Time>,
}

impl CriticalPath {
    /// `None` unless the threads that were read did most of the work.
    pub fn through(interval: &Interval) -> Option<Self> {
        let ran_seconds = |threads: Vec<Time>| sum(&threads).ran;
        let seen_seconds = ran_seconds(with_roles(interval, &[Task, Writer, Python, Other, PauseWorker, Vm]));
        let background_seconds = ran_seconds(with_roles(interval, &[Jit, ConcurrentGc]));
        let exited_seconds = (1.0 - UNREAD_THREADS_SHARE) * interval.usage_seconds - background_seconds - seen_seconds;
        if interval.threads.is_empty() || exited_seconds > seen_seconds {
            return None;
        }
        // Threads that have exited took their times with them, and are taken to have fared like the rest.
        let with_exited = 1.0 + ratio(exited_seconds.max(0.0), seen_seconds).unwrap_or(0.0);
        let (threads, is_named) =
            (Threads::by_work(interval), interval.threads.iter().any(|thread| thread.role.is_some()));
        let most_slots = if is_named { interval.most_slots } else { interval.most_slots.or(Some(1.0)) };
        let busy_slots =
            known_min([Some(threads.busy_slots(most_slots.is_some())), most_slots])?.clamp(1.0, MOST_SLOTS);
        let frozen_seconds = interval
            .throttled()
            .map_or(0.0, |each| each.frozen_seconds(each.min_throttled_cpu_seconds, interval.usable_cpus()));
        let (work, pauses) = (threads.work_of_one_slot(busy_slots, frozen_seconds), threads.pauses());
        // A pause holds up the task that caused it, and of the others those that are not waiting for I/O.
        let at_work = ratio(work.seconds(), interval.seconds - pauses.seconds()).map_or(1.0, |share| share.min(1.0));
        let time = work + pauses * (1.0 - (1.0 - at_work) * (1.0 - 1.0 / busy_slots));
        let (time, all_threads) = ((time * with_exited).within(interval.seconds), threads.all() * with_exited);
        Some(Self { time, busy_slots, all_threads, is_named })
    }

    /// The path of like work that ran and waited so many times as long.
    pub fn scaled(self, ran_factor: f64, queued_factor: f64, interval_seconds: f64) -> Self {
        let scaled = |time: Time| Time { ran: time.ran * ran_factor, queued: time.queued * queued_factor };
        Self { time: scaled(self.time).within(interval_seconds), all_threads: scaled(self.all_threads), ..self }
    }

    /// How many CPUs had work, on average.
    pub fn occupied_cpus(&self, interval: &Interval) -> f64 {
        (self.all_threads.seconds() / interval.seconds).clamp(1.0, interval.usable_cpus())
    }

    /// How much of its wait would go if it had this many cores and no limit. Slots that want a CPU at the same moment
    /// would still queue behind each other, and each is taken to want one independently of the rest.
    pub fn avoidable_wait_seconds(&self, cores: f64, interval_seconds: f64) -> f64 {
        let chance = ratio(self.time.ran, interval_seconds - self.time.queued).map_or(1.0, |share| share.min(1.0));
        // The chance that so many slots want a CPU, for each number from none to all.
        let mut chances = vec![1.0];
        for _ in 0..self.busy_slots.round() as usize {
            let if_idle = chances.iter().map(|each| each * (1.0 - chance)).chain([0.0]);
            let if_at_work = [0.0].into_iter().chain(chances.iter().map(|each| each * chance));
            chances = if_idle.zip(if_at_work).map(|(idle, at_work)| idle + at_work).collect();
        }
        let mean_up_to =
            |most: f64| chances.iter().zip(0_u32..).map(|(chance, count)| chance * most.min(count.into())).sum();
        let stretch = ratio(mean_up_to(f64::INFINITY), mean_up_to(cores)).unwrap_or(1.0);
        (self.time.queued - self.time.ran * (stretch - 1.0)).max(0.0)
    }
}

impl Threads {
    fn by_work(interval: &Interval) -> Self {
        let busiest_of = |roles| busiest_seconds(&with_roles(interval, roles));
        let busiest =
            busiest_of(&[Task, Writer, Python, Other]).max(LEAST_WORK_SHARE * busiest_of(&[Jit, ConcurrentGc]));
        let working = |roles| without_light(&with_roles(interval, roles), busiest);
        Self {
            // A task whose helpers do all its work is still one that waits for them.
            tasks: without_light(&with_roles(interval, &[Task]), busiest_of(&[Task])),
            python: working(&[Python, Writer]),
            others: working(&[Other]),
            pause_workers: with_roles(interval, &[PauseWorker]),
            vm: with_roles(interval, &[Vm]),
            background: working(&[Jit, ConcurrentGc]),
        }
    }

    /// Tasks that sleep throughout show by their Python workers. Several that all wait for one thread count as one.
    fn busy_slots(&self, is_executor: bool) -> f64 {
        let one_for_each = if self.tasks.is_empty() && is_executor { &self.python } else { &self.tasks };
        count_by_work(one_for_each).min(count_by_work(&[&self.tasks[..], &self.python, &self.others].concat()))
    }

    /// With no task at work, as in a driver or in an executor that starts, all threads hand the work on in turn.
    fn work_of_one_slot(&self, busy_slots: f64, frozen_seconds: f64) -> Time {
        let (tasks, python) = (typical(&self.tasks) * count_by_work(&self.tasks), sum(&self.python));
        let in_turn = (tasks + python + sum(&self.others)) * (1.0 / busy_slots);
        // Of threads that work for it side by side, a slot waits for the slowest.
        let mut slowest = longest_waiting_first(self.others.clone());
        slowest.truncate(busy_slots.round() as usize);
        let side_by_side = (tasks + python + sum(&slowest)) * (1.0 / busy_slots);
        // A pool that passes the work around leaves each of its threads too little of the freezes.
        let explains_freezes = side_by_side.queued >= LEAST_FROZEN_SHARE * frozen_seconds;
        if explains_freezes && !self.tasks.is_empty() { side_by_side } else { in_turn }
    }

    fn pauses(&self) -> Time {
        let workers = longest_waiting_first(self.pause_workers.clone());
        let slowest = workers.get((OUTLIER_SHARE * workers.len() as f64) as usize);
        slowest.copied().unwrap_or_default() + sum(&self.vm)
    }

    fn all(&self) -> Time {
        sum(&[&self.tasks, &self.python, &self.others, &self.pause_workers, &self.vm, &self.background]
            .map(|each| sum(each)))
    }
}

/// Threads without names count as tasks. One that was not read in the last sweep has waits from longer ago too.
fn with_roles(interval: &Interval, roles: &[ThreadRole]) -> Vec<Time> {
    let time = |thread: &ThreadSeconds| Time { queued: thread.time.queued.min(interval.seconds), ..thread.time };
    interval.threads.iter().filter(|thread| roles.contains(&thread.role.unwrap_or(Task))).map(time).collect()
}

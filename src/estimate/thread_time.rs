//! Threads' times, and the ways in which several threads are taken as one.

use std::ops::{Add, Mul};

use crate::math::ratio;

/// A thread with less than this share of the busiest one's CPU time is a timer or the like. It wakes in every freeze,
/// and holds nothing up.
const LIGHT_THREAD_SHARE: f64 = 0.15;

/// Seconds on a CPU, and seconds ready to run but frozen or behind other threads.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Time {
    pub ran: f64,
    pub queued: f64,
}

impl Time {
    pub fn seconds(self) -> f64 {
        self.ran + self.queued
    }

    /// What would take more time than there was has overlapped.
    pub fn within(self, seconds: f64) -> Self {
        self * ratio(seconds, self.seconds()).map_or(1.0, |share| share.min(1.0))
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

pub fn sum(threads: &[Time]) -> Time {
    threads.iter().copied().fold(Time::default(), Time::add)
}

pub fn busiest_seconds(threads: &[Time]) -> f64 {
    threads.iter().map(|thread| thread.ran).fold(0.0, f64::max)
}

pub fn without_light(threads: &[Time], busiest_seconds: f64) -> Vec<Time> {
    threads.iter().copied().filter(|thread| thread.ran > LIGHT_THREAD_SHARE * busiest_seconds).collect()
}

pub fn longest_waiting_first(mut threads: Vec<Time>) -> Vec<Time> {
    threads.sort_by(|a, b| b.queued.total_cmp(&a.queued));
    threads
}

/// The mean thread. Each counts by the time in which it had work, so that one which ended early counts for less.
pub fn typical(threads: &[Time]) -> Time {
    let weighted: Vec<_> = threads.iter().map(|&thread| thread * thread.seconds()).collect();
    sum(&weighted) * ratio(1.0, sum(threads).seconds()).unwrap_or(0.0)
}

/// How many typical threads it takes to do the work of these.
pub fn count_by_work(threads: &[Time]) -> f64 {
    let threads = without_light(threads, busiest_seconds(threads));
    ratio(sum(&threads).ran, typical(&threads).ran).unwrap_or(0.0)
}

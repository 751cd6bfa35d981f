//! How an interval's work would have run with no limit and the node to itself. That is its demand.

use super::freeze::Freeze;
use super::interval::Wait;
use super::{Interval, Throttling, WorkSpan};
use crate::model::DemandEvidence;

/// The default CFS period. A limit does not mind how work is spread within one.
const WINDOW_SECONDS: f64 = 0.1;
/// Waits below this share of an interval leave its usage a fair measure of its demand.
const NOTICEABLE_SHARE: f64 = 0.05;
/// PSI tells that a second thread queued, but not a third. From this share of the time there may well be one.
const SATURATED_SHARE: f64 = 0.5;
/// A mean over longer than this, of more work than this, could hide a burst that a limit would delay.
const LONGEST_TELLING_SECONDS: f64 = 0.5;
const WORKING_CORES: f64 = 0.05;
/// A node is crowded when its other work uses this much, and less than a core or this share of it is idle.
const CROWDING_CORES: f64 = 0.25;
const CROWDED_IDLE_SHARE: f64 = 0.1;

pub struct QuietRun<'a> {
    interval: &'a Interval,
    wait: Option<Wait>,
    freeze: Option<Freeze>,
    /// How many times faster it would have run had its threads not been doubled up on CPUs.
    speed_up: f64,
    /// The wall time that this would have saved.
    pub doubling_up_delay_seconds: f64,
    /// The whole interval's length on the quiet node.
    pub seconds: f64,
}

impl<'a> QuietRun<'a> {
    pub fn new(interval: &'a Interval, wait: Option<Wait>, freeze: Option<Freeze>) -> Self {
        let stopped_seconds = wait.map_or(0.0, Wait::seconds).max(freeze.map_or(0.0, |freeze| freeze.seconds));
        let running_seconds = (interval.seconds - stopped_seconds).min(interval.usage_seconds).max(f64::MIN_POSITIVE);
        let running_cpus = (interval.usage_seconds / running_seconds).max(1.0);
        // Threads' waits already hold the time in which they were doubled up.
        let doubled_up_seconds = if matches!(wait, Some(Wait::Threads(_))) { 0.0 } else { interval.doubled_up_seconds };
        let threads_per_cpu = 1.0 + (doubled_up_seconds / running_seconds).min(1.0);
        let speed_up = threads_per_cpu.min(interval.usable_cpus() / running_cpus).max(1.0);
        // Threads that queue behind each other on an otherwise empty node would do so on a quiet one too.
        let neighbours_cpu_seconds = interval.neighbours_cores().unwrap_or(0.0) * interval.seconds;
        let doubling_up_delay_seconds = (running_seconds * (1.0 - 1.0 / speed_up)).min(neighbours_cpu_seconds);
        let lost_seconds = stopped_seconds + doubling_up_delay_seconds;
        let seconds = (interval.seconds - lost_seconds).max(interval.usage_seconds / interval.usable_cpus());
        Self { interval, wait, freeze, speed_up, doubling_up_delay_seconds, seconds }
    }

    pub fn spans(&self) -> Vec<WorkSpan> {
        let mut spans = match self.interval.throttled().zip(self.freeze) {
            Some((throttling, freeze)) => self.spans_under_a_limit(&throttling, &freeze),
            None => self.spans_from_slices(),
        };
        let steal_share = self.interval.node.map_or(0.0, |node| node.steal_share);
        for span in &mut spans {
            // A span cannot have lost more time to steal than it spent on the CPUs.
            let stolen_seconds = steal_share * span.seconds.min(span.cpu_seconds);
            span.seconds = (span.seconds - stolen_seconds).max(span.cpu_seconds / self.interval.usable_cpus());
        }
        spans
    }

    /// A limit flattens the work's peaks, so they are taken to be as high as the counters allow.
    fn spans_under_a_limit(&self, throttling: &Throttling, freeze: &Freeze) -> Vec<WorkSpan> {
        let stopped_seconds = freeze.stopped_seconds(self.interval, throttling, self.wait);
        let mut cores = freeze.running_cores(self.interval, throttling, stopped_seconds);
        // A burst that begins late in a period looks narrower than it is. The CPUs that it left frozen tell its width.
        if self.has_bursts(throttling) {
            cores = cores.max(freeze.frozen_cpus().unwrap_or(0.0));
        }
        let cores = (cores * self.speed_up).min(self.interval.usable_cpus());
        // Each burst ends in a period that is not throttled, with up to a quota of work that is just as wide.
        let busy_cpu_seconds = self.interval.usage_seconds.min(2.0 * throttling.cpu_seconds);
        let busy = WorkSpan { seconds: busy_cpu_seconds / cores, cpu_seconds: busy_cpu_seconds };
        let rest_cpu_seconds = self.interval.usage_seconds - busy_cpu_seconds;
        let rest_seconds = (self.seconds - busy.seconds).max(rest_cpu_seconds / cores);
        vec![busy, WorkSpan { seconds: rest_seconds, cpu_seconds: rest_cpu_seconds }]
    }

    /// Time lost to neighbours is taken from each window in proportion to the work in it.
    fn spans_from_slices(&self) -> Vec<WorkSpan> {
        let Interval { seconds, usage_seconds, .. } = *self.interval;
        let mut windows = merged(&self.interval.slices);
        if windows.is_empty() {
            windows.push(WorkSpan { seconds, cpu_seconds: usage_seconds });
        }
        if usage_seconds > 0.0 {
            let lost_seconds = (seconds - self.seconds).max(0.0);
            windows.iter_mut().for_each(|window| window.seconds -= lost_seconds * window.cpu_seconds / usage_seconds);
        }
        windows
    }

    pub fn evidence(&self) -> DemandEvidence {
        let interval = self.interval;
        let hides_waits = match self.wait {
            Some(Wait::Pressure { .. }) => self.speed_up >= 1.0 + SATURATED_SHARE,
            Some(Wait::Threads(path)) => !path.is_named,
            None => true,
        };
        let hides_bursts = match interval.throttled() {
            Some(throttling) => self.wait.is_none() && self.has_bursts(&throttling),
            // An idle container gets no slices, so work that comes out of the blue is known only by its mean.
            None => {
                interval.slices.len() <= 1
                    && interval.seconds > LONGEST_TELLING_SECONDS
                    && interval.usage_cores() > WORKING_CORES
            }
        };
        let is_hidden = (hides_waits && self.may_be_crowded()) || hides_bursts;
        if is_hidden {
            DemandEvidence::Hidden
        } else if interval.seconds - self.seconds > NOTICEABLE_SHARE * interval.seconds {
            DemandEvidence::Inferred
        } else {
            DemandEvidence::Measured
        }
    }

    /// Periods straddle samples, so even work that is throttled throughout can seem to miss one.
    fn has_bursts(&self, throttling: &Throttling) -> bool {
        self.interval.seconds - throttling.length_seconds > 1.5 * throttling.period_seconds
    }

    fn may_be_crowded(&self) -> bool {
        self.interval.node.is_none_or(|node| {
            // The idle CPUs may all be outside its cpuset.
            let cpus_out_of_reach = (node.busy_cores + node.idle_cores - self.interval.cpus).max(0.0);
            let spare_cores = (CROWDED_IDLE_SHARE * self.interval.cpus).max(1.0);
            node.idle_cores - cpus_out_of_reach < spare_cores
                && node.busy_cores - self.interval.usage_cores() > CROWDING_CORES
        })
    }
}

/// Joins slices into windows of about a period. What is left at the end joins the last window.
fn merged(slices: &[WorkSpan]) -> Vec<WorkSpan> {
    let is_full = |window: &WorkSpan| window.seconds >= 0.9 * WINDOW_SECONDS;
    let mut windows: Vec<WorkSpan> = Vec::new();
    for &slice in slices {
        match windows.last_mut() {
            Some(window) if !is_full(window) => *window += slice,
            _ => windows.push(slice),
        }
    }
    if let [.., before, last] = &mut windows[..]
        && last.seconds < WINDOW_SECONDS / 2.0
    {
        *before += *last;
        windows.pop();
    }
    windows
}

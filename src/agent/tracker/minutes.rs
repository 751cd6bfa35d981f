//! Cuts a part's totals off at each whole minute of the clock.
//!
//! Nodes are scraped at different moments. If each showed its latest totals, the same second of a run would fall into
//! one step on this node and into the next on that one. So all show their totals as of the same whole minute.

use crate::math::ratio;
use crate::model::{ClosedMinute, MINUTE_SECONDS, RunPartTotals, SLOTS_IN_MINUTE, minute_before};

const SLOT_SECONDS: f64 = MINUTE_SECONDS / SLOTS_IN_MINUTE as f64;

/// A stretch of time in which a part's totals grew evenly.
pub struct Growth<'a> {
    pub before: &'a RunPartTotals,
    pub after: &'a RunPartTotals,
    pub seconds: f64,
    /// The share of that time in which the busiest container had work, and those shares summed over all containers.
    pub busy_share: f64,
    pub summed_busy_share: f64,
}

#[derive(Default)]
pub struct Minutes {
    /// The minute that the latest sample fell into.
    open: Activity,
    /// The one before it. Absent if the part had not begun by its end.
    closed: Option<ClosedMinute>,
}

/// When in one minute a part had work.
#[derive(Default, Clone, Copy)]
struct Activity {
    start_unix_seconds: f64,
    slot_busy_seconds: [f64; SLOTS_IN_MINUTE],
    summed_busy_seconds: f64,
}

impl Minutes {
    pub fn add(&mut self, growth: &Growth) {
        let end_unix_seconds = growth.after.last_observed_time_seconds;
        let cut_unix_seconds = minute_before(end_unix_seconds);
        if cut_unix_seconds != self.open.start_unix_seconds {
            let totals = match (end_unix_seconds - cut_unix_seconds) / growth.seconds {
                share_after_cut @ ..1.0 => {
                    growth.before.part_way_to(growth.after, 1.0 - share_after_cut, cut_unix_seconds)
                }
                _ => growth.before.clone(),
            };
            let activity = self.activity_from(cut_unix_seconds - MINUTE_SECONDS).with(growth);
            self.closed = activity.close(totals);
        }
        self.open = self.activity_from(cut_unix_seconds).with(growth);
    }

    /// The last whole minute before a time that may be after the latest sample, of which `totals` are the result.
    pub fn last_closed(&self, unix_seconds: f64, totals: &RunPartTotals) -> Option<ClosedMinute> {
        let cut_unix_seconds = minute_before(unix_seconds);
        if cut_unix_seconds <= self.open.start_unix_seconds {
            return self.closed.clone();
        }
        self.activity_from(cut_unix_seconds - MINUTE_SECONDS).close(totals.clone())
    }

    /// What is known so far of the minute that starts at this time.
    fn activity_from(&self, start_unix_seconds: f64) -> Activity {
        if start_unix_seconds == self.open.start_unix_seconds {
            self.open
        } else {
            Activity { start_unix_seconds, ..Activity::default() }
        }
    }
}

impl Activity {
    /// Adds the part of the growth that falls into this minute.
    fn with(mut self, growth: &Growth) -> Self {
        let end_seconds = growth.after.last_observed_time_seconds - self.start_unix_seconds;
        for (slot, busy_seconds) in self.slot_busy_seconds.iter_mut().enumerate() {
            let slot_start = slot as f64 * SLOT_SECONDS;
            let overlap_seconds =
                end_seconds.min(slot_start + SLOT_SECONDS) - slot_start.max(end_seconds - growth.seconds);
            *busy_seconds += overlap_seconds.max(0.0) * growth.busy_share;
            self.summed_busy_seconds += overlap_seconds.max(0.0) * growth.summed_busy_share;
        }
        self
    }

    fn close(self, totals: RunPartTotals) -> Option<ClosedMinute> {
        let busy_containers = ratio(self.summed_busy_seconds, self.slot_busy_seconds.iter().sum()).unwrap_or(1.0);
        (totals.observed_seconds > 0.0).then_some(ClosedMinute {
            totals,
            slot_busy_seconds: self.slot_busy_seconds,
            busy_containers,
        })
    }
}

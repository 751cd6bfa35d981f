//! Whether a Structured Streaming query's batches keep up with its trigger.
//!
//! The log does not name the trigger. But with an interval, Spark starts a batch on a multiple of it since 1970, unless
//! the batch before is still running. So the starts that follow a pause give the interval away.

use serde::Serialize;

use super::{Batch, LoggedStream};
use crate::math::median;
use crate::model::label_enum;

/// With fewer batches it is a batch job by another interface, or has only begun.
const LEAST_BATCHES: usize = 4;
/// A shorter gap between batches is Spark's own bookkeeping.
const LEAST_PAUSE_MS: u64 = 150;
/// An interval must fit at least this many starts, and this share of them, each to within this time.
const LEAST_STARTS_ON_TIME: usize = 3;
const LEAST_SHARE_ON_TIME: f64 = 0.8;
const WAKE_UP_MS: u64 = 150;
/// These two bound the search for an interval.
const STARTS_TO_TRY: usize = 50;
const LONGEST_INTERVAL_SECONDS: u64 = 86_400;
/// A query keeps up if at most this share of its batches overran, and its last few did not all do so.
const TOLERATED_LATE_SHARE: f64 = 0.1;
const LAST_BATCHES: usize = 3;
/// With no known interval, it keeps up if it was idle for this share of the time. If it was not, it falls behind when
/// its batches grew by this factor.
const LEAST_IDLE_SHARE: f64 = 0.1;
const GROWTH_FACTOR: f64 = 1.5;

label_enum!(
    /// From best to worst.
    Pace { KeepsUp = "keeps_up", NeverIdle = "never_idle", FallsBehind = "falls_behind" }
);

#[derive(Debug, Clone, Serialize)]
pub struct QueryPace {
    pub name: Option<String>,
    pub pace: Pace,
    /// The figures leave out the first batch, which warms the JVM up and may clear a backlog.
    pub batches: usize,
    pub median_batch_seconds: f64,
    pub trigger_seconds: Option<f64>,
    /// Those that took longer than the trigger's interval.
    pub late_batches: Option<usize>,
    /// From the first batch's start to the last one's end.
    #[serde(skip)]
    pub active_seconds: f64,
}

/// `others` are the queries of the run that this one is compared with. A query that never pauses does not show its
/// interval, so it is taken to have that of its namesake there.
pub fn pace(query: &LoggedStream, others: &[&LoggedStream]) -> Option<QueryPace> {
    let (first, batches) = query.batches.split_first().filter(|_| query.batches.len() >= LEAST_BATCHES)?;
    let seconds = |batch: &Batch| batch.duration_ms as f64 / 1e3;
    let end_ms = batches.last()?.end_ms();
    let paused_ms = pauses(&query.batches).map(|(pause_ms, _)| pause_ms as f64).sum::<f64>();
    let has_spare_time = paused_ms >= LEAST_IDLE_SHARE * end_ms.saturating_sub(first.end_ms()) as f64;
    let namesake = match others.iter().filter(|other| other.name == query.name).collect::<Vec<_>>()[..] {
        [only] if !has_spare_time => Some(only),
        _ => None,
    };
    let interval_ms = interval_ms(&query.batches).or_else(|| interval_ms(&namesake?.batches));
    let count_late =
        |batches: &[Batch], interval_ms| batches.iter().filter(|each| each.duration_ms > interval_ms).count();
    let third = batches.len() / 3;
    let [early, recent] =
        [&batches[..third], &batches[batches.len() - third..]].map(|part| median(part.iter().map(seconds)));
    let pace = match interval_ms {
        Some(ms) if count_late(batches, ms) as f64 > TOLERATED_LATE_SHARE * batches.len() as f64 => Pace::FallsBehind,
        Some(ms) if count_late(&batches[batches.len() - LAST_BATCHES..], ms) == LAST_BATCHES => Pace::FallsBehind,
        Some(_) => Pace::KeepsUp,
        None if has_spare_time => Pace::KeepsUp,
        None if recent >= early.map(|seconds| GROWTH_FACTOR * seconds) => Pace::FallsBehind,
        None => Pace::NeverIdle,
    };
    Some(QueryPace {
        name: query.name.clone(),
        pace,
        batches: batches.len(),
        median_batch_seconds: median(batches.iter().map(seconds))?,
        trigger_seconds: interval_ms.map(|ms| ms as f64 / 1e3),
        late_batches: interval_ms.map(|ms| count_late(batches, ms)),
        active_seconds: end_ms.saturating_sub(first.start_ms) as f64 / 1e3,
    })
}

/// The query that does worst, if the run is a streaming job: one whose queries ran for most of the time in which it had
/// executors. Its length then says only when it was stopped.
pub fn worst(queries: &[QueryPace], working_seconds: f64) -> Option<&QueryPace> {
    let is_streaming = queries.iter().map(|query| query.active_seconds).sum::<f64>() >= working_seconds / 2.0;
    let worst = queries
        .iter()
        .max_by(|a, b| a.pace.cmp(&b.pace).then(a.median_batch_seconds.total_cmp(&b.median_batch_seconds)));
    worst.filter(|_| is_streaming)
}

/// The length of each pause, and the start that ended it.
fn pauses(batches: &[Batch]) -> impl Iterator<Item = (u64, u64)> {
    let gaps = batches.windows(2).map(|pair| (pair[1].start_ms.saturating_sub(pair[0].end_ms()), pair[1].start_ms));
    gaps.filter(|&(gap_ms, _)| gap_ms >= LEAST_PAUSE_MS)
}

/// The longest whole number of seconds that fits.
fn interval_ms(batches: &[Batch]) -> Option<u64> {
    let starts_ms: Vec<u64> = pauses(batches).map(|(_, start_ms)| start_ms).take(STARTS_TO_TRY).collect();
    let closest_ms = starts_ms.windows(2).map(|pair| pair[1].abs_diff(pair[0])).min()?;
    let longest_seconds = ((closest_ms + WAKE_UP_MS) / 1000).min(LONGEST_INTERVAL_SECONDS);
    (1..=longest_seconds).rev().map(|seconds| seconds * 1000).find(|interval_ms| {
        let on_time = starts_ms.iter().filter(|&start_ms| start_ms % interval_ms < WAKE_UP_MS).count();
        on_time >= LEAST_STARTS_ON_TIME && on_time as f64 >= LEAST_SHARE_ON_TIME * starts_ms.len() as f64
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs batches of these lengths as Spark's trigger would.
    fn query(interval_ms: u64, durations_ms: &[u64]) -> LoggedStream {
        let mut start_ms = 1_700_000_001_234;
        let batches = durations_ms.iter().map(|&duration_ms| {
            let batch = Batch { start_ms, duration_ms };
            let due_ms = start_ms.checked_div(interval_ms).map_or(0, |intervals| (intervals + 1) * interval_ms);
            start_ms = due_ms.max(batch.end_ms()) + 7;
            batch
        });
        LoggedStream { name: None, query: 0, batches: batches.collect() }
    }

    fn judged(query: &LoggedStream, others: &[&LoggedStream]) -> (Pace, Option<f64>, Option<usize>) {
        let result = pace(query, others).unwrap();
        (result.pace, result.trigger_seconds, result.late_batches)
    }

    #[test]
    fn the_interval_is_found_from_the_starts() {
        for seconds in [1, 7, 10, 90, 3600] {
            let steady = query(seconds * 1000, &[25_000, 400, 500, 300, 600, 400, 500, 400]);
            let long_enough = query(seconds * 1000, &[400; 12]);
            assert_eq!(judged(&long_enough, &[]), (Pace::KeepsUp, Some(seconds as f64), Some(0)));
            assert_eq!(judged(&steady, &[]).0, Pace::KeepsUp, "a slow first batch does not count");
        }
    }

    #[test]
    fn triggers_that_found_no_data_do_not_lengthen_the_interval() {
        let mut sparse = query(10_000, &[2000; 20]);
        sparse.batches = [0, 3, 5, 10, 13, 18].map(|index| sparse.batches[index]).to_vec();
        assert_eq!(judged(&sparse, &[]).1, Some(10.0));
    }

    #[test]
    fn batches_that_overrun_often_or_of_late_fall_behind() {
        let often = query(10_000, &[4000, 4000, 12_000, 4000].repeat(5));
        assert_eq!(judged(&often, &[]), (Pace::FallsBehind, Some(10.0), Some(5)));
        let with_end = |late: &[u64]| judged(&query(10_000, &[&[4000; 60], late].concat()), &[]).0;
        assert_eq!([with_end(&[12_000; 3]), with_end(&[12_000, 12_000, 4000])], [Pace::FallsBehind, Pace::KeepsUp]);
    }

    #[test]
    fn a_query_that_never_pauses_is_judged_by_its_growth_or_its_namesake() {
        let level = query(10_000, &[14_000; 9]);
        assert_eq!(judged(&level, &[]), (Pace::NeverIdle, None, None));
        assert_eq!(judged(&level, &[&query(10_000, &[4000; 9])]), (Pace::FallsBehind, Some(10.0), Some(8)));
        let growing = query(0, &[1000, 1200, 1500, 1900, 2400, 3000, 3800]);
        assert_eq!(judged(&growing, &[]), (Pace::FallsBehind, None, None));
    }

    #[test]
    fn a_query_with_no_interval_that_waits_for_data_keeps_up() {
        let starts_ms = [0, 5320, 9870, 17_450, 21_660, 30_210];
        let batches = starts_ms.map(|start_ms| Batch { start_ms, duration_ms: 900 }).to_vec();
        assert_eq!(judged(&LoggedStream { name: None, query: 0, batches }, &[]), (Pace::KeepsUp, None, None));
    }

    #[test]
    fn a_few_batches_are_not_a_stream() {
        assert!(pace(&query(10_000, &[4000; 3]), &[]).is_none());
    }
}

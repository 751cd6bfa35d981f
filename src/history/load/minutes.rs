//! Has Prometheus work out what each run lost in each minute, and adds the minutes up.
//!
//! The expression is the very file from which the chart makes its recording rule, so the two cannot disagree. It is
//! evaluated for the runs of which the rules lack a minute, which is all of them where no rules are installed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::applications::{ApplicationIndex, RunKey};
use super::loader::HistoryLoader;
use super::parts::CountedRunParts;
use super::span::TimeSpan;
use crate::model::{DelayKind, MINUTE_SECONDS, Role, minute_before};
use crate::prometheus::promql::{MAX_QUERY_BYTES, QueryLabel, one_of};
use crate::prometheus::query::{Error, QuerySample, QuerySource, RangeSeries};

const EXPRESSION: &str = include_str!("../../../deploy/helm/throttlescope/files/minute-delay.promql");
pub const RUN_LABELS: &str = "cluster, namespace, exported_namespace, application_run";
const PART_LABELS: &str = "cluster, namespace, exported_namespace, application_run, role, node, observation";

/// How far back the expression looks for a counter's previous value. A longer gap takes a query of its own.
const LOOKBACK_SECONDS: f64 = 600.0;
/// Prometheus goes through every step of a query for each of its series, however short that series lived.
const SECONDS_IN_QUERY: f64 = 3600.0;
/// An agent keeps a part that ended during an outage for an hour and its linger.
const LATEST_SCRAPE_SECONDS: f64 = 2.0 * 3600.0;

/// The minutes of one kind of delay of one role, as far as they have been read.
pub type SeriesKey = (RunKey, Role, DelayKind);

/// A minute that ends a long gap in its run's samples, and so holds all that was lost in the gap.
struct MinuteAfterGap {
    series: SeriesKey,
    covers: TimeSpan,
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    pub(super) async fn add_minutes(
        &mut self,
        applications: &mut ApplicationIndex,
        counted: &CountedRunParts,
    ) -> Result<(), Error> {
        let window = self.window();
        let mut add = |(run, role, kind): &SeriesKey, covers: TimeSpan, seconds: f64| {
            if let Some(application) = applications.get_mut(run) {
                application.loss.add(*role, *kind, seconds * covers.share_within(window));
            }
        };
        let mut read_until = HashMap::<SeriesKey, f64>::new();
        let mut after_gaps = Vec::new();
        let take = |answer: RangeSeries| {
            let Some(series) = series_key(&answer.first) else { return };
            let Some(parts) = counted.get(&series.0) else { return };
            let since = read_until.entry(series.clone()).or_insert(f64::NEG_INFINITY);
            for (evaluated_unix_seconds, seconds) in answer.values {
                // At a whole minute, the latest samples show the counters as they stood a minute before.
                let unread = TimeSpan {
                    since_unix_seconds: *since,
                    until_unix_seconds: evaluated_unix_seconds - MINUTE_SECONDS,
                };
                let Some(covers) = part_with_a_part(unread, series.1, parts) else { continue };
                *since = covers.until_unix_seconds;
                if evaluated_unix_seconds - covers.since_unix_seconds > LOOKBACK_SECONDS {
                    after_gaps.push((evaluated_unix_seconds, MinuteAfterGap { series: series.clone(), covers }));
                } else {
                    add(&series, covers, seconds);
                }
            }
        };
        let query = expression(&self.scope.matchers, LOOKBACK_SECONDS);
        self.prometheus.query_ranges(&query, &evaluation_ranges(counted, window), MINUTE_SECONDS, take).await?;

        let mut by_query = BTreeMap::<(i64, RunKey), Vec<MinuteAfterGap>>::new();
        for (evaluated_unix_seconds, minute) in after_gaps {
            by_query.entry((evaluated_unix_seconds as i64, minute.series.0.clone())).or_default().push(minute);
        }
        for ((evaluated_unix_seconds, run), minutes) in by_query {
            let evaluated_unix_seconds = evaluated_unix_seconds as f64;
            let since = minutes.iter().map(|minute| minute.covers.since_unix_seconds).fold(f64::INFINITY, f64::min);
            let matchers = [&self.scope.matchers[..], &[one_of(QueryLabel::ApplicationRun, &[&run.run])]].concat();
            let query = expression(&matchers, evaluated_unix_seconds - since + LOOKBACK_SECONDS);
            for sample in self.prometheus.query(&query, evaluated_unix_seconds).await? {
                let series = series_key(&sample);
                if let Some(minute) = minutes.iter().find(|minute| Some(&minute.series) == series.as_ref()) {
                    add(&minute.series, minute.covers, sample.value);
                }
            }
        }
        Ok(())
    }
}

fn part_with_a_part(span: TimeSpan, role: Role, parts: &[(Role, TimeSpan)]) -> Option<TimeSpan> {
    let parts = parts.iter().filter(|(its_role, _)| *its_role == role).map(|(_, part)| part.within(span));
    parts.filter(|part| part.seconds() > 0.0).reduce(TimeSpan::joined_with)
}

pub fn series_key(sample: &QuerySample) -> Option<SeriesKey> {
    let kind = DelayKind::from_labels(sample.label(QueryLabel::Kind), sample.label(QueryLabel::LimitFactor))?;
    Some((RunKey::from_sample(sample), sample.parsed_label(QueryLabel::Role)?, kind))
}

/// The parts have already chosen the runs, so matchers that would make the query too long can be left out.
fn expression(matchers: &[String], lookback_seconds: f64) -> String {
    let lines = EXPRESSION.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let query = Vec::from_iter(lines)
        .join(" ")
        .replace("$run", RUN_LABELS)
        .replace("$part", PART_LABELS)
        .replace("$lookback_seconds", &format!("{lookback_seconds:.0}"))
        .replace("$lookback", &format!("{lookback_seconds:.0}s"));
    let narrowed = query.replace("$where", &matchers.join(","));
    if narrowed.len() <= MAX_QUERY_BYTES { narrowed } else { query.replace("$where", "") }
}

/// The first and last whole minute of each query. Hours in which no run can have been scraped are left out.
fn evaluation_ranges(counted: &CountedRunParts, window: TimeSpan) -> Vec<(f64, f64)> {
    let first_unix_seconds = minute_before(window.since_unix_seconds);
    let last_unix_seconds = minute_before(window.until_unix_seconds) + 2.0 * MINUTE_SECONDS;
    let query_number = |unix_seconds: f64| {
        (unix_seconds.clamp(first_unix_seconds, last_unix_seconds) / SECONDS_IN_QUERY).floor() as i64
    };
    let numbers_of = |(_, span): &(Role, TimeSpan)| {
        query_number(span.since_unix_seconds)..=query_number(span.until_unix_seconds + LATEST_SCRAPE_SECONDS)
    };
    let numbers: BTreeSet<i64> = counted.values().flatten().flat_map(numbers_of).collect();
    let range = |number: i64| {
        let start = number as f64 * SECONDS_IN_QUERY;
        (start.max(first_unix_seconds), (start + SECONDS_IN_QUERY - MINUTE_SECONDS).min(last_unix_seconds))
    };
    numbers.into_iter().map(range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prometheus::matcher::MAX_MATCHER_BYTES;

    #[test]
    fn the_query_has_no_placeholder_left_and_fits_whatever_the_matchers() {
        let narrowed = expression(&[r#"cluster="eu""#.to_owned()], 600.0);
        assert!(narrowed.contains(r#"{role="executor", cluster="eu"}[600s])"#), "{narrowed}");
        assert!(!narrowed.contains(['$', '#']), "{narrowed}");
        let longest = expression(&[format!("cluster=\"{}\"", "x".repeat(MAX_MATCHER_BYTES))], 600.0);
        assert!(longest.len() <= MAX_QUERY_BYTES && !longest.contains('$'));
    }
}

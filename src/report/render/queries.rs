//! The queries of one run, or of two side by side, with what lies outside them.

use crate::math::ratio;
use crate::output::document::Block;
use crate::output::figure::{at_most, duration, percent, shortened, signed_duration};
use crate::report::runs::{PartTime, QueryBreakdown, QueryPair, RunBreakdown, RunComparison};

pub const START_UP: &str = "Start-up, waiting for executors";
pub const DEFAULT_ROWS: usize = 20;
/// A query that matters less is left out unless `--top` is given. Spark makes one to read each table's schema.
const LEAST_SHARE_OF_THE_FIRST: f64 = 0.02;
/// A sentence names a query in at most this many characters.
const NAME_CHARS: usize = 60;

/// A part of the run, as each run had it.
struct Row {
    kind: RowKind,
    label: String,
    start_seconds: Option<f64>,
    times: Vec<Option<PartTime>>,
}

#[derive(PartialEq)]
enum RowKind {
    InTheLog,
    OutsideTheLog,
    Total,
}

/// What it lost if that is known, or else what it took.
pub fn weight_seconds(time: PartTime) -> f64 {
    time.limit_delay_seconds.unwrap_or(time.seconds)
}

pub fn lost(run: &RunBreakdown, time: impl Into<Option<PartTime>>) -> String {
    at_most(run.limit_delay_is_upper_bound(), duration(time.into().and_then(|time| time.limit_delay_seconds)))
}

/// The places of the queries in each run, with those that matter most first.
pub fn ranked(comparison: &RunComparison) -> Vec<QueryPair> {
    let runs = &comparison.runs;
    let mut pairs = comparison.query_pairs.clone();
    if let [only] = &runs[..] {
        pairs.extend((0..only.queries.len()).map(|place| [Some(place), None]));
    }
    pairs.sort_by(|a, b| rank_seconds(runs, b).total_cmp(&rank_seconds(runs, a)));
    pairs
}

fn in_each<'a>(runs: &'a [RunBreakdown], pair: &QueryPair) -> Vec<Option<&'a QueryBreakdown>> {
    runs.iter().zip(pair).map(|(run, place)| Some(&run.queries[(*place)?])).collect()
}

fn rank_seconds(runs: &[RunBreakdown], pair: &QueryPair) -> f64 {
    match runs {
        [only] => pair[0].map_or(0.0, |place| weight_seconds(only.queries[place].time)),
        _ => difference_seconds(runs, pair).abs(),
    }
}

fn difference_seconds(runs: &[RunBreakdown], pair: &QueryPair) -> f64 {
    let seconds = |run: usize| pair[run].map_or(0.0, |place| runs[run].queries[place].time.seconds);
    seconds(1) - seconds(0)
}

/// A sentence on the query that matters most, unless it is the only one.
pub fn headline(runs: &[RunBreakdown], ranked: &[QueryPair]) -> Option<String> {
    let [first, _, ..] = ranked else { return None };
    let query = in_each(runs, first).into_iter().flatten().next()?;
    let name = shortened(&query.description, NAME_CHARS);
    Some(match (runs, query.time.limit_delay_seconds) {
        ([only], Some(0.05..)) => {
            format!("Of its queries, “{name}” lost most to the limit: {}.", lost(only, query.time))
        }
        ([_], Some(_)) => return None,
        ([_], None) => format!("Its longest query is “{name}”, at {}.", duration(query.time.seconds)),
        _ => format!(
            "The query that differs most is “{name}”: {} in B.",
            signed_duration(difference_seconds(runs, first))
        ),
    })
}

pub fn section(runs: &[RunBreakdown], ranked: &[QueryPair], top: Option<usize>) -> Vec<Block> {
    let of_pair = |pair: &QueryPair| {
        let queries = in_each(runs, pair);
        let named = queries.iter().flatten().next();
        let mut names = Vec::from_iter(queries.iter().flatten().map(|query| &*query.description));
        names.dedup();
        Row {
            kind: RowKind::InTheLog,
            label: names.join(" / "),
            start_seconds: named.and_then(|query| query.start_seconds),
            times: queries.iter().map(|query| query.map(|query| query.time)).collect(),
        }
    };
    let of_runs = |label: &str, time_of: &dyn Fn(usize, &RunBreakdown) -> Option<PartTime>| Row {
        kind: RowKind::InTheLog,
        label: label.to_owned(),
        start_seconds: None,
        times: runs.iter().enumerate().map(|(index, run)| time_of(index, run)).collect(),
    };
    let most_seconds = ranked.first().map_or(0.0, |pair| rank_seconds(runs, pair));
    let matters = |pair: &QueryPair| rank_seconds(runs, pair) >= LEAST_SHARE_OF_THE_FIRST * most_seconds;
    let (shown, others) =
        ranked.split_at(top.unwrap_or(ranked.partition_point(matters).min(DEFAULT_ROWS)).min(ranked.len()));
    let mut rows: Vec<_> = shown.iter().map(of_pair).collect();
    rows.extend([
        of_runs(&format!("The other {}; --top shows more", others.len()), &|index, run| {
            others.iter().filter_map(|pair| Some(run.queries[pair[index]?].time)).reduce(PartTime::plus)
        }),
        of_runs(START_UP, &|_, run| Some(run.outside_queries.start_up)),
        of_runs("Driver, between queries", &|_, run| Some(run.outside_queries.driver_time)),
        Row {
            kind: RowKind::OutsideTheLog,
            ..of_runs("Before and after the log", &|_, run| run.outside_queries.outside_the_log)
        },
    ]);
    rows.retain(|row| row.times.iter().any(Option::is_some));
    let is_longer_than_its_log = matches!(runs, [only] if only.outside_queries.outside_the_log.is_some());
    let label = if is_longer_than_its_log { "Total, as the agents saw it" } else { "Total" };
    let total = Row { kind: RowKind::Total, ..of_runs(label, &|_, run| Some(run.total_time())) };
    let has_loss = total.times.iter().flatten().any(|time| time.limit_delay_seconds.is_some());
    let (heading, header): (_, &[_]) = match (runs.len(), has_loss) {
        (1, true) => ("Queries, most time lost first", &["Query", "Began at", "Took", "Lost to limit", "Of all lost"]),
        (1, false) => ("Queries, longest first", &["Query", "Began at", "Took", "Share"]),
        (_, true) => {
            ("Queries, largest difference first", &["Query", "A", "B", "B - A", "A lost to limit", "B lost to limit"])
        }
        (_, false) => ("Queries, largest difference first", &["Query", "A", "B", "B - A"]),
    };
    let cells = |row: &Row| cells(row, &total, runs, has_loss);
    vec![Block::Heading(heading), Block::table_with_total(header, rows.iter().map(cells), Some(cells(&total)))]
}

fn cells(row: &Row, total: &Row, runs: &[RunBreakdown], has_loss: bool) -> Vec<String> {
    let seconds = |run: usize| row.times[run].map(|time| time.seconds);
    let losses = runs.iter().zip(&row.times).filter(|_| has_loss).map(|(run, time)| lost(run, *time));
    let mut cells = vec![row.label.clone()];
    if let [_] = runs {
        let [part, whole] = [row, total].map(|row| row.times[0].map_or(0.0, weight_seconds));
        cells.extend([row.start_seconds.map(duration).unwrap_or_default(), duration(seconds(0))]);
        cells.extend(losses.chain([percent(ratio(part, whole))]));
    } else {
        // Two runs' lengths are those of their logs, since an agent may have seen only one of them.
        let [in_a, in_b] =
            [0, 1].map(|run| if row.kind == RowKind::Total { Some(runs[run].duration_seconds) } else { seconds(run) });
        let times = [duration(in_a), duration(in_b), signed_duration(in_b.unwrap_or(0.0) - in_a.unwrap_or(0.0))];
        cells.extend(if row.kind == RowKind::OutsideTheLog { Default::default() } else { times });
        cells.extend(losses);
    }
    cells
}

//! Which queries and stages of two runs are the same, and whether the runs did the same work. Ids would not do: one
//! extra stage shifts them all, and Spark numbers stages that start together in varying order.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use serde::Serialize;

use super::breakdown::{RUN_NAMES, RunBreakdown};
use super::stages::StageBreakdown;
use super::work::WorkTotals;
use crate::advice::{Work, did_similar_work};
use crate::eventlog::{LoggedQuery, LoggedRun, StageAttempt, TaskTotals};
use crate::math::ratio;
use crate::output::figure::percent;

/// A query's place among those of each run that has it.
pub type QueryPair = [Option<usize>; 2];

/// A stage, and its counterpart in the other run if it has one.
#[derive(Debug, Serialize)]
pub struct StageRow<'a> {
    pub runs: Box<[Option<StageBreakdown<'a>>]>,
}

impl<'a> StageRow<'a> {
    /// The stage of each run that has it, with that run's index.
    pub fn present(&self) -> impl Iterator<Item = (usize, &StageBreakdown<'a>)> {
        self.runs.iter().enumerate().filter_map(|(index, stage)| Some((index, stage.as_ref()?)))
    }

    /// Zero when that run lacks the stage.
    pub fn seconds_in(&self, run_index: usize) -> f64 {
        self.runs[run_index].as_ref().map_or(0.0, |stage| stage.time.seconds)
    }
}

/// Pairs the things of two lists, by one key after another.
struct Pairing {
    /// The places of those that have no partner yet, in the order in which they get one.
    unpaired: [Vec<usize>; 2],
    pairs: Vec<[Option<usize>; 2]>,
}

impl Pairing {
    /// Pairs the nth of A that has a key with the nth of B that has it. `key_of` takes a list's index and a place in it.
    fn pair_by<K: Hash + Eq>(&mut self, key_of: impl Fn(usize, usize) -> Option<K>) {
        let mut waiting = HashMap::<K, VecDeque<usize>>::new();
        for (turn, &place) in self.unpaired[1].iter().enumerate() {
            key_of(1, place).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(turn));
        }
        let [of_a, of_b] = &mut self.unpaired;
        let mut is_taken = vec![false; of_b.len()];
        of_a.retain(|&place| {
            let Some(turn) = key_of(0, place).and_then(|key| waiting.get_mut(&key)?.pop_front()) else { return true };
            is_taken[turn] = true;
            self.pairs.push([Some(place), Some(of_b[turn])]);
            false
        });
        let mut is_taken = is_taken.into_iter();
        of_b.retain(|_| is_taken.next() == Some(false));
    }

    /// In A's order, and then those that only B has.
    fn finish(mut self) -> Vec<[Option<usize>; 2]> {
        self.pairs.extend(self.unpaired[0].iter().map(|&place| [Some(place), None]));
        self.pairs.extend(self.unpaired[1].iter().map(|&place| [None, Some(place)]));
        self.pairs.sort_by_key(|[in_a, in_b]| (in_a.is_none(), *in_a, *in_b));
        self.pairs
    }
}

/// By name and plan, then by plan, and then by name. Jobs outside SQL that are left go by what their last stages do.
pub fn pair_queries(a: &LoggedRun, b: &LoggedRun) -> Vec<QueryPair> {
    let queries: [&[LoggedQuery]; 2] = [&a.queries.all, &b.queries.all];
    let mut pairing = Pairing { unpaired: queries.map(|all| (0..all.len()).collect()), pairs: Vec::new() };
    pairing.pair_by(|run, place| Some((&queries[run][place].description, queries[run][place].plan_hash)));
    pairing.pair_by(|run, place| Some((queries[run][place].lasting_name(), queries[run][place].plan_hash)));
    pairing.pair_by(|run, place| Some(queries[run][place].plan_hash).filter(|&hash| hash != 0));
    pairing.pair_by(|run, place| Some(queries[run][place].lasting_name()));
    let last_stages = [a, b].map(|run| {
        let outside_sql = run.attempts().filter(|stage| !run.queries.all[stage.query].is_sql);
        HashMap::<usize, &str>::from_iter(outside_sql.map(|stage| (stage.query, what_it_does(stage))))
    });
    pairing.pair_by(|run, place| last_stages[run].get(&place).copied());
    pairing.finish()
}

/// Within a pair of queries, by their operators. Of several with the same, those that handled the same records are
/// paired first, and the rest by size.
pub fn pair_stages<'a>(stages_by_run: Vec<Vec<StageBreakdown<'a>>>, queries: &[QueryPair]) -> Vec<StageRow<'a>> {
    let stages = match <[_; 2]>::try_from(stages_by_run) {
        Ok(stages) => stages,
        Err(only) => return only.into_iter().flatten().map(|stage| StageRow { runs: [Some(stage)].into() }).collect(),
    };
    let pair_of_query = [0, 1].map(|run| {
        HashMap::<usize, usize>::from_iter(
            queries.iter().enumerate().filter_map(|(pair, each)| Some((each[run]?, pair))),
        )
    });
    let kind = |run: usize, place: usize| {
        let stage = &stages[run][place];
        Some((*pair_of_query[run].get(&stage.query())?, what_it_does(stage.attempts[0].stage)))
    };
    let largest_first = [0, 1].map(|run| {
        let mut places = Vec::from_iter(0..stages[run].len());
        // Two scans of one table read the same records, and differ in their columns.
        let size = |stage| (records(stage), sum(stage, |tasks| tasks.moved_bytes));
        places.sort_by_cached_key(|&place| Reverse(size(&stages[run][place])));
        places
    });
    let mut pairing = Pairing { unpaired: largest_first, pairs: Vec::new() };
    pairing.pair_by(|run, place| Some((kind(run, place)?, records(&stages[run][place]))));
    pairing.pair_by(kind);
    let pairs = pairing.finish();
    let mut stages = stages.map(|all| Vec::from_iter(all.into_iter().map(Some)));
    let row = |pair: [Option<usize>; 2]| StageRow { runs: [0, 1].map(|run| stages[run][pair[run]?].take()).into() };
    pairs.into_iter().map(row).collect()
}

/// A log without operators still has the `count` of `count at Job.scala:21`. The place changes with the code.
fn what_it_does(stage: &StageAttempt) -> &str {
    match &*stage.operators {
        "" => stage.name.split(" at ").next().unwrap_or_default(),
        operators => operators,
    }
}

fn records(stage: &StageBreakdown) -> [u64; 4] {
    [
        sum(stage, |tasks| tasks.input_records),
        sum(stage, |tasks| tasks.shuffle_read_records),
        sum(stage, |tasks| tasks.shuffle_records),
        sum(stage, |tasks| tasks.output_records),
    ]
}

fn sum(stage: &StageBreakdown, count: fn(&TaskTotals) -> f64) -> u64 {
    stage.attempts.iter().map(|attempt| count(&attempt.stage.tasks)).sum::<f64>() as u64
}

pub fn sign_of_different_work(a: &RunBreakdown, b: &RunBreakdown, queries: &[QueryPair]) -> Option<String> {
    let by_records = different_records(&a.work, &b.work).filter(|_| !a.lacks_tasks() && !b.lacks_tasks());
    by_records.or_else(|| different_queries([a, b], queries))
}

fn different_records(a: &WorkTotals, b: &WorkTotals) -> Option<String> {
    let mut counts = vec![("read", a.input_records, b.input_records), ("wrote", a.output_records, b.output_records)];
    // Map-side combining makes shuffle records depend on the number of tasks.
    if a.tasks - a.failed_tasks == b.tasks - b.failed_tasks {
        counts.push(("shuffled", a.shuffle_records, b.shuffle_records));
    }
    for (verb, in_a, in_b) in counts {
        if !did_similar_work(Work::Exact, in_a as f64, in_b as f64) {
            return Some(format!("A {verb} {in_a} records and B {in_b}"));
        }
    }
    None
}

fn different_queries(runs: [&RunBreakdown; 2], pairs: &[QueryPair]) -> Option<String> {
    for (index, (run, name)) in runs.into_iter().zip(RUN_NAMES).enumerate() {
        let unpaired = pairs.iter().filter(|pair| pair.contains(&None)).filter_map(|pair| pair[index]);
        let unpaired_seconds = unpaired.map(|place| run.queries[place].time.seconds).sum();
        if let Some(share) = ratio(unpaired_seconds, run.queries.iter().map(|query| query.time.seconds).sum())
            && !did_similar_work(Work::Exact, 1.0, 1.0 - share)
        {
            return Some(format!(
                "{name} spent {} of its queries' time in ones that the other did not run",
                percent(share)
            ));
        }
    }
    None
}

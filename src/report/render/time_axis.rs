//! Each run on a time axis: the time that it lost, its executors, and its queries.

use std::collections::BTreeMap;

use super::queries::{START_UP, lost};
use crate::math::ratio;
use crate::output::document::{Block, Colour, Lane, Level, TimeAxis};
use crate::output::figure::duration;
use crate::report::runs::{PartTime, QueryPair, RUN_NAMES, RunBreakdown};

/// The rest share one lane, and so do those that are too short to see.
const MOST_LANES: usize = 20;
const LEAST_SHARE_OF_RUN: f64 = 0.01;

pub fn blocks(runs: &[RunBreakdown], ranked: &[QueryPair]) -> Vec<Block> {
    let spans = runs.iter().map(|run| run.chronology.span);
    let scale_seconds = spans.fold((0.0_f64, 0.0_f64), |(from, to), span| (from.min(span.0), to.max(span.1)));
    let axis = |(index, run): (usize, &RunBreakdown)| {
        let id = run.application_id.as_ref().unwrap_or(&run.application_name);
        let whose = if runs.len() == 1 { "The run".to_owned() } else { format!("Run {}, {id}", RUN_NAMES[index]) };
        Block::TimeAxis(TimeAxis {
            title: format!("{whose}, from the start of its log"),
            scale_seconds,
            span_seconds: run.chronology.span,
            levels: levels(run),
            lanes: lanes(run, ranked.iter().filter_map(|pair| pair[index])),
        })
    };
    runs.iter().enumerate().map(axis).collect()
}

fn levels(run: &RunBreakdown) -> Vec<Level> {
    let most_executors = run.chronology.executors.iter().copied().max().unwrap_or(0).max(1);
    let loss = run.chronology.lost_shares.clone().map(|heights| Level {
        label: "Time lost",
        colour: Colour::Limit,
        heights,
        top: "100%".to_owned(),
        figure: format!("{} lost", lost(run, run.total_time())),
    });
    let executors = Level {
        label: "Executors",
        colour: Colour::Executors,
        heights: run.chronology.executors.iter().map(|&count| f64::from(count) / f64::from(most_executors)).collect(),
        top: most_executors.to_string(),
        figure: format!("{} in all", run.executors),
    };
    loss.into_iter().chain([executors]).collect()
}

/// `ranked` has the places of the run's queries, with those that matter most first.
fn lanes(run: &RunBreakdown, ranked: impl Iterator<Item = usize>) -> Vec<Lane> {
    let lane = |label: &str, colour, time: PartTime| Lane {
        label: label.to_owned(),
        colour,
        spans_seconds: Vec::new(),
        lost_share: time.limit_delay_seconds.and_then(|seconds| ratio(seconds, time.seconds)),
        figure: match time.limit_delay_seconds {
            Some(_) => format!("{} of {}", lost(run, time), duration(time.seconds)),
            None => duration(time.seconds),
        },
    };
    let of_query =
        |place: usize| (place, lane(&run.queries[place].description, Colour::RunTime, run.queries[place].time));
    let can_be_seen = |place: &usize| run.queries[*place].time.seconds >= LEAST_SHARE_OF_RUN * run.duration_seconds;
    let mut own: BTreeMap<_, _> = ranked.filter(can_be_seen).take(MOST_LANES).map(of_query).collect();
    let other_times = run.queries.iter().enumerate().filter(|(place, _)| !own.contains_key(place));
    let other_time = other_times.map(|(_, query)| query.time).reduce(PartTime::plus);
    let mut others = other_time.map(|time| lane("Other queries", Colour::RunTime, time));
    for (place, span) in &run.chronology.queries {
        own.get_mut(place).or(others.as_mut()).into_iter().for_each(|lane| lane.spans_seconds.push(*span));
    }
    let start_up = lane(START_UP, Colour::Waiting, run.outside_queries.start_up);
    let start_up = Some(Lane { spans_seconds: run.chronology.waiting.clone(), ..start_up });
    start_up.into_iter().filter(|lane| !lane.spans_seconds.is_empty()).chain(own.into_values()).chain(others).collect()
}

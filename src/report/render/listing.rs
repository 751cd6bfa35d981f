//! Many runs, each in a row.

use super::stages::QUERY_CHARS;
use super::task_time::chart;
use crate::output::document::{Block, Colour, Document, MAX_BARS, Total};
use crate::output::figure::{at_most, counted, day_and_minute, duration, or_unknown, shortened};
use crate::report::listing::{RunListing, RunSummary};

pub fn document(listing: &RunListing) -> Document {
    let (took, has_loss) = (duration(listing.duration_seconds), listing.limit_delay_seconds.is_some());
    let lost = at_most(listing.limit_delay_is_upper_bound, duration(listing.limit_delay_seconds));
    let on_loss = match has_loss {
        true => format!("They lost {lost} to CPU limits."),
        false => "What CPU limits cost them takes --prometheus to tell.".to_owned(),
    };
    let lead = format!(
        "{} took {took}. {on_loss} For one run's queries and stages, add --application with its ID.",
        counted(listing.logs_read, "run")
    );
    let mut totals = vec![Total::new(listing.logs_read.to_string(), "runs", None), Total::new(took, "run time", None)];
    totals.extend(has_loss.then(|| Total::new(lost, "lost to CPU limits", Colour::Limit)));
    let bars = listing.logs.iter().take(MAX_BARS).map(|run| {
        (format!("{}, {}", run.application_name, day_and_minute(run.start_time_seconds)), run.wall_seconds.clone())
    });
    let loss_header = if has_loss { &["Lost to limit"][..] } else { &[] };
    let header = [&["Application", "ID", "Started", "Took"], loss_header, &["Verdict", "Longest query", "Which took"]];
    let mut blocks = vec![
        Block::Lead(lead),
        Block::Totals(totals),
        chart("Where the time of the first runs went", bars),
        Block::table(&header.concat(), listing.logs.iter().map(|run| cells(run, has_loss))),
    ];
    blocks.extend(Block::section("Skipped", listing.skipped_logs.list()));
    blocks.extend(Block::section("This report may be incomplete", listing.warnings.clone()));
    Document { title: format!("Runs in {}", counted(listing.logs_read, "event log")), blocks }
}

fn cells(run: &RunSummary, has_loss: bool) -> Vec<String> {
    let mut cells = vec![
        run.application_name.clone(),
        or_unknown(run.application_id.clone(), String::from),
        day_and_minute(run.start_time_seconds),
        duration(run.duration_seconds) + if run.finished { "" } else { " so far" },
    ];
    cells.extend(has_loss.then(|| at_most(run.limit_delay_is_upper_bound(), duration(run.limit_delay_seconds()))));
    let longest = run.longest_query.as_ref();
    cells.extend([
        run.verdict.cause.as_str().replace('_', " "),
        or_unknown(longest, |query| shortened(&query.description, QUERY_CHARS)),
        duration(longest.map(|query| query.time.seconds)),
    ]);
    cells
}

//! A recording, through the tracker to metrics and tables.

use std::io::Cursor;

use super::{check_json, check_terminal_text};
use crate::agent::metrics;
use crate::agent::recording::{Record, RecordingReader};
use crate::agent::tracker::Tracker;
use crate::compare::{comparison, render};

const LINGER_SECONDS: f64 = 60.0;

pub fn recording(data: &[u8]) {
    let Ok(reader) = RecordingReader::new("input".to_owned(), Cursor::new(data.to_vec())) else { return };
    let mut tracker = Tracker::new(&reader.header.node, &reader.header.run_id, LINGER_SECONDS);
    let mut runs = Vec::new();
    for record in reader.map_while(Result::ok) {
        match record {
            Record::Sample(sample) => tracker.observe(sample),
            Record::Run(run) => runs.push(run),
        }
    }
    let snapshot = tracker.snapshot();
    String::from_utf8(metrics::page(&snapshot, None)).expect("metrics are UTF-8");
    check_json(&snapshot);
    check_terminal_text(&render::totals(&snapshot));
    let compared = comparison::compare(&runs, &snapshot);
    check_json(&compared);
    check_terminal_text(&render::comparison(&compared));
}

//! `replay`: prints what the agent makes of a recording.

use std::path::Path;

use serde::Serialize;

use super::comparison::{self, Comparison};
use super::render;
use crate::agent::recording::{Record, RecordingReader};
use crate::agent::tracker::Tracker;
use crate::model::{MeasuredRun, Snapshot};
use crate::output::{self, Format};

#[derive(Serialize)]
pub struct Replayed {
    /// Absent unless there are measured runs.
    comparison: Option<Comparison>,
    snapshot: Snapshot,
}

pub fn print_result(recording: &Path, format: Format) -> anyhow::Result<()> {
    replay(RecordingReader::open(recording)?, |_| Ok(()))?.print(format)
}

pub fn print_every_snapshot(recording: &Path) -> anyhow::Result<()> {
    let print_snapshot = |tracker: &Tracker| output::print(&(serde_json::to_string(&tracker.snapshot())? + "\n"));
    replay(RecordingReader::open(recording)?, print_snapshot)?;
    Ok(())
}

pub fn replay(
    reader: RecordingReader,
    mut after_sample: impl FnMut(&Tracker) -> anyhow::Result<()>,
) -> anyhow::Result<Replayed> {
    let mut tracker = Tracker::new(&reader.header.node, &reader.header.run_id, f64::INFINITY);
    let mut runs = Vec::new();
    for record in reader {
        match record? {
            Record::Run(run) => runs.push(run),
            Record::Sample(sample) => {
                tracker.observe(sample);
                after_sample(&tracker)?;
            }
        }
    }
    Ok(Replayed::new(&runs, tracker.snapshot()))
}

impl Replayed {
    pub fn new(runs: &[MeasuredRun], snapshot: Snapshot) -> Self {
        Self { comparison: (!runs.is_empty()).then(|| comparison::compare(runs, &snapshot)), snapshot }
    }

    pub fn print(&self, format: Format) -> anyhow::Result<()> {
        match (format, &self.comparison) {
            (Format::Json, _) => output::print_json(self),
            (Format::Table, Some(comparison)) => output::print(&render::comparison(comparison)),
            (Format::Table, None) => output::print(&render::totals(&self.snapshot)),
        }
    }
}

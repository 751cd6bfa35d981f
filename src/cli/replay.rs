//! `replay`: prints what the agent makes of a recording.

use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use crate::agent::recording::{Reader, Record};
use crate::agent::tracker::Tracker;
use crate::compare::comparison::Comparison;
use crate::compare::{comparison, render};
use crate::model::{MeasuredRun, Snapshot};
use crate::output::Format;

#[derive(clap::Args)]
#[group(id = "replay")]
pub struct Args {
    /// A recording from `compare --record` or `agent --record`
    file: PathBuf,
    /// How to print the result
    #[arg(long, default_value = "table")]
    output: Format,
    /// Print the snapshot after every sample instead, as JSON Lines
    #[arg(long, conflicts_with = "output")]
    every_sample: bool,
}

#[derive(Serialize)]
pub struct Findings {
    /// Absent unless there are measured runs.
    comparison: Option<Comparison>,
    snapshot: Snapshot,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let reader = Reader::open(&args.file)?;
    if args.every_sample {
        replay(reader, |tracker| crate::output::print(&(serde_json::to_string(&tracker.snapshot())? + "\n")))?;
    } else {
        replay(reader, |_| Ok(()))?.print(args.output)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn replay(
    reader: Reader,
    mut after_sample: impl FnMut(&Tracker) -> anyhow::Result<()>,
) -> anyhow::Result<Findings> {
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
    Ok(Findings::new(&runs, tracker.snapshot()))
}

impl Findings {
    pub fn new(runs: &[MeasuredRun], snapshot: Snapshot) -> Self {
        Self { comparison: (!runs.is_empty()).then(|| comparison::compare(runs, &snapshot)), snapshot }
    }

    pub fn print(&self, output: Format) -> anyhow::Result<()> {
        match (output, &self.comparison) {
            (Format::Json, _) => crate::output::print_json(self),
            (Format::Table, Some(comparison)) => crate::output::print(&render::comparison(comparison)),
            (Format::Table, None) => crate::output::print(&render::totals(&self.snapshot)),
        }
    }
}

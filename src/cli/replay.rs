//! `replay`: prints what the agent makes of a recording.

use std::path::PathBuf;

use crate::compare::replay;
use crate::output::Format;

#[derive(clap::Args)]
#[group(id = "replay")]
pub struct Args {
    /// A recording from `compare --record` or `agent --record`
    file: PathBuf,
    /// How to print the result
    #[arg(long, short, default_value = "table")]
    output: Format,
    /// Print the snapshot after every sample instead, as JSON Lines
    #[arg(long, conflicts_with = "output")]
    every_sample: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.every_sample {
        replay::print_every_snapshot(&args.file)
    } else {
        replay::print_result(&args.file, args.output)
    }
}

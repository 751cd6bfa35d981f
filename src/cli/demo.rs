//! `demo`: the whole product with nothing else installed.

use super::{paths, web};
use crate::compare::demo;
use crate::output::Format;

#[derive(clap::Args)]
#[group(id = "demo")]
pub struct Args {
    /// Keep serving the result on /metrics until interrupted
    #[arg(long)]
    serve: bool,
    /// How to print the result
    #[arg(long, short, default_value = "table")]
    output: Format,
    #[command(flatten)]
    paths: paths::Args,
    #[command(flatten)]
    web: web::Args,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    demo::run(&args.paths.paths(), args.output, args.serve.then(|| args.web.options()))
}

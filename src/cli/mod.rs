//! The command line: each command's flags, and the call that runs it.

mod agent;
mod check;
mod cluster;
mod compare;
mod demo;
mod labels;
mod logging;
mod logs;
mod paths;
mod prometheus;
mod recommend;
mod replay;
mod report;
mod top;
mod values;
mod web;
mod yarn;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::compare::{Interrupted, spin};
use crate::output;

const BAD_INPUT: u8 = 2;

#[derive(Parser)]
#[command(version, about, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Propose a CPU request and limit for each recurring job, with the time and core-hours that they save
    Recommend(recommend::Args),
    /// Rank applications by time lost, or show where the time of one or two runs went
    Report(report::Args),
    /// Watch this node's Spark drivers and executors, and serve Prometheus metrics
    Agent(Box<agent::Args>),
    /// See a limited and an unbounded workload as the agent sees them, with nothing else installed
    Demo(demo::Args),
    /// Run a command limited and unbounded, and print the measured slowdown beside the estimate
    Compare(compare::Args),
    /// Show one agent's drivers and executors live, worst first
    Top(top::Args),
    /// Show the CPU request and limit that a Spark application will get, and whether its pods are admitted
    Check(check::Args),
    /// Print what the agent makes of a recording
    Replay(replay::Args),
    /// Watch a cluster for executors that are pending or never appear, and serve Prometheus metrics
    Cluster(cluster::Args),
    #[command(hide = true)]
    Spin(spin::Args),
}

/// Runs the command named by the process's arguments and returns its exit status:
/// 0 for success, 1 for a finding that should fail a pipeline, 2 for bad input or usage.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // clap quotes the argument that it refuses, which may be a URL with a password.
        Err(error) if error.use_stderr() && error.to_string().contains('@') => {
            complain(&error.to_string());
            return ExitCode::from(BAD_INPUT);
        }
        Err(error) => error.exit(),
    };
    dispatch(cli).unwrap_or_else(|error| {
        complain(&format!("error: {error:#}"));
        // A shell reports a command that a signal ended as 128 plus the signal's number.
        ExitCode::from(error.downcast_ref().map_or(BAD_INPUT, |Interrupted { signal }| 128 + signal))
    })
}

fn complain(message: &str) {
    message.lines().for_each(|line| output::note(&output::without_credentials(line)));
}

fn dispatch(cli: Cli) -> anyhow::Result<ExitCode> {
    cli.logging.init();
    match cli.command {
        Command::Recommend(args) => recommend::run(args),
        Command::Report(args) => report::run(args),
        Command::Agent(args) => agent::run(*args).map(|()| ExitCode::SUCCESS),
        Command::Demo(args) => demo::run(args).map(|()| ExitCode::SUCCESS),
        Command::Compare(args) => compare::run(args).map(|()| ExitCode::SUCCESS),
        Command::Top(args) => top::run(args),
        Command::Check(args) => check::run(args),
        Command::Replay(args) => replay::run(args).map(|()| ExitCode::SUCCESS),
        Command::Cluster(args) => cluster::run(args),
        Command::Spin(args) => spin::run(args).map(|()| ExitCode::SUCCESS),
    }
}

//! Whatever the first release made public is still there. Each test asks the real binary or the shipped files what
//! they offer today, and compares that with `tests/fixtures/released/surface.txt`.
//!
//! The sections that need Prometheus are checked beside their servers, in `tests/report` and `tests/rules`.

mod command_line;
mod exporters;
mod results;
mod shipped_files;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use support::exporter::{Exporter, throttlescope};
use support::shell::repository;

/// The library's one public item. This line stops compiling if it changes.
const _: fn() -> ExitCode = throttlescope::run;

/// A made-up recording whose containers, between them, give every metric and label a value.
const EVERY_METRIC: &str = "tests/fixtures/released/every-metric.jsonl";

fn agent_with_every_metric() -> Exporter {
    let agent =
        Exporter::start(throttlescope("agent").arg("--replay.speed=max").arg("--replay").arg(repository(EVERY_METRIC)));
    agent.until("the last sample", |scrape| scrape.sum("container_end_time_seconds", &[]).is_some());
    agent
}

/// Regenerating the fixture would make every other test here pass, so that must not happen by accident.
#[test]
fn the_fixture_is_as_it_was_written() {
    assert_eq!(twox_hash::XxHash32::oneshot(0, support::released::SURFACE.as_bytes()), 2486284379);
}

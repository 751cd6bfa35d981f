//! `replay --scrapes`: a recording as the samples that Prometheus would have stored.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use crate::agent::metrics;
use crate::agent::recording::{Record, RecordingReader};
use crate::agent::tracker::Tracker;
use crate::model::{MINUTE_SECONDS, minute_before};
use crate::output;

/// As the agent's default `--linger`.
const LINGER_SECONDS: f64 = 120.0;

/// The first sample is scraped, and then one in each interval. The last scrape is a second after the next whole minute,
/// since only then would the agent show its runs' last totals.
pub fn print(recording: &Path, interval: Duration) -> anyhow::Result<()> {
    let reader = RecordingReader::open(recording)?;
    let mut tracker = Tracker::new(&reader.header.node, &reader.header.run_id, LINGER_SECONDS);
    let mut due_clock = f64::NEG_INFINITY;
    let mut last_unix_seconds = None;
    for record in reader {
        let Record::Sample(sample) = record? else { continue };
        let clock = sample.clock;
        last_unix_seconds = Some(sample.unix_time);
        tracker.observe(sample);
        if clock >= due_clock {
            let next_clock = due_clock + interval.as_secs_f64();
            // The beat starts anew at the first sample, and after a gap in the recording.
            due_clock = if next_clock > clock { next_clock } else { clock + interval.as_secs_f64() };
            scrape(&mut tracker, 0.0)?;
        }
    }
    if let Some(unix_seconds) = last_unix_seconds {
        scrape(&mut tracker, minute_before(unix_seconds) + MINUTE_SECONDS + 1.0 - unix_seconds)?;
    }
    output::print("# EOF\n")
}

/// OpenMetrics wants each family declared only once, so the declarations are left out.
fn scrape(tracker: &mut Tracker, seconds_since_sample: f64) -> anyhow::Result<()> {
    let snapshot = tracker.scrape(seconds_since_sample);
    let page = String::from_utf8(metrics::page(&snapshot, None))?;
    let mut samples = String::new();
    for line in page.lines().filter(|line| !line.starts_with('#')) {
        writeln!(samples, "{line} {:.3}", snapshot.timestamp_seconds + seconds_since_sample)?;
    }
    output::print(&samples)
}

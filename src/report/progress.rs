//! Shows how much of an event log has been read: in place on a terminal, and as an occasional log line elsewhere.

use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::eventlog;
use crate::eventlog::LoggedRun;
use crate::output::printable;

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);
const LOG_INTERVAL: Duration = Duration::from_secs(5);
const BYTES_PER_MB: u64 = 1_000_000;

/// A log that is read within one interval shows no progress at all.
pub fn read_event_log(path: &Path, max_line_mib: u32) -> Result<LoggedRun, eventlog::Error> {
    let terminal_line = stderr().is_terminal().then(line_that_clears_itself);
    let interval = if terminal_line.is_some() { REDRAW_INTERVAL } else { LOG_INTERVAL };
    let mut last_shown = Instant::now();
    eventlog::read(path, max_line_mib, |read_bytes, total_bytes| {
        if last_shown.elapsed() < interval {
            return;
        }
        last_shown = Instant::now();
        let of_total = total_bytes.map(|bytes| format!(" of {}", bytes / BYTES_PER_MB)).unwrap_or_default();
        let progress = format!("read {}{of_total} MB", read_bytes / BYTES_PER_MB);
        match &terminal_line {
            Some(line) => line.set_message(progress),
            None => tracing::info!(path = printable(&path.to_string_lossy()), "{progress}"),
        }
    })
}

fn line_that_clears_itself() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

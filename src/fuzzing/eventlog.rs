//! One or two event logs in any codec, through their comparison to every format of `report`.

use super::{check_document, check_json, files};
use crate::eventlog::{EventLogParser, LoggedRun};
use crate::report::{render, runs};

const MAX_LINE_MIB: u32 = 1;

pub fn eventlog(data: &[u8]) {
    let logs = files(data).into_iter().take(2).filter_map(read);
    let inputs: Vec<_> = logs.map(|log| runs::RunInput { log, agent: None, delays: None }).collect();
    if inputs.is_empty() {
        return;
    }
    let comparison = runs::compare(&inputs);
    check_document(&render::runs(&comparison, None));
    check_json(&comparison);
    _ = render::csv::runs(&comparison);
}

fn read(log: &[u8]) -> Option<LoggedRun> {
    let mut parser = EventLogParser::new(MAX_LINE_MIB);
    parser.feed(log).ok()?;
    parser.finish().ok()
}

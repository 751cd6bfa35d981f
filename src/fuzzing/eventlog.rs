//! One or two event logs in any codec, through the diagnosis to every format of `report`.

use super::{check_document, check_json, files};
use crate::eventlog::{Parser, Run};
use crate::report::{render, runs};

const MAX_LINE_MIB: u32 = 1;
const STAGES: usize = 20;

pub fn eventlog(data: &[u8]) {
    let logs: Vec<Run> = files(data).into_iter().take(2).filter_map(read).collect();
    let Some(first) = logs.first() else { return };
    let comparison = runs::compare((first, None), logs.get(1).map(|second| (second, None)));
    check_document(&render::runs(&comparison, STAGES));
    check_json(&comparison);
    _ = render::csv::runs(&comparison);
}

fn read(log: &[u8]) -> Option<Run> {
    let mut parser = Parser::new(MAX_LINE_MIB);
    parser.feed(log).ok()?;
    parser.finish().ok()
}

//! Reads what the paths hold: one log whole, or a few figures from each of many.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::listing::{ListedRun, distinct};
use crate::eventlog::{Folder, LogAccess, LoggedRun, SkippedLogs};
use crate::history::RunSelection;
use crate::spark::{is_called, name_words};

pub struct LogOptions {
    pub paths: Vec<PathBuf>,
    /// Without it, runs of any age count.
    pub since: Option<Duration>,
    pub access: LogAccess,
}

pub enum Logs {
    /// One, or two to compare.
    Whole(Vec<(PathBuf, LoggedRun)>),
    Listed(Vec<ListedRun>),
}

impl Logs {
    fn into_list(self) -> Vec<ListedRun> {
        match self {
            Self::Whole(logs) => logs.iter().map(|(path, log)| ListedRun::new(path, log)).collect(),
            Self::Listed(runs) => runs,
        }
    }
}

/// Two paths that each hold one run are compared.
pub fn read(options: &LogOptions, selection: &RunSelection, skipped: &mut SkippedLogs) -> Result<Logs> {
    let mut read = |paths: &[PathBuf]| read_together(paths, options, selection, skipped);
    let logs = match &options.paths[..] {
        [first, second] => match (read(std::slice::from_ref(first))?, read(std::slice::from_ref(second))?) {
            (Logs::Whole(a), Logs::Whole(b)) => Logs::Whole(a.into_iter().chain(b).collect()),
            (a, b) => Logs::Listed(distinct(a.into_list().into_iter().chain(b.into_list()).collect(), |run| run)),
        },
        paths => read(paths)?,
    };
    let is_empty = matches!(&logs, Logs::Whole(logs) if logs.is_empty());
    ensure!(!is_empty, "no log fits --since, --until and --application; widen or drop those to list the runs");
    Ok(logs)
}

fn read_together(
    paths: &[PathBuf],
    options: &LogOptions,
    selection: &RunSelection,
    skipped: &mut SkippedLogs,
) -> Result<Logs> {
    let is_wanted = |id: Option<&str>, name: &str, start_ms: u64| {
        let is_its = |text: &String| id == Some(text) || is_in_name(name, text);
        let wanted = &selection.names_or_ids;
        selection.holds_log_from(start_ms, options.since) && (wanted.is_empty() || wanted.iter().any(is_its))
    };
    let is_wanted_log =
        |log: &LoggedRun| is_wanted(log.application_id.as_deref(), &log.application_name, log.span_ms().0);
    let mut folder = Folder::find(paths, &options.access, |log| {
        is_wanted(Some(&log.application_id), &log.application_name, log.start_ms)
    })?;
    if folder.log_count() > 1 {
        let runs =
            folder.read(|number, path, log| is_wanted_log(&log).then(|| (number, ListedRun::new(path, &log))))?;
        let runs = distinct(runs.into_iter().flatten().collect(), |(_, run)| run);
        let (numbers, listed): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        match numbers[..] {
            [] => return Ok(Logs::Whole(Vec::new())),
            // It is read again, because holding each log whole until then would take too much memory.
            [only] => folder.keep_only(only),
            _ => {
                skipped.add(&folder.skipped);
                return Ok(Logs::Listed(listed));
            }
        }
    }
    let mut whole = folder.read(|_, path, log| (path.to_owned(), log))?;
    whole.retain(|(_, log)| is_wanted_log(log));
    skipped.add(&folder.skipped);
    Ok(Logs::Whole(whole))
}

/// A job's name is its runs' names without the date or the id that they end in.
fn is_in_name(name: &str, text: &str) -> bool {
    let words = name_words(name);
    name == text || (1..=words.len()).any(|count| is_called(&words[..count].join("-"), text))
}

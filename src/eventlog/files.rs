//! The files that make up one log, in order.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::LogProblem;

const LAST_DATABRICKS_PART: &str = "eventlog";

pub struct LogFiles {
    pub paths: Vec<PathBuf>,
    /// Unknown for a pipe.
    pub total_bytes: Option<u64>,
    pub compacted: bool,
    /// A rolling log's status file says that Spark closed it.
    pub marked_complete: bool,
}

impl LogFiles {
    /// Picks a rolling log's or a Databricks log's parts from the files of its directory.
    fn among(files: &[PathBuf]) -> Result<Self, LogProblem> {
        let parts = databricks(files).unwrap_or_else(|| rolling(files))?;
        Ok(Self::new(parts, files.iter().any(|path| marks_complete(path))))
    }

    fn new(paths: Vec<PathBuf>, marked_complete: bool) -> Self {
        let total_bytes = paths.iter().map(|path| size_bytes(path)).sum();
        Self { compacted: paths.iter().any(|path| is_compact(path)), paths, total_bytes, marked_complete }
    }
}

/// Each log among these files, with its path. The parts of one log have that of their directory.
pub(super) fn sort_into_logs(paths: &[PathBuf]) -> Vec<(PathBuf, Result<LogFiles, LogProblem>)> {
    let mut logs = Vec::new();
    let mut parts_by_log = BTreeMap::<(&Path, &str), Vec<PathBuf>>::new();
    for path in paths {
        match path.parent().zip(shared_name(path)) {
            Some(log) => parts_by_log.entry(log).or_default().push(path.clone()),
            None => logs.push((path.clone(), Ok(LogFiles::new(vec![path.clone()], false)))),
        }
    }
    for ((directory, _), parts) in parts_by_log {
        let path = if directory.as_os_str().is_empty() { &parts[0] } else { directory };
        logs.push((path.to_owned(), LogFiles::among(&parts)));
    }
    logs
}

/// Hadoop's checksums begin with a dot, and macOS adds a directory of its own to archives.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// `-` is stdin.
pub(super) fn is_directory(path: &Path) -> Result<bool, LogProblem> {
    match path.metadata() {
        _ if path == Path::new("-") => Ok(false),
        Ok(metadata) => Ok(metadata.is_dir()),
        Err(_) if path.to_string_lossy().contains("://") => Err(LogProblem::Remote),
        Err(error) => Err(LogProblem::Open(error)),
    }
}

pub(super) fn entries(directory: &Path) -> Result<Vec<PathBuf>, LogProblem> {
    let entries = directory.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.map_err(LogProblem::Open)
}

/// What the files of one log in several parts have in common. `None` for a file that is a log by itself.
fn shared_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    if name == LAST_DATABRICKS_PART || is_dated_databricks_part(path) {
        return Some(LAST_DATABRICKS_PART);
    }
    let application = match part_index(path) {
        Some(_) => name.splitn(3, '_').nth(2),
        None => name.strip_prefix("appstatus_"),
    };
    application?.split('.').next()
}

fn marks_complete(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with("appstatus_") && !name.ends_with(".inprogress"))
}

fn is_compact(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "compact")
}

/// One file of a rolling log, named `events_N_APP[.CODEC][.compact]`. A compacted file sorts after the one it replaces.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RollingPart {
    index: u64,
    is_compact: bool,
    path: PathBuf,
}

/// The files to read from a rolling log's directory. The last compacted file stands for all parts up to its own.
pub fn rolling(entries: &[PathBuf]) -> Result<Vec<PathBuf>, LogProblem> {
    let as_part = |path: &PathBuf| {
        Some(RollingPart { index: part_index(path)?, is_compact: is_compact(path), path: path.clone() })
    };
    let mut parts: Vec<_> = entries.iter().filter_map(as_part).collect();
    if parts.is_empty() {
        return Err(LogProblem::NotRolling);
    }
    parts.sort();
    let mut expected_index = 1;
    if let Some(last_compact) = parts.iter().rposition(|part| part.is_compact) {
        expected_index = parts[last_compact].index;
        parts.drain(..last_compact);
    }
    for part in &parts {
        if part.index != expected_index {
            return Err(LogProblem::MissingOrRepeatedPart(part.index.min(expected_index)));
        }
        expected_index = expected_index.saturating_add(1);
    }
    Ok(parts.into_iter().map(|part| part.path).collect())
}

/// The files of a Databricks log, or `None` if the directory is not one. Earlier parts are named for the time at which
/// they were closed, as in `eventlog-2024-01-31--17-00.gz`, and the last is `eventlog`.
fn databricks(entries: &[PathBuf]) -> Option<Result<Vec<PathBuf>, LogProblem>> {
    let mut parts: Vec<PathBuf> = entries.iter().filter(|path| is_dated_databricks_part(path)).cloned().collect();
    parts.sort();
    match entries.iter().find(|path| path.ends_with(LAST_DATABRICKS_PART)) {
        Some(last) => Some(Ok(parts.into_iter().chain([last.clone()]).collect())),
        None => (!parts.is_empty()).then_some(Err(LogProblem::MissingLastDatabricksPart)),
    }
}

fn is_dated_databricks_part(path: &Path) -> bool {
    let time = path.file_name().and_then(|name| name.to_str()?.trim_end_matches(".gz").strip_prefix("eventlog-"));
    time.is_some_and(|time| jiff::civil::DateTime::strptime("%Y-%m-%d--%H-%M", time).is_ok())
}

fn size_bytes(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

fn part_index(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix("events_")?.split_once('_')?.0.parse().ok()
}

//! The files that make up one log, in order.

use std::path::{Path, PathBuf};

use super::Problem;

pub struct Files {
    pub paths: Vec<PathBuf>,
    /// Unknown for a pipe.
    pub bytes: Option<u64>,
    pub compacted: bool,
    /// A rolling log's status file says that Spark closed it.
    pub marked_complete: bool,
}

pub fn list(path: &Path) -> Result<Files, Problem> {
    let metadata = path
        .metadata()
        .map_err(|error| if path.to_string_lossy().contains("://") { Problem::Remote } else { Problem::Open(error) })?;
    let (paths, marked_complete) = if metadata.is_dir() {
        let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let entries: Vec<_> = entries.map_err(Problem::Open)?;
        (rolling(&entries)?, entries.iter().any(|path| marks_complete(path)))
    } else {
        (vec![path.to_owned()], false)
    };
    let bytes =
        paths.iter().map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())).sum();
    Ok(Files { compacted: paths.iter().any(|path| is_compact(path)), paths, bytes, marked_complete })
}

fn marks_complete(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with("appstatus_") && !name.ends_with(".inprogress"))
}

fn is_compact(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "compact")
}

/// `events_N_APP[.CODEC][.compact]`, by N. The last compacted file stands for all parts up to its own.
pub fn rolling(entries: &[PathBuf]) -> Result<Vec<PathBuf>, Problem> {
    let part = |path: &PathBuf| Some((part_index(path)?, is_compact(path), path.clone()));
    let mut parts: Vec<_> = entries.iter().filter_map(part).collect();
    parts.sort();
    let last_compact = parts.iter().rposition(|&(_, compact, _)| compact);
    let first = last_compact.map_or(1, |position| parts[position].0);
    parts.drain(..last_compact.unwrap_or(0));
    for (offset, &(index, ..)) in (0..).zip(&parts) {
        let expected = first.saturating_add(offset);
        if index != expected {
            return Err(Problem::Part(index.min(expected)));
        }
    }
    if parts.is_empty() { Err(Problem::NotRolling) } else { Ok(parts.into_iter().map(|(.., path)| path).collect()) }
}

fn part_index(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix("events_")?.split_once('_')?.0.parse().ok()
}

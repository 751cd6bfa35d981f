//! Finds every log under some paths and addresses, and reads them side by side.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::bail;

use super::archive::{Archive, is_archive};
use super::files::{self, LogFiles, is_hidden};
use super::history_server::{self, HistoryAccess, RemoteLog};
use super::parts::{Disk, read_parts};
use super::{Error, LogProblem, LoggedRun};
use crate::output::{Progress, printable, without_credentials};

/// Each reader holds one run in memory, and more of them would only wait for the disk.
const MAX_READERS: usize = 8;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
const BYTES_PER_MB: u64 = 1_000_000;

/// How logs are read, as every command that reads them is told.
pub struct LogAccess {
    pub max_line_mib: u32,
    pub history_server: HistoryAccess,
}

/// The logs that were found, and what else was there.
#[derive(Default)]
pub struct Folder {
    logs: Vec<FoundLog>,
    /// Why each other one could not be read. [`Self::read`] adds to these.
    pub skipped: Vec<Error>,
    max_line_mib: u32,
    /// Links may lead in a circle.
    visited_directories: BTreeSet<PathBuf>,
}

struct FoundLog {
    path: PathBuf,
    place: Place,
}

enum Place {
    Disk(LogFiles),
    Archive(PathBuf, LogFiles),
    Server(RemoteLog),
}

impl Folder {
    /// It fails only if one of the paths itself cannot be opened, or if they hold nothing. `is_wanted` spares downloads.
    pub fn find(paths: &[PathBuf], access: &LogAccess, is_wanted: impl Fn(&RemoteLog) -> bool) -> anyhow::Result<Self> {
        let mut folder = Self { max_line_mib: access.max_line_mib, ..Self::default() };
        let (mut loose_files, mut remote) = (Vec::new(), Vec::new());
        for path in paths {
            if let Some(address) = history_server::as_address(path) {
                remote.extend(history_server::list(address, &access.history_server)?);
            } else if files::is_directory(path).map_err(|problem| problem.at(path))? {
                folder.walk(path, &mut loose_files).map_err(|problem| problem.at(path))?;
            } else {
                loose_files.push(path.clone());
            }
        }
        if loose_files.is_empty() && remote.is_empty() && folder.skipped.is_empty() {
            bail!(
                "{}: it holds no file of events; give the directory that spark.eventLog.dir names, or a History Server \
                 that lists the application",
                printable(&without_credentials(&paths[0].to_string_lossy()))
            );
        }
        let distinct_files: BTreeSet<_> = loose_files.into_iter().collect();
        let (archives, plain): (Vec<_>, Vec<_>) = distinct_files.into_iter().partition(|path| is_archive(path));
        folder.add(&plain, Place::Disk);
        for path in archives {
            match Archive::open(&path) {
                Ok(archive) => folder.add(&archive.files(), |files| Place::Archive(path.clone(), files)),
                Err(problem) => folder.skipped.push(problem.at(&path)),
            }
        }
        folder.logs.extend(
            remote.into_iter().filter(is_wanted).map(|log| FoundLog { path: log.page(), place: Place::Server(log) }),
        );
        Ok(folder)
    }

    fn walk(&mut self, directory: &Path, found: &mut Vec<PathBuf>) -> Result<(), LogProblem> {
        if !self.visited_directories.insert(directory.canonicalize().map_err(LogProblem::Open)?) {
            return Ok(());
        }
        for path in files::entries(directory)?.into_iter().filter(|path| !path.file_name().is_some_and(is_hidden)) {
            let visit = path.metadata().map_err(LogProblem::Open).and_then(|metadata| match metadata.is_dir() {
                true => self.walk(&path, found),
                false if metadata.is_file() => {
                    found.push(path.clone());
                    Ok(())
                }
                false => Err(LogProblem::NotAFile),
            });
            self.skipped.extend(visit.err().map(|problem| problem.at(&path)));
        }
        Ok(())
    }

    fn add(&mut self, paths: &[PathBuf], place: impl Fn(LogFiles) -> Place) {
        let mut logs = files::sort_into_logs(paths);
        // A large log that came last would keep one reader busy while the others had nothing to do.
        logs.sort_by_key(|(_, files)| Reverse(files.as_ref().ok().and_then(|files| files.total_bytes)));
        for (path, files) in logs {
            match files {
                Ok(files) => self.logs.push(FoundLog { path, place: place(files) }),
                Err(problem) => self.skipped.push(problem.at(&path)),
            }
        }
    }

    pub fn log_count(&self) -> usize {
        self.logs.len()
    }

    /// Forgets all the other logs, so that this one can be read again.
    pub fn keep_only(&mut self, number: usize) {
        self.logs = vec![self.logs.swap_remove(number)];
    }

    /// Keeps only what `reduce` makes of each log's number, path and run. It fails if there were logs and none could be read.
    pub fn read<T: Send>(&mut self, reduce: impl Fn(usize, &Path, LoggedRun) -> T + Sync) -> anyhow::Result<Vec<T>> {
        let Self { logs, skipped, max_line_mib, .. } = self;
        let (logs, max_line_mib) = (&logs[..], *max_line_mib);
        let (next_index, read_bytes) = (AtomicUsize::new(0), AtomicU64::new(0));
        let read_until_none_is_left = |results: mpsc::Sender<Result<T, Error>>| {
            let mut open_archive = None;
            while let number = next_index.fetch_add(1, Relaxed)
                && let Some(log) = logs.get(number)
            {
                let run = log.read(&mut open_archive, max_line_mib, |bytes| _ = read_bytes.fetch_add(bytes, Relaxed));
                _ = results.send(run.map(|run| reduce(number, &log.path, run)));
            }
        };
        let (sender, results) = mpsc::channel();
        let (mut reduced, mut progress) = (Vec::new(), Progress::new("event logs"));
        thread::scope(|scope| {
            let readers = thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_READERS);
            for sender in std::iter::repeat_n(sender, readers) {
                scope.spawn(|| read_until_none_is_left(sender));
            }
            let mut done = 0;
            loop {
                let result = results.recv_timeout(PROGRESS_INTERVAL);
                done += usize::from(result.is_ok());
                match result {
                    Ok(Ok(run)) => reduced.push(run),
                    Ok(Err(error)) => skipped.push(error),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                progress.show(|| {
                    format!("read {done} of {} logs, {} MB", logs.len(), read_bytes.load(Relaxed) / BYTES_PER_MB)
                });
            }
        });
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        match &skipped[..] {
            [only] if reduced.is_empty() => bail!("{}", printable(&only.to_string())),
            [first, ..] if reduced.is_empty() => {
                bail!("none of {} logs could be read. The first: {}", skipped.len(), printable(&first.to_string()))
            }
            _ => Ok(reduced),
        }
    }
}

impl FoundLog {
    /// An archive stays open for its next log, because opening it reads the names of all its files.
    fn read(
        &self,
        open: &mut Option<Archive>,
        max_line_mib: u32,
        on_read: impl FnMut(u64),
    ) -> Result<LoggedRun, Error> {
        let here = |problem: LogProblem| problem.at(&self.path);
        match &self.place {
            Place::Disk(files) => read_parts(&self.path, files, &mut Disk, max_line_mib, on_read),
            Place::Archive(path, files) => {
                let archive = match open.take().filter(|archive| archive.path == *path) {
                    Some(archive) => archive,
                    None => Archive::open(path).map_err(|problem| problem.at(path))?,
                };
                read_parts(&self.path, files, open.insert(archive), max_line_mib, on_read)
            }
            Place::Server(log) => {
                let mut archive = log.download().and_then(|file| Archive::new(&self.path, file)).map_err(here)?;
                let only = files::sort_into_logs(&archive.files()).pop();
                let files = only.map_or(Err(LogProblem::NoApplication), |(_, files)| files).map_err(here)?;
                read_parts(&self.path, &files, &mut archive, max_line_mib, on_read)
            }
        }
    }
}

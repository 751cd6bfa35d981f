//! Streams a Spark event log into one small record per query, stage and executor.

mod archive;
mod batches;
mod blocks;
pub mod changes;
mod codec;
mod events;
pub mod files;
mod folder;
mod history_server;
mod load;
mod lost_events;
mod lzf;
mod names;
mod parts;
mod queries;
mod record;
mod run;
mod settings;
mod skipped;
mod stage;
mod stream;
pub mod streaming;
mod tasks;

use std::io;
use std::path::{Path, PathBuf};

pub use batches::{Batch, LoggedStream};
pub use folder::{Folder, LogAccess};
pub use history_server::HistoryAccess;
use load::TaskLoad;
pub use lost_events::LostEvents;
pub use queries::LoggedQuery;
pub use run::LoggedRun;
pub use settings::Platform;
pub use skipped::SkippedLogs;
pub use stage::StageAttempt;
pub use stream::EventLogParser;
pub use tasks::TaskTotals;

const MAX_NAME_CHARS: usize = 120;
const UNREADABLE_LINE_REMEDY: &str =
    "give the log as Spark wrote it, one JSON event a line. It must be UTF-8, not UTF-16";

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub problem: LogProblem,
}

#[derive(Debug, thiserror::Error)]
pub enum LogProblem {
    #[error(
        "{0}; give the path of a Spark event log or of a directory of them, or a History Server's address with http://"
    )]
    Open(io::Error),
    #[error(
        "only local files and History Servers are read; give the server's http:// address, copy the log here, or pipe \
         it in and give `-` as its path"
    )]
    Remote,
    #[error(transparent)]
    Download(crate::http::Error),
    #[error("this rolling log has no events_N_ file; copy the directory again")]
    NotRolling,
    #[error(
        "part {0} of this rolling log is missing or is there twice; give the directory, or copy the directory again"
    )]
    MissingOrRepeatedPart(u64),
    #[error(
        "it is part {found} of a Databricks log, where part {expected} should come; give the log's whole directory, \
         with each part once"
    )]
    MisplacedDatabricksPart { expected: u64, found: u64 },
    #[error("it lacks the last part of its Databricks log, which is named eventlog; copy the directory again")]
    MissingLastDatabricksPart,
    #[error("it is a zip archive, which cannot be read from a pipe or another archive; unzip it, or give its own path")]
    ZipArchive,
    #[error("cannot unzip it: {0}; download it again, or unzip it with another program")]
    DamagedArchive(zip::result::ZipError),
    #[error("it is neither a file nor a directory; to read a pipe, give its own path")]
    NotAFile,
    #[error("cannot read past line {line}: {cause}; the file is damaged, so copy it again")]
    Damaged { line: u64, cause: io::Error },
    #[error("line {line} is longer than the limit of {limit_mib} MiB; raise --max-line-mib to read it")]
    LongLine { line: u64, limit_mib: u32 },
    #[error("line {line} is not a Spark event ({cause}); {UNREADABLE_LINE_REMEDY}")]
    NotAnEvent { line: u64, cause: String },
    #[error("line {line} starts a second application; give each run as its own file")]
    SecondApplication { line: u64 },
    #[error("no application starts in it; for a rolling log give the directory, and for a new one wait for a job")]
    NoApplication,
}

impl LogProblem {
    fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}

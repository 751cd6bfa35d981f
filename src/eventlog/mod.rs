//! Streams a Spark event log into one small record per stage and executor.

mod blocks;
mod codec;
mod events;
pub mod files;
mod lzf;
mod run;
mod settings;
mod stream;

use std::io::{
    Read, {self},
};
use std::path::{Path, PathBuf};

pub use run::{Run, Stage, Tasks};
pub use stream::Parser;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}; give the path of a Spark event log, or of its eventlog_v2_ directory")]
    Open(io::Error),
    #[error(
        "only local files are read; copy the log here, or pipe it in and give `-` as its path. \
         If this is Prometheus, put --prometheus before it"
    )]
    Remote,
    #[error("it holds no events_N_ file; give one application's log, not the directory of all logs")]
    NotRolling,
    #[error("part {0} of this rolling log is missing or is there twice; copy the directory again")]
    Part(u64),
    #[error("{0}")]
    Format(&'static str),
    #[error("cannot read past line {line}: {cause}; the file is damaged, so copy it again")]
    Damaged { line: u64, cause: io::Error },
    #[error("line {line} is longer than the limit of {limit_mib} MiB; raise --max-line-mib to read it")]
    LongLine { line: u64, limit_mib: u32 },
    #[error("line {line} is not a Spark event ({cause}); give the log as Spark wrote it, one JSON event a line")]
    Event { line: u64, cause: String },
    #[error("line {line} starts a second application; give each run as its own file")]
    SecondApplication { line: u64 },
    #[error("no application starts in it; for a rolling log give the directory, and for a new one wait for a job")]
    NoApplication,
}

impl Problem {
    fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}

/// Reads a file, a rolling log's directory, or stdin for `-`.
/// `progress` is told the bytes read from disk so far, and their total where that is known.
pub fn read(path: &Path, max_line_mib: u32, mut progress: impl FnMut(u64, Option<u64>)) -> Result<Run, Error> {
    let mut parser = Parser::new(max_line_mib);
    let mut done = 0;
    let mut feed = |input: &mut dyn Read, total| {
        parser.feed(Counted(input, |bytes| {
            done += bytes as u64;
            progress(done, total);
        }))
    };
    let (mut compacted, mut marked_complete) = (false, false);
    if path == Path::new("-") {
        feed(&mut io::stdin().lock(), None).map_err(|problem| problem.at(path))?;
    } else {
        let files = files::list(path).map_err(|problem| problem.at(path))?;
        (compacted, marked_complete) = (files.compacted, files.marked_complete);
        for part in &files.paths {
            let mut file = std::fs::File::open(part).map_err(|error| Problem::Open(error).at(part))?;
            feed(&mut file, files.bytes).map_err(|problem| problem.at(part))?;
        }
    }
    Ok(Run { compacted, marked_complete, ..parser.finish().map_err(|problem| problem.at(path))? })
}

struct Counted<R, F>(R, F);

impl<R: Read, F: FnMut(usize)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| (self.1)(bytes))
    }
}

//! The agent's recording, which the sampling thread writes and the main thread closes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::recording::{Header, Record, RecordingWriter, holds_data};
use crate::model::Sample;

const CLOSE_ATTEMPTS: u32 = 100;
const CLOSE_PAUSE: Duration = Duration::from_millis(10);

pub struct Recorder {
    /// Absent when nothing is recorded, or no longer.
    writer: Mutex<Option<RecordingWriter>>,
}

impl Recorder {
    /// An agent is restarted with the same flags, so it finds its own earlier recordings, and leaves them as they are.
    pub fn start(path: Option<&Path>, header: &Header) -> anyhow::Result<Self> {
        let path = path.map(first_free_name).inspect(|path| tracing::info!(?path, "recording"));
        Ok(Self { writer: Mutex::new(path.map(|path| RecordingWriter::create(&path, header)).transpose()?) })
    }

    pub fn add(&self, sample: &Sample) {
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Err(error)) = writer.as_mut().map(|writer| writer.write(&Record::Sample(sample.clone()))) {
            tracing::error!("{error:#}; the recording stops here and sampling goes on");
            *writer = None;
        }
    }

    /// Ends a gzipped file properly, unless a write hangs: the exit must not wait for a stuck disk.
    pub fn close(&self) {
        for _ in 0..CLOSE_ATTEMPTS {
            if let Ok(mut writer) = self.writer.try_lock() {
                *writer = None;
                return;
            }
            std::thread::sleep(CLOSE_PAUSE);
        }
    }
}

/// The first of `node.jsonl.gz`, `node.2.jsonl.gz`, `node.3.jsonl.gz` and so on that holds nothing yet.
fn first_free_name(path: &Path) -> PathBuf {
    let mut candidate = path.to_owned();
    let mut number = 1_u64;
    while holds_data(&candidate) {
        number += 1;
        candidate = numbered(path, number);
    }
    candidate
}

fn numbered(path: &Path, number: u64) -> PathBuf {
    let mut stem = path.to_owned();
    let mut endings = OsString::new();
    while let Some(ending) =
        ["gz", "jsonl", "json"].into_iter().find(|ending| stem.extension() == Some(ending.as_ref()))
    {
        endings = OsString::from_iter([format!(".{ending}").into(), endings]);
        stem.set_extension("");
    }
    OsString::from_iter([stem.into(), format!(".{number}").into(), endings]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_goes_before_the_endings_that_tell_the_format() {
        for (path, expected) in [
            ("/data.d/node.jsonl.gz", "/data.d/node.2.jsonl.gz"),
            ("ip-10.0.0.1.jsonl", "ip-10.0.0.1.2.jsonl"),
            ("samples", "samples.2"),
        ] {
            assert_eq!(numbered(Path::new(path), 2), Path::new(expected));
        }
    }
}

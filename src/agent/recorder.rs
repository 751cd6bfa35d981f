//! The agent's recording, which the sampling thread writes and the main thread closes.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::recording::{Record, RecordingWriter};
use crate::model::Sample;

const CLOSE_ATTEMPTS: u32 = 100;
const CLOSE_PAUSE: Duration = Duration::from_millis(10);

pub struct Recorder {
    /// Absent when nothing is recorded, or no longer.
    writer: Mutex<Option<RecordingWriter>>,
}

impl Recorder {
    pub fn new(writer: Option<RecordingWriter>) -> Self {
        Self { writer: Mutex::new(writer) }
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

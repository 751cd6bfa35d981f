//! The agent's recording, which the sampling thread writes and the main thread closes.

use std::sync::{Mutex, PoisonError};

use crate::agent::recording::{Record, Writer};
use crate::model::Sample;

pub struct Recorder(Mutex<Option<Writer>>);

impl Recorder {
    pub fn new(writer: Option<Writer>) -> Self {
        Self(Mutex::new(writer))
    }

    pub fn add(&self, sample: &Sample) {
        let mut writer = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Err(error)) = writer.as_mut().map(|writer| writer.write(&Record::Sample(sample.clone()))) {
            tracing::error!("{error:#}; the recording stops here and sampling goes on");
            *writer = None;
        }
    }

    /// Ends a gzipped file properly, unless a write hangs: the exit must not wait for a stuck disk.
    pub fn close(&self) {
        for _ in 0..100 {
            match self.0.try_lock() {
                Ok(mut writer) => return *writer = None,
                Err(_) => std::thread::sleep(std::time::Duration::from_millis(10)),
            }
        }
    }
}

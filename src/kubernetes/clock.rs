//! The API server's clock. Pods' times are on it, and ours may differ from it or jump.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use jiff::fmt::rfc2822::DateTimeParser;

#[derive(Default)]
pub struct ServerClock(Mutex<Option<(f64, Instant)>>);

impl ServerClock {
    /// Takes a reply's `Date` header.
    pub fn set(&self, date: &[u8]) {
        if let Ok(time) = DateTimeParser::new().parse_timestamp(date) {
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((time.as_second() as f64, Instant::now()));
        }
    }

    /// Unix time, up to a second behind. `None` until a reply has had a date.
    pub fn now(&self) -> Option<f64> {
        let (time, heard) = (*self.0.lock().unwrap_or_else(PoisonError::into_inner))?;
        Some(time + heard.elapsed().as_secs_f64())
    }
}

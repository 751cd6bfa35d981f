//! The API server's clock. Pods' times are on it, and ours may differ from it or jump.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use jiff::fmt::rfc2822::DateTimeParser;

#[derive(Default)]
pub struct ServerClock {
    latest: Mutex<Option<ServerDate>>,
}

#[derive(Clone, Copy)]
struct ServerDate {
    unix_seconds: f64,
    received_at: Instant,
}

impl ServerClock {
    /// Takes a reply's `Date` header, and ignores one that is malformed.
    pub fn set(&self, header: &[u8]) {
        if let Ok(time) = DateTimeParser::new().parse_timestamp(header) {
            *self.latest() = Some(ServerDate { unix_seconds: time.as_second() as f64, received_at: Instant::now() });
        }
    }

    /// Unix seconds, up to a second behind. `None` until a reply has had a date.
    pub fn now(&self) -> Option<f64> {
        self.latest().map(|date| date.unix_seconds + date.received_at.elapsed().as_secs_f64())
    }

    fn latest(&self) -> MutexGuard<'_, Option<ServerDate>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

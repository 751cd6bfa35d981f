//! A stretch of time, and how much of it lies in another.

use crate::math::ratio;

#[derive(Debug, Clone, Copy)]
pub struct TimeSpan {
    pub since_unix_seconds: f64,
    pub until_unix_seconds: f64,
}

impl TimeSpan {
    pub fn seconds(self) -> f64 {
        (self.until_unix_seconds - self.since_unix_seconds).max(0.0)
    }

    pub fn within(self, other: Self) -> Self {
        Self {
            since_unix_seconds: self.since_unix_seconds.max(other.since_unix_seconds),
            until_unix_seconds: self.until_unix_seconds.min(other.until_unix_seconds),
        }
    }

    pub fn share_within(self, other: Self) -> f64 {
        ratio(self.within(other).seconds(), self.seconds()).unwrap_or(0.0)
    }

    /// From the earlier start to the later end.
    pub fn joined_with(self, other: Self) -> Self {
        Self {
            since_unix_seconds: self.since_unix_seconds.min(other.since_unix_seconds),
            until_unix_seconds: self.until_unix_seconds.max(other.until_unix_seconds),
        }
    }
}

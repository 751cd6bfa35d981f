//! What an application lost most time to.

use crate::advice::proposal::{MATERIAL_SECONDS, MATERIAL_SHARE};
use crate::model::{DelaySeconds, label_enum};

/// Every pod takes a few seconds to start, which is no finding.
pub const NOTABLE_WAIT_SECONDS: f64 = 30.0;

label_enum!(RankingVerdict {
    Limit = "limit",
    Neighbours = "neighbours",
    Waiting = "waiting",
    Neither = "neither",
    Unknown = "unknown",
});

pub fn of(observed_seconds: Option<f64>, delays: &DelaySeconds, waiting_seconds: Option<f64>) -> RankingVerdict {
    let mut verdict = if delays.limit.is_some() { RankingVerdict::Neither } else { RankingVerdict::Unknown };
    let mut seconds_to_match = material_seconds(observed_seconds);
    // Of two causes that cost the same, the later one wins.
    for (cause, lost_seconds) in [
        (RankingVerdict::Waiting, waiting_seconds.filter(|&seconds| seconds >= NOTABLE_WAIT_SECONDS)),
        (RankingVerdict::Neighbours, delays.contention),
        (RankingVerdict::Limit, delays.limit),
    ] {
        if let Some(lost_seconds) = lost_seconds
            && lost_seconds >= seconds_to_match
        {
            verdict = cause;
            seconds_to_match = lost_seconds;
        }
    }
    verdict
}

/// A cause counts from this many seconds of a run of that length.
pub fn material_seconds(duration_seconds: Option<f64>) -> f64 {
    MATERIAL_SECONDS.max(MATERIAL_SHARE * duration_seconds.unwrap_or(0.0))
}

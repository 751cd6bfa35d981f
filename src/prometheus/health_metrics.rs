//! The metrics that every exporting command has about itself.

use super::family::Family;

pub const BUILD_INFO: Family =
    Family::new("throttlescope_build_info", &["version"], "The release of throttlescope; always 1.");
pub const ERRORS: Family = Family::new("throttlescope_errors_total", &["reason"], "Failed reads and requests.");
pub const LAST_SAMPLE: Family =
    Family::new("throttlescope_last_sample_timestamp_seconds", &[], "Unix time of the last sample.");
pub const POD_WATCH_UP: Family =
    Family::new("throttlescope_pod_watch_up", &[], "Whether the list of pods is current; absent with no cluster.");

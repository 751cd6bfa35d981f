//! Cuts the settings that a role needs down to those that would be admitted and scheduled.

use super::runs::is_same_setting;
use super::thresholds::THRESHOLDS;
use crate::math::{known_min, round_down_to_tenth, round_up_to_tenth};
use crate::model::{CpuBounds, CpuSettings};

/// The bounds only cut a change short. They never push a setting past where it is now.
pub fn within_bounds(current: CpuSettings, wanted: CpuSettings, bounds: CpuBounds, sets_request: bool) -> CpuSettings {
    let (Some(request), Some(wanted_request)) = (current.request_cores, wanted.request_cores) else {
        return CpuSettings { limit_cores: limit_up_to(current, wanted, bounds.max_limit_cores), ..current };
    };
    let most_request =
        if sets_request { bounds.max_request_cores.map(|cores| cores.max(request)) } else { Some(request) };
    let most_by_ratio = most_request.zip(bounds.max_limit_ratio).map(|(cores, ratio)| most_limit(cores, ratio));
    let limit_cores = limit_up_to(current, wanted, known_min([bounds.max_limit_cores, most_by_ratio]));

    let mut new_request = wanted_request.max(bounds.min_request_cores.unwrap_or(0.0).min(request));
    if let (Some(limit), Some(ratio)) = (limit_cores, bounds.max_limit_ratio) {
        let least = least_request(limit, ratio);
        new_request = new_request.max(if fits_ratio(limit, request, ratio) { least.min(request) } else { least });
    }
    if new_request < request && new_request * THRESHOLDS.least_request_factor > request {
        new_request = request;
    }
    // A first limit was chosen for the wanted request, and the bounds may have left the request higher.
    let limit_cores = limit_cores
        .map(|cores| if current.limit_cores.is_none() { cores.max(new_request.min(request)) } else { cores });
    let most_under_limit = limit_cores.map(|cores| cores.max(request));
    CpuSettings { request_cores: known_min([Some(new_request), most_request, most_under_limit]), limit_cores }
}

/// Room for so little more that it would pass for drift counts as none.
fn limit_up_to(current: CpuSettings, wanted: CpuSettings, most_cores: Option<f64>) -> Option<f64> {
    let cores = wanted.limit_cores.and(known_min([wanted.limit_cores, most_cores]));
    if cores > current.limit_cores && !is_same_setting(cores, current.limit_cores) {
        cores
    } else {
        current.limit_cores
    }
}

/// The API server divides millicores in floating point, and its rounding decides a ratio on the boundary.
fn fits_ratio(limit_cores: f64, request_cores: f64, max_ratio: f64) -> bool {
    let milli = |value: f64| (value * 1000.0).round();
    milli(limit_cores) / milli(request_cores) * 1000.0 <= milli(max_ratio)
}

fn most_limit(request_cores: f64, max_ratio: f64) -> f64 {
    let milli = (request_cores * max_ratio * 1000.0).round();
    (if fits_ratio(milli / 1000.0, request_cores, max_ratio) { milli } else { milli - 1.0 }) / 1000.0
}

fn least_request(limit_cores: f64, max_ratio: f64) -> f64 {
    let cores = round_up_to_tenth(limit_cores / max_ratio);
    if fits_ratio(limit_cores, cores, max_ratio) { cores } else { round_up_to_tenth(cores + 0.1) }
}

/// The most that a container may ask for if this many `containers` share out what is spare between them.
pub fn with_share_of_spare(cores: f64, spare_cores: f64, containers: f64) -> f64 {
    round_down_to_tenth(cores + spare_cores / containers.max(1.0)).max(cores)
}

/// The same for a request. Room for only a little more counts as none, or each run would be offered another crumb.
pub fn most_request_cores(request_cores: f64, spare_cores: f64, containers: f64) -> f64 {
    let most_cores = with_share_of_spare(request_cores, spare_cores, containers);
    if most_cores >= THRESHOLDS.least_request_factor * request_cores { most_cores } else { request_cores }
}

/// A guess for a node whose allocatable CPU is not known. The kubelet's reserve and DaemonSets take some of any node.
pub fn likely_room_cores(node_cores: f64) -> f64 {
    0.9 * node_cores - 0.3
}

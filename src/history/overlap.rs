//! How a run's stays overlap in time.

use super::StayHistory;

/// A shorter stay is left out, because its start could be rounded to the same moment as its end.
const MIN_STAY_SECONDS: f64 = 1e-3;

/// Calls `visit` for each period in which the same stays, and at least one, were under way. It gets the period's
/// seconds and the indexes of those stays.
pub fn for_each_period(stays: &[&StayHistory], mut visit: impl FnMut(f64, &[usize])) {
    let mut boundaries = Vec::new();
    for (index, stay) in stays.iter().enumerate().filter(|(_, stay)| stay.seconds >= MIN_STAY_SECONDS) {
        boundaries.extend([(stay.since_unix_seconds(), index), (stay.until_unix_seconds, index)]);
    }
    boundaries.sort_by(|(a_seconds, _), (b_seconds, _)| a_seconds.total_cmp(b_seconds));
    let mut present = Vec::new();
    let mut previous_unix_seconds = f64::NEG_INFINITY;
    for (unix_seconds, index) in boundaries {
        if !present.is_empty() && unix_seconds > previous_unix_seconds {
            visit(unix_seconds - previous_unix_seconds, &present);
        }
        previous_unix_seconds = unix_seconds;
        // A stay's first boundary is its start, and its second is its end.
        match present.iter().position(|&other| other == index) {
            Some(position) => _ = present.swap_remove(position),
            None => present.push(index),
        }
    }
}

/// The time during which at least one of the stays had a container.
pub fn covered_seconds<'a>(stays: impl IntoIterator<Item = &'a StayHistory>) -> Option<f64> {
    let stays: Vec<_> = stays.into_iter().collect();
    let mut covered = None;
    for_each_period(&stays, |seconds, _| *covered.get_or_insert(0.0) += seconds);
    // A stay includes short gaps between its containers.
    Some(covered?.min(stays.iter().map(|stay| stay.observed_seconds).sum()))
}

pub fn most_containers_at_once(stays: &[&StayHistory]) -> usize {
    let mut most = 0;
    for_each_period(stays, |_, present| {
        most = most.max(present.iter().map(|&index| stays[index].most_containers).sum())
    });
    most
}

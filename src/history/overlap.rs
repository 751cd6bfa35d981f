//! How a run's parts overlap in time.

use super::types::RunPartHistory;

/// A shorter part is left out, because its start could be rounded to the same moment as its end.
const MIN_PART_SECONDS: f64 = 1e-3;

/// Calls `visit` for each period in which the same parts, and at least one, were under way. It gets the period's
/// seconds and the indexes of those parts.
pub fn for_each_period(parts: &[&RunPartHistory], mut visit: impl FnMut(f64, &[usize])) {
    let mut boundaries = Vec::new();
    for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.seconds >= MIN_PART_SECONDS) {
        boundaries.extend([(part.since_unix_seconds(), index), (part.until_unix_seconds, index)]);
    }
    boundaries.sort_by(|(a_seconds, _), (b_seconds, _)| a_seconds.total_cmp(b_seconds));
    let mut present = Vec::new();
    let mut previous_unix_seconds = f64::NEG_INFINITY;
    for (unix_seconds, index) in boundaries {
        if !present.is_empty() && unix_seconds > previous_unix_seconds {
            visit(unix_seconds - previous_unix_seconds, &present);
        }
        previous_unix_seconds = unix_seconds;
        // A part's first boundary is its start, and its second is its end.
        match present.iter().position(|&other| other == index) {
            Some(position) => _ = present.swap_remove(position),
            None => present.push(index),
        }
    }
}

/// The time during which at least one of the parts had a container.
pub fn covered_seconds<'a>(parts: impl IntoIterator<Item = &'a RunPartHistory>) -> Option<f64> {
    let parts: Vec<_> = parts.into_iter().collect();
    let mut covered = None;
    for_each_period(&parts, |seconds, _| *covered.get_or_insert(0.0) += seconds);
    // A part includes short gaps between its containers.
    Some(covered?.min(parts.iter().map(|part| part.observed_seconds).sum()))
}

pub fn most_containers_at_once(parts: &[&RunPartHistory]) -> usize {
    let mut most = 0;
    for_each_period(parts, |_, present| {
        most = most.max(present.iter().map(|&index| parts[index].most_containers).sum())
    });
    most
}

//! How containers' observations overlap in time.

use crate::report::history::ContainerHistory;

/// A shorter observation is left out, because its start could be rounded to the same moment as its end.
const MIN_OBSERVED_SECONDS: f64 = 1e-3;

/// The start or the end of one container's observation.
pub struct LifeBoundary {
    pub unix_seconds: f64,
    pub is_start: bool,
    pub container_index: usize,
}

/// In order of time. At the same moment ends come first, so that a replacement does not overlap what it replaces.
pub fn boundaries<'a>(containers: impl IntoIterator<Item = &'a ContainerHistory>) -> Vec<LifeBoundary> {
    let mut boundaries = Vec::new();
    for (container_index, container) in containers.into_iter().enumerate() {
        if container.observed_seconds >= MIN_OBSERVED_SECONDS {
            boundaries.extend([
                LifeBoundary { unix_seconds: container.since_unix_seconds(), is_start: true, container_index },
                LifeBoundary { unix_seconds: container.until_unix_seconds, is_start: false, container_index },
            ]);
        }
    }
    boundaries.sort_by(|a, b| a.unix_seconds.total_cmp(&b.unix_seconds).then(a.is_start.cmp(&b.is_start)));
    boundaries
}

/// The time during which at least one of the containers was observed.
pub fn covered_seconds<'a>(containers: impl IntoIterator<Item = &'a ContainerHistory>) -> Option<f64> {
    let mut running = 0_isize;
    let mut previous_unix_seconds = 0.0;
    let mut covered = None;
    for boundary in boundaries(containers) {
        if running > 0 {
            *covered.get_or_insert(0.0) += boundary.unix_seconds - previous_unix_seconds;
        }
        running += if boundary.is_start { 1 } else { -1 };
        previous_unix_seconds = boundary.unix_seconds;
    }
    covered
}

pub fn most_at_once(boundaries: &[LifeBoundary]) -> usize {
    let mut running = 0_usize;
    let mut most = 0;
    for boundary in boundaries {
        running = if boundary.is_start { running + 1 } else { running.saturating_sub(1) };
        most = most.max(running);
    }
    most
}

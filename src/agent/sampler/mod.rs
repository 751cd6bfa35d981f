//! The clock and the loop: sweeps the node and hands each sample to the tracker.

mod pace;
mod recorder;
mod source;
mod sweep;
mod watched;

use std::time::{Duration, Instant};

pub use pace::{Pace, Tick};
pub use recorder::Recorder;
pub use source::Source;
pub use sweep::Sampler;

use super::live::Live;
use crate::host;
use crate::model::Sample;

/// Samples what `source` lists, for ever.
pub fn sample_for_ever(mut sampler: Sampler, mut source: Source, interval: Duration, live: &Live, recorder: &Recorder) {
    let _death_notice = live.death_notice();
    let mut pace = Pace::new(interval);
    loop {
        std::thread::sleep(pace.remaining());
        if pace.advance() == Tick::Slice {
            sampler.slice();
            continue;
        }
        // Asked first, so that "ready" never comes before the pods that made it so.
        let ready = source.has_synced();
        if let Some(targets) = source.changed_targets() {
            sampler.set_targets(targets);
        }
        let taken = Instant::now();
        let mut sample = sampler.sweep(source.finder());
        source.add_health(&mut sample);
        recorder.add(&sample);
        live.observe(sample, taken, ready);
    }
}

/// Feeds recorded samples at `speed` times their own pace, as if the recording began now.
pub fn replay(samples: impl Iterator<Item = Sample>, speed: f64, live: &Live) {
    let (began, began_unix) = (Instant::now(), host::unix_time());
    let mut first = None;
    for mut sample in samples {
        let (first_clock, first_unix) = *first.get_or_insert((sample.clock, sample.unix_time));
        let due = Duration::try_from_secs_f64((sample.clock - first_clock) / speed).unwrap_or_default();
        std::thread::sleep(due.saturating_sub(began.elapsed()));
        let shift = began_unix - first_unix;
        sample.unix_time += shift;
        for workload in &mut sample.workloads {
            let workload = std::sync::Arc::make_mut(workload);
            workload.started_at = workload.started_at.map(|started_at| started_at + shift);
        }
        live.observe(sample, Instant::now(), true);
    }
}

/// Tells one run of the agent from the next in the `observation` label.
pub fn new_run_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:06x}", RandomState::new().hash_one(0) & 0xff_ffff)
}

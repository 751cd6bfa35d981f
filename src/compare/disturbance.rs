//! What else happened on the machine during a measured run, and whether that spoiled the measurement.

use crate::model::{Disturbance, NodeReading, Sample};
use crate::output::figure::percent;

/// Steal spoils a run from this share of the CPU time that the machine asked its host for.
/// Merely waking an idle virtual CPU counts as steal, so a few per cent are normal.
const SPOILING_STEAL_SHARE: f64 = 0.1;
/// Other processes spoil it from this share of the machine.
const SPOILING_LOAD_SHARE: f64 = 0.1;
/// The kernel counts in hundredths of a second on each CPU, so less than this is rounding.
const NOTICEABLE_CPU_SECONDS: f64 = 0.1;

/// Takes the samples at a run's start and end. `None` if either could not be read in full.
pub fn during(first: &Sample, last: &Sample) -> Option<Disturbance> {
    let usage_seconds = |sample: &Sample| -> Option<f64> {
        sample.readings.iter().map(|reading| Some(reading.cpu.as_ref()?.usage_ns as f64 / 1e9)).sum()
    };
    Some(between(first.node?, last.node?, last.clock - first.clock, usage_seconds(last)? - usage_seconds(first)?))
}

/// `own_cpu_seconds` is what the measured command used between the two readings, which are `seconds` apart.
fn between(before: NodeReading, after: NodeReading, seconds: f64, own_cpu_seconds: f64) -> Disturbance {
    let capacity_seconds = f64::from(after.cpus) * seconds;
    let wanted_seconds = capacity_seconds - (after.idle_seconds - before.idle_seconds);
    let steal_seconds = after.steal_seconds.zip(before.steal_seconds).map_or(0.0, |(after, before)| after - before);
    let share = |part: f64, whole: f64| if part < NOTICEABLE_CPU_SECONDS { 0.0 } else { part / whole.max(part) };
    Disturbance {
        steal_share: share(steal_seconds, wanted_seconds),
        other_load_share: share(wanted_seconds - steal_seconds - own_cpu_seconds, capacity_seconds),
    }
}

/// Why a run with this disturbance cannot be trusted, if it cannot.
pub fn spoiled_by(disturbance: Disturbance) -> Option<String> {
    let Disturbance { steal_share, other_load_share } = disturbance;
    let mut causes = Vec::new();
    if steal_share >= SPOILING_STEAL_SHARE {
        causes.push(format!("this virtual machine's host took {} of its CPU time (steal)", percent(steal_share)));
    }
    if other_load_share >= SPOILING_LOAD_SHARE {
        causes.push(format!("other processes used {} of the machine", percent(other_load_share)));
    }
    (!causes.is_empty()).then(|| causes.join(", and "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A command used 10 s of CPU time in 10 s on two CPUs.
    fn verdict(idle_seconds: f64, steal_seconds: f64) -> Option<String> {
        let before = NodeReading { cpus: 2, idle_seconds: 0.0, steal_seconds: Some(0.0) };
        spoiled_by(between(
            before,
            NodeReading { cpus: 2, idle_seconds, steal_seconds: Some(steal_seconds) },
            10.0,
            10.0,
        ))
    }

    #[test]
    fn steal_and_other_load_are_told_apart() {
        assert_eq!(verdict(9.7, 0.2), None);
        assert_eq!(verdict(7.5, 2.5).unwrap(), "this virtual machine's host took 20% of its CPU time (steal)");
        assert_eq!(verdict(5.0, 0.0).unwrap(), "other processes used 25% of the machine");
    }
}

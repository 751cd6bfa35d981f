//! The ranking of applications.

use jiff::Timestamp;

use crate::model::{LimitSource, Role};
use crate::output::document::{Block, Chart, Document};
use crate::output::figure::{cores_as_set, duration, or_unknown, slowdown};
use crate::report::ranking::{Finding, Ranking, State, Verdict};

const MAX_BARS: usize = 20;
/// A limit that would add less than this share to an unbounded run is not worth a remark.
const NOTABLE_CAP_SHARE: f64 = 0.05;
/// As in the alert on drivers: a slowdown of 1.25, and this many seconds.
const NOTABLE_DRIVER_SHARE: f64 = 0.2;
const NOTABLE_DRIVER_SECONDS: f64 = 30.0;

pub fn document(ranking: &Ranking) -> Document {
    let moment = |at: f64| or_unknown(Timestamp::from_second(at as i64).ok(), |at| at.to_string());
    let title =
        format!("Time lost from {} to {}", moment(ranking.start_time_seconds), moment(ranking.end_time_seconds));
    let findings = &ranking.applications;
    let mut blocks = Vec::new();
    if findings.is_empty() {
        blocks.push(Block::Lead(
            "No Spark application was found. Widen --since, drop the filters, or check that Prometheus scrapes the \
             agents with honor_labels and has throttlescope_observed_seconds_total."
                .to_owned(),
        ));
    } else {
        blocks.push(Block::Chart(chart(findings)));
        blocks.push(table(findings.iter().map(|finding| (finding.application_name.clone(), finding))));
        blocks.extend(changes(findings.iter().map(|finding| (label(finding), finding))));
    }
    if !ranking.warnings.is_empty() {
        blocks.extend([Block::Heading("This report may be incomplete"), Block::List(ranking.warnings.clone())]);
    }
    Document { title, blocks }
}

fn label(finding: &Finding) -> String {
    format!("{} ({})", finding.application_name, finding.application_id)
}

fn chart(findings: &[Finding]) -> Chart {
    let bars = findings.iter().filter(|finding| finding.lost_seconds.is_some()).take(MAX_BARS).map(|finding| {
        (label(finding), vec![finding.waiting_seconds, finding.contention_delay_seconds, finding.limit_delay_seconds])
    });
    Chart { series: vec!["Waiting for executors", "Neighbours", "CPU limit"], bars: bars.collect() }
}

pub(super) fn table<'a>(findings: impl Iterator<Item = (String, &'a Finding)>) -> Block {
    let header = [
        "Application",
        "Where",
        "ID",
        "Ran",
        "Limit",
        "Neighbours",
        "Waiting",
        "Estimated",
        "Measured",
        "Verdict",
        "CPU limit",
    ];
    let rows = findings.map(|(name, finding)| {
        let place = Some(finding.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let ran = match finding.state {
            State::Finished | State::Unobserved => duration(finding.duration_seconds),
            state => format!("{} ({})", duration(finding.duration_seconds), state.as_str()),
        };
        vec![
            name,
            or_unknown(place.or(finding.manager.map(|manager| manager.as_str())), str::to_owned),
            finding.application_id.clone(),
            ran,
            duration(finding.limit_delay_seconds),
            duration(finding.contention_delay_seconds),
            duration(finding.waiting_seconds),
            slowdown(finding.estimated_slowdown),
            slowdown(finding.measured.map(|measured| measured.slowdown)),
            finding.verdict.as_str().to_owned(),
            limit(finding),
        ]
    });
    Block::table(&header, rows)
}

fn limit(finding: &Finding) -> String {
    let whose = if finding.role == Role::Driver { ", driver" } else { "" };
    match finding.limit_source {
        Some(LimitSource::None) => "none".to_owned(),
        Some(source) => format!("{} ({}{whose})", cores_as_set(finding.limit_cores), source.as_str()),
        None => cores_as_set(finding.limit_cores),
    }
}

pub(super) fn changes<'a>(findings: impl Iterator<Item = (String, &'a Finding)>) -> Vec<Block> {
    let items = findings.filter_map(|(name, finding)| {
        let remarks: Vec<_> = [change, cap, throttled_driver].iter().filter_map(|remark| remark(finding)).collect();
        (!remarks.is_empty()).then(|| format!("{name}: {}", remarks.join(" ")))
    });
    let items: Vec<String> = items.collect();
    if items.is_empty() { Vec::new() } else { vec![Block::Heading("What to change"), Block::List(items)] }
}

fn change(finding: &Finding) -> Option<String> {
    let advice = finding.advice.as_ref()?;
    let bound = if advice.saving_is_upper_bound { "up to" } else { "about" };
    let saving = format!("{bound} {}", duration(advice.saving_seconds));
    let mut text = match (&advice.setting, &advice.value) {
        (Some(setting), Some(value)) => format!("Set {setting}={value} to save {saving}. {}", advice.explanation),
        (Some(setting), None) => format!("Remove {setting} to save {saving}. {}", advice.explanation),
        (None, _) => format!("{} That would save {saving}.", advice.explanation),
    };
    if finding.limit_delay_seconds > Some(0.0) && !advice.saving_is_upper_bound {
        let steps =
            finding.whatif.iter().map(|step| format!("{}x saves {}", step.limit_factor, duration(step.saving_seconds)));
        let steps: Vec<String> = steps.collect();
        if !steps.is_empty() {
            text += &format!(" Other limits: {}.", steps.join(", "));
        }
        if let Some(share) = finding.jit_and_gc_share {
            text += &format!(" The JIT and GC used {:.0}% of the CPU time.", share * 100.0);
        }
    }
    Some(text)
}

/// Wall time leaves out a driver's delay while it has executors, although they may be waiting for it.
fn throttled_driver(finding: &Finding) -> Option<String> {
    let (lost, ran) = (finding.limit_delay_driver_seconds?, finding.duration_seconds?);
    let is_advised_on = finding.verdict == Verdict::Limit && finding.role == Role::Driver;
    let remark = format!(
        "The driver lost {} to its own limit, which counts here only while it had no executors. \
         If they wait for it, raise that limit.",
        duration(lost)
    );
    (lost >= NOTABLE_DRIVER_SECONDS.max(NOTABLE_DRIVER_SHARE * ran) && !is_advised_on).then_some(remark)
}

/// For a job that is about to move: what the usual limit would do to it.
fn cap(finding: &Finding) -> Option<String> {
    let (added, ran) = (finding.capped_delay_seconds?, finding.duration_seconds?);
    let remark =
        format!("Keep it unbounded. A limit equal to spark.executor.cores would add about {}.", duration(added));
    (added >= NOTABLE_CAP_SHARE * ran).then_some(remark)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::history::{Delays, History, Observation};
    use crate::report::ranking::rank;
    use crate::report::ranking::tests::*;

    fn text(observations: Vec<Observation>) -> String {
        let history = History { applications: vec![job(observations)], warnings: Vec::new() };
        document(&rank(history, WINDOW)).text().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_driver_that_is_throttled_beside_idle_executors_is_mentioned() {
        let driver = |lost| Observation { role: Role::Driver, ..executor(0.0, 1000.0, lost) };
        assert!(text(vec![driver(800.0), unbounded(5.0, 990.0)]).contains("The driver lost 13m 20s"));
        assert!(!text(vec![driver(100.0), unbounded(5.0, 990.0)]).contains("The driver lost"));
    }

    #[test]
    fn the_cost_of_a_limit_is_given_beside_other_advice() {
        let delays = Delays { limit: Some(0.0), contention: Some(60.0), capped: Some(40.0), ..Delays::default() };
        let text = text(vec![Observation { delays, ..unbounded(0.0, 100.0) }]);
        assert!(text.contains("request.cores") && text.contains("would add about 40.0 s"), "{text}");
    }
}

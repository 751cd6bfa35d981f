//! The ranking of applications.

use std::collections::BTreeSet;

use crate::advice::{Advice, Cause, THRESHOLDS};
use crate::model::{LimitSource, ObservedState, Role};
use crate::output::document::{Block, Chart, Document, StackedBar};
use crate::output::figure::{at_most, cores_as_set, day_and_minute, duration, moment, or_unknown, percent, slowdown};
use crate::prometheus::query::POD_LABEL_PREFIX;
use crate::report::ranking::{ApplicationFinding, Ranking};

const MAX_BARS: usize = 20;

pub fn document(ranking: &Ranking) -> Document {
    let title =
        format!("Time lost from {} to {}", moment(ranking.start_time_seconds), moment(ranking.end_time_seconds));
    let findings = &ranking.applications;
    let mut blocks = Vec::new();
    if findings.is_empty() {
        blocks.push(Block::Lead(
            "No Spark application was found. Widen --since, drop the filters, or check that Prometheus scrapes the \
             agents with honor_labels and has throttlescope_run_observed_seconds_total."
                .to_owned(),
        ));
    } else {
        blocks.push(Block::Chart(chart(findings)));
        blocks.push(table(findings.iter().map(|finding| (finding.application_name.clone(), finding))));
        blocks.extend(changes(findings.iter().map(|finding| (label(finding), finding))));
        blocks.extend(unseen_drivers(findings));
    }
    if !ranking.warnings.is_empty() {
        blocks.extend([Block::Heading("This report may be incomplete"), Block::List(ranking.warnings.clone())]);
    }
    Document { title, blocks }
}

fn label(finding: &ApplicationFinding) -> String {
    format!("{} ({})", finding.application_name, finding.application_id)
}

fn chart(findings: &[ApplicationFinding]) -> Chart {
    let bars =
        findings.iter().filter(|finding| finding.lost_seconds.is_some()).take(MAX_BARS).map(|finding| StackedBar {
            label: label(finding) + if finding.limit_delay_is_upper_bound { ", at most" } else { "" },
            seconds: vec![finding.waiting_seconds, finding.contention_delay_seconds, finding.limit_delay_seconds],
        });
    Chart { series: vec!["Waiting for executors", "Neighbours", "CPU limit"], bars: bars.collect() }
}

/// A row for each finding, under the name given with it. Each exported pod label has a column.
pub(super) fn table<'a>(findings: impl Iterator<Item = (String, &'a ApplicationFinding)>) -> Block {
    let findings: Vec<_> = findings.collect();
    let pod_labels = pod_label_names(findings.iter().map(|(_, finding)| *finding));
    let mut header = vec!["Application", "Where"];
    header.extend(pod_labels.iter().map(|name| name.strip_prefix(POD_LABEL_PREFIX).unwrap_or(name)));
    header.extend(["ID", "Started", "Ran", "Limit", "Neighbours", "Waiting", "Estimated", "Measured"]);
    header.extend(["Verdict", "CPU limit"]);
    let rows = findings.into_iter().map(|(name, finding)| {
        let mut row = vec![name, place(finding)];
        row.extend(pod_labels.iter().map(|name| or_unknown(finding.pod_labels.get(*name), String::clone)));
        row.extend([
            finding.application_id.clone(),
            day_and_minute(finding.start_time_seconds),
            ran(finding),
            at_most(finding.limit_delay_is_upper_bound, duration(finding.limit_delay_seconds)),
            duration(finding.contention_delay_seconds),
            duration(finding.waiting_seconds),
            at_most(finding.limit_delay_is_upper_bound, slowdown(finding.estimated_slowdown)),
            slowdown(finding.measured.map(|measured| measured.slowdown)),
            finding.verdict.as_str().to_owned(),
            limit(finding),
        ]);
        row
    });
    Block::table(&header, rows)
}

pub(super) fn pod_label_names<'a>(findings: impl Iterator<Item = &'a ApplicationFinding>) -> BTreeSet<&'a str> {
    findings.flat_map(|finding| finding.pod_labels.keys()).map(String::as_str).collect()
}

fn place(finding: &ApplicationFinding) -> String {
    let namespace = Some(finding.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    let place = or_unknown(namespace.or(finding.manager.map(|manager| manager.as_str())), str::to_owned);
    if finding.cluster.is_empty() { place } else { format!("{}/{place}", finding.cluster) }
}

fn ran(finding: &ApplicationFinding) -> String {
    match finding.state {
        ObservedState::Finished | ObservedState::Unobserved => duration(finding.duration_seconds),
        state => format!("{} ({})", duration(finding.duration_seconds), state.as_str()),
    }
}

/// The section on runs of which only executors were seen, or nothing if there are none.
fn unseen_drivers(findings: &[ApplicationFinding]) -> Vec<Block> {
    let unseen = findings.iter().filter(|finding| !finding.driver_seen && finding.state != ObservedState::Unobserved);
    let names: BTreeSet<_> = unseen.map(|finding| finding.job_name.as_str()).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let note = format!(
        "{}: the driver was not seen, so its limit and what that cost are unknown, and the figures are the \
         executors' alone.",
        Vec::from_iter(names).join(", ")
    );
    vec![Block::Heading("Drivers not seen"), Block::List(vec![note])]
}

fn limit(finding: &ApplicationFinding) -> String {
    let whose = if finding.role == Role::Driver { ", driver" } else { "" };
    match finding.limit_source {
        Some(LimitSource::None) => "none".to_owned(),
        Some(source) => format!("{} ({}{whose})", cores_as_set(finding.limit_cores), source.as_str()),
        None => cores_as_set(finding.limit_cores),
    }
}

/// The section on what to change, or nothing if there is no advice.
pub(super) fn changes<'a>(findings: impl Iterator<Item = (String, &'a ApplicationFinding)>) -> Vec<Block> {
    let mut items = Vec::new();
    for (name, finding) in findings {
        let mut sentences = Vec::new();
        if let Some(advice) = &finding.advice {
            sentences.push(advice_sentence(advice));
            if advice.cause == Cause::Limit {
                sentences.extend(limit_details(finding));
            }
        }
        sentences.extend(finding.further_advice.iter().map(advice_sentence));
        sentences.extend(remarks(finding));
        if finding.streaming && !sentences.is_empty() {
            sentences
                .push("It seems to be a streaming job, so this lowers its latency and saves no run time.".to_owned());
        }
        if !sentences.is_empty() {
            items.push(format!("{name}: {}", sentences.join(" ")));
        }
    }
    if items.is_empty() { Vec::new() } else { vec![Block::Heading("What to change"), Block::List(items)] }
}

fn advice_sentence(advice: &Advice) -> String {
    let bound = if advice.saving_is_upper_bound { "up to" } else { "about" };
    let saving = format!("{bound} {}", duration(advice.saving_seconds));
    match (&advice.setting, &advice.value) {
        // One change can be needed only so that another is admitted.
        (_, Some(_)) if advice.saving_seconds < Some(0.05) => advice.sentence(),
        _ if advice.saving_seconds.is_none() => advice.sentence(),
        (Some(setting), Some(value)) => format!("Set {setting}={value} to save {saving}. {}", advice.explanation),
        (Some(setting), None) => format!("Remove {setting} to save {saving}. {}", advice.explanation),
        (None, _) => format!("{} That would save {saving}.", advice.explanation),
    }
}

fn limit_details(finding: &ApplicationFinding) -> Vec<String> {
    let mut sentences = Vec::new();
    if !finding.whatif.is_empty() {
        let bound = if finding.limit_delay_is_upper_bound { "up to " } else { "" };
        let savings = finding
            .whatif
            .iter()
            .map(|whatif| format!("{}x saves {bound}{}", whatif.limit_factor, duration(whatif.saving_seconds)));
        sentences.push(format!("Other limits: {}.", savings.collect::<Vec<_>>().join(", ")));
    }
    if let Some(share) = finding.jit_and_gc_share {
        sentences.push(format!("The JIT and GC used {} of the CPU time.", percent(share)));
    }
    sentences
}

/// What is worth saying of a run besides what to change.
fn remarks(finding: &ApplicationFinding) -> Vec<String> {
    let of_run = |share: f64| finding.duration_seconds.map_or(f64::INFINITY, |seconds| share * seconds);
    let added = finding.capped_delay_seconds.filter(|&seconds| seconds >= of_run(THRESHOLDS.material_share));
    let on_capping = added.filter(|_| !finding.streaming).map(|seconds| {
        format!("Keep it unbounded. A limit equal to spark.executor.cores would add about {}.", duration(seconds))
    });
    let is_on_driver = finding.verdict == Cause::Limit && finding.role == Role::Driver;
    let least_seconds = of_run(THRESHOLDS.severe_share).max(THRESHOLDS.severe_seconds);
    let on_driver =
        finding.uncounted_driver_seconds.filter(|&seconds| seconds >= least_seconds && !is_on_driver).map(|seconds| {
            let lost = at_most(finding.limit_delay_is_upper_bound, duration(seconds));
            format!(
                "The driver lost a further {lost} to its own limit while executors were busy, which is not counted."
            )
        });
    on_capping.into_iter().chain(on_driver).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::{ApplicationHistory, FleetHistory, RunLoss, RunPartHistory};
    use crate::model::DelaySeconds;
    use crate::report::ranking::rank;
    use crate::report::ranking::tests::*;

    fn text(application: ApplicationHistory) -> String {
        let history = FleetHistory { applications: vec![application], warnings: Vec::new() };
        document(&rank(history, WINDOW, |_| true)).text().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_driver_that_is_throttled_beside_busy_executors_is_mentioned() {
        let with_driver_losing = |seconds| {
            let driver = RunPartHistory { role: Role::Driver, ..executor(0.0, 1000.0, seconds) };
            let counted = DelaySeconds { limit: Some(5.0), ..DelaySeconds::default() };
            let loss = RunLoss { by_driver: counted, ..RunLoss::default() };
            text(ApplicationHistory { loss, ..job(vec![driver, unbounded(5.0, 990.0)]) })
        };
        assert!(with_driver_losing(805.0).contains("The driver lost a further ≤13m 20s"));
        assert!(!with_driver_losing(100.0).contains("The driver lost"));
    }

    #[test]
    fn the_cost_of_a_limit_is_given_beside_other_advice() {
        let delays =
            DelaySeconds { limit: Some(0.0), contention: Some(60.0), capped: Some(40.0), ..DelaySeconds::default() };
        let text = text(losing(unbounded(0.0, 100.0), delays));
        assert!(text.contains("request.cores") && text.contains("would add about 40.0 s"), "{text}");
    }
}

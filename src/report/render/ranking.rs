//! The ranking of applications.

use std::collections::BTreeSet;

use crate::advice::{Advice, Cause, THRESHOLDS};
use crate::model::{LimitSource, ObservedState, Role};
use crate::output::document::{Block, Chart, Colour, Document, MAX_BARS, Note, StackedBar, Total};
use crate::output::figure::{
    at_most, cores_as_set, counted, day_and_minute, duration, or_unknown, percent, period, slowdown,
};
use crate::prometheus::query::POD_LABEL_PREFIX;
use crate::report::ranking::{ApplicationFinding, Ranking, RankingTotals};

const COLUMNS_IN_WORDS: &str = "Limit, Neighbours and Waiting are the time lost to each. Estimated is the slowdown by the \
    limit alone, so it is 1.00x for a run that lost its time in the other two ways. Measured is against the same job's \
    runs with no limit.";

pub fn document(ranking: &Ranking) -> Document {
    let title = format!("Time lost from {}", period(ranking.start_time_seconds, ranking.end_time_seconds));
    let findings = &ranking.applications;
    let mut blocks = Vec::new();
    if findings.is_empty() {
        blocks.push(Block::Lead(
            "No Spark application was found. Widen --since, drop the filters, or check that Prometheus scrapes the \
             agents with honor_labels and has throttlescope_run_observed_seconds_total."
                .to_owned(),
        ));
    } else {
        blocks.extend([Block::Lead(lead(&ranking.totals)), Block::Totals(totals(&ranking.totals)), chart(findings)]);
        blocks.extend(table(findings.iter().map(|finding| (finding.application_name.clone(), finding))));
        blocks.extend(changes(findings.iter().map(|finding| (label(finding), finding))));
        blocks.extend(unseen_drivers(findings));
    }
    blocks.extend(Block::section("This report may be incomplete", ranking.warnings.clone()));
    Document { title, blocks }
}

/// The losses that are known, each with the words that follow its figure.
fn losses(totals: &RankingTotals) -> impl Iterator<Item = (String, &'static str, Colour)> {
    let to_limits =
        totals.limit_delay_seconds.map(|seconds| at_most(totals.limit_delay_is_upper_bound, duration(seconds)));
    let losses = [
        (to_limits, "to CPU limits", Colour::Limit),
        (totals.contention_delay_seconds.map(duration), "to neighbours", Colour::Neighbours),
        (totals.waiting_seconds.map(duration), "waiting for executors", Colour::Waiting),
    ];
    losses.into_iter().filter_map(|(figure, words, colour)| Some((figure?, words, colour)))
}

fn lead(totals: &RankingTotals) -> String {
    let parts = Vec::from_iter(losses(totals).map(|(figure, words, _)| format!("{figure} {words}")));
    let in_all = match parts.split_last() {
        None => return format!("Prometheus holds no time lost for {}.", counted(totals.runs, "run")),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    };
    format!(
        "{} of {} lost enough time to matter. In all, the runs lost {in_all}.",
        totals.runs_that_lose,
        counted(totals.runs, "run")
    )
}

fn totals(totals: &RankingTotals) -> Vec<Total> {
    let lost = losses(totals).map(|(figure, words, colour)| Total::new(figure, &format!("lost {words}"), colour));
    let ran = format!("run time of {}", counted(totals.runs, "run"));
    lost.chain([Total::new(duration(totals.duration_seconds), &ran, None)]).collect()
}

fn label(finding: &ApplicationFinding) -> String {
    format!("{} ({})", finding.application_name, finding.application_id)
}

fn chart(findings: &[ApplicationFinding]) -> Block {
    let bar = |finding: &ApplicationFinding| StackedBar {
        label: format!("{}, {}", finding.application_name, day_and_minute(finding.start_time_seconds)),
        seconds: vec![finding.limit_delay_seconds, finding.contention_delay_seconds, finding.waiting_seconds],
        figure: Some(at_most(finding.limit_delay_is_upper_bound, duration(finding.lost_seconds))),
    };
    Block::Chart(Chart {
        title: "The runs that lost most",
        series: vec![
            ("CPU limit", Colour::Limit),
            ("Neighbours", Colour::Neighbours),
            ("Waiting for executors", Colour::Waiting),
        ],
        bars: findings.iter().filter(|finding| finding.lost_seconds > Some(0.0)).take(MAX_BARS).map(bar).collect(),
    })
}

/// A row for each finding, under the name given with it. Each exported pod label has a column.
pub(super) fn table<'a>(findings: impl Iterator<Item = (String, &'a ApplicationFinding)>) -> [Block; 2] {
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
    [Block::Paragraph(COLUMNS_IN_WORDS.to_owned()), Block::table(&header, rows)]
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
    let text = "the driver was not seen, so its limit and what that cost are unknown, and the figures are the \
                executors' alone.";
    let note = Note { subjects: names.into_iter().map(str::to_owned).collect(), text: text.to_owned() };
    Block::notes_section("Drivers not seen", Vec::from_iter(Some(note).filter(|note| !note.subjects.is_empty())))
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
            sentences.extend(advice_sentences(advice));
            if advice.cause == Cause::Limit {
                sentences.extend(limit_details(finding));
            }
        }
        sentences.extend(finding.further_advice.iter().flat_map(advice_sentences));
        sentences.extend(remarks(finding));
        if finding.streaming && !sentences.is_empty() {
            sentences
                .push("It seems to be a streaming job, so this lowers its latency and saves no run time.".to_owned());
        }
        items.push((name, "", sentences));
    }
    Block::notes_section("What to change", Note::gather(items))
}

/// Its reason stands apart from its figures, because many runs may share that.
fn advice_sentences(advice: &Advice) -> Vec<String> {
    let bound = if advice.saving_is_upper_bound { "up to" } else { "about" };
    let (saving, why) = (format!("{bound} {}", duration(advice.saving_seconds)), advice.explanation.clone());
    match (&advice.setting, &advice.value) {
        // One change can be needed only so that another is admitted.
        (_, Some(_)) if advice.saving_seconds < Some(0.05) => vec![advice.sentence()],
        _ if advice.saving_seconds.is_none() => vec![advice.sentence()],
        (Some(setting), Some(value)) => vec![format!("Set {setting}={value} to save {saving}."), why],
        (Some(setting), None) => vec![format!("Remove {setting} to save {saving}."), why],
        (None, _) => vec![format!("{why} That would save {saving}.")],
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
        format!(
            "Keep its executors unbounded. A limit equal to spark.executor.cores would add about {}.",
            duration(seconds)
        )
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

//! The verdicts of `check`, as text for a terminal or as JSON.

use crate::check::finding::Finding;
use crate::check::verdict::{ApplicationVerdict, PodVerdict};
use crate::model::Role;
use crate::output::{printable, table};

#[derive(serde::Serialize)]
pub struct JsonOutput<'a> {
    pub applications: &'a [ApplicationVerdict],
}

pub fn verdicts_as_text(verdicts: &[ApplicationVerdict]) -> String {
    verdicts.iter().map(application_text).collect::<Vec<_>>().join("\n")
}

fn application_text(verdict: &ApplicationVerdict) -> String {
    let executor = &verdict.executor;
    let mut rows = Vec::new();
    if let Some(driver) = &verdict.driver {
        rows.extend(pod_rows(Role::Driver, driver));
    }
    rows.extend(pod_rows(Role::Executor, &executor.pod));
    rows.push(further_row("task slots", executor.task_slots.to_string(), executor.slots_source.to_string()));
    let pods = table(&["POD", "VERDICT", "RESOURCE", "VALUE", "FROM"], rows);
    let findings: String = verdict.findings.iter().map(finding_text).collect();
    format!("{}\n\n{pods}{findings}", heading(verdict))
}

fn heading(verdict: &ApplicationVerdict) -> String {
    let namespace = verdict.namespace.as_ref().map_or(String::new(), |name| format!(" in namespace {name}"));
    let policies = if verdict.policy_names.is_empty() {
        "no LimitRange or ResourceQuota".to_owned()
    } else {
        verdict.policy_names.join(", ")
    };
    printable(&format!("{}{namespace}, checked against {policies}", verdict.name))
}

fn pod_rows(role: Role, pod: &PodVerdict) -> [Vec<String>; 3] {
    let outcome = if pod.admitted { "admitted" } else { "REFUSED" };
    let request = vec![
        role.as_str().to_owned(),
        outcome.to_owned(),
        "cpu request".to_owned(),
        pod.request.quantity.to_decimal(),
        pod.request.source.to_string(),
    ];
    let limit = match &pod.limit {
        Some(limit) => further_row("cpu limit", limit.quantity.to_decimal(), limit.source.to_string()),
        None => further_row("cpu limit", "none".to_owned(), String::new()),
    };
    let memory = further_row("memory", pod.memory.quantity.to_bytes(), pod.memory.source.to_string());
    [request, limit, memory]
}

/// A row after a pod's first, which does not repeat the pod and its verdict.
fn further_row(resource: &str, value: String, source: String) -> Vec<String> {
    vec![String::new(), String::new(), resource.to_owned(), value, source]
}

fn finding_text(finding: &Finding) -> String {
    let location = finding.location.as_ref().map_or(String::new(), |place| format!(" {place}"));
    let heading = format!("{}[{}]{location}", finding.severity.as_str(), finding.code.as_str());
    let fix = finding.fix.as_ref().map_or(String::new(), |fix| format!("  fix: {}\n", printable(fix)));
    format!("\n{}\n  {}\n{fix}", printable(&heading), printable(&finding.message))
}

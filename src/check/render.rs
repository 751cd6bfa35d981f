//! The verdicts of `check`, for a terminal.

use super::types::{ApplicationVerdict, Finding, PodVerdict};
use crate::model::Role;
use crate::output::{printable, table};

pub fn verdicts(verdicts: &[ApplicationVerdict]) -> String {
    verdicts.iter().map(application).collect::<Vec<_>>().join("\n")
}

fn application(verdict: &ApplicationVerdict) -> String {
    let namespace = verdict.namespace.as_ref().map_or(String::new(), |name| format!(" in namespace {name}"));
    let policies = match verdict.policies.is_empty() {
        true => "no LimitRange or ResourceQuota".to_owned(),
        false => verdict.policies.join(", "),
    };
    let heading = printable(&format!("{}{namespace}, checked against {policies}", verdict.name));
    let executor = &verdict.executor;
    let mut rows: Vec<_> = verdict.driver.iter().flat_map(|driver| pod(Role::Driver, driver)).collect();
    rows.extend(pod(Role::Executor, &executor.pod));
    rows.push(row("task slots", executor.task_slots.to_string(), executor.slots_source.to_string()));
    let findings: String = verdict.findings.iter().map(finding).collect();
    format!("{heading}\n\n{}{findings}", table(&["POD", "VERDICT", "RESOURCE", "VALUE", "FROM"], rows))
}

fn row(resource: &str, value: String, source: String) -> Vec<String> {
    vec![String::new(), String::new(), resource.to_owned(), value, source]
}

fn pod(role: Role, pod: &PodVerdict) -> [Vec<String>; 3] {
    let mut request = row("cpu request", pod.request.quantity.to_decimal(), pod.request.source.to_string());
    request[0] = role.as_str().to_owned();
    request[1] = if pod.admitted { "admitted" } else { "REFUSED" }.to_owned();
    let limit = match &pod.limit {
        Some(limit) => row("cpu limit", limit.quantity.to_decimal(), limit.source.to_string()),
        None => row("cpu limit", "none".to_owned(), String::new()),
    };
    [request, limit, row("memory", pod.memory.quantity.to_bytes(), pod.memory.source.to_string())]
}

fn finding(finding: &Finding) -> String {
    let location = finding.location.as_ref().map_or(String::new(), |place| format!(" {place}"));
    let heading = format!("{}[{}]{location}", finding.severity.as_str(), finding.code.as_str());
    let fix = finding.fix.as_ref().map_or(String::new(), |fix| format!("  fix: {}\n", printable(fix)));
    format!("\n{}\n  {}\n{fix}", printable(&heading), printable(&finding.message))
}

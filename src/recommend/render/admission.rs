//! The admission policy as YAML. `admission.yaml` is its program, and the entries are its parameters.
//!
//! They are constants in the policy, and not a ConfigMap. An API server stops watching ConfigMaps for good once the last
//! policy that reads one is deleted, so a policy that was deleted and applied again would silently do nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};

use crate::output::figure::{cores_as_set, counted};
use crate::output::printable;
use crate::recommend::admission::{AdmissionPlan, Entry, LeftOut};
use crate::recommend::options::Options;
use crate::recommend::policies::policy_api;
use crate::recommend::summary::Recommendations;
use crate::spark::pod::NAME_LABELS;

const PROGRAM: &str = include_str!("admission.yaml");
const HEADER: &str = "\
# Raises the CPU limits of Spark pods as they are made. Written by `throttlescope recommend --output policy`.
# It changes only a pod that has the request and the limit of an entry below, and not the annotation
# throttlescope/policy: \"false\". Generate it again when a LimitRange or a quota changes. To undo it, delete it.
";
/// The API server takes expressions of up to 100,000 characters.
const MOST_TABLE_CHARS: usize = 60_000;
/// `kubectl apply` copies an object into an annotation, which holds 256 KiB.
const MOST_BYTES_FOR_PLAIN_APPLY: usize = 230_000;

pub fn policy(result: &Recommendations, options: &Options) -> anyhow::Result<String> {
    let plan = result.admission.as_ref().context("--output policy needs --policies or --from-cluster")?;
    // An empty policy would take the place of one that works.
    ensure!(!result.jobs.is_empty(), "no job was found; check the filters, or widen --since");
    let text = text(plan, policy_api(options)?.group_version());
    tracing::info!("The policy raises {}.", counted(plan.entries.len(), "limit"));
    plan.left_out.iter().for_each(|each| tracing::warn!("Left out: {}", in_words(each)));
    if !plan.unmentioned_namespaces.is_empty() {
        tracing::warn!(
            "--policies holds nothing for {}, so the policy counts on there being no LimitRange or quota there. Save \
             them with `kubectl get limitrange,quota -A -o yaml`, or use --from-cluster.",
            plan.unmentioned_namespaces.join(", ")
        );
    }
    if text.len() > MOST_BYTES_FOR_PLAIN_APPLY {
        tracing::warn!("A policy of this size needs `kubectl apply --server-side`.");
    }
    Ok(text)
}

fn text(plan: &AdmissionPlan, group_version: &str) -> String {
    let tables = tables(&plan.entries);
    let variable = |(index, table): (usize, &String)| {
        format!("    - name: parameters{index}\n      expression: |-\n        {{\n{table}        }}")
    };
    let job_labels: BTreeSet<_> = plan.entries.iter().flat_map(|entry| entry.scope.selector.label_keys()).collect();
    let names = (0..tables.len()).map(|index| format!("variables.parameters{index}"));
    let program = PROGRAM
        .replace("$API", group_version)
        .replace("$TABLES", &Vec::from_iter(names).join(", "))
        .replace("$NAME_LABELS", &quoted(NAME_LABELS.iter().map(|key| key.as_str())).join(",\n        "))
        .replace("$JOB_LABELS", &quoted(job_labels).join(", "))
        .replace("$PARAMETERS", &Vec::from_iter(tables.iter().enumerate().map(variable)).join("\n"));
    let left_out: String = plan.left_out.iter().map(|each| format!("# Left out: {}\n", in_words(each))).collect();
    format!("{HEADER}{left_out}{program}")
}

fn in_words(left_out: &LeftOut) -> String {
    let whose = left_out.role.map(|role| format!(" ({})", role.as_str())).unwrap_or_default();
    printable(&format!("{}{whose}. {}", left_out.job, left_out.reason))
}

/// The bodies of CEL maps from a namespace and a word to entries. There is at least one.
fn tables(entries: &[Entry]) -> Vec<String> {
    let mut tables = vec![BTreeMap::<String, Vec<String>>::new()];
    let mut table_chars = 0;
    for (entry, key) in entries.iter().zip(keys(entries)) {
        let line = line(entry);
        table_chars += key.len() + line.len();
        if table_chars > MOST_TABLE_CHARS {
            table_chars = key.len() + line.len();
            tables.push(BTreeMap::new());
        }
        let last = tables.len() - 1;
        tables[last].entry(key).or_default().push(line);
    }
    let row = |(key, lines): (&String, &Vec<String>)| {
        format!("          '{key}': [{}],\n", quoted(lines.iter().map(String::as_str)).join(",\n            "))
    };
    tables.iter().map(|table| table.iter().map(row).collect()).collect()
}

/// Each entry is filed under the word or the pair of words of its selector that the fewest others in its namespace have.
fn keys(entries: &[Entry]) -> Vec<String> {
    let keys_of = |entry: &Entry| {
        let words = entry.scope.selector.words_and_pairs().into_iter();
        words.map(|word| format!("{}/{word}", entry.namespace)).collect::<Vec<_>>()
    };
    let mut counts = BTreeMap::<String, usize>::new();
    entries.iter().flat_map(keys_of).for_each(|key| *counts.entry(key).or_default() += 1);
    let rarest = |entry: &Entry| keys_of(entry).into_iter().min_by_key(|key| counts[key]);
    entries.iter().map(|entry| rarest(entry).unwrap_or_else(|| format!("{}/", entry.namespace))).collect()
}

fn line(entry: &Entry) -> String {
    let (scope, raise) = (&entry.scope, entry.raise);
    let [request, from, to] = [raise.request_cores, raise.from_cores, raise.to_cores].map(cores_as_set);
    let exceptions: String = scope.exceptions.iter().map(|selector| format!(" unless {selector}")).collect();
    format!("{} {} request {request} limit {from} to {to}{exceptions}", entry.role.as_str(), scope.selector)
}

/// A selector holds no quote or backslash, so none needs escaping.
fn quoted<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    texts.into_iter().map(|text| format!("'{text}'")).collect()
}

//! Keeps the LimitRanges and ResourceQuotas of every namespace, and picks those that apply to an application.

use std::collections::BTreeMap;

use super::{CLUSTER, Result};
use crate::check::finding::{Code, Finding};
use crate::check::policy::{LimitRange, ObjectIdentity, Policies, ResourceQuota};
use crate::check::source::InputPlace;
use crate::check::submission::{Form, Submission};

const MAX_POLICIES_PER_NAMESPACE: usize = 50;

/// A later policy replaces an earlier one of the same name, as with `kubectl apply`.
#[derive(Default)]
pub struct PolicySet {
    /// For the policies that name no namespace.
    pub default_namespace: Option<String>,
    /// How many were added, counting those that a later one replaced.
    pub added_count: usize,
    pub empty_list_count: usize,
    /// A line on each rule on pods whose kind is not read. It is filled in only where nothing else reports those.
    pub unread: Vec<String>,
    /// Those that name no namespace, and so apply in all.
    everywhere: NamespacePolicies,
    by_namespace: BTreeMap<String, NamespacePolicies>,
    replaced: Vec<Finding>,
}

/// By name.
#[derive(Default)]
struct NamespacePolicies {
    limit_ranges: BTreeMap<String, LimitRange>,
    quotas: BTreeMap<String, ResourceQuota>,
    is_used: bool,
}

impl PolicySet {
    pub fn has_limit_range_in(&self, namespace: &str) -> bool {
        self.applying_in(Some(namespace)).any(|policies| !policies.limit_ranges.is_empty())
    }

    pub fn in_namespace(&self, namespace: Option<&str>) -> Policies {
        let applying = || self.applying_in(namespace);
        Policies {
            limit_ranges: applying().flat_map(|each| each.limit_ranges.values()).cloned().collect(),
            quotas: applying().flat_map(|each| each.quotas.values()).cloned().collect(),
        }
    }

    pub fn add_limit_range(&mut self, range: LimitRange) {
        let identity = range.identity.clone();
        if let Some(replaced) = self.home_of(&identity).limit_ranges.insert(identity.name.clone(), range) {
            self.note_replacement("LimitRange", &replaced.identity, &identity);
        }
    }

    /// A new version of a quota inherits what is already in use, unless it states that itself.
    pub fn add_quota(&mut self, mut quota: ResourceQuota) {
        let identity = quota.identity.clone();
        let quotas = &mut self.home_of(&identity).quotas;
        let replaced = quotas.remove(&identity.name);
        if let Some(replaced) = replaced.as_ref().filter(|_| quota.used.is_empty()) {
            quota.used = replaced.used.clone();
        }
        quotas.insert(identity.name.clone(), quota);
        if let Some(replaced) = replaced {
            self.note_replacement("ResourceQuota", &replaced.identity, &identity);
        }
    }

    fn home_of(&mut self, identity: &ObjectIdentity) -> &mut NamespacePolicies {
        self.added_count += 1;
        match identity.namespace.clone().or_else(|| self.default_namespace.clone()) {
            Some(namespace) => self.by_namespace.entry(namespace).or_default(),
            None => &mut self.everywhere,
        }
    }

    /// Replacing the cluster's object is how a change is tried. Replacing another file's may be an accident.
    fn note_replacement(&mut self, kind: &str, replaced: &ObjectIdentity, by: &ObjectIdentity) {
        if &*replaced.place.file != CLUSTER && replaced.place != by.place {
            let message = format!("{kind} {} was left out, because {} has the same name", replaced.name, by.place);
            let finding = Finding::warning(Code::PolicyLeftOut, message).at(replaced.place.clone());
            self.replaced.push(finding.with_fix("give one of the two, or give each its namespace".to_owned()));
        }
    }

    /// A policy applies in its own namespace, and everywhere if it or the application names none.
    fn applying_in(&self, namespace: Option<&str>) -> impl Iterator<Item = &NamespacePolicies> {
        let own = match namespace {
            Some(namespace) => self.by_namespace.get(namespace),
            None => self.by_namespace.values().next(),
        };
        std::iter::once(&self.everywhere).chain(own)
    }

    /// Adds a note to the submission if every policy is for another namespace.
    pub fn select_for(&self, submission: &mut Submission) -> Result<Policies> {
        let place = submission.place.clone().unwrap_or_else(|| InputPlace::named(&submission.name));
        let namespace = submission.namespace.as_deref();
        if namespace.is_none() && self.by_namespace.len() > 1 {
            let setting =
                if submission.form == Form::Manifest { "metadata.namespace" } else { "spark.kubernetes.namespace" };
            let problem = "names no namespace, and the LimitRanges and quotas are from several";
            return Err(place.error(format!("the application {problem}; set {setting}")));
        }
        let applying_count: usize =
            self.applying_in(namespace).map(|each| each.limit_ranges.len() + each.quotas.len()).sum();
        if applying_count > MAX_POLICIES_PER_NAMESPACE {
            return Err(place.error(format!("more than {MAX_POLICIES_PER_NAMESPACE} LimitRanges and quotas apply")));
        }
        let policies = self.in_namespace(namespace);
        if applying_count == 0 && !self.by_namespace.is_empty() {
            let message = "the LimitRanges and quotas given are all for other namespaces, so none applies";
            submission.findings.push(Finding::assumption(message));
        }
        Ok(policies)
    }

    /// Records that an application of this namespace was checked.
    pub fn note_use_in(&mut self, namespace: Option<&str>) {
        let used = match namespace {
            Some(namespace) => self.by_namespace.get_mut(namespace),
            None => self.by_namespace.values_mut().next(),
        };
        used.into_iter().for_each(|policies| policies.is_used = true);
    }

    /// A warning for each policy that had no part in any verdict.
    pub fn left_out(&self) -> Vec<Finding> {
        let mut findings = self.replaced.clone();
        for (namespace, policies) in self.by_namespace.iter().filter(|(_, policies)| !policies.is_used) {
            let ranges = policies.limit_ranges.values().map(|range| ("LimitRange", &range.identity));
            let quotas = policies.quotas.values().map(|quota| ("ResourceQuota", &quota.identity));
            findings.extend(ranges.chain(quotas).map(|(kind, identity)| {
                let message =
                    format!("{kind} {} was left out: no application is in namespace {namespace}", identity.name);
                let finding = Finding::warning(Code::PolicyLeftOut, message).at(identity.place.clone());
                finding.with_fix("correct one of the namespaces, or leave the policy out".to_owned())
            }));
        }
        findings
    }
}

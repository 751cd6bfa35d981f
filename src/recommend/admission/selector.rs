//! Which pods an entry is for. `render/admission.yaml` does the same matching in CEL.

use std::collections::BTreeMap;
use std::fmt;

use crate::model::PodKey;

/// The key that stands for the application's name, and not for a label.
const NAME: &str = "name";
/// In a value, this stands for any text.
const ANY: char = '*';
/// This stands for a number, a date or a time, so `load-#` does not fit a new job `load-eu-2026-03-01`.
const STAMP: char = '#';

/// What is known of a pod: its name, and the labels or the annotation that identify its job.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeenPod {
    values: BTreeMap<String, String>,
}

/// A pattern for each of some keys.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodSelector {
    patterns: Vec<(String, String)>,
}

impl SeenPod {
    /// Each of `selectors` is one that the pod is known to fit, as `KEY=VALUE,…`.
    pub fn new<'a>(name: &str, selectors: impl IntoIterator<Item = &'a str>) -> Self {
        let mut values: BTreeMap<_, _> = selectors.into_iter().flat_map(terms).collect();
        values.insert(NAME.to_owned(), name.to_owned());
        // The annotation goes ahead of everything else, so only an entry for that fits such a pod.
        let annotation = PodKey::JobName.as_str();
        if values.contains_key(annotation) {
            values.retain(|key, _| key == annotation);
        }
        Self { values }
    }
}

impl PodSelector {
    /// The narrowest form of a job's selector that fits all these pods of the job. `None` if none does, or if it holds
    /// text that no label can.
    pub fn for_pods(selector: &str, pods: &[&SeenPod]) -> Option<Self> {
        if !selector.split(',').all(is_plain_term) {
            return None;
        }
        // A job's selector puts a dash before a date even where its names have none, as in `etl20260301`.
        let attached = selector.replace("-*", "*");
        let forms = [selector.replace(ANY, "#"), attached.replace(ANY, "#"), selector.to_owned(), attached];
        let mut selectors = forms.into_iter().map(|form| Self { patterns: terms(&form).collect() });
        selectors.find(|selector| selector.says_something() && pods.iter().all(|pod| selector.fits(pod)))
    }

    pub fn fits(&self, pod: &SeenPod) -> bool {
        self.patterns.iter().all(|(key, pattern)| pod.values.get(key).is_some_and(|value| fits(pattern, value)))
    }

    /// What keeps this job's pods out of the entry for `wider`. Pods that have other identifying labels are another
    /// job's whatever the values, so one exception then serves for all such jobs.
    pub fn as_exception_to(&self, wider: &Self) -> Self {
        let is_new = |key: &String| key != NAME && wider.patterns.iter().all(|(its_key, _)| its_key != key);
        let new_keys = self.patterns.iter().filter(|(key, _)| is_new(key));
        let patterns: Vec<_> = new_keys.map(|(key, _)| (key.clone(), ANY.to_string())).collect();
        if patterns.is_empty() { self.clone() } else { Self { patterns } }
    }

    /// What all its pods have in their name or labels: runs of letters or of digits, and then each two that are neighbours.
    pub fn words_and_pairs(&self) -> Vec<String> {
        let stretches = self.patterns.iter().flat_map(|(_, pattern)| pattern.split(STAMP));
        let texts: Vec<Vec<&str>> =
            stretches.map(|stretch| stretch.split(['-', '_', '.']).filter(|text| !text.is_empty()).collect()).collect();
        // What touches `*` may go on in a pod's name.
        let phrases: Vec<_> =
            texts.iter().flat_map(|texts| texts.split(|text| text.contains(ANY))).map(words).collect();
        let pairs = phrases.iter().flat_map(|words| words.windows(2)).map(|pair| pair.join("-"));
        phrases.iter().flatten().cloned().chain(pairs).collect()
    }

    pub fn label_keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.patterns.iter().map(|(key, _)| key.as_str());
        keys.filter(|key| ![NAME, PodKey::JobName.as_str()].contains(key))
    }

    fn says_something(&self) -> bool {
        self.patterns.iter().any(|(_, pattern)| pattern.contains(|c: char| c.is_ascii_alphanumeric()))
    }
}

impl fmt::Display for PodSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let terms: Vec<_> = self.patterns.iter().map(|(key, pattern)| format!("{key}={pattern}")).collect();
        formatter.write_str(&terms.join(","))
    }
}

fn words(texts: &[&str]) -> Vec<String> {
    let runs = texts.iter().flat_map(|text| text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    runs.map(|run| String::from_utf8_lossy(run).to_lowercase()).collect()
}

fn terms(selector: &str) -> impl Iterator<Item = (String, String)> {
    selector.split(',').filter_map(|term| term.split_once('=')).map(|(key, value)| (key.to_owned(), value.to_owned()))
}

/// Prometheus may hold any text, and this text becomes part of a program.
fn is_plain_term(term: &str) -> bool {
    let is_plain = |text: &str, also: char| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c) || c == also)
    };
    term.split_once('=').is_some_and(|(key, pattern)| is_plain(key, '/') && is_plain(pattern, ANY))
}

fn fits(pattern: &str, value: &str) -> bool {
    // For each length: whether the pattern so far fits that many of the value's first characters.
    let mut fitting: Vec<_> = (0..=value.len()).map(|length| length == 0).collect();
    for sign in pattern.chars() {
        let mut next = vec![false; fitting.len()];
        for (at, c) in value.bytes().map(char::from).enumerate() {
            next[at + 1] = match sign {
                ANY => fitting[at] || next[at],
                STAMP => (fitting[at] && c.is_ascii_digit()) || (next[at] && (c.is_ascii_digit() || "-tz".contains(c))),
                sign => fitting[at] && c == sign,
            };
        }
        fitting = next;
    }
    fitting[value.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn narrowest(selector: &str, names: &[&str]) -> Option<String> {
        let pods: Vec<_> = names.iter().map(|name| SeenPod::new(name, [selector])).collect();
        PodSelector::for_pods(selector, &Vec::from_iter(&pods)).map(|selector| selector.to_string())
    }

    #[test]
    fn a_wildcard_is_as_narrow_as_the_names_allow() {
        assert_eq!(narrowest("name=load-*", &["load-2026-03-01t02-00z", "load-7"]).unwrap(), "name=load-#");
        assert_eq!(narrowest("name=load-*", &["load-20260301", "load-bxwzn"]).unwrap(), "name=load-*");
        assert_eq!(narrowest("name=etl-*-eu", &["etl20260301-eu"]).unwrap(), "name=etl#-eu");
        assert_eq!(narrowest("name=compact-*", &["compactbxwzn"]).unwrap(), "name=compact*");
        assert_eq!(narrowest("dag_id=Billing.v2,task_id=a_b", &["x"]).unwrap(), "dag_id=Billing.v2,task_id=a_b");
    }

    #[test]
    fn no_word_or_pair_reaches_across_a_wildcard() {
        let found = |selector: &str| PodSelector { patterns: terms(selector).collect() }.words_and_pairs().join(" ");
        assert_eq!(found("name=etl#-eu1-*-a-b*"), "etl eu 1 a eu-1");
        assert_eq!(found("dag_id=Big__Bill,task_id=x"), "big bill x big-bill");
    }

    #[test]
    fn a_selector_that_says_nothing_or_could_be_code_is_none() {
        for selector in ["name=*", "name=other", "", "team=a'b", "team=a b", "team=", "a\n=b", "team=a,b", "team=(a|b)"]
        {
            assert_eq!(narrowest(selector, &["2026-03-01"]), None, "{selector}");
        }
    }
}

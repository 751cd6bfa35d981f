//! The pod labels that the user chose to export, and their names in Prometheus.

use std::collections::BTreeMap;
use std::str::FromStr;

const MAX_NAME_LENGTH: usize = 63;
const MAX_PREFIX_LENGTH: usize = 253;

/// The value of `--pod-labels`: keys with commas between them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExportedLabels {
    key_by_prometheus_name: BTreeMap<String, String>,
}

impl ExportedLabels {
    pub fn is_empty(&self) -> bool {
        self.key_by_prometheus_name.is_empty()
    }

    /// The chosen ones among a pod's labels, by their names in Prometheus, to which an empty label is no label.
    pub fn pick(&self, labels: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let chosen = self.key_by_prometheus_name.iter().filter_map(|(name, key)| Some((name, labels.get(key)?)));
        chosen.filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

impl FromStr for ExportedLabels {
    type Err = String;

    fn from_str(keys: &str) -> Result<Self, String> {
        let mut key_by_prometheus_name = BTreeMap::new();
        for key in label_keys(keys)? {
            let name = exported_name(key);
            if let Some(other) = key_by_prometheus_name.insert(name.clone(), key.to_owned())
                && other != key
            {
                return Err(format!("{other:?} and {key:?} would both be exported as {name}; leave one of them out"));
            }
        }
        Ok(Self { key_by_prometheus_name })
    }
}

/// Splits a flag's value at its commas.
pub(super) fn label_keys(text: &str) -> Result<Vec<&str>, String> {
    let keys: Vec<_> = text.split(',').map(str::trim).filter(|key| !key.is_empty()).collect();
    match keys.iter().find(|key| !is_label_key(key)) {
        Some(key) => Err(format!(
            "{key:?} is not the key of a label; give keys without values, such as team,app.kubernetes.io/part-of"
        )),
        None => Ok(keys),
    }
}

/// The name that kube-state-metrics gives the same label, so that one alert route serves both.
pub fn exported_name(key: &str) -> String {
    let mut name = String::from("label_");
    let mut previous = '_';
    for c in key.chars() {
        if c.is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii_digit()) {
            name.push('_');
        }
        name.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
        previous = c;
    }
    name
}

/// Kubernetes allows a name, with or without a DNS domain and a slash before it.
fn is_label_key(key: &str) -> bool {
    let is_word = |word: &str, punctuation: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.ends_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
    };
    let is_name = |name: &str| name.len() <= MAX_NAME_LENGTH && is_word(name, "-_.");
    let is_domain = |domain: &str| {
        domain.len() <= MAX_PREFIX_LENGTH
            && !domain.contains(|c: char| c.is_ascii_uppercase())
            && domain.split('.').all(|part| is_word(part, "-"))
    };
    key.split_once('/').map_or_else(|| is_name(key), |(domain, name)| is_domain(domain) && is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_those_of_kube_state_metrics() {
        for (key, name) in [
            ("team", "label_team"),
            ("app.kubernetes.io/part-of", "label_app_kubernetes_io_part_of"),
            ("costCenter", "label_cost_center"),
            ("s3Bucket", "label_s3_bucket"),
            ("ownerID", "label_owner_id"),
            ("HTTPPort", "label_httpport"),
            ("example.com/Team", "label_example_com_team"),
            ("a--b", "label_a__b"),
        ] {
            assert_eq!(exported_name(key), name);
        }
    }

    #[test]
    fn only_chosen_labels_with_a_value_are_picked() {
        let chosen: ExportedLabels = " team, tier,absent,team,".parse().unwrap();
        let labels = [("team", "data"), ("tier", ""), ("token", "hunter2")].map(|(k, v)| (k.into(), v.into()));
        assert_eq!(chosen.pick(&labels.into()), [("label_team".into(), "data".into())].into());
        assert!("".parse::<ExportedLabels>().unwrap().is_empty());
    }

    #[test]
    fn bad_and_colliding_keys_are_refused() {
        for key in ["*", "team=data", "a b", "-a", "a/", "/a", "a/b/c", "Example.com/a", "a..b/c", "é", &"a".repeat(64)]
        {
            assert!(key.parse::<ExportedLabels>().unwrap_err().contains("not the key of a label"), "{key}");
        }
        let error = "cost-center,costCenter".parse::<ExportedLabels>().unwrap_err();
        assert!(error.contains(r#""cost-center" and "costCenter" would both be exported as label_cost_center"#));
    }
}

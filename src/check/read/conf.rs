//! Collects Spark settings from `spark-defaults.conf`, `--conf` and `sparkConf`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::misspelling;
use crate::check::types::{Code, Finding, InputPlace, SparkKey, Spelling, ValueSource, WrittenSetting};
use crate::model::Role;

const MAX_FINDINGS: usize = 100;

static KEYS: LazyLock<BTreeMap<String, SparkKey>> =
    LazyLock::new(|| SparkKey::all().map(|key| (key.to_string(), key)).collect());

#[derive(Default)]
pub struct CollectedSettings {
    pub settings: BTreeMap<SparkKey, WrittenSetting>,
    pub findings: Vec<Finding>,
    /// Whether any Spark setting was seen, kept or not.
    pub is_used: bool,
}

impl CollectedSettings {
    /// A later value replaces an earlier one, as in Spark.
    pub fn set(&mut self, name: &str, value: &str, place: &InputPlace, spelling: &Spelling) {
        self.is_used |= name.starts_with("spark.");
        if let Some(&key) = KEYS.get(name) {
            let source = ValueSource::new(spelling.name(key), place);
            self.settings
                .insert(key, WrittenSetting { value: value.trim().to_owned(), source, spelling: spelling.clone() });
        } else if self.findings.len() < MAX_FINDINGS {
            self.findings.extend(mistake(name, value).map(|finding| finding.at(place.clone())));
        }
    }
}

fn mistake(name: &str, value: &str) -> Option<Finding> {
    let ignored = |message: String, fix: String| Some(Finding::warning(Code::IgnoredSetting, message).fix(fix));
    if name == "--conf" && value.trim_start_matches(['"', '\'']).starts_with("spark.") {
        return ignored("Spark ignores a line that starts with --conf".into(), "remove the --conf".into());
    }
    let meant = intended(name)?;
    ignored(format!("Spark ignores {}", name.escape_debug()), format!("rename it to {meant}"))
}

fn intended(name: &str) -> Option<SparkKey> {
    // These have real neighbours, such as `resource.fpga.amount`, or do not bear on resources.
    let distinctive = |key: &SparkKey| {
        !matches!(key, SparkKey::GpuAmount(_) | SparkKey::GpuVendor(_) | SparkKey::Name | SparkKey::Master)
    };
    let candidates = KEYS.iter().filter(|(_, key)| distinctive(key)).map(|(name, _)| name.as_str());
    if let Some(known) = misspelling::closest(name, candidates) {
        return Some(KEYS[known]);
    }
    let name = name.strip_prefix("spark.")?;
    let (role, rest) = name.strip_prefix("kubernetes.").unwrap_or(name).split_once('.')?;
    misspelling::described(rest, *Role::ALL.iter().find(|known| known.as_str() == role)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misplaced_words_point_to_the_real_setting() {
        for name in ["spark.executor.limit.cores", "spark.kubernetes.executor.limits.cpu"] {
            assert_eq!(intended(name), Some(SparkKey::LimitCores(Role::Executor)), "{name}");
        }
        assert_eq!(intended("spark.dynamicallocation.enabled"), Some(SparkKey::DynamicAllocation));
    }

    #[test]
    fn real_settings_are_left_alone() {
        let real = "spark.cores.max spark.driver.maxResultSize spark.driver.port spark.executor.resource.fpga.amount \
                    spark.kubernetes.executor.label.cpu spark.task.resource.gpu.amount spark.yarn.am.cores";
        for name in real.split(' ') {
            assert_eq!(intended(name), None, "{name}");
        }
    }
}

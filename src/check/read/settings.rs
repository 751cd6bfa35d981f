//! Collects Spark settings from `spark-defaults.conf`, `--conf` and `sparkConf`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::misspelling;
use crate::check::finding::{Code, Finding};
use crate::check::source::{InputPlace, ValueSource};
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Spelling, WrittenSetting};
use crate::model::Role;

const MAX_FINDINGS: usize = 100;

static KEYS_BY_NAME: LazyLock<BTreeMap<String, SparkKey>> =
    LazyLock::new(|| SparkKey::all().map(|key| (key.to_string(), key)).collect());

#[derive(Default)]
pub struct CollectedSettings {
    pub settings: BTreeMap<SparkKey, WrittenSetting>,
    pub findings: Vec<Finding>,
    /// Whether any Spark setting was seen, kept or not.
    pub has_spark_setting: bool,
}

impl CollectedSettings {
    /// A later value replaces an earlier one, as in Spark.
    pub fn set(&mut self, name: &str, value: &str, place: &InputPlace, spelling: &Spelling) {
        self.has_spark_setting |= name.starts_with("spark.");
        if let Some(&key) = KEYS_BY_NAME.get(name) {
            let source = ValueSource::new(spelling.name(key), place);
            self.settings
                .insert(key, WrittenSetting { value: value.trim().to_owned(), source, spelling: spelling.clone() });
        } else if self.findings.len() < MAX_FINDINGS {
            self.findings.extend(ignored_setting(name, value).map(|finding| finding.at(place.clone())));
        }
    }
}

fn ignored_setting(name: &str, value: &str) -> Option<Finding> {
    let ignored = |message: String, fix: String| Some(Finding::warning(Code::IgnoredSetting, message).with_fix(fix));
    if name == "--conf" && value.trim_start_matches(['"', '\'']).starts_with("spark.") {
        return ignored("Spark ignores a line that starts with --conf".into(), "remove the --conf".into());
    }
    let meant = intended_key(name)?;
    ignored(format!("Spark ignores {}", name.escape_debug()), format!("rename it to {meant}"))
}

/// The setting that an unknown name was probably meant to be.
fn intended_key(name: &str) -> Option<SparkKey> {
    // The GPU keys are close to real settings, such as `resource.fpga.amount`. The other two set no resources.
    let is_suggested = |key: &SparkKey| {
        !matches!(key, SparkKey::GpuAmount(_) | SparkKey::GpuVendor(_) | SparkKey::Name | SparkKey::Master)
    };
    let candidates = KEYS_BY_NAME.iter().filter(|(_, key)| is_suggested(key)).map(|(name, _)| name.as_str());
    if let Some(known) = misspelling::closest(name, candidates) {
        return Some(KEYS_BY_NAME[known]);
    }
    let name = name.strip_prefix("spark.")?;
    let (role, rest) = name.strip_prefix("kubernetes.").unwrap_or(name).split_once('.')?;
    let role = Role::ALL.iter().find(|known| known.as_str() == role)?;
    misspelling::setting_described_by(rest, *role)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misplaced_words_point_to_the_real_setting() {
        for name in ["spark.executor.limit.cores", "spark.kubernetes.executor.limits.cpu"] {
            assert_eq!(intended_key(name), Some(SparkKey::LimitCores(Role::Executor)), "{name}");
        }
        assert_eq!(intended_key("spark.dynamicallocation.enabled"), Some(SparkKey::DynamicAllocation));
    }

    #[test]
    fn real_settings_are_left_alone() {
        let real = "spark.cores.max spark.driver.maxResultSize spark.driver.port spark.executor.resource.fpga.amount \
                    spark.kubernetes.executor.label.cpu spark.task.resource.gpu.amount spark.yarn.am.cores";
        for name in real.split(' ') {
            assert_eq!(intended_key(name), None, "{name}");
        }
    }
}

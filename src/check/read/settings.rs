//! Collects Spark settings from `spark-defaults.conf`, `--conf` and `sparkConf`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::misspelling;
use crate::check::finding::{Code, Finding, Severity};
use crate::check::source::{InputPlace, ValueSource};
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Spelling, Submission, WrittenSetting};
use crate::model::Role;
use crate::spark::yarn_settings::YarnSetting;

const MAX_FINDINGS: usize = 100;

static KEYS_BY_NAME: LazyLock<BTreeMap<String, SparkKey>> =
    LazyLock::new(|| SparkKey::all().map(|key| (key.to_string(), key)).collect());

#[derive(Default, Clone)]
pub struct CollectedSettings {
    pub settings: BTreeMap<SparkKey, WrittenSetting>,
    pub findings: Vec<Finding>,
    /// Whether any Spark setting was seen, kept or not.
    pub has_spark_setting: bool,
    node_selector: BTreeMap<(Option<Role>, String), String>,
}

/// Whether a setting of this name is one that `check` keeps.
pub fn is_kept(name: &str) -> bool {
    KEYS_BY_NAME.contains_key(name)
}

impl CollectedSettings {
    /// A later value replaces an earlier one, as in Spark.
    pub fn set(&mut self, name: &str, value: &str, place: &InputPlace, spelling: &Spelling) {
        self.has_spark_setting |= name.starts_with("spark.");
        if let Some(&key) = KEYS_BY_NAME.get(name) {
            let source = ValueSource::new(spelling.name(key), place);
            self.settings
                .insert(key, WrittenSetting { value: value.trim().to_owned(), source, spelling: spelling.clone() });
        } else if let Some(label) = node_label(name) {
            self.node_selector.insert(label, value.trim().to_owned());
        } else if let Some(finding) = ignored_setting(name, value).or_else(|| yarn_setting(name, value))
            && self.findings.len() < MAX_FINDINGS
            && self.findings.iter().all(|earlier| earlier.message != finding.message)
        {
            self.findings.push(finding.at(place.clone()));
        }
    }

    /// Gives the submission the settings that it does not have yet.
    pub fn put_under(&self, submission: &mut Submission) {
        for (key, setting) in &self.settings {
            submission.settings.entry(*key).or_insert_with(|| setting.clone());
        }
        for (label, value) in &self.node_selector {
            submission.node_selector.entry(label.clone()).or_insert_with(|| value.clone());
        }
        submission.findings.extend(self.findings.iter().cloned());
    }

    /// Gives the submission these settings, in place of its own.
    pub fn put_over(&self, submission: &mut Submission) {
        submission.settings.extend(self.settings.clone());
        submission.node_selector.extend(self.node_selector.clone());
        submission.findings.extend(self.findings.iter().cloned());
    }
}

/// Spark reads a setting's older name only if the newer is not set anywhere, so this comes after all merging.
pub fn fall_back_on_older_names(submission: &mut Submission) {
    for key in SparkKey::all() {
        let Some(older) = key.older_name().and_then(|older| submission.settings.remove(&older)) else { continue };
        match submission.settings.get(&key) {
            Some(newer) if newer.value != older.value => {
                let message = format!("{} has no effect, because {} overrides it", older.source.name, newer.source);
                let finding = Finding::warning(Code::IgnoredSetting, message).at(older.source.place);
                submission.findings.push(finding.with_fix("remove the older name".to_owned()));
            }
            Some(_) => {}
            None => drop(submission.settings.insert(key, older)),
        }
    }
}

/// The role and the label of a setting such as `spark.kubernetes.executor.node.selector.LABEL`.
fn node_label(name: &str) -> Option<(Option<Role>, String)> {
    let (role, label) = name.strip_prefix("spark.kubernetes.")?.split_once("node.selector.")?;
    let role = match role {
        "" => None,
        "driver." => Some(Role::Driver),
        "executor." => Some(Role::Executor),
        _ => return None,
    };
    Some((role, label.to_owned()))
}

/// A note on a setting that does not carry over to Kubernetes.
pub fn yarn_setting(name: &str, value: &str) -> Option<Finding> {
    let YarnSetting { setting, instead } = YarnSetting::find(name, value)?;
    let note = Finding::new(Severity::Note, Code::YarnSetting, format!("{setting} does not carry over from YARN"));
    Some(note.with_fix((*instead).to_owned()))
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
    use SparkKey::*;
    // The GPU keys and the variables are close to real settings, such as `resource.fpga.amount`. The rest set no
    // resources, or are not names to move to.
    let is_suggested = |key: &SparkKey| {
        !matches!(key, GpuAmount(_) | GpuVendor(_) | JavaVariable(..) | YarnOverhead(_) | UnsafeOffHeap)
            && !matches!(key, Name | Master | DriverMaster | Testing | TestingMemory)
    };
    let candidates = KEYS_BY_NAME.iter().filter(|(_, key)| is_suggested(key)).map(|(name, _)| name.as_str());
    if let Some(known) = misspelling::closest(name, candidates) {
        return Some(KEYS_BY_NAME[known]);
    }
    let name = name.strip_prefix("spark.")?;
    // Some settings have `kubernetes.` in their names and some do not, and people guess wrongly in both directions.
    let name = name.strip_prefix("kubernetes.").or(name.strip_prefix("yarn.")).unwrap_or(name);
    let mut other_prefixes = ["spark.", "spark.kubernetes."].into_iter();
    if let Some(key) = other_prefixes.find_map(|prefix| KEYS_BY_NAME.get(&format!("{prefix}{name}"))) {
        return Some(*key).filter(is_suggested);
    }
    if matches!(name, "memoryOverhead" | "num.executors") {
        return Some(if name == "memoryOverhead" { Overhead(Role::Executor) } else { Instances });
    }
    let (role, rest) = name.split_once('.')?;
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
        for name in
            ["spark.kubernetes.executor.memoryOverhead", "spark.executor.memory.overhead", "spark.memoryOverhead"]
        {
            assert_eq!(intended_key(name), Some(SparkKey::Overhead(Role::Executor)), "{name}");
        }
        assert_eq!(intended_key("spark.yarn.driver.cores"), Some(SparkKey::Cores(Role::Driver)));
        assert_eq!(intended_key("spark.memoryOverheadFactor"), Some(SparkKey::SharedOverheadFactor));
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

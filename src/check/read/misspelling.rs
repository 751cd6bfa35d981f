//! Spots names that were meant to set resources and do nothing.

use super::Result;
use super::field::Field;
use crate::check::types::{Code, Finding, SparkKey};
use crate::model::Role;

/// The candidate that `name` is a slip of the keyboard away from.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = candidates.into_iter().filter(|known| known.len().abs_diff(name.len()) <= 2).filter_map(|known| {
        let distance = strsim::osa_distance(&name, &known.to_lowercase());
        (distance <= if known.len() < 8 { 1 } else { 2 }).then_some((distance, known))
    });
    scored.min().map(|(_, known)| known)
}

/// The setting that a name such as `cpuLimit` or `limits.cpu` describes in other words.
pub fn described(name: &str, role: Role) -> Option<SparkKey> {
    const WORDS: [&str; 12] =
        ["resource", "request", "limit", "core", "cpu", "memory", "instance", "replica", "max", "num", "v", "s"];
    let letters: String = name.to_lowercase().chars().filter(|c| !matches!(c, '.' | '-' | '_')).collect();
    let (mut rest, mut words) = (letters.as_str(), Vec::new());
    while !rest.is_empty() {
        let word = WORDS.into_iter().find(|word| rest.starts_with(word))?;
        words.push(word);
        rest = &rest[word.len()..];
    }
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let choices = [
        (has(&["instance", "replica"]), SparkKey::Instances),
        (has(&["memory"]), SparkKey::Memory(role)),
        (has(&["request"]), SparkKey::RequestCores(role)),
        (has(&["limit", "max", "resource"]), SparkKey::LimitCores(role)),
        (has(&["core", "cpu"]), SparkKey::Cores(role)),
    ];
    choices.into_iter().find_map(|(chosen, key)| chosen.then_some(key))
}

pub fn ignored(field: &Field, by: &str) -> Finding {
    Finding::warning(Code::IgnoredSetting, format!("{by} ignores {}", field.path)).at(field.place.clone())
}

/// Warns of the fields of `parent` that are nearly one of `known`. Others may belong to a later version.
pub fn near_misses(parent: &Field, known: &[&str], by: &str) -> Result<Vec<Finding>> {
    let unknown = parent.entries()?.into_iter().filter(|(name, _)| !known.contains(name));
    let findings = unknown.filter_map(|(name, field)| {
        closest(name, known.iter().copied()).map(|meant| ignored(&field, by).fix(format!("rename it to {meant}")))
    });
    Ok(findings.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_words_for_a_setting_are_recognised() {
        let role = Role::Executor;
        for name in ["cpuLimit", "cores_limit", "limits.cpu", "maxCores", "resources"] {
            assert_eq!(described(name, role), Some(SparkKey::LimitCores(role)), "{name}");
        }
        assert_eq!(described("vcores", role), Some(SparkKey::Cores(role)));
        for name in ["secrets", "resource.gpu.discoveryScript", "maxResultSize", "s", ""] {
            assert_eq!(described(name, role), None, "{name}");
        }
    }

    #[test]
    fn short_names_must_be_closer() {
        assert_eq!(closest("corelimti", ["cores", "coreLimit"]), Some("coreLimit"));
        assert_eq!(closest("ports", ["cores"]), None);
    }
}

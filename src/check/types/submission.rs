//! One application as it will reach Spark, whichever format it was written in.

use std::collections::BTreeMap;

use super::{AmountsByResource, ContainerSpec, Finding, InputPlace, PodSpec, SparkKey, ValueSource};
use crate::model::Role;

/// A way to write a Spark setting.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Spelling {
    /// An operator's own field at this path, which holds a string.
    Text(String),
    /// An operator's own field at this path, which holds a number.
    Number(String),
    /// An entry of the `sparkConf` map at this path.
    SparkConf(String),
    Property,
    Flag,
}

impl Spelling {
    pub fn name(&self, key: SparkKey) -> String {
        match self {
            Self::Text(path) | Self::Number(path) => path.clone(),
            Self::SparkConf(path) => format!("{path}[\"{key}\"]"),
            Self::Property | Self::Flag => key.to_string(),
        }
    }

    pub fn assignment(&self, key: SparkKey, value: &str) -> String {
        let name = self.name(key);
        match self {
            Self::Text(_) | Self::SparkConf(_) => format!("{name}: \"{value}\""),
            Self::Number(_) => format!("{name}: {value}"),
            Self::Property => format!("{name} {value}"),
            Self::Flag => format!("--conf {name}={value}"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct WrittenSetting {
    pub value: String,
    pub source: ValueSource,
    pub spelling: Spelling,
}

/// Decides the default memory overhead.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Jvm,
    Python,
    R,
}

/// What an operator's webhook adds to the pod that Spark built.
#[derive(Debug, Clone, Default)]
pub struct WebhookAdditions {
    pub containers: Vec<ContainerSpec>,
    /// For Spark's own container.
    pub limits: AmountsByResource,
    pub priority_class: Option<String>,
    pub has_cross_namespace_affinity: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Submission {
    pub name: String,
    pub namespace: Option<String>,
    /// Where its SparkApplication starts, if it has one.
    pub place: Option<InputPlace>,
    pub language: Language,
    pub settings: BTreeMap<SparkKey, WrittenSetting>,
    pub templates: BTreeMap<Role, PodSpec>,
    pub additions: BTreeMap<Role, WebhookAdditions>,
    /// How this format spells each setting that it can pass to Spark.
    pub spellings: BTreeMap<SparkKey, Spelling>,
    /// What was noticed while reading it.
    pub findings: Vec<Finding>,
}

impl Submission {
    pub fn value(&self, key: SparkKey) -> Option<&str> {
        self.settings.get(&key).map(|setting| setting.value.as_str())
    }

    pub fn name_of(&self, key: SparkKey) -> String {
        self.spelling(key).map_or_else(|| key.to_string(), |spelling| spelling.name(key))
    }

    /// How to write a new value so that it takes effect. `None` if the format has no way to.
    pub fn spelling(&self, key: SparkKey) -> Option<&Spelling> {
        let present = self.settings.get(&key).map(|setting| &setting.spelling);
        // A properties file beside a SparkApplication is shared with others, so the application is the place to edit.
        present.filter(|spelling| **spelling != Spelling::Property).or(self.spellings.get(&key)).or(present)
    }
}

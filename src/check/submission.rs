//! One application as it will reach Spark, whichever format it was written in.

use std::collections::BTreeMap;

use crate::check::finding::Finding;
use crate::check::pod::{AmountsByResource, ContainerSpec, PodSpec};
use crate::check::source::{InputPlace, ValueSource};
use crate::check::spark_key::SparkKey;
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
    /// A line of a properties file.
    Property,
    /// `--conf` on the command line.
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

    /// What to write to give the setting this value.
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

/// The job's language, which decides the default memory overhead.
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

    /// What the application's own format calls the setting.
    pub fn name_of(&self, key: SparkKey) -> String {
        self.spelling(key).map_or_else(|| key.to_string(), |spelling| spelling.name(key))
    }

    /// How to write a new value so that it takes effect. `None` if the format has no way to.
    pub fn spelling(&self, key: SparkKey) -> Option<&Spelling> {
        let written = self.settings.get(&key).map(|setting| &setting.spelling);
        match written {
            // A properties file beside a SparkApplication is shared with others, so the application is the place to edit.
            Some(Spelling::Property) | None => self.spellings.get(&key).or(written),
            Some(_) => written,
        }
    }

    /// Where the setting was written. `None` if it is unset or a default.
    pub fn place_of(&self, key: SparkKey) -> Option<InputPlace> {
        self.settings.get(&key)?.source.place.clone()
    }

    /// Whether it came from a SparkApplication, and not from properties, flags and templates alone.
    pub fn has_manifest(&self) -> bool {
        self.place.is_some()
    }
}

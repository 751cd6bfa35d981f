//! What says which recurring job a pod belongs to.

use std::str::FromStr;

use super::{ExportedLabels, PodKey};

const AIRFLOW_KEYS: [&str; 3] = ["dag_id", "task_id", "map_index"];
const FLYTE_KEYS: [&str; 2] = ["workflow-name", "task-name"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobName {
    pub name: String,
    /// The labels or the annotation that gave the name, as `KEY=VALUE,…`. Empty if it is a guess.
    pub selector: String,
}

/// The value of `--job-labels`: keys with commas between them.
#[derive(Debug, Clone, PartialEq)]
pub struct JobLabels {
    pub keys: Vec<String>,
}

/// The labels that are kept of a pod because the user chose them.
#[derive(Debug, Clone, Default)]
pub struct ChosenLabels {
    pub exported: ExportedLabels,
    pub job: JobLabels,
}

impl Default for JobLabels {
    fn default() -> Self {
        let keys = [&AIRFLOW_KEYS[..], &[PodKey::KubeflowSchedule.as_str()], &FLYTE_KEYS].concat();
        Self { keys: keys.into_iter().map(str::to_owned).collect() }
    }
}

impl JobLabels {
    /// The keys and values of those that a pod has, in the order given.
    pub fn pick<'a>(&self, value_of: impl Fn(&str) -> Option<&'a str>) -> Vec<(String, String)> {
        let value_of = |key: &str| value_of(key).filter(|value| !value.is_empty());
        let is_chosen_and_absent = |key: &&str| self.keys.iter().any(|each| each == key) && value_of(key).is_none();
        // A workflow has many tasks, and many workflows have a task of one name, so neither names a job alone.
        let lacks_its_partner = |key: &str| {
            [&AIRFLOW_KEYS[..], &FLYTE_KEYS]
                .iter()
                .any(|keys| keys.contains(&key) && keys[..2].iter().any(is_chosen_and_absent))
        };
        let usable = self.keys.iter().filter(|key| !lacks_its_partner(key));
        usable.filter_map(|key| Some((key.clone(), value_of(key)?.to_owned()))).collect()
    }
}

impl FromStr for JobLabels {
    type Err = String;

    fn from_str(keys: &str) -> Result<Self, String> {
        Ok(Self { keys: super::label_keys(keys)?.into_iter().map(str::to_owned).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workflow_or_a_task_alone_names_no_job_unless_it_alone_was_chosen() {
        let picked = |chosen: &JobLabels, keys: &[&str]| chosen.pick(|key| keys.contains(&key).then_some("x")).len();
        let usual = JobLabels::default();
        assert_eq!([picked(&usual, &["dag_id", "task_id", "team"]), picked(&usual, &AIRFLOW_KEYS)], [2, 3]);
        assert_eq!([picked(&usual, &["dag_id", "map_index"]), picked(&usual, &["task-name"])], [0, 0]);
        assert_eq!(picked(&"dag_id".parse().unwrap(), &["dag_id"]), 1);
    }
}

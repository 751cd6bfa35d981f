//! The flags that choose among pods' labels. The agent and `cluster` must be given the same.

use crate::model::{ChosenLabels, ExportedLabels, JobLabels};

#[derive(clap::Args)]
#[group(id = "labels")]
pub struct Args {
    /// Pod labels to export as label_KEY, such as team,app.kubernetes.io/part-of
    #[arg(long, env = "THROTTLESCOPE_POD_LABELS", value_name = "KEY,...")]
    pod_labels: Option<ExportedLabels>,
    /// Pod labels that identify a recurring job, ahead of its name [default: Airflow's, Flyte's and Kubeflow's]
    #[arg(long, env = "THROTTLESCOPE_JOB_LABELS", value_name = "KEY,...")]
    job_labels: Option<JobLabels>,
}

impl Args {
    pub fn chosen(self) -> ChosenLabels {
        ChosenLabels { exported: self.pod_labels.unwrap_or_default(), job: self.job_labels.unwrap_or_default() }
    }
}

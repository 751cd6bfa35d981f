//! What Spark and its operators mean by their labels and settings. No files, clock or network.

mod command_line;
pub mod driver_address;
mod driver_link;
pub mod driver_signs;
mod drivers;
mod job_name;
mod jobs;
mod limit_source;
mod name;
mod name_parts;
mod name_patterns;
mod node_pods;
pub mod pod;
pub mod process;
mod run;
mod target;
pub mod threads;
pub mod yarn_settings;

pub use driver_link::DriverLink;
pub use drivers::Drivers;
pub use job_name::{is_dated, job_from_annotation, job_from_exported_labels, job_from_labels, job_name, words_of_job};
pub use jobs::{JobIdentity, RunName, identify_jobs};
pub use limit_source::may_be_a_default;
pub use name::{MAX_NAME_CHARS, full_name, is_called, name_words, normalise_name};
pub use name_parts::has_length_of_a_cut_label;
pub use name_patterns::{TimedName, name_families};
pub use node_pods::NodePods;
pub use run::{application_run, is_default_profile};

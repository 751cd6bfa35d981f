//! Reads what people hand to `check`: manifests, scripts, Spark properties and pod templates.
//!
//! `arguments`, `file` and `cluster` fetch text, and `inputs` hands it to the reader for its `syntax`:
//! - `conf_file` for properties;
//! - `submit` for scripts, by way of `shell`, `submit_words` and `submit_options`;
//! - `objects` for YAML and JSON, which sorts documents by kind for `operators`, `livy`, `policy` and `templates`,
//!   and leaves `wrappers` to look inside the rest.
//!
//! All of them add to `found`, from which `pairing` makes whole applications.

mod argo;
mod arguments;
mod cluster;
mod conf_file;
mod conf_files;
mod field;
mod file;
mod found;
mod inputs;
mod livy;
mod misspelling;
mod objects;
mod operators;
mod other_kinds;
mod pairing;
mod pod;
mod policy;
mod policy_set;
mod properties;
mod settings;
mod shell;
mod submit;
mod submit_options;
mod submit_words;
mod syntax;
mod templates;
mod waivers;
mod wrappers;
mod yaml;

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use arguments::Argument;
pub use cluster::{ClusterOptions, cluster_serves};
pub use inputs::Inputs;
pub use policy_set::PolicySet;
use rustix::fs::{FileType, fstat};
pub use settings::yarn_setting;

use super::Options;
use crate::check::finding::Finding;
use crate::check::policy::{Node, Policies};
use crate::check::source::{BadInput, InputPlace};
use crate::check::submission::Submission;

type Result<T> = std::result::Result<T, BadInput>;

/// The name of the place of every object that the API server sent.
const CLUSTER: &str = "cluster";

pub struct Applications {
    /// Each with the policies that apply to it.
    pub applications: Vec<(Submission, Policies)>,
    /// Empty if they are not known.
    pub nodes: Vec<Node>,
    /// Those that belong to no one application.
    pub findings: Vec<Finding>,
}

pub fn applications(options: &Options) -> anyhow::Result<Applications> {
    let mut inputs = Inputs::new(options.cluster.as_ref().map(|cluster| cluster.namespace.clone()));
    inputs.separates_conf_files = options.separates_conf_files;
    // The cluster's objects come first, so that a file can replace one of them.
    if let Some(cluster) = &options.cluster {
        for json in cluster::fetch_policies(cluster)? {
            inputs.add_cluster_object(&json)?;
        }
        // Few users of one namespace may list nodes, and admission does not depend on them.
        match cluster::fetch_nodes(cluster) {
            Ok(nodes) => nodes.iter().try_for_each(|json| inputs.add_cluster_object(json))?,
            Err(error) => {
                let note = Finding::assumption(format!(
                    "some node is taken to hold each pod, as nodes cannot be listed: {error}"
                ));
                inputs.add_finding(note.with_fix("give `check` the output of `kubectl get nodes -o yaml`".to_owned()));
            }
        }
    }
    if options.files.is_empty() && options.after_dashes.is_empty() {
        if options.conf_flags.is_empty() && !stdin().is_terminal() {
            inputs.add_file(Path::new("-"))?;
        } else if stdin_is_redirected() {
            // Reading it unasked would hang where a CI runner leaves a pipe open.
            let note = Finding::assumption("only --conf was checked, and stdin was not read");
            inputs.add_finding_for_each(note.with_fix("add `-`".to_owned()));
        }
    }
    add_arguments(&mut inputs, &options.files)?;
    let words: Vec<_> = options.after_dashes.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    if arguments::is_command(&words) {
        inputs.add_command(&words)?;
    } else {
        add_arguments(&mut inputs, &options.after_dashes)?;
    }
    for assignment in &options.conf_flags {
        inputs.add_flag(assignment)?;
    }
    Ok(inputs.into_applications(options.language))
}

fn add_arguments(inputs: &mut Inputs, paths: &[PathBuf]) -> Result<()> {
    for argument in arguments::expand(paths) {
        match argument {
            Argument::NamedFile(path) => inputs.add_file(&path)?,
            Argument::FileInDirectory(path) => inputs.add_file_in_directory(&path),
            Argument::Unlisted(error) => inputs.add_unopened(error),
            Argument::Script(text) => inputs.add_script(&text)?,
        }
    }
    Ok(())
}

/// Only the LimitRanges and ResourceQuotas, and the names of the namespaces that the cluster does not have.
pub fn policies(files: &[PathBuf], clusters: &[ClusterOptions]) -> anyhow::Result<(PolicySet, Vec<String>)> {
    let mut inputs = Inputs::new(None);
    let mut missing_namespaces = Vec::new();
    for cluster in clusters {
        match cluster::fetch_policies(cluster) {
            Ok(objects) => objects.iter().try_for_each(|json| inputs.add_cluster_object(json))?,
            Err(error) if error.is::<cluster::NoSuchNamespace>() => missing_namespaces.push(cluster.namespace.clone()),
            Err(error) => return Err(error),
        }
    }
    for path in files {
        let found_before = inputs.policies_and_empty_lists();
        add_arguments(&mut inputs, std::slice::from_ref(path))?;
        if inputs.policies_and_empty_lists() == found_before {
            return Err(InputPlace::named(&path.to_string_lossy())
                .error("holds no LimitRange or ResourceQuota; save them with `kubectl get limitrange,quota -A -o yaml`")
                .into());
        }
    }
    Ok((inputs.into_policies()?, missing_namespaces))
}

fn stdin_is_redirected() -> bool {
    let kind = fstat(stdin()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    matches!(kind, Ok(FileType::Fifo | FileType::RegularFile))
}

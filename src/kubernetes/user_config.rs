//! Finds a person's cluster the way `kubectl` does.

use std::path::{Path, PathBuf};

use anyhow::Context;
use kube::Client;
use kube::config::Kubeconfig;

use super::client::{build, connect, load, without_secrets};

/// The given file, else the files of `$KUBECONFIG` merged, else `~/.kube/config`, else the cluster that this runs in.
pub async fn connect_as_user(kubeconfig: Option<&Path>, context: Option<String>) -> anyhow::Result<Client> {
    let files = kubeconfig.map_or_else(usual_files, |path| vec![path.to_owned()]);
    if files.is_empty() {
        let in_cluster = if context.is_none() { connect(None).await? } else { None };
        return in_cluster.context("found no kubeconfig in $KUBECONFIG or ~/.kube/config; pass --kubeconfig");
    }
    let mut merged = Kubeconfig::default();
    for file in &files {
        let next = Kubeconfig::read_from(file).and_then(|next| merged.merge(next)).map_err(without_secrets);
        merged = next.with_context(|| format!("cannot use the kubeconfig {}", file.display()))?;
    }
    let config = load(merged, context).await;
    config.and_then(build).with_context(|| format!("cannot use the kubeconfig {}", files[0].display()))
}

fn usual_files() -> Vec<PathBuf> {
    let mut files: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
    };
    files.retain(|file| file.exists());
    files
}

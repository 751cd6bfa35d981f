//! Lists a namespace's LimitRanges and ResourceQuotas, and the cluster's nodes.

use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{LimitRange, Namespace, Node, ResourceQuota};
use kube::api::ListParams;
use kube::{Api, Client, Resource};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::http::runtime;
use crate::kubernetes::client::describe;
use crate::kubernetes::connect_as_user;

const NODES_PER_PAGE: u32 = 500;

/// The namespace whose policies are read, and how to reach its cluster.
pub struct ClusterOptions {
    pub namespace: String,
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("the cluster has no namespace {name}")]
pub struct NoSuchNamespace {
    name: String,
}

/// Each object as JSON, so that one reader serves both files and the cluster.
pub fn fetch_policies(options: &ClusterOptions) -> anyhow::Result<Vec<String>> {
    fetch(options, async |client| list_policies(client, &options.namespace).await)
}

/// As JSON, with only the fields that decide which pods a node can hold.
pub fn fetch_nodes(options: &ClusterOptions) -> anyhow::Result<Vec<String>> {
    fetch(options, async |client| {
        let (api, mut nodes) = (Api::<Node>::all(client), Vec::new());
        let mut params = ListParams::default().limit(NODES_PER_PAGE);
        loop {
            let page = api.list(&params).await.map_err(explain)?;
            for node in &page.items {
                let metadata = json!({"labels": node.metadata.labels});
                let spec = json!({"taints": node.spec.as_ref().map(|spec| &spec.taints)});
                let status = json!({"allocatable": node.status.as_ref().map(|status| &status.allocatable)});
                nodes.push(json!({"kind": "Node", "metadata": metadata, "spec": spec, "status": status}).to_string());
            }
            match page.metadata.continue_.filter(|token| !token.is_empty()) {
                Some(token) => params = params.continue_token(&token),
                None => return Ok(nodes),
            }
        }
    })
}

/// Whether the cluster has this kind of object, in an API such as `apps/v1`.
pub fn cluster_serves(options: &ClusterOptions, group_version: &str, kind: &str) -> anyhow::Result<bool> {
    fetch(options, async |client| match client.list_api_group_resources(group_version).await {
        Ok(list) => Ok(list.resources.iter().any(|resource| resource.kind == kind)),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(false),
        Err(error) => Err(explain(error)),
    })
}

fn fetch<T>(options: &ClusterOptions, list: impl AsyncFnOnce(Client) -> anyhow::Result<T>) -> anyhow::Result<T> {
    runtime()?.block_on(async {
        let client = connect_as_user(options.kubeconfig.as_deref(), options.context.clone()).await?;
        match tokio::time::timeout(options.timeout, list(client)).await {
            Ok(listed) => listed,
            Err(_) => bail!("the cluster did not answer in {}", humantime::format_duration(options.timeout)),
        }
    })
}

fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!("{}", status.message),
        other => anyhow!(describe(&other)),
    }
}

async fn list_policies(client: Client, namespace: &str) -> anyhow::Result<Vec<String>> {
    let mut objects = list_kind::<LimitRange>(&client, namespace).await?;
    objects.extend(list_kind::<ResourceQuota>(&client, namespace).await?);
    // Listing a misspelled namespace succeeds and finds nothing. A user may lack the right to look a namespace
    // up, so only a definite "not found" is an error.
    if objects.is_empty() && matches!(Api::<Namespace>::all(client).get_opt(namespace).await, Ok(None)) {
        bail!(NoSuchNamespace { name: namespace.to_owned() });
    }
    Ok(objects)
}

async fn list_kind<K>(client: &Client, namespace: &str) -> anyhow::Result<Vec<String>>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned,
{
    let listed = Api::<K>::namespaced(client.clone(), namespace).list(&Default::default()).await;
    let objects =
        listed.map_err(explain).with_context(|| format!("cannot list {} in namespace {namespace}", K::plural(&())))?;
    objects.iter().map(|object| Ok(serde_json::to_string(object)?)).collect()
}

//! Chooses the proxy for a kubeconfig's server as `kubectl` does.

use anyhow::Context;
use hyper::Uri;
use kube::Config;
use kube::config::Kubeconfig;

use crate::http::Url;

/// The `proxy-url` of the cluster of this context, or else of the current one.
pub fn in_kubeconfig(file: &Kubeconfig, context: Option<&String>) -> Option<String> {
    let name = context.or(file.current_context.as_ref())?;
    let context = file.contexts.iter().find(|context| context.name == *name)?.context.as_ref()?;
    let cluster = file.clusters.iter().find(|cluster| cluster.name == context.cluster)?.cluster.as_ref()?;
    cluster.proxy_url.clone().filter(|url| !url.is_empty())
}

/// Left to itself, kube would let `NO_PROXY` override a `proxy-url`, and would send a loopback address, or a host
/// within a domain that `NO_PROXY` lists, through `HTTPS_PROXY`.
pub fn choose(config: &Config, in_kubeconfig: Option<String>) -> anyhow::Result<Option<Uri>> {
    let is_exempt = config.cluster_url.to_string().parse::<Url>().is_ok_and(|url| url.environment_proxy().is_none());
    let in_environment = config.proxy_url.as_ref().filter(|_| !is_exempt).map(Uri::to_string);
    let Some(proxy) = in_kubeconfig.or(in_environment) else { return Ok(None) };
    let proxy = if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
    proxy.parse().map(Some).context("the proxy's address is not usable; write it as http://HOST:PORT")
}

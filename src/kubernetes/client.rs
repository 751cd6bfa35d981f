//! Builds the API client. Errors never quote a kubeconfig or a credential plugin, which hold secrets.

use std::path::Path;

use anyhow::{Context, anyhow};
use kube::client::AuthError;
use kube::config::{ExecInteractiveMode, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use super::proxy;

/// A client for the given kubeconfig, else for the cluster that this process runs in, else `None`.
/// It sends no request, so an API server that is down is not an error here.
pub async fn connect(kubeconfig: Option<&Path>) -> anyhow::Result<Option<Client>> {
    if let Some(path) = kubeconfig {
        let remedy = || format!("cannot use the kubeconfig {}; correct it or --kubeconfig", path.display());
        return Ok(Some(from_file(path).await.with_context(remedy)?));
    }
    let runs_in_a_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty());
    if !runs_in_a_pod {
        return Ok(None);
    }
    let client = from_service_account().context(
        "cannot use this pod's service account; set automountServiceAccountToken: true, or pass --kubeconfig",
    )?;
    Ok(Some(client))
}

fn from_service_account() -> anyhow::Result<Client> {
    build(Config::incluster().map_err(|error| anyhow!("{error}"))?)
}

async fn from_file(path: &Path) -> anyhow::Result<Client> {
    let file = Kubeconfig::read_from(path).map_err(without_secrets)?;
    let mut config = load(file, None).await?;
    // An interactive plugin would write to our log, and wait for an answer that no one is there to give.
    if let Some(plugin) = &mut config.auth_info.exec {
        plugin.interactive_mode = Some(ExecInteractiveMode::Never);
    }
    build(config)
}

/// The settings of this context, or else of the current one.
pub(super) async fn load(file: Kubeconfig, context: Option<String>) -> anyhow::Result<Config> {
    let own_proxy = proxy::in_kubeconfig(&file, context.as_ref());
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(file, &options).await.map_err(without_secrets)?;
    config.proxy_url = proxy::choose(&config, own_proxy)?;
    Ok(config)
}

pub(super) fn build(mut config: Config) -> anyhow::Result<Client> {
    // The client's own retries would hide an overloaded server for minutes. Watches back off by themselves.
    config.default_retry = false;
    Client::try_from(config).map_err(|error| anyhow!(describe(&error)))
}

/// A kubeconfig error in words that are safe to log.
pub(super) fn without_secrets(error: KubeconfigError) -> anyhow::Error {
    match error {
        KubeconfigError::ReadConfig(cause, _) => cause.into(),
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(place) => anyhow!("line {} is not valid in a kubeconfig", place.line()),
            None => anyhow!("it is not a kubeconfig"),
        },
        KubeconfigError::CurrentContextNotSet => {
            anyhow!("it has no current-context; choose one with `kubectl config use-context`")
        }
        KubeconfigError::ParseProxyUrl(_) => {
            anyhow!("its proxy-url or HTTPS_PROXY is not usable; write it as http://HOST:PORT")
        }
        KubeconfigError::ParseNoProxy(cause) => {
            anyhow!("NO_PROXY is not usable ({cause}); list hosts and networks, with one comma between each two")
        }
        other => anyhow!("{other}"),
    }
}

/// A client error in words that are safe to log.
pub fn describe(error: &kube::Error) -> String {
    let causes = || std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    let innermost = || causes().last().map(ToString::to_string).unwrap_or_default();
    let auth = match error {
        kube::Error::Auth(auth) => Some(auth),
        kube::Error::ProxyProtocolDisabled { .. } | kube::Error::ProxyProtocolUnsupported { .. } => {
            return "only http and https proxies are supported; change HTTPS_PROXY or proxy-url".to_owned();
        }
        _ => causes().find_map(|cause| cause.downcast_ref::<AuthError>()),
    };
    match auth {
        Some(auth @ (AuthError::ReadTokenFile(..) | AuthError::AuthExecStart(_))) => auth.to_string(),
        Some(_) => "no usable credentials; run kubectl with the same kubeconfig to see why".to_owned(),
        // The type of the tunnel's errors is private, so only their text tells them apart.
        None if causes().any(|cause| cause.to_string().starts_with("tunnel error")) => {
            format!("the proxy gave no connection ({}); check proxy-url, or HTTPS_PROXY and NO_PROXY", innermost())
        }
        None => innermost(),
    }
}

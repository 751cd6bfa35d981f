//! TLS, passwords and response headers, from a web configuration file that may change while we run.

pub mod file;
pub mod passwords;
mod tls;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use file::WebConfig;
use hyper::HeaderMap;
use passwords::Users;
use tls::Tls;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// One version of the configuration, ready to apply.
#[derive(Default)]
pub struct SecurityPolicy {
    pub tls: Option<Tls>,
    pub users: Users,
    pub headers: HeaderMap,
}

impl SecurityPolicy {
    pub fn new(config: &WebConfig) -> anyhow::Result<Self> {
        Ok(Self {
            tls: config.tls().map(Tls::new).transpose().context("tls_server_config")?,
            users: Users::new(config.users()).context("basic_auth_users")?,
            headers: config.headers().context("http_server_config")?,
        })
    }

    /// Refuses to replace this policy with a weaker one, because a file that is caught half written is valid YAML
    /// that protects nothing.
    fn ensure_protections_part(&self, next: &Self) -> anyhow::Result<()> {
        let parts = |name: &str, is_on: fn(&Self) -> bool| {
            ensure!(is_on(next) || !is_on(self), "turning off {name} takes a restart");
            Ok(())
        };
        parts("TLS", |policy| policy.tls.is_some())?;
        parts("client certificates", |policy| policy.tls.as_ref().is_some_and(Tls::requires_client_certificate))?;
        parts("client_allowed_sans", |policy| policy.tls.as_ref().is_some_and(Tls::restricts_names))?;
        parts("passwords", |policy| !policy.users.is_empty())
    }
}

/// The policy in force. The default is plain HTTP, open to all.
pub enum Security {
    Open(Arc<SecurityPolicy>),
    Configured(Box<Mutex<WatchedConfigFile>>),
}

impl Default for Security {
    fn default() -> Self {
        Self::Open(Arc::default())
    }
}

impl Security {
    pub fn load(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let file = WatchedConfigFile::load(&path).with_context(|| describe(&path))?;
        Ok(Self::Configured(Box::new(Mutex::new(file))))
    }

    /// The same `Arc` until the configuration changes.
    pub fn current(&self) -> Arc<SecurityPolicy> {
        match self {
            Self::Open(policy) => Arc::clone(policy),
            Self::Configured(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.reload_if_due();
                Arc::clone(&file.policy)
            }
        }
    }
}

/// The configuration file, and the last version of it that could be applied.
pub struct WatchedConfigFile {
    path: PathBuf,
    applied: WebConfig,
    policy: Arc<SecurityPolicy>,
    checked_at: Instant,
    /// Kept so that a lasting fault is logged once.
    last_error: Option<String>,
}

impl WatchedConfigFile {
    fn load(path: &Path) -> anyhow::Result<Self> {
        let applied = WebConfig::read(path)?;
        let policy = Arc::new(SecurityPolicy::new(&applied)?);
        if policy.tls.is_none() && policy.users.is_empty() {
            tracing::warn!("{} sets neither TLS nor passwords, so the port is open to all", describe(path));
        }
        Ok(Self { path: path.to_owned(), applied, policy, checked_at: Instant::now(), last_error: None })
    }

    fn reload_if_due(&mut self) {
        if self.checked_at.elapsed() < RELOAD_INTERVAL {
            return;
        }
        self.checked_at = Instant::now();
        let error = self.reload().err().map(|error| format!("{}: {error:#}", describe(&self.path)));
        if error.is_some() && error != self.last_error {
            tracing::warn!(error, "keeping the previous web configuration");
        }
        self.last_error = error;
    }

    /// Compares contents and not modification times, which a copy or an update of a Kubernetes Secret may preserve.
    fn reload(&mut self) -> anyhow::Result<()> {
        let config = WebConfig::read(&self.path)?;
        if config == self.applied {
            return Ok(());
        }
        let next = SecurityPolicy::new(&config)?;
        self.policy.ensure_protections_part(&next)?;
        tracing::info!("reloaded the web configuration");
        self.policy = Arc::new(next);
        self.applied = config;
        Ok(())
    }
}

fn describe(path: &Path) -> String {
    format!("--web.config.file {}", path.display())
}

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
pub struct Policy {
    pub tls: Option<Tls>,
    pub users: Users,
    pub headers: HeaderMap,
}

impl Policy {
    pub fn new(config: &WebConfig) -> anyhow::Result<Self> {
        Ok(Self {
            tls: config.tls().map(Tls::new).transpose().context("tls_server_config")?,
            users: Users::new(config.users()).context("basic_auth_users")?,
            headers: config.headers().context("http_server_config")?,
        })
    }

    fn protections(&self) -> [(&'static str, bool); 4] {
        [
            ("TLS", self.tls.is_some()),
            ("client certificates", self.tls.as_ref().is_some_and(Tls::requires_client_certificate)),
            ("client_allowed_sans", self.tls.as_ref().is_some_and(Tls::restricts_names)),
            ("passwords", !self.users.is_empty()),
        ]
    }
}

/// The policy in force. The default is plain HTTP, open to all.
#[derive(Default)]
pub struct Security(Mutex<State>);

#[derive(Default)]
struct State {
    policy: Arc<Policy>,
    source: Option<Source>,
}

struct Source {
    path: PathBuf,
    applied: WebConfig,
    checked: Instant,
    last_complaint: Option<String>,
}

impl Security {
    pub fn load(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let applied = WebConfig::read(&path).with_context(|| describe(&path))?;
        let policy = Arc::new(Policy::new(&applied).with_context(|| describe(&path))?);
        let source = Some(Source { path, applied, checked: Instant::now(), last_complaint: None });
        Ok(Self(Mutex::new(State { policy, source })))
    }

    pub fn current(&self) -> Arc<Policy> {
        let State { policy, source } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(source) = source.as_mut().filter(|source| source.checked.elapsed() >= RELOAD_INTERVAL) {
            source.checked = Instant::now();
            let complaint = source.reload(policy).err().map(|error| format!("{}: {error:#}", describe(&source.path)));
            if complaint.is_some() && complaint != source.last_complaint {
                tracing::warn!(error = complaint, "keeping the previous web configuration");
            }
            source.last_complaint = complaint;
        }
        policy.clone()
    }
}

impl Source {
    /// Compares contents, because a Kubernetes Secret changes by a swap of links and times can be preserved.
    fn reload(&mut self, policy: &mut Arc<Policy>) -> anyhow::Result<()> {
        let config = WebConfig::read(&self.path)?;
        if config == self.applied {
            return Ok(());
        }
        let next = Policy::new(&config)?;
        // A file caught half written is valid YAML that protects nothing.
        for ((name, before), (_, after)) in policy.protections().into_iter().zip(next.protections()) {
            ensure!(after || !before, "turning off {name} takes a restart");
        }
        tracing::info!("reloaded the web configuration");
        (*policy, self.applied) = (Arc::new(next), config);
        Ok(())
    }
}

fn describe(path: &Path) -> String {
    format!("--web.config.file {}", path.display())
}

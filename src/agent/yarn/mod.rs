//! Asks YARN's daemons for what a command line does not say: name, queue and granted vcores.

mod lookup;
mod rest;

use std::sync::Arc;
use std::time::Duration;

use lookup::{Lookup, LookupState};
use serde::Deserialize;

use crate::http;
use crate::http::{Client, Url};
use crate::model::{Manager, Workload};
use crate::spark::{full_name, normalise_name};

const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_QUEUE_CHARS: usize = 253;

#[derive(Clone, Deserialize)]
pub struct ApplicationReply {
    app: YarnApplicationJson,
}

#[derive(Clone, Deserialize)]
struct YarnApplicationJson {
    name: String,
    queue: String,
}

#[derive(Clone, Deserialize)]
pub struct ContainerReply {
    container: YarnContainerJson,
}

#[derive(Clone, Deserialize)]
struct YarnContainerJson {
    /// Despite its name in the JSON, this is what was granted. It is 0 when the NodeManager does not know.
    #[serde(rename = "totalVCoresNeeded")]
    vcores: u32,
}

/// Answers from memory at once, and fetches what it lacks in the background.
#[derive(Clone, Default)]
pub struct Directory {
    containers: Option<Arc<Lookup<ContainerReply>>>,
    applications: Option<Arc<Lookup<ApplicationReply>>>,
}

impl Directory {
    /// Needs a tokio runtime. Each of several ResourceManagers is tried in turn, as only the active one answers.
    pub fn spawn(nodemanager: Option<Url>, resourcemanagers: Vec<Url>) -> Result<Self, http::Error> {
        if nodemanager.is_none() && resourcemanagers.is_empty() {
            return Ok(Self::default());
        }
        // Proxy variables are ignored: a node's proxy leads out of the cluster, and YARN's daemons are inside it.
        let options = http::Options {
            timeout: TIMEOUT,
            max_reply_bytes: MAX_REPLY_BYTES,
            use_proxies: false,
            ..Default::default()
        };
        let client = Client::new(options)?;
        Ok(Self {
            containers: Lookup::spawn(&client, Vec::from_iter(nodemanager), "/ws/v1/node/containers"),
            applications: Lookup::spawn(&client, resourcemanagers, "/ws/v1/cluster/apps"),
        })
    }

    /// Fills in what is known so far.
    pub fn complete(&self, workload: &mut Workload) {
        if let Some(ApplicationReply { app }) = self.application_of(workload).answer() {
            let name = normalise_name(&app.name);
            if !name.is_empty() {
                workload.application_name = name;
            }
            workload.full_name = full_name(&app.name);
            workload.queue = app.queue.chars().take(MAX_QUEUE_CHARS).collect();
        }
        if let Some(ContainerReply { container }) = self.container_of(workload).answer()
            && container.vcores > 0
        {
            workload.request_cores = Some(container.vcores.into());
        }
    }

    /// Whether every question about this workload has been answered or has failed once. Call it before
    /// [`Self::complete`]. In the other order, an answer that arrived between the two calls would be missed.
    pub fn is_settled(&self, workload: &Workload) -> bool {
        // Both are looked up before either is tested, because looking up is what starts a request.
        let application = self.application_of(workload);
        let container = self.container_of(workload);
        !application.is_pending() && !container.is_pending()
    }

    fn application_of(&self, workload: &Workload) -> LookupState<ApplicationReply> {
        look_up(self.applications.as_deref(), workload, &workload.application_id)
    }

    fn container_of(&self, workload: &Workload) -> LookupState<ContainerReply> {
        look_up(self.containers.as_deref(), workload, &workload.container)
    }

    pub fn error_count(&self) -> u64 {
        let containers = self.containers.as_ref().map_or(0, |lookup| lookup.error_count());
        containers + self.applications.as_ref().map_or(0, |lookup| lookup.error_count())
    }
}

fn look_up<T: Clone>(lookup: Option<&Lookup<T>>, workload: &Workload, id: &str) -> LookupState<T> {
    match lookup {
        Some(lookup) if workload.manager == Manager::Yarn && !id.is_empty() => lookup.get(id),
        _ => LookupState::Unavailable,
    }
}

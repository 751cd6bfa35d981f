//! Asks YARN's daemons for what a command line does not say: name, queue and granted vcores.

mod lookup;

use std::sync::Arc;
use std::time::Duration;

use lookup::Lookup;
use serde::Deserialize;

use crate::http;
use crate::http::{Client, Url};
use crate::model::{Manager, Workload};
use crate::spark::normalise_name;

const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_QUEUE_CHARS: usize = 253;

#[derive(Clone, Deserialize)]
pub struct ApplicationReply {
    app: Application,
}

#[derive(Clone, Deserialize)]
struct Application {
    name: String,
    queue: String,
}

#[derive(Clone, Deserialize)]
pub struct ContainerReply {
    container: Container,
}

#[derive(Clone, Deserialize)]
struct Container {
    /// Despite its name, what was granted. 0 when the NodeManager does not know.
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
    /// Call it inside the runtime. Each of several ResourceManagers is tried in turn, as only the active one answers.
    pub fn spawn(nodemanager: Option<Url>, resourcemanagers: Vec<Url>) -> Result<Self, http::Error> {
        if nodemanager.is_none() && resourcemanagers.is_empty() {
            return Ok(Self::default());
        }
        // A node's proxy is for the way out of the cluster, and YARN's daemons are inside it.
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
        if let Some(ApplicationReply { app }) = ask(&self.applications, workload, &workload.application_id).answer {
            let name = normalise_name(&app.name);
            if !name.is_empty() {
                workload.application_name = name;
            }
            workload.queue = app.queue.chars().take(MAX_QUEUE_CHARS).collect();
        }
        let granted = ask(&self.containers, workload, &workload.container).answer.map(|reply| reply.container.vcores);
        workload.request_cores = granted.filter(|&vcores| vcores > 0).map(f64::from).or(workload.request_cores);
    }

    /// Whether every question about this workload has been answered or has failed once. Ask before [`Self::complete`]:
    /// an answer may arrive between the two calls.
    pub fn is_settled(&self, workload: &Workload) -> bool {
        let application = ask(&self.applications, workload, &workload.application_id);
        let container = ask(&self.containers, workload, &workload.container);
        !application.pending && !container.pending
    }

    pub fn error_count(&self) -> u64 {
        let containers = self.containers.as_ref().map_or(0, |lookup| lookup.error_count());
        containers + self.applications.as_ref().map_or(0, |lookup| lookup.error_count())
    }
}

fn ask<T: Clone>(lookup: &Option<Arc<Lookup<T>>>, workload: &Workload, id: &str) -> lookup::Known<T> {
    match lookup {
        Some(lookup) if workload.manager == Manager::Yarn && !id.is_empty() => lookup.get(id),
        _ => lookup::Known::NOTHING,
    }
}

//! Lists, then watches, for ever.
//!
//! `kube::runtime::watcher` is not used because it says nothing when a quiet watch comes back, so
//! `pod_watch_up` could not recover, and because its errors quote the objects that they are about.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube::api::{ListParams, WatchParams};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::change::{Change, Position};
use super::failure::Failure;
use super::request::{Lines, fetch};
use super::store::Store;
use crate::http::Backoff;

const FIRST_RETRY: Duration = Duration::from_millis(500);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
/// About 4 MB of executor pods.
pub const PAGE_SIZE: u32 = 250;
/// The server sends a bookmark about once a minute. After a longer silence the connection may be
/// dead, and opening another tells.
const LONGEST_SILENCE: Duration = Duration::from_secs(75);
/// A watch that ends sooner than this did not work.
const STEADY: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Query {
    /// A core resource, in the plural.
    pub resource: &'static str,
    pub namespace: Option<String>,
    /// The selectors, and how to list.
    pub params: ListParams,
}

impl Query {
    pub fn endpoint(&self) -> kube::core::Request {
        kube::core::Request::new(match &self.namespace {
            Some(namespace) => format!("/api/v1/namespaces/{namespace}/{}", self.resource),
            None => format!("/api/v1/{}", self.resource),
        })
    }
}

/// The wanted fields of an API object.
pub trait Object: DeserializeOwned + Send + 'static {
    fn uid(&self) -> &str;
}

#[derive(Deserialize)]
pub struct Page<O> {
    metadata: Position,
    pub items: Option<Vec<O>>,
}

/// Keeps the returned store filled with what `keep` makes of each object, until the runtime ends.
pub fn spawn<O: Object, T: PartialEq + Send + Sync + 'static>(
    client: Client,
    query: Query,
    keep: impl Fn(O) -> Option<T> + Send + Sync + 'static,
) -> Arc<Store<T>> {
    let store = Arc::new(Store::new());
    let keep = Box::new(keep);
    let watch = ListWatch {
        client,
        query,
        keep,
        store: store.clone(),
        version: None,
        opened: None,
        announce_opening: true,
        last_advice: String::new(),
    };
    tokio::spawn(watch.run());
    store
}

struct ListWatch<O, T> {
    client: Client,
    query: Query,
    keep: Box<dyn Fn(O) -> Option<T> + Send + Sync>,
    store: Arc<Store<T>>,
    /// Where to watch from. `None` calls for a list.
    version: Option<String>,
    opened: Option<Instant>,
    announce_opening: bool,
    last_advice: String,
}

impl<O: Object, T: PartialEq> ListWatch<O, T> {
    async fn run(mut self) {
        let mut backoff = Backoff::new(FIRST_RETRY, SLOWEST_RETRY);
        let mut just_expired = false;
        loop {
            let outcome = self.follow().await;
            let steady = self.opened.take().is_some_and(|opened| opened.elapsed() >= STEADY);
            if steady {
                backoff = Backoff::new(FIRST_RETRY, SLOWEST_RETRY);
                just_expired = false;
                self.last_advice.clear();
            }
            let failure = match outcome {
                Ok(()) if steady => continue,
                Ok(()) => Failure::Dropped,
                Err(failure) => failure,
            };
            if !failure.can_resume() {
                self.version = None;
            }
            // An expiry is routine, unless the list that should have mended it did not.
            let routine = failure.is_expiry() && !just_expired;
            just_expired = failure.is_expiry();
            if !routine {
                self.report(&failure);
            }
            sleep(backoff.next_delay().max(failure.retry_after())).await;
        }
    }

    /// Counts every failure, and warns of each kind once in a row.
    fn report(&mut self, failure: &Failure) {
        let advice = failure.advice(self.query.resource);
        if advice == self.last_advice {
            tracing::debug!(detail = failure.detail(), "{advice}");
        } else {
            tracing::warn!(detail = failure.detail(), "{advice}");
            self.announce_opening = true;
            self.last_advice = advice;
        }
        self.store.mark_failed();
    }

    /// One watch, from opening to end, after a list if need be.
    async fn follow(&mut self) -> Result<(), Failure> {
        if self.version.is_none() {
            self.version = Some(self.list().await?);
        }
        let params = WatchParams {
            label_selector: self.query.params.label_selector.clone(),
            field_selector: self.query.params.field_selector.clone(),
            ..WatchParams::default()
        };
        let request = self.query.endpoint().watch(&params, self.version.as_deref().unwrap_or_default());
        let mut lines = Lines::open(&self.client, request, &self.store.clock).await?;
        self.opened = Some(Instant::now());
        self.store.mark_up();
        if std::mem::take(&mut self.announce_opening) {
            tracing::info!("watching {}", self.query.resource);
        }
        while let Some(line) = timeout(LONGEST_SILENCE, lines.next()).await.unwrap_or(Ok(None))? {
            if !line.trim_ascii().is_empty() {
                self.apply(&line)?;
            }
        }
        Ok(())
    }

    /// Swaps the store's contents only once every page is in, and returns the version listed.
    async fn list(&self) -> Result<String, Failure> {
        let mut params = self.query.params.clone();
        let mut listed = BTreeMap::new();
        loop {
            let page: Page<O> = fetch(&self.client, self.query.endpoint().list(&params), &self.store.clock).await?;
            for object in page.items.into_iter().flatten() {
                let uid = object.uid().to_owned();
                if let Some(kept) = (self.keep)(object) {
                    let kept = self.store.share(&uid, kept);
                    listed.insert(uid, kept);
                }
            }
            params.continue_token = page.metadata.r#continue.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                self.store.replace(listed);
                return Ok(page.metadata.resource_version);
            }
        }
    }

    fn apply(&mut self, line: &[u8]) -> Result<(), Failure> {
        let (change, version) = Change::<O>::parse(line)?;
        match change {
            Change::Put(object) => self.store.set(object.uid().to_owned(), (self.keep)(object)),
            Change::Deleted(object) => self.store.set(object.uid().to_owned(), None),
            Change::Bookmark => {}
        }
        self.version = Some(version);
        Ok(())
    }
}

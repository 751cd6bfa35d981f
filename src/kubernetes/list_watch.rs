//! Keeps a [`Store`] up to date: lists the objects, watches for changes, and starts again after any failure.
//!
//! `kube::runtime::watcher` does the same, but cannot be used for two reasons:
//!
//! - Its stream yields objects and errors, and nothing when a watch opens. After an outage on a node where no pod
//!   changes, nothing would say that the watch is back, and `pod_watch_up` would stay at 0.
//! - It reads through `kube`'s typed calls, which log the whole of a list that they cannot parse, and whose errors
//!   quote values. A pod's environment may hold secrets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::time::{Instant, sleep, timeout_at};

use super::change::Change;
use super::failure::WatchFailure;
use super::list::{ApiObject, ResourceQuery};
use super::request::{Lines, fetch_page};
use super::store::Store;
use crate::http::Backoff;

const FIRST_RETRY: Duration = Duration::from_millis(500);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
/// The server sends a bookmark about once a minute. After a longer silence the connection may be
/// dead, so a new one is opened.
const LONGEST_SILENCE: Duration = Duration::from_secs(75);
/// A new watch first sends the changes that were missed, and does not say when it has done so.
const CATCH_UP: Duration = Duration::from_secs(2);
/// A watch that ends sooner than this counts as failed, even if it ends without an error.
const SHORTEST_HEALTHY_WATCH: Duration = Duration::from_secs(5);

/// Keeps the returned store filled with what `keep` makes of each object, until it is stopped.
pub fn spawn<O: ApiObject, T: PartialEq + Send + Sync + 'static>(
    client: Client,
    query: ResourceQuery,
    keep: impl Fn(O) -> Option<T> + Send + Sync + 'static,
) -> Arc<Store<T>> {
    let store = Arc::new(Store::new());
    let keep = Box::new(keep);
    let watch = ListWatch {
        client,
        query,
        keep,
        store: store.clone(),
        resume_from: None,
        opened_at: None,
        log_next_opening: true,
        last_warning: None,
    };
    store.set_filler(tokio::spawn(watch.run()).abort_handle());
    store
}

struct ListWatch<O, T> {
    client: Client,
    query: ResourceQuery,
    keep: Box<dyn Fn(O) -> Option<T> + Send + Sync>,
    store: Arc<Store<T>>,
    /// The resource version to watch from. `None` means that a list must come first.
    resume_from: Option<String>,
    /// When the current watch opened, if it got that far.
    opened_at: Option<Instant>,
    /// True at first and after a warning, so that the log shows each recovery.
    log_next_opening: bool,
    last_warning: Option<String>,
}

impl<O: ApiObject, T: PartialEq> ListWatch<O, T> {
    async fn run(mut self) {
        let mut backoff = Backoff::new(FIRST_RETRY, SLOWEST_RETRY);
        let mut just_expired = false;
        loop {
            let outcome = self.watch_once().await;
            let was_healthy = self.opened_at.take().is_some_and(|at| at.elapsed() >= SHORTEST_HEALTHY_WATCH);
            if was_healthy {
                backoff = Backoff::new(FIRST_RETRY, SLOWEST_RETRY);
                just_expired = false;
                self.last_warning = None;
            }
            let failure = match outcome {
                Ok(()) if was_healthy => continue,
                Ok(()) => WatchFailure::Dropped,
                Err(failure) => failure,
            };
            if !failure.can_resume() {
                self.resume_from = None;
            }
            // One expiry is routine, and a new list cures it. Two in a row mean that something is wrong.
            let is_routine = failure.is_expiry() && !just_expired;
            just_expired = failure.is_expiry();
            if !is_routine {
                self.report(&failure);
            }
            sleep(backoff.next_delay().max(failure.retry_after())).await;
        }
    }

    /// Counts the failure. It is a warning unless it repeats the previous one.
    fn report(&mut self, failure: &WatchFailure) {
        let advice = failure.advice(self.query.resource);
        if self.last_warning.as_ref() == Some(&advice) {
            tracing::debug!(detail = failure.detail(), "{advice}");
        } else {
            tracing::warn!(detail = failure.detail(), "{advice}");
            self.log_next_opening = true;
            self.last_warning = Some(advice);
        }
        self.store.mark_failed();
    }

    /// Runs one watch to its end, after a list if there is no version to resume from.
    async fn watch_once(&mut self) -> Result<(), WatchFailure> {
        if self.resume_from.is_none() {
            self.resume_from = Some(self.list().await?);
        }
        let request = self.query.watch_request(self.resume_from.as_deref().unwrap_or_default());
        let mut lines = Lines::open(&self.client, request, &self.store.clock).await?;
        self.opened_at = Some(Instant::now());
        self.store.mark_up();
        if self.log_next_opening {
            tracing::info!("watching {}", self.query.resource);
            self.log_next_opening = false;
        }
        let caught_up_at = Instant::now() + CATCH_UP;
        let mut is_catching_up = true;
        loop {
            let deadline = if is_catching_up { caught_up_at } else { Instant::now() + LONGEST_SILENCE };
            match timeout_at(deadline, lines.next()).await {
                Ok(read) => match read? {
                    Some(line) if line.trim_ascii().is_empty() => {}
                    Some(line) => self.apply(&line)?,
                    None => return Ok(()),
                },
                Err(_) if is_catching_up => {}
                // A long silence ends the watch without an error, just as the server's closing it does.
                Err(_) => return Ok(()),
            }
            is_catching_up = Instant::now() < caught_up_at;
            if !is_catching_up {
                self.store.mark_current();
            }
        }
    }

    /// Swaps the store's contents only once every page is in, and returns the version listed.
    async fn list(&self) -> Result<String, WatchFailure> {
        let mut params = self.query.params.clone();
        let mut listed = BTreeMap::new();
        loop {
            let add = |object: O| {
                let uid = object.uid().to_owned();
                if let Some(kept) = (self.keep)(object) {
                    let kept = self.store.reuse_or_wrap(&uid, kept);
                    listed.insert(uid, kept);
                }
            };
            let page = fetch_page(&self.client, self.query.endpoint().list(&params), &self.store.clock, add).await?;
            params.continue_token = page.continue_token.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                self.store.replace(listed);
                return Ok(page.resource_version);
            }
        }
    }

    fn apply(&mut self, line: &[u8]) -> Result<(), WatchFailure> {
        let (change, version) = Change::<O>::parse(line)?;
        match change {
            Change::Put(object) => self.store.set(object.uid().to_owned(), (self.keep)(object)),
            Change::Deleted(object) => self.store.set(object.uid().to_owned(), None),
            Change::Bookmark => {}
        }
        self.resume_from = Some(version);
        Ok(())
    }
}

//! A cache of one REST collection, filled in the background.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use crate::http;
use crate::http::{Client, Url};

const MAX_ENTRIES: usize = 4096;
const FORGET_AFTER: Duration = Duration::from_secs(600);
const CONCURRENT_REQUESTS: usize = 8;
const FIRST_RETRY: Duration = Duration::from_secs(2);
const SLOWEST_RETRY: Duration = Duration::from_secs(300);

pub struct Known<T> {
    pub answer: Option<T>,
    /// The first attempt has not ended yet.
    pub pending: bool,
}

impl<T> Known<T> {
    pub const NOTHING: Self = Self { answer: None, pending: false };
}

/// Fetches only when asked, so nothing is retried for a container that has gone.
pub struct Lookup<T> {
    entries: Mutex<HashMap<String, Entry<T>>>,
    /// Holds each entry's id at most once.
    requests: mpsc::UnboundedSender<String>,
    errors: AtomicU64,
}

struct Entry<T> {
    answer: Option<T>,
    failures: u32,
    /// Absent while a request is under way, and once there is an answer.
    next_attempt: Option<Instant>,
    last_wanted: Instant,
}

impl<T: Clone + DeserializeOwned + Send + 'static> Lookup<T> {
    /// `None` when there is no server to ask.
    pub fn spawn(client: &Client, servers: Vec<Url>, collection: &'static str) -> Option<Arc<Self>> {
        if servers.is_empty() {
            return None;
        }
        let (lookup, mut requests) = Self::new();
        let source = Source { client: client.clone(), servers, collection, last_good: AtomicUsize::new(0) };
        let cache = Arc::downgrade(&lookup);
        tokio::spawn(async move {
            let (source, cache) = (&source, &cache);
            let fetch = |id: String| async move {
                let reply = source.fetch(&id).await;
                cache.upgrade().inspect(|cache| cache.record(&id, reply));
            };
            let ids = futures_util::stream::poll_fn(|context| requests.poll_recv(context));
            ids.for_each_concurrent(CONCURRENT_REQUESTS, fetch).await;
        });
        Some(lookup)
    }
}

impl<T: Clone> Lookup<T> {
    fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (requests, receiver) = mpsc::unbounded_channel();
        (Arc::new(Self { entries: Mutex::default(), requests, errors: AtomicU64::new(0) }), receiver)
    }

    pub fn get(&self, id: &str) -> Known<T> {
        self.get_at(id, Instant::now())
    }

    fn get_at(&self, id: &str, now: Instant) -> Known<T> {
        let mut entries = self.entries();
        if !entries.contains_key(id) {
            entries.retain(|_, entry| now - entry.last_wanted < FORGET_AFTER);
            if entries.len() < MAX_ENTRIES {
                entries.insert(
                    id.to_owned(),
                    Entry { answer: None, failures: 0, next_attempt: Some(now), last_wanted: now },
                );
            }
        }
        let Some(entry) = entries.get_mut(id) else { return Known::NOTHING };
        entry.last_wanted = now;
        if entry.next_attempt.take_if(|due| *due <= now).is_some() && self.requests.send(id.to_owned()).is_err() {
            // The runtime has stopped, so no answer will come.
            entry.failures += 1;
        }
        Known { answer: entry.answer.clone(), pending: entry.answer.is_none() && entry.failures == 0 }
    }

    fn record(&self, id: &str, reply: Result<T, String>) {
        let mut entries = self.entries();
        let Some(entry) = entries.get_mut(id) else { return };
        match reply {
            Ok(answer) => entry.answer = Some(answer),
            Err(error) => {
                self.errors.fetch_add(1, Relaxed);
                if entry.failures == 0 {
                    tracing::warn!(id, error, "YARN did not answer; retrying in the background");
                }
                let delay = FIRST_RETRY.saturating_mul(2_u32.saturating_pow(entry.failures)).min(SLOWEST_RETRY);
                entry.next_attempt = Some(Instant::now() + delay);
                entry.failures += 1;
            }
        }
    }

    pub fn error_count(&self) -> u64 {
        self.errors.load(Relaxed)
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<String, Entry<T>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Source {
    client: Client,
    servers: Vec<Url>,
    collection: &'static str,
    last_good: AtomicUsize,
}

impl Source {
    async fn fetch<T: DeserializeOwned>(&self, id: &str) -> Result<T, String> {
        let first = self.last_good.load(Relaxed);
        let mut errors = Vec::new();
        for index in (first..self.servers.len()).chain(0..first) {
            match self.fetch_from(&self.servers[index], id).await {
                Ok(answer) => {
                    self.last_good.store(index, Relaxed);
                    return Ok(answer);
                }
                Err(error) => errors.push(explain(&error)),
            }
        }
        Err(errors.join(". "))
    }

    async fn fetch_from<T: DeserializeOwned>(&self, server: &Url, id: &str) -> Result<T, http::Error> {
        self.client.get(&server.join(&format!("{}/{id}", self.collection))).await?.json()
    }
}

fn explain(error: &http::Error) -> String {
    match error {
        http::Error::Status { url, status } if status.is_redirection() => {
            format!("{url} answered {status}, as a standby does; list every ResourceManager, separated by commas")
        }
        http::Error::Status { url, status } if status.as_u16() == 401 => {
            format!("{url} answered {status}; Kerberos is not supported, so use a proxy that takes a password or none")
        }
        // The agent has no flags for a token or a CA file, which the usual remedies name.
        http::Error::Status { url, status } if status.as_u16() == 403 => {
            format!("{url} answered {status}; put user:password@ in the URL, for a user who may view applications")
        }
        http::Error::Certificate { url, reason } => {
            format!("no reply from {url}: {reason}; name its CA in $SSL_CERT_FILE, and use a host that it certifies")
        }
        error => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_fetched_once_and_retried_ever_more_slowly() {
        let (lookup, mut requests) = Lookup::<u8>::new();
        let mut is_requested_after = |seconds| {
            lookup.get_at("a", Instant::now() + Duration::from_secs(seconds));
            requests.try_recv().is_ok()
        };
        assert!(is_requested_after(0) && !is_requested_after(100) && lookup.get("a").pending);
        (0..40).for_each(|_| lookup.record("a", Err("down".into())));
        assert!(!lookup.get("a").pending && !is_requested_after(100) && is_requested_after(300));
        lookup.record("a", Ok(7));
        assert!(!is_requested_after(500));
        assert_eq!((lookup.get("a").answer, lookup.error_count()), (Some(7), 40));
    }

    #[test]
    fn the_cache_is_bounded_and_forgets_what_nobody_asks_for() {
        let (lookup, _requests) = Lookup::<u8>::new();
        let now = Instant::now();
        assert!((0..MAX_ENTRIES).all(|id| lookup.get_at(&id.to_string(), now).pending));
        assert!(!lookup.get_at("one too many", now).pending);
        assert!(lookup.get_at("later", now + FORGET_AFTER).pending);
        assert_eq!(lookup.entries().len(), 1);
    }
}

//! A cache of one REST collection, filled in the background.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use super::rest::RestCollection;
use crate::http::{Backoff, Client, Url};

const MAX_ENTRIES: usize = 4096;
const FORGET_AFTER: Duration = Duration::from_secs(600);
const CONCURRENT_REQUESTS: usize = 8;
const FIRST_RETRY: Duration = Duration::from_secs(2);
const SLOWEST_RETRY: Duration = Duration::from_secs(300);

/// What the cache knows about an id.
pub enum LookupState<T> {
    /// The first attempt has not ended yet.
    Pending,
    Answered(T),
    /// Every attempt so far has failed, or none can be made.
    Unavailable,
}

impl<T> LookupState<T> {
    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending)
    }

    pub fn answer(self) -> Option<T> {
        match self {
            Self::Answered(answer) => Some(answer),
            Self::Pending | Self::Unavailable => None,
        }
    }
}

/// Fetches only when asked, so nothing is retried for a container that has gone.
pub struct Lookup<T> {
    entries: Mutex<HashMap<String, CachedItem<T>>>,
    /// The ids that the background task is to fetch. Each is in the queue at most once.
    requests: mpsc::UnboundedSender<String>,
    errors: AtomicU64,
}

struct CachedItem<T> {
    answer: Option<T>,
    has_failed: bool,
    backoff: Backoff,
    /// Absent while a request is under way, and once there is an answer.
    next_attempt: Option<Instant>,
    last_wanted: Instant,
}

impl<T: Clone> CachedItem<T> {
    fn new(now: Instant) -> Self {
        let backoff = Backoff::new(FIRST_RETRY, SLOWEST_RETRY);
        Self { answer: None, has_failed: false, backoff, next_attempt: Some(now), last_wanted: now }
    }

    fn state(&self) -> LookupState<T> {
        match &self.answer {
            Some(answer) => LookupState::Answered(answer.clone()),
            None if self.has_failed => LookupState::Unavailable,
            None => LookupState::Pending,
        }
    }
}

impl<T: Clone + DeserializeOwned + Send + 'static> Lookup<T> {
    /// `None` when there is no server to ask.
    pub fn spawn(client: &Client, servers: Vec<Url>, path: &'static str) -> Option<Arc<Self>> {
        if servers.is_empty() {
            return None;
        }
        let (lookup, mut requests) = Self::new();
        let collection = RestCollection::new(client.clone(), servers, path);
        // The task's reference is weak, so that dropping the cache closes the queue and ends the task.
        let cache = Arc::downgrade(&lookup);
        tokio::spawn(async move {
            let (collection, cache) = (&collection, &cache);
            let fetch = |id: String| async move {
                let reply = collection.fetch(&id).await;
                if let Some(cache) = cache.upgrade() {
                    cache.record(&id, reply);
                }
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

    /// Never waits. It queues a request if the id is new or a retry is due.
    pub fn get(&self, id: &str) -> LookupState<T> {
        self.get_at(id, Instant::now())
    }

    fn get_at(&self, id: &str, now: Instant) -> LookupState<T> {
        let mut entries = self.entries();
        if !entries.contains_key(id) {
            entries.retain(|_, entry| now - entry.last_wanted < FORGET_AFTER);
            if entries.len() < MAX_ENTRIES {
                entries.insert(id.to_owned(), CachedItem::new(now));
            }
        }
        let Some(entry) = entries.get_mut(id) else { return LookupState::Unavailable };
        entry.last_wanted = now;
        if entry.next_attempt.is_some_and(|due| due <= now) {
            entry.next_attempt = None;
            if self.requests.send(id.to_owned()).is_err() {
                // The runtime has stopped, so no answer will come.
                entry.has_failed = true;
            }
        }
        entry.state()
    }

    fn record(&self, id: &str, reply: Result<T, String>) {
        let mut entries = self.entries();
        let Some(entry) = entries.get_mut(id) else { return };
        match reply {
            Ok(answer) => entry.answer = Some(answer),
            Err(error) => {
                self.errors.fetch_add(1, Relaxed);
                if !entry.has_failed {
                    tracing::warn!(id, error, "YARN did not answer; retrying in the background");
                }
                entry.has_failed = true;
                entry.next_attempt = Some(Instant::now() + entry.backoff.next_delay());
            }
        }
    }

    pub fn error_count(&self) -> u64 {
        self.errors.load(Relaxed)
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<String, CachedItem<T>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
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
        assert!(is_requested_after(0) && !is_requested_after(100) && lookup.get("a").is_pending());
        (0..40).for_each(|_| lookup.record("a", Err("down".into())));
        assert!(!lookup.get("a").is_pending() && !is_requested_after(100) && is_requested_after(300));
        lookup.record("a", Ok(7));
        assert!(!is_requested_after(500));
        assert_eq!((lookup.get("a").answer(), lookup.error_count()), (Some(7), 40));
    }

    #[test]
    fn the_cache_is_bounded_and_forgets_what_nobody_asks_for() {
        let (lookup, _requests) = Lookup::<u8>::new();
        let now = Instant::now();
        assert!((0..MAX_ENTRIES).all(|id| lookup.get_at(&id.to_string(), now).is_pending()));
        assert!(!lookup.get_at("one too many", now).is_pending());
        assert!(lookup.get_at("later", now + FORGET_AFTER).is_pending());
        assert_eq!(lookup.entries().len(), 1);
    }
}

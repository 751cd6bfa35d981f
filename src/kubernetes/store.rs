//! The objects that a watch has seen, and the watch's health, for other threads to read.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio::task::AbortHandle;

use super::clock::ServerClock;
use crate::host;

pub struct Store<T> {
    pub clock: ServerClock,
    contents: Mutex<StoredObjects<T>>,
    /// The server's Unix time at which the objects were last known to be current.
    current_at: Mutex<Option<f64>>,
    up: AtomicBool,
    /// Whether a list has ever been completed.
    synced: AtomicBool,
    errors: AtomicU64,
    /// The task that lists and watches.
    filler: OnceLock<AbortHandle>,
}

struct StoredObjects<T> {
    by_uid: BTreeMap<String, Arc<T>>,
    /// Built when it is asked for, so that a burst of changes costs one copy.
    view: Option<Arc<Vec<Arc<T>>>>,
}

impl<T: PartialEq> Store<T> {
    pub fn new() -> Self {
        Self {
            clock: ServerClock::default(),
            contents: Mutex::new(StoredObjects { by_uid: BTreeMap::new(), view: None }),
            current_at: Mutex::new(None),
            up: AtomicBool::new(false),
            synced: AtomicBool::new(false),
            errors: AtomicU64::new(0),
            filler: OnceLock::new(),
        }
    }

    pub fn set_filler(&self, task: AbortHandle) {
        self.filler.get_or_init(|| task);
    }

    /// Ends the watch and closes its connection.
    pub fn stop_filling(&self) {
        if let Some(task) = self.filler.get() {
            task.abort();
        }
    }

    fn lock(&self) -> MutexGuard<'_, StoredObjects<T>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same `Arc` until something changes.
    pub fn objects(&self) -> Arc<Vec<Arc<T>>> {
        let StoredObjects { by_uid, view } = &mut *self.lock();
        view.get_or_insert_with(|| Arc::new(by_uid.values().cloned().collect())).clone()
    }

    /// Reuses the stored object if it is equal, so that a second list does not double the memory.
    pub fn reuse_or_wrap(&self, uid: &str, object: T) -> Arc<T> {
        match self.lock().by_uid.get(uid) {
            Some(stored) if **stored == object => Arc::clone(stored),
            _ => Arc::new(object),
        }
    }

    /// Takes the result of a complete list.
    pub fn replace(&self, by_uid: BTreeMap<String, Arc<T>>) {
        let mut contents = self.lock();
        if contents.by_uid != by_uid {
            *contents = StoredObjects { by_uid, view: None };
        }
        // After a later list, readers get until the watch has caught up to see which objects went in the meantime.
        if !self.has_synced() {
            self.mark_current();
        }
        self.synced.store(true, SeqCst);
    }

    /// `None` removes the object.
    pub fn set(&self, uid: String, object: Option<T>) {
        let mut contents = self.lock();
        if contents.by_uid.get(&uid).map(Arc::as_ref) != object.as_ref() {
            match object {
                Some(object) => contents.by_uid.insert(uid, Arc::new(object)),
                None => contents.by_uid.remove(&uid),
            };
            contents.view = None;
        }
    }

    pub fn mark_current(&self) {
        let unix_seconds = self.clock.now().unwrap_or_else(host::unix_time);
        *self.current_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(unix_seconds);
    }

    pub fn current_at(&self) -> Option<f64> {
        *self.current_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn mark_up(&self) {
        self.up.store(true, SeqCst);
    }

    pub fn mark_failed(&self) {
        self.errors.fetch_add(1, SeqCst);
        self.up.store(false, SeqCst);
    }

    pub fn is_up(&self) -> bool {
        self.up.load(SeqCst)
    }

    pub fn has_synced(&self) -> bool {
        self.synced.load(SeqCst)
    }

    pub fn error_count(&self) -> u64 {
        self.errors.load(SeqCst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_view_changes_only_with_the_contents() {
        let store = Store::new();
        store.set("a".to_owned(), Some(1));
        let before = store.objects();
        store.set("a".to_owned(), Some(1));
        store.set("unknown".to_owned(), None);
        store.replace([("a".to_owned(), store.reuse_or_wrap("a", 1))].into());
        assert!(Arc::ptr_eq(&before, &store.objects()));

        store.replace([("b".to_owned(), store.reuse_or_wrap("b", 2))].into());
        assert_eq!(*store.objects(), [Arc::new(2)]);
        store.set("b".to_owned(), None);
        assert!(store.objects().is_empty());
    }
}

//! Bounds what clients can hold: descriptors, time and unsent responses.
//!
//! A full server that refused newcomers could be kept full by idle clients. This one closes an old connection instead.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use hyper::body::Bytes;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

use super::pages::Page;

/// How long a connection is safe from being closed to make room, once it has opened or made progress.
const GRACE: Duration = Duration::from_secs(1);
const ROOM_CHECK_INTERVAL: Duration = Duration::from_millis(10);
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// However large they are, this many pages may be on their way, so that a pair of Prometheus servers always fits.
const MIN_UNSENT_PAGES: usize = 2;

#[derive(Clone)]
enum Phase {
    /// The TLS handshake and the first request's head.
    Opening,
    Answering,
    Sending(Page),
    Idle,
    Evicted,
}

impl Phase {
    fn time_limit(&self) -> Duration {
        Duration::from_secs(match self {
            Self::Opening => 10,
            Self::Answering | Self::Sending(_) => 30,
            // Longer than the usual scrape intervals, and equal to none of them.
            Self::Idle => 75,
            Self::Evicted => 0,
        })
    }
}

/// One open connection.
pub struct Connection {
    peer: IpAddr,
    /// Shared by a peer's connections, so that together they take one place in a queue.
    pub peer_turn: Arc<tokio::sync::Mutex<()>>,
    phase: watch::Sender<(Phase, Instant)>,
}

impl Connection {
    pub fn begin_request(&self) {
        self.enter(Phase::Answering);
    }

    /// Completes when the connection has overstayed or has to make room.
    pub async fn expired(&self) {
        let mut phase = self.phase.subscribe();
        loop {
            let deadline = match &*phase.borrow_and_update() {
                (Phase::Evicted, _) => return,
                (phase, since) => *since + phase.time_limit(),
            };
            if timeout_at(deadline, phase.changed()).await.is_err() {
                return;
            }
        }
    }

    fn enter(&self, next: Phase) {
        if !matches!(self.phase.borrow().0, Phase::Evicted) {
            self.phase.send_replace((next, Instant::now()));
        }
    }

    fn phase_age(&self) -> Duration {
        self.phase.borrow().1.elapsed()
    }

    fn unsent(&self) -> Option<Page> {
        match &self.phase.borrow().0 {
            Phase::Sending(page) => Some(page.clone()),
            _ => None,
        }
    }
}

/// A response body that tells its connection when hyper has written it out.
struct Outgoing {
    page: Page,
    connection: Arc<Connection>,
}

impl AsRef<[u8]> for Outgoing {
    fn as_ref(&self) -> &[u8] {
        &self.page
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        if self.connection.unsent().is_some_and(|page| Arc::ptr_eq(&page, &self.page)) {
            self.connection.enter(Phase::Idle);
        }
    }
}

/// The open connections of one listener.
pub struct Connections {
    capacity: usize,
    open: Mutex<Vec<Weak<Connection>>>,
}

impl Connections {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, open: Mutex::default() }
    }

    /// Waits for room, making it if need be. Later clients wait in the kernel's backlog meanwhile.
    pub async fn admit(&self, peer: IpAddr) -> Arc<Connection> {
        while self.list().len() >= self.capacity {
            self.evict_stalest();
            // An evicted connection closes as soon as its task has had a turn.
            tokio::task::yield_now().await;
            if self.list().len() >= self.capacity {
                sleep(ROOM_CHECK_INTERVAL).await;
            }
        }
        let sibling = self.list().into_iter().find(|other| other.peer == peer);
        let connection = Arc::new(Connection {
            peer,
            peer_turn: sibling.map(|sibling| sibling.peer_turn.clone()).unwrap_or_default(),
            phase: watch::Sender::new((Phase::Opening, Instant::now())),
        });
        self.lock().push(Arc::downgrade(&connection));
        connection
    }

    /// Turns a page into a response body, dropping the slowest readers if too much is now waiting to be sent.
    pub fn send(&self, connection: Arc<Connection>, page: Page) -> Bytes {
        connection.enter(Phase::Sending(page.clone()));
        self.shed_unsent();
        Bytes::from_owner(Outgoing { page, connection })
    }

    /// The peer with the most connections loses the one that has gone longest without progress.
    fn evict_stalest(&self) {
        let open = self.list();
        let stalest = open.iter().max_by_key(|it| (Arc::strong_count(&it.peer_turn), it.phase_age()));
        if let Some(connection) = stalest.filter(|it| it.phase_age() >= GRACE) {
            tracing::debug!(peer = %connection.peer, "closing a connection to make room");
            connection.enter(Phase::Evicted);
        }
    }

    fn shed_unsent(&self) {
        let mut readers: HashMap<_, (usize, Vec<Arc<Connection>>)> = HashMap::new();
        for connection in self.list() {
            if let Some(page) = connection.unsent() {
                readers.entry(Arc::as_ptr(&page)).or_insert((page.len(), Vec::new())).1.push(connection);
            }
        }
        let mut pages: Vec<_> = readers.into_values().collect();
        // Bytes times age: a compressed scrape that has only just begun goes last.
        pages.sort_by_cached_key(|(bytes, readers)| *bytes as u128 * readers[0].phase_age().as_micros());
        let mut kept_bytes = 0;
        for (rank, (bytes, readers)) in pages.into_iter().enumerate() {
            kept_bytes += bytes;
            if rank >= MIN_UNSENT_PAGES && kept_bytes > MAX_UNSENT_BYTES {
                readers.iter().for_each(|reader| reader.enter(Phase::Evicted));
            }
        }
    }

    fn list(&self) -> Vec<Arc<Connection>> {
        let mut open = self.lock();
        open.retain(|connection| connection.strong_count() > 0);
        open.iter().filter_map(Weak::upgrade).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Weak<Connection>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const SCRAPER: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(192, 0, 2, 1));
    const CROWD: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(192, 0, 2, 2));

    fn is_evicted(connection: &Connection) -> bool {
        matches!(connection.phase.borrow().0, Phase::Evicted)
    }

    fn age(connection: &Connection, seconds: u64) {
        connection.phase.send_modify(|(_, since)| *since -= Duration::from_secs(seconds));
    }

    #[tokio::test]
    async fn the_most_crowded_peer_loses_its_stalest_connection() {
        let connections = Connections::new(3);
        let mut open = Vec::new();
        for (peer, seconds) in [(SCRAPER, 9), (CROWD, 2), (CROWD, 5)] {
            open.push(connections.admit(peer).await);
            age(open.last().unwrap(), seconds);
        }
        assert!(connections.admit(CROWD).now_or_never().is_none(), "no room until one has closed");
        assert_eq!(open.iter().map(|it| is_evicted(it)).collect::<Vec<_>>(), [false, false, true]);
        open.pop();
        assert!(connections.admit(CROWD).now_or_never().is_some());
    }

    #[tokio::test]
    async fn a_connection_expires_when_its_phase_has_lasted_too_long() {
        let connection = Connections::new(1).admit(SCRAPER).await;
        connection.begin_request();
        assert!(connection.expired().now_or_never().is_none());
        age(&connection, 31);
        tokio::time::timeout(Duration::from_secs(20), connection.expired()).await.unwrap();
    }

    #[tokio::test]
    async fn the_slowest_reader_goes_when_too_much_is_unsent() {
        let connections = Connections::new(9);
        let shared = Arc::new(vec![0; 3 << 20]);
        let pages = [Arc::new(vec![0; 3 << 20]), shared.clone(), shared.clone(), shared, Arc::new(vec![0; 3 << 20])];
        let mut sending = Vec::new();
        for (page, seconds) in pages.into_iter().zip([20, 1, 1, 1, 0]) {
            assert!(!sending.iter().any(|(it, _): &(Arc<Connection>, _)| is_evicted(it)), "a shared page counts once");
            let connection = connections.admit(CROWD).await;
            let body = connections.send(connection.clone(), page);
            age(&connection, seconds);
            sending.push((connection, body));
        }
        let evicted: Vec<_> = sending.iter().map(|(it, _)| is_evicted(it)).collect();
        assert_eq!(evicted, [true, false, false, false, false]);
    }
}

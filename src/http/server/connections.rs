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

use super::pages::SharedBody;

/// How long a connection is safe from being closed to make room, once it has opened or made progress.
const EVICTION_GRACE: Duration = Duration::from_secs(1);
const ROOM_CHECK_INTERVAL: Duration = Duration::from_millis(10);
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// However large they are, this many pages may be on their way, so that a pair of Prometheus servers always fits.
const MIN_UNSENT_PAGES: usize = 2;

#[derive(Clone)]
enum ConnectionPhase {
    /// The TLS handshake and the first request's head.
    Opening,
    Answering,
    Sending(SharedBody),
    Idle,
    /// Chosen to be closed, to make room for others. No phase follows.
    Evicted,
}

impl ConnectionPhase {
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

struct TimedPhase {
    phase: ConnectionPhase,
    since: Instant,
}

impl TimedPhase {
    fn begin(phase: ConnectionPhase) -> Self {
        Self { phase, since: Instant::now() }
    }
}

/// One open connection.
pub struct Connection {
    peer: IpAddr,
    /// A lock that all of a peer's connections share, so that the peer has one password checked at a time.
    pub peer_turn: Arc<tokio::sync::Mutex<()>>,
    current: watch::Sender<TimedPhase>,
}

impl Connection {
    pub fn begin_request(&self) {
        self.enter(ConnectionPhase::Answering);
    }

    /// Completes when the connection has been in one phase for too long, or has been evicted.
    pub async fn expired(&self) {
        let mut changes = self.current.subscribe();
        loop {
            let deadline = match &*changes.borrow_and_update() {
                TimedPhase { phase: ConnectionPhase::Evicted, .. } => return,
                TimedPhase { phase, since } => *since + phase.time_limit(),
            };
            if timeout_at(deadline, changes.changed()).await.is_err() {
                return;
            }
        }
    }

    fn enter(&self, next: ConnectionPhase) {
        if !matches!(self.current.borrow().phase, ConnectionPhase::Evicted) {
            self.current.send_replace(TimedPhase::begin(next));
        }
    }

    /// Each of them holds one reference to `peer_turn`.
    fn connections_of_peer(&self) -> usize {
        Arc::strong_count(&self.peer_turn)
    }

    fn phase_age(&self) -> Duration {
        self.current.borrow().since.elapsed()
    }

    fn unsent(&self) -> Option<SharedBody> {
        match &self.current.borrow().phase {
            ConnectionPhase::Sending(page) => Some(page.clone()),
            _ => None,
        }
    }
}

/// A response body that tells its connection when hyper has written it out.
struct OutgoingBody {
    page: SharedBody,
    connection: Arc<Connection>,
}

impl AsRef<[u8]> for OutgoingBody {
    fn as_ref(&self) -> &[u8] {
        &self.page
    }
}

impl Drop for OutgoingBody {
    fn drop(&mut self) {
        if self.connection.unsent().is_some_and(|page| Arc::ptr_eq(&page, &self.page)) {
            self.connection.enter(ConnectionPhase::Idle);
        }
    }
}

/// A response body that is held in memory for connections that have not read all of it.
struct UnsentBody {
    bytes: usize,
    /// Never empty.
    readers: Vec<Arc<Connection>>,
}

impl UnsentBody {
    /// Size times age. The highest is dropped first, which spares a compressed scrape that has only just begun.
    fn byte_microseconds(&self) -> u128 {
        self.bytes as u128 * self.readers[0].phase_age().as_micros()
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
            current: watch::Sender::new(TimedPhase::begin(ConnectionPhase::Opening)),
        });
        self.lock().push(Arc::downgrade(&connection));
        connection
    }

    /// Turns a page into a response body, dropping the slowest readers if too much is now waiting to be sent.
    pub fn send(&self, connection: Arc<Connection>, page: SharedBody) -> Bytes {
        connection.enter(ConnectionPhase::Sending(page.clone()));
        self.evict_slow_readers();
        Bytes::from_owner(OutgoingBody { page, connection })
    }

    /// The peer with the most connections loses the one that has gone longest without progress.
    fn evict_stalest(&self) {
        let open = self.list();
        let stalest = open.iter().max_by_key(|connection| (connection.connections_of_peer(), connection.phase_age()));
        if let Some(connection) = stalest.filter(|connection| connection.phase_age() >= EVICTION_GRACE) {
            tracing::debug!(peer = %connection.peer, "closing a connection to make room");
            connection.enter(ConnectionPhase::Evicted);
        }
    }

    /// Closes connections until the bodies that are still being sent fit in [`MAX_UNSENT_BYTES`].
    fn evict_slow_readers(&self) {
        let mut bodies = self.unsent_bodies();
        bodies.sort_by_cached_key(UnsentBody::byte_microseconds);
        let mut total_bytes = 0;
        for (rank, body) in bodies.into_iter().enumerate() {
            total_bytes += body.bytes;
            if rank >= MIN_UNSENT_PAGES && total_bytes > MAX_UNSENT_BYTES {
                for reader in body.readers {
                    reader.enter(ConnectionPhase::Evicted);
                }
            }
        }
    }

    /// A body that several connections share is in memory once, so it is listed once.
    fn unsent_bodies(&self) -> Vec<UnsentBody> {
        let mut by_address = HashMap::new();
        for connection in self.list() {
            if let Some(body) = connection.unsent() {
                let unsent = UnsentBody { bytes: body.len(), readers: Vec::new() };
                by_address.entry(Arc::as_ptr(&body)).or_insert(unsent).readers.push(connection);
            }
        }
        by_address.into_values().collect()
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
        matches!(connection.current.borrow().phase, ConnectionPhase::Evicted)
    }

    fn age(connection: &Connection, seconds: u64) {
        connection.current.send_modify(|current| current.since -= Duration::from_secs(seconds));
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
        assert_eq!(open.iter().map(|connection| is_evicted(connection)).collect::<Vec<_>>(), [false, false, true]);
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
            assert!(
                !sending.iter().any(|(connection, _): &(Arc<Connection>, _)| is_evicted(connection)),
                "a shared page counts once"
            );
            let connection = connections.admit(CROWD).await;
            let body = connections.send(connection.clone(), page);
            age(&connection, seconds);
            sending.push((connection, body));
        }
        let evicted: Vec<_> = sending.iter().map(|(connection, _)| is_evicted(connection)).collect();
        assert_eq!(evicted, [true, false, false, false, false]);
    }
}

//! Basic authentication against bcrypt hashes.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::ensure;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::header::HeaderValue;
use ring::digest::{SHA256, digest};
use tokio::sync::{Semaphore, oneshot};

const MAX_VERDICTS: usize = 256;

/// bcrypt is slow on purpose, so only one hash is computed at a time.
static HASHER: Semaphore = Semaphore::const_new(1);

#[derive(Default)]
pub struct Users {
    hashes: BTreeMap<String, String>,
    verdicts: Mutex<Verdicts>,
}

/// Digests of credentials already checked. Kept apart, so that wrong guesses cannot push out a scraper's.
#[derive(Default)]
struct Verdicts {
    right: HashSet<Vec<u8>>,
    wrong: HashSet<Vec<u8>>,
}

impl Users {
    pub fn new(hashes: BTreeMap<String, String>) -> anyhow::Result<Self> {
        for (user, hash) in &hashes {
            ensure!(!user.contains(':'), "a user name cannot contain a colon; write each entry as `NAME: HASH`");
            let valid = hash.parse::<bcrypt::HashParts>().is_ok_and(|parts| (4..=31).contains(&parts.get_cost()));
            ensure!(valid, "the password of {user:?} is not a bcrypt hash; make one with `htpasswd -nBC 10 NAME`");
        }
        Ok(Self { hashes, verdicts: Mutex::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// Whether a request with this `Authorization` header may go on. Holding `peer_turn` while waiting for the hasher
    /// keeps one peer's many guesses from queueing ahead of everyone else.
    pub async fn admit(&self, authorization: Option<&HeaderValue>, peer_turn: &tokio::sync::Mutex<()>) -> bool {
        let Some(decoy) = self.hashes.values().next() else { return true };
        let Some(credentials) = authorization.and_then(basic_credentials) else { return false };
        let Some(colon) = credentials.iter().position(|&byte| byte == b':') else { return false };
        let key = digest(&SHA256, &credentials).as_ref().to_vec();
        if let Some(verdict) = self.recall(&key) {
            return verdict;
        }
        let _turn = peer_turn.lock().await;
        let Ok(permit) = HASHER.acquire().await else { return false };
        if let Some(verdict) = self.recall(&key) {
            return verdict;
        }
        let known = str::from_utf8(&credentials[..colon]).ok().and_then(|user| self.hashes.get(user));
        // An unknown user costs a hash too, so that timing does not tell which users exist.
        let hash = known.unwrap_or(decoy).clone();
        // Not `spawn_blocking`, which would make the exit wait. The permit travels with the work, which goes on even
        // if this connection is closed.
        let (done, hashed) = oneshot::channel();
        let hash_it = move || _ = done.send((bcrypt::verify(&credentials[colon + 1..], &hash), permit));
        if let Err(error) = std::thread::Builder::new().name("bcrypt".into()).spawn(hash_it) {
            tracing::warn!(%error, "cannot check a password");
        }
        let Ok((matches, _permit)) = hashed.await else { return false };
        let verdict = matches.unwrap_or(false) && known.is_some();
        self.remember(key, verdict);
        verdict
    }

    fn recall(&self, key: &[u8]) -> Option<bool> {
        let verdicts = self.verdicts();
        let right = verdicts.right.contains(key);
        (right || verdicts.wrong.contains(key)).then_some(right)
    }

    fn remember(&self, key: Vec<u8>, verdict: bool) {
        let mut verdicts = self.verdicts();
        let keys = if verdict { &mut verdicts.right } else { &mut verdicts.wrong };
        if keys.len() >= MAX_VERDICTS {
            keys.clear();
        }
        keys.insert(key);
    }

    fn verdicts(&self) -> MutexGuard<'_, Verdicts> {
        self.verdicts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn basic_credentials(header: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = header.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("basic").then(|| STANDARD.decode(encoded.trim()).ok())?
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn header(credentials: &str) -> HeaderValue {
        format!("Basic {}", STANDARD.encode(credentials)).parse().unwrap()
    }

    #[tokio::test]
    async fn a_known_password_needs_no_hash_however_many_guesses_came_since() {
        let hash = bcrypt::hash_with_salt("pass:word", 4, [7; 16]).unwrap().to_string();
        let users = Users::new([("prometheus".to_owned(), hash)].into()).unwrap();
        let turn = tokio::sync::Mutex::new(());
        assert!(users.admit(Some(&header("prometheus:pass:word")), &turn).await);
        for wrong in ["prometheus:pass", "nobody:pass:word", "prometheus", ":"] {
            assert!(!users.admit(Some(&header(wrong)), &turn).await, "{wrong}");
        }
        (0..1000_u32).for_each(|guess| users.remember(guess.to_le_bytes().to_vec(), false));
        assert!(users.verdicts().wrong.len() <= MAX_VERDICTS);

        let _busy = turn.lock().await;
        assert_eq!(users.admit(Some(&header("prometheus:pass:word")), &turn).now_or_never(), Some(true));
    }
}

//! The Kubernetes API server: a client, and watches that keep trimmed objects in memory.

mod amounts;
pub mod change;
pub mod client;
pub mod clock;
pub mod event_watch;
mod executor_watches;
mod failure;
mod list;
mod list_body;
mod list_watch;
pub mod pod_json;
mod pod_watch;
mod policy_watch;
mod proxy;
pub mod request;
mod store;
mod timestamp;
mod user_config;

pub use client::connect;
pub use event_watch::EventWatch;
pub use executor_watches::{ExecutorWatches, NamespaceExecutors};
pub use pod_watch::{PodSelection, PodWatch};
pub use policy_watch::{NamespaceBounds, PolicyWatch};
pub use user_config::connect_as_user;

pub fn is_namespace_name(text: &str) -> bool {
    (1..=63).contains(&text.len()) && text.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

pub fn is_object_name(text: &str) -> bool {
    let is_word = |word: &str| is_namespace_name(word) && !word.starts_with('-') && !word.ends_with('-');
    text.len() <= 253 && text.split('.').all(is_word)
}

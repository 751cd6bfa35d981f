//! What each stage of admission answers when it refuses a pod.

use crate::check::finding::Code;
use crate::check::pod::Amount;
use crate::check::source::InputPlace;

/// One reason for which the API server refuses a pod.
pub struct PodRefusal {
    pub code: Code,
    pub resource: String,
    pub message: String,
    /// Where the value to blame was written.
    pub place: Option<InputPlace>,
    /// What to do when no Spark setting helps.
    pub fallback_fix: String,
}

impl PodRefusal {
    pub fn new(code: Code, resource: &str, blamed: &Amount, message: String, fallback_fix: String) -> Self {
        Self { code, resource: resource.to_owned(), message, place: blamed.source.place.clone(), fallback_fix }
    }
}

//! Drives the real programs. Whatever a test creates is removed when its handle is dropped.

pub mod discovery;
pub mod helm;
pub mod image;
pub mod monitoring;

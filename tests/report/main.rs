//! `throttlescope report`, run as a user runs it.

mod browser;
mod formats;
mod prometheus;
mod reading;
#[path = "../support/released.rs"]
mod released;
mod replies;
mod support;
mod verdicts;

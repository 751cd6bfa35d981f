//! `throttlescope report`, run as a user runs it.

mod browser;
mod databricks;
mod formats;
mod history_server;
mod listing;
mod prometheus;
mod queries;
#[path = "../support/query_log.rs"]
mod query_log;
mod reading;
#[path = "../support/released.rs"]
mod released;
mod replies;
#[path = "../support/prometheus.rs"]
#[allow(dead_code, reason = "these tests query through `report` alone")]
mod server;
#[path = "../support/shell.rs"]
#[allow(dead_code, reason = "only the History Server is started and watched")]
mod shell;
mod stages;
mod streaming;
mod support;
mod verdicts;

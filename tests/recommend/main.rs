//! `recommend` on a real Prometheus, which holds what the real agent makes of a made-up month.
//! `tests/deploy/spark/advice.rs` follows its proposals with real Spark.

mod admission;
#[path = "../support/browser.rs"]
mod browser;
mod caution;
#[path = "../support/fleet.rs"]
#[allow(dead_code, reason = "outages and rollouts are for the rules' tests")]
mod fleet;
mod forecast;
mod formats;
mod identity;
mod jobs;
mod manifests;
mod policies;
#[path = "../support/query_log.rs"]
mod query_log;
mod savings;
mod scene;
#[path = "../support/mod.rs"]
mod support;

use support::prometheus;

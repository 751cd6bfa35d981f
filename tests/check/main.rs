//! `throttlescope check`, run as a user runs it.

mod bad_input;
mod dry_run;
mod files;
mod lab;
mod live;
mod run;
mod scenario;
mod seeded;
mod spark_submit;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

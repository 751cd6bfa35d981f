//! `--output policy`: what it says, and what the lab's API server does with it.

mod api_server;
mod entries;
mod matching;
mod refusals;

use serde_json::{Value, json};

use crate::fleet::Phase::Busy;
use crate::fleet::{Container, executor};
use crate::scene::{Scene, nightly, throttled};

/// The lab's version of the API.
const FLAGS: [&str; 2] = ["--output=policy", "--policy-api=v1beta1"];

fn policy(scene: &Scene, policies: &[Value], flags: &[&str]) -> String {
    scene.under(policies, &[&FLAGS, flags].concat())
}

/// Three throttled runs of a job, which has a request and a limit of 1 and is advised a limit of 2.
fn slow(job: (&str, &str), fields: Value) -> Vec<Container> {
    let runs = nightly(job, 0..3, |start| vec![throttled(start)]);
    runs.into_iter().map(|each| each.with(fields.clone())).collect()
}

/// The same job's executor, once the policy has raised its limit.
fn raised(start: i64) -> Container {
    let fields =
        json!({"executor_cores": 2, "declared_limit": "policy", "original_limit_cores": 1, "declared_limit_cores": 2});
    executor(start, &[Busy(50, 2)]).limited_to(2).with(fields)
}

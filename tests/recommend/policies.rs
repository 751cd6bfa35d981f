//! Proposals stay within LimitRanges and quotas that come from files. The lab's test takes them from a cluster.

use serde_json::{Value, json};

use crate::fleet::Fleet;
use crate::scene::{Scene, job, limit_range, nightly, proposed, quota, throttled};
use crate::support::results::refusal;

fn under(scene: &Scene, policies: &[Value]) -> Value {
    serde_json::from_str(&scene.under(policies, &["--output=json"])).unwrap()
}

#[test]
#[ignore = "needs prometheus"]
fn todays_policies_replace_those_that_the_agent_saw() {
    let policies = [
        limit_range("ml", json!({"type": "Container", "min": {"cpu": "4"}})),
        limit_range("tight", json!({"type": "Container", "max": {"cpu": "1800m"}, "default": {"cpu": "1"}})),
    ];
    let result = under(&Scene::usual(), &policies);
    assert_eq!(proposed(job(&result, "ml", "idle")), [Some(4.0), Some(8.0)]);
    assert_eq!(proposed(job(&result, "tight", "capped")), [Some(1.0), Some(1.8)]);
    assert_eq!(proposed(job(&result, "etl", "load")), [Some(1.0), Some(2.0)]);
}

#[test]
#[ignore = "needs prometheus"]
fn a_file_about_other_namespaces_leaves_the_bounds_that_the_agent_saw() {
    let result = under(&Scene::usual(), &[limit_range("ml", json!({"type": "Container", "min": {"cpu": "4"}}))]);
    assert_eq!(proposed(job(&result, "tight", "capped")), [Some(1.0), Some(1.5)]);
}

#[test]
#[ignore = "needs prometheus"]
fn a_quota_is_shared_among_the_executors_and_a_refused_job_gets_no_proposal() {
    let fleet = Fleet::new(nightly(("etl", "a"), 0..3, |start| vec![throttled(start), throttled(start)]));
    let scene = Scene::of(&fleet, fleet.end());
    let quota = |cores: &str| quota("etl", json!({"limits.cpu": cores}));
    assert_eq!(proposed(&under(&scene, &[quota("3")])["jobs"][0]), [Some(1.0), Some(1.5)]);

    let at_the_most = &under(&scene, &[quota("2")])["jobs"][0];
    assert_eq!((proposed(at_the_most), &at_the_most["status"]), ([Some(1.0), Some(1.0)], &json!("change")));
    assert!(at_the_most["notes"].to_string().contains("quota"), "{at_the_most}");

    let refused =
        &under(&scene, &[limit_range("etl", json!({"type": "Container", "max": {"cpu": "500m"}}))])["jobs"][0];
    assert_eq!(proposed(refused), [Some(1.0), Some(1.0)]);
    assert!(refused["notes"].to_string().contains("Nothing is proposed"), "{refused}");
}

#[test]
#[ignore = "needs prometheus"]
fn a_bad_file_of_policies_is_named() {
    let file = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
    std::fs::write(&file, limit_range("etl", json!({"type": "Container", "max": {"cpu": "two"}})).to_string()).unwrap();
    let path = file.path().to_str().unwrap();
    let error = refusal(&mut Scene::usual().command("recommend", &["--policies", path]));
    assert!(error.contains(path) && error.contains("two"), "{error}");
}

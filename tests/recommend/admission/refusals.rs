//! The policy never gets a pod refused: seeded jobs, LimitRanges and quotas, against the API server's dry run.

use fastrand::Rng;
use serde_json::{Value, json};

use super::api_server::{AppliedPolicy, dry_run, limits, pod};
use super::{policy, slow};
use crate::fleet::Fleet;
use crate::scene::{Scene, limit_range, list, quota};
use crate::support::lab::{Namespace, cluster};
use crate::support::shell::{Run, eventually};

const SEED: u64 = 20_260_301;
const NAMESPACES: usize = 30;
const JOBS: [&str; 4] = ["alpha", "bravo", "charlie", "delta"];

fn cpu(millicores: u32) -> Value {
    json!({"cpu": format!("{millicores}m")})
}

/// Up to two LimitRanges and a quota, with bounds near what the jobs have and are advised.
fn any_policies(random: &mut Rng, namespace: &str) -> Vec<Value> {
    let mut policies = Vec::new();
    for name in ["first", "second"].into_iter().take(random.usize(0..=2)) {
        let mut bounds = json!({"type": if random.u8(0..5) == 0 { "Pod" } else { "Container" }});
        for (bound, least, step) in [("max", 2000, 250), ("maxLimitRequestRatio", 1700, 100), ("min", 10, 5)] {
            if random.bool() {
                bounds[bound] = cpu(least + step * random.u32(0..12));
            }
        }
        let mut range = limit_range(namespace, bounds);
        range["metadata"]["name"] = json!(name);
        policies.push(range);
    }
    let resource = random.choice(["limits.cpu", "requests.cpu", "pods", "pods"]).unwrap();
    policies.push(quota(namespace, json!({resource: random.u32(2..5).to_string()})));
    policies
}

/// The job's next pod, alone and with what a webhook or a template may add.
fn next_pods(random: &mut Rng, namespace: &str, job: &str, [request, limit]: [u32; 2]) -> [Value; 4] {
    let mut plain = pod(namespace, &format!("{job}-2026-04-01"));
    plain["spec"]["containers"][0]["resources"] = json!({"requests": cpu(request), "limits": cpu(limit)});
    let size = cpu(100 * random.u32(1..10));
    let sidecar = json!({"name": "logs", "image": "logs", "resources": {"requests": size, "limits": size}});
    let [mut with_sidecar, mut with_init, mut with_pod_limit] = [(); 3].map(|()| plain.clone());
    with_sidecar["spec"]["containers"].as_array_mut().unwrap().insert(random.usize(0..=1), sidecar.clone());
    with_init["spec"]["initContainers"] = json!([sidecar]);
    with_init["spec"]["initContainers"][0]["restartPolicy"] = json!(random.bool().then_some("Always"));
    with_pod_limit["spec"]["resources"] = json!({"limits": cpu(limit + 500 * random.u32(0..6))});
    [plain, with_sidecar, with_init, with_pod_limit]
}

/// A quota refuses every pod until its controller has counted what is in use.
fn await_quotas(namespaces: &[Namespace]) {
    for namespace in namespaces {
        eventually("the quota's status", || {
            let used = namespace.kubectl("get quota cpu --output=jsonpath={.status.used}").run();
            if used.is_empty() { Err(used) } else { Ok(()) }
        });
    }
}

#[test]
#[ignore = "needs the lab cluster and prometheus"]
fn no_pod_that_was_admitted_is_refused_under_the_policy() {
    let mut random = Rng::with_seed(SEED);
    let namespaces: Vec<_> = (0..=NAMESPACES).map(|_| Namespace::create("seeded")).collect();
    let (unbounded, seeded) = namespaces.split_first().unwrap();
    let (mut runs, mut pods, mut policies) = (slow((&unbounded.name, "witness"), json!({})), Vec::new(), Vec::new());
    for namespace in seeded {
        policies.extend(any_policies(&mut random, &namespace.name));
        for job in JOBS {
            let limit = 50 * random.u32(10..36);
            let request = random.choice([limit, limit, 500, 1000.min(limit)]).unwrap();
            let fields =
                json!({"request_cores": f64::from(request) / 1e3, "declared_limit_cores": f64::from(limit) / 1e3});
            runs.extend(slow((&namespace.name, job), fields).into_iter().map(|each| each.on(job)));
            pods.extend(next_pods(&mut random, &namespace.name, job, [request, limit]));
        }
    }
    cluster("kubectl").args(["create", "--filename=-"]).input(&list(&policies)).run();
    await_quotas(seeded);
    let stored = cluster("kubectl").args(["get", "limitrange,quota", "--all-namespaces", "--output=json"]).run();
    let stored = serde_json::from_str::<Value>(&stored).unwrap()["items"].as_array().unwrap().clone();
    let fleet = Fleet::new(runs);
    let scene = Scene::of(&fleet, fleet.end());

    let before = dry_run(&pods);
    // How many admitted pods it gets refused, and how many it changes.
    let effect_of = |text: &str| {
        let _applied = AppliedPolicy::new(text, pod(&unbounded.name, "witness-2026-04-01"));
        let pairs: Vec<_> =
            before.iter().zip(dry_run(&pods)).filter_map(|(was, is)| Some((was.as_ref()?, is))).collect();
        let refused: Vec<_> = pairs.iter().filter(|(_, is)| is.is_none()).map(|(was, _)| was.to_string()).collect();
        let changed = pairs.iter().filter(|(was, is)| is.as_ref().is_some_and(|is| limits(is) != limits(was))).count();
        println!(
            "Of {} pods, {} were admitted; now {} are not, and {changed} change.",
            pods.len(),
            pairs.len(),
            refused.len()
        );
        (refused, changed)
    };
    let (refused, changed) = effect_of(&policy(&scene, &stored, &[]));
    assert_eq!(refused, Vec::<String>::new());
    assert!(changed >= pods.len() / 5, "only {changed} pods changed");
    // The same jobs are at real risk: a policy that is told of no LimitRange or quota gets many refused.
    assert!(effect_of(&policy(&scene, &[], &[])).0.len() >= pods.len() / 10);
}

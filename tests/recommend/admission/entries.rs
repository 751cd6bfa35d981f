//! Which jobs get an entry, and why the others do not.

use serde_json::json;

use super::{FLAGS, policy, raised, slow};
use crate::fleet::Phase::{Busy, Starved, Throttled};
use crate::fleet::{Fleet, driver, executor};
use crate::scene::{AWKWARD, Scene, limit_range, list, nightly, quota, samples_of_runs, throttled};
use crate::support::api_server::ApiServer;
use crate::support::results::{refusal, text};
use crate::support::shell::Run;

fn scene(jobs: &[Vec<crate::fleet::Container>]) -> Scene {
    let fleet = Fleet::new(jobs.concat());
    Scene::of(&fleet, fleet.end())
}

fn entries(policy: &str) -> Vec<&str> {
    let quoted = policy.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| line.split('\''));
    quoted.filter(|text| text.contains(" request ")).collect()
}

#[track_caller]
fn reason<'a>(policy: &'a str, job: &str) -> &'a str {
    let start = format!("# Left out: {job}");
    policy.lines().find(|line| line.starts_with(&start)).unwrap_or_else(|| panic!("{job} is not left out:\n{policy}"))
}

#[test]
#[ignore = "needs prometheus"]
fn only_limits_rise_and_a_name_that_could_be_code_gets_no_entry() {
    let tight = limit_range("tight", json!({"type": "Container", "max": {"cpu": "1500m"}, "default": {"cpu": "1"}}));
    let text = policy(&Scene::usual(), &[tight], &[]);
    let wanted = ["executor name=load-# request 1 limit 1 to 2", "executor name=capped-# request 1 limit 1 to 1.5"];
    assert_eq!(entries(&text), wanted);
    assert!(reason(&text, "odd/").contains("Nothing on its pods names it"), "{text}");
    assert!(!text.contains(AWKWARD) && !text.contains('\u{1b}'));
    let objects: Vec<serde_json::Value> = serde_saphyr::from_multiple(&text).unwrap();
    let kinds: Vec<_> = objects.iter().map(|object| &object["kind"]).collect();
    assert_eq!(kinds, ["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"]);
}

#[test]
#[ignore = "needs prometheus"]
fn a_job_at_risk_is_left_out_with_the_reason() {
    let names = ["quota", "pods", "ratio", "max", "requests"];
    let mut jobs: Vec<_> = names.iter().map(|namespace| slow((namespace, "load"), json!({}))).collect();
    // It is throttled on some nodes, and has a CPU of its own on others.
    jobs.push(slow(("pinned", "load"), json!({})));
    jobs.push(nightly(("pinned", "load"), 3..4, |start| vec![throttled(start).with_exclusive_cpus(1)]));
    jobs.push(slow(("unlisted", "load"), json!({"declared_limit": "limitrange"})));
    jobs.push(slow(("shared", "load"), json!({"declared_limit": "pod"})));
    jobs.push(slow(("custom", "load"), json!({"resource_profile": "1"})));
    let policies = [
        quota("quota", json!({"limits.cpu": "1000"})),
        limit_range("pods", json!({"type": "Pod", "max": {"cpu": "16"}})),
        limit_range("ratio", json!({"type": "Container", "maxLimitRequestRatio": {"cpu": "1"}})),
        limit_range("max", json!({"type": "Container", "max": {"cpu": "1"}})),
        quota("requests", json!({"requests.cpu": "1"})),
    ];
    let text = policy(&scene(&jobs), &policies, &[]);
    assert!(entries(&text).len() == 1 && text.contains("'requests/load'"), "{text}");
    for (namespace, why) in [
        ("quota", "ResourceQuota cpu counts limits.cpu"),
        ("pods", "LimitRange cpu bounds whole pods"),
        ("ratio", "LimitRange cpu would refuse a limit of 2 with a request of 1"),
        ("max", "already the most that the namespace allows"),
        ("pinned", "It has exclusive CPUs"),
        ("unlisted", "that --policies lacks"),
        ("shared", "the whole pod's"),
        ("custom", "custom resource profile"),
    ] {
        assert!(reason(&text, &format!("{namespace}/load")).contains(why), "{namespace}: {text}");
    }
}

#[test]
#[ignore = "needs prometheus"]
fn a_starved_job_is_raised_if_its_limit_costs_it_time_too_and_is_named_if_not() {
    let job = |name, phases: &[crate::fleet::Phase]| {
        nightly(("etl", name), 0..3, |start| {
            vec![executor(start, phases).with(json!({"request_cores": 0.5, "executor_cores": 2}))]
        })
    };
    let on_own_node = |runs: Vec<crate::fleet::Container>| runs.into_iter().map(|each| each.on("node-b")).collect();
    let both = job("both", &[Throttled(50), Starved(70)]);
    let text = policy(&scene(&[both, on_own_node(job("starved", &[Starved(120)]))]), &[], &[]);
    assert!(matches!(entries(&text)[..], [entry] if entry.contains("name=both-#")), "{text}");
    assert!(reason(&text, "etl/starved").contains("only with a larger request"), "{text}");
}

#[test]
#[ignore = "needs prometheus"]
fn an_earlier_agent_cannot_rule_out_exclusive_cpus_for_whole_cores() {
    let fleet =
        Fleet::new([slow(("etl", "whole"), json!({})), slow(("etl", "part"), json!({"request_cores": 0.5}))].concat());
    let samples = samples_of_runs(&fleet);
    let earlier: String = samples.split_inclusive('\n').filter(|line| !line.contains("exclusive_cpus")).collect();
    let text = policy(&Scene::of_samples(&earlier, fleet.end()), &[], &[]);
    assert_eq!(entries(&text), ["executor name=part-# request 0.5 limit 1 to 2"]);
    assert!(reason(&text, "etl/whole").contains("may have exclusive CPUs"));
}

#[test]
#[ignore = "needs prometheus"]
fn the_text_stays_the_same_while_it_works_even_once_the_slow_runs_have_left_the_window() {
    let job = ("etl", "load");
    let fleet = Fleet::new([slow(job, json!({})), nightly(job, 4..9, |start| vec![raised(start)])].concat());
    let until = |end| crate::fleet::until(end);
    let scene = Scene::of(&fleet, fleet.end());
    let first = policy(&scene, &[], &[&until(580)]);
    assert_eq!(entries(&first), ["executor name=load-# request 1 limit 1 to 2"]);
    // While its first raised run is under way, after that run, after them all, and without the slow ones.
    for flags in [&[&*until(630)][..], &[&until(740)], &[], &["--since=14m"]] {
        assert_eq!(policy(&scene, &[], flags), first, "{flags:?}");
    }
    assert_eq!(scene.json(&["--since=14m"])["jobs"][0]["status"], "fine");
    assert_eq!(scene.json(&[])["jobs"][0]["executor"]["limit_source"], "policy");
    // An owner can still take the raise into the job's own settings.
    assert_eq!(scene.text(&["--since=14m", "--output=conf"]), "--conf spark.kubernetes.executor.limit.cores=2\n");
}

#[test]
#[ignore = "needs prometheus"]
fn a_working_entry_outlasts_filters_and_other_settings_and_rises_again_but_yields_to_a_new_max() {
    let then_raised = |job, later: &dyn Fn(i64) -> crate::fleet::Container| {
        [slow(job, json!({})), nightly(job, 3..6, |start| vec![later(start)])].concat()
    };
    // The kernel's limit of one core stands for a declared one of two, on a node that enforces half.
    let still_slow = json!({"declared_limit": "policy", "original_limit_cores": 1, "declared_limit_cores": 2});
    let edited = [
        then_raised(("etl", "edited"), &raised),
        nightly(("etl", "edited"), 6..7, |start| vec![executor(start, &[Busy(50, 2)]).limited_to(3)]),
    ];
    let scene = scene(&[
        then_raised(("etl", "kept"), &raised),
        then_raised(("etl", "hungry"), &|start| throttled(start).with(still_slow.clone())),
        edited.concat(),
        slow(("etl", "other"), json!({})),
        slow(("ml", "train"), json!({})),
    ]);
    let entry = |name: &str, cores: u32| format!("executor name={name}-# request 1 limit 1 to {cores}");
    assert_eq!(
        entries(&policy(&scene, &[], &[])),
        [entry("edited", 2), entry("hungry", 4), entry("kept", 2), entry("other", 2), entry("train", 2)]
    );
    for filter in ["--namespace=ml", "--application=train"] {
        assert_eq!(
            entries(&policy(&scene, &[], &[filter])),
            [entry("edited", 2), entry("hungry", 2), entry("kept", 2), entry("train", 2)]
        );
    }
    let text = policy(&scene, &[limit_range("etl", json!({"type": "Container", "max": {"cpu": "1500m"}}))], &[]);
    assert!(reason(&text, "etl/kept").contains("would refuse a limit of 2"), "{text}");
}

#[test]
#[ignore = "needs prometheus"]
fn a_driver_goes_by_its_own_name_and_is_left_out_where_other_jobs_share_that() {
    let job = |name: &'static str, script: &'static str| {
        let run = |night: i64| {
            let mut pair = nightly(("etl", name), night..night + 1, |start| {
                vec![driver(start, &[Throttled(60), Busy(60, 0)]), executor(start + 60, &[Busy(60, 1)]).unbounded()]
            });
            pair[0] = pair[0].clone().with(json!({"application_name": script, "job_name": script}));
            pair
        };
        (0..3).flat_map(run).collect::<Vec<_>>()
    };
    let text = policy(&scene(&[job("load", "load-py"), job("clean", "main-py"), job("train", "main-py")]), &[], &[]);
    assert_eq!(entries(&text), ["driver name=load-py request 1 limit 1 to 1.9"]);
    assert!(reason(&text, "etl/clean (driver)").contains("cannot be told from those of train"), "{text}");
}

#[test]
#[ignore = "needs prometheus"]
fn it_is_refused_without_what_makes_it_safe() {
    let usual = Scene::usual();
    let refused = |scene: &Scene, flags: &[&str]| refusal(scene.command("recommend", flags).input(&list(&[])));
    assert!(refused(&usual, &FLAGS).contains("--from-cluster"));
    for (flag, remedy) in
        [("--top=1", "drop --top"), ("--application=nothing", "No job"), ("--namespace=none", "no job")]
    {
        let error = refused(&usual, &["--output=policy", "--policies=-", flag]);
        assert!(error.contains(remedy), "{error}");
    }
    assert!(
        refused(&usual, &["--output=policy", "--policies=-", r#"--match=label_team="ads""#]).contains("would hide")
    );
    let shared =
        json!({"apiVersion": "quota.openshift.io/v1", "kind": "ClusterResourceQuota", "metadata": {"name": "all"}});
    let objects = list(&[shared, quota("etl", json!({"pods": "9"}))]);
    let error = refusal(usual.command("recommend", &["--output=policy", "--policies=-"]).input(&objects));
    assert!(error.contains("ClusterResourceQuota all"), "{error}");
    let output = usual.command("recommend", &["--output=policy", "--policies=-"]).input(&list(&[])).output().unwrap();
    assert!(text(&output.stderr).contains("--policies holds nothing for etl,"), "{output:?}");
    assert!(refused(&usual, &["--output=policy", "--policies=-", "logs"]).contains("give --prometheus, and no logs"));

    let mut fleet = Fleet::new(slow(("etl", "load"), json!({})));
    fleet.target_labels = vec![r#"cluster="eu""#, r#"cluster="us""#];
    let two_clusters = Scene::of(&fleet, fleet.end());
    assert!(refused(&two_clusters, &["--output=policy", "--policies=-"]).contains("--match"));
    assert_eq!(entries(&policy(&two_clusters, &[], &[r#"--match=cluster="eu""#])).len(), 1);
}

#[test]
#[ignore = "needs prometheus"]
fn a_cluster_that_lacks_the_feature_is_named_and_a_file_gets_the_stable_version() {
    let (scene, server) = (scene(&[slow(("etl", "load"), json!({}))]), ApiServer::start());
    let error = refusal(scene.command("recommend", &["--output=policy"]).arg("--kubeconfig").arg(server.kubeconfig()));
    assert!(error.contains("--feature-gates MutatingAdmissionPolicy=true"), "{error}");
    assert!(scene.under(&[], &["--output=policy"]).contains("apiVersion: admissionregistration.k8s.io/v1\n"));
}

//! Flags and patches are applied with the tools that users have, and `check` says what the pods then get.

use serde_json::{Value, json};

use crate::fleet::Phase::Busy;
use crate::fleet::{Fleet, executor};
use crate::scene::{AWKWARD, Scene, nightly, throttled};
use crate::support::exporter::throttlescope;
use crate::support::lab::cluster;
use crate::support::results::refusal;
use crate::support::shell::Run;

#[test]
#[ignore = "needs prometheus"]
fn one_jobs_flags_can_go_straight_into_a_command_line() {
    let scene = Scene::usual();
    let flags = |job| scene.text(&["--output=conf", "--application", job]);
    assert_eq!(flags("capped"), "--conf spark.kubernetes.executor.limit.cores=1.5\n");
    assert_eq!(flags("idle"), "--conf spark.kubernetes.executor.request.cores=1.1\n");
    assert_eq!(flags("steady"), "");
    assert_eq!(flags("fixed"), "--conf spark.kubernetes.executor.limit.cores=2\n", "no flag would undo its fix");
    assert_eq!(flags(AWKWARD), "--conf spark.kubernetes.executor.limit.cores=2\n");

    let all = scene.text(&["--output=conf"]);
    let settings: Vec<_> = all.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).collect();
    assert!(settings.len() == 4 && settings.iter().all(|line| line.starts_with("--conf spark.kubernetes.")), "{all}");
}

#[test]
#[ignore = "needs prometheus"]
fn flags_and_patches_are_refused_unless_it_is_plain_whose_they_are() {
    let runs = nightly(("etl", "load"), 0..3, |start| vec![throttled(start)]);
    let on_yarn = executor(0, &[Busy(50, 2)]).on_yarn().with(json!({"job_name": "load"}));
    let clusters = vec![r#"cluster="eu""#, r#"cluster="us""#];
    let fleet = Fleet { target_labels: clusters, ..Fleet::new([runs, vec![on_yarn]].concat()) };
    let scene = Scene::of(&fleet, fleet.end());
    for output in ["--output=conf", "--output=patch"] {
        assert!(refusal(&mut scene.command("recommend", &[output, "--job=load"])).contains("--match"));
        assert!(refusal(&mut scene.command("recommend", &[output, "--job=laod"])).contains("laod"));
    }
    let flags = scene.text(&["--output=conf", "--job=load", "--match=cluster=eu"]);
    assert_eq!(flags, "--conf spark.kubernetes.executor.limit.cores=2\n");
}

fn object(version: &str, kind: &str, (namespace, name): (&str, &str), spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

fn kubeflow_spec() -> Value {
    json!({"type": "Scala", "mode": "cluster", "executor": {"cores": 2, "coreRequest": "1", "coreLimit": "1"}})
}

/// The executors' request and limit in each application, which must pass `check --strict`.
fn checked(manifests: &str) -> Vec<[f64; 2]> {
    let verdict = throttlescope("check").args(["--strict", "--output=json", "-"]).input(manifests).run();
    let verdict: Value = serde_json::from_str(&verdict).unwrap();
    let of_executors = |application: &Value| {
        let executor = &application["executor"];
        ["request_cores", "limit_cores"].map(|field| executor[field].as_f64().unwrap_or_else(|| panic!("{executor}")))
    };
    verdict["applications"].as_array().unwrap().iter().map(of_executors).collect()
}

#[test]
#[ignore = "needs prometheus, and the lab's kubectl"]
fn kustomize_takes_the_patches_of_several_jobs_and_operators() {
    let settings =
        json!({"spark.kubernetes.executor.request.cores": "8", "spark.kubernetes.executor.limit.cores": "8"});
    let objects = [
        object("spark.apache.org/v1", "SparkApplication", ("ml", "idle-app"), json!({"sparkConf": settings})),
        object("sparkoperator.k8s.io/v1beta2", "SparkApplication", ("etl", "load-app"), kubeflow_spec()),
    ];
    let patches = Scene::usual().text(&["--output=patch", "--namespace=etl,ml"]);
    assert_eq!(checked(&kustomized(&objects, &patches, json!({}))), [[1.1, 8.0], [1.0, 2.0]]);
}

#[test]
#[ignore = "needs prometheus, and the lab's kubectl"]
fn a_manifest_may_get_its_namespace_from_kustomize() {
    let mut manifest = object("sparkoperator.k8s.io/v1beta2", "SparkApplication", ("", "load-app"), kubeflow_spec());
    manifest["metadata"] = json!({"name": "load-app"});
    let patches = Scene::usual().text(&["--output=patch", "--namespace=etl", "--no-namespace"]);
    assert_eq!(checked(&kustomized(&[manifest], &patches, json!({"namespace": "etl"}))), [[1.0, 2.0]]);
}

fn kustomized(objects: &[Value], patches: &str, mut kustomization: Value) -> String {
    (kustomization["resources"], kustomization["patches"]) = (json!(["jobs.yaml"]), json!([{"path": "cpu.yaml"}]));
    let directory = tempfile::tempdir().unwrap();
    let jobs: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    for (name, text) in
        [("jobs.yaml", &*jobs), ("cpu.yaml", patches), ("kustomization.yaml", &kustomization.to_string())]
    {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    cluster("kubectl").arg("kustomize").arg(directory.path()).run()
}

#[test]
#[ignore = "needs prometheus, and the lab's kubectl"]
fn kubectl_patch_takes_one_jobs_patch() {
    let scene = Scene::usual();
    for (operator, kind, spec) in [
        ("kubeflow", "SparkApplication", kubeflow_spec()),
        ("kubeflow-schedule", "ScheduledSparkApplication", json!({"schedule": "@daily", "template": kubeflow_spec()})),
    ] {
        let patch = tempfile::NamedTempFile::new().unwrap();
        let flags = ["--output=patch", "--namespace=etl", "--application=load", "--operator", operator];
        std::fs::write(&patch, scene.text(&flags)).unwrap();
        let mut kubectl = cluster("kubectl");
        kubectl.args("patch --local --filename=- --type=merge --output=yaml --patch-file".split(' ')).arg(patch.path());
        let before = object("sparkoperator.k8s.io/v1beta2", kind, ("etl", "load-app"), spec);
        assert_eq!(checked(&kubectl.input(&before.to_string()).run()), [[1.0, 2.0]]);
    }
}

#[test]
#[ignore = "needs prometheus"]
fn a_patch_holds_only_what_its_operator_passes_on_and_no_name_escapes_it() {
    let scene = Scene::usual();
    let ignored = scene.text(&["--output=patch", "--application=capped", "--operator=radanalytics"]);
    assert!(ignored.lines().all(|line| line.starts_with("# ")) && ignored.contains("limit.cores=1.5"), "{ignored}");
    let patch: Value = serde_saphyr::from_str(&scene.text(&["--output=patch", "--namespace=odd"])).unwrap();
    assert_eq!((patch.as_object().unwrap().len(), &patch["spec"]), (4, &json!({"executor": {"coreLimit": "2"}})));
}

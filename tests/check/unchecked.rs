//! What was not checked is named, and fails `--strict`. It does not stop the rest.

use crate::run::*;

fn clean() -> String {
    kubeflow("type: Scala").replace("name: job", "name: job, namespace: spark")
}

fn object(api_version: &str, kind: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\nspec: {{a: b}}\n")
}

#[test]
fn anything_about_spark_or_policy_that_was_passed_over_is_named() {
    let cases = [
        ("f.yaml", object("spark.apache.org/v1", "SparkCluster"), "not_checked f.yaml:1"),
        ("f.yaml", object("spark.stackable.tech/v1alpha1", "SparkConnectServer"), "not_checked f.yaml:1"),
        (
            "values.yaml",
            "jobs:\n  etl:\n    conf:\n      spark.executor.cores: 4\n".into(),
            "not_checked values.yaml:4",
        ),
        (
            "emr.json",
            r#"{"jobDriver": {"parameters": "--conf spark.executor.cores=4"}}"#.into(),
            "not_checked emr.json:1",
        ),
        ("emr.json", r#"{"sparkSubmitParameters": "--executor-cores 4"}"#.into(), "not_checked emr.json:1"),
        ("livy.json", r#"{"file": "a.py", "executor_cores": 4}"#.into(), "not_checked livy.json:1"),
        (
            "f.yaml",
            "task:\n  command: [python]\n  env: [{name: A, value: --conf spark.executor.cores=4}]".into(),
            "not_checked f.yaml:3",
        ),
        ("dag.py", "job = SparkSubmitOperator(executor_cores=4)\n".into(), "not_checked dag.py"),
        ("run.sh", "true\nsubmit-job --executor-cores 4\n".into(), "not_checked run.sh:2"),
        ("run.sh", format!("kubectl apply -f - <<EOF\n{KUBEFLOW}EOF\n"), "not_checked run.sh:2"),
        ("kustomization.yaml", "patches: [{path: a.yaml}]\n".into(), "not_checked kustomization.yaml:1"),
        ("f.yaml", object("kyverno.io/v1", "ClusterPolicy"), "policy_left_out f.yaml:1"),
        ("f.yaml", object("quota.openshift.io/v1", "ClusterResourceQuota"), "policy_left_out f.yaml:1"),
        (
            "f.yaml",
            quota("{pods: 9}").replace("name: quota", "name: quota, namespace: sprak"),
            "policy_left_out f.yaml:1",
        ),
        ("f.yaml", format!("{0}---\n{0}", quota("{pods: 9}")), "policy_left_out f.yaml:1"),
    ];
    for (name, text, expected) in cases {
        let files = [("app.yaml", clean()), (name, text)];
        for run in [check(&files, &["--strict"]), check_directory(&files, &["--strict"])] {
            assert_eq!((run.status, run.about_input()), (Some(1), vec![expected.to_owned()]), "{run:#?}");
        }
        assert_eq!(check(&files, &[]).status, Some(0));
        assert!(table(&files, &[]).stdout.contains(&expected.replacen(' ', "] ", 1)));
    }
}

#[test]
fn an_unused_template_and_a_full_quota_on_services_are_named() {
    let inline = kubeflow("executor: {template: {}}");
    assert_eq!(check(&[("app.yaml", &*inline), ("pod.yaml", TEMPLATE)], &[]).about_input(), ["not_checked pod.yaml:1"]);
    let full = quota("{services: 2}") + "status: {used: {services: 2}}\n";
    assert_eq!(check(&[("app.yaml", clean()), ("q", full)], &[]).codes(), ["policy_left_out"]);
}

#[test]
fn unrelated_files_and_objects_fail_nothing() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: spark-submit}\nrules: [{resources: [sparkapplications]}]\n";
    let files =
        [("app.yaml", &*clean()), ("README.md", "# Jobs"), ("Dockerfile", "FROM a\nRUN b: c: d"), ("role.yaml", role)];
    let run = check(&files, &["--strict"]);
    assert_eq!((run.status, run.about_input()), (Some(0), vec![]));
    assert!(files[1..].iter().all(|(name, _)| run.stderr.contains(name)), "{run:#?}");
}

#[test]
fn a_bad_application_does_not_stop_the_others_and_a_bad_policy_does() {
    for (bad, location) in [
        (KUBEFLOW.replace("4g", "4Gi"), "bad.yaml:21"),
        (KUBEFLOW.replace("    cores: 2", "\tcores: 2"), "bad.yaml:19"),
    ] {
        let files = [("bad.yaml", bad), ("good.yaml", clean())];
        for run in [check(&files, &[]), check_directory(&files, &[])] {
            assert_eq!(
                (run.status, run.names(), run.about_input()),
                (Some(2), vec!["job".to_owned()], vec![format!("bad_input {location}")])
            );
            assert!(run.stderr.contains(location));
        }
    }
    check(&[("good.yaml", clean()), ("q", quota("{pods: x}"))], &[]).assert_bad_input("q:5");
}

#[test]
fn a_chart_in_a_directory_is_named_as_a_template() {
    let chart = format!("{{{{- if .Values.enabled }}}}\n{KUBEFLOW}{{{{- end }}}}\n");
    let run = check_directory(&[("app.yaml", clean()), ("chart/app.yaml", chart)], &[]);
    assert!(run.status == Some(0) && run.about_input()[0].starts_with("not_checked chart/app.yaml"), "{run:#?}");
    let slip = format!("# See {{{{ docs }}}}.\n{}", quota("{pods: '1,5'}"));
    assert_eq!(check_directory(&[("app.yaml", clean()), ("q.yaml", slip)], &[]).status, Some(2));
}

#[test]
fn a_warning_is_waived_by_its_code_for_all_or_by_one_applications_annotation() {
    let serial = kubeflow("executor: {coreLimit: '1'}");
    let status = |text: &str, flags: &[&str]| check(&[("app.yaml", text)], &[flags, &["--strict"]].concat()).status;
    assert_eq!(
        [status(&serial, &["--waive=not_checked"]), status(&serial, &["--waive=not_checked,serial_collector"])],
        [Some(1), Some(0)]
    );
    let annotated = |codes: &str| {
        serial.replace("name: job", &format!("name: job, annotations: {{throttlescope/waive: '{codes}'}}"))
    };
    assert_eq!(
        [status(&annotated("serial_collector"), &[]), status(&annotated("serial_collector, seriel"), &[])],
        [Some(0), Some(1)]
    );
    assert_eq!(status(&format!("{}---\n{serial}", annotated("serial_collector")), &[]), Some(1));
    assert!(table(&[("app.yaml", annotated("serial_collector"))], &[]).stdout.contains("waived[serial_collector]"));

    let too_many = format!("{}---\n{}", kubeflow("executor: {instances: 9}"), quota("{pods: 3}"));
    assert_eq!(status(&too_many, &["--waive=quota_too_small"]), Some(1));
}

#[test]
fn a_repeated_key_gives_its_last_value_and_a_warning() {
    let app = kubeflow(
        "sparkConf:\n    spark.sql.shuffle.partitions: '200'\n    spark.sql.shuffle.partitions: '400'\n  executor:\n    cores: 2\n    cores: 4",
    );
    let run = check(&[("app.yaml", app)], &[]);
    assert_eq!(
        (run.status, run.codes(), run.pod("executor")[1].as_f64()),
        (Some(0), vec!["repeated_key".to_owned(); 2], Some(4.0))
    );
    assert_eq!(
        run.findings()[1]["message"],
        "spec.executor.cores is also set on line 9, and this later value is taken"
    );
    let run = check(&[("app.yaml", clean()), ("q", quota("{pods: 1, pods: 9}"))], &[]);
    assert_eq!((run.status, run.about_input()), (Some(0), vec!["repeated_key q:5".to_owned()]));
}

//! What `check` concludes, and the fixes it offers.

use serde_json::json;

use crate::run::*;

fn with_policy(application: &str, policy: &str) -> Run {
    check(&[("app.yaml", application), ("policy.yaml", policy)], &[])
}

fn alone(application: &str) -> Run {
    check(&[("app.yaml", application)], &[])
}

#[test]
fn a_default_limit_below_the_request_refuses_every_executor() {
    let run = with_policy(KUBEFLOW, NAMESPACE);
    assert_eq!(run.status, Some(1));
    let mut report = run.application();
    report["findings"].take();
    let expected = json!({
        "name": "wordcount",
        "namespace": "spark",
        "location": "app.yaml:1",
        "driver": {
            "admitted": true, "request_cores": 1.0, "limit_cores": 2.0, "limit_source": "spec",
            "memory_request_bytes": 2432_u64 << 20, "memory_limit_bytes": 2432_u64 << 20,
        },
        "executor": {
            "admitted": false, "request_cores": 2.0, "limit_cores": 0.4, "limit_source": "limitrange", "task_slots": 2,
            "memory_request_bytes": 4505_u64 << 20, "memory_limit_bytes": 4505_u64 << 20, "instances": 3, "max_instances": 3,
        },
        "findings": null,
    });
    assert_eq!(report, expected);
    assert_eq!(run.codes(), ["request_above_limit", "ignored_setting"]);
    assert_eq!(run.finding("ignored_setting")["fix"], "use spec.executor.coreLimit");
}

#[test]
fn the_manual_shows_the_real_output() {
    let run = table(&[("kubeflow.yaml", KUBEFLOW), ("namespace.yaml", NAMESPACE)], &[]);
    assert!(run.status == Some(1) && include_str!("../../docs/check.md").contains(&run.stdout), "{}", run.stdout);
}

#[test]
fn radanalytics_never_forwards_the_executors_limit() {
    let run = with_policy(&application("radanalytics.io/v1", "executor: {cores: 1, coreLimit: 1000m}"), NAMESPACE);
    assert_eq!(run.pod("driver"), json!([true, 0.1, 0.2, "spec"]));
    assert_eq!(run.pod("executor"), json!([false, 1.0, 0.4, "limitrange"]));
    assert_eq!(run.finding("ignored_setting")["message"], "the operator ignores spec.executor.coreLimit");
    let fix = "raise the default of LimitRange defaults (policy.yaml:12) to 1";
    assert_eq!(run.finding("request_above_limit")["fix"], fix);
}

#[test]
fn a_drivers_request_falls_back_to_its_cores() {
    let run = alone(&kubeflow(r#"driver: {cores: 1, coreLimit: "200m"}"#));
    assert_eq!((run.status, run.pod("driver")), (Some(1), json!([false, 1.0, 0.2, "spec"])));
    let fix = r#"set `spec.driver.coreLimit: "1"`, or set `spec.driver.coreRequest: "0.2"`"#;
    assert_eq!(run.finding("request_above_limit")["fix"], fix);

    let fixed = r#"driver: {cores: 1, coreLimit: "200m", coreRequest: "100m"}"#;
    assert_eq!(alone(&kubeflow(fixed)).pod("driver"), json!([true, 0.1, 0.2, "spec"]));
    let spark_2 = alone(&kubeflow(&format!("sparkVersion: 2.4.5\n  {fixed}")));
    assert_eq!(spark_2.pod("driver"), json!([false, 1.0, 0.2, "spec"]));

    alone(&kubeflow("driver: {cores: 0.1}")).assert_bad_input("app.yaml:5: spec.driver.cores cannot be `0.1`");
    let old = alone(&application("sparkoperator.k8s.io/v1beta1", "driver: {cores: 0.1, coreLimit: 200m}"));
    assert_eq!(old.pod("driver"), json!([true, 0.1, 0.2, "spec"]));
}

#[test]
fn the_fix_is_in_the_users_own_format() {
    let policy = quota("{limits.cpu: 16}");
    let key = "spark.kubernetes.driver.limit.cores";
    let scheduled = kubeflow("template: {driver: {cores: 3}}").replace("kind: ", "kind: Scheduled");
    let apache = application("spark.apache.org/v1", "sparkConf: {spark.driver.cores: '3'}");
    let cases = [
        (with_policy(&scheduled, &policy), r#"spec.template.driver.coreLimit: "3""#.to_owned()),
        (with_policy(&apache, &policy), format!(r#"spec.sparkConf["{key}"]: "3""#)),
        (check(&[("a.conf", "spark.driver.cores 3"), ("q", &policy)], &[]), format!("{key} 3")),
        (check(&[("q", &policy)], &["--conf", "spark.driver.cores=3"]), format!("--conf {key}=3")),
    ];
    for (run, assignment) in cases {
        assert_eq!(run.finding("quota_requires")["fix"], format!("set `{assignment}`"));
    }
}

#[test]
fn min_max_and_ratio_are_told_apart() {
    let app = kubeflow("driver: {coreLimit: '1'}\n  executor: {cores: 1, coreLimit: '3'}");
    let cases = [
        ("{type: Container, min: {cpu: 2}}", "limitrange_min"),
        ("{type: Container, max: {cpu: 2}}", "limitrange_max"),
        ("{type: Pod, maxLimitRequestRatio: {cpu: 2}}", "limitrange_ratio"),
    ];
    for (item, code) in cases {
        let run = with_policy(&app, &limit_range(item));
        assert_eq!((run.codes()[0].as_str(), &run.pod("executor")[0]), (code, &json!(false)));
    }
}

#[test]
fn an_overhead_that_no_heap_can_make_up_for_is_named() {
    let app = kubeflow("executor: {memoryOverhead: 8g}");
    let finding = with_policy(&app, &limit_range("{type: Container, max: {memory: 4Gi}}")).finding("limitrange_max");
    assert!(finding["message"].as_str().unwrap().contains("plus spec.executor.memoryOverhead"), "{finding}");
    assert_eq!(finding["fix"], "make Spark's heap, overhead, off-heap and PySpark memory add up to at most 4Gi");
}

#[test]
fn pyspark_memory_that_is_not_counted_is_noted() {
    let codes = |flags| check(&[("f", "spark.executor.pyspark.memory 4g")], flags).codes();
    assert_eq!([codes(&[]), codes(&["--python"])], [vec!["assumption"], vec![]]);
}

#[test]
fn memory_counts_with_its_overhead() {
    let policy = limit_range("{type: Container, max: {memory: 4Gi}}");
    let run = with_policy(&kubeflow("type: Python\n  executor: {memory: 4g}"), &policy);
    assert_eq!(run.finding("limitrange_max")["fix"], r#"set `spec.executor.memory: "2926m"`"#);
    let fixed = table(&[("a", kubeflow("type: Python\n  executor: {memory: 2926m}")), ("p", policy)], &[]);
    assert_eq!((fixed.status, fixed.memory()), (Some(0), vec!["1433Mi", "4Gi"]));
}

#[test]
fn a_quota_must_hold_the_driver_and_every_executor() {
    let policy = quota("{requests.cpu: 10}") + "status: {used: {requests.cpu: 2}}\n";
    let run = with_policy(&kubeflow("executor: {cores: 2, instances: 5}"), &policy);
    assert_eq!((run.status, &run.pod("executor")[0]), (Some(1), &json!(true)));
    let fix = "set `spec.executor.instances: 3`, or raise requests.cpu in ResourceQuota quota (policy.yaml:5) to 13";
    assert_eq!(run.finding("quota_too_small")["fix"], fix);
    assert_eq!(with_policy(&kubeflow("executor: {cores: 2, instances: 3}"), &policy).status, Some(0));

    let dynamic = with_policy(&kubeflow("dynamicAllocation: {enabled: true, maxExecutors: 8}"), &policy);
    assert_eq!((dynamic.status, dynamic.codes()), (Some(0), vec!["quota_too_small".to_owned()]));
}

#[test]
fn warnings_fail_only_when_strict() {
    let files = [("spark-defaults.conf", DEFAULTS)];
    let run = check(&files, &[]);
    assert_eq!((run.status, check(&files, &["--strict"]).status), (Some(0), Some(1)));
    assert_eq!(run.codes(), ["slots_above_limit", "unbounded_pending_pods"]);
    assert!(run.finding("slots_above_limit")["message"].as_str().unwrap().contains("2.00× as long"));
    let fixes = ["--strict", "-cspark.task.cpus=2", "-cspark.kubernetes.allocation.maxPendingPods=50"];
    assert_eq!(check(&files, &fixes).status, Some(0));
}

#[test]
fn one_core_or_less_picks_the_serial_collector_unless_told_otherwise() {
    let codes = |executor: &str| alone(&kubeflow(&format!("executor: {{memory: 4g, {executor}}}"))).codes();
    assert_eq!(codes("coreLimit: '1'"), ["serial_collector"]);
    for other in ["coreLimit: 1001m", "coreLimit: '1', javaOptions: -Dx=y -XX:+UseG1GC", "cores: 1"] {
        assert_eq!(codes(other), [""; 0], "{other}");
    }
}

#[test]
fn settings_that_do_nothing_are_named() {
    let cases = [
        ("executor: {corelimit: 2}", "rename it to coreLimit"),
        ("executor: {resources: {limits: {cpu: 2}}}", "use spec.executor.coreLimit"),
        ("executors: {cores: 2}", "rename it to executor"),
        ("sparkConf: {spark.executor.limit.cores: 2}", "rename it to spark.kubernetes.executor.limit.cores"),
        ("sparkConf: {spark.executor.cores: 4}\n  executor: {cores: 2}", "remove one of the two"),
        (
            "sparkConf: {spark.kubernetes.executor.podTemplateFile: pod.yaml}",
            "move that file's content into spec.executor.template",
        ),
        (
            "executor: {template: {spec: {containers: [{resources: {requests: {cpu: 3}}}]}}}",
            "remove it, and use spec.executor.coreRequest",
        ),
    ];
    for (spec, fix) in cases {
        assert_eq!(alone(&kubeflow(spec)).finding("ignored_setting")["fix"], fix);
    }
}

#[test]
fn flags_override_the_application_which_overrides_properties() {
    let defaults = "spark.kubernetes.executor.limit.cores 5\nspark.kubernetes.driver.limit.cores 5\nspark.task.cpus 2";
    let files = [("app.yaml", KUBEFLOW), ("defaults", defaults)];
    let run = check(&files, &["--conf", "spark.executor.cores=4"]);
    assert_eq!(
        [run.pod("driver"), run.pod("executor")],
        [json!([true, 1.0, 2.0, "spec"]), json!([true, 4.0, 5.0, "spec"])]
    );
    assert_eq!(run.application()["executor"]["task_slots"], 2);
}

#[test]
fn a_webhooks_sidecars_and_gpus_count() {
    let app =
        kubeflow("executor: {coreLimit: '2', sidecars: [{name: logs}], gpu: {name: nvidia.com/gpu, quantity: 2}}");
    assert_eq!(with_policy(&app, &quota("{requests.cpu: 9}")).codes(), ["quota_requires"]);
    assert_eq!(with_policy(&app, &quota("{requests.nvidia.com/gpu: 1}")).codes(), ["quota_exceeded"]);
}

#[test]
fn a_sidecar_may_not_share_only_its_name_with_a_container_of_the_template() {
    let spec = "driver: {sidecars: [{name: a, image: b}], template: {spec: {containers: [{name: a, image: c}]}}}";
    alone(&kubeflow(spec)).assert_bad_input("app.yaml:5: spec.driver.sidecars[0] has the name of spec.driver.template");
}

#[test]
fn a_refused_manifest_names_the_field_and_never_its_value() {
    let cases = [
        ("executor:\n    coreLimit: 2", "app.yaml:6", "put the value in quotes"),
        ("sparkConf: {spark.ssl.keyPassword: 314159}", "app.yaml:5", "put the value in quotes"),
        ("sparkConf: {spark.kubernetes.authenticate.oauthToken: a314159}", "app.yaml:5", "remove it"),
        ("executor: {instances: '2'}", "app.yaml:5", "write it without quotes"),
        ("sparkVersion: 2.4.8\n  driver: {template: {}}", "app.yaml:6", "use Spark 3 or later"),
    ];
    for (spec, location, fix) in cases {
        let run = alone(&kubeflow(spec));
        let finding = run.finding("manifest_refused");
        assert_eq!(json!([run.status, finding["location"], finding["fix"]]), json!([1, location, fix]));
        assert!(!run.stdout.contains("314159"), "{}", run.stdout);
    }
    for spec in [
        "executor: {coreLimit: !!str 2, coreRequest: 500m, cores: 2.0}",
        "sparkVersion: 3.5.3\n  sparkConf: {spark.a: nan, spark.b: 10s, spark.c: 2026-01-01, spark.d: null}",
        "executor:\n    env:\n    - name: A\n      value: {{ ds }}",
    ] {
        assert_eq!(alone(&kubeflow(spec)).status, Some(0), "{spec}");
    }
}

#[test]
fn a_vendors_copy_of_kubeflows_operator_gets_the_same_verdict() {
    let of_group =
        |group: &str| alone(&application(&format!("{group}/v1beta2"), "executor: {cores: 4, coreLimit: '2'}"));
    let original = of_group("sparkoperator.k8s.io");
    assert_eq!((original.status, original.codes()), (Some(1), vec!["request_above_limit".to_owned()]));
    for group in ["sparkoperator.hpe.com", "sparkoperator.data.example.org"] {
        assert_eq!(of_group(group).stdout, original.stdout);
    }
    for slip in ["sparkoperator.k8.io", "sparkoperator.k8s", "example.org"] {
        of_group(slip).assert_bad_input("apiVersion must start with sparkoperator.k8s.io/");
    }
}

#[test]
fn policies_apply_in_their_own_namespace_only() {
    let run = with_policy(&KUBEFLOW.replace("namespace: spark", "namespace: other"), NAMESPACE);
    assert_eq!(run.pod("executor"), json!([true, 2.0, null, "none"]));
    assert_eq!(run.finding("assumption")["severity"], "note");
    let two = NAMESPACE.replacen("namespace: spark", "namespace: other", 1);
    with_policy(&kubeflow("type: Scala"), &two).assert_bad_input("set metadata.namespace");
}

#[test]
fn limit_ranges_that_disagree_are_a_warning() {
    let [one, two] = ["2", "3"].map(|cpu| limit_range(&format!("{{type: Container, default: {{cpu: {cpu}}}}}")));
    let run =
        with_policy(&kubeflow("driver: {coreLimit: '2'}"), &format!("{one}---\n{}", two.replace("range", "second")));
    assert_eq!(run.codes(), ["limitrange_conflict"]);
}

#[test]
fn client_mode_has_no_driver_pod() {
    let run = check(&[("q", quota("{pods: 2}"))], &["--conf", "spark.submit.deployMode=client"]);
    assert_eq!((run.status, run.application()["driver"].is_null()), (Some(0), true));
}

#[test]
fn secrets_and_escape_sequences_never_reach_the_terminal() {
    let spec =
        "sparkConf: {spark.authenticate.secret: hunter2}\n  driver: {coreLimit: '1', javaOptions: -Dkey=hunter2}";
    let run = table(&[("app.yaml", kubeflow(spec).replace("job", r#""a\e[2Jb""#))], &[]);
    assert!(run.stdout.contains(r"a\u{1b}[2Jb") && !run.stdout.contains("hunter2"), "{}", run.stdout);
}

//! Masters, older keys, JVM options, and what Spark refuses as it starts. `spark_submit` confirms these on real Spark.

use serde_json::json;

use crate::run::*;

/// Settings, and the words with which Spark or the JVM then fails.
pub const FAILURES: [(&str, &str); 10] = [
    ("spark.executor.extraJavaOptions -Xmx2g", "not allowed to specify max heap"),
    ("spark.driver.extraJavaOptions -Xmx2g", "Not allowed to specify max heap"),
    ("spark.executor.defaultJavaOptions -Dspark.a=b", "not allowed to set Spark options"),
    (
        "spark.driver.defaultJavaOptions -XX:+UseG1GC\nspark.driver.extraJavaOptions -XX:+UseParallelGC",
        "Multiple garbage collectors",
    ),
    ("spark.executor.memory 2048", "must be at least 471859200"),
    ("spark.driver.memory 2048", "Too small maximum heap"),
    ("spark.unsafe.offHeap true", "must be > 0"),
    ("spark.executor.instances 0", "must be a positive number"),
    (
        "spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.maxExecutors 2\nspark.executor.instances 3",
        "initial executor number 3",
    ),
    (
        "spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.shuffleTracking.enabled false",
        "requires one of the following",
    ),
];

fn apache(settings: &str) -> String {
    application("spark.apache.org/v1", &format!("sparkConf: {{{settings}}}"))
}

#[test]
fn a_local_master_has_no_executors_and_its_threads_share_the_drivers_limit() {
    let range = limit_range("{type: Container, default: {cpu: 500m}}");
    for key in ["spark.kubernetes.driver.master", "spark.master"] {
        let app = apache(&format!("{key}: 'local[8]', spark.kubernetes.driver.limit.cores: 2"));
        let run = check(&[("app.yaml", &app), ("range.yaml", &range)], &[]);
        assert_eq!((run.status, run.application()["executor"].is_null()), (Some(0), true));
        let warning = run.finding("slots_above_limit");
        assert!(
            warning["role"] == "driver"
                && warning["message"].as_str().unwrap().starts_with("8 task slots share a limit of 2")
        );
        assert_eq!(check(&[("app.yaml", app.replace("[8]", "[*]"))], &["--strict"]).status, Some(0));
    }
    let standalone = apache("spark.master: 'spark://master:7077', spark.kubernetes.driver.request.cores: 500m");
    let run = check(&[("app.yaml", &standalone), ("range.yaml", &range)], &[]);
    assert_eq!(
        (run.status, run.application()["executor"].is_null(), run.pod("driver")),
        (Some(0), true, json!([true, 0.5, 0.5, "limitrange"]))
    );
}

#[test]
fn a_master_that_does_not_reach_spark_changes_nothing() {
    let overridden = check(&[("app.yaml", kubeflow("sparkConf: {spark.master: local}"))], &[]);
    assert_eq!(
        (&overridden.pod("executor")[0], overridden.codes()),
        (&json!(true), vec!["manifest_refused".to_owned(), "ignored_setting".to_owned()])
    );
    assert!(overridden.finding("ignored_setting")["fix"].as_str().unwrap().ends_with("spec.driver.kubernetesMaster"));
    assert_eq!(check(&[("app.yaml", &*apache("")), ("a.conf", "spark.master local")], &[]).pod("executor")[0], true);
}

#[test]
fn settings_that_make_no_pod_at_all_do_not_pass_strict() {
    let run = check(&[("a.conf", "spark.master local[4]")], &["--strict"]);
    assert_eq!(
        (run.status, run.codes(), run.application()["driver"].is_null()),
        (Some(1), vec!["not_checked".to_owned()], true)
    );
    assert_eq!(check(&[("a.conf", "spark.master local[4]")], &["--strict", "-cspark.master=k8s://"]).status, Some(0));
}

#[test]
fn reserved_memory_moves_the_smallest_heap() {
    let with = |setting: &str| {
        table(&[("a.conf", format!("spark.executor.memory 300m\nspark.executor.memoryOverhead 0m\n{setting}"))], &[])
    };
    for setting in ["spark.testing.reservedMemory 1", "spark.testing.reservedMemory 209715200", "spark.testing true"] {
        assert_eq!(with(setting).memory(), ["1408Mi", "300Mi"], "{setting}");
    }
    with("spark.testing.reservedMemory 209715201").assert_bad_input("at least 301m");
}

#[test]
fn older_names_count_unless_the_newer_is_set() {
    let flags = ["--python", "-cspark.executor.memory=1g", "-cspark.yarn.executor.memoryOverhead=2048"];
    assert_eq!(table(&[("empty", "")], &flags).memory()[1], "3Gi");
    let both = table(&[("a.conf", "spark.executor.memoryOverhead 1g")], &flags);
    assert!(both.memory()[1] == "2Gi" && both.stdout.contains("spark.yarn.executor.memoryOverhead has no effect"));
    assert_eq!(
        table(&[("a.conf", "spark.unsafe.offHeap true\nspark.memory.offHeap.size 1g")], &[]).memory()[1],
        "2432Mi"
    );
    let invented =
        check(&[("app.yaml", kubeflow("sparkConf: {spark.kubernetes.executor.memoryOverhead: 3G}"))], &["--strict"]);
    assert_eq!(
        (invented.status, &invented.finding("ignored_setting")["fix"]),
        (Some(1), &json!("rename it to spark.executor.memoryOverhead"))
    );
}

#[test]
fn a_file_that_spark_cannot_read_gives_the_clean_result_and_a_warning() {
    let text = "spark.executor.cores 3\nspark.driver.cores 2\n";
    let utf16 =
        |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
    let cases = [
        (utf16(u16::to_le_bytes), "UTF-16", "f:1"),
        (utf16(u16::to_be_bytes), "UTF-16", "f:1"),
        (format!("\u{feff}{text}").into(), "byte-order mark", "f:1"),
        (format!("# one\n\u{feff}{text}").into(), "byte-order mark", "f:2"),
    ];
    for (bytes, cause, location) in cases {
        let run = check(&[("f", bytes)], &["--strict"]);
        let warning = run.finding("ignored_setting");
        assert_eq!(
            (run.status, &run.pod("executor")[1], &warning["location"]),
            (Some(1), &json!(3.0), &json!(location))
        );
        assert!(warning["message"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn what_fails_at_start_is_an_error() {
    for (settings, _) in FAILURES {
        let run = check(&[("a.conf", settings)], &[]);
        assert_eq!((run.status, run.codes()[0].as_str()), (Some(1), "fails_at_start"), "{settings}");
    }
    let codes = |spec: &str| {
        check(&[("app.yaml", kubeflow(&format!("sparkConf: {{spark.dynamicAllocation.maxExecutors: '9', spark.dynamicAllocation.enabled: 'true'}}\n  {spec}")))], &[]).codes()
    };
    assert_eq!(codes("sparkVersion: 3.3.2"), ["fails_at_start"]);
    assert_eq!(
        [codes("sparkVersion: 3.4.0"), codes("sparkVersion: 3.3.2\n  dynamicAllocation: {enabled: true}")],
        [[""; 0]; 2]
    );
}

#[test]
fn a_collector_counts_however_it_reaches_the_pod() {
    let variable = |name: &str| format!("env: [{{name: {name}, value: -XX:+UseG1GC}}]");
    let is_serial = |app: String| {
        let run = check(&[("app.yaml", app)], &["-cspark.kubernetes.executor.limit.cores=1"]);
        run.findings().iter().any(|finding| finding["code"] == "serial_collector" && finding["role"] == "executor")
    };
    let chosen = [
        kubeflow("sparkConf: {spark.executorEnv.JAVA_TOOL_OPTIONS: -XX:+UseG1GC}"),
        kubeflow(&format!("executor: {{{}}}", variable("JDK_JAVA_OPTIONS"))),
        kubeflow("executor: {envVars: {_JAVA_OPTIONS: -XX:+UseG1GC}}"),
        kubeflow(&format!("executor: {{template: {{spec: {{containers: [{{{}}}]}}}}}}", variable("SPARK_JAVA_OPT_99"))),
        application("spark.stackable.tech/v1alpha1", "executor: {jvmArgumentOverrides: {add: [-XX:+UseG1GC]}}"),
        application("spark.stackable.tech/v1alpha1", &variable("JAVA_TOOL_OPTIONS")),
    ];
    let not_chosen = [
        kubeflow("sparkConf: {spark.kubernetes.driverEnv.JAVA_TOOL_OPTIONS: -XX:+UseG1GC}"),
        kubeflow(&format!("executor: {{{}}}", variable("SPARK_SUBMIT_OPTS"))),
        kubeflow(&format!("executor: {{javaOptions: -XX:-UseG1GC, {}}}", variable("JAVA_TOOL_OPTIONS"))),
        kubeflow(&format!("executor: {{sidecars: [{{name: a, {}}}]}}", variable("JAVA_TOOL_OPTIONS"))),
    ];
    assert_eq!((chosen.map(is_serial), not_chosen.map(is_serial)), ([false; 6], [true; 4]));
}

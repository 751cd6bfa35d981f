//! Directories, ConfigMaps, Livy's requests, wrapped manifests, and the operators with rules of their own.

use serde_json::json;

use crate::run::*;

const MIB: u64 = 1 << 20;

fn connect(spec: &str) -> String {
    application("sparkoperator.k8s.io/v1alpha1", spec).replace("SparkApplication", "SparkConnect")
}

fn stackable(spec: &str) -> String {
    application("spark.stackable.tech/v1alpha1", spec)
}

fn config_map(key: &str, text: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: conf, namespace: spark}}\ndata:\n  {key}: |\n{}",
        indented(text, 4)
    )
}

#[test]
fn a_directory_gives_the_verdict_of_its_files_and_passes_over_the_rest() {
    let files = [("jobs/app.yaml", KUBEFLOW), ("namespace.yaml", NAMESPACE)];
    let clutter = [
        ("README.md", "Run\n\n    spark-submit --master local job.py\n"),
        ("Makefile", "all:\n\techo: {\n"),
        ("jobs/job.py", "spark.read.csv('a')\n"),
        ("jobs/log4j2.properties", "spark.level = info\n"),
        ("data.bin", "\0\x01"),
        (".git/app.yaml", KUBEFLOW),
    ];
    let run = check_directory(&[&files[..], &clutter].concat(), &[]);
    assert_eq!((run.stdout, run.stderr), (check(&files, &[]).stdout, String::new()));
    assert_eq!(check_directory(&files, &["jobs/app.yaml", "jobs"]).names(), ["wordcount"]);
}

#[test]
fn in_a_directory_each_conf_file_is_a_job_and_a_defaults_file_serves_the_jobs_below_it() {
    let confs = [("a.conf", "spark.executor.cores 2"), ("b.conf", "spark.executor.cores 3")];
    assert_eq!(check_directory(&confs, &[]).names(), ["a.conf", "b.conf"]);
    let defaults = "spark.kubernetes.executor.limit.cores 5";
    let shared = check_directory(&[("app.yaml", KUBEFLOW), ("conf/spark-defaults.conf", defaults)], &[]);
    assert_eq!(
        (&shared.pod("executor")[2], &shared.finding("merged_files")["severity"]),
        (&json!(5.0), &json!("note"))
    );
    let several =
        [("app.yaml", KUBEFLOW), ("dev/spark-defaults.conf", defaults), ("prod/spark-defaults.conf", defaults)];
    assert_eq!(
        check_directory(&several, &[]).names(),
        ["wordcount", "dev/spark-defaults.conf", "prod/spark-defaults.conf"]
    );
}

#[test]
fn in_a_directory_a_template_goes_to_the_job_beside_it() {
    let template =
        |limit: u8| format!("spec: {{containers: [{{name: executor, resources: {{limits: {{cpu: {limit}}}}}}}]}}");
    let named = "spark.kubernetes.executor.podTemplateFile /mnt/pod.yaml".to_owned();
    let files = [
        ("a/job.conf", named.clone()),
        ("a/pod.yaml", template(2)),
        ("b/job.conf", named),
        ("b/pod.yaml", template(3)),
        ("c/app.yaml", kubeflow("type: Scala")),
    ];
    let limits: Vec<_> = check_directory(&files, &[])
        .applications()
        .iter()
        .map(|each| each["executor"]["limit_cores"].clone())
        .collect();
    assert_eq!(limits, [json!(null), json!(2.0), json!(3.0)]);
}

#[test]
fn merged_conf_files_say_so_and_can_be_checked_apart() {
    let files = [("a.conf", "spark.executor.cores 2"), ("b.conf", "spark.executor.cores 3")];
    let note = check(&files, &[]).finding("merged_files");
    assert_eq!(note["message"], "a.conf and b.conf were merged into one job; the later file wins");
    assert!(note["fix"].as_str().unwrap().contains("--separate"));
    let requests: Vec<_> = check(&files, &["--separate"])
        .applications()
        .iter()
        .map(|each| each["executor"]["request_cores"].clone())
        .collect();
    assert_eq!(requests, [2.0, 3.0]);
}

#[test]
fn a_config_maps_defaults_are_a_job_on_the_maps_own_lines() {
    let run = check(&[("map.yaml", config_map("spark-defaults.conf", DEFAULTS))], &[]);
    assert_eq!(
        (&run.application()["namespace"], &run.finding("slots_above_limit")["location"]),
        (&json!("spark"), &json!("map.yaml:13"))
    );
    let history_server = config_map("spark-defaults.conf", "spark.history.fs.logDirectory s3a://logs");
    assert_eq!(check(&[("app.yaml", KUBEFLOW), ("map.yaml", &history_server)], &[]).names(), ["wordcount"]);
}

#[test]
fn a_pod_that_submits_in_client_mode_is_the_driver_and_reads_the_map_that_it_mounts() {
    let job = "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: nightly, namespace: spark}\nspec:\n  jobTemplate:\n    spec:\n      \
        template:\n        spec:\n          volumes: [{name: conf, configMap: {name: conf}}]\n          containers:\n          \
        - name: main\n            resources: {limits: {cpu: 3}}\n            env: [{name: CORES, value: '4'}]\n            \
        command: [sh, -c]\n            args:\n            - |\n              cd /app\n              spark-submit --master k8s://c --executor-cores $CORES job.py\n";
    let run = check(
        &[
            ("job.yaml", job),
            ("map.yaml", &config_map("spark-defaults.conf", "spark.kubernetes.executor.limit.cores 5")),
        ],
        &[],
    );
    assert_eq!(
        [run.pod("driver"), run.pod("executor")],
        [json!([true, 3.0, 3.0, "spec"]), json!([true, 4.0, 5.0, "spec"])]
    );
    assert_eq!([&run.application()["name"], &run.application()["location"]], ["nightly", "job.yaml:18"]);
}

#[test]
fn spark_connects_server_requests_its_cores_and_no_memory() {
    let server = connect("server: {cores: 2, memory: 1g}\n  executor: {instances: 2, cores: 4, memory: 2g}");
    let run = check(
        &[("all.yaml", format!("{server}---\n{}", limit_range("{type: Container, default: {cpu: 3}}")))],
        &["--strict"],
    );
    assert_eq!((run.status, run.pod("executor")), (Some(1), json!([false, 4.0, 3.0, "limitrange"])));
    assert!(run.finding("request_above_limit")["fix"].as_str().unwrap().contains(r#"spec.executor.coreLimit: "4""#));
    assert_eq!(run.pod("driver"), json!([true, 2.0, 3.0, "limitrange"]));
    assert!(run.application()["driver"]["memory_request_bytes"].is_null());
    let server = server.replace("cores: 2, ", "");
    assert_eq!(check(&[("a", &server)], &[]).pod("driver"), json!([true, null, null, "none"]));
    let under_quota = check(&[("a", &server), ("q", &quota("{requests.cpu: 99}"))], &[]);
    assert_eq!(under_quota.finding("quota_requires")["role"], "driver");
    let best_effort = quota("{pods: 0}") + "  scopes: [BestEffort]\n";
    assert_eq!(check(&[("a", &server), ("q", &best_effort)], &[]).finding("quota_exceeded")["role"], "driver");
}

#[test]
fn stackable_derives_sparks_settings_from_its_own_resources() {
    let executor = |spec: &str| {
        let executor = check(&[("app.yaml", stackable(spec))], &[]).application()["executor"].clone();
        json!([
            executor["request_cores"],
            executor["limit_cores"],
            executor["task_slots"],
            executor["memory_limit_bytes"].as_u64().unwrap() / MIB,
            executor["instances"]
        ])
    };
    let resources = "executor: {replicas: 3, config: {resources: {cpu: {min: 1, max: 2500m}, memory: {limit: 8Gi}}}}";
    assert_eq!(executor("mode: cluster"), json!([0.25, 1.0, 1, 1024, 2]));
    // The operator takes a share off the limit for the heap, and then has Spark add back only 384 MiB.
    assert_eq!(executor(resources), json!([1.0, 2.5, 3, 5851 + 384, 3]));
    assert_eq!(executor(&format!("{resources}\n  mainClass: a.B")), json!([1.0, 2.5, 3, 7447 + 384, 3]));
    assert_eq!(executor(&format!("{resources}\n  sparkConf: {{spark.executor.cores: '2'}}"))[2], 2);

    let run = check(&[("app.yaml", stackable(resources))], &[]);
    assert_eq!(run.finding("slots_above_limit")["fix"], r#"set `spec.executor.config.resources.cpu.max: "3"`"#);
    let with_pip = stackable("deps: {requirements: [a]}\n  driver: {config: {resources: {cpu: {max: 500m}}}}");
    let run = check(&[("app.yaml", with_pip), ("p", limit_range("{type: Container, max: {cpu: 500m}}"))], &[]);
    assert!(run.finding("limitrange_max")["message"].as_str().unwrap().contains("container requirements"));
    assert!(
        check(&[("app.yaml", stackable("executor: {instances: 3}"))], &[]).codes().contains(&"ignored_setting".into())
    );
}

#[test]
fn livys_fields_override_its_conf() {
    let request = json!({"file": "s3a://a/job.py", "executorCores": 3, "queue": "etl", "numExecutor": 9, "conf": {"spark.executor.cores": 2}});
    let run = check(&[("batch.json", serde_json::to_string_pretty(&request).unwrap())], &[]);
    assert_eq!(
        (&run.pod("executor")[1], &run.application()["executor"]["memory_request_bytes"]),
        (&json!(3.0), &json!(1433 * MIB))
    );
    assert_eq!(run.codes(), ["ignored_setting", "ignored_setting", "yarn_setting", "assumption"]);
    for session in [json!({"kind": "pyspark", "executorCores": 3}), json!({"session_configs": {"executorCores": 3}})] {
        assert_eq!(check(&[("session.json", session.to_string())], &[]).pod("executor")[1], 3.0);
    }
}

#[test]
fn airflows_placeholders_matter_only_in_resources() {
    let templated = KUBEFLOW
        .replace("name: wordcount", "name: {{ task.task_id }}-{{ ds }}")
        .replace("namespace: spark", "namespace: {{ params.team }}");
    let run = check(
        &[
            ("app.yaml", format!("{templated}  arguments:\n  - {{{{ ds }}}}/in\n")),
            ("namespace.yaml", NAMESPACE.into()),
        ],
        &[],
    );
    assert_eq!(run.pod("executor"), json!([false, 2.0, 0.4, "limitrange"]));

    let spec = "driver: {container_resources: {cpu: {request: 1.9, limit: 3}, memory: {limit: 7Gi}}}";
    let run = check(&[("app.yaml", format!("spark:\n{}kubernetes: {{}}\n", indented(&kubeflow(spec), 2)))], &[]);
    assert_eq!(
        (run.pod("driver"), &run.application()["driver"]["memory_request_bytes"]),
        (json!([true, 1.0, 3.0, "spec"]), &json!((5120 + 512) * MIB))
    );
}

#[test]
fn argos_parameters_are_filled_in_where_they_have_one_value() {
    let workflow = |steps: &str| {
        let manifest = indented(&kubeflow("executor:\n    coreLimit: '2'\n    cores: {{inputs.parameters.cores}}"), 8);
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {{namespace: etl}}\nspec:\n  arguments: {{parameters: [{{name: size, value: '3'}}]}}\n  \
             templates:\n  - steps: [[{steps}]]\n  - name: run\n    inputs: {{parameters: [{{name: cores, default: '1'}}]}}\n    resource:\n      manifest: |\n{manifest}"
        )
    };
    let passing =
        |value: &str| format!("{{template: run, arguments: {{parameters: [{{name: cores, value: '{value}'}}]}}}}");
    assert_eq!(check(&[("flow.yaml", workflow(""))], &[]).pod("executor")[1], 1.0);
    let run = check(&[("flow.yaml", workflow(&passing("{{workflow.parameters.size}}")))], &[]);
    assert_eq!(
        [&run.finding("request_above_limit")["location"], &run.application()["namespace"]],
        ["flow.yaml:17", "etl"]
    );
    check(&[("flow.yaml", workflow(&format!("{{template: run}}, {}", passing("4"))))], &[])
        .assert_bad_input("flow.yaml:18: spec.executor.cores");

    let script = "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nspec:\n  templates:\n  - script:\n      command: [bash]\n      source: spark-submit --executor-cores 5 job.py\n";
    assert_eq!(check(&[("flow.yaml", script)], &[]).pod("executor")[1], 5.0);
}

#[test]
fn a_command_reads_only_the_key_of_a_config_map_that_it_names() {
    let map = config_map("spark-defaults.conf", "spark.executor.cores 2") + "  big.conf: spark.executor.cores 16\n";
    let job = |path: &str| {
        let container =
            json!({"name": "a", "command": ["spark-submit", "--master=k8s://c", "--properties-file", path, "a.jar"]});
        let pod = json!({"containers": [container], "volumes": [{"configMap": {"name": "conf"}}]});
        let metadata = json!({"name": "job", "annotations": {"throttlescope/waive": "not_checked"}});
        let job =
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": {"spec": pod}}});
        check(&[("job.json", job.to_string()), ("map.yaml", map.clone())], &[]).applications().remove(0)
    };
    assert_eq!(job("/conf/big.conf")["executor"]["request_cores"], 16.0);
    let warning = &job("/conf/other.conf")["findings"][0];
    assert_eq!((&warning["code"], &warning["waived"]), (&json!("not_checked"), &json!(true)));
}

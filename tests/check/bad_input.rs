//! Bad input exits with 2 and names the file, the line and the cause.

use crate::run::*;

#[test]
fn bad_values_name_their_line_and_cause() {
    let cases = [
        (
            KUBEFLOW.replace("coreLimit: \"2\"", "coreLimit: 1,5"),
            "f:15: spec.driver.coreLimit cannot be `1,5`: a comma",
        ),
        (KUBEFLOW.replace("4g", "4Gi"), "f:21: spec.executor.memory cannot be `4Gi`: Spark takes"),
        (KUBEFLOW.replace("cores: 2", "cores: {{ .Values.cores }}"), "render it first"),
        (KUBEFLOW.replace("\n  executor:", "\nexecutor:"), "executor must be under spec"),
        (kubeflow("sparkConf:\n    {{ toYaml .Values.conf }}"), "spec.sparkConf is a placeholder"),
        ("spark.master hunter2".into(), "f:1: spark.master must be yarn, or start with k8s://"),
        ("spark.master local[x]".into(), "expected local, local[N] or local[*]"),
        (KUBEFLOW.replace("    cores: 2", "\tcores: 2"), "f:19: not valid YAML"),
        (KUBEFLOW.replace("sparkoperator.k8s.io", "example.com"), "f:1: apiVersion must start with"),
        (KUBEFLOW.replace("SparkApplication", "SparkAplication"), "f:2: kind is misspelled"),
        (format!("{KUBEFLOW}{NAMESPACE}"), "separate objects with a line of `---`"),
        (kubeflow("executor: 2"), "f:5: spec.executor must be a map"),
        (
            limit_range("{type: Container, defaults: {cpu: 1}}"),
            "f:6: spec.limits[0].defaults is not a field; expected default",
        ),
        (limit_range("{type: Container, default: {cpu: 2}, max: {cpu: 1}}"), "f:6: spec.limits[0] is invalid"),
        (limit_range("{type: Container, max: {CPU: 1}}"), "is not a resource"),
        (quota("{limit.cpu: 1}"), "expected limits.cpu"),
        ("\nspark.executor.cores 2 # two".into(), "f:2: spark.executor.cores cannot be `2 # two`: a comment"),
        ("spark.executor.cores=\"2\"".into(), "the quotes are part of the value"),
        ("spark.executor.cores 0.5".into(), "put a fraction of a core in spark.kubernetes.executor.request.cores"),
        ("spark.kubernetes.driver.limit.cores -1".into(), "it is negative"),
        ("spark.task.cpus 2".into(), "f:1: spark.task.cpus cannot be `2`: no task would fit"),
        (NAMESPACE.replace("LimitRange", "ＬｉｍｉｔRange"), "f:2: kind must be in plain ASCII"),
        (TEMPLATE.replace("Pod", "pod"), "f:2: kind is misspelled; expected Pod"),
        (TEMPLATE.replacen(": ", ":\u{a0}", 1), "f:1: not valid YAML or JSON: replace the no-break space"),
        (quota("{limits.cores: 1}"), "f:5: spec.hard[\"limits.cores\"] is not a quota"),
        (quota("{pods: 1}").replace("  hard", "hard"), "f:5: hard must be under spec"),
        (limit_range("{type: Pod}").replace("\n  ", "\n"), "f:5: limits must be under spec"),
        ("kind: Pod\ncontainers: [{name: executor}]".into(), "f:2: containers must be under spec"),
        (kubeflow("executor: {template: {containers: []}}"), "spec.executor.template.containers must be under spec"),
        (quota("{pods: 1}").replace("v1", "core/v1"), "f:1: apiVersion must be v1"),
        ("kind: Limitrange\nspec: {limits: []}".into(), "f:1: kind is misspelled; expected LimitRange"),
        ("spark.executor.memory 4".into(), "Spark needs at least 450m"),
        ("spark.submit.deployMode clinet".into(), "expected client or cluster"),
        ("spark.executor.resource.gpu.amount 1".into(), "it needs spark.executor.resource.gpu.vendor too"),
        (kubeflow("dynamicAllocation: {enabled: true, minExecutors: 9, maxExecutors: 2}"), "above the maximum of 2"),
        ("Dear reader".into(), "f:1: the document is neither"),
        ("a\0b".into(), "f: is not text"),
    ];
    for (text, message) in cases {
        check(&[("f", text)], &[]).assert_bad_input(message);
    }
}

#[test]
fn a_setting_that_runs_into_another_is_not_quoted() {
    for joint in [" ", ",", " \\\n", "\\\n"] {
        for secret in ["spark.ssl.keyPassword=hunter2", "spark.ssl.keyPassword hunter2", "TOKEN=hunter2"] {
            let run = check(&[("f", format!("spark.executor.memory 4g{joint}{secret}"))], &[]);
            run.assert_bad_input("another setting seems to follow it");
            assert!(!run.stderr.contains("hunter2"), "{run:?}");
        }
    }
}

#[test]
fn bytes_that_are_not_utf8_are_reported_with_their_line_and_refused_in_a_number() {
    for (name, text) in [("app.yaml", KUBEFLOW), ("spark.conf", DEFAULTS)] {
        let run = check(&[(name, [b"# one\n# caf\xe9\n", text.as_bytes()].concat())], &[]);
        let message = format!("{name}:2: it has bytes that are not UTF-8 text; save it as UTF-8");
        assert!(run.stderr.contains(&message) && run.status != Some(2), "{run:#?}");
    }
    check(&[("spark.conf", b"spark.executor.cores 2\xa0\n")], &[])
        .assert_bad_input("spark.conf:1: spark.executor.cores");
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused() {
    for (name, text) in [("namespace.yaml", NAMESPACE), ("spark.conf", DEFAULTS), ("settings", DEFAULTS)] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let utf16: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
            let run = check(&[("app.yaml", KUBEFLOW.as_bytes()), (name, &utf16[..])], &[]);
            for part in [name, "NUL character", "as UTF-8"] {
                run.assert_bad_input(part);
            }
            let in_directory = check_directory(&[("app.yaml", KUBEFLOW.as_bytes()), (name, &utf16[..])], &[]);
            assert_eq!(in_directory.status == Some(2), name.contains('.'), "{in_directory:?}");
        }
    }
}

#[test]
fn nothing_to_check_is_not_success() {
    for text in ["", "# nothing\n", NAMESPACE] {
        check(&[("f", text)], &[]).assert_bad_input("found no Spark application");
    }
}

#[test]
fn bad_arguments_are_named() {
    let cases = [
        ("missing.yaml", "missing.yaml: cannot open it"),
        ("--waive=quota_exceeded", "possible values: limitrange_conflict"),
        ("--conf=spark.executor.cores", "--conf: expected KEY=VALUE"),
        ("--namespace=a/b", "lower-case letters"),
        ("--namespace=spark", "found no kubeconfig"),
    ];
    for (argument, message) in cases {
        check(&[("f", KUBEFLOW)], &[argument]).assert_bad_input(message);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let chain: String = (1..150).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let cases = [
        ("#".repeat((16 << 20) + 1), "larger than 16 MiB"),
        ("- ".repeat(101) + "x", "f:1: nested more than 100 levels"),
        ("[".repeat(100_000), "f:1: "),
        (format!("a0: &a0 x\n{doubling}"), "aliases stand for more than 100000 values"),
        (format!("a0: &a0 x\n{chain}"), "nested more than 100 levels"),
        ("a: &a [*a]".into(), "f:1: an alias refers"),
        (kubeflow(&format!("driver: {{sidecars: [{}]}}", "{},".repeat(65))), "limit of 64 containers"),
    ];
    for (text, message) in cases {
        check(&[("f", text)], &[]).assert_bad_input(message);
    }
}

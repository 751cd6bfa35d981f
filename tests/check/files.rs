//! Files as people save them give the same result as clean ones.

use std::fs::File;

use serde_json::{Value, json};

use crate::run::*;

fn outcome(run: &Run) -> Value {
    json!([run.status, run.pod("driver"), run.pod("executor"), run.codes()])
}

#[test]
fn encodings_line_endings_and_clutter_change_nothing() {
    let clean = format!("{KUBEFLOW}---\n{NAMESPACE}");
    let unrelated = "kind: ConfigMap\ndata: {a: 1, a: 2}\n---\n---\n# nothing\n---\n\
                     kind: Pod\nmetadata: {name: csi-driver}\n\
                     spec: {containers: [{name: a, image: b, resources: {limits: {cpu: x}}}]}\n---\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let indented = |text: &str| format!("- {}\n", text.trim_end().replace('\n', "\n  "));
    let list = format!("kind: List\nitems:\n{}", clean.split("---\n").map(indented).collect::<String>());
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("{KUBEFLOW}---\n\u{feff}{NAMESPACE}").into_bytes(),
        format!("{KUBEFLOW}---\n{}", NAMESPACE.replace('"', "")).into_bytes(),
        clean.replace('"', "'").replace("400m", "0.4").into_bytes(),
        format!("{unrelated}{clean}...\n").into_bytes(),
        [b"# caf\xe9\n", clean.as_bytes()].concat(),
        clean.replace('\n', "\r").into_bytes(),
        list.into_bytes(),
        utf16,
    ];
    let expected = outcome(&check(&[("all.yaml", &clean)], &[]));
    assert_eq!(expected[0], 1);
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(outcome(&check(&[("all.yaml", variant)], &[])), expected, "variant {index}");
    }
}

#[test]
fn json_may_be_a_stream_an_array_or_a_typed_list() {
    let app = r#"{"apiVersion":"spark.apache.org/v1","kind":"SparkApplication","metadata":{"name":"\ud83d\ude00\/"},
	"spec":{"sparkConf":{"spark.executor.cores":2}}}"#;
    let range = r#""spec":{"limits":[{"type":"Container","default":{"cpu":1.5}}]}"#;
    let forms = [
        format!(r#"{app}{{"kind":"LimitRange",{range}}}"#),
        format!(r#"[{app},{{"kind":"LimitRange",{range}}}]"#),
        format!("{app}\n{{\"kind\":\"LimitRangeList\",\"items\":[{{{range}}}]}}\n"),
    ];
    for form in forms {
        let run = check(&[("all.json", form)], &[]);
        assert_eq!(
            (run.pod("executor"), &run.application()["name"]),
            (json!([false, 2.0, 1.5, "limitrange"]), &json!("😀/"))
        );
    }
}

#[test]
fn anchors_and_merge_keys_are_followed() {
    let app = kubeflow("driver: &pod {cores: 2, coreLimit: '3'}\n  executor: {coreLimit: '4', <<: *pod}");
    assert_eq!(check(&[("app.yaml", app)], &[]).pod("executor"), json!([true, 2.0, 4.0, "spec"]));
}

#[test]
fn every_separator_of_properties_works_whatever_the_file_is_called() {
    for separator in ["=", ":", ": ", " ", "\t", " = ", "\\\r\n   = "] {
        let text = format!("\u{feff}! note\r\n  spark.executor.cores{separator}3  \r\n");
        assert_eq!(
            check(&[(if separator == "=" { "spark.cmd" } else { "settings" }, text)], &[]).pod("executor"),
            json!([true, 3.0, null, "none"]),
            "{separator:?}"
        );
    }
}

#[test]
fn properties_may_have_any_line_ending_or_be_joined_from_marked_files() {
    for line_break in ["\n", "\r\n", "\r", "\n\u{feff}"] {
        let run = check(&[("settings", DEFAULTS.replace('\n', line_break))], &[]);
        assert_eq!(run.finding("slots_above_limit")["location"], "settings:8", "{line_break:?}");
    }
}

#[test]
fn stdin_is_read_for_a_dash_or_for_no_arguments() {
    let directory = directory(&[("input", DEFAULTS)]);
    for arguments in [&["-", "-ojson"][..], &["-ojson"]] {
        let stdin = File::open(directory.path().join("input")).unwrap();
        let run = Run::from(command(&directory).args(arguments).stdin(stdin).output().unwrap());
        assert_eq!(run.finding("slots_above_limit")["location"], "stdin:8");
    }
}

#[test]
fn stdin_that_is_passed_over_is_mentioned() {
    let directory = directory(&[("input", KUBEFLOW)]);
    let stdin = File::open(directory.path().join("input")).unwrap();
    let run =
        Run::from(command(&directory).args(["-cspark.executor.cores=4", "-ojson"]).stdin(stdin).output().unwrap());
    assert_eq!(run.finding("assumption")["fix"], "add `-`");
}

#[test]
fn input_that_spark_or_the_operator_would_pass_over_fails_a_strict_check() {
    for text in ["\u{feff}spark.executor.cores 2".to_owned(), kubeflow("dynamicAllocation: {maxExecutors: 60}")] {
        let run = check(&[("f", text)], &["--strict"]);
        assert_eq!((run.status, run.codes()), (Some(1), vec!["ignored_setting".to_owned()]));
    }
}

#[test]
fn templates_of_one_name_are_told_apart_by_their_directories() {
    let directory = directory(&[("unused", "")]);
    let mut command = command(&directory);
    for (role, limit) in [("driver", 8), ("executor", 3)] {
        let template = format!("spec: {{containers: [{{resources: {{limits: {{cpu: {limit}}}}}}}]}}");
        std::fs::create_dir(directory.path().join(role)).unwrap();
        std::fs::write(directory.path().join(role).join("pod.yaml"), template).unwrap();
        command.arg(format!("-cspark.kubernetes.{role}.podTemplateFile={role}/pod.yaml"));
    }
    let run = Run::from(command.args(["driver/pod.yaml", "-ojson"]).output().unwrap());
    assert_eq!([&run.pod("driver")[2], &run.pod("executor")[2]], [8.0, 3.0]);
}

#[test]
fn applications_are_judged_one_by_one() {
    let run = check(&[("a.yaml", KUBEFLOW), ("b.yaml", &kubeflow("type: Scala"))], &[]);
    assert_eq!(run.applications().iter().map(|app| app["name"].clone()).collect::<Vec<_>>(), ["wordcount", "job"]);
}

#[test]
fn a_template_is_found_by_its_setting_or_by_its_names() {
    let limited = json!([true, 1.0, 4.0, "spec"]);
    let guessed = check(&[("pod.yaml", TEMPLATE)], &[]);
    assert_eq!([guessed.pod("driver"), guessed.pod("executor")], [json!([true, 1.0, null, "none"]), limited.clone()]);

    let named = check(&[("pod.yaml", TEMPLATE)], &["-cspark.kubernetes.driver.podTemplateFile=s3a://bucket/pod.yaml"]);
    assert_eq!((named.pod("driver"), &named.pod("executor")[2]), (limited.clone(), &Value::Null));

    let setting = "-cspark.kubernetes.executor.podTemplateFile=pod.yaml";
    let directory = directory(&[("pod.yaml", TEMPLATE)]);
    assert_eq!(Run::from(command(&directory).args([setting, "-ojson"]).output().unwrap()).pod("executor"), limited);
    assert_eq!(check(&[("empty", "")], &[setting]).codes(), ["template_not_read"]);
    check(&[("a.yaml", TEMPLATE), ("b.yaml", TEMPLATE)], &[]).assert_bad_input("could both be the executor's");
}

#[test]
fn a_file_with_nothing_to_check_is_mentioned() {
    let run = check(&[("app.yaml", KUBEFLOW), ("export.yaml", "")], &[]);
    assert!(run.status == Some(0) && run.stderr.contains("export.yaml") && !run.stderr.contains("app.yaml"), "{run:?}");
}

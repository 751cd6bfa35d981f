//! Findings on the lines of a pull request.

use serde_json::{Value, json};

use crate::run::*;

/// The rule, level, file and line of each result.
fn results(run: &Run) -> Vec<Value> {
    let log: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:#?}"));
    assert_eq!(log["version"], "2.1.0");
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    let summary = |result: &Value| {
        assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
        let place = &result["locations"][0]["physicalLocation"];
        json!([result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"]])
    };
    log["runs"][0]["results"].as_array().unwrap().iter().map(summary).collect()
}

#[test]
fn a_refusal_by_a_policy_lands_on_the_line_of_the_job() {
    let directory = directory(&[("my jobs/app#1.yaml", KUBEFLOW), ("namespace.yaml", NAMESPACE)]);
    for path in [".".as_ref(), directory.path()] {
        let run =
            Run::from(command(&directory).arg(path).args(["-osarif", "--waive=ignored_setting"]).output().unwrap());
        let uri = "my%20jobs/app%231.yaml";
        assert_eq!(
            results(&run),
            [json!(["request_above_limit", "error", uri, 19]), json!(["ignored_setting", "warning", uri, 20])]
        );
        assert!(
            run.status == Some(1)
                && run.stdout.contains("relatedLocations")
                && run.stdout.matches("suppressions").count() == 1
        );
    }
}

#[test]
fn bad_input_has_its_line_and_a_clean_run_has_no_results() {
    for (files, location) in [
        (vec![("app.yaml", KUBEFLOW.replace("4g", "4Gi"))], json!(["bad_input", "error", "app.yaml", 21])),
        (
            vec![("app.yaml", KUBEFLOW.to_owned()), ("q.yaml", quota("{pods: x}"))],
            json!(["bad_input", "error", "q.yaml", 5]),
        ),
    ] {
        let run = table(&files, &["-osarif"]);
        assert_eq!((run.status, results(&run)), (Some(2), vec![location]));
    }
    assert_eq!(results(&table(&[("app.yaml", kubeflow("type: Scala"))], &["-osarif"])), [""; 0]);
}

#[test]
fn a_name_makes_no_link_or_placeholder() {
    let app = kubeflow("executor: {coreLimit: '1'}").replace("name: job", "name: '[a](https://b){0}'");
    assert!(table(&[("app.yaml", app)], &["-osarif"]).stdout.contains("[a] (https://b){{0}}"));
}

//! Which runs are one job, from what the agents export. `src/spark/jobs/tests.rs` has many more names.

use serde_json::{Value, json};

use crate::fleet::Phase::Busy;
use crate::fleet::{Container, Fleet, executor};
use crate::scene::{Scene, oversized, throttled};
use crate::support::results::json;

/// Its fields, and how to make its executor from its start.
type Run = (Value, fn(i64) -> Container);

/// Runs in turn, each with these fields and with no `job_name` but the one that the agent makes.
fn scene(runs: Vec<Run>) -> Scene {
    let run = |(index, (fields, container)): (usize, Run)| {
        container(index as i64 * 150)
            .with(json!({"application_id": format!("spark-{index}")}))
            .with(fields)
            .on("node-a")
    };
    let fleet = Fleet::new(runs.into_iter().enumerate().map(run));
    Scene::of(&fleet, fleet.end())
}

fn rows(scene: &Scene, flags: &[&str]) -> Value {
    let row = |job: &Value| json!([job["name"], job["selector"], job["runs"], job["status"]]);
    scene.json(flags)["jobs"].as_array().unwrap().iter().map(row).collect()
}

fn enough(start: i64) -> Container {
    executor(start, &[Busy(100, 1)]).limited_to(2)
}

fn run_by(operator: &str, name: &str) -> Value {
    json!({"application_name": name, "operator_object": {"operator": operator, "name": name}})
}

#[test]
#[ignore = "needs prometheus"]
fn siblings_stay_apart_and_random_names_come_together_however_they_are_asked_for() {
    let night = |random: &str| -> [Run; 3] {
        [
            (run_by("kubeflow", "sync"), enough),
            (run_by("kubeflow", "sync-2"), throttled),
            (run_by("kubeflow", &format!("compact-{random}")), throttled),
        ]
    };
    let scene = scene(["bxwzn", "q9d5t", "kjvtz"].into_iter().flat_map(night).collect());
    let expected = [
        json!(["compact", "name=compact-*", 3, "change"]),
        json!(["sync-2", "name=sync-2", 3, "change"]),
        json!(["sync", "name=sync", 3, "fine"]),
    ];
    assert_eq!(rows(&scene, &[]), json!(expected));
    for (text, index) in [("compact", 0), ("compact-bxwzn", 0), ("spark-2", 0), ("sync-2", 1), ("sync", 2)] {
        assert_eq!(rows(&scene, &["--job", text]), json!([expected[index]]), "{text}");
    }
    let reported = json(&mut scene.command("report", &["--output=json", "--application=compact"]));
    assert_eq!(reported["applications"].as_array().unwrap().len(), 3);

    // Only the object that keeps its name can be patched in bulk.
    let patches = scene.text(&["--output=patch"]);
    let patch: Value = serde_saphyr::from_str(&patches).unwrap();
    assert_eq!(patch["metadata"]["name"], "sync-2");
    assert!(
        patches.contains("made from is unknown") && patches.contains("runs it again") && !patches.contains("kjvtz")
    );
    let alone: Value = serde_saphyr::from_str(&scene.text(&["--output=patch", "--job=compact"])).unwrap();
    assert_eq!(
        json!([alone["metadata"], alone["spec"]]),
        json!([{"namespace": "etl"}, {"executor": {"coreLimit": "2"}}])
    );
}

#[test]
#[ignore = "needs prometheus"]
fn labels_and_schedules_go_ahead_of_names() {
    let labelled = |labels| json!({"application_name": "arrow-spark", "pod_labels": labels});
    let night = |_| -> [Run; 4] {
        [
            (labelled(json!({"label_dag_id": "billing", "label_task_id": "load"})), throttled),
            (labelled(json!({"label_pipeline": "a"})), |start| oversized(start, 1)),
            (labelled(json!({"label_pipeline": "b"})), |start| oversized(start, 8)),
            (run_by("kubeflow-schedule", "report-2026"), enough),
        ]
    };
    let scene = scene((0..3).flat_map(night).collect());
    let of_airflow = json!(["billing-load", "dag_id=billing,task_id=load", 3, "change"]);
    let of_schedule = json!(["report-2026", "sparkoperator.k8s.io/scheduled-app-name=report-2026", 3, "fine"]);
    assert_eq!(rows(&scene, &[]), json!([of_airflow, ["arrow-spark", "name=arrow-spark", 6, "fine"], of_schedule]));
    assert!(scene.json(&[])["jobs"][1]["notes"].to_string().contains("may be unrelated"));
    let by_pipeline =
        json!([["a", "pipeline=a", 3, "change"], of_airflow, ["b", "pipeline=b", 3, "fine"], of_schedule]);
    assert_eq!(rows(&scene, &["--job-labels=pipeline"]), by_pipeline);
    assert!(scene.json(&["--job-labels=pipelnie"])["warnings"][0].as_str().unwrap().contains("--job-labels"));
}

#[test]
#[ignore = "needs prometheus"]
fn on_yarn_a_name_counts_in_full_and_in_any_script() {
    let on_yarn = |start| enough(start).on_yarn();
    let named = |name: &str, day| json!({"application_name": format!("2026-10-0{day}"), "full_name": format!("{name}-2026-10-0{day}")});
    let night = |day| -> [Run; 2] { [(named("отчёт", day), on_yarn), (named("выгрузка", day), on_yarn)] };
    let jobs = rows(&scene((1..4).flat_map(night).collect()), &[]);
    assert_eq!(json!([jobs[0][0], jobs[0][2], jobs[1][0], jobs[1][2]]), json!(["выгрузка", 3, "отчёт", 3]));
}

//! Where the time went, and what is blamed for it.

use serde_json::{Value, json};

use crate::support::*;

fn compare(a: &Job, b: &Job) -> Value {
    report_json(&[a.save().path(), b.save().path()])
}

fn cause(slower: Job) -> Value {
    compare(&Job::default(), &slower)["verdict"]["cause"].take()
}

fn edited(edit: impl Fn(&mut Vec<Value>)) -> Value {
    let mut events = Job::default().events();
    edit(&mut events);
    report_json(&[save_events(&events).path()])
}

fn task_ends(events: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    events.iter_mut().filter(|event| event["Event"] == "SparkListenerTaskEnd")
}

#[test]
fn a_real_pair_gets_one_verdict_in_either_order() {
    let (free, limited) = (fixture("unbounded.zstd"), fixture("limited"));
    let result = report_json(&[&free, &limited]);
    assert_eq!(result["verdict"]["cause"], report_json(&[&limited, &free])["verdict"]["cause"]);
    assert_eq!(
        result["settings"],
        json!([{"name": "spark.kubernetes.executor.limit.cores", "values": [null, "500m"]}])
    );
}

#[test]
fn the_slower_run_is_named_whichever_comes_first() {
    let slow = Job { off_cpu: 4000, ..Job::default().limited("500m") };
    let verdict = compare(&slow, &Job::default())["verdict"]["explanation"].to_string();
    assert!(verdict.contains("A has spark.kubernetes.executor.limit.cores=0.5 for 2 task slots"), "{verdict}");
}

#[test]
fn a_log_alone_advises_no_more_than_it_can_show() {
    let verdict = |cores| {
        report_json(&[Job { off_cpu: 3000, ..Job::default().limited(cores) }.save().path()])["verdict"].to_string()
    };
    assert!(verdict("1").contains("Raise it to 2,") && verdict("1").contains("cannot tell how much"));
    assert!(!verdict("2").contains("Raise") && verdict("2").contains("Add --prometheus"));
}

#[test]
fn a_limit_that_the_tasks_did_not_use_up_is_only_one_suspect() {
    // Neighbours leave its two tasks 0.4 of the one core that the limit allows.
    let starved = Job { off_cpu: 16_000, ..Job::default().limited("1") };
    for result in [report_json(&[starved.save().path()]), compare(&Job::default(), &starved)] {
        assert_eq!(result["verdict"]["cause"], "off_cpu");
        let explanation = result["verdict"]["explanation"].as_str().unwrap();
        assert!(explanation.contains("limit may have its part") && explanation.contains("neighbours"), "{explanation}");
    }
}

#[test]
fn a_run_in_local_mode_has_no_executors_to_wait_for() {
    let job = Job { settings: vec![("spark.master", "local[2]")], wait: 79_000, ..Job::default() };
    let result = report_json(&[job.save().path()]);
    let parts = &result["runs"][0]["wall_seconds"];
    assert_eq!(json!([parts["waiting_for_executors"], parts["driver"]]), json!([0.0, 80.0]));
    assert_eq!(result["verdict"]["cause"], "driver");
}

#[test]
fn an_unfinished_run_has_lasted_until_its_last_sign_of_life() {
    let (ms, text) = (EPOCH_SECONDS * 1000 + 260_000, "2023-11-14T22:17:40.000Z");
    let signs = [
        json!({"Event": "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart", "time": ms}),
        json!({"Event": "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd", "time": ms}),
        json!({"Event": "SparkListenerJobStart", "Submission Time": ms}),
        json!({"Event": "SparkListenerBlockManagerAdded", "Timestamp": ms}),
        json!({"Event": "org.apache.spark.sql.streaming.StreamingQueryListener$QueryIdleEvent", "timestamp": text}),
        json!({"Event": "org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent", "progress": {"timestamp": text}}),
    ];
    for sign in signs {
        let result = edited(|events| *events.last_mut().unwrap() = sign.clone());
        assert_eq!(result["runs"][0]["duration_seconds"], 260.0, "{sign}");
    }
}

#[test]
fn a_slow_start_does_not_clear_a_low_limit() {
    let verdict =
        |cores| compare(&Job::default(), &Job { wait: 60_000, ..Job::default().limited(cores) })["verdict"].to_string();
    assert!(verdict("500m").contains("slows an executor's start"));
    assert!(verdict("4").contains("limit is not the main cause"));
}

#[test]
fn a_slow_start_does_not_clear_a_limit_that_the_log_cannot_show() {
    let verdict = compare(&Job::default(), &Job { wait: 60_000, ..Job::default() })["verdict"].to_string();
    assert!(verdict.contains("LimitRange") && !verdict.contains("not the main cause"), "{verdict}");
}

#[test]
fn dynamic_allocation_in_one_run_does_not_change_the_cause() {
    let fixed = Job { wait: 30_000, ..Job::default() };
    let dynamic = Job { settings: vec![("spark.dynamicAllocation.enabled", "true")], ..fixed.clone() };
    assert_eq!(compare(&dynamic, &Job { off_cpu: 4000, ..fixed.limited("1") })["verdict"]["cause"], "limit");
}

#[test]
fn a_failed_application_gets_notes() {
    let result = edited(|events| {
        events.last_mut().unwrap()["ExitCode"] = 1.into();
        events.push(json!({"Event": "SparkListenerJobEnd", "Job Result": {"Result": "JobFailed"}}));
    });
    let notes = result["notes"].to_string();
    assert!(notes.contains("failed, with exit code 1") && notes.contains("cancelled jobs (1)"), "{notes}");
}

#[test]
fn with_no_finished_task_parallelism_is_unknown() {
    let result = edited(|events| events.retain(|event| event["Event"] != "SparkListenerTaskEnd"));
    assert_eq!(result["runs"][0]["parallelism"], Value::Null);
}

#[test]
fn wall_time_is_split_as_the_tasks_time_is() {
    let job = Job { gc: 500, off_cpu: 1500, warm_up: 2000, ..Job::default() };
    let run = &report_json(&[job.save().path()])["runs"][0];
    let expected = json!({
        "waiting_for_executors": 3.0, "driver": 1.0, "task_cpu": 18.0, "gc": 2.0, "off_cpu": 6.0,
        "shuffle_wait": 0.0, "scheduling": 0.0,
    });
    assert_eq!(run["wall_seconds"], expected);
    assert_eq!(
        json!([run["first_task_seconds"], run["later_task_seconds"], run["parallelism"]]),
        json!([8.0, 6.0, 2.0])
    );
}

#[test]
fn a_limit_is_not_blamed_for_what_it_cannot_cause() {
    let limited = Job::default().limited("1");
    assert_eq!(cause(Job { off_cpu: 4000, ..limited.clone() }), "limit");
    assert_eq!(cause(limited.clone()), "no_difference");
    assert_eq!(cause(Job { wait: 60_000, ..limited.clone() }), "waiting");
    assert_eq!(cause(Job { driver: 60_000, ..limited.clone() }), "driver");
    assert_eq!(cause(Job { cpu: 8000, ..limited.clone() }), "task_cpu");
    assert_eq!(cause(Job { slots: 1, ..limited.clone() }), "parallelism");
    assert_eq!(cause(Job { gc: 4000, ..Job::default() }), "gc");
    let slow = Job { off_cpu: 4000, ..limited.clone() };
    assert_eq!(compare(&limited, &slow)["verdict"]["cause"], "off_cpu", "both have the same limit");
}

#[test]
fn a_limit_that_the_tasks_could_not_reach_is_not_blamed() {
    let stalled = Job { off_cpu: 4000, ..Job::default() };
    assert_eq!(cause(stalled.clone()), "off_cpu");
    assert_eq!(cause(stalled.clone().limited("8")), "off_cpu");
    assert_eq!(cause(Job { off_cpu: 400_000, ..Job::default().limited("2") }), "off_cpu");
    assert_eq!(cause(Job { settings: vec![("spark.master", "yarn")], ..stalled }.limited("1")), "off_cpu");
}

#[test]
fn runs_that_did_different_work_are_called_that() {
    let slow = Job { off_cpu: 4000, ..Job::default().limited("1") };
    let more = compare(&Job::default(), &Job { records: 200, ..slow.clone() });
    assert!(more["verdict"]["explanation"].as_str().unwrap().contains("A read 800 records and B 1600"));
    assert_eq!(cause(Job { stage: "save at Job.scala:7", ..slow.clone() }), "different_work");
    assert_eq!(cause(Job { stage: "count at Job.scala:9", ..slow }), "limit", "only the line has moved");
}

#[test]
fn an_unfinished_run_gets_no_verdict_against_another() {
    let result = report_json(&[&fixture("unbounded.zstd"), &fixture("open-frame.zstd.inprogress")]);
    assert_eq!(result["verdict"]["cause"], "unknown");
}

#[test]
fn one_run_alone_gets_a_verdict() {
    let cause = |job: Job| report_json(&[job.save().path()])["verdict"]["cause"].take();
    assert_eq!(cause(Job { off_cpu: 3000, ..Job::default().limited("1") }), "limit");
    assert_eq!(cause(Job::default().limited("2")), "task_cpu");
}

#[test]
fn with_dynamic_allocation_a_driver_with_no_stage_is_not_waiting() {
    let job = Job { settings: vec![("spark.dynamicAllocation.enabled", "true")], ..Job::default() };
    let parts = &report_json(&[job.save().path()])["runs"][0]["wall_seconds"];
    assert_eq!(json!([parts["waiting_for_executors"], parts["driver"]]), json!([0.0, 4.0]));
}

#[test]
fn a_stage_that_has_lost_its_executors_is_waiting() {
    let at = EPOCH_SECONDS * 1000 + 15_000;
    let result = edited(|events| {
        events.push(json!({"Event": "SparkListenerExecutorRemoved", "Executor ID": "1", "Timestamp": at}))
    });
    assert_eq!(result["runs"][0]["wall_seconds"]["waiting_for_executors"], 8.0);
}

#[test]
fn a_log_without_cpu_time_shows_it_as_unknown() {
    let result =
        edited(|events| task_ends(events).for_each(|end| end["Task Metrics"]["Executor CPU Time"] = Value::Null));
    let parts = &result["runs"][0]["wall_seconds"];
    assert_eq!(json!([parts["task_cpu"], parts["off_cpu"], parts["unmeasured"]]), json!([null, null, 16.0]));
    assert_eq!(result["verdict"]["cause"], "unknown");
}

#[test]
fn a_failed_attempt_costs_time_and_a_resubmitted_one_is_not_counted_twice() {
    let result = edited(|events| {
        let end = task_ends(events).next().unwrap().clone();
        for reason in ["Resubmitted", "ExceptionFailure"] {
            events.push(end.clone());
            events.last_mut().unwrap()["Task End Reason"]["Reason"] = reason.into();
        }
    });
    let run = &result["runs"][0];
    assert_eq!(json!([run["tasks"], run["failed_tasks"], run["input_records"]]), json!([9, 1, 800]));
}

#[test]
fn python_stages_get_a_note() {
    let result = edited(|events| events[3]["Stage Info"]["RDD Info"] = json!([{"Name": "PythonRDD"}]));
    assert!(result["notes"][0].as_str().unwrap().contains("Python workers"));
}

#[test]
fn a_limit_that_the_log_cannot_show_is_not_cleared_while_tasks_are_often_off_the_cpu() {
    let verdict = |job: Job| report_json(&[job.save().path()])["verdict"].to_string();
    let stalled = Job { off_cpu: 3200, ..Job::default() };
    for job in [stalled.clone(), Job { driver: 60_000, ..stalled.clone() }] {
        let verdict = verdict(job);
        assert!(
            verdict.contains("44%") && verdict.contains("LimitRange") && !verdict.contains("not the main"),
            "{verdict}"
        );
    }
    assert!(verdict(stalled.limited("8")).contains("not the main cause"));
    assert!(verdict(Job::default()).contains("not the main cause"));
}

#[test]
fn nor_is_a_limit_cleared_when_time_off_the_cpu_grew_beside_the_main_cause() {
    let verdict = |job: Job| compare(&Job::default(), &job)["verdict"].to_string();
    for job in [Job { cpu: 8000, ..Job::default() }, Job { slots: 1, ..Job::default() }] {
        assert!(verdict(job.clone()).contains("not the main cause"));
        let stalled = Job { off_cpu: 2000, ..job };
        assert!(verdict(stalled.clone()).contains("LimitRange"));
        assert!(verdict(stalled.limited("500m")).contains("The limit of 0.5 may have its part"));
    }
    assert!(verdict(Job { gc: 4000, ..Job::default() }).contains("LimitRange"));
}

#[test]
fn a_slow_driver_does_not_pass_over_its_own_limit() {
    let settings = vec![("spark.kubernetes.driver.limit.cores", "500m")];
    let verdict = compare(&Job::default(), &Job { driver: 60_000, settings, ..Job::default() })["verdict"].to_string();
    assert!(verdict.contains("The driver's own limit of 0.5 may slow it"), "{verdict}");
}

#[test]
fn dynamic_allocation_waits_from_the_start_if_it_starts_with_executors() {
    let result = |count| {
        let settings = vec![("spark.dynamicAllocation.enabled", "true"), count];
        report_json(&[Job { wait: 84_000, settings, ..Job::default() }.save().path()])
    };
    for name in
        ["spark.dynamicAllocation.minExecutors", "spark.dynamicAllocation.initialExecutors", "spark.executor.instances"]
    {
        assert_eq!(result((name, "1"))["runs"][0]["wall_seconds"]["waiting_for_executors"], 84.0);
        assert!(result((name, "0"))["notes"][0].as_str().unwrap().contains("first executor after 84.0 s"));
    }
}

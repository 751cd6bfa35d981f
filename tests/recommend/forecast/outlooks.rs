//! What a limit is forecast to cost. Runs last an hour, so that the JVM's warm-up counts for next to nothing.

use serde_json::{Value, json};

use super::{Log, folder, json, notes, only_job, recommend};
use crate::query_log::{QueryLog, Stage};
use crate::scene::{assert_near, proposed};
use crate::support::shell::{Run, repository};

/// With the lowest allowance, which leaves plain arithmetic on the log.
fn least_slowdown(log: Log, limit: &str) -> Value {
    only_job(&[log], &["--limit", limit])["forecast"]["slowdown"]["low"].clone()
}

#[test]
fn four_busy_slots_take_twice_as_long_on_two_cores() {
    let job = only_job(&[Log::full("load", 1.0)], &["--limit=2000m"]);
    let forecast = &job["forecast"];
    let [low, likely, high] = ["low", "likely", "high"].map(|end| forecast["slowdown"][end].as_f64().unwrap());
    assert_near(&low.into(), 2.0);
    assert!(low < likely && likely < high && high < 2.5, "{forecast}");
    assert_eq!((&forecast["outlook"], &job["slowdown"]), (&json!("slower"), &json!(likely)));
    assert_near(&forecast["run_seconds"], 3600.0 * likely);
    assert_near(&job["requested_core_hours"], 8.0);
    assert_near(&forecast["task_cpu_core_hours"], 8.0);
    assert!(job["used_core_hours"].as_f64() > forecast["task_cpu_core_hours"].as_f64());
}

#[test]
fn the_same_cpu_time_costs_more_in_a_burst_than_in_a_straggler() {
    let straggler = Log::new("load", 1, 4).with_tasks(0..1, 1, 0..3600, 1.0);
    let burst = Log::new("load", 1, 4).with_tasks(0..1, 4, 0..900, 1.0);
    assert_near(&least_slowdown(straggler, "2"), 1.0);
    assert_near(&least_slowdown(burst, "2"), 1.25);
}

#[test]
fn few_tasks_are_throttled_only_if_they_share_an_executor() {
    assert_near(&least_slowdown(Log::new("load", 4, 4).with_tasks(0..4, 1, 0..3600, 1.0), "2"), 1.0);
    assert_near(&least_slowdown(Log::new("load", 4, 4).with_tasks(0..1, 4, 0..3600, 1.0), "2"), 2.0);
    let wide_at_first = Log::new("load", 4, 4).with_tasks(1..4, 4, 0..10, 1.0).with_tasks(0..1, 4, 0..3600, 1.0);
    assert_near(&least_slowdown(wide_at_first, "2"), 2.0);
}

#[test]
fn cores_set_aside_for_a_task_may_be_used_by_threads_that_the_log_lacks() {
    let log = Log::new("train", 1, 8).with_tasks(0..1, 1, 0..3600, 0.1).with_setting("spark.task.cpus", "8");
    let job = only_job(&vec![log; 3], &["--limit=2"]);
    assert_eq!((&job["forecast"]["outlook"], proposed(&job)[0]), (&json!("unsure"), Some(8.0)));
}

#[test]
fn executors_of_a_custom_profile_count_only_in_the_core_hours() {
    let custom = |id: u32| {
        let info = json!({"Total Cores": 16, "Resource Profile Id": 1});
        json!({"Event": "SparkListenerExecutorAdded", "Executor ID": id.to_string(), "Timestamp": 1_700_000_000_000_u64, "Executor Info": info})
    };
    let job = only_job(&[Log { more_events: (2..5).map(custom).collect(), ..Log::full("train", 0.5) }], &[]);
    assert_eq!(job["forecast"]["executor_cores"], 4.0);
    assert_near(&job["requested_core_hours"], 8.0 + 48.0);
}

#[test]
fn waiting_tasks_are_safe_under_their_cores_and_may_not_be_under_fewer() {
    let outlook = |flags: &[&str]| only_job(&[Log::full("fetch", 0.25)], flags)["forecast"]["outlook"].clone();
    assert_eq!([outlook(&[]), outlook(&["--limit=1.5"]), outlook(&["--limit=0.5"])], ["safe", "unsure", "slower"]);
}

#[test]
fn only_the_agent_can_tell_what_python_does_off_the_cpu() {
    let job = only_job(&[Log { operator: "BatchEvalPython", ..Log::full("udf", 0.25) }], &[]);
    assert_eq!(job["forecast"]["outlook"], "unsure");
    assert!(notes(&job).contains("Only the agent can tell"), "{job}");
}

#[test]
fn python_is_known_under_its_newer_operators_names() {
    let slowdown =
        |operator| only_job(&[Log { operator, ..Log::full("udf", 0.05) }], &["--limit=2"])["slowdown"].clone();
    for operator in ["WindowInPandas", "ArrowWindowPython", "ArrowAggregatePython", "TransformWithStateInPySpark"] {
        assert_near(&slowdown(operator), 1.625);
    }
}

#[test]
fn a_job_that_now_has_a_limit_is_judged_under_that_one() {
    let limited =
        |cores| Log::full("load", 0.8).on_kubernetes().with_setting("spark.kubernetes.executor.limit.cores", cores);
    let after = |cores| only_job(&[vec![Log::full("load", 0.8); 3], vec![limited(cores)]].concat(), &[]);
    assert_eq!(
        json!([after("1")["forecast"]["outlook"], after("1")["executor"]["limit_cores"]]),
        json!(["slower", {"current": 1.0, "proposed": 4.0}])
    );
    assert_eq!(json!([after("4")["forecast"]["outlook"], after("4")["status"]]), json!(["safe", "fine"]));
}

#[test]
fn runs_from_before_a_limit_clear_no_job_that_has_since_grown() {
    let before = Log::new("load", 1, 4).with_tasks(0..1, 1, 0..3600, 0.9);
    let outlook = |seconds| {
        let grown = Log { seconds: Some(seconds), ..Log::new("load", 1, 4).with_tasks(0..1, 4, 0..seconds, 0.25) };
        let limited = grown
            .on_kubernetes()
            .with_setting("spark.kubernetes.executor.limit.cores", "1")
            .with_setting("spark.kubernetes.executor.request.cores", "1");
        only_job(&[vec![before.clone(); 3], vec![limited]].concat(), &[])["forecast"]["outlook"].clone()
    };
    assert_eq!([outlook(9000), outlook(3600)], ["unknown", "unsure"]);
}

#[test]
fn executors_of_two_sizes_that_take_turns_are_forecast_for_the_worse() {
    let [wide, narrow] =
        [8, 2].map(|cores| Log::new("load", 1, cores).with_tasks(0..1, cores as usize - 1, 0..3600, 0.9));
    let job = only_job(&[&wide, &narrow, &wide, &narrow, &wide, &narrow].map(Clone::clone), &["--limit=2"]);
    assert_eq!((&job["forecast"]["outlook"], proposed(&job)), (&json!("slower"), [Some(8.0); 2]));
    assert!(notes(&job).contains("may be unrelated"), "{job}");
}

#[test]
fn a_run_on_kubernetes_that_may_have_had_a_limit_is_not_safe() {
    let outlook =
        |cpu_share| only_job(&[Log::full("load", cpu_share).on_kubernetes()], &[])["forecast"]["outlook"].clone();
    assert_eq!([outlook(0.45), outlook(0.9)], ["unsure", "safe"]);
}

#[test]
fn a_last_job_that_was_no_longer_needed_is_no_failure() {
    let start = |id| json!({"Event": "SparkListenerJobStart", "Job ID": id});
    let end = |id, result, message: &str| json!({"Event": "SparkListenerJobEnd", "Job ID": id, "Job Result": {"Result": result, "Exception": {"Message": message}}});
    let counts = |more_events| {
        only_job(&[Log { more_events, ..Log::full("load", 0.9) }], &[])["runs_under_current_settings"] == 1
    };
    let (success, shut_down) =
        (end(1, "JobSucceeded", ""), end(2, "JobFailed", "Job 2 cancelled because SparkContext was shut down"));
    assert!(counts(vec![
        start(1),
        success.clone(),
        start(2),
        end(2, "JobFailed", "[SPARK_JOB_CANCELLED] Job 2 cancelled ")
    ]));
    assert!(counts(vec![start(1), start(2), success.clone(), shut_down.clone()]));
    assert!(!counts(vec![start(1), success.clone(), start(2), shut_down]));
    assert!(!counts(vec![
        start(1),
        start(2),
        success,
        end(2, "JobFailed", "Job aborted due to stage failure: cancelled")
    ]));
}

#[test]
fn what_was_asked_and_what_was_used_are_for_the_same_runs() {
    let folder = folder(&vec![Log::full("load", 0.9); 2]);
    let whole = json(&folder, &[])["totals"].clone();
    let lacking = Log::full("load", 0.9).text(1).replace(r#""Number of Tasks":8"#, r#""Number of Tasks":16"#);
    std::fs::write(folder.path().join("application_1_1"), lacking).unwrap();
    let result = json(&folder, &[]);
    assert_near(&result["totals"]["used_core_hours"], whole["used_core_hours"].as_f64().unwrap());
    assert!(notes(&result["jobs"][0]).contains("scaled up from the 1 of its runs"), "{result:#}");
}

#[test]
fn a_short_run_is_mostly_warm_up() {
    let short = Log { seconds: Some(15), ..Log::new("count", 1, 1).with_tasks(0..1, 1, 5..15, 1.0) };
    assert_eq!(only_job(&[short], &[])["forecast"]["outlook"], "slower");
}

#[test]
fn flawed_and_limited_runs_are_counted_and_not_forecast_from() {
    let busy = || Log::full("load", 1.0);
    let failure = json!({"Event": "SparkListenerJobEnd", "Job Result": {"Result": "JobFailed"}});
    let flawed = [
        Log { seconds: None, ..busy() },
        Log { more_events: vec![failure], ..busy() },
        Log::new("load", 2, 4),
        busy().with_setting("spark.master", "k8s://x").with_setting("spark.kubernetes.executor.limit.cores", "1"),
    ];
    let job = only_job(&flawed, &[]);
    assert_eq!(
        json!([job["runs"], job["status"], job["slowdown"], job["executor"]]),
        json!([4, "too_little_data", null, null])
    );
    assert_eq!(job["forecast"]["outlook"], "unknown");
    for words in ["1 failed, 1 unfinished, 1 without tasks", "with a limit of 1, in 1h 00m"] {
        assert!(notes(&job).contains(words), "{job}");
    }
    let job = only_job(&[&[Log::full("load", 0.1)], &flawed[..3]].concat(), &[]);
    assert_eq!((&job["runs_under_current_settings"], &job["forecast"]["outlook"]), (&json!(1), &json!("safe")));
}

#[test]
fn a_log_with_no_cpu_times_shows_no_usage_and_is_not_called_safe() {
    let folder = folder(&[]);
    std::fs::write(folder.path().join("old"), Log::full("load", 1.0).text(0).replace("Executor CPU Time", "Other"))
        .unwrap();
    let job = &json(folder, &["--limit=3"])["jobs"][0];
    assert_eq!(json!([job["used_core_hours"], job["forecast"]["outlook"]]), json!([null, "unsure"]));
}

#[test]
fn a_streaming_job_is_judged_by_its_trigger_and_has_no_run_time() {
    let job =
        |limit| json(repository("tests/report/fixtures/stream-on-time.zstd"), &["--limit", limit])["jobs"][0].clone();
    let roomy = job("16");
    assert_eq!(
        json!([roomy["streaming"], roomy["run_seconds"], roomy["seconds_saved_per_run"]]),
        json!([true, null, null])
    );
    assert!(notes(&roomy).contains("would keep up with its trigger"), "{roomy}");
    assert!(notes(&job("0.02")).contains("would fall behind its trigger"));
}

#[test]
fn jobs_that_will_suffer_come_first_and_fail_the_gate() {
    let folder =
        folder(&[Log::full("idle", 0.01), Log::full("Busy 2026-03-01", 1.0), Log::full("Busy 2026-03-02", 1.0)]);
    let result = json(&folder, &["--limit=3.8"]);
    let row = |index: usize| json!([result["jobs"][index]["name"], result["jobs"][index]["runs"]]);
    assert_eq!([row(0), row(1)], [json!(["busy", 2]), json!(["idle", 1])]);
    let status =
        |most| recommend(&folder, &["--limit=2", "--top=1", "--fail-above", most]).output().unwrap().status.code();
    assert_eq!([status("1.5"), status("3")], [Some(1), Some(0)]);
}

#[test]
fn a_limit_that_a_log_may_hide_makes_the_slowdown_a_lower_bound() {
    let table = |log: Log| {
        let folder = folder(&[log]);
        recommend(&folder, &[]).run()
    };
    assert!(table(Log::full("load", 0.45).on_kubernetes()).contains(" ≥1.00x "));
    assert!(
        !table(Log::full("load", 0.45)).contains('≥') && !table(Log::full("load", 0.9).on_kubernetes()).contains('≥')
    );
}

#[test]
fn queries_with_new_plans_keep_the_jit_busy_and_repeated_ones_do_not() {
    let lost_seconds = |plan_of: fn(u32) -> String| {
        let mut log = QueryLog::new(1_700_000_000, 0.0..200.0);
        for number in 0..40 {
            let span = f64::from(5 * number)..f64::from(5 * number + 5);
            log = log.query(&plan_of(number), span.clone(), &[Stage { cpu_share: 1.0, ..Stage::new("Scan", span) }]);
        }
        let folder = folder(&[]);
        std::fs::write(folder.path().join("log"), log.text()).unwrap();
        200.0 * (json(&folder, &["--limit=1"])["jobs"][0]["slowdown"].as_f64().unwrap() - 1.0)
    };
    let repeated = lost_seconds(|number| format!("load day {number}"));
    let varied = lost_seconds(|number| "x".repeat(number as usize + 1));
    assert!((15.0..20.0).contains(&repeated) && varied > repeated + 20.0, "{repeated} and {varied}");
}

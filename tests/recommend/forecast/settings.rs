//! The settings to start with, and those to leave behind.

use serde_json::json;

use super::{Log, folder, json, notes, only_job, recommend};
use crate::scene::{AWKWARD, assert_near, proposed};
use crate::support::exporter::throttlescope;
use crate::support::results::refusal;
use crate::support::shell::Run;

#[test]
fn the_flags_pass_strict_and_are_themselves_forecast_to_be_safe() {
    let short = Log { seconds: Some(20), ..Log::new("load", 1, 1).with_tasks(0..1, 1, 5..20, 1.0) };
    let one_idle_core = Log::new("load", 1, 1).with_tasks(0..1, 1, 0..3600, 0.01);
    for log in
        [short, one_idle_core, Log::full("load", 1.0), Log { operator: "BatchEvalPython", ..Log::full("load", 0.3) }]
    {
        let (cores, folder) = (format!("--conf=spark.executor.cores={}", log.cores), folder(&vec![log; 3]));
        let flags = recommend(&folder, &["--output=conf"]).run();
        throttlescope("check").args(["--strict", &cores]).args(flags.split_whitespace()).run();
        let limit = flags.split("limit.cores=").nth(1).unwrap().trim();
        assert_eq!(json(&folder, &["--limit", limit])["jobs"][0]["forecast"]["outlook"], "safe", "{flags}");
    }
}

#[test]
fn it_takes_three_runs_to_lower_a_request() {
    let one_slot = |name| Log::new(name, 2, 4).with_tasks(0..2, 1, 0..3600, 0.9);
    let after = |runs| only_job(&vec![one_slot("fetch"); runs], &[]);
    let (few, enough) = (after(2), after(3));
    assert_eq!((proposed(&few)[0], &few["status"]), (Some(4.0), &json!("too_little_data")));
    let request_cores = proposed(&enough)[0].unwrap();
    assert!((0.4..3.2).contains(&request_cores) && enough["status"] == "change", "{enough}");
    assert_eq!(proposed(&only_job(&vec![one_slot("Spark shell"); 3], &[]))[0], Some(4.0));
    assert_near(&enough["core_hours_change"], 6.0 * (request_cores - 4.0));
    assert_near(&enough["per_30_days"]["requested_core_hours"], 30.0 * 8.0);
}

#[test]
fn executors_in_recovery_mode_still_ask_for_all_their_cores() {
    let log = Log::new("join", 2, 1)
        .with_tasks(0..2, 1, 0..3600, 0.95)
        .on_kubernetes()
        .with_setting("spark.executor.cores", "4");
    let job = only_job(&vec![log; 3], &[]);
    assert_eq!(proposed(&job), [Some(4.0); 2]);
    assert_near(&job["requested_core_hours"], 24.0);
}

#[test]
fn proposals_stay_within_the_policies_of_the_namespace() {
    let folder = folder(&[Log::full("load", 1.0)]);
    let under = |kind: &str, spec| {
        let policy = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "cpu"}, "spec": spec});
        let text = recommend(&folder, &["--policies=-", "-n=etl", "--output=json"]).input(&policy.to_string()).run();
        serde_json::from_str::<serde_json::Value>(&text).unwrap()["jobs"][0].clone()
    };
    let capped = under("LimitRange", json!({"limits": [{"type": "Container", "max": {"cpu": "3"}}]}));
    assert_eq!((proposed(&capped), &capped["executor"]["remove_limit_instead"]), ([Some(3.0); 2], &json!(false)));
    assert_eq!(json!([capped["forecast"]["limit_cores"], capped["forecast"]["outlook"]]), json!([3.0, "slower"]));
    assert!(capped["core_hours_change"].as_f64() >= Some(0.0), "a stretched run frees nothing: {capped}");
    assert!(notes(&capped).contains("is likely to slow it by 1."), "{capped}");
    let refused = under("ResourceQuota", json!({"hard": {"requests.cpu": "1"}}));
    assert!(refused["executor"].is_null() && notes(&refused).contains("Nothing is proposed"), "{refused}");
    assert!(refusal(recommend(&folder, &["--policies=-"]).input("")).contains("--namespace"));
}

#[test]
fn cores_that_came_from_a_default_are_set_and_an_untried_request_is_not_trusted() {
    let mut log = Log::full("load", 1.0).with_setting("spark.kubernetes.executor.request.cores", "500m");
    log.settings.as_object_mut().unwrap().remove("spark.executor.cores");
    let folder = folder(&[log]);
    let flags = recommend(&folder, &["--output=conf"]).run();
    assert!(
        flags.starts_with("--conf spark.executor.cores=4\n--conf spark.kubernetes.executor.request.cores=4\n"),
        "{flags}"
    );
    assert!(recommend(&folder, &["--output=patch"]).run().contains("    cores: 4\n"));
}

#[test]
fn a_patch_has_a_namespace_only_if_one_is_given() {
    let folder = folder(&[Log::full("Load", 1.0)]);
    let patch = recommend(&folder, &["--output=patch"]).run();
    assert!(
        patch.contains("coreLimit") && patch.contains("name: \"load\"") && !patch.contains("namespace:"),
        "{patch}"
    );
    assert!(recommend(&folder, &["--output=patch", "-n=etl"]).run().contains("namespace: \"etl\""));
}

#[test]
fn a_patch_has_no_name_that_kubernetes_would_refuse() {
    let folder = folder(&[Log::full("Отчёт 2026-10-01", 1.0)]);
    let patch = recommend(&folder, &["--output=patch"]).run();
    assert!(patch.contains("coreLimit") && patch.contains("is unknown") && !patch.contains("name:"), "{patch}");
}

#[test]
fn settings_that_will_not_carry_over_are_named_without_their_values() {
    let log = Log::full("load", 1.0)
        .with_setting("spark.shuffle.service.enabled", "TRUE")
        .with_setting("spark.shuffle.push.enabled", "false")
        .with_setting("spark.yarn.appMasterEnv.TOKEN", "hunter2")
        .with_setting("spark.yarn.queue", AWKWARD);
    let folder = folder(&[log]);
    let result = json(&folder, &["--group-by=queue"]);
    let named =
        result["jobs"][0]["forecast"]["not_carried_over"].as_array().unwrap().iter().map(|each| &each["setting"]);
    assert_eq!(
        Vec::from_iter(named),
        ["spark.shuffle.service.enabled", "spark.yarn.appMasterEnv.*", "spark.yarn.queue"]
    );
    assert_eq!(result["groups"][0]["name"], AWKWARD);
    for format in ["table", "json", "csv", "markdown", "html"] {
        let text = recommend(&folder, &["--group-by=queue", "--output", format]).run();
        assert!(text.contains("shuffle.service") && !text.contains("hunter2") && !text.contains('\u{1b}'), "{text}");
        assert!(format != "table" || text.lines().all(|line| line.chars().count() <= 100), "{text}");
        assert!(format != "html" || !text.contains("<em>"));
    }
}

#[test]
fn a_note_on_many_jobs_is_made_once() {
    let letters = || 'a'..='e';
    let names = letters().flat_map(|first| letters().map(move |second| format!("load-{first}{second}")));
    let folder = folder(&Vec::from_iter(names.map(|name| Log::full(&name, 0.9).on_kubernetes())));
    for format in ["table", "markdown", "html"] {
        let text = recommend(&folder, &["--output", format]).run().split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(
            [text.matches("where a LimitRange may").count(), text.matches("and 22 more").count()],
            [1, 1],
            "{text}"
        );
    }
}

#[test]
fn money_is_shown_in_its_currency() {
    let folder = folder(&[Log::full("load", 1.0)]);
    let text = |currency: &str| recommend(&folder, &["--price=500", "--currency", currency]).run();
    assert!(text("$").contains(" $4,000 ") && text("CHF").contains(" 4,000 CHF "), "{}", text("$"));
    assert_eq!(json(&folder, &["--price=1", "--currency=€"])["currency"], "€");
    assert!(refusal(&mut recommend(&folder, &["--price=1", "--currency=0.04"])).contains("such as $ or EUR"));
    assert!(refusal(&mut recommend(&folder, &["--currency=$"])).contains("--price"));
}

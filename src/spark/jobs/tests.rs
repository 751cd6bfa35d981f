use proptest::prelude::*;

use super::*;

/// Each run lasts 10 minutes, and one starts every `step_seconds`.
fn jobs_every(step_seconds: f64, names: &[impl AsRef<str>]) -> Vec<JobIdentity> {
    let runs = names.iter().enumerate().map(|(index, name)| {
        let start_unix_seconds = index as f64 * step_seconds;
        let timed = TimedName { name: name.as_ref(), start_unix_seconds, end_unix_seconds: start_unix_seconds + 600.0 };
        RunName { declared: None, application_id: "spark-1f", timed, may_be_cut: false }
    });
    identify_jobs(&Vec::from_iter(runs))
}

fn distinct_names(jobs: Vec<JobIdentity>) -> String {
    Vec::from_iter(BTreeSet::from_iter(jobs.into_iter().map(|job| job.name))).join(" ")
}

fn jobs(names: &str) -> String {
    distinct_names(jobs_every(3600.0, &Vec::from_iter(names.split(','))))
}

#[test]
fn what_is_never_seen_again_belongs_to_a_run() {
    for (names, expected) in [
        ("compact-x7k2p,compact-bxwzn,compact-q9d5t,compact-24567", "compact"),
        ("k3v9qz1m-load,0ypw6hrt-load,zjqsnuca-load", "load"),
        ("load-kqpzwa-eu,load-xvbnrt-eu,load-oajzke-eu", "load-eu"),
        ("compactx7k2p,compactb4wzn,compactq9d5t,archivemvj8c,archivez5tqr,archive8hn2k", "archive compact"),
        ("load-a3f9,load-07bc,load-9e1d", "load"),
        ("load-17-eu,load-18-eu,load-19-eu", "load-eu"),
        ("load-7,load-19,load-19,load-42,load-43,load-50", "load"),
        ("load-31877,load-902,load-15220", "load"),
        ("Отчёт 2026-10-01,Отчёт 2026-10-02", "отчёт"),
        ("报表2026年10月01日,报表2026年10月02日", "报表"),
        ("load-20260301-1,load-20260302-1,load-20260302-2,load-20260303-1", "load"),
        ("load-2026-03-01-06,load-2026-03-01-18,load-2026-03-02-06,load-2026-03-02-18", "load"),
        ("load-260301,load-260301,load-260301,load-260302,load-260302", "load"),
        ("load Sun Mar 01 02:00:00 CET 2026,load Mon Mar 02 02:00:00 CET 2026", "load"),
        ("load 2026-03-01 hr=1,load 2026-03-01 hr=2,load 2026-03-02 hr=1,load 2026-03-02 hr=2", "load"),
        ("load-20260301-060000,load-20260301-180000,load-20260302-060000,load-20260302-180000", "load"),
        ("load-01-03-2026-06,load-01-03-2026-18,load-02-03-2026-06,load-02-03-2026-18", "load"),
        ("load-kqpzwabc-zjqsnuca,load-xvbnrtqa-0ypwahrt,load-oajzke7u-wkdvxqme", "load"),
        ("load-run-1,load-run-2,load-run-1,load-run-2", "load-run"),
    ] {
        assert_eq!(jobs(names), expected, "{names}");
    }
}

#[test]
fn what_comes_back_names_a_job() {
    for (names, expected) in [
        ("sync-1,sync-2,sync-1,sync-2,sync-3", "sync-1 sync-2 sync-3"),
        ("sync-1,sync-1,sync-2,sync-2", "sync-1 sync-2"),
        ("sync,sync-2,sync,sync-2", "sync sync-2"),
        ("sync-1-20260301,sync-2-20260301,sync-1-20260302,sync-2-20260302", "sync-1 sync-2"),
        ("sync-20260301-1,sync-20260301-2,sync-20260302-1,sync-20260302-2", "sync-1 sync-2"),
        ("sync-1-x7k2p,sync-2-b4wzn,sync-1-q9d5t,sync-2-bxwzn", "sync-1 sync-2"),
        ("in-b56fa535,in-a7151810,in-b56fa535,in-a7151810", "in-a7151810 in-b56fa535"),
        ("bill-481516,bill-987654,bill-481516,bill-987654", "bill-481516 bill-987654"),
        ("sync-10-2026-03-01,sync-11-2026-03-01,sync-10-2026-03-02,sync-11-2026-03-02", "sync-10 sync-11"),
        ("keep_7_20260301,keep_30_20260301,keep_7_20260302,keep_30_20260302", "keep-30 keep-7"),
        (
            "bill-20260301-123456,bill-20260301-777001,bill-20260302-123456,bill-20260302-777001",
            "bill-123456 bill-777001",
        ),
        ("store-0001,store-2002,store-210315,store-0001,store-2002,store-210315", "store-0001 store-2002 store-210315"),
        ("load-am-2026-03-01,load-pm-2026-03-01", "load-am load-pm"),
        ("Отчёт 2026-10-01,Выгрузка 2026-10-01", "выгрузка отчёт"),
    ] {
        assert_eq!(jobs(names), expected, "{names}");
    }
}

#[test]
fn jobs_that_each_ran_once_stay_apart() {
    for names in [
        "export-items,export-sales,export-users",
        "sync-mssql,sync-mysql,sync-pgsql",
        "copy-euwest1c,copy-useast1a,copy-uswest2b",
        "etl-kafka2s3,etl-mongo2s3,etl-mysql2s3",
        "last-30-days,last-7-days,last-90-days",
        "ingest-bkpf,ingest-jkak,ingest-konv,ingest-vbak",
        "tpcds-q1,tpcds-q2,tpcds-q3",
        "export-17,export-230,export-4",
        "5d1c0e7a,9b2f44c1,e03a77d2",
    ] {
        assert_eq!(jobs(names), names.replace(',', " "));
    }
    assert_eq!(distinct_names(jobs_every(1.0, &["sync-1", "sync-2", "sync-3"])), "sync-1 sync-2 sync-3");
}

#[test]
fn long_names_are_compared_to_their_end() {
    let package = "com.example.analytics.warehouse.pipelines.customer.lifetime.value";
    assert_eq!(jobs(&format!("{package}.Train,{package}.Publish")).split(' ').count(), 2);
}

#[test]
fn a_name_that_unrelated_programs_may_share_is_marked() {
    let is_shared = |step_seconds, names: &[&str]| jobs_every(step_seconds, names)[0].may_be_shared;
    for name in ["arrow-spark", "livy-session-3", "Spark shell", "2026-10-01", "a9tq4xw7zr2mjk5hn8vc-n0-0"] {
        assert!(is_shared(3600.0, &[name]), "{name}");
    }
    assert!(!is_shared(3600.0, &["sparks-fly"; 3]) && is_shared(1.0, &["sparks-fly"; 3]));

    let timed = TimedName { name: "com-example-a-long-package", start_unix_seconds: 0.0, end_unix_seconds: 1.0 };
    assert!(identify_jobs(&[RunName { declared: None, application_id: "", timed, may_be_cut: true }])[0].may_be_shared);
}

#[test]
fn labels_that_read_alike_are_still_two_jobs() {
    let run = |dag: &str, task: &str| RunName {
        declared: crate::spark::job_from_labels(&[("dag_id".into(), dag.into()), ("task_id".into(), task.into())]),
        application_id: "",
        timed: TimedName { name: "arrow-spark", start_unix_seconds: 0.0, end_unix_seconds: 1.0 },
        may_be_cut: false,
    };
    let jobs = identify_jobs(&[run("a", "b_c"), run("a_b", "c"), run("a", "d"), run("a", "d")]);
    assert!(jobs.iter().all(|job| !job.may_be_shared));
    assert_eq!(distinct_names(jobs), "a-d dag_id=a,task_id=b_c dag_id=a_b,task_id=c");
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    /// Two schedulers' worth of siblings take turns, each run with its own random part before, among or after the words.
    #[test]
    fn siblings_stay_apart_wherever_the_random_part_is(
        randoms in prop_oneof![
            prop::collection::hash_set("[bcdfghjklmnpqrstvwxz2456789]{5}", 16..60),
            prop::collection::hash_set("[a-z0-9]{8}", 16..60),
            prop::collection::hash_set("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", 16..60),
        ].prop_map(BTreeSet::from_iter),
        place in 0..3_usize,
        siblings in prop::sample::select(vec![["eu", "us"], ["region-1", "region-2"], ["orders", "заказы"]]),
    ) {
        let name = |(index, random): (usize, &String)| {
            let mut words = vec!["load", siblings[index % 2]];
            words.insert(place, random);
            words.join("-")
        };
        let jobs = jobs_every(3600.0, &Vec::from_iter(randoms.iter().enumerate().map(name)));
        for (index, job) in jobs.iter().enumerate() {
            prop_assert_eq!(&job.name, &format!("load-{}", siblings[index % 2]));
        }
    }

    #[test]
    fn any_names_get_a_job(names in prop::collection::vec("\\PC{0,30}|[0-9a-z-]{0,70}", 0..8)) {
        prop_assert!(jobs_every(1.0, &names).iter().all(|job| !job.name.is_empty()));
    }
}

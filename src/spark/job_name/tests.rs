use proptest::prelude::*;

use super::*;

fn job(name: &str) -> String {
    job_name(&normalise_name(name), "spark-1f")
}

#[test]
fn what_changes_from_run_to_run_is_removed() {
    for (name, expected) in [
        ("daily-load-2026-03-01", "daily-load"),
        ("2026-03-01 daily load", "daily-load"),
        ("load 01/03/2026 eu", "load-eu"),
        ("load-26-03-01-eu", "load-eu"),
        ("load 1 Mar 2026 2:00 PM", "load"),
        ("billing-2026-03", "billing"),
        ("etl-20260301t0200", "etl"),
        ("etl_20260301_0200_eu", "etl-eu"),
        ("etl20260301", "etl"),
        ("etl2026-03-01", "etl"),
        ("etl 2026-03-01T02:00:00.123Z eu", "etl-eu"),
        ("etl-1772330400", "etl"),
        ("etl-1772330400123456789-eu", "etl-eu"),
        ("sales.load.scheduled__2026-03-01T02:00:00+00:00", "sales-load"),
        ("sales.load.manual__2026-03-01T14:31:07.482913+00:00", "sales-load"),
        ("kyuubi_USER_SPARK_SQL_al_fe3a48de-0484-45be-96d3-aa6a62187b31", "kyuubi-user-spark-sql-al"),
        ("etl-20260301-12345678-0484-45be-96d3-aa6a62187b31-eu", "etl-eu"),
        ("etl-5d1c0e7", "etl"),
        ("etl-d349bfa2acff23f5-eu", "etl-eu"),
        ("etl-7-5d1c0e7a", "etl"),
        ("etl-0", "etl"),
        ("livy-session-412", "livy-session"),
        ("etl-run-42-eu", "etl-run-eu"),
        ("etl-attempt2", "etl-attempt"),
        ("s3-sync-v2-20260301", "s3-sync-v2"),
        ("top-10-2026-03-01", "top-10"),
        ("etl-step-2-17", "etl-step-2"),
        ("compact-x7k2p", "compact"),
        ("load-k3v9qz1m-eu", "load-eu"),
        ("a9tq4xw7zr2mjk5hn8vc-load", "load"),
    ] {
        assert_eq!(job(name), expected, "{name}");
    }
}

#[test]
fn digits_that_mean_something_part() {
    let names = "s3-sync etl-v2 tpcds-q1 tpcds-query-64 top-10-users top-10000-users last-30-days sha256-check \
        customer-360-view spark-3-5-smoke etl-step-2 feed01 load-t1 may-report manual-fixes defaced \
        refresh-region-1 etl-kafka2s3 sync-mssql";
    for name in names.split(' ') {
        assert_eq!(job(name), name);
    }
}

#[test]
fn a_name_with_nothing_else_stays_whole() {
    assert_eq!(job("2026-03-01"), "2026-03-01");
    let id = "spark-af9d2db30e9b4c61a2ef2e240282ed09";
    assert_eq!((job_name(id, id), job_name("", id)), (id.to_owned(), id.to_owned()));
    assert_eq!(job_name("application-1772330400-0007", "application_1772330400_0007"), "application-1772330400-0007");
}

proptest! {
    #![proptest_config(crate::seeded(1024))]

    #[test]
    fn a_job_name_is_a_name(
        name in "(([0-9]{1,10}|20[0-9]{2}|[0-9a-f]{4}|[0-9a-f]{8}|[0-9tz]{1,6}|run|top|mar|manual|[a-z]{1,5})-?){1,16}",
    ) {
        let once = job(&name);
        prop_assert!(!once.is_empty());
        prop_assert_eq!(&normalise_name(&once), &once);
    }

    #[test]
    fn any_text_gives_a_name(name in "\\PC{1,80}", id in "\\PC{0,20}") {
        prop_assert!(!job_name(&name, &id).is_empty());
    }

    #[test]
    fn a_uuid_goes_wherever_the_name_is_cut(
        user in "[g-k]{1,30}",
        uuid in "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    ) {
        let engine = format!("kyuubi-user-spark-sql-{user}-default");
        prop_assert_eq!(job(&format!("{engine}-{uuid}")), engine);
    }

    #[test]
    fn every_date_and_time_goes(stamp in "20[0-9]{2}(-[01][0-9]-[0-3][0-9]|[01][0-9][0-3][0-9])([T_ ][0-2][0-9](:?[0-5][0-9]){1,2}Z?)?") {
        prop_assert_eq!(job(&format!("s3-load-{stamp}")), "s3-load");
        prop_assert_eq!(job(&format!("s3-load-{stamp}-eu")), "s3-load-eu");
    }
}

//! The rules and `report`, on runs whose lost time is known by construction.

use serde_json::json;

use crate::fleet::Phase::{Busy, Idle, Starved, Throttled};
use crate::fleet::until;
use crate::fleet::{Container, EPOCH, Fleet, driver, executor};
use crate::observed::{CLOSELY, Observed, assert_near, observe};
use crate::{RULES, read};

const RATE: &str = "namespace:throttlescope_limit_delay_wall_seconds:rate5m";
const RECENT: &str = "application:throttlescope_limit_delay_wall_seconds:increase5m";

/// The containers each on a node of its own, and then all on one node.
fn spread_and_packed(containers: &[Container]) -> [Observed; 2] {
    let packed = containers.iter().map(|container| container.clone().on("shared"));
    [observe(&Fleet::new(containers.to_vec())), observe(&Fleet::new(packed))]
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn one_executors_delay_is_the_applications() {
    let observed = observe(&Fleet::new([executor(7, &[Throttled(100), Starved(20)])]));
    observed
        .expect("limit_delay_wall", 50.0, CLOSELY)
        .expect("limit_delay_executor", 50.0, CLOSELY)
        .expect("contention_delay_wall", 10.0, CLOSELY)
        .expect("contention_delay_executor", 10.0, CLOSELY)
        // The highest is that at 1.5 times the limit, where 100 s of CPU time take 67 s and not 50.
        .expect("whatif_delay_wall", 50.0 / 3.0, CLOSELY)
        .expect("observed_wall", 120.0, CLOSELY)
        .expect_at(360, RATE, 50.0 / 300.0, CLOSELY)
        .expect_at(360, "namespace:throttlescope_contention_delay_wall_seconds:rate5m", 10.0 / 300.0, CLOSELY);
    assert!(observed.evaluate("application:throttlescope_capped_delay_wall_seconds:total", 0, 300).is_empty());
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn an_unbounded_run_loses_nothing_and_knows_what_a_limit_would_cost() {
    observe(&Fleet::new(vec![executor(7, &[Busy(100, 2)]).on_yarn(); 2]))
        .expect("limit_delay_wall", 0.0, CLOSELY)
        .expect("capped_delay_wall", 100.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn executors_that_lived_for_one_or_two_scrapes_count_in_full() {
    let executors = [executor(2, &[Throttled(8)]), executor(40, &[Throttled(12)]), executor(77, &[Throttled(4)])];
    for observed in spread_and_packed(&executors) {
        observed
            .expect("limit_delay_wall", 12.0, CLOSELY)
            .expect("limit_delay_executor", 12.0, CLOSELY)
            .expect("observed_wall", 24.0, CLOSELY)
            .expect_at(330, RECENT, 12.0, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn parallel_executors_count_once_whenever_their_nodes_are_scraped() {
    for scrape_seconds in [15, 30, 60] {
        observe(&Fleet { scrape_seconds, ..Fleet::new(vec![executor(3, &[Throttled(130)]); 4]) })
            .expect("limit_delay_wall", 65.0, CLOSELY)
            .expect("limit_delay_executor", 260.0, CLOSELY)
            .expect("observed_wall", 130.0, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn idle_executors_do_not_dilute_a_straggler() {
    let finished_early = executor(3, &[Throttled(20), Idle(100)]);
    for observed in spread_and_packed(&[executor(3, &[Throttled(120)]), finished_early.clone(), finished_early]) {
        observed.expect("limit_delay_wall", 60.0, CLOSELY).expect_at(390, RECENT, 60.0, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn one_slow_executor_among_busy_ones_costs_only_its_share() {
    let mut executors = vec![executor(0, &[Busy(120, 1)]); 9];
    executors.push(executor(0, &[Throttled(120)]));
    let unevenly = executors.iter().enumerate().map(|(index, each)| each.clone().on(["a", "b", "c"][index / 4]));
    for observed in spread_and_packed(&executors).into_iter().chain([observe(&Fleet::new(unevenly))]) {
        observed.expect("limit_delay_wall", 6.0, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_short_wide_stage_is_not_spread_over_a_long_narrow_one_nor_hides_it() {
    for (wide, narrow, lost_seconds) in [(Throttled(60), Busy(300, 1), 30.0), (Busy(60, 1), Throttled(300), 150.0)] {
        let mut executors = vec![executor(0, &[wide]); 9];
        executors.push(executor(0, &[wide, narrow]));
        for observed in spread_and_packed(&executors) {
            observed.expect("limit_delay_wall", lost_seconds, CLOSELY).expect("observed_wall", 360.0, CLOSELY);
        }
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn executors_that_come_in_waves_lose_nothing_between_them() {
    let waves = [10, 610, 1210].map(|start| vec![executor(start, &[Throttled(100)]); 4]);
    let mut containers = waves.concat();
    containers.push(driver(0, &[Idle(1400)]));
    for observed in spread_and_packed(&containers) {
        observed.expect("limit_delay_wall", 150.0, CLOSELY).expect("observed_wall", 1400.0, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn stragglers_that_take_turns_on_many_nodes_add_up() {
    // Turns of 20 s share a minute with others.
    for turn_seconds in [20, 60] {
        let in_turn =
            |turn| executor(0, &[Idle(turn * turn_seconds), Throttled(turn_seconds), Idle((11 - turn) * turn_seconds)]);
        observe(&Fleet::new((0..12).map(in_turn))).expect("limit_delay_wall", 6.0 * turn_seconds as f64, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn an_executor_that_stays_is_not_charged_with_what_a_later_crowd_lost() {
    let crowd = (0..8).map(|index| executor(600, &[Throttled(300)]).on(["a", "b"][index / 4]));
    let stays = executor(0, &[Idle(600), Throttled(300), Idle(600)]);
    observe(&Fleet::new(crowd.chain([stays]))).expect("limit_delay_wall", 150.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_pause_between_two_waves_is_no_loss_and_raises_no_alert() {
    let waves = [15, 195].map(|start| vec![executor(start, &[Throttled(20), Busy(10, 1)]); 6]);
    let observed = observe(&Fleet::new(waves.concat()));
    observed.expect("limit_delay_wall", 20.0, CLOSELY).expect("observed_wall", 60.0, CLOSELY);
    assert!(observed.evaluate("ThrottlescopeSlowedByLimit", 0, 600).is_empty());
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn the_driver_counts_while_no_executor_has_work() {
    let between_waves = [executor(22, &[Busy(60, 1)]), executor(300, &[Busy(40, 1)])];
    let beside_idle_ones = [executor(22, &[Busy(60, 1), Idle(218), Busy(40, 1), Idle(60)]), executor(22, &[Idle(378)])];
    for executors in [between_waves, beside_idle_ones] {
        for observed in spread_and_packed(&[&[driver(2, &[Throttled(400)])], &executors[..]].concat()) {
            observed.expect("limit_delay_wall", 150.0, CLOSELY).expect("observed_wall", 400.0, CLOSELY);
            assert_eq!(observed.reported("role", &[]), json!(["driver"]));
        }
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn recommend_promises_what_the_driver_lost() {
    let of_run = |run: i64| {
        let containers = [driver(run * 400, &[Throttled(300)]), executor(run * 400, &[Idle(300)])];
        containers.map(|container| container.with(json!({"application_id": format!("app-{run}")})))
    };
    let job = &observe(&Fleet::new((0..3).flat_map(of_run))).recommended(&[])["jobs"][0];
    assert_near("the saving", job["seconds_saved_per_run"].as_f64().unwrap(), 150.0, 0.02);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_driver_that_is_throttled_as_it_starts_loses_all_of_that() {
    observe(&Fleet::new([driver(2, &[Throttled(20), Idle(200)]), executor(22, &[Throttled(200)])]))
        .expect("limit_delay_wall", 110.0, CLOSELY)
        .expect_at(420, RECENT, 110.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_restart_of_the_only_agent_loses_no_more_than_its_open_minute_and_report_says_so() {
    let executors = vec![executor(0, &[Throttled(300)]).on("shared"); 2];
    let observed = observe(&Fleet { rollout: Some(150..170), ..Fleet::new(executors) });
    observed.expect("limit_delay_wall", 125.0, CLOSELY).expect("limit_delay_executor", 250.0, CLOSELY);
    assert_eq!(observed.reported("state", &[]), json!(["partial"]));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn an_outage_of_prometheus_loses_nothing() {
    let restarts = [300, 315, 330, 345].map(|start| start..start + 75);
    for outage in restarts.into_iter().chain([310..1030, 350..560]) {
        let observed = observe(&Fleet { outage, ..Fleet::new(vec![executor(0, &[Throttled(1260)]); 3]) });
        observed.expect("limit_delay_wall", 630.0, CLOSELY).expect("observed_wall", 1260.0, CLOSELY);
        observed.expect_at(1260, RECENT, 150.0, CLOSELY).expect_at(1260, RATE, 0.5, CLOSELY);
        // Of a node that is scraped again a minute after the first, the minutes before the outage are in no recorded sum.
        observed.expect_reported("limit_delay_executor_seconds", 1890.0, CLOSELY).expect(
            "limit_delay_executor",
            1890.0,
            0.07,
        );
        assert_eq!(observed.reported("state", &[]), json!(["finished"]));
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_run_that_begins_and_ends_during_an_outage_counts_in_full() {
    let containers = [executor(100, &[Throttled(200)]), executor(100, &[Throttled(200)]), driver(90, &[Idle(900)])];
    // So the agents know that they were not scraped.
    observe(&Fleet { scrape_seconds: 900, ..Fleet::new(containers) }).expect("limit_delay_wall", 100.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn the_last_five_minutes_are_five_minutes_on_either_version() {
    let observed = observe(&Fleet::new([executor(0, &[Throttled(600), Busy(600, 1)])]));
    observed.expect_at(600, RECENT, 150.0, CLOSELY).expect_at(1140, RECENT, 0.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn late_samples_put_a_short_run_neither_too_high_nor_too_low() {
    for late_seconds in [vec![2], vec![60], vec![2, 60, 20, 40]] {
        let mut containers = vec![executor(10, &[Throttled(45)]); 4];
        containers.push(driver(5, &[Busy(55, 1)]));
        observe(&Fleet { late_seconds, ..Fleet::new(containers) }).expect("limit_delay_wall", 22.5, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn two_replicas_in_one_store_double_nothing() {
    let containers = [driver(0, &[Throttled(130)]), executor(20, &[Throttled(100)]), executor(20, &[Throttled(100)])];
    observe(&Fleet { target_labels: vec![r#"replica="a""#, r#"replica="b""#], ..Fleet::new(containers) })
        .expect("limit_delay_executor", 100.0, CLOSELY)
        .expect("limit_delay_wall", 65.0, CLOSELY)
        .expect_at(390, RATE, 65.0 / 300.0, 0.02);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_run_of_hours_keeps_what_it_lost_on_spot_nodes_and_under_earlier_agents() {
    let on_spot_nodes = [0, 4000, 8000].map(|start| executor(start, &[Throttled(4000)]));
    let containers = on_spot_nodes.into_iter().chain([driver(0, &[Idle(12_000)])]);
    observe(&Fleet { rollout: Some(3630..3640), ..Fleet::new(containers) })
        .expect("limit_delay_wall", 6000.0, CLOSELY)
        .expect("observed_wall", 12_000.0, CLOSELY)
        .expect("limit_delay_executor", 6000.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_report_counts_only_what_lies_in_its_window() {
    let observed = observe(&Fleet::new(vec![executor(0, &[Throttled(600)]).on("shared"); 2]));
    let in_window = |field, end| observed.reported(field, &["--since=5m", &until(end)]);
    assert_eq!(in_window("state", 450), json!(["running"]));
    assert_eq!(in_window("state", 750), json!(["partial"]));
    assert_eq!(in_window("limit_delay_seconds", 750)[0].as_f64().map(f64::round), Some(75.0));
    assert_eq!(in_window("state", 960), json!([]), "it only lingered then");
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_stream_that_is_older_than_the_samples_counts_from_the_first_and_is_promised_no_run_time() {
    let stream = executor(0, &[Throttled(9000)]).with(json!({"started_at": EPOCH - 30 * 86_400}));
    let fleet = Fleet { outage: i64::MIN..3600, ..Fleet::new([stream]) };
    let observed = Observed::new("groups: []", &fleet.samples(), 8400, 0..0);
    for flags in [&["--since=100m"], &["--since=2h"]] {
        let figure = |field| observed.reported(field, flags)[0].as_f64().unwrap();
        assert_near("the time", figure("duration_seconds"), 4800.0, 0.02);
        assert_near("the loss", figure("limit_delay_seconds"), 2400.0, 0.02);
        assert_eq!(observed.reported("advice", flags)[0]["saving_seconds"], json!(null));
    }
    let totals = &observed.recommended(&["--since=2h"])["totals"];
    assert_near("one core for that time", totals["requested_core_hours"].as_f64().unwrap(), 4800.0 / 3600.0, 0.02);
    assert_eq!(totals["seconds_saved"], json!(null));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_window_that_ends_just_after_the_executors_start_holds_only_that_much_of_their_first_minute() {
    let observed = observe(&Fleet::new([driver(0, &[Idle(900)]), executor(720, &[Throttled(120)])]));
    let lost = observed.reported("limit_delay_seconds", &[&until(730)]);
    assert_near("the loss", lost[0].as_f64().unwrap(), 5.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn no_second_is_charged_to_both_roles() {
    let in_turn = |turn: i64| executor(0, &[Idle(turn * 20), Throttled(20), Idle(40 - turn * 20)].repeat(5));
    observe(&Fleet::new((0..3).map(in_turn).chain([driver(0, &[Throttled(300)])]))).expect(
        "limit_delay_wall",
        150.0,
        CLOSELY,
    );
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_silent_node_does_not_make_a_driver_beside_busy_executors_count() {
    let fleet = || Fleet::new([driver(0, &[Throttled(900)]).on("driver"), executor(0, &[Busy(900, 1)]).on("executor")]);
    for disturbed in [
        Fleet { disturbed_node: Some("driver"), outage: 300..600, ..fleet() },
        Fleet { disturbed_node: Some("executor"), outage: 300..600, ..fleet() },
        Fleet { disturbed_node: Some("executor"), rollout: Some(335..350), ..fleet() },
    ] {
        observe(&disturbed).expect("limit_delay_wall", 0.0, CLOSELY).expect("observed_wall", 900.0, CLOSELY);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_straggler_during_an_outage_counts_whoever_is_busy_when_it_ends() {
    let executors = [executor(0, &[Idle(300), Throttled(600), Idle(300)]), executor(0, &[Idle(900), Busy(300, 1)])];
    observe(&Fleet { outage: 300..1000, ..Fleet::new(executors) }).expect("limit_delay_wall", 300.0, 0.2);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn report_takes_the_recorded_minutes_only_where_it_needs_all_and_they_lack_none() {
    // These rules double the loss, which shows whether they were read.
    let doubling = read(RULES).replace(
        "      sum without (node, observation) (\n        max by",
        "      2 * sum without (node, observation) (\n        max by",
    );
    let fleet = Fleet::new([executor(0, &[Throttled(900)])]);
    let whole = Observed::new(&doubling, &fleet.samples(), fleet.end(), 0..0);
    assert_near("a whole run", whole.reported_beside_rules(&[]), 900.0, CLOSELY);
    assert_near("a part of it", whole.reported_beside_rules(&[&until(610)]), 305.0, CLOSELY);
    let installed_late = Observed::new(&doubling, &fleet.samples(), fleet.end(), 0..600);
    assert_near("a run older than the rules", installed_late.reported_beside_rules(&[]), 450.0, CLOSELY);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_node_that_vanishes_beside_one_that_has_finished_takes_no_time_back() {
    let executors = [executor(0, &[Throttled(500)]).on("spot"), executor(0, &[Throttled(185)])];
    observe(&Fleet { disturbed_node: Some("spot"), outage: 275..i64::MAX, ..Fleet::new(executors) })
        .expect("observed_wall", 240.0, CLOSELY)
        .expect("limit_delay_wall", 120.0, CLOSELY);
}

use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use rustix::time::{ClockId, clock_gettime, clock_settime};

use crate::group::PodGroups;
use crate::support::api_server::ApiServer;
use crate::support::exporter::{Exporter, Scrape, throttlescope};
use crate::support::pods::running_executor;
use crate::{IN_GUEST, in_guest};

/// A tenth of a core binds however busy the machine is.
const QUOTA_US: u32 = 10_000;

fn command(server: &ApiServer) -> Command {
    let mut command = throttlescope("agent");
    command.arg("--node-name=lab-node").arg("--kubeconfig").arg(server.kubeconfig());
    command
}

fn start(server: &ApiServer) -> Exporter {
    Exporter::start(&mut command(server))
}

fn observed(scrape: &Scrape) -> f64 {
    scrape.sum("observed_seconds_total", &[]).unwrap_or(0.0)
}

#[track_caller]
fn assert_mostly_frozen(scrape: &Scrape) {
    let share = scrape.sum("limit_delay_seconds_total", &[]).unwrap() / observed(scrape);
    assert!((0.5..1.0).contains(&share), "{}", scrape.0);
}

fn pid(agent: &Exporter) -> Pid {
    Pid::from_raw(agent.pid() as i32).unwrap()
}

#[test]
#[ignore = "needs root"]
fn on_any_kernel_equal_pod_and_container_quotas_show_as_delay() {
    let (server, pod) = (ApiServer::start(), running_executor(1));
    let groups = PodGroups::create(&pod, QUOTA_US).keep_busy();
    server.put(&pod);
    let scrape = start(&server).until("five seconds", |scrape| observed(scrape) > 5.0);
    assert_mostly_frozen(&scrape);
    assert_eq!(scrape.sum("cpu_limit_cores", &[]), Some(0.1));
    let source = if groups.has_local_stat() { "local" } else { "levels" };
    assert_eq!(scrape.sum("estimate_info", &[("throttle_source", source)]), Some(1.0));
    assert_eq!(scrape.sum("errors_total", &[]), Some(0.0));
}

#[test]
#[ignore = "needs root"]
fn on_any_kernel_a_cgroup_that_comes_back_under_its_name_starts_a_new_baseline() {
    let (server, pod) = (ApiServer::start(), running_executor(2));
    let groups = PodGroups::create(&pod, QUOTA_US).keep_busy();
    server.put(&pod);
    let agent = start(&server);
    agent.until("two seconds", |scrape| observed(scrape) > 2.0);
    drop(groups);
    let ended = agent.until("the end", |scrape| scrape.sum("container_end_time_seconds", &[]).is_some());
    let _groups = PodGroups::create(&pod, QUOTA_US).keep_busy();
    let back = agent.until("three more seconds", |scrape| observed(scrape) > observed(&ended) + 3.0);
    assert_mostly_frozen(&back);
    assert_eq!((back.sum("container_info", &[]), back.sum("container_end_time_seconds", &[])), (Some(1.0), None));
    assert_eq!(back.sum("errors_total", &[("reason", "counter_reset")]), Some(1.0));
}

#[test]
#[ignore = "needs root"]
fn an_agent_stopped_for_a_minute_accounts_for_that_minute() {
    let (server, pod) = (ApiServer::start(), running_executor(3));
    let _groups = PodGroups::create(&pod, QUOTA_US).keep_busy();
    server.put(&pod);
    let agent = start(&server);
    agent.until("an estimate", |scrape| observed(scrape) > 0.0);
    kill_process(pid(&agent), Signal::STOP).unwrap();
    std::thread::sleep(Duration::from_secs(60));
    kill_process(pid(&agent), Signal::CONT).unwrap();
    let first_served = agent.until("a scrape that is not refused", |scrape| observed(scrape) > 0.0);
    assert!(observed(&first_served) > 60.0, "old numbers were served as fresh");
    assert_mostly_frozen(&first_served);
}

#[test]
#[ignore = "needs the lab's virtual machine"]
fn a_wall_clock_that_jumps_moves_timestamps_and_nothing_else() {
    const DAY: i64 = 86_400;
    if std::env::var_os(IN_GUEST).is_none() {
        return in_guest("6.12", "a_wall_clock_that_jumps", 1);
    }
    let (server, [running, finished]) = (ApiServer::start(), [4, 5].map(running_executor));
    let _groups = PodGroups::create(&running, QUOTA_US).keep_busy();
    let finished_groups = PodGroups::create(&finished, QUOTA_US);
    [&running, &finished].iter().for_each(|pod| server.put(pod));
    let began = Instant::now();
    let agent = Exporter::start(command(&server).arg("--linger=1h"));
    agent.until("both", |scrape| scrape.sum("containers", &[]) == Some(2.0));
    drop(finished_groups);
    agent.until("one to end", |scrape| scrape.sum("containers", &[]) == Some(1.0));

    let of_running = |scrape: &Scrape, metric| scrape.sum(metric, &[("pod", "pod-4")]).unwrap_or(0.0);
    for jump in [DAY, -2 * DAY] {
        let before = of_running(&agent.scrape(), "observed_seconds_total");
        let mut time = clock_gettime(ClockId::Realtime);
        time.tv_sec += jump;
        clock_settime(ClockId::Realtime, time).unwrap();
        let scrape = agent.until("four more seconds", |now| of_running(now, "observed_seconds_total") > before + 4.0);
        let observed = of_running(&scrape, "observed_seconds_total");
        assert!(observed < began.elapsed().as_secs_f64(), "{}", scrape.0);
        assert!((0.5..1.0).contains(&(of_running(&scrape, "limit_delay_seconds_total") / observed)), "{}", scrape.0);
        assert!((scrape.sum("last_sample_timestamp_seconds", &[]).unwrap() - time.tv_sec as f64).abs() < 900.0);
        assert_eq!(scrape.sum("container_info", &[]), Some(2.0), "the finished one lingers on");
        assert_eq!((scrape.sum("errors_total", &[]), agent.get("/healthz").0), (Some(0.0), 200));
    }
}

#[test]
#[ignore = "needs root"]
fn more_cgroup_files_than_descriptors_are_all_read_and_all_released() {
    let server = ApiServer::start();
    let pods: Vec<_> = (1000..1300).map(running_executor).collect();
    let groups: Vec<_> = pods.iter().map(|pod| PodGroups::create(pod, QUOTA_US)).collect();
    // The child inherits the limit, and this process has no need of more.
    prlimit(None, Resource::Nofile, Rlimit { current: Some(1024), maximum: Some(1024) }).unwrap();
    let agent = start(&server);
    let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", agent.pid())).unwrap().count();
    agent.until_watch_is(true);
    let at_start = descriptors();
    pods.iter().for_each(|pod| server.put(pod));
    let scrape = agent.until("all of them", |scrape| scrape.sum("cpu_period_seconds", &[]) > Some(29.95));
    assert_eq!(scrape.sum("errors_total", &[]), Some(0.0));
    assert!(descriptors() > 500);
    drop(groups);
    agent.wait("descriptors to be released", || (descriptors() <= at_start + 1).then_some(()));
}

#[test]
#[ignore = "needs root"]
fn an_idle_container_that_gets_to_work_is_seen_to_be_frozen() {
    let (server, pod) = (ApiServer::start(), running_executor(6));
    let groups = PodGroups::create(&pod, QUOTA_US);
    server.put(&pod);
    let agent = start(&server);
    let idle = agent.until("it to count as idle", |scrape| observed(scrape) > 3.0);
    let _groups = groups.keep_busy();
    let busy = agent.until("five more seconds", |scrape| observed(scrape) > observed(&idle) + 5.0);
    let share = busy.sum("limit_delay_seconds_total", &[]).unwrap() / (observed(&busy) - observed(&idle));
    assert!((0.5..1.0).contains(&share), "{}", busy.0);
    assert_eq!(busy.sum("errors_total", &[]), Some(0.0));
    assert!(busy.sum("node_cpu_steal_seconds_total", &[]).is_some());
}

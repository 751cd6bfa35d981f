//! Every number that the judgement compares with. `recommend --output json` prints them.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Thresholds {
    /// A cause counts from this share of the time, and this many seconds.
    pub material_share: f64,
    pub material_seconds: f64,
    /// Every pod takes a few seconds to start, so waiting for executors counts only from here.
    pub material_waiting_seconds: f64,
    /// One run that loses this share to its limit, and this many seconds, counts whatever the other runs do.
    pub severe_share: f64,
    pub severe_seconds: f64,
    /// A larger request costs capacity, so it takes this share of the time lost to neighbours.
    pub starved_share: f64,
    /// A job that has just begun to lose time shows it in this many of its latest runs.
    pub recent_runs: usize,
    /// A job that never ends has enough data after this long.
    pub least_stream_seconds: f64,
    /// A run that stays under both of these for each executor, and under this share of the work of its job's heaviest
    /// run, failed or was killed before it got to work.
    pub start_up_seconds: f64,
    pub start_up_cpu_seconds: f64,
    pub start_up_work_share: f64,
    /// A run's containers on a node were mostly starting up if they had under this share of the time and of the work that
    /// those on other nodes had.
    pub telling_work_share: f64,
    /// A driver that has had no executors for this long is no longer just starting.
    pub lone_driver_seconds: f64,
    /// Settings within this factor of each other are the same, so a limit is never raised by less.
    pub same_settings_factor: f64,
    /// Two amounts of work are similar within this factor.
    pub similar_work_factor: f64,
    /// The same work can take this many times as much CPU time under a limit, or on another node.
    pub cpu_time_noise_factor: f64,
    /// A request changes only by this factor or more, so that noise does not move it back and forth.
    pub least_request_factor: f64,
    /// A larger request is paid for in every run, so it covers this share of them and not the heaviest.
    pub raised_request_percentile: f64,
    /// A lowered request may add this share to the time on a full node, and is at least this many times the mean demand.
    pub trimmed_delay_share: f64,
    pub trimmed_headroom_factor: f64,
    /// A log shows all of a run's CPU only if its tasks were off the CPU, with no reason given, for at most this share.
    pub unexplained_task_share: f64,
    /// From this share of its tasks' time off the CPU, a run may have been under a limit that its log does not show.
    pub suspect_off_cpu_share: f64,
    /// A limit is safe if even the high end of its forecast is a slowdown of at most this.
    pub safe_slowdown: f64,
    /// Up to a limit of one core, the JVM sees one CPU and picks its serial collector.
    pub least_new_limit_cores: f64,
    /// A limit of this share of the node protects nobody from the job, and can still throttle it.
    pub pointless_limit_share: f64,
}

pub const THRESHOLDS: Thresholds = Thresholds {
    material_share: 0.05,
    material_seconds: 1.0,
    material_waiting_seconds: 30.0,
    severe_share: 0.2,
    severe_seconds: 30.0,
    starved_share: 0.1,
    recent_runs: 20,
    least_stream_seconds: 3600.0,
    start_up_seconds: 60.0,
    start_up_cpu_seconds: 15.0,
    start_up_work_share: 0.1,
    telling_work_share: 0.2,
    lone_driver_seconds: 120.0,
    same_settings_factor: 1.1,
    similar_work_factor: 1.1,
    cpu_time_noise_factor: 1.25,
    least_request_factor: 1.25,
    raised_request_percentile: 0.9,
    trimmed_delay_share: 0.1,
    trimmed_headroom_factor: 1.1,
    unexplained_task_share: 0.35,
    suspect_off_cpu_share: 0.2,
    safe_slowdown: 1.15,
    least_new_limit_cores: 1.1,
    pointless_limit_share: 0.75,
};

//! One run's time, split into parts that add up to it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::timeline;
use crate::eventlog::{Run, Stage, Tasks};
use crate::math::ratio;
use crate::model::{Quantity, label_enum};
use crate::report::ranking::Finding;

label_enum!(Part {
    Waiting = "waiting_for_executors",
    Driver = "driver",
    TaskCpu = "task_cpu",
    Gc = "gc",
    OffCpu = "off_cpu",
    ShuffleWait = "shuffle_wait",
    Scheduling = "scheduling",
    Unmeasured = "unmeasured",
});

/// Seconds. A part that the log does not give is absent.
pub type Parts = BTreeMap<Part, f64>;

#[derive(Debug, Serialize)]
pub struct Breakdown {
    pub application_name: String,
    pub application_id: Option<String>,
    pub spark_version: Option<String>,
    pub master: Option<String>,
    pub finished: bool,
    pub exit_code: Option<i64>,
    pub failed_jobs: u64,
    /// Spark closed the log, and yet its end is not there.
    #[serde(skip)]
    pub lacks_its_end: bool,
    pub truncated: bool,
    pub compacted: bool,
    pub python: bool,
    pub duration_seconds: f64,
    pub executors: usize,
    pub slots_per_executor: Option<u32>,
    /// From Spark's settings. A limit from anywhere else is not in the log.
    pub limit_cores: Option<f64>,
    pub first_executor_seconds: Option<f64>,
    pub last_executor_seconds: Option<f64>,
    /// The mean number of tasks running while a stage was.
    pub parallelism: Option<f64>,
    #[serde(flatten)]
    pub work: Work,
    pub agent: Option<Finding>,
}

#[derive(Debug, Serialize)]
pub struct StageBreakdown {
    pub id: i64,
    pub attempts: usize,
    pub name: String,
    pub duration_seconds: f64,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Debug, Serialize)]
pub struct Work {
    /// Adds up to the duration.
    pub wall_seconds: Parts,
    /// Summed over tasks.
    pub task_seconds: Parts,
    pub tasks: u64,
    pub failed_tasks: u64,
    /// Means over the stages that had both tasks that were first in their slot and later ones.
    pub first_task_seconds: Option<f64>,
    pub later_task_seconds: Option<f64>,
    pub input_records: u64,
    pub shuffle_records: u64,
    pub output_records: u64,
}

impl Work {
    pub fn all_task_seconds(&self) -> f64 {
        self.task_seconds.values().sum()
    }

    pub fn task_share(&self, part: Part) -> Option<f64> {
        ratio(*self.task_seconds.get(&part)?, self.all_task_seconds())
    }
}

pub fn of(run: &Run, agent: Option<Finding>) -> (Breakdown, Vec<StageBreakdown>) {
    let timeline = timeline::of(run);
    let mut by_id = BTreeMap::<i64, Vec<(&Stage, f64)>>::new();
    for ((&(id, _), stage), &seconds) in run.stages.iter().zip(&timeline.stages) {
        by_id.entry(id).or_default().push((stage, seconds));
    }
    let mut work = work(&by_id.values().flatten().copied().collect::<Vec<_>>());
    work.wall_seconds.extend([(Part::Waiting, timeline.waiting), (Part::Driver, timeline.driver)]);
    let added = || run.executors.values().map(|each| timeline::seconds(run.start_ms.unwrap_or(0), each.added_ms));
    let limit = run.settings.get("spark.kubernetes.executor.limit.cores");
    // Jobs in a migration often carry both systems' settings.
    let master = run.settings.get("spark.master").cloned();
    let limit = limit.filter(|_| master.as_deref().is_none_or(|master| master == "k8s"));
    let breakdown = Breakdown {
        application_name: run.application_name.clone(),
        application_id: run.application_id.clone(),
        spark_version: run.spark_version.clone(),
        master,
        finished: run.end_ms.is_some(),
        exit_code: run.exit_code,
        failed_jobs: run.failed_jobs,
        lacks_its_end: run.marked_complete && run.end_ms.is_none(),
        truncated: run.truncated,
        compacted: run.compacted,
        python: run.stages.values().any(|stage| stage.python),
        duration_seconds: timeline.seconds,
        executors: run.executors.len(),
        slots_per_executor: run.executors.values().map(|executor| executor.slots).max(),
        limit_cores: limit.and_then(|limit| limit.parse().ok()).map(Quantity::as_f64).filter(|&cores| cores > 0.0),
        first_executor_seconds: added().reduce(f64::min),
        last_executor_seconds: added().reduce(f64::max),
        parallelism: ratio(work.all_task_seconds(), timeline.stages.iter().sum()).filter(|_| work.tasks > 0),
        work,
        agent,
    };
    let stages = by_id.into_iter().map(|(id, attempts)| StageBreakdown {
        id,
        attempts: attempts.len(),
        name: attempts[0].0.name.clone(),
        duration_seconds: attempts.iter().map(|&(_, seconds)| seconds).sum(),
        work: self::work(&attempts),
    });
    (breakdown, stages.collect())
}

/// Takes stages with their wall time, which is split as their tasks' time is.
fn work(stages: &[(&Stage, f64)]) -> Work {
    let (mut all, mut wall_seconds) = (Tasks::default(), Parts::new());
    // Later tasks are weighted as the first ones are, so that stages with longer tasks do not skew the comparison.
    let (mut first_count, mut first_seconds, mut later_seconds) = (0.0, 0.0, 0.0);
    for &(Stage { tasks, first_tasks, .. }, seconds) in stages {
        all += *tasks;
        match ratio(seconds, tasks.seconds) {
            Some(scale) => parts(tasks).for_each(|(part, time)| *wall_seconds.entry(part).or_default() += time * scale),
            None if seconds > 0.0 => *wall_seconds.entry(Part::Unmeasured).or_default() += seconds,
            None => {}
        }
        if let Some(later) = ratio(tasks.seconds - first_tasks.seconds, (tasks.count - first_tasks.count) as f64) {
            first_count += first_tasks.count as f64;
            first_seconds += first_tasks.seconds;
            later_seconds += later * first_tasks.count as f64;
        }
    }
    Work {
        wall_seconds,
        task_seconds: parts(&all).collect(),
        tasks: all.count,
        failed_tasks: all.failed,
        first_task_seconds: ratio(first_seconds, first_count),
        later_task_seconds: ratio(later_seconds, first_count),
        input_records: all.input_records as u64,
        shuffle_records: all.shuffle_records as u64,
        output_records: all.output_records as u64,
    }
}

fn parts(tasks: &Tasks) -> impl Iterator<Item = (Part, f64)> {
    let has_cpu_time = tasks.cpu + tasks.off_cpu > 0.0;
    let has_metrics = tasks.unmeasured < tasks.seconds;
    let parts = [
        (Part::TaskCpu, tasks.cpu, has_cpu_time),
        (Part::Gc, tasks.gc, has_metrics),
        (Part::OffCpu, tasks.off_cpu, has_cpu_time),
        (Part::ShuffleWait, tasks.shuffle_wait, has_metrics),
        (Part::Scheduling, tasks.scheduling, has_metrics),
        (Part::Unmeasured, tasks.unmeasured, tasks.unmeasured > 0.0),
    ];
    parts.into_iter().filter_map(|(part, seconds, known)| known.then_some((part, seconds)))
}

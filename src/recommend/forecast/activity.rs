//! Cuts a run into periods through which the same tasks ran on the same executors. Custom resource profiles are left
//! out, because Spark's settings for request and limit do not apply to them.

use std::collections::{BTreeMap, HashSet};

use crate::eventlog::changes::{Change, Edge, Subject, changes};
use crate::eventlog::{LoggedRun, StageAttempt};
use crate::math::ratio;

/// Mean numbers of tasks. Those from `on_cpu` on are among the `running`.
#[derive(Debug, Default, Clone, Copy)]
pub struct Tasks {
    pub running: f64,
    pub on_cpu: f64,
    pub in_gc: f64,
    /// In stages that use Python.
    pub with_python: f64,
    pub off_cpu_with_python: f64,
    pub off_cpu_otherwise: f64,
    pub unmeasured: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Period {
    pub seconds: f64,
    pub executors: usize,
    /// Those that have come since the period before.
    pub new_executors: usize,
    /// The plans, other than the run's first, whose tasks have begun since then for the first time.
    pub new_plans: usize,
    /// On one of the busiest executors, since those decide how long the period takes.
    pub tasks: Tasks,
    /// How many such executors would do all the period's work.
    pub busy_executors: f64,
}

/// Tasks, and the number of executors that they are known to have run on.
#[derive(Clone, Copy, Default)]
struct Load {
    tasks: Tasks,
    executors: usize,
    /// The share of them that one executor is known to have run.
    busiest_share: f64,
}

impl Tasks {
    /// One task of the stage, which is taken to spend its time as all of them do together.
    fn one_of(stage: &StageAttempt) -> Self {
        let share = |seconds: f64| ratio(seconds, stage.tasks.seconds).unwrap_or(0.0);
        let python = f64::from(stage.python);
        Self {
            running: 1.0,
            on_cpu: share(stage.tasks.cpu_seconds),
            in_gc: share(stage.tasks.gc_seconds),
            with_python: python,
            off_cpu_with_python: python * share(stage.tasks.off_cpu_seconds),
            off_cpu_otherwise: (1.0 - python) * share(stage.tasks.off_cpu_seconds),
            unmeasured: share(stage.tasks.unmeasured_seconds),
        }
    }

    fn from_parts(value_of: impl Fn(fn(&Self) -> f64) -> f64) -> Self {
        Self {
            running: value_of(|tasks| tasks.running),
            on_cpu: value_of(|tasks| tasks.on_cpu),
            in_gc: value_of(|tasks| tasks.in_gc),
            with_python: value_of(|tasks| tasks.with_python),
            off_cpu_with_python: value_of(|tasks| tasks.off_cpu_with_python),
            off_cpu_otherwise: value_of(|tasks| tasks.off_cpu_otherwise),
            unmeasured: value_of(|tasks| tasks.unmeasured),
        }
    }

    fn times(self, factor: f64) -> Self {
        Self::from_parts(|part| factor * part(&self))
    }

    /// Those that use CPU, or may.
    fn working(self) -> f64 {
        self.on_cpu + self.in_gc + self.off_cpu_with_python + self.unmeasured
    }
}

impl Load {
    fn plus(self, other: &Self) -> Self {
        let tasks = Tasks::from_parts(|part| part(&self.tasks) + part(&other.tasks));
        Self { tasks, executors: self.executors + other.executors, busiest_share: 0.0 }
    }

    /// Spark deals tasks out to executors in turn, so few tasks each get an executor to themselves.
    fn on_each_executor(&self, live_executors: usize) -> Tasks {
        let at_most = self.executors.min(live_executors).max(1) as f64;
        self.tasks.times(self.busiest_share.max(1.0 / self.tasks.running.round().clamp(1.0, at_most)))
    }
}

/// In order, from the run's start to its end.
pub fn for_each_period(run: &LoggedRun, mut take: impl FnMut(&Period)) {
    let stages = Vec::from_iter(run.attempts());
    let (mut executors, mut new_executors, mut new_plans) = (0, 0, 0);
    let mut plans = HashSet::new();
    let mut loads = BTreeMap::<(usize, usize), Load>::new();
    let mut previous_ms = run.span_ms().0;
    for Change { at_ms, edge, subject } in changes(run) {
        if at_ms > previous_ms {
            let all = loads.values().fold(Load::default(), Load::plus);
            // One stage may crowd a few executors while the others idle along.
            let spreads = loads.values().chain([&all]).map(|load| load.on_each_executor(executors));
            let tasks = spreads.max_by(|a, b| a.working().total_cmp(&b.working())).unwrap_or_default();
            take(&Period {
                seconds: (at_ms - previous_ms) as f64 / 1e3,
                executors,
                new_executors: std::mem::take(&mut new_executors),
                new_plans: std::mem::take(&mut new_plans),
                tasks,
                busy_executors: ratio(all.tasks.working(), tasks.working()).unwrap_or(0.0),
            });
            previous_ms = at_ms;
        }
        match (subject, edge) {
            (Subject::Executor { has_custom_profile: false }, Edge::Begins) => {
                (executors, new_executors) = (executors + 1, new_executors + 1);
            }
            (Subject::Executor { has_custom_profile: false }, Edge::Ends) => executors -= 1,
            (Subject::Tasks { stage, slice }, Edge::Begins) if !stages[stage].has_custom_profile => {
                let (attempt, load) = (stages[stage], &stages[stage].load.slices()[slice]);
                let is_new = plans.insert(run.queries.all[attempt.query].plan_hash);
                new_plans += usize::from(is_new && plans.len() > 1);
                let tasks = Tasks::one_of(attempt).times(load.tasks);
                loads.insert(
                    (stage, slice),
                    Load { tasks, executors: load.executors, busiest_share: load.busiest_share },
                );
            }
            (Subject::Tasks { stage, slice }, Edge::Ends) => _ = loads.remove(&(stage, slice)),
            _ => {}
        }
    }
}

//! What a log should hold and does not.

use serde::Serialize;

use super::LoggedRun;

/// With more of its tasks missing than this, a run's sums over tasks cannot be set against another's.
const TOLERATED_SHARE: f64 = 0.02;

#[derive(Debug, Default, Serialize)]
pub struct LostEvents {
    pub stage_ends: usize,
    /// Tasks that finished stages declare, and whose end is not in the log.
    pub tasks: u64,
    /// The stage that lacks the most of them.
    #[serde(skip)]
    pub worst_stage: Option<ShortStage>,
}

#[derive(Debug, Clone, Copy)]
pub struct ShortStage {
    pub id: i64,
    pub declared_tasks: u64,
    pub logged_tasks: u64,
}

impl LostEvents {
    pub fn count_in(run: &LoggedRun) -> Self {
        let mut short_stages = Vec::new();
        for (&(id, attempt), stage) in &run.stages {
            // Late tasks of an earlier attempt can finish a later one.
            let attempts = run.stages.range((id, i64::MIN)..=(id, attempt));
            let logged_tasks = attempts.map(|(_, each)| each.succeeded_tasks()).sum();
            let declared_tasks = stage.declared_tasks.unwrap_or(0);
            let succeeded = stage.submitted_ms.is_some() && stage.completed_ms.is_some() && !stage.failed;
            if succeeded && logged_tasks < declared_tasks {
                short_stages.push(ShortStage { id, declared_tasks, logged_tasks });
            }
        }
        let missing_tasks = |stage: &ShortStage| stage.declared_tasks - stage.logged_tasks;
        Self {
            stage_ends: run.stages.values().filter(|stage| stage.end_was_lost).count(),
            tasks: short_stages.iter().map(missing_tasks).fold(0, u64::saturating_add),
            worst_stage: short_stages.into_iter().max_by_key(missing_tasks),
        }
    }

    pub fn spoil_task_sums(&self, logged_tasks: u64) -> bool {
        self.tasks as f64 > TOLERATED_SHARE * logged_tasks as f64
    }
}

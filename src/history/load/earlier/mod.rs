//! Turns the series that agents of version 0.1.0 left in Prometheus into today's types. Nothing outside this folder
//! knows how they differ.
//!
//! That version was released twice: with series for each container only, which `by_container` reads, and then with
//! series for each part. Neither says when a node lost its time, so `periods` takes each to have lost it evenly.

mod by_container;
mod delays;
pub mod names;
mod periods;

use names::{ONLY_ON_EARLIER_PARTS, containers_scope};
use periods::{EvenLoss, EvenLosses};

use super::applications::{ApplicationIndex, RunKey};
use super::loader::HistoryLoader;
use super::parts::{BY_PART, ListedRunPart};
use crate::history::loss::LossSource;
use crate::prometheus::promql::any_value;
use crate::prometheus::query::{Error, QuerySource};

impl<S: QuerySource> HistoryLoader<'_, S> {
    /// Adds the containers, and the loss of those and of the `parts`, which the runs already have. Returns how many
    /// containers had to be left out.
    pub(super) async fn add_earlier(
        &mut self,
        applications: &mut ApplicationIndex,
        parts: &[ListedRunPart],
    ) -> Result<usize, Error> {
        let mut losses = EvenLosses::new();
        let scope = containers_scope(&self.scope);
        let left_out = self.with_scope(scope.clone()).add_containers(applications, &mut losses).await?;
        let by_container: Vec<RunKey> = losses.keys().cloned().collect();
        self.with_scope(self.scope.narrowed_by(any_value(ONLY_ON_EARLIER_PARTS)))
            .add_part_losses(parts, &mut losses)
            .await?;

        for (run, losses) in &losses {
            let Some(application) = applications.get_mut(run) else { continue };
            let has_only_containers =
                by_container.binary_search(run).is_ok() && losses.len() == application.parts.len();
            if has_only_containers {
                application.loss.source = LossSource::ContainerTotals;
            }
            periods::add_loss(application, losses);
        }
        if !by_container.is_empty() {
            self.with_scope(scope).prefer_recorded_totals(applications).await?;
        }
        Ok(left_out)
    }

    async fn add_part_losses(&mut self, parts: &[ListedRunPart], losses: &mut EvenLosses) -> Result<(), Error> {
        if parts.is_empty() {
            return Ok(());
        }
        let delays = self.delays("throttlescope_run_KIND_delay_seconds_total", BY_PART).await?;
        let weights = self.growth_by("throttlescope_run_weight_seconds_total", BY_PART).await?;
        let lengths = self.growth_by("throttlescope_run_stay_seconds_total", BY_PART).await?;
        for part in parts {
            let Some(&seconds) = lengths.get(&part.key).filter(|seconds| **seconds > 0.0) else { continue };
            losses.entry(part.run.clone()).or_default().push(EvenLoss {
                part_index: part.index,
                seconds,
                weight_seconds: weights.get(&part.key).copied().unwrap_or(seconds),
                delays: delays.get(&part.key).copied().unwrap_or_default(),
            });
        }
        Ok(())
    }
}

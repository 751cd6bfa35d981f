//! From containers' delays to the application's lost wall time, by the method of the recording rules.
//!
//! The busiest executor sets the pace: each second with executors loses that executor's CPU usage times all
//! executors' delay per CPU second, and never more than the worst one's own delay. The driver's delay counts before
//! the first executor and after the last. The rules apply this to every scrape, so their result is taken where it
//! covers the run. Otherwise each container's delay and usage are spread evenly over its life.

use std::collections::BTreeSet;

use super::{WallSource, with_role};
use crate::math::{known_max, known_sum, ratio};
use crate::model::Role;
use crate::report::history::{Application, Delays, Observation};

/// The share of a run that the rules must have recorded.
const RECORDED_SHARE: f64 = 0.9;

pub struct Wall {
    pub seconds: Option<f64>,
    pub delays: Delays,
    pub source: WallSource,
    pub most_executors: usize,
    of_driver: Delays,
    of_executors: Delays,
}

impl Wall {
    pub fn of(application: &Application) -> Self {
        let executors: Vec<_> = with_role(application, Role::Executor).collect();
        let edges = edges(&executors);
        let of_executors = each_delay(|delay| paced(&executors, &edges, delay));
        let with_executors = edges.first().zip(edges.last()).map(|(first, last)| (first.at, last.at));
        let of_driver = each_delay(|delay| {
            let drivers = with_role(application, Role::Driver);
            known_sum(drivers.map(|driver| Some(delay(&driver.delays)? * share_outside(driver, with_executors))))
        });
        let live = edges.iter().scan(0, |live: &mut usize, edge| {
            *live = if edge.begins { *live + 1 } else { live.saturating_sub(1) };
            Some(*live)
        });
        let seconds = covered_seconds(&application.observations.iter().collect::<Vec<_>>());
        let recorded =
            application.recorded.filter(|rules| seconds.is_some_and(|s| rules.seconds >= RECORDED_SHARE * s));
        let (delays, source) = match recorded {
            Some(rules) => (rules.delays, WallSource::RecordingRules),
            None => {
                (each_delay(|delay| known_sum([delay(&of_driver), delay(&of_executors)])), WallSource::ContainerTotals)
            }
        };
        // A role that lost time but has no what-if figure must not read as having saved it all.
        let unexplained = |part: &Delays, index: usize| part.whatif[index].is_none() && part.limit > Some(0.0);
        let whatif = std::array::from_fn(|index| {
            delays.whatif[index].filter(|_| !unexplained(&of_executors, index) && !unexplained(&of_driver, index))
        });
        let delays = Delays { whatif, ..delays };
        Self { seconds, delays, source, most_executors: live.max().unwrap_or(0), of_driver, of_executors }
    }

    pub fn role_that_lost_most(&self, delay: fn(&Delays) -> Option<f64>) -> Role {
        if delay(&self.of_driver) > delay(&self.of_executors) { Role::Driver } else { Role::Executor }
    }

    /// The part of one of the application's delays that is due to a role.
    pub fn due_to(&self, role: Role, delay: Pick<'_>) -> Option<f64> {
        let part = delay(if role == Role::Driver { &self.of_driver } else { &self.of_executors })?;
        let whole = known_sum([delay(&self.of_driver), delay(&self.of_executors)])?;
        Some(delay(&self.delays)? * ratio(part, whole).unwrap_or(0.0))
    }
}

/// The time during which at least one of these was observed.
pub fn covered_seconds(observations: &[&Observation]) -> Option<f64> {
    let (mut live, mut since, mut seconds) = (0_isize, 0.0, None);
    for edge in edges(observations) {
        if live > 0 {
            *seconds.get_or_insert(0.0) += edge.at - since;
        }
        live += if edge.begins { 1 } else { -1 };
        since = edge.at;
    }
    seconds
}

type Pick<'a> = &'a dyn Fn(&Delays) -> Option<f64>;

fn each_delay(compute: impl Fn(Pick<'_>) -> Option<f64>) -> Delays {
    Delays {
        limit: compute(&|delays| delays.limit),
        contention: compute(&|delays| delays.contention),
        capped: compute(&|delays| delays.capped),
        whatif: std::array::from_fn(|index| compute(&|delays| delays.whatif[index])),
    }
}

struct Edge {
    at: f64,
    begins: bool,
    index: usize,
}

fn edges(observations: &[&Observation]) -> Vec<Edge> {
    let both = observations.iter().enumerate().flat_map(|(index, each)| {
        [Edge { at: each.until - each.seconds, begins: true, index }, Edge { at: each.until, begins: false, index }]
    });
    let mut edges: Vec<Edge> = both.filter(|edge| observations[edge.index].seconds >= 1e-3).collect();
    edges.sort_by(|a, b| a.at.total_cmp(&b.at).then(a.begins.cmp(&b.begins)));
    edges
}

fn paced(executors: &[&Observation], edges: &[Edge], delay: Pick<'_>) -> Option<f64> {
    known_max(executors.iter().map(|each| delay(&each.delays)))?;
    let (mut delays, mut usages) = (Live::default(), Live::default());
    let (mut since, mut lost) = (0.0, 0.0);
    // Without usage, all count as equally busy, and the pace is their mean delay.
    let has_usage = executors.iter().all(|each| each.usage_cores.is_some());
    for edge in edges {
        let pace = ratio(delays.sum * usages.max(), usages.sum).map_or(delays.max(), |pace| pace.min(delays.max()));
        lost += pace.max(0.0) * (edge.at - since);
        since = edge.at;
        let executor = executors[edge.index];
        // An executor that the agent has no estimate for must not pass for one that lost nothing.
        if delay(&executor.delays).or(executor.delays.limit).is_none() {
            continue;
        }
        delays.change(edge, delay(&executor.delays).unwrap_or(0.0) / executor.seconds);
        usages.change(edge, executor.usage_cores.filter(|_| has_usage).unwrap_or(1.0));
    }
    Some(lost)
}

/// The sum and the largest of a value of the live executors, of which there may be thousands.
#[derive(Default)]
struct Live {
    sum: f64,
    /// The bits of floats that are not negative sort as the floats do.
    values: BTreeSet<(u64, usize)>,
}

impl Live {
    fn change(&mut self, edge: &Edge, value: f64) {
        let value = value.abs();
        if edge.begins {
            self.values.insert((value.to_bits(), edge.index));
            self.sum += value;
        } else {
            self.values.remove(&(value.to_bits(), edge.index));
            self.sum -= value;
        }
    }

    fn max(&self) -> f64 {
        self.values.last().map_or(0.0, |&(bits, _)| f64::from_bits(bits))
    }
}

fn share_outside(driver: &Observation, span: Option<(f64, f64)>) -> f64 {
    let inside = span.map_or(0.0, |(from, to)| driver.until.min(to) - (driver.until - driver.seconds).max(from));
    1.0 - ratio(inside, driver.seconds).unwrap_or(0.0).clamp(0.0, 1.0)
}

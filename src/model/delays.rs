//! The kinds of delay that the agent estimates.

use serde::{Deserialize, Serialize};

use super::LIMIT_FACTORS;
use crate::math::known_sum;

/// One of the agent's estimates of delay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DelayKind {
    /// Lost to the CPU limit.
    Limit,
    /// Lost to other work on the node.
    Contention,
    /// What a limit equal to Spark's cores would add to an unbounded container.
    Capped,
    /// What would still be lost at this index of [`LIMIT_FACTORS`].
    WhatIf(usize),
}

impl DelayKind {
    pub const ALL: [Self; 6] =
        [Self::Limit, Self::Contention, Self::Capped, Self::WhatIf(0), Self::WhatIf(1), Self::WhatIf(2)];

    /// The values of the labels `kind` and `limit_factor`.
    pub fn labels(self) -> (&'static str, String) {
        match self {
            Self::Limit => ("limit", String::new()),
            Self::Contention => ("contention", String::new()),
            Self::Capped => ("capped", String::new()),
            Self::WhatIf(index) => ("whatif", LIMIT_FACTORS[index].to_string()),
        }
    }

    pub fn from_labels(kind: &str, limit_factor: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|each| each.labels() == (kind, limit_factor.to_owned()))
    }
}

/// A limit delay is an upper bound if this share of it rests on the cgroup's counters alone, with neither threads nor
/// PSI. Those take every freeze for lost time.
const UPPER_BOUND_SHARE: f64 = 0.2;

pub fn is_upper_bound(limit_delay_seconds: Option<f64>, by_counters_alone_seconds: f64) -> bool {
    by_counters_alone_seconds > UPPER_BOUND_SHARE * limit_delay_seconds.unwrap_or(f64::INFINITY)
}

/// A figure for each [`DelayKind`].
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DelaySeconds {
    pub limit: Option<f64>,
    pub contention: Option<f64>,
    pub capped: Option<f64>,
    pub whatif: [Option<f64>; 3],
}

impl DelaySeconds {
    pub fn from_fn(seconds_of: impl Fn(DelayKind) -> Option<f64>) -> Self {
        Self {
            limit: seconds_of(DelayKind::Limit),
            contention: seconds_of(DelayKind::Contention),
            capped: seconds_of(DelayKind::Capped),
            whatif: std::array::from_fn(|index| seconds_of(DelayKind::WhatIf(index))),
        }
    }

    pub fn get(&self, kind: DelayKind) -> Option<f64> {
        match kind {
            DelayKind::Limit => self.limit,
            DelayKind::Contention => self.contention,
            DelayKind::Capped => self.capped,
            DelayKind::WhatIf(index) => self.whatif[index],
        }
    }

    pub fn get_mut(&mut self, kind: DelayKind) -> &mut Option<f64> {
        match kind {
            DelayKind::Limit => &mut self.limit,
            DelayKind::Contention => &mut self.contention,
            DelayKind::Capped => &mut self.capped,
            DelayKind::WhatIf(index) => &mut self.whatif[index],
        }
    }

    /// For a mean over several containers. An unbounded one has no what-if delay and a limited one no capped delay,
    /// because they would lose nothing. Any other missing figure is unknown, and must not pass for zero.
    pub fn get_or_none_lost(&self, kind: DelayKind) -> Option<f64> {
        match kind {
            DelayKind::Limit | DelayKind::Contention => self.get(kind),
            DelayKind::Capped | DelayKind::WhatIf(_) => self.get(kind).or(self.limit.map(|_| 0.0)),
        }
    }

    /// A kind that is known in either is known in the sum.
    pub fn plus(&self, other: &Self) -> Self {
        Self::from_fn(|kind| known_sum([self.get(kind), other.get(kind)]))
    }
}

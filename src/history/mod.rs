//! Past runs, as `report` and `recommend` read them back from Prometheus.
//!
//! [`load`] runs the queries, among them the one that gives each run's [`RunLoss`]. [`RoleHistory`] gathers what the
//! adviser needs.

mod load;
mod loss;
mod overlap;
mod present;
mod role;
mod selection;
mod state;
mod types;

pub use load::{HistoryFilter, agents_since_unix_seconds, load};
pub use loss::{LossSource, RunLoss};
pub use overlap::{covered_seconds, most_containers_at_once};
pub use present::await_present_minute;
pub use role::RoleHistory;
pub use selection::{RunSelection, SelectedRuns};
pub use state::{LEAST_STREAMING_SECONDS, ObservedState, is_named_as_a_stream, seems_endless};
pub use types::*;

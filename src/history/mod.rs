//! Past runs, as `report` and `recommend` read them back from Prometheus.
//!
//! [`load`] runs the queries, among them the one that gives what each run lost. `jobs` says which runs are one job, and
//! [`run_evidence`] gathers what a run is judged on.

mod evidence;
mod jobs;
mod load;
mod loss;
mod overlap;
mod present;
mod selection;
mod state;
mod types;

pub use evidence::{duration_and_waiting, run_evidence};
pub use jobs::role_selectors;
pub use load::{HistoryFilter, agents_seen_between, container_delays, load};
pub use loss::{LossSource, RunLoss};
pub use overlap::covered_seconds;
pub use present::await_present_minute;
pub use selection::{OtherJobs, RunSelection, SelectedRuns};
pub use state::{is_stream, observed_state};
pub use types::*;

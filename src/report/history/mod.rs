//! Reads back from Prometheus what the agents and `cluster` exported.

mod load;
mod types;

pub use load::{HistoryFilter, ids_of, load, names_of};
pub use types::*;

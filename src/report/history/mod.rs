//! Reads back from Prometheus what the agents and `cluster` exported.

mod load;
mod types;

pub use load::{Filter, history, ids_of, names_of};
pub use types::{Application, Delays, History, Observation, Recorded, Waiting, Window};

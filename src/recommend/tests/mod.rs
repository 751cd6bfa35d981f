//! The promises of `recommend`, each tried on generated fleets. `tests/recommend/forecast/promises.rs` tries them on logs.

mod fleet;
mod promises;

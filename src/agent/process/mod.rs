//! Reads processes and threads from procfs, using only files that every user may read.

mod finder;
#[cfg(test)]
mod fixture;
pub mod identify;
mod ledger;
pub mod stat;
mod threads;

pub use finder::Finder;
pub use threads::ThreadMeter;

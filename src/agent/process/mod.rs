//! Reads processes and threads from procfs, using only files that every user may read.

pub mod cgroups;
mod finder;
#[cfg(test)]
pub mod fixture;
mod identify;
pub mod stat;
mod tick_counter;

pub use finder::Finder;

//! What Spark and its operators mean by their labels and settings. No files, clock or network.

mod command_line;
mod limit_source;
mod name;
pub mod pod;
pub mod process;
mod target;
pub mod threads;

pub use name::normalise_name;
pub use target::target;

//! `compare`, `demo` and `replay`: the measured slowdown of a command beside the estimated one.

pub mod comparison;
pub mod experiment;
pub mod render;
pub mod temporary_cgroups;

//! What several test targets share. Each includes it with `#[path]`.

#![allow(dead_code, reason = "no target uses all of it")]

pub mod api_server;
pub mod cgroups;
pub mod exporter;
pub mod guest;
pub mod lab;
pub mod node;
pub mod operator;
pub mod pods;
pub mod prometheus;
pub mod released;
pub mod results;
pub mod selectors;
pub mod shell;

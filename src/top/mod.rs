//! `top`: one agent's containers, worst first.

pub mod history;
pub mod render;
pub mod rows;
pub mod screen;

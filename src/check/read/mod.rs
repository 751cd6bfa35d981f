//! Reads what people hand to `check`: manifests, Spark properties and pod templates.

mod conf;
mod field;
mod inputs;
mod misspelling;
mod operators;
mod pod;
mod policy;
mod properties;
mod templates;
mod text;
mod yaml;

pub use inputs::Inputs;

use super::types::BadInput;

type Result<T> = std::result::Result<T, BadInput>;

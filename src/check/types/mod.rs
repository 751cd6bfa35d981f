//! The vocabulary of `check`: what is submitted, what the namespace allows, and the verdict.

mod key;
mod pod;
mod policy;
mod source;
mod submission;
mod verdict;

pub use key::*;
pub use pod::*;
pub use policy::*;
pub use source::*;
pub use submission::*;
pub use verdict::*;

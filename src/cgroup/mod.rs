//! Reads cgroups, and never writes them. The differences between v1 and v2 end here.

mod file;
mod group;
mod hierarchy;
mod leaf;
pub mod locate;
pub mod parse;
mod reader;
mod slow_setting;
#[cfg(test)]
mod tests;

use std::io;
use std::path::PathBuf;

pub use file::{DescriptorBudget, HeldFile, read_once};
pub use hierarchy::{Hierarchy, Version, subdirectories};
pub use locate::{CgroupPaths, PodIndex};
pub use reader::{CgroupChain, CgroupReader};

use crate::model::ErrorReason;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the cgroup {} no longer exists", .0.display())]
    Gone(PathBuf),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is empty, cut short or not in the kernel's format", .0.display())]
    Parse(PathBuf),
}

impl Error {
    pub fn reason(&self) -> ErrorReason {
        match self {
            Self::Gone(_) => ErrorReason::CgroupNotFound,
            Self::Read { .. } => ErrorReason::CgroupRead,
            Self::Parse(_) => ErrorReason::CgroupParse,
        }
    }
}

//! The logs of a folder that could not be read, as a result shows them.

use serde::Serialize;

use super::{Error, LogProblem};

/// The rest are counted, and JSON has them all.
const LISTED_LOGS: usize = 20;

#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct SkippedLogs(Vec<SkippedLog>);

#[derive(Debug, Serialize)]
struct SkippedLog {
    path: String,
    reason: String,
    /// The log of an application that has only just begun is empty, and lacks nothing.
    #[serde(skip)]
    has_just_begun: bool,
}

impl SkippedLogs {
    pub fn add(&mut self, errors: &[Error]) {
        self.0.extend(errors.iter().map(|error| SkippedLog {
            path: error.path.to_string_lossy().into_owned(),
            reason: error.problem.to_string(),
            has_just_begun: matches!(error.problem, LogProblem::NoApplication)
                && error.path.extension().is_some_and(|end| end == "inprogress"),
        }));
    }

    /// A sentence on each log whose run is missing from the result.
    pub fn gaps(&self) -> Vec<String> {
        let missing = self.0.iter().filter(|log| !log.has_just_begun);
        missing.map(|log| format!("Skipped {}: {}", log.path, log.reason)).collect()
    }

    pub fn list(&self) -> Vec<String> {
        let listed = self.0.iter().take(LISTED_LOGS).map(|log| format!("{}: {}", log.path, log.reason));
        let more = self.0.len().saturating_sub(LISTED_LOGS);
        listed.chain((more > 0).then(|| format!("And {more} more, which --output json lists."))).collect()
    }
}

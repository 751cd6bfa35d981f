//! The files and flags of `check`, through admission to the printed verdict.

use super::{check_json, check_terminal_text, files};
use crate::check::read::Inputs;
use crate::check::types::{ApplicationVerdict, BadInput, Language, SparkKey};
use crate::check::{judge, render};
use crate::model::Role;

/// Names bear on a file's syntax and on whose pod template it is.
const NAMES: [&str; 4] = ["application.yaml", "executor.yaml", "namespace.yaml", "spark.conf"];

pub fn manifest(data: &[u8]) {
    match judge(data) {
        Ok(verdicts) => {
            check_terminal_text(&render::verdicts(&verdicts));
            check_json(&verdicts);
        }
        Err(error) => assert!(!error.message.is_empty()),
    }
}

pub(super) fn judge(data: &[u8]) -> Result<Vec<ApplicationVerdict>, BadInput> {
    let mut inputs = Inputs::new(None);
    for (file, name) in files(data).into_iter().zip(NAMES.into_iter().cycle()) {
        match file.strip_prefix(b"--conf ") {
            Some(assignment) => inputs.add_flag(&String::from_utf8_lossy(assignment))?,
            None => inputs.add_bytes(name, file)?,
        }
    }
    // `check` opens the pod template that a setting names. The last flag wins, and these paths cannot exist.
    for &role in Role::ALL {
        inputs.add_flag(&format!("{}=/dev/null/{}.yaml", SparkKey::TemplateFile(role), role.as_str()))?;
    }
    let applications = inputs.finish(Language::Python)?;
    applications.iter().map(|(submission, policies)| judge::judge(submission, policies)).collect()
}

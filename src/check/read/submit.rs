//! Finds the commands that start Spark jobs, in a script or in a list of words.

use super::found::Found;
use super::shell::{self, Word};
use super::submit_options::{self, Host};
use super::submit_words::{SHELLS, is_argument_of, is_launcher, program_name};
use super::{Result, syntax};
use crate::check::finding::{Code, Finding};
use crate::check::source::InputPlace;

/// These may have a launcher's name among their arguments without running it.
#[rustfmt::skip]
const OTHER_COMMANDS: &[&str] = &[
    "echo", "printf", "which", "type", "test", "[", "[[", "ls", "ln", "cp", "chmod", "grep", "pgrep", "pkill", "sed", "cat",
];

/// These options are followed by the name of a pod or a container, which is often a launcher's name too.
const NAMING_OPTIONS: &[&str] = &["--name", "--container", "-c", "--hostname"];

pub fn add_script(found: &mut Found, text: &str, place: &InputPlace, host: &Host) -> Result<()> {
    let wanted = submit_options::FALLBACK_VARIABLES.map(|(name, _)| name);
    let script = shell::read(text, place, &host.environment, &wanted)?;
    let mut has_launcher = false;
    let mut is_after_submission = false;
    for command in &script.commands {
        let first = &command.words[0];
        if first.text.starts_with("--") && is_after_submission {
            let message = "the shell takes this line for a new command, so it never reaches spark-submit";
            let fix = "end the line before it with a backslash, with no space or comment after that".to_owned();
            let finding = Finding::warning(Code::IgnoredSetting, message).at(first.place.clone()).with_fix(fix);
            found.applications.last_mut().into_iter().for_each(|draft| draft.submission.findings.push(finding.clone()));
            continue;
        }
        let applications_before = found.applications.len();
        if add_with_environment(found, &command.words, &command.environment, host) {
            has_launcher = true;
        } else if !matches!(first.text.as_str(), "echo" | "printf") && seems_to_start_a_job(&command.words) {
            has_launcher = true;
            found.findings.push(not_read("this command", &first.place));
        }
        is_after_submission = found.applications.len() > applications_before;
    }
    for (text, place) in &script.here_documents {
        if syntax::seems_to_define_a_job(text) || syntax::seems_to_define_a_policy(text) {
            has_launcher = true;
            found.findings.push(not_read("this here-document", place));
        }
    }
    // A file of variables for other scripts runs no command, and defines no job.
    if !has_launcher && !script.commands.is_empty() && syntax::seems_to_define_a_job(text) {
        found.findings.push(not_read("this script", place));
    }
    Ok(())
}

/// Such as a team's own wrapper around spark-submit, or `curl` with a request for Livy.
fn seems_to_start_a_job(words: &[Word]) -> bool {
    words.iter().any(|word| syntax::seems_to_define_a_job(&word.text) || word.text.starts_with("k8s://"))
}

fn not_read(what: &str, place: &InputPlace) -> Finding {
    let message = format!("{what} seems to start or configure a Spark job, in a form that is not read");
    Finding::not_checked(place, message, "check the manifest or the spark-submit command that it becomes")
}

/// Returns whether the words run one of Spark's launchers.
pub fn add_command(found: &mut Found, words: &[Word], host: &Host) -> bool {
    let place = words.first().map_or_else(|| InputPlace::named(""), |word| word.place.clone());
    let known =
        host.environment.iter().filter_map(|(name, value)| Some((name.clone(), Word::new(value.as_ref()?, &place))));
    add_with_environment(found, words, &known.collect::<Vec<_>>(), host)
}

/// The launcher may come after a wrapper, such as `exec`, `sudo -u etl` or `kubectl exec client --`.
fn add_with_environment(found: &mut Found, words: &[Word], environment: &[(String, Word)], host: &Host) -> bool {
    if words.first().is_none_or(|first| OTHER_COMMANDS.contains(&program_name(&first.text))) {
        return false;
    }
    let starts_command = |&(index, word): &(usize, &Word)| {
        let has_argument =
            words.get(index + 1).is_some_and(|next| next.text != "--" && is_argument_of(&word.text, &next.text));
        let is_name = |index: usize| {
            NAMING_OPTIONS.contains(&words[index - 1].text.as_str()) || words[index - 1].text == "exec" && index > 1
        };
        is_launcher(&word.text) && (index == 0 || has_argument && (word.text.contains('/') || !is_name(index)))
    };
    let Some((index, launcher)) = words.iter().enumerate().find(starts_command) else { return false };
    let program = program_name(&launcher.text);
    let shell = SHELLS.contains(&program).then_some(program);
    if let Some(read) = submit_options::read(launcher, shell, &words[index + 1..], environment, host).transpose() {
        found.add_application(read);
    }
    true
}

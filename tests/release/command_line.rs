//! Commands, flags, their values and their environment variables, as the help shows them.

use crate::support::exporter::throttlescope;
use crate::support::released::assert_kept;
use crate::support::shell::Run;

fn commands() -> Vec<String> {
    let help = throttlescope("-h").run();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    // A description that is wrapped goes on further to the right.
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty() && *name != "help").map(str::to_owned).collect()
}

/// The help of each flag, on one line.
fn flag_entries(help: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines() {
        let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.starts_with("  -") || line.starts_with("      --") {
            entries.push(words);
        } else if let Some(entry) = entries.last_mut().filter(|_| line.starts_with("       ")) {
            *entry += &format!(" {words}");
        }
    }
    entries
}

/// Every way in which one flag may be given: `--output`, `--output as -o`, `--output=json`, `--url as $VARIABLE`.
fn spellings(entry: &str) -> Vec<String> {
    let bracketed = |title: &str| Some(entry.split_once(title)?.1.split_once(']')?.0);
    let flag = entry.split(' ').find(|word| word.starts_with("--")).unwrap();
    let mut spellings = vec![flag.to_owned()];
    if !entry.starts_with("--") {
        spellings.push(format!("{flag} as {}", &entry[..2]));
    }
    if let Some(variable) = bracketed("[env: ") {
        spellings.push(format!("{flag} as ${}", variable.trim_end_matches('=')));
    }
    if let Some(values) = bracketed("[possible values: ") {
        spellings.extend(values.split(", ").map(|value| format!("{flag}={value}")));
    }
    spellings
}

#[test]
fn every_command_is_kept() {
    assert_kept("commands", commands());
}

#[test]
fn every_flag_is_kept_with_its_short_form_values_and_variable() {
    let mut today = Vec::new();
    for command in commands().into_iter().chain(["throttlescope".to_owned()]) {
        let help = match command.as_str() {
            "throttlescope" => throttlescope("-h").run(),
            command => throttlescope(command).arg("-h").run(),
        };
        for entry in flag_entries(&help) {
            today.extend(spellings(&entry).iter().map(|spelling| format!("{command} {spelling}")));
        }
    }
    assert_kept("flags", today);
}

//! What a command that has run to its end printed.

use std::process::{Command, Output};

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn json(command: &mut Command) -> serde_json::Value {
    let Output { status, stdout, stderr } = command.arg("--output=json").output().unwrap();
    assert!(status.success(), "{}", text(&stderr));
    serde_json::from_slice(&stdout).unwrap()
}

/// The message of a command that must be refused as bad input.
pub fn refusal(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), text(&stdout).as_str()), (Some(2), ""), "{}", text(&stderr));
    text(&stderr)
}

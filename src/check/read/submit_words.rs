//! Recognises the words of a spark-submit command: the launcher, its options and the main file.

use super::properties;
use crate::check::spark_key::SparkKey;
use crate::check::submission::Language;
use crate::model::Role::{Driver, Executor};

const SUBMITTERS: &[&str] = &["spark-submit", "spark2-submit", "spark3-submit"];
/// These take spark-submit's options and no main file.
pub const SHELLS: &[&str] =
    &["spark-shell", "spark-sql", "pyspark", "sparkR", "start-connect-server.sh", "start-thriftserver.sh"];
/// Each of these overrides `--conf`, whichever comes first.
pub const SETTING_OPTIONS: [(&str, SparkKey); 9] = [
    ("--master", SparkKey::Master),
    ("--deploy-mode", SparkKey::DeployMode),
    ("--name", SparkKey::Name),
    ("--driver-java-options", SparkKey::JavaOptions(Driver)),
    ("--driver-cores", SparkKey::Cores(Driver)),
    ("--driver-memory", SparkKey::Memory(Driver)),
    ("--executor-cores", SparkKey::Cores(Executor)),
    ("--executor-memory", SparkKey::Memory(Executor)),
    ("--num-executors", SparkKey::Instances),
];
#[rustfmt::skip]
const OTHER_OPTIONS: &[&str] = &[
    "--conf", "-c", "--class", "--properties-file", "--extra-properties-file", "--queue", "--total-executor-cores",
    "--remote", "--archives", "--files", "--py-files", "--jars", "--packages", "--exclude-packages", "--repositories",
    "--driver-class-path", "--driver-default-class-path", "--driver-library-path", "--keytab", "--principal",
    "--proxy-user",
];
pub const SWITCHES: &[&str] = &["--verbose", "-v", "--supervise", "--load-spark-defaults"];
pub const OPTIONS_THAT_RUN_NOTHING: &[&str] = &["--kill", "--status", "--version", "--help", "-h"];

pub fn options_with_value() -> impl Iterator<Item = &'static str> {
    SETTING_OPTIONS.iter().map(|(name, _)| *name).chain(OTHER_OPTIONS.iter().copied())
}

/// An option's name, and its value if that follows an `=`.
pub fn split_option(word: &str) -> (&str, Option<&str>) {
    word.split_once('=').filter(|_| word.starts_with("--")).map_or((word, None), |(name, value)| (name, Some(value)))
}

pub fn is_option(word: &str) -> bool {
    let (name, _) = split_option(word);
    options_with_value().chain(SWITCHES.iter().chain(OPTIONS_THAT_RUN_NOTHING).copied()).any(|known| known == name)
}

pub fn is_main_file(word: &str) -> bool {
    word.ends_with(".jar") || Language::of_file(word) != Language::Jvm
}

/// A Makefile may put `@` before a command, and a script may leave the launcher's path to its caller.
pub fn program_name(word: &str) -> &str {
    match word.trim_start_matches('@').rsplit('/').next().unwrap_or(word) {
        "$SPARK_SUBMIT" | "${SPARK_SUBMIT}" => "spark-submit",
        name => name,
    }
}

/// Whether `next` shows that the launcher's name stands for a command. `pyspark` is also a package's name.
pub fn is_argument_of(launcher: &str, next: &str) -> bool {
    let is_other_argument = next.starts_with(['\\', '$', '-', '{']) || is_main_file(next);
    next.starts_with("--") && is_option(next) || is_other_argument && SUBMITTERS.contains(&program_name(launcher))
}

pub fn is_launcher(word: &str) -> bool {
    !word.contains(char::is_whitespace) && [SUBMITTERS, SHELLS].concat().contains(&program_name(word))
}

/// Whether the text, outside its comments, has a launcher's name with something like an argument after it.
pub fn is_mentioned_in(text: &str) -> bool {
    properties::uncommented_lines(text).any(|line| {
        let is_separator = |letter: char| letter.is_whitespace() || "\"'`(,=[".contains(letter);
        let words: Vec<_> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
        words.windows(2).any(|pair| is_launcher(pair[0]) && is_argument_of(pair[0], pair[1]))
    })
}

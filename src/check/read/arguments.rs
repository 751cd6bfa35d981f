//! Turns the arguments of `check` into files and commands.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::submit_words;
use crate::check::source::{BadInput, InputPlace};

pub enum Argument {
    /// `-` is stdin.
    NamedFile(PathBuf),
    FileInDirectory(PathBuf),
    /// A part of a directory that could not be listed.
    Unlisted(BadInput),
    /// A whole command in one argument.
    Script(String),
}

pub fn expand(paths: &[PathBuf]) -> Vec<Argument> {
    // A file that is reached twice would be two applications, which a quota must hold together.
    let mut seen: HashSet<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut arguments = Vec::new();
    for path in paths {
        let text = path.to_string_lossy();
        if path.is_dir() {
            let is_new = |argument: &Argument| match argument {
                Argument::FileInDirectory(path) => path.canonicalize().map_or(true, |real| seen.insert(real)),
                _ => true,
            };
            arguments.extend(files_under(path).filter(is_new));
        } else if !path.exists() && submit_words::is_mentioned_in(&text) {
            arguments.push(Argument::Script(text.into_owned()));
        } else {
            arguments.push(Argument::NamedFile(path.clone()));
        }
    }
    arguments
}

/// Whether the arguments after `--` are a command. Otherwise they are files, whose names may start with a dash.
pub fn is_command(words: &[String]) -> bool {
    words.split_last().is_some_and(|(_, before_last)| before_last.iter().any(|word| submit_words::is_launcher(word)))
}

/// In order of name, and without what is hidden, such as `.git`.
fn files_under(directory: &Path) -> impl Iterator<Item = Argument> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_file() => {
            let path = entry.path();
            Some(Argument::FileInDirectory(path.strip_prefix(".").unwrap_or(path).to_owned()))
        }
        Ok(_) => None,
        // A link to a directory above it is the only other error, and that directory is being read anyway.
        Err(error) => error.io_error().map(|cause| {
            let place = InputPlace::named(&error.path().unwrap_or(directory).to_string_lossy());
            Argument::Unlisted(place.error(format!("cannot open it: {cause}")))
        }),
    })
}

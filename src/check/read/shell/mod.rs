//! Reads the commands of a shell script, as text. Nothing is ever run.
//!
//! Variables are followed as far as the text settles them. One that depends on a branch, a loop, a command or the
//! caller stays a placeholder.

mod tokens;
mod variables;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use tokens::{Part, RawWord, Token};
use variables::Variables;

use super::{Result, file};
use crate::check::source::InputPlace;

/// A command within a command within a command is as deep as real scripts go.
const MAX_DEPTH: usize = 4;
/// These set up a shell or a Python environment, and are taken to leave a job's own variables alone.
const HARMLESS_SOURCES: &[&str] = &["activate", "profile", ".profile", ".bashrc", ".bash_profile", "conda.sh"];
/// Each file may source others, so without a bound a few files could be read without end.
const MAX_SOURCED_FILES: usize = 32;
const DECLARING_COMMANDS: &[&str] = &["export", "readonly", "local", "declare", "typeset"];

#[derive(Debug, Clone)]
pub struct Word {
    pub text: String,
    pub place: InputPlace,
    /// The variable whose default went into it, as in `${CORES:-4}`. The caller may set another value.
    pub defaulted: Option<String>,
}

impl Word {
    pub fn new(text: &str, place: &InputPlace) -> Self {
        Self { text: text.to_owned(), place: place.clone(), defaulted: None }
    }
}

pub struct Command {
    pub words: Vec<Word>,
    /// Those of the wanted variables that it inherits.
    pub environment: Vec<(String, Word)>,
}

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    pub here_documents: Vec<(String, InputPlace)>,
}

/// `environment` is what the script starts with. Each command records the `wanted` variables.
pub fn read(
    text: &str,
    place: &InputPlace,
    environment: &[(String, Option<String>)],
    wanted: &[&str],
) -> Result<Script> {
    let mut reader = Reader { wanted, ..Reader::default() };
    for (name, value) in environment {
        reader.variables.set(name, value.as_ref().map(|text| vec![Word::new(text, place)]));
        reader.exported.insert(name.clone());
    }
    reader.read(text, place, 0)?;
    Ok(reader.script)
}

#[derive(Default)]
struct Reader<'a> {
    script: Script,
    variables: Variables,
    exported: HashSet<String>,
    wanted: &'a [&'a str],
    /// The `if`, `case`, loops and functions that have begun and not ended, outermost first.
    blocks: Vec<Block>,
    /// How many assignments to each variable the script has beyond the point that has been read.
    assignments_left: HashMap<String, usize>,
    /// The next `{` starts a function's body.
    is_before_function: bool,
    /// The variables that some function assigns. Any call may change them.
    assigned_in_functions: HashSet<String>,
    sourced_count: usize,
}

#[derive(Default)]
struct Block {
    /// A function or a loop, which may run when variables have other values than they have above it.
    runs_later: bool,
    is_function: bool,
    assigned: HashSet<String>,
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The name, whether it appends, and the length of `NAME=` or `NAME+=`.
fn assignment(word: &RawWord) -> Option<(&str, bool, usize)> {
    let (target, _) = word.bare_start().split_once('=')?;
    let name = target.strip_suffix('+').unwrap_or(target);
    let is_name = !name.is_empty() && name.chars().all(is_in_name);
    is_name.then_some((name, name != target, target.len() + 1))
}

impl Reader<'_> {
    fn read(&mut self, text: &str, place: &InputPlace, depth: usize) -> Result<()> {
        let tokens = tokens::split(text, place)?;
        for token in &tokens {
            if let Token::Word(word) = token
                && let Some((name, ..)) = assignment(word)
            {
                *self.assignments_left.entry(name.to_owned()).or_default() += 1;
            }
        }
        let mut words: Vec<RawWord> = Vec::new();
        let mut is_conditional = false;
        let mut tokens = tokens.into_iter().chain([Token::End]).peekable();
        while let Some(token) = tokens.next() {
            let starts_array = |word: &RawWord| {
                word.parts.len() == 1 && word.bare_start().ends_with('=') && assignment(word).is_some()
            };
            match token {
                Token::Word(word) => words.push(word),
                Token::HereDocument { text, line } => self.script.here_documents.push((text, place.text_from(line))),
                Token::Open if words.last().is_some_and(starts_array) => {
                    let mut elements = Vec::new();
                    for token in tokens.by_ref().take_while(|token| !matches!(token, Token::Close)) {
                        if let Token::Word(element) = token {
                            elements.extend(self.fill(&element, place, true)?);
                        }
                    }
                    if let Some((name, appends, _)) = words.last().and_then(assignment) {
                        let earlier =
                            if appends { self.variables.get(name).map(<[_]>::to_vec) } else { Some(Vec::new()) };
                        let unknown = || vec![Word::new(&format!("${{{name}}}"), place)];
                        let all = [earlier.unwrap_or_else(unknown), elements].concat();
                        self.assign(name, (!is_conditional).then_some(all));
                    }
                    words.clear();
                }
                Token::Open if tokens.next_if(|token| matches!(token, Token::Close)).is_some() => {
                    self.is_before_function = true;
                    words.clear();
                }
                // Arithmetic, which may assign to any variable that it names.
                Token::Open if tokens.next_if(|token| matches!(token, Token::Open)).is_some() => {
                    for token in tokens.by_ref().take_while(|token| !matches!(token, Token::Close)) {
                        if let Token::Word(word) = token {
                            self.forget_names_in(word.bare_start());
                        }
                    }
                }
                separator => {
                    let had_command = !words.is_empty();
                    self.command(std::mem::take(&mut words), place, is_conditional, depth)?;
                    // A line may end after `&&`, and the command on the next is still conditional.
                    is_conditional = matches!(separator, Token::Condition) || is_conditional && !had_command;
                    if matches!(separator, Token::EndOfBranch) {
                        self.end_branch();
                    }
                }
            }
        }
        Ok(())
    }

    fn fill(&mut self, word: &RawWord, place: &InputPlace, splits: bool) -> Result<Vec<Word>> {
        self.variables.unreliable = self.changed_later(word);
        let filled = match splits {
            true => self.variables.fill(word, place, true),
            false => self.variables.fill_as_one(word, place).map(|word| vec![word]),
        };
        self.variables.unreliable.clear();
        filled
    }

    fn forget_names_in(&mut self, text: &str) {
        text.split(|letter| !is_in_name(letter))
            .filter(|name| !name.is_empty())
            .for_each(|name| self.variables.set(name, None));
    }

    /// The word's variables that may hold something else when it is reached than what was last assigned above it.
    fn changed_later(&self, word: &RawWord) -> HashSet<String> {
        let names = word.parts.iter().filter_map(|part| match part {
            Part::Variable { expression, .. } => expression.split(|letter| !is_in_name(letter)).next(),
            _ => None,
        });
        let may_change = |name: &&str| match self.blocks.iter().rfind(|block| block.runs_later) {
            None => self.assigned_in_functions.contains(*name),
            // A function's own arguments are never the script's, so their defaults say nothing.
            Some(_) if name.parse::<u32>().is_ok() => true,
            Some(block) => {
                !block.assigned.contains(*name) && self.assignments_left.get(*name).is_some_and(|left| *left > 0)
            }
        };
        names.filter(may_change).map(str::to_owned).collect()
    }

    /// Reads the variables of a file that the script takes in with `source`. Its commands are not the script's own.
    fn source(&mut self, word: &Word, depth: usize) -> Result<()> {
        // The directory is often computed, as in `$(dirname "$0")/env.sh`, and is then the script's own.
        let path =
            word.text.rsplit_once([')', '}']).map_or(word.text.as_str(), |(_, rest)| rest.trim_start_matches('/'));
        if HARMLESS_SOURCES.iter().any(|name| Path::new(path).ends_with(name)) {
            return Ok(());
        }
        self.sourced_count += 1;
        let may_read = depth < MAX_DEPTH && self.sourced_count <= MAX_SOURCED_FILES && Path::new(path).is_relative();
        let Some(path) = file::find(Path::new(path), &word.place).filter(|_| may_read) else {
            self.variables.forget_all();
            return Ok(());
        };
        let place = InputPlace::named(&path.to_string_lossy());
        let own = std::mem::take(&mut self.script);
        self.read(&file::decode(&file::read_path(&path, &place)?, &place), &place, depth + 1)?;
        self.script = own;
        Ok(())
    }

    fn assign(&mut self, name: &str, value: Option<Vec<Word>>) {
        self.assignments_left.entry(name.to_owned()).and_modify(|left| *left = left.saturating_sub(1));
        self.variables.set(name, value);
        if let Some(block) = self.blocks.last_mut() {
            block.assigned.insert(name.to_owned());
        }
    }

    /// What a branch assigned is not known outside it.
    fn end_branch(&mut self) {
        let assigned = self.blocks.last_mut().map(|block| std::mem::take(&mut block.assigned));
        assigned.iter().flatten().for_each(|name| self.variables.set(name, None));
    }

    /// Follows the keywords at the start of a command, and returns how many words they take.
    fn follow_keywords(&mut self, words: &[RawWord]) -> usize {
        for (index, word) in words.iter().enumerate() {
            match word.bare_start() {
                "if" | "case" => self.blocks.push(Block::default()),
                "while" | "until" => self.blocks.push(Block { runs_later: true, ..Block::default() }),
                "for" | "select" => {
                    self.blocks.push(Block { runs_later: true, ..Block::default() });
                    words.get(index + 1).into_iter().for_each(|name| self.variables.set(name.bare_start(), None));
                    return words.len();
                }
                "function" => self.is_before_function = true,
                "{" if word.parts.len() == 1 => {
                    let runs_later = std::mem::take(&mut self.is_before_function);
                    self.blocks.push(Block { runs_later, is_function: runs_later, ..Block::default() });
                }
                "else" | "elif" => self.end_branch(),
                "fi" | "esac" | "done" | "}" => {
                    self.end_branch();
                    self.blocks.pop();
                }
                "then" | "do" | "!" => {}
                _ if index > 0 && words[index - 1].bare_start() == "function" => {}
                _ => return index,
            }
        }
        words.len()
    }

    fn command(&mut self, mut raw: Vec<RawWord>, place: &InputPlace, is_conditional: bool, depth: usize) -> Result<()> {
        raw.drain(..self.follow_keywords(&raw));
        for part in raw.iter().flat_map(|word| &word.parts).filter(|_| depth < MAX_DEPTH) {
            // Brackets are matched without regard to quotes, so what lies between them may not be readable.
            if let Part::Substitution { script, line } = part
                && super::submit_words::is_mentioned_in(script)
            {
                self.read(script, &place.text_from(*line), depth + 1)?;
            }
        }
        let declaration = raw.first().map(RawWord::bare_start).filter(|name| DECLARING_COMMANDS.contains(name));
        let exports = declaration == Some("export");
        let (mut assigned, mut words) = (Vec::new(), Vec::new());
        for word in &raw {
            match assignment(word).filter(|_| words.is_empty() || declaration.is_some()) {
                Some((name, appends, length)) => {
                    let mut value = self.fill(word, place, false)?.remove(0);
                    let earlier = self.variables.get(name).and_then(<[_]>::first).map(|word| word.text.clone());
                    let start = if appends { earlier.unwrap_or_else(|| format!("${{{name}}}")) } else { String::new() };
                    value.text.replace_range(..length, &start);
                    assigned.push((name.to_owned(), value));
                }
                None => words.extend(self.fill(word, place, true)?),
            }
        }
        if words.is_empty() || declaration.is_some() {
            let names = assigned.iter().map(|(name, _)| name).chain(words.iter().map(|word| &word.text));
            self.exported.extend(names.filter(|_| exports).cloned());
            if declaration != Some("local") && self.blocks.iter().any(|block| block.is_function) {
                self.assigned_in_functions.extend(assigned.iter().map(|(name, _)| name.clone()));
            }
            assigned.into_iter().for_each(|(name, value)| self.assign(&name, (!is_conditional).then(|| vec![value])));
            return Ok(());
        }
        match (words[0].text.as_str(), words.get(1)) {
            ("read" | "unset" | "getopts" | "let", _) => words.iter().for_each(|word| self.forget_names_in(&word.text)),
            ("source" | ".", Some(file)) => return self.source(file, depth),
            _ => {}
        }
        self.run(words, assigned, depth)
    }

    /// Records the command, or reads the script that it hands to another shell.
    fn run(&mut self, words: Vec<Word>, assigned: Vec<(String, Word)>, depth: usize) -> Result<()> {
        let runs_text = words
            .iter()
            .any(|word| matches!(word.text.rsplit('/').next(), Some("eval" | "ssh" | "sh" | "bash" | "su")));
        let inner = words.iter().find(|word| super::submit_words::is_mentioned_in(&word.text));
        if let Some(inner) = inner.filter(|_| runs_text && depth < MAX_DEPTH) {
            return self.read(&inner.text, &inner.place.without_lines(), depth + 1);
        }
        let inherited = self.wanted.iter().filter(|name| self.exported.contains(**name)).map(|name| {
            let known = self.variables.get(name).and_then(<[_]>::first).cloned();
            (name.to_string(), known.unwrap_or_else(|| Word::new(&format!("${{{name}}}"), &words[0].place)))
        });
        let environment =
            inherited.chain(assigned.into_iter().filter(|(name, _)| self.wanted.contains(&name.as_str()))).collect();
        self.script.commands.push(Command { words, environment });
        Ok(())
    }
}

#[cfg(test)]
mod tests;

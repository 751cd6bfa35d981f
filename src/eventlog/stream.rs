//! Cuts decompressed bytes into lines, and copes with a writer that stopped anywhere.

use std::io::{BufRead, ErrorKind, Read};

use super::events::SparkEvent;
use super::record::Misplaced;
use super::run::LoggedRun;
use super::{LogProblem, codec};
use crate::text;

pub struct EventLogParser {
    run: LoggedRun,
    max_line_mib: u32,
    /// A line with bytes that are not UTF-8. The reader takes it after each file, and warns.
    pub(super) first_invalid_line: Option<u64>,
}

impl EventLogParser {
    pub fn new(max_line_mib: u32) -> Self {
        Self { run: LoggedRun::default(), max_line_mib, first_invalid_line: None }
    }

    /// Adds one file, in any of Spark's codecs.
    pub fn feed(&mut self, input: impl Read) -> Result<(), LogProblem> {
        let mut input = codec::open(input)?;
        // A line is copied here only when it spans buffers, so most are parsed in place.
        let mut unfinished_line = Vec::new();
        let mut line = 1;
        loop {
            let buffer = match input.fill_buf() {
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    self.run.truncated = true;
                    break;
                }
                Err(cause) => return Err(LogProblem::Damaged { line, cause }),
            };
            let newline = memchr::memchr(b'\n', buffer);
            let piece = &buffer[..newline.unwrap_or(buffer.len())];
            if (unfinished_line.len() + piece.len()) as u64 > u64::from(self.max_line_mib) << 20 {
                return Err(LogProblem::LongLine { line, limit_mib: self.max_line_mib });
            }
            if newline.is_none() || !unfinished_line.is_empty() {
                unfinished_line.extend_from_slice(piece);
            }
            if newline.is_some() {
                self.record_line(if unfinished_line.is_empty() { piece } else { &unfinished_line }, line)?;
                unfinished_line.clear();
                line += 1;
            }
            let used_bytes = piece.len() + usize::from(newline.is_some());
            input.consume(used_bytes);
        }
        if is_cut_short(&unfinished_line) {
            self.run.truncated = true;
            return Ok(());
        }
        self.record_line(&unfinished_line, line)
    }

    pub fn finish(mut self) -> Result<LoggedRun, LogProblem> {
        self.run.close_what_has_lost_its_end();
        if self.run.start_ms.is_some() { Ok(self.run) } else { Err(LogProblem::NoApplication) }
    }

    fn record_line(&mut self, bytes: &[u8], line: u64) -> Result<(), LogProblem> {
        let decoded = text::decode(bytes);
        if decoded.invalid.is_some() {
            self.first_invalid_line.get_or_insert(line);
        }
        let text = decoded.text.trim_ascii();
        if text.is_empty() {
            return Ok(());
        }
        let event =
            SparkEvent::parse(text).map_err(|error| LogProblem::NotAnEvent { line, cause: without_values(&error) })?;
        self.run.record(event).map_err(|misplaced| match misplaced {
            Misplaced::SecondApplication => LogProblem::SecondApplication { line },
            Misplaced::DatabricksPart { expected, found } => LogProblem::MisplacedDatabricksPart { expected, found },
        })
    }
}

/// Whether the writer stopped within this last line, which has no newline. It looks at bytes, because the cut may lie
/// within a character.
fn is_cut_short(last_line: &[u8]) -> bool {
    // A file with only carriage returns between its events is one long line, and must be refused instead.
    let is_one_line = !last_line.trim_ascii().contains(&b'\r');
    last_line.starts_with(b"{") && is_one_line && serde_json::from_slice::<serde::de::IgnoredAny>(last_line).is_err()
}

/// serde quotes a value of the wrong type, and a log's values may be secrets.
fn without_values(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let is_safe_to_quote = !error.is_data() || message.starts_with("missing field");
    let what = message.split(" at line ").next().filter(|_| is_safe_to_quote);
    format!("{} at column {}", what.unwrap_or("an unexpected value"), error.column())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fixture(name: &str) -> Vec<u8> {
        std::fs::read(format!("{}/tests/report/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    fn codecs() -> impl Strategy<Value = Vec<u8>> {
        let names = vec!["limited", "limited.zstd", "limited.lz4", "limited.snappy", "limited.lzf"];
        prop::sample::select(names).prop_map(fixture)
    }

    /// Hands out a few bytes at a time, as a pipe may.
    struct ShortReads<'a> {
        rest: &'a [u8],
        read_size: u64,
    }

    impl Read for ShortReads<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.rest.by_ref().take(self.read_size).read(buffer)
        }
    }

    fn parse(input: impl Read) -> Result<LoggedRun, LogProblem> {
        let mut parser = EventLogParser::new(1);
        parser.feed(input)?;
        parser.finish()
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn a_log_cut_anywhere_is_read_up_to_there(log in codecs(), cut: prop::sample::Index) {
            let result = parse(&log[..8 + cut.index(log.len() - 8)]);
            prop_assert!(matches!(result, Ok(_) | Err(LogProblem::NoApplication)), "{result:?}");
        }

        #[test]
        fn the_size_of_reads_changes_nothing(log in codecs(), read_size in 1..5000_u64) {
            let reads = ShortReads { rest: &log, read_size };
            prop_assert_eq!(parse(reads).unwrap(), parse(&fixture("limited")[..]).unwrap());
        }

        #[test]
        fn a_changed_byte_gives_a_run_or_a_remedy(mut log in codecs(), at: prop::sample::Index, byte: u8) {
            *at.get_mut(&mut log) = byte;
            if let Err(problem) = parse(&log[..]) {
                prop_assert!(problem.to_string().contains("; "), "{problem}");
            }
        }
    }
}

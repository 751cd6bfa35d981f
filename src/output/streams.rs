//! Results go to stdout, and everything else to stderr.

use std::io::{BufWriter, ErrorKind, StdoutLock, Write};

use super::printable;

/// The choice of `--output` for the commands that print a table or JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

/// Writes a result to stdout. A reader that has seen enough, such as `head`, is not an error.
pub fn print(text: &str) -> anyhow::Result<()> {
    print_with(|stdout| stdout.write_all(text.as_bytes()))
}

/// It is written as it is made, because a long run's may be larger than the memory that the run takes.
pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print_with(|stdout| {
        serde_json::to_writer_pretty(&mut *stdout, value)?;
        writeln!(stdout)
    })
}

fn print_with(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> std::io::Result<()>) -> anyhow::Result<()> {
    let mut stdout = BufWriter::new(std::io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to stdout"))
        }
        _ => Ok(()),
    }
}

/// Writes a line to stderr. If stderr is closed there is nowhere to report that, so it is ignored.
pub fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

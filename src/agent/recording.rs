//! Raw samples and measured runs as JSON Lines, gzipped if the name ends in `.gz`. docs/tools.md has the format.

use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::model::{MeasuredRun, Sample};
use crate::text;

const FORMAT: &str = "throttlescope-recording";
const VERSION: u32 = 1;
/// A sample of 10,000 containers is about a tenth of this.
const LONGEST_LINE_BYTES: u64 = 128 << 20;
const REMEDY: &str = "recordings are made by `compare --record` and `agent --record`";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    pub node: String,
    #[serde(default)]
    pub run_id: String,
    #[serde(default)]
    pub kernel: String,
}

impl Header {
    pub fn new(node: &str, run_id: &str, kernel: &str) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            node: node.into(),
            run_id: run_id.into(),
            kernel: kernel.into(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Sample(Sample),
    Run(MeasuredRun),
}

pub struct RecordingWriter {
    name: String,
    output: Box<dyn Write + Send>,
}

impl RecordingWriter {
    /// Never overwrites: a recording may have taken hours.
    pub fn create(path: &Path, header: &Header) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        if holds_data(path) {
            bail!("{name} already exists; remove it or give --record another name");
        }
        let file =
            File::create(path).with_context(|| format!("cannot create {name}; give --record a writable path"))?;
        let gzipped = path.extension().is_some_and(|extension| extension == "gz");
        let output: Box<dyn Write + Send> =
            if gzipped { Box::new(GzEncoder::new(file, Compression::default())) } else { Box::new(file) };
        let mut writer = Self { name, output };
        writer.write(header)?;
        Ok(writer)
    }

    /// Each line reaches the file at once, so a killed process loses nothing.
    pub fn write(&mut self, line: &impl Serialize) -> anyhow::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        self.output
            .write_all(&bytes)
            .and_then(|()| self.output.flush())
            .with_context(|| format!("cannot write to {}", self.name))
    }
}

pub fn holds_data(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}

pub struct RecordingReader {
    pub header: Header,
    lines: NumberedLines,
    last_clock: f64,
}

impl RecordingReader {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}; {REMEDY}"))?;
        Self::new(name, BufReader::new(file))
    }

    pub fn new(name: String, mut input: impl BufRead + Send + 'static) -> anyhow::Result<Self> {
        let gzipped =
            input.fill_buf().with_context(|| format!("cannot read {name}; {REMEDY}"))?.starts_with(&[0x1f, 0x8b]);
        let input: Box<dyn BufRead + Send> =
            if gzipped { Box::new(BufReader::new(MultiGzDecoder::new(input))) } else { Box::new(input) };
        let mut lines = NumberedLines { name: name.clone(), input, number: 0 };
        let first = lines.next()?.unwrap_or_default();
        let header = text::decode(&first).exact().ok().and_then(|line| serde_json::from_str::<Header>(&line).ok());
        let Some(header) = header.filter(|header| header.format == FORMAT) else {
            bail!("{name}:1: this is not the header of a recording in UTF-8; {REMEDY}");
        };
        if header.version != VERSION {
            bail!(
                "{name}:1: this release reads format version {VERSION}, not {}; upgrade throttlescope",
                header.version
            );
        }
        Ok(Self { header, lines, last_clock: f64::NEG_INFINITY })
    }

    /// The samples alone, of a recording that is known to be sound.
    pub fn samples(self) -> impl Iterator<Item = Sample> {
        self.map_while(Result::ok).filter_map(|record| match record {
            Record::Sample(sample) => Some(sample),
            Record::Run(_) => None,
        })
    }

    fn read(&mut self) -> anyhow::Result<Option<Record>> {
        let Some(line) = self.lines.next()? else { return Ok(None) };
        let place = format!("{}:{}", self.lines.name, self.lines.number);
        let record = match serde_json::from_slice(&line) {
            Ok(record) => record,
            Err(error) if error.is_eof() && !line.ends_with(b"\n") => {
                tracing::warn!("{place}: the last line is cut short and is left out");
                return Ok(None);
            }
            Err(error) => bail!("{place}: {error}; restore the line in UTF-8, or cut the file before it"),
        };
        if let Record::Sample(sample) = &record {
            if sample.clock <= self.last_clock {
                bail!("{place}: the clock does not advance; keep samples in order, and each recording in its own file");
            }
            self.last_clock = sample.clock;
        }
        Ok(Some(record))
    }
}

impl Iterator for RecordingReader {
    type Item = anyhow::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

struct NumberedLines {
    name: String,
    input: Box<dyn BufRead + Send>,
    number: u64,
}

impl NumberedLines {
    /// The next line that is not blank, with its newline if it has one.
    fn next(&mut self) -> anyhow::Result<Option<Vec<u8>>> {
        loop {
            self.number += 1;
            let mut line = Vec::new();
            match self.input.by_ref().take(LONGEST_LINE_BYTES).read_until(b'\n', &mut line) {
                // An agent that was killed leaves its gzip stream open.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => self.input = Box::new(io::empty()),
                Err(error) => return Err(anyhow!("{}:{}: {error}; copy the file again", self.name, self.number)),
                Ok(length) if length as u64 == LONGEST_LINE_BYTES => {
                    bail!("{}:{}: the line is over {} MiB; {REMEDY}", self.name, self.number, LONGEST_LINE_BYTES >> 20)
                }
                Ok(_) => {}
            }
            if line.is_empty() {
                return Ok(None);
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(line));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An error in the last bit of a Unix time grows to a visible one in a large slowdown.
    #[test]
    fn times_come_back_to_the_last_bit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let sample =
            |second| Sample { clock: f64::from(second) + rng.f64(), unix_time: 1.8e9 + rng.f64(), ..Sample::default() };
        let samples: Vec<_> = (0..1000).map(sample).collect();
        let mut writer = RecordingWriter::create(file.path(), &Header::new("node", "0", "6.1")).unwrap();
        samples.iter().for_each(|sample| writer.write(&Record::Sample(sample.clone())).unwrap());
        let replayed = RecordingReader::open(file.path()).unwrap().samples();
        assert_eq!(replayed.zip(&samples).filter(|(replayed, recorded)| replayed == *recorded).count(), 1000);
    }
}

//! A kernel file that is read again and again. Holding it open makes each read about four times cheaper.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::io::{Errno, pread};

use super::Error;

/// Every file read here is far shorter; a longer one fails to parse.
const LONGEST_FILE_BYTES: usize = 2048;

/// How many descriptors may be held. Each holder keeps a clone, so the `Arc` does the counting.
#[derive(Clone)]
pub struct DescriptorBudget {
    limit: Arc<usize>,
}

impl DescriptorBudget {
    pub fn new(descriptors: usize) -> Self {
        Self { limit: Arc::new(descriptors) }
    }

    fn take(&self) -> Option<Self> {
        (Arc::strong_count(&self.limit) <= *self.limit).then(|| self.clone())
    }
}

pub struct HeldFile {
    path: PathBuf,
    held: Option<(File, DescriptorBudget)>,
}

impl HeldFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, held: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read<T>(&mut self, budget: &DescriptorBudget, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Error> {
        let (file, permit) = match self.held.take() {
            Some((file, permit)) => (file, Some(permit)),
            None => (open(&self.path)?, budget.take()),
        };
        let value = read_from(&file, &self.path, parse)?;
        self.held = permit.map(|permit| (file, permit));
        Ok(value)
    }
}

pub fn read_once<T>(path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Error> {
    read_from(&open(path)?, path, parse)
}

/// Turns "this kernel has no such file" into `None`. Pressure files exist but refuse reads under `psi=0`.
pub fn optional<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Read { cause, .. })
            if matches!(Errno::from_io_error(&cause), Some(Errno::NOENT | Errno::OPNOTSUPP)) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn open(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|cause| unreadable(path, cause))
}

fn read_from<T>(file: &File, path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Error> {
    let mut buffer = [MaybeUninit::uninit(); LONGEST_FILE_BYTES];
    let (bytes, spare) = pread(file, &mut buffer, 0).map_err(|cause| unreadable(path, cause.into()))?;
    let text = str::from_utf8(bytes).ok().filter(|_| !spare.is_empty());
    text.and_then(parse).ok_or_else(|| Error::Parse(path.to_owned()))
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::Read { path: path.to_owned(), cause }
}

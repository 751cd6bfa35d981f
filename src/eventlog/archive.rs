//! The logs in a zip archive, as the history server offers them for download. Nothing is unpacked to disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::LogProblem;
use super::codec::ZIP_MAGIC;
use super::files::is_hidden;
use super::parts::Storage;

/// Its files are named as if it were a directory.
pub struct Archive {
    pub path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
    index_by_path: BTreeMap<PathBuf, usize>,
}

/// A download made with curl may have any name. A pipe is not looked into, since that would use up its first bytes.
pub fn is_archive(path: &Path) -> bool {
    let mut head = [0; ZIP_MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == ZIP_MAGIC
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self, LogProblem> {
        Self::new(path, File::open(path).map_err(LogProblem::Open)?)
    }

    pub fn new(path: &Path, file: File) -> Result<Self, LogProblem> {
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(LogProblem::DamagedArchive)?;
        let mut index_by_path = BTreeMap::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(LogProblem::DamagedArchive)?;
            let name = entry.mangled_name().map_err(LogProblem::DamagedArchive)?;
            let is_shown = |part: Component<'_>| !is_hidden(part.as_os_str());
            if !entry.is_dir() && name.components().all(is_shown) {
                index_by_path.insert(path.join(name), index);
            }
        }
        Ok(Self { path: path.to_owned(), zip, index_by_path })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.index_by_path.keys().cloned().collect()
    }
}

impl Storage for Archive {
    fn open(&mut self, path: &Path) -> Result<Box<dyn Read + '_>, LogProblem> {
        let index = self.index_by_path.get(path).ok_or(LogProblem::DamagedArchive(ZipError::FileNotFound))?;
        Ok(Box::new(self.zip.by_index(*index).map_err(LogProblem::DamagedArchive)?))
    }
}

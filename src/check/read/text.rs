//! From a file to text, and which syntax the text is in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Result;
use crate::check::types::InputPlace;

const MAX_MIB: u64 = 16;

pub fn read_file(path: &Path, place: &InputPlace) -> Result<Vec<u8>> {
    if path.is_dir() {
        return Err(place.error("is a directory; name the files in it"));
    }
    read(File::open(path).map_err(|error| place.error(format!("cannot open it: {error}")))?, place)
}

pub fn read(input: impl Read, place: &InputPlace) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let outcome = input.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes);
    match outcome.map_err(|error| place.error(format!("cannot read it: {error}")))? as u64 {
        length if length > MAX_MIB << 20 => Err(place.error(format!("is larger than {MAX_MIB} MiB; split it"))),
        _ => Ok(bytes),
    }
}

/// UTF-8, or what a byte-order mark says. Every kind of line ending becomes `\n`.
pub fn decode(bytes: &[u8], place: &InputPlace) -> Result<String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') {
        return Err(place.error("is not text; save it as UTF-8"));
    }
    // Joining files leaves their byte-order marks at the start of lines.
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n"))
}

/// The content decides before the name does, because stdin has no name and `a.b: c` is valid in both syntaxes.
pub fn is_properties(name: &str, text: &str) -> bool {
    let lines = || text.lines().map(|line| line.trim_start_matches([' ', '\t', '\x0c']));
    let is_object = |line: &str| ["apiVersion:", "kind:", "spec:", "\"kind\""].iter().any(|key| line.starts_with(key));
    !lines().any(is_object)
        && (lines().any(|line| line.starts_with("spark.")) || name.ends_with(".conf") || name.ends_with(".properties"))
}

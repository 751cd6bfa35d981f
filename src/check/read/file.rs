//! Reads a file or stdin of bounded size, and decodes it.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Result;
use crate::check::source::InputPlace;

const MAX_MIB: u64 = 16;
const MAX_BYTES: u64 = MAX_MIB << 20;

pub fn read_path(path: &Path, place: &InputPlace) -> Result<Vec<u8>> {
    if path.is_dir() {
        return Err(place.error("is a directory; name the files in it"));
    }
    read(File::open(path).map_err(|error| place.error(format!("cannot open it: {error}")))?, place)
}

pub fn read(input: impl Read, place: &InputPlace) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| place.error(format!("cannot read it: {error}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(place.error(format!("is larger than {MAX_MIB} MiB; split it")));
    }
    Ok(bytes)
}

/// Invalid bytes are mostly in comments, where Spark does not mind them either. In a number they make it unreadable.
pub fn decode<'a>(bytes: &'a [u8], place: &InputPlace) -> Cow<'a, str> {
    let decoded = crate::text::decode(bytes);
    if let Some(invalid) = decoded.invalid {
        tracing::warn!("{}: {invalid}", crate::output::printable(&place.at_line(invalid.line).to_string()));
    }
    decoded.text
}

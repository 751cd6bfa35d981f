//! Tells a log's compression from its first bytes, because copies get renamed.

use std::io;
use std::io::{BufRead, BufReader, Read};

use super::blocks::Blocks;
use super::{Problem, blocks};

const BUFFER_BYTES: usize = 256 << 10;

/// The decompressed bytes. A stream that was cut short fails with `UnexpectedEof` after all that can be had from it.
pub fn open<'a>(mut input: impl Read + 'a) -> Result<Box<dyn BufRead + 'a>, Problem> {
    let mut head = Vec::new();
    input.by_ref().take(8).read_to_end(&mut head).map_err(Problem::Open)?;
    let input = BufReader::with_capacity(BUFFER_BYTES, io::Cursor::new(head.clone()).chain(input));
    Ok(match head.as_slice() {
        [0x28, 0xb5, 0x2f, 0xfd, ..] => buffered(zstd::Decoder::with_buffer(input).map_err(Problem::Open)?),
        [0x1f, 0x8b, ..] => buffered(flate2::bufread::MultiGzDecoder::new(input)),
        blocks::LZ4_MAGIC => Box::new(Blocks::new(input, blocks::lz4)),
        blocks::SNAPPY_MAGIC => Box::new(Blocks::new(input, blocks::snappy)),
        [b'Z', b'V', 0 | 1, ..] => Box::new(Blocks::new(input, blocks::lzf)),
        [b'P', b'K', 3, 4, ..] => return Err(Problem::Format("it is a zip archive; unzip it and give the log inside")),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            return Err(Problem::Format(
                "it was saved as UTF-16; copy the log again byte for byte, or save it as UTF-8",
            ));
        }
        _ => Box::new(input),
    })
}

fn buffered<'a>(decoder: impl Read + 'a) -> Box<dyn BufRead + 'a> {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder))
}

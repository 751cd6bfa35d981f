//! The block streams of lz4-java, snappy-java and compress-lzf. None is its codec's standard frame format.

use std::io;
use std::io::{BufRead, ErrorKind, Read};

pub const LZ4_MAGIC: &[u8] = b"LZ4Block";
pub const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";

/// lz4-java's own maximum. Spark's blocks are 32 KiB unless configured.
const MAX_BLOCK_BYTES: usize = 32 << 20;

/// Reads one block from the input, by way of a scratch buffer, into the empty output.
type ReadBlock = fn(&mut dyn Read, &mut Vec<u8>, &mut Vec<u8>) -> io::Result<()>;

pub struct BlockReader<R> {
    input: R,
    read_block: ReadBlock,
    compressed: Vec<u8>,
    block: Vec<u8>,
    position: usize,
}

impl<R> BlockReader<R> {
    pub fn new(input: R, read_block: ReadBlock) -> Self {
        Self { input, read_block, compressed: Vec::new(), block: Vec::new(), position: 0 }
    }
}

impl<R: BufRead> BufRead for BlockReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.block.len() && !self.input.fill_buf()?.is_empty() {
            self.block.clear();
            self.position = 0;
            (self.read_block)(&mut self.input, &mut self.compressed, &mut self.block)?;
        }
        Ok(&self.block[self.position..])
    }

    fn consume(&mut self, bytes: usize) {
        self.position += bytes;
    }
}

impl<R: BufRead> Read for BlockReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&bytes| self.consume(bytes))
    }
}

/// A block's header holds the magic, a method, both lengths and a checksum, little-endian.
/// An empty block ends a stream.
pub fn lz4(input: &mut dyn Read, compressed: &mut Vec<u8>, block: &mut Vec<u8>) -> io::Result<()> {
    const STORED: u8 = 0x10;
    const CHECKSUM_SEED: u32 = 0x9747_b28c;
    const CHECKSUM_BITS: u32 = 0x0fff_ffff;
    if read_array::<8>(input)? != LZ4_MAGIC {
        return Err(invalid("an lz4 block has no header"));
    }
    let [method] = read_array(input)?;
    let compressed_bytes = u32::from_le_bytes(read_array(input)?) as usize;
    let length = u32::from_le_bytes(read_array(input)?) as usize;
    let checksum = u32::from_le_bytes(read_array(input)?);
    if method & 0xf0 == STORED {
        read_into(input, block, compressed_bytes)?;
    } else {
        read_into(input, compressed, compressed_bytes)?;
        resize(block, length)?;
        lz4_flex::block::decompress_into(compressed, block).map_err(invalid)?;
    }
    if !block.is_empty() && twox_hash::XxHash32::oneshot(CHECKSUM_SEED, block) & CHECKSUM_BITS != checksum {
        return Err(invalid("an lz4 block fails its checksum"));
    }
    Ok(())
}

/// A block is a big-endian length and then raw Snappy. A stream's 16-byte header may stand in its place.
pub fn snappy(input: &mut dyn Read, compressed: &mut Vec<u8>, block: &mut Vec<u8>) -> io::Result<()> {
    let length = read_array::<4>(input)?;
    if SNAPPY_MAGIC.starts_with(&length) {
        return read_array::<12>(input).map(drop);
    }
    read_into(input, compressed, u32::from_be_bytes(length) as usize)?;
    resize(block, snap::raw::decompress_len(compressed).map_err(invalid)?)?;
    snap::raw::Decoder::new().decompress(compressed, block).map(drop).map_err(invalid)
}

/// A chunk's header holds `ZV`, whether it is compressed, its big-endian length, and if compressed its original length.
pub fn lzf(input: &mut dyn Read, compressed: &mut Vec<u8>, block: &mut Vec<u8>) -> io::Result<()> {
    let [b'Z', b'V', is_compressed @ (0 | 1), high, low] = read_array(input)? else {
        return Err(invalid("an lzf chunk has no header"));
    };
    let compressed_bytes = u16::from_be_bytes([high, low]).into();
    if is_compressed == 0 {
        return read_into(input, block, compressed_bytes);
    }
    let length = u16::from_be_bytes(read_array(input)?).into();
    read_into(input, compressed, compressed_bytes)?;
    super::lzf::decompress(compressed, block, length).ok_or_else(|| invalid("an lzf chunk is malformed"))
}

fn read_array<const N: usize>(input: &mut dyn Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn read_into(input: &mut dyn Read, buffer: &mut Vec<u8>, length: usize) -> io::Result<()> {
    resize(buffer, length)?;
    input.read_exact(buffer)
}

fn resize(buffer: &mut Vec<u8>, length: usize) -> io::Result<()> {
    if length > MAX_BLOCK_BYTES {
        return Err(invalid("a compressed block claims to be over 32 MiB"));
    }
    buffer.resize(length, 0);
    Ok(())
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

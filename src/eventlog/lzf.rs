//! LZF decompression. It is written out here because the `lzf` crate is deprecated.

/// Expands `compressed` into the empty `output`, or gives `None` unless it makes exactly `length` bytes.
pub fn decompress(mut compressed: &[u8], output: &mut Vec<u8>, length: usize) -> Option<()> {
    while let Some(&control) = compressed.split_off_first() {
        // With its top three bits zero, a control byte starts literal bytes. Otherwise it refers to earlier output.
        let (count, low_bits) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if count == 0 {
            output.extend_from_slice(compressed.split_off(..=low_bits)?);
        } else {
            // The largest count says that the next byte adds to it.
            let extra = if count == 7 { usize::from(*compressed.split_off_first()?) } else { 0 };
            let distance = (low_bits << 8) + usize::from(*compressed.split_off_first()?) + 1;
            let from = output.len().checked_sub(distance)?;
            let end = output.len() + count + extra + 2;
            // A reference may reach into its own output, and then repeats.
            while output.len() < end {
                output.extend_from_within(from..output.len().min(from + end - output.len()));
            }
        }
        if output.len() > length {
            return None;
        }
    }
    (output.len() == length).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_may_overlap_its_output() {
        let mut output = Vec::new();
        assert_eq!(decompress(&[1, b'a', b'b', 5 << 5, 1], &mut output, 9), Some(()));
        assert_eq!(output, b"ababababa");
    }

    #[test]
    fn a_reference_before_the_start_is_refused() {
        assert_eq!(decompress(&[0, b'a', 1 << 5, 1], &mut Vec::new(), 4), None);
    }
}

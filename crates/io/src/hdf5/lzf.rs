//! LZF, the compression that h5py adds to HDF5.

pub(super) const FILTER_ID: u16 = 32000;

/// Inflates a chunk, or gives `None` if it is damaged or would be longer than `limit`.
///
/// A control byte below 32 is followed by that many literal bytes and one more. Any other holds a
/// length in its top three bits (7 adds the next byte) and the top of a distance to copy from.
pub(super) fn inflate(mut input: &[u8], limit: usize) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(limit.min(input.len() * 8));
    while let Some(&control) = input.split_off_first() {
        let control = usize::from(control);
        if control < 32 {
            output.extend_from_slice(input.split_off(..=control)?);
        } else {
            let extra = if control >> 5 == 7 { *input.split_off_first()? } else { 0 };
            let mut length = (control >> 5) + usize::from(extra) + 2;
            let distance = ((control & 31) << 8) + usize::from(*input.split_off_first()?) + 1;
            let start = output.len().checked_sub(distance)?;
            // A copy may overlap its own output, which then repeats.
            while length > 0 {
                let part = length.min(output.len() - start);
                output.extend_from_within(start..start + part);
                length -= part;
            }
        }
        if output.len() > limit {
            return None;
        }
    }
    Some(output)
}

#[cfg(test)]
mod tests {
    use super::inflate;

    #[test]
    fn copies_overlap_and_damage_is_refused() {
        let packed = [1, b'a', b'b', 0xe0, 1, 1, 0, b'c'];
        assert_eq!(inflate(&packed, 13).unwrap(), b"ababababababc");
        assert_eq!(inflate(&packed, 12), None);
        assert_eq!(inflate(&packed[..5], 13), None);
        assert_eq!(inflate(&[0, b'a', 0x20, 1], 13), None);
    }
}

//! HDF5's shuffle filter, which 10x applies to every array, with loops that the compiler vectorises.

pub(super) const FILTER_ID: u16 = 2;

/// Restores numbers of `size` bytes that were stored as all first bytes, then all second bytes.
pub(super) fn undo(planes: &[u8], size: usize) -> Vec<u8> {
    match size {
        4 if planes.len().is_multiple_of(4) => interleave(planes, 2),
        8 if planes.len().is_multiple_of(8) => interleave(planes, 3),
        _ => hdf5_reader::filters::shuffle::unshuffle(planes, size),
    }
}

/// Each round interleaves the two halves, so `rounds` of them interleave `2^rounds` planes.
fn interleave(planes: &[u8], rounds: usize) -> Vec<u8> {
    let (mut from, mut to) = (planes.to_vec(), vec![0; planes.len()]);
    for _ in 0..rounds {
        let (low, high) = from.split_at(from.len() / 2);
        for (pair, (&low, &high)) in to.as_chunks_mut().0.iter_mut().zip(low.iter().zip(high)) {
            *pair = [low, high];
        }
        std::mem::swap(&mut from, &mut to);
    }
    from
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_library() {
        let bytes: Vec<u8> = (0..200).collect();
        for (len, size) in (0..200).flat_map(|len| [(len, 4), (len, 8)]) {
            let expected = hdf5_reader::filters::shuffle::unshuffle(&bytes[..len], size);
            assert_eq!(super::undo(&bytes[..len], size), expected);
        }
    }
}

//! Ranges of coordinates, as their least and greatest values.

/// The least and greatest of some coordinates.
pub(crate) fn extent(values: &[f64]) -> [f64; 2] {
    // Four running extents do not wait for each other.
    let (chunks, rest) = values.as_chunks::<4>();
    let mut extents = [[f64::INFINITY, f64::NEG_INFINITY]; 4];
    for chunk in chunks {
        (0..4).for_each(|lane| extents[lane] = widen(extents[lane], [chunk[lane]; 2]));
    }
    let merged = widen(widen(extents[0], extents[1]), widen(extents[2], extents[3]));
    rest.iter().fold(merged, |extent, &value| widen(extent, [value; 2]))
}

#[inline(always)]
pub(crate) fn widen([least, greatest]: [f64; 2], [low, high]: [f64; 2]) -> [f64; 2] {
    [if low < least { low } else { least }, if high > greatest { high } else { greatest }]
}

/// The distance between two intervals. Rounding keeps it at most that between any two members.
#[inline(always)]
pub(crate) fn gap(a: [f64; 2], b: [f64; 2]) -> f64 {
    let (above, below) = (a[0] - b[1], b[0] - a[1]);
    let gap = if above > below { above } else { below };
    if gap > 0.0 { gap } else { 0.0 }
}

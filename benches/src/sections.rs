//! Seeded tissue sections.

use persist_topo_core::{Features, LatticeKind, SparseMatrix, SpatialData};
use persist_topo_kernels::{Stream, stream};
use persist_topo_lattice::Lattice;
use rand::RngExt;

/// A full square of about this many wells.
pub fn square(kind: LatticeKind, wells: usize) -> Lattice {
    let side = (wells as f64).sqrt().round() as usize;
    Lattice::rectangle(kind, side, side, |_, _| true).expect("the square has an edge")
}

/// Counts of 1 to 3 in this share of the wells.
fn feature(wells: usize, share: f64, rng: &mut Stream) -> impl Iterator<Item = (usize, f64)> {
    // The gaps between expressing wells are geometric.
    let mut next = 0.0;
    std::iter::from_fn(move || {
        let well = next + ((1.0 - rng.random::<f64>()).ln() / (1.0 - share).ln()).floor();
        next = well + 1.0;
        (well < wells as f64).then(|| (well as usize, f64::from(rng.random_range(1..4))))
    })
}

/// Features that are each in their own share of the wells.
pub fn counts(wells: usize, shares: impl IntoIterator<Item = f64>, seed: u64) -> SparseMatrix {
    let mut matrix = SparseMatrix::new(wells).expect("the wells are within the limit");
    let mut rng = stream(seed, 0);
    for share in shares {
        matrix.push_feature(feature(wells, share, &mut rng)).expect("the wells are in range");
    }
    matrix
}

/// The shares of a transcriptome: log-uniform over two and a half decades, with this mean.
pub fn transcriptome(genes: usize, mean: f64) -> impl Iterator<Item = f64> {
    let range = 10f64.powf(2.5);
    let least = mean * range.ln() / (range - 1.0);
    // Steps of the golden ratio spread any run of genes evenly over the range.
    (0..genes)
        .map(move |gene| (least * range.powf((gene as f64 * 0.618_033_988_75).fract())).min(0.999))
}

/// A square of bins with this share of the values above 0. One gene in ten is twice as common in a band.
pub fn visium_hd(wells: usize, genes: usize, mean_share: f64) -> SpatialData {
    let lattice = square(LatticeKind::Square, wells);
    let (wells, mut rng, mut coin) = (lattice.wells(), stream(1, 0), stream(2, 0));
    let mut matrix = SparseMatrix::new(wells).expect("the wells are within the limit");
    for (gene, share) in transcriptome(genes, mean_share).enumerate() {
        // A banded gene is drawn denser, and then thinned outside its fifth of the wells.
        let is_banded = gene % 10 == 3;
        let entries = feature(wells, if is_banded { share / 0.6 } else { share }, &mut rng);
        let is_kept = |&(well, _): &(usize, f64)| {
            !is_banded || 5 * well / wells == gene / 10 % 5 || coin.random()
        };
        matrix.push_feature(entries.filter(is_kept)).expect("the wells are in range");
    }
    SpatialData::new(&lattice.centres(), matrix).expect("the shapes agree")
}

/// A section as `benches/peers/sections.py` reads it: the numbers of wells, genes and non-zeros,
/// whether to normalise, the coordinates, each gene's number of non-zeros, their wells and their values.
pub fn flattened(data: &SpatialData, normalise: bool) -> Vec<f64> {
    let counts = &data.matrix;
    let genes = || (0..counts.features()).map(|gene| counts.feature(gene));
    let sizes = [counts.wells(), counts.features(), counts.non_zeros(), usize::from(normalise)];
    (sizes.into_iter().map(|size| size as f64))
        .chain(data.coordinates.iter().copied())
        .chain(genes().map(|(wells, _)| wells.len() as f64))
        .chain(genes().flat_map(|(wells, _)| wells.iter().map(|&well| f64::from(well))))
        .chain(genes().flat_map(|(_, values)| values.iter().copied()))
        .collect()
}

//! Seeded tissue sections.

use persist_topo_core::{LatticeKind, SparseMatrix};
use persist_topo_kernels::stream;
use persist_topo_lattice::Lattice;
use rand::RngExt;

/// A full square of about this many wells.
pub fn square(kind: LatticeKind, wells: usize) -> Lattice {
    let side = (wells as f64).sqrt().round() as usize;
    Lattice::rectangle(kind, side, side, |_, _| true).expect("the square has an edge")
}

/// Counts of 1 to 3, each feature in its own share of the wells.
pub fn counts(wells: usize, shares: impl IntoIterator<Item = f64>, seed: u64) -> SparseMatrix {
    let mut matrix = SparseMatrix::new(wells).expect("the wells are within the limit");
    let mut rng = stream(seed, 0);
    for share in shares {
        // The gaps between expressing wells are geometric.
        let mut next = 0.0;
        let entries = std::iter::from_fn(|| {
            let well = next + ((1.0 - rng.random::<f64>()).ln() / (1.0 - share).ln()).floor();
            next = well + 1.0;
            (well < wells as f64).then(|| (well as usize, f64::from(rng.random_range(1..4))))
        });
        matrix.push_feature(entries).expect("the wells are in range");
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

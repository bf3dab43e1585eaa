//! The `sprs` crate's matrices as input.

#![cfg(feature = "sprs")]

use ndarray::Array2;
use persist_topo_core::{FeatureColumn, Features};
use sprs::{CsMatI, TriMatI};

#[test]
fn either_storage_reads_as_the_dense_matrix() {
    let dense = Array2::from_shape_fn((7, 4), |(well, gene)| (well * gene % 3) as f32);
    let mut entries = TriMatI::<f32, i32>::new(dense.dim());
    dense.indexed_iter().for_each(|((well, gene), &value)| entries.add_triplet(well, gene, value));
    let (by_well, by_gene): (CsMatI<f32, i32>, CsMatI<f32, i32>) =
        (entries.to_csr(), entries.to_csc());
    for matrix in [&by_well, &by_gene] {
        assert_eq!(matrix.to_sparse(), dense.to_sparse());
        let mut column = FeatureColumn::default();
        matrix.read_feature(2, &mut column);
        assert_eq!((column.wells, column.values), (vec![1, 2, 4, 5], vec![2.0, 1.0, 2.0, 1.0]));
    }
    // A slice's starts do not begin at 0.
    let later_wells = dense.slice_axis(ndarray::Axis(0), (2..).into());
    assert_eq!(by_well.slice_outer(2..7).to_sparse(), later_wells.to_sparse());
}

/// How homology is computed. The barcode is the same with each; only time and memory differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Whichever is expected to be fastest.
    #[default]
    Auto,
    /// The link algorithm, with a table of all pairs.
    DenseLink,
    /// The link algorithm on neighbour lists, in memory that grows only with the edges.
    SparseLink,
    /// H0 and H1 of points in the plane, from their relative neighbourhood graph.
    Planar,
    /// As `Auto`, but H1 of points or of a stored matrix is first tried by cohomology, however few
    /// the edges. That lists only those near each hole.
    Cohomology,
}

use ndarray::Array2;

/// A finite space to take Rips homology of, as a reader gives it.
#[derive(Debug, Clone, PartialEq)]
pub enum RipsInput {
    /// One row for each point, with Euclidean distances.
    Points(Array2<f64>),
    /// All distances, in SciPy's condensed order: (0, 1), (0, 2), ..., (1, 2), ...
    Condensed {
        /// The number of points.
        points: usize,
        /// The `points * (points - 1) / 2` distances.
        distances: Vec<f64>,
    },
    /// Some distances. Pairs that are not listed are never joined; a distance of 0 is an edge.
    Sparse {
        /// The number of points.
        points: usize,
        /// Each edge's two points and its length.
        edges: Vec<(usize, usize, f64)>,
    },
}

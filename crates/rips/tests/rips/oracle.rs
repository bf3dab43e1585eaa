//! The textbook reduction of the whole boundary matrix.

use std::collections::{BTreeSet, HashMap};

use ndarray::Array2;

type Column = BTreeSet<usize>;

pub(crate) struct Oracle {
    /// Each simplex's diameter and vertices, in the order of the filtration.
    simplices: Vec<(f64, Vec<usize>)>,
    places: HashMap<Vec<usize>, usize>,
    /// By its last row, each reduced column that is not 0, and its simplex.
    pivots: HashMap<usize, (Column, usize)>,
    max_dim: usize,
}

impl Oracle {
    pub(crate) fn new(distances: &Array2<f64>, max_dim: usize, cap: f64) -> Self {
        let points = distances.nrows();
        let mut simplices: Vec<_> = (0..points).map(|vertex| (0.0f64, vec![vertex])).collect();
        let mut next = 0;
        while let Some((diameter, vertices)) = simplices.get(next).cloned() {
            next += 1;
            for new in vertices[vertices.len() - 1] + 1..points {
                let grown =
                    vertices.iter().map(|&old| distances[[old, new]]).fold(diameter, f64::max);
                if vertices.len() < max_dim + 2 && grown <= cap && grown.is_finite() {
                    simplices.push((grown, [&vertices[..], &[new]].concat()));
                }
            }
        }
        simplices.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.len().cmp(&b.1.len())));
        let places = simplices.iter().map(|simplex| simplex.1.clone()).zip(0..).collect();
        let mut oracle = Self { simplices, places, pivots: HashMap::new(), max_dim };
        for (index, (_, vertices)) in oracle.simplices.iter().enumerate().skip(points) {
            let face = |left_out| {
                oracle.places[&[&vertices[..left_out], &vertices[left_out + 1..]].concat()]
            };
            let (column, _) = oracle.reduce((0..vertices.len()).map(face).collect());
            if let Some(&last) = column.last() {
                oracle.pivots.insert(last, (column, index));
            }
        }
        oracle
    }

    /// What is left of a chain, and the largest diameter among the columns added to it.
    fn reduce(&self, mut column: Column) -> (Column, f64) {
        let mut scale = 0.0f64;
        while let Some((other, simplex)) = column.last().and_then(|last| self.pivots.get(last)) {
            column = &column ^ other;
            scale = scale.max(self.simplices[*simplex].0);
        }
        (column, scale)
    }

    pub(crate) fn bars(&self) -> Vec<(usize, f64, f64)> {
        let killers: BTreeSet<usize> = self.pivots.values().map(|pivot| pivot.1).collect();
        let mut bars = Vec::new();
        for (index, (birth, vertices)) in self.simplices.iter().enumerate() {
            let death =
                self.pivots.get(&index).map_or(f64::INFINITY, |pivot| self.simplices[pivot.1].0);
            if !killers.contains(&index) && vertices.len() <= self.max_dim + 1 && *birth < death {
                bars.push((vertices.len() - 1, *birth, death));
            }
        }
        bars.sort_by(|a, b| a.partial_cmp(b).unwrap());
        bars
    }

    /// The scale at which edges become a boundary: infinity if they never do.
    pub(crate) fn filled_at(&self, edges: &[[usize; 2]]) -> f64 {
        let (rest, scale) = self.reduce(edges.iter().map(|edge| self.places[&edge[..]]).collect());
        if rest.is_empty() { scale } else { f64::INFINITY }
    }
}

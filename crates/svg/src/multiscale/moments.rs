//! What the null distribution of Q = rᵀAr needs to know about each kernel A.

use super::grid::{Grid, SPARE, dot};
use super::layout::Neighbours;

/// Added to a node's total weight, in units of a full cell, so that a node which only a few wells
/// reach cannot dominate.
const NODE_PRIOR: f64 = 0.3;

/// The cumulants of Q for residuals that sum to 0 and have a mean square of 1.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cumulants {
    pub(super) mean: f64,
    pub(super) variance: f64,
    /// The third cumulant for symmetric residuals.
    pub(super) third: f64,
    /// What each unit of the residuals' squared skewness adds to it.
    pub(super) third_per_skew: f64,
}

/// Sums over a kernel with a zero diagonal, where m = A1.
struct Sums {
    wells: f64,
    /// 1ᵀA1, mᵀm and mᵀAm.
    walks: [f64; 3],
    /// tr(A²) and tr(A³).
    traces: [f64; 2],
    /// The sum of the cubed entries over the sum of the squared ones.
    typical_entry: f64,
}

impl Sums {
    /// Centring the residuals turns A into PAP, with P = I - 11ᵀ/n.
    fn cumulants(&self) -> Cumulants {
        let [one, two, three] = self.walks.map(|sum| sum / self.wells);
        let square = self.traces[0] - 2.0 * two + one * one;
        let cube = self.traces[1] - 3.0 * three + 3.0 * one * two - one.powi(3);
        // A kernel that joins all wells alike has nothing left but its mean.
        let spread = square - one * one / (self.wells - 1.0);
        if spread.is_nan() || spread <= 1e-6 * self.traces[0] {
            return Cumulants::default();
        }
        Cumulants {
            mean: -one * self.wells / (self.wells - 1.0),
            variance: 2.0 * spread,
            third: 8.0 * cube.max(0.0),
            third_per_skew: 4.0 * self.typical_entry * spread,
        }
    }
}

pub(super) fn of_neighbours(kernel: &[Neighbours]) -> Cumulants {
    let row_sums: Vec<f32> = kernel.iter().map(|row| row.weights.iter().sum()).collect();
    let (mut walks, mut traces, mut cubes) = ([0.0; 3], [0.0; 2], 0.0);
    let mut own_row = vec![0.0; kernel.len()];
    for (well, row) in kernel.iter().enumerate() {
        let sum = f64::from(row_sums[well]);
        walks[0] += sum;
        walks[1] += sum * sum;
        walks[2] += sum * f64::from(row.sum(&row_sums));
        row.iter().for_each(|(other, weight)| own_row[other] = weight as f32);
        for (other, weight) in row.iter().filter(|&(other, _)| other > well) {
            traces[0] += 2.0 * weight * weight;
            traces[1] += 2.0 * weight * f64::from(kernel[other].sum(&own_row));
            cubes += 2.0 * weight.powi(3);
        }
        row.iter().for_each(|(other, _)| own_row[other] = 0.0);
    }
    Sums { wells: kernel.len() as f64, walks, traces, typical_entry: cubes / traces[0] }.cumulants()
}

/// The kernel A = BᵀNB - D of one grid: B spreads the wells, N scales the nodes, and D is the
/// diagonal of the product.
#[derive(Debug)]
pub(super) struct GridKernel {
    pub(super) grid: Grid,
    /// N.
    pub(super) scales: Vec<f32>,
    /// The noise that each node gets from unit noise in the wells, with a floor for those outside
    /// the tissue.
    pub(super) noise: Vec<f32>,
    pub(super) cumulants: Cumulants,
}

/// One node's row of BBᵀ, over the 5 x 5 nodes around it.
type Stencil = [[f32; 5]; 5];

impl GridKernel {
    /// The kernel, and D.
    pub(super) fn new(grid: Grid, points: &[[f64; 2]]) -> (Self, Vec<f32>) {
        let gram = gram(&grid, points, |_| 1.0);
        // A well's weights sum to 1, so a node's row sums to its total weight.
        let totals = gram.iter().map(|row| row.as_flattened().iter().map(|&v| f64::from(v)).sum());
        let totals: Vec<f64> = totals.collect();
        let prior = NODE_PRIOR * grid.step * grid.step;
        let scales: Vec<f64> = totals.iter().map(|total| (total + prior).recip()).collect();

        let (mut diagonal, mut row_sums) = (Vec::new(), Vec::new());
        grid.for_each_block(points, |block, _, splines| {
            let nodes = block.map(|first| [first, first + 1, first + 2]);
            let scale = nodes.map(|row| row.map(|node| scales[node]));
            let share = nodes.map(|row| row.map(|node| scales[node] * totals[node]));
            for &[x, y] in splines {
                let [xx, yy] = [x, y].map(|weights| weights.map(|weight| weight * weight));
                let own = dot(yy, scale.map(|row| dot(xx, row)));
                diagonal.push(own);
                row_sums.push(dot(y, share.map(|row| dot(x, row))) - own);
            }
        });
        let spread = grid.spread(points, &row_sums);
        let mut walks =
            [0.0, 0.0, spread.iter().zip(&scales).map(|(v, scale)| v * v * scale).sum()];
        let mut powers = [0.0; 3];
        for (&own, &sum) in diagonal.iter().zip(&row_sums) {
            walks = [walks[0] + sum, walks[1] + sum * sum, walks[2] - own * sum * sum];
            powers = [powers[0] + own, powers[1] + own * own, powers[2] + own * own * own];
        }

        let weighted = self::gram(&grid, points, |well| diagonal[well]);
        let [square, mixed, cube] = traces(&grid, [&gram, &weighted], &scales);
        let sums = Sums {
            wells: points.len() as f64,
            walks,
            traces: [square - powers[1], cube - 3.0 * mixed + 2.0 * powers[2]],
            // As for a Gaussian whose height is the typical diagonal.
            typical_entry: 2.0 / 3.0 * powers[1] / powers[0],
        };
        let narrow = |values: Vec<f64>| values.into_iter().map(|v| v as f32).collect();
        let noise = gram.iter().map(|row| (row[2][2] + prior as f32 / 16.0).sqrt()).collect();
        (
            Self { grid, scales: narrow(scales), noise, cumulants: sums.cumulants() },
            narrow(diagonal),
        )
    }
}

/// BWBᵀ, for the diagonal W of these weights.
fn gram(grid: &Grid, points: &[[f64; 2]], weight: impl Fn(usize) -> f64) -> Vec<Stencil> {
    /// Where the product of two of a spline's weights lies among the six distinct ones.
    const PAIR: [[usize; 3]; 3] = [[0, 1, 2], [1, 3, 4], [2, 4, 5]];
    let products = |[a, b, c]: [f64; 3]| [a * a, a * b, a * c, b * b, b * c, c * c];
    let mut gram = vec![[[0.0; 5]; 5]; grid.nodes()];
    grid.for_each_block(points, |block, first, splines| {
        let mut sums = [[0.0; 6]; 6];
        for (well, &[x, y]) in (first..).zip(splines) {
            let x = products(x).map(|product| product * weight(well));
            for (row, y) in sums.iter_mut().zip(products(y)) {
                row.iter_mut().zip(x).for_each(|(sum, x)| *sum += y * x);
            }
        }
        let sums = sums.map(|row| row.map(|sum| sum as f32));
        for (row, first) in block.into_iter().enumerate() {
            for (column, stencil) in gram[first..first + 3].iter_mut().enumerate() {
                for (entries, y) in stencil[2 - row..].iter_mut().zip(PAIR[row]) {
                    let entries = entries[2 - column..].iter_mut().zip(PAIR[column]);
                    entries.for_each(|(entry, x)| *entry += sums[y][x]);
                }
            }
        }
    });
    gram
}

/// The traces of M², M²D and M³ for M = BᵀNB, taken on the nodes from BBᵀ and BDBᵀ.
fn traces(grid: &Grid, [gram, weighted]: [&[Stencil]; 2], scales: &[f64]) -> [f64; 3] {
    let mut traces = [0.0; 3];
    for (node, stencil) in gram.iter().enumerate().filter(|(_, stencil)| stencil[2][2] > 0.0) {
        let [previous, next] = grid.across[node];
        let (first, last) = (grid.across[previous as usize][0], grid.across[next as usize][1]);
        let rows = [first, previous, node as u32, next, last];
        let other = |row: usize, column: usize| rows[row] as usize + column - 2;
        // The node's row of BBᵀN, with margins so that any neighbour's stencil can be laid on it.
        let mut scaled = [[0.0; 9]; 7];
        for row in (0..5).filter(|&row| rows[row] != SPARE) {
            for column in (0..5).filter(|&column| stencil[row][column] > 0.0) {
                scaled[row][column + 2] = stencil[row][column] * scales[other(row, column)] as f32;
                let edge = scales[node] * f64::from(scaled[row][column + 2]);
                traces[0] += edge * f64::from(stencil[row][column]);
                traces[1] += edge * f64::from(weighted[node][row][column]);
            }
        }
        // A triangle is the same from either end of an edge, so the later nodes count twice.
        for (row, column) in (12..25).map(|at| (at / 5, at % 5)) {
            let edge = scaled[row][column + 2];
            if edge > 0.0 {
                let mut paths = [0.0; 5];
                for (onward, back) in gram[other(row, column)].iter().zip(&scaled[row - 2..]) {
                    (0..5).for_each(|at| paths[at] += onward[at] * back[column + at]);
                }
                let times = if (row, column) == (2, 2) { 1.0 } else { 2.0 };
                traces[2] += times * scales[node] * f64::from(edge * paths.iter().sum::<f32>());
            }
        }
    }
    traces
}

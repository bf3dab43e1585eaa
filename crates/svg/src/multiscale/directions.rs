//! The finest kernel along each of four directions, for bands one well thick.
//!
//! Such a band raises two of a well's neighbours, and the other six add only noise to Q.

use std::f64::consts::FRAC_PI_2;

use super::kernels::Contrast;
use super::layout::{NEIGHBOURS, Neighbours};
use super::moments::{self, Cumulants};

pub(super) const DIRECTIONS: usize = 4;
/// Only in a small section does a band have so few wells that the direction is worth its time.
const MAX_WELLS: usize = 1024;
/// Pairs whose fourth moment is this large, relatively, are those of a square array.
const MIN_SQUARENESS: f64 = 0.1;
/// Wells much closer than the root of this, in spacings, have no direction.
const NEAR: f64 = 0.01;
/// The cosine of twice a pair's angle to a direction, at which its weight has fallen to 0.
const MIN_COSINE: f64 = 0.2;

pub(super) type PerDirection = [f32; DIRECTIONS];

/// One well's row of each direction's kernel.
#[derive(Debug)]
struct Row {
    wells: [u32; NEIGHBOURS],
    weights: [PerDirection; NEIGHBOURS],
}

/// The kernels. A large section has none.
#[derive(Debug, Default)]
pub(super) struct Directions {
    rows: Vec<Row>,
    pub(super) cumulants: Vec<Cumulants>,
}

/// Aw and wᵀAw of a background w, for each direction.
#[derive(Debug)]
pub(super) struct Along {
    sums: Vec<PerDirection>,
    forms: [f64; DIRECTIONS],
}

impl Directions {
    pub(super) fn new(points: &[[f64; 2]], finest: &[Neighbours]) -> Self {
        if points.len() > MAX_WELLS {
            return Self::default();
        }
        // The cosine and sine of twice the angle, which are the same from either end.
        let doubled = |well: usize, other: usize| {
            let [x, y] = [0, 1].map(|axis| points[other][axis] - points[well][axis]);
            [x * x - y * y, 2.0 * x * y].map(|v| v / (x * x + y * y + NEAR))
        };
        let [mut x, mut y, mut total] = [0.0; 3];
        for (well, row) in finest.iter().enumerate() {
            for (other, weight) in row.iter() {
                let [cos, sin] = doubled(well, other);
                x += weight * (cos * cos - sin * sin);
                y += weight * 2.0 * cos * sin;
                total += weight;
            }
        }
        let first = if x.hypot(y) > MIN_SQUARENESS * total { y.atan2(x) / 2.0 } else { 0.0 };
        let axes = [0.0, 1.0, 2.0, 3.0].map(|turns| (first + turns * FRAC_PI_2).sin_cos());
        let row = |(well, row): (usize, &Neighbours)| Row {
            wells: row.wells,
            weights: std::array::from_fn(|at| {
                let [x, y] = doubled(well, row.wells[at] as usize);
                axes.map(|(sin, cos)| {
                    row.weights[at] * (x * cos + y * sin - MIN_COSINE).max(0.0) as f32
                })
            }),
        };
        let rows: Vec<Row> = finest.iter().enumerate().map(row).collect();
        let cumulants = |direction: usize| {
            let along = |row: &Row| Neighbours {
                wells: row.wells,
                weights: row.weights.map(|weights| weights[direction]),
            };
            moments::of_neighbours(&rows.iter().map(along).collect::<Vec<_>>())
        };
        Self { cumulants: (0..DIRECTIONS).map(cumulants).collect(), rows }
    }

    pub(super) fn background(&self, values: &[f32]) -> Along {
        let sums: Vec<_> = self.rows.iter().map(|row| row.sums(values)).collect();
        let forms = std::array::from_fn(|at| {
            sums.iter().zip(values).map(|(sums, &w)| f64::from(sums[at]) * f64::from(w)).sum()
        });
        Along { sums, forms }
    }

    /// Q for each direction. `dense` is all 0, before and after.
    pub(super) fn forms(&self, r: Contrast<'_>, dense: &mut [f32]) -> [f64; DIRECTIONS] {
        let Contrast { wells, values, background, level } = r;
        let mut forms = background.along.forms.map(|form| level * level * form);
        if self.rows.is_empty() {
            return forms;
        }
        wells.iter().zip(values).for_each(|(&well, &value)| dense[well as usize] = value);
        for (&well, &value) in wells.iter().zip(values) {
            let own = self.rows[well as usize].sums(dense).map(f64::from);
            let shared = background.along.sums[well as usize].map(f64::from);
            for (at, form) in forms.iter_mut().enumerate() {
                *form += f64::from(value) * (own[at] - 2.0 * level * shared[at]);
            }
        }
        dense.fill(0.0);
        forms
    }
}

impl Row {
    /// The weighted sums of the neighbours' values.
    #[inline(always)]
    fn sums(&self, values: &[f32]) -> PerDirection {
        let mut sums = [0.0; DIRECTIONS];
        for (&well, weights) in self.wells.iter().zip(&self.weights) {
            let value = values[well as usize];
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
        }
        sums
    }
}

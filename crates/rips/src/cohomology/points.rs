//! Points in many dimensions. Every square is summed axis by axis, and so rounds as the cloud's do.

use std::array::from_fn;

use fearless_simd::{dispatch, f64x8, prelude::*};
use persist_topo_kernels::simd::level;

use super::metric::{Metric, STRIDE};
use super::scan::{LANES, Lanes, Scan};
use crate::cloud::Cloud;

/// So many rows of a block are summed at once, as each addition must wait for the last.
const ROWS: usize = 4;

pub(super) struct Points<'a> {
    cloud: &'a Cloud,
    /// The scaled coordinates, one point after another, each padded with zeros to whole vectors.
    coordinates: Vec<[f64; STRIDE]>,
}

impl<'a> Points<'a> {
    pub(super) fn new(cloud: &'a Cloud) -> Self {
        let of_point = |point| {
            let on = move |axis| if axis < cloud.dims { cloud.axis(axis)[point] } else { 0.0 };
            (0..cloud.dims).step_by(STRIDE).map(move |first| from_fn(|axis| on(first + axis)))
        };
        Self { cloud, coordinates: (0..cloud.len()).flat_map(of_point).collect() }
    }

    #[inline(always)]
    fn padded(&self, point: usize) -> &[[f64; STRIDE]] {
        let vectors = self.cloud.dims.div_ceil(STRIDE);
        &self.coordinates[point * vectors..][..vectors]
    }

    #[inline(always)]
    fn at(&self, point: usize) -> &[f64] {
        &self.padded(point).as_flattened()[..self.cloud.dims]
    }

    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, point: usize, others: [usize; STRIDE]) -> [f64; STRIDE] {
        let mut sums = f64x8::splat(simd, 0.0);
        for (vector, from) in self.padded(point).iter().enumerate() {
            let mut terms = [f64x8::from_slice(simd, from); STRIDE];
            for (terms, other) in terms.iter_mut().zip(others) {
                let sides = f64x8::from_slice(simd, &self.padded(other)[vector]) - *terms;
                *terms = sides * sides;
            }
            // Three perfect shuffles transpose the terms, to a vector for each axis.
            for _ in 0..3 {
                let before = terms;
                for at in 0..STRIDE / 2 {
                    (terms[2 * at], terms[2 * at + 1]) = before[at].interleave(before[at + 4]);
                }
            }
            for terms in terms {
                sums += terms;
            }
        }
        sums.into()
    }
}

impl Metric for Points<'_> {
    fn points(&self) -> usize {
        self.cloud.len()
    }

    #[inline(always)]
    fn weight(&self, a: usize, b: usize) -> f64 {
        self.at(a).iter().zip(self.at(b)).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    fn weights(&self, point: usize, others: [usize; STRIDE]) -> [f64; STRIDE] {
        dispatch!(level(), simd => self.squares(simd, point, others))
    }

    fn length(&self, square: f64) -> f64 {
        self.cloud.length(square)
    }
}

impl Scan for Points<'_> {
    #[inline(always)]
    fn run(&self, point: usize, first: usize) -> [f64; LANES] {
        self.cloud.squares(point, first)
    }

    #[inline(always)]
    fn fill(&self, points: [usize; LANES], block: &mut [Lanes]) {
        let along = |axis| Lanes(points.map(|point| self.at(point)[axis]));
        let (axes, last): (Vec<_>, _) =
            ((0..self.cloud.dims).map(along).collect(), block.len() - 1);
        for first in (0..block.len()).step_by(ROWS) {
            let others: [_; ROWS] = from_fn(|row| &self.at(last.min(first + row))[..axes.len()]);
            let mut squares = [[0.0; LANES]; ROWS];
            for (axis, Lanes(to)) in axes.iter().enumerate() {
                for row in 0..ROWS {
                    let from = others[row][axis];
                    for lane in 0..LANES {
                        squares[row][lane] += (to[lane] - from) * (to[lane] - from);
                    }
                }
            }
            for row in 0..ROWS {
                block[last.min(first + row)].0 = squares[row];
            }
        }
    }
}

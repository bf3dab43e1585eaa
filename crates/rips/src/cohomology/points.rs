//! Points in many dimensions. Every square is summed axis by axis, and so rounds as the cloud's do.

use std::array::from_fn;

use fearless_simd::{dispatch, f64x8, prelude::*};
use persist_topo_kernels::simd::level;

use super::metric::{Metric, NEAREST, STRIDE};
use super::scan::{LANES, Lanes, Scan};
use crate::cloud::Cloud;

/// So many rows of a block are summed at once, as each addition must wait for the last.
const ROWS: usize = 4;

pub(super) struct Points<'a> {
    cloud: &'a Cloud,
    /// From `start` on, where a cache line begins: the scaled coordinates, one point after another,
    /// each padded with zeros to whole vectors.
    coordinates: Vec<f64>,
    start: usize,
}

impl<'a> Points<'a> {
    pub(super) fn new(cloud: &'a Cloud) -> Self {
        let width = cloud.dims.next_multiple_of(STRIDE);
        let mut coordinates = vec![0.0; cloud.len() * width + STRIDE];
        let start = coordinates.as_ptr().align_offset(64).min(STRIDE);
        for (point, padded) in coordinates[start..].chunks_mut(width).take(cloud.len()).enumerate()
        {
            (0..cloud.dims).for_each(|axis| padded[axis] = cloud.axis(axis)[point]);
        }
        Self { cloud, coordinates, start }
    }

    #[inline(always)]
    fn padded(&self, point: usize) -> &[[f64; STRIDE]] {
        let width = self.cloud.dims.next_multiple_of(STRIDE);
        self.coordinates[self.start + point * width..][..width].as_chunks().0
    }

    #[inline(always)]
    fn at(&self, point: usize) -> &[f64] {
        &self.padded(point).as_flattened()[..self.cloud.dims]
    }

    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, point: usize, others: [usize; STRIDE]) -> [f64; STRIDE] {
        let (mut sums, from) = (f64x8::splat(simd, 0.0), self.padded(point));
        let others: [_; STRIDE] = from_fn(|at| &self.padded(others[at])[..from.len()]);
        for (vector, from) in from.iter().enumerate() {
            let mut terms = [f64x8::from_slice(simd, from); STRIDE];
            for (terms, other) in terms.iter_mut().zip(others) {
                let sides = f64x8::from_slice(simd, &other[vector]) - *terms;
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

    fn first_count(&self) -> usize {
        (3 * self.cloud.dims / 2).next_multiple_of(STRIDE).clamp(NEAREST, 4 * NEAREST)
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

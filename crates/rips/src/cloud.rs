//! Euclidean points, checked, deduplicated and scaled so that no square overflows.

use ndarray::ArrayView2;
use persist_topo_core::Error as CoreError;
use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_kernels::memory::{extend, has_room, tabulate, with_capacity};
use persist_topo_kernels::power_of_two_scale;

use crate::Error;
use crate::bounds::{extent, gap};
use crate::edge::Edge;
use crate::simd::vectorised;
use crate::sort::sorted;

/// Distances are computed this many at a time.
pub(crate) const CHUNK: usize = 32;
/// The most points that are tried as the apex of a cone.
const CONE_TRIALS: usize = 32;

/// The largest coordinate is scaled to about 2 to this power, where exact predicates still work.
const TOP_EXPONENT: i32 = 199;
/// Scaled coordinates below this would underflow in exact predicates, and are taken as 0.
const NEGLIGIBLE: f64 = 1e-42;
/// Points that differ in a scaled coordinate above this are far enough apart for that to be exact.
const SIGNIFICANT: f64 = 1e-9;

/// An odd number with well-mixed bits.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Debug, Clone)]
pub(crate) struct Cloud {
    pub dims: usize,
    /// Scaled coordinates, one axis after another, and then padding for a whole chunk.
    coordinates: Vec<f64>,
    /// Two powers of 2 that undo the scaling. Their product may not be a float.
    unscale: [f64; 2],
    /// Each point's first row in the input.
    pub rows: Vec<u32>,
    /// Each input row's point.
    pub point_of_row: Vec<u32>,
}

impl Cloud {
    pub(crate) fn new(points: ArrayView2<f64>) -> Result<Self, Error> {
        let (count, dims) = points.dim();
        CoreError::check("the number of coordinates", 0.0, dims > 0 || count == 0, "at least 1")?;
        // This comes before the run can be planned. Rows are sorted as edges, which are held twice.
        let needed = count.saturating_mul(2 * size_of::<Edge>() + dims * size_of::<f64>());
        if !has_room(needed) {
            return Err(Error::OutOfMemory { points: count, needed });
        }
        let standard = points.as_standard_layout();
        let values = standard.as_slice().unwrap_or_default();
        let (mut largest, mut at) = (0.0f64, 0);
        for (index, &value) in values.iter().enumerate() {
            if !value.is_finite() {
                let row = index / dims;
                return Err(CoreError::NotFinite { what: "coordinate", row, value }.into());
            }
            if value.abs() > largest {
                (largest, at) = (value.abs(), index);
            }
        }
        let out_of_range = || Error::Range { point: at / dims, value: values[at] };
        if (largest * 2.0 * (dims as f64).sqrt()).is_infinite() {
            return Err(out_of_range());
        }

        // Tiny coordinates need more than one float can hold.
        let first = power_of_two_scale(largest, TOP_EXPONENT);
        let scale = [first, power_of_two_scale(largest * first, TOP_EXPONENT)];
        let scaled = |value: f64, floor: f64| {
            let scaled = value * scale[0] * scale[1];
            if scaled.abs() < floor { 0.0 } else { scaled }
        };
        let (rows, point_of_row) = distinct_rows(values, count, dims);
        if values.iter().any(|&value| value != 0.0 && scaled(value, NEGLIGIBLE) == 0.0) {
            let coarse: Vec<f64> = values.iter().map(|&value| scaled(value, SIGNIFICANT)).collect();
            if distinct_rows(&coarse, count, dims).0.len() < rows.len() {
                return Err(out_of_range());
            }
        }
        let mut coordinates = with_capacity(rows.len() * dims + CHUNK);
        for axis in 0..dims.min(values.len()) {
            let value = |point: usize| values[rows[point] as usize * dims + axis];
            extend(&mut coordinates, rows.len(), |point| scaled(value(point), NEGLIGIBLE));
        }
        coordinates.extend([0.0; CHUNK]);
        // The larger step comes last, so that only it can round.
        let unscale = [scale[1].recip(), scale[0].recip()];
        Ok(Self { dims, coordinates, unscale, rows, point_of_row })
    }

    /// The cloud of `point(0)`, `point(1)` and so on. It does not know each row's point.
    pub(crate) fn select(&self, len: usize, point: impl Fn(usize) -> u32 + Sync) -> Self {
        let rows = tabulate(len, |place| self.rows[point(place) as usize]);
        let mut coordinates = with_capacity(len * self.dims + CHUNK);
        for axis in (0..self.dims).map(|axis| self.axis(axis)) {
            extend(&mut coordinates, len, |place| axis[point(place) as usize]);
        }
        coordinates.extend([0.0; CHUNK]);
        Self { coordinates, rows, point_of_row: Vec::new(), ..*self }
    }

    /// The same points, by rising distance from their centroid.
    pub(crate) fn central_first(&self) -> Self {
        let mut squares = vec![0.0; self.len()];
        for axis in (0..self.dims).map(|axis| self.axis(axis)) {
            let mean = axis.iter().sum::<f64>() / axis.len() as f64;
            squares.iter_mut().zip(axis).for_each(|(sum, at)| *sum += (at - mean) * (at - mean));
        }
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        order.sort_by_key(|&point| squares[point as usize].to_bits());
        self.select(order.len(), |place| order[place])
    }

    /// A k-d tree on the `D` widest axes, whose rows are this cloud's points.
    pub(crate) fn kd_tree<const D: usize>(&self, leaf_size: usize) -> KdTree<D> {
        let width = |axis| {
            let [least, greatest] = extent(self.axis(axis));
            greatest - least
        };
        let at = |point: usize, axis: usize| self.coordinates[axis * self.len() + point];
        KdTree::on_widest_axes([self.len(), self.dims], leaf_size, width, at)
    }

    /// Puts the points in the order of their first `rows`.
    pub(crate) fn reorder(&mut self, rows: &[u32]) {
        let old = |place: usize| self.point_of_row[rows[place] as usize];
        let mut new = vec![0; rows.len()];
        (0..rows.len()).for_each(|place| new[old(place) as usize] = place as u32);
        let point_of_row = self.point_of_row.iter().map(|&old| new[old as usize]).collect();
        *self = Self { point_of_row, ..self.select(rows.len(), old) };
    }

    /// The largest scaled square whose length is at most `cap`.
    pub(crate) fn largest_square_within(&self, cap: f64) -> f64 {
        if cap == f64::MAX {
            return cap;
        }
        let raise = |bits: u64, bit: u32| {
            let raised = bits | 1 << bit;
            if self.length(f64::from_bits(raised)) <= cap { raised } else { bits }
        };
        f64::from_bits((0..63).rev().fold(0, raise))
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Every point's scaled coordinate on one axis.
    #[inline]
    pub(crate) fn axis(&self, axis: usize) -> &[f64] {
        &self.coordinates[axis * self.len()..][..self.len()]
    }

    /// The true length for a square of scaled coordinates.
    #[inline(always)]
    pub(crate) fn length(&self, square: f64) -> f64 {
        square.sqrt() * self.unscale[0] * self.unscale[1]
    }

    /// The scaled squares of the distances from `a` to at most a chunk of points. Those past the last
    /// point mean nothing.
    #[inline(always)]
    pub(crate) fn squares<const N: usize>(&self, a: usize, first: usize) -> [f64; N] {
        let mut squares = [0.0; N];
        for axis in 0..self.dims {
            let along = &self.coordinates[axis * self.len()..];
            let from = along[a];
            for (square, to) in squares.iter_mut().zip(&along[first..first + N]) {
                *square += (to - from) * (to - from);
            }
        }
        squares
    }

    /// The scaled square of one distance, rounded as in [`squares`](Self::squares).
    #[inline]
    pub(crate) fn square(&self, a: usize, b: usize) -> f64 {
        let sides = (0..self.dims).map(|axis| self.axis(axis)[b] - self.axis(axis)[a]);
        sides.map(|side| side * side).sum()
    }

    /// The scaled squares of the distances from a box to a chunk of points.
    #[inline(always)]
    pub(crate) fn squares_to_box(&self, first: usize, bounds: &[[f64; 2]]) -> [f64; CHUNK] {
        let mut squares = [0.0; CHUNK];
        for (axis, &bounds) in bounds.iter().enumerate() {
            let along = &self.coordinates[axis * self.len() + first..][..CHUNK];
            for (square, &at) in squares.iter_mut().zip(along) {
                *square += gap(bounds, [at; 2]) * gap(bounds, [at; 2]);
            }
        }
        squares
    }

    /// Writes the scaled squares of the distances from `a` to every point.
    pub(crate) fn row(&self, a: usize, row: &mut Vec<f64>) {
        row.clear();
        vectorised(
            #[inline(always)]
            || {
                for first in (0..self.len()).step_by(CHUNK) {
                    row.extend_from_slice(&self.squares::<CHUNK>(a, first));
                }
            },
        );
        row.truncate(self.len());
    }

    /// About what fraction of all pairs have a scaled square of at most `limit`.
    pub(crate) fn fraction_within(&self, limit: f64) -> f64 {
        let (samples, mut row, mut within) = (8, Vec::new(), 0);
        for sample in 0..samples {
            self.row(sample * self.len() / samples, &mut row);
            within += row.iter().filter(|&&square| square <= limit).count();
        }
        within as f64 / (samples * self.len()) as f64
    }

    /// Lowers a scaled square to one at which some point is joined to all, if it finds one. From
    /// there on the complex is a cone, and further edges change nothing.
    pub(crate) fn lower_to_cone(&self, mut limit: f64) -> f64 {
        // Each point's farthest among those tried, which is a lower bound on its eccentricity.
        let (mut eccentricity, mut row) = (vec![0.0; self.len()], Vec::new());
        let mut next = 0;
        for trial in 0..CONE_TRIALS.min(self.len()) {
            self.row(next, &mut row);
            for (eccentricity, &square) in eccentricity.iter_mut().zip(&row) {
                *eccentricity = if square > *eccentricity { square } else { *eccentricity };
            }
            eccentricity[next] = extent(&row)[1];
            limit = limit.min(eccentricity[next]);
            let least = extent(&eccentricity)[0];
            if least >= limit {
                break;
            }
            // A likely apex gives a limit, and the point farthest from it rules out others.
            let (values, wanted) =
                if trial % 2 == 0 { (&row, eccentricity[next]) } else { (&eccentricity, least) };
            next = values.iter().position(|&value| value == wanted).unwrap_or(0);
        }
        limit
    }
}

/// The first of each set of equal rows, in input order, and each row's place among those.
fn distinct_rows(values: &[f64], count: usize, dims: usize) -> (Vec<u32>, Vec<u32>) {
    let row = |index: u32| &values[index as usize * dims..][..dims];
    // Adding 0 turns -0 into 0. Any order that puts equal rows together will do.
    let bits = |index: u32| row(index).iter().map(|value| (value + 0.0).to_bits());
    let hash = |index| {
        let mix = |hash: u64, bits: u64| {
            (hash.rotate_left(23) ^ bits ^ bits >> 32).wrapping_mul(HASH_MULTIPLIER)
        };
        (bits(index).fold(0, mix) >> 11) as f64
    };
    // The sort of edges is the fastest at hand, so each row is sorted as one, with its hash as the length.
    let keyed = |index: usize| Edge { length: hash(index as u32), ends: [index as u32, 0] };
    let mut order = sorted(tabulate(count, keyed));
    let (mut places, mut repeats) = (tabulate(count, |index| index as u32), false);
    for colliding in
        order.chunk_by_mut(|a, b| a.length == b.length).filter(|colliding| colliding.len() > 1)
    {
        colliding.sort_unstable_by(|a, b| {
            bits(a.ends[0]).cmp(bits(b.ends[0])).then(a.ends.cmp(&b.ends))
        });
        for equal in colliding.chunk_by(|a, b| row(a.ends[0]) == row(b.ends[0])) {
            equal.iter().for_each(|keyed| places[keyed.ends[0] as usize] = equal[0].ends[0]);
        }
        repeats = true;
    }
    if !repeats {
        return (tabulate(count, |index| index as u32), places);
    }
    let mut firsts = Vec::with_capacity(count);
    for index in 0..count {
        let first = places[index] as usize;
        places[index] = if first == index { firsts.len() as u32 } else { places[first] };
        firsts.extend((first == index).then_some(index as u32));
    }
    (firsts, places)
}

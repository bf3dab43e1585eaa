//! Sums of a Gaussian kernel over the points in range.
//!
//! A dense spot, such as a fiducial marker, is summed as a whole. With `u` a point of the spot and
//! `v` the query, both in bandwidths from the spot's centre, the kernel is
//! `exp(-v²/2) exp(-u²/2) exp(u·v)`. The series of the last factor turns the sum over `u` into one
//! polynomial in `v` (Yang, Duraiswami, Gumerov and Davis 2003). It is taken until the rest is
//! below rounding.

use fearless_simd::{f64x8, prelude::*};
use persist_topo_kernels::kd_tree::{Bounds, KdTree, MAX_LEAF, Node};
use rayon::prelude::*;

use super::walk::{LANES, Lanes, Leaf, Pass};
use crate::GRAIN;

/// The Gaussian kernel is cut off at this many bandwidths.
pub(crate) const KERNEL_CUTOFF: f64 = 4.0;

/// The farthest that a spot's points lie from its centre, in bandwidths. The terms of a wider
/// spot's series would cancel, and lose digits.
const MAX_SPOT_RADIUS: f64 = 1.0;

/// A kernel costs as much as about twenty terms, so a spot with this many per point still gains.
const MAX_TERMS_PER_POINT: usize = 4;

/// The sum of the kernel over the points in range.
pub(super) struct KernelSum {
    per_bandwidth: f64,
    /// For each node, its series if it is a spot.
    spots: Vec<Option<Box<Spot>>>,
}

impl KernelSum {
    pub(super) fn new<const D: usize>(tree: &KdTree<D>, radius2: f64) -> Self {
        let per_bandwidth = KERNEL_CUTOFF / radius2.sqrt();
        let spot = |node: &Node<D>| Spot::new(node, &tree.points[node.slots()], per_bandwidth);
        let grain = if tree.points.len() < GRAIN { GRAIN } else { 16 };
        let nodes = tree.nodes.par_iter().with_min_len(grain).with_max_len(grain);
        Self { per_bandwidth, spots: nodes.map(spot).collect() }
    }
}

impl Pass for KernelSum {
    type Carry = ();
    type Answer = f64;
    type Extra = ();
    const START: () = ();

    #[inline(always)]
    fn takes_whole(&self, source: usize) -> bool {
        self.spots[source].is_some()
    }

    #[inline(always)]
    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        (): (),
        answers: &mut [f64],
        (): &mut (),
    ) {
        let zero = f64x8::splat(leaf.simd, 0.0);
        let scale = self.per_bandwidth * self.per_bandwidth;
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let (lanes, mut sum) = (leaf.lanes(group), zero);
            for &slot in leaf.candidates {
                let at = &leaf.points[slot as usize];
                let in_range = lanes.in_range(at);
                if in_range.any_true() {
                    sum += in_range.select(kernel(lanes.distance2(at) * scale), zero);
                }
            }
            for spot in leaf.whole.iter().flat_map(|&node| &self.spots[node as usize]) {
                sum += spot.sum(&lanes, self.per_bandwidth);
            }
            answers.copy_from_slice(&sum.as_slice()[..answers.len()]);
        }
    }
}

/// `exp(-square / 2)` for squares up to that of the cutoff: Taylor's series of a sixteenth of the
/// exponent, squared four times.
#[inline(always)]
fn kernel<S: Simd>(square: f64x8<S>) -> f64x8<S> {
    const TERMS: [f64; 16] = {
        let (mut terms, mut power) = ([1.0; 16], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / (-32.0 * power as f64);
            power += 1;
        }
        terms
    };
    // Even and odd powers make two chains of half the length.
    let fourth = square * square;
    let (mut even, mut odd) =
        (f64x8::splat(square.simd, TERMS[14]), f64x8::splat(square.simd, TERMS[15]));
    for pair in (0..7).rev() {
        even = even.mul_add(fourth, TERMS[2 * pair]);
        odd = odd.mul_add(fourth, TERMS[2 * pair + 1]);
    }
    let mut value = odd.mul_add(square, even);
    for _ in 0..4 {
        value = value * value;
    }
    value
}

/// A node's sum as a polynomial. In the plane there are no powers of z.
struct Spot {
    centre: [f64; 3],
    degree: usize,
    /// By rising power of z, then of y, then of x.
    terms: Vec<f64>,
}

impl Spot {
    fn new<const D: usize>(node: &Node<D>, points: &[[f64; D]], scale: f64) -> Option<Box<Self>> {
        let middle = node.bounds.middle();
        let width = node.bounds.farthest2(&Bounds { low: middle, high: middle }).sqrt() * scale;
        if points.len() <= MAX_LEAF || width > MAX_SPOT_RADIUS {
            return None;
        }
        // The first term left out, against the least that `exp(u·v)` can be.
        let product = KERNEL_CUTOFF * width;
        let (mut degree, mut error) = (0, product * product.exp());
        while error > f64::EPSILON {
            degree += 1;
            error *= product / (degree + 1) as f64;
        }
        let count = (1..=D).fold(1, |count, k| count * (degree + k) / k);
        if count > MAX_TERMS_PER_POINT * points.len() {
            return None;
        }
        let centre = std::array::from_fn(|k| middle.get(k).copied().unwrap_or(0.0));
        let mut terms = vec![0.0; count];
        // Each axis's powers of `u`, over their factorials.
        let mut powers = [(); 3].map(|()| vec![1.0; degree + 1]);
        let inverses: Vec<f64> = (1..=degree).map(|power| (power as f64).recip()).collect();
        for at in points {
            let u: [f64; D] = std::array::from_fn(|k| (at[k] - middle[k]) * scale);
            for (power, inverse) in inverses.iter().enumerate() {
                (0..D).for_each(|k| powers[k][power + 1] = powers[k][power] * (u[k] * inverse));
            }
            let weight = (-0.5 * u.iter().map(|u| u * u).sum::<f64>()).exp();
            let mut rest = &mut terms[..];
            for z in 0..=Self::z_degree::<D>(degree) {
                for y in 0..=degree - z {
                    let factor = weight * powers[2][z] * powers[1][y];
                    let row = rest.split_off_mut(..=degree - z - y).expect("terms were counted");
                    row.iter_mut().zip(&powers[0]).for_each(|(term, x)| *term += factor * x);
                }
            }
        }
        Some(Box::new(Self { centre, degree, terms }))
    }

    fn z_degree<const D: usize>(degree: usize) -> usize {
        if D == 3 { degree } else { 0 }
    }

    /// The sum at points that are in range of the whole spot, by Horner's rule on each axis.
    #[inline(always)]
    fn sum<S: Simd, const D: usize>(&self, lanes: &Lanes<S, D>, scale: f64) -> f64x8<S> {
        let zero = f64x8::splat(lanes.axes[0].simd, 0.0);
        let mut v = [zero; 3];
        for ((v, &axis), centre) in v.iter_mut().zip(&lanes.axes).zip(self.centre) {
            *v = (axis - centre) * scale;
        }
        let (mut rest, mut total) = (&self.terms[..], zero);
        for z in (0..Self::z_degree::<D>(self.degree) + 1).rev() {
            let mut plane = zero;
            for y in (0..self.degree - z + 1).rev() {
                let (before, row) = rest.split_at(rest.len() - (self.degree - z - y + 1));
                let mut line = zero;
                for &term in row.iter().rev() {
                    line = line.mul_add(v[0], term);
                }
                (rest, plane) = (before, plane.mul_add(v[1], line));
            }
            total = total.mul_add(v[2], plane);
        }
        total * kernel(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])
    }
}

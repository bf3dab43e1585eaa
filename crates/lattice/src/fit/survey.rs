//! Local estimates of a lattice, from the steps between near wells.

use std::f64::consts::PI;

use persist_topo_core::LatticeKind;
use persist_topo_kernels::quantile;
use rstar::RTree;

use crate::frame::Frame;
use crate::site::{Geometry, squared_gap};

const SAMPLE: usize = 2000;
const NEIGHBOURS: usize = 8;

pub(super) struct Survey {
    /// From each sampled well to its nearest wells.
    steps: Vec<[f64; 2]>,
    /// The median distance to the second-nearest well, which jitter shortens little, and to the
    /// nearest, which holes do not lengthen.
    spacings: [f64; 2],
    /// A well in solid tissue.
    pub(super) seed: [f64; 2],
    /// The size of a bin that holds about 10 points.
    pub(super) bin_size: f64,
}

impl Survey {
    pub(super) fn new(points: &[[f64; 2]]) -> Self {
        let tree = RTree::bulk_load(points.to_vec());
        let near = NEIGHBOURS.min(points.len() - 1);
        // The tree's order is spatial, so the sample is even whatever the order of the input.
        let sample: Vec<_> = tree.iter().step_by(points.len().div_ceil(SAMPLE)).copied().collect();
        let mut steps = Vec::with_capacity(near * sample.len());
        for &from in &sample {
            let others = tree.nearest_neighbor_iter(from).skip(1).take(near);
            steps.extend(others.map(|to| [to[0] - from[0], to[1] - from[1]]));
        }
        let distances = |nth: usize| -> Vec<f64> {
            steps.chunks(near).map(|around| length(around[nth.min(near - 1)])).collect()
        };
        let furthest = distances(NEIGHBOURS);
        let typical = quantile(&mut furthest.clone(), 0.5);
        let middle =
            |i: &usize| (furthest[*i] > typical, squared_gap(sample[*i], [0.0; 2]).to_bits());
        Self {
            spacings: [1, 0].map(|nth| quantile(&mut distances(nth), 0.5)),
            seed: sample[(0..sample.len()).min_by_key(middle).unwrap_or(0)],
            bin_size: typical * (10.0 * PI / (0.866 * near as f64)).sqrt(),
            steps,
        }
    }

    /// Kinds with their axes, likeliest first.
    pub(super) fn guesses(&self) -> impl Iterator<Item = (LatticeKind, Frame)> {
        let [second, first] = self.spacings;
        // Jitter alone leaves the two close; a wide gap means that most wells lack neighbours.
        let spacings = if second > 1.35 * first { [first, second] } else { [second, first] };
        spacings.into_iter().flat_map(move |spacing| {
            let [square, hexagonal] = [LatticeKind::Square, LatticeKind::Hexagonal]
                .map(|kind| (kind, self.orientation(kind, spacing)));
            // One row of wells suits both kinds equally, and is taken as square.
            let hexagonal_first = hexagonal.1.0 > 1.001 * square.1.0;
            let order = if hexagonal_first { [hexagonal, square] } else { [square, hexagonal] };
            order.into_iter().map(move |(kind, (_, angle))| {
                (kind, self.refine(kind, Frame::rotated(spacing, angle)))
            })
        })
    }

    /// How strongly the short steps share the kind's rotational symmetry, and at what angle.
    fn orientation(&self, kind: LatticeKind, spacing: f64) -> (f64, f64) {
        let fold = kind.degree() as f64;
        let short = self.steps.iter().filter(|&&step| length(step) < 1.25 * spacing);
        let (sin, cos) = short
            .map(|step| (fold * step[1].atan2(step[0])).sin_cos())
            .fold((0.0, 0.0), |sum, unit| (sum.0 + unit.0, sum.1 + unit.1));
        (sin.hypot(cos), sin.atan2(cos) / fold)
    }

    /// Fits the axes to the steps that round to a neighbouring site.
    fn refine(&self, kind: LatticeKind, start: Frame) -> Frame {
        (0..4).fold(start, |frame, _| {
            let inverse = frame.inverse();
            let pairs: Vec<_> = (self.steps.iter())
                .map(|&step| (kind.to_plane(kind.nearest(inverse.place(step))), step))
                .filter(|&(ideal, _)| length(ideal) < 1.5)
                .flat_map(|(ideal, step)| [(ideal, step), (ideal.map(|v| -v), step.map(|v| -v))])
                .collect();
            frame.refit(pairs.iter().copied(), 1.0)
        })
    }
}

fn length(step: [f64; 2]) -> f64 {
    squared_gap(step, [0.0; 2]).sqrt()
}

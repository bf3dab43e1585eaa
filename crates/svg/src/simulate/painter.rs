//! The counts of one gene.

use std::f64::consts::TAU;

use ndarray::Array2;
use persist_topo_kernels::Stream;
use persist_topo_lattice::Lattice;
use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson};

use super::pattern::Pattern;

#[derive(Debug, Clone, Copy)]
pub(super) struct Gene {
    pub pattern: Pattern,
    pub means: [f64; 2],
    pub folds: [f64; 2],
}

impl Gene {
    /// The mean, the fold and the negative binomial's size, which are a gene's first draws.
    fn draw_parameters(&self, rng: &mut Stream) -> [f64; 3] {
        [self.means, self.folds, [1.0, 20.0]].map(|range| log_uniform(rng, range))
    }

    /// The most wells that are expected to have a count. Uneven rates only lower their number.
    pub(super) fn expected_entries(&self, wells: usize, rng: &mut Stream) -> f64 {
        let [mean, _, size] = self.draw_parameters(rng);
        // One more stands for a single high well.
        1.0 + wells as f64 * (1.0 - (1.0 + mean / size).powf(-size))
    }
}

pub(super) struct Painter {
    lattice: Lattice,
    /// In spacings.
    points: Vec<[f64; 2]>,
    depths: Vec<f64>,
}

fn log_uniform(rng: &mut Stream, [min, max]: [f64; 2]) -> f64 {
    min * (max / min).powf(rng.random())
}

impl Painter {
    pub(super) fn new(lattice: Lattice, centres: &Array2<f64>, depths: Vec<f64>) -> Self {
        let points =
            centres.rows().into_iter().map(|p| [p[0], p[1]].map(|v| v / lattice.spacing()));
        Self { points: points.collect(), lattice, depths }
    }

    /// The wells that have a count, in order, each with its count.
    pub(super) fn counts(&self, gene: &Gene, rng: &mut Stream) -> Vec<(usize, f64)> {
        let wells = self.points.len();
        let [mean, fold, size] = gene.draw_parameters(rng);
        let mut rates = self.relative_rates(gene.pattern, fold, rng);
        rates.iter_mut().zip(&self.depths).for_each(|(rate, depth)| *rate *= depth);
        let scale = mean * wells as f64 / rates.iter().sum::<f64>();
        let high_well = (gene.pattern == Pattern::OneWell).then(|| rng.random_range(0..wells));
        let Ok(spread) = Gamma::new(size, 1.0 / size) else { return Vec::new() };
        let draw = |(well, rate): (usize, f64)| {
            let expected = match high_well {
                Some(high) if high == well => (mean * wells as f64).max(40.0),
                _ => rate * scale * spread.sample(rng),
            };
            let count = Poisson::new(expected).ok()?.sample(rng);
            (count > 0.0).then_some((well, count))
        };
        rates.into_iter().enumerate().filter_map(draw).collect()
    }

    fn relative_rates(&self, pattern: Pattern, fold: f64, rng: &mut Stream) -> Vec<f64> {
        let wells = self.points.len();
        let share =
            |rng: &mut Stream, range| (rng.random_range::<f64, _>(range) * wells as f64) as usize;
        let mut rates = vec![1.0; wells];
        let mut paint =
            |chosen: Vec<usize>, rate: f64| chosen.into_iter().for_each(|well| rates[well] = rate);
        match pattern {
            Pattern::Noise | Pattern::OneWell => {}
            Pattern::Foci => (0..rng.random_range(3..=8))
                .for_each(|_| paint(self.patch(share(rng, 0.01..0.02), rng), fold)),
            Pattern::SmallFoci => {
                (0..6).for_each(|_| paint(self.patch(rng.random_range(2..=5), rng), fold))
            }
            Pattern::Focus => paint(self.patch(share(rng, 0.03..0.12), rng), fold),
            Pattern::Void => paint(self.patch(share(rng, 0.1..0.3), rng), fold.recip()),
            Pattern::Layer => {
                let (across, middle) = (self.projection(rng), rng.random_range(0..wells));
                paint(
                    self.nearest(share(rng, 0.08..0.25), |well| {
                        (across[well] - across[middle]).abs()
                    }),
                    fold,
                );
            }
            Pattern::OnePiece => {
                let pieces = self.lattice.pieces();
                let chosen = pieces[rng.random_range(0..wells)];
                paint((0..wells).filter(|&well| pieces[well] != chosen).collect(), 0.0);
            }
            Pattern::Gradient => return graded(self.projection(rng), fold),
            Pattern::RandomField => {
                let mut field = vec![0.0; wells];
                for _ in 0..8 {
                    let wavelength = (wells as f64).sqrt() * rng.random_range(0.25..1.0);
                    let phase = rng.random_range(0.0..TAU);
                    for (height, along) in field.iter_mut().zip(self.projection(rng)) {
                        *height += (TAU * along / wavelength + phase).sin();
                    }
                }
                return graded(field, fold);
            }
        }
        rates
    }

    /// Each well's position along a random direction.
    fn projection(&self, rng: &mut Stream) -> Vec<f64> {
        let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
        self.points.iter().map(|[x, y]| x * cos + y * sin).collect()
    }

    /// The `count` wells around a random one.
    fn patch(&self, count: usize, rng: &mut Stream) -> Vec<usize> {
        let [x, y] = self.points[rng.random_range(0..self.points.len())];
        self.nearest(count, |well| {
            (self.points[well][0] - x).powi(2) + (self.points[well][1] - y).powi(2)
        })
    }

    fn nearest(&self, count: usize, distance: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut keyed: Vec<_> =
            (0..self.points.len()).map(|well| (distance(well).to_bits(), well)).collect();
        let count = count.clamp(1, keyed.len() - 1);
        keyed.select_nth_unstable(count).0.iter().map(|&(_, well)| well).collect()
    }
}

/// Rates that rise geometrically from 1 at the lowest height to `fold` at the highest.
fn graded(heights: Vec<f64>, fold: f64) -> Vec<f64> {
    let (low, high) =
        heights.iter().fold((f64::MAX, f64::MIN), |(low, high), &h| (low.min(h), high.max(h)));
    heights.into_iter().map(|height| fold.powf((height - low) / (high - low))).collect()
}

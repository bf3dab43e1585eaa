//! A feature's residuals from the wells' depths.

use std::sync::OnceLock;

use persist_topo_core::FeatureColumn;

use super::kernels::{Background, Contrast, Kernels, MAX_KERNELS, PerKernel};

/// The finest kernels, over which `effect` is averaged.
pub(crate) const EFFECT_KERNELS: usize = 3;
/// The ratios of overdispersion to counting noise, at the median depth, to which features are
/// rounded. All the features of one class weigh the wells alike, so their zeros cost nothing.
pub(super) const DISPERSIONS: [f64; 6] = [0.0, 0.25, 1.0, 4.0, 16.0, 128.0];
/// A feature that varies less than this, relatively, differs from its depths only by rounding.
const MIN_VARIATION: f64 = 1e-6;
/// Wells shallower than this hold too few counts to shape the null distribution.
const EMPTY: f64 = 0.02;
/// Centring gives Q some variance even if one well holds the whole feature.
pub(super) const MIN_DISTINCT: f64 = 0.25;

/// The wells' depths, with a median of 1.
#[derive(Debug)]
pub(super) struct Depths {
    pub(super) values: Vec<f64>,
    /// What they were divided by.
    pub(super) median: f64,
    /// The number that are above 0, their sum, and the sum of their squares.
    powers: [f64; 3],
    is_even: bool,
    /// A count is a more extreme residual in a shallow well, and shallow wells lie together. This is
    /// by how much that raises the product of neighbours' skewnesses.
    pub(super) clustering: f64,
    weights: [OnceLock<Background>; DISPERSIONS.len()],
    smoothed: OnceLock<(Background, PerKernel)>,
}

impl Depths {
    pub(super) fn new(mut values: Vec<f64>, kernels: &Kernels) -> Self {
        let mut positive: Vec<f64> = values.iter().copied().filter(|&depth| depth > 0.0).collect();
        let median = persist_topo_kernels::median(&mut positive).max(f64::MIN_POSITIVE);
        values.iter_mut().for_each(|depth| *depth /= median);
        let sum = |power: i32| values.iter().map(|depth| depth.powi(power)).sum();
        Self {
            powers: [positive.len() as f64, sum(1), sum(2)],
            is_even: values.iter().all(|&depth| depth == 1.0),
            clustering: clustering(&values, kernels),
            values,
            median,
            weights: Default::default(),
            smoothed: OnceLock::new(),
        }
    }

    pub(super) fn squares(&self) -> f64 {
        self.powers[2]
    }

    pub(super) fn sum(&self) -> f64 {
        self.powers[1]
    }

    /// The depths themselves as a background, and dᵀAd for each kernel.
    pub(super) fn smoothed(&self, kernels: &Kernels) -> &(Background, PerKernel) {
        self.smoothed.get_or_init(|| {
            let background = self.background(kernels, |depth| depth);
            let alone = Contrast { wells: &[], values: &[], background: &background, level: 1.0 };
            let forms = kernels.forms(alone, MAX_KERNELS, &mut kernels.pyramid());
            (background, forms)
        })
    }

    pub(super) fn weights(&self, kernels: &Kernels, class: usize) -> &Background {
        self.weights[class].get_or_init(|| self.background(kernels, |depth| weight(depth, class)))
    }

    fn background(&self, kernels: &Kernels, value: impl Fn(f64) -> f64) -> Background {
        kernels
            .background(&self.values.iter().map(|&depth| value(depth) as f32).collect::<Vec<_>>())
    }
}

fn clustering(depths: &[f64], kernels: &Kernels) -> f64 {
    let skewness = |&depth: &f64| (depth + EMPTY).sqrt().recip() as f32;
    let skewness: Vec<f32> = depths.iter().map(skewness).collect();
    let (mut products, mut pairs, mut sum) = (0.0, 0.0, 0.0);
    for (well, &own) in skewness.iter().enumerate() {
        let row = kernels.neighbours(well);
        products += f64::from(own * row.sum(&skewness));
        pairs += f64::from(row.weights.iter().sum::<f32>());
        sum += f64::from(own);
    }
    (products / pairs / (sum / depths.len() as f64).powi(2)).max(1.0)
}

/// The reciprocal of the standard deviation of a well's rate, up to a factor.
#[inline]
fn weight(depth: f64, class: usize) -> f64 {
    (depth / (1.0 + DISPERSIONS[class] * depth)).sqrt()
}

/// A feature's rates where it is not 0, and scratch space for its residuals.
#[derive(Debug, Default)]
pub(super) struct Rates {
    /// Each value over its well's depth, as a multiple of the feature's overall rate.
    pub(super) rates: Vec<f64>,
    /// The depths, then their weights.
    pub(super) weights: Vec<f64>,
    pub(super) class: usize,
    /// The overall rate, in the unit of the values.
    overall: f64,
    sparse: Vec<f32>,
}

/// r = w (v - c), with c such that r sums to 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Residuals<'a> {
    pub(super) contrast: Contrast<'a>,
    /// c.
    pub(super) centre: f64,
    pub(super) mean_square: f64,
    pub(super) shape: Shape,
}

/// What the null distribution of Q needs to know about the residuals.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    /// The mean product of the skewnesses of two nearby wells.
    pub(super) skewness2: f64,
    /// The share of the products of squared residuals that are of two different wells.
    pub(super) distinct: f64,
}

impl Rates {
    /// `quantum` is the value of one count. `own_share` of each value is added to its well's depth:
    /// a count is binomial given a depth that includes it, while a ratio to any other is biased
    /// in shallow wells.
    pub(super) fn load(
        &mut self,
        column: &FeatureColumn,
        depths: &Depths,
        own_share: f64,
        quantum: f64,
    ) {
        let total: f64 = column.values.iter().sum();
        let own = own_share / depths.median;
        let [mut wells, sum, mut squares] = depths.powers;
        let sum = sum + own * total;
        self.overall = total / sum;
        let per_rate = sum / total;
        // The squared deviations from the depths, summed as they are and each over its depth.
        let (mut deviations, mut pearson) = (0.0, -sum);
        self.rates.clear();
        self.weights.clear();
        // Gathered first, so that the loads overlap.
        self.weights.extend(column.wells.iter().map(|&well| depths.values[well as usize]));
        for (weight, &value) in self.weights.iter_mut().zip(&column.values) {
            let (others, scaled) = (*weight, value * per_rate);
            let depth = others + own * value;
            let rate = scaled / depth;
            wells += f64::from(u8::from(others == 0.0));
            squares += depth * depth - others * others;
            deviations += scaled * (scaled - 2.0 * depth);
            pearson += scaled * rate;
            self.rates.push(rate);
            *weight = depth;
        }
        deviations += squares;

        // The variance is fitted as linear * depth + quadratic * depth². The linear part is at least
        // that of counting, and larger in bins, whose cells differ independently.
        let determinant = wells * squares - sum * sum;
        let fitted = (pearson * squares - deviations * sum) / determinant;
        let fitted = if determinant > 1e-3 * sum * sum { fitted } else { 0.0 };
        let linear = fitted.max(quantum * per_rate);
        let dispersion = (deviations / linear - sum) / squares;
        let is_below =
            |pair: &&[f64]| dispersion > 0.1 && dispersion * dispersion > pair[0] * pair[1];
        self.class =
            if depths.is_even { 0 } else { DISPERSIONS.windows(2).filter(is_below).count() };
        self.weights.iter_mut().for_each(|depth| *depth = weight(*depth, self.class));
    }

    /// Replaces each rate v by ln(1 + v), on a scale where v is 1 at the overall rate or at one
    /// count, whichever is higher.
    pub(super) fn take_logarithms(&mut self, quantum: f64) {
        let scale = (self.overall / quantum).min(1.0);
        self.rates.iter_mut().for_each(|rate| *rate = (1.0 + *rate * scale).ln());
    }

    /// None for a feature that does not vary.
    pub(super) fn residuals<'a>(
        &'a mut self,
        wells: &'a [u32],
        depths: &'a Depths,
        kernels: &Kernels,
    ) -> Option<Residuals<'a>> {
        if wells.is_empty() {
            return None;
        }
        let background = depths.weights(kernels, self.class);
        let entries = || {
            let shared = wells.iter().map(|&well| f64::from(background.wells[well as usize][0]));
            self.rates
                .iter()
                .zip(&self.weights)
                .zip(shared)
                .map(|((&v, &w), shared)| (v, w, shared))
        };
        let (mut weighted, mut weights, mut zeros) = (0.0, 0.0, background.powers);
        for (rate, weight, shared) in entries() {
            weighted += weight * rate;
            weights += weight;
            zeros = [
                zeros[0] - shared,
                zeros[1] - shared * shared,
                zeros[2] - shared * shared * shared,
            ];
        }
        // With no zeros the residuals are stored whole, which keeps a small variation exact.
        let is_dense = wells.len() == depths.values.len();
        let zeros = if is_dense { [0.0; 3] } else { zeros };
        let centre = weighted / (weights + zeros[0]);
        let level = if is_dense { 0.0 } else { centre };
        let (mut squares, mut cubes) = (centre.powi(2) * zeros[1], -centre.powi(3) * zeros[2]);
        let mut fourths = 0.0;
        self.sparse.clear();
        self.sparse.extend(entries().map(|(rate, weight, shared)| {
            let residual = weight * (rate - centre);
            squares += residual * residual;
            cubes += residual * residual * residual;
            fourths += (residual * residual).powi(2);
            (residual + level * shared) as f32
        }));
        let count = depths.values.len() as f64;
        let mean_square = squares / count;
        (squares > (MIN_VARIATION * centre).powi(2) * background.powers[1]).then(|| Residuals {
            contrast: Contrast { wells, values: &self.sparse, background, level },
            centre,
            mean_square,
            shape: Shape {
                skewness2: depths.clustering * (cubes / count).powi(2) / mean_square.powi(3),
                distinct: (1.0 - fourths / (squares * squares)).max(MIN_DISTINCT),
            },
        })
    }
}

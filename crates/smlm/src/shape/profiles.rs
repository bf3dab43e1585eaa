//! The likelihood ratio of hollow against filled radial profiles.

use std::sync::LazyLock;

use statrs::function::erf::erf;

/// Distances are counted in this many bins, out to this many fitted radii. Points beyond are strays.
const BINS: usize = 36;
const EXTENT: f64 = 3.0;
/// A wall's standard deviation over its radius. With the last, the centre is 0.6 as dense as the wall.
const WALL_WIDTHS: [f64; 9] = [0.08, 0.12, 0.17, 0.23, 0.29, 0.36, 0.44, 0.54, 0.65];
/// The blur of a filled body's edge over its radius. The last gives a Gaussian.
const EDGE_WIDTHS: [f64; 7] = [0.06, 0.12, 0.2, 0.28, 0.38, 0.55, 3.0];
/// The share of points that are spread evenly over the whole extent.
const STRAY_SHARES: [f64; 3] = [0.01, 0.08, 0.25];
/// A profile's mean distance is the fitted radius times each of these powers of the step.
const SCALE_STEP: f64 = 1.045;
const SCALE_POWERS: std::ops::RangeInclusive<i32> = -5..=6;

static PLANAR: LazyLock<Profiles> = LazyLock::new(|| Profiles::new(2));
static SPATIAL: LazyLock<Profiles> = LazyLock::new(|| Profiles::new(3));

/// The distributions of distance from the centre that a cluster is compared with.
pub(super) struct Profiles {
    /// For each bin, the logarithm of its probability under each profile, the hollow ones first.
    log_shares: [Vec<f32>; BINS],
    hollow: usize,
}

impl Profiles {
    pub(super) fn of(dims: usize) -> &'static Self {
        if dims == 2 { &PLANAR } else { &SPATIAL }
    }

    fn new(dims: i32) -> Self {
        let mut profiles = Self { log_shares: [const { Vec::new() }; BINS], hollow: 0 };
        for width in WALL_WIDTHS {
            let wall = |offset: f64| (-0.5 * (offset / width).powi(2)).exp();
            profiles.add(dims, 1.0 + width, |r| wall(r - 1.0) + wall(r + 1.0));
        }
        profiles.hollow = profiles.log_shares[0].len();
        for width in EDGE_WIDTHS {
            let edge = |offset: f64| erf(offset / (width * std::f64::consts::SQRT_2));
            profiles.add(dims, 1.0 + width, |r| (edge(r + 1.0) - edge(r - 1.0)).max(0.0));
        }
        profiles
    }

    /// Adds a density at each scale and share of strays. It must vanish by [`EXTENT`] times `size`.
    fn add(&mut self, dims: i32, size: f64, density: impl Fn(f64) -> f64) {
        let even = shares(dims, |_| 1.0);
        let coarse = shares(dims, |r| density(r * size));
        let mean: f64 = (0..BINS).map(|bin| coarse[bin] * middle(bin) * size).sum();
        for power in SCALE_POWERS {
            let body = shares(dims, |r| density(r * mean / SCALE_STEP.powi(power)));
            for strays in STRAY_SHARES {
                for (bin, logs) in self.log_shares.iter_mut().enumerate() {
                    logs.push(((1.0 - strays) * body[bin] + strays * even[bin]).ln() as f32);
                }
            }
        }
    }

    /// The log-likelihood of the best hollow profile less that of the best filled one, for distances
    /// in fitted radii.
    pub(super) fn log_ratio(&self, distances: impl Iterator<Item = f64>) -> f64 {
        let mut counts = [0u32; BINS];
        for distance in distances.filter(|&distance| distance < EXTENT) {
            counts[((distance * (BINS as f64 / EXTENT)) as usize).min(BINS - 1)] += 1;
        }
        let mut sums = vec![0.0; self.log_shares[0].len()];
        for (&count, logs) in counts.iter().zip(&self.log_shares).filter(|bin| *bin.0 > 0) {
            sums.iter_mut().zip(logs).for_each(|(sum, log)| *sum += count as f32 * log);
        }
        let best = |sums: &[f32]| f64::from(sums.iter().copied().fold(f32::MIN, f32::max));
        best(&sums[..self.hollow]) - best(&sums[self.hollow..])
    }
}

fn middle(bin: usize) -> f64 {
    (bin as f64 + 0.5) * EXTENT / BINS as f64
}

/// The share of a radial density that falls in each bin.
fn shares(dims: i32, density: impl Fn(f64) -> f64) -> [f64; BINS] {
    let mass = std::array::from_fn(|bin| density(middle(bin)) * middle(bin).powi(dims - 1));
    let total: f64 = mass.iter().sum();
    mass.map(|mass| mass / total)
}

//! How detections are spread along z, which a focal plane makes uneven all over a field.

use std::array::from_fn;

use persist_topo_kernels::kd_tree::Bounds;

/// The layers of the histogram, and those of a ball that are looked up in it.
const LAYERS: usize = 64;
const BALL_LAYERS: usize = 8;

/// The density along z, over its mean in a box. In 2D it is 1.
pub(super) struct Depth<const D: usize> {
    low: f64,
    high: f64,
    layers: [f64; LAYERS],
}

impl<const D: usize> Depth<D> {
    /// A kernel estimate from the weighted points within the box's range of z.
    pub(super) fn new(
        points: &[[f64; D]],
        weight: impl Fn(usize) -> f64,
        bounds: &Bounds<D>,
    ) -> Self {
        let even = Self { low: bounds.low[D - 1], high: bounds.high[D - 1], layers: [1.0; LAYERS] };
        if D == 2 {
            return even;
        }
        // One detection is spread over all the layers, so that none is empty.
        let mut counts = [1.0 / LAYERS as f64; LAYERS];
        for (slot, at) in points.iter().enumerate() {
            if (even.low..=even.high).contains(&at[D - 1]) {
                counts[even.layer(at[D - 1])] += weight(slot);
            }
        }
        let total: f64 = counts.iter().sum();
        // Silverman's rule, with the spread of the Gaussian whose points are as crowded as these.
        let spread = 0.28 * total * total / counts.iter().map(|count| count * count).sum::<f64>();
        let bandwidth = spread * total.powf(-0.2);
        let smooth = |layer: usize| {
            let kernel = |other| (-0.5 * (layer.abs_diff(other) as f64 / bandwidth).powi(2)).exp();
            weighted_mean((0..LAYERS).map(|other| (counts[other], kernel(other))))
        };
        Self { layers: from_fn(|layer| smooth(layer) * LAYERS as f64 / total), ..even }
    }

    fn layer(&self, z: f64) -> usize {
        (((z - self.low) / (self.high - self.low) * LAYERS as f64) as usize).min(LAYERS - 1)
    }

    pub(super) fn at(&self, point: &[f64; D]) -> f64 {
        if D == 2 { 1.0 } else { self.layers[self.layer(point[D - 1])] }
    }

    /// The mean over the part of a ball that is in the box.
    pub(super) fn in_ball(&self, centre: &[f64; D], radius: f64) -> f64 {
        if D == 2 {
            return 1.0;
        }
        let z = centre[D - 1].clamp(self.low, self.high);
        let (from, to) = ((self.low - z).max(-radius), (self.high - z).min(radius));
        weighted_mean((0..BALL_LAYERS).map(|step| {
            let offset = from + (to - from) * (step as f64 + 0.5) / BALL_LAYERS as f64;
            (self.layers[self.layer(z + offset)], 1.0 - (offset / radius).powi(2))
        }))
    }
}

fn weighted_mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, weight) =
        values.fold((0.0, 0.0), |sums, (value, weight)| (sums.0 + value * weight, sums.1 + weight));
    sum / weight
}

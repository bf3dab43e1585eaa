//! Features' smoothed patterns as vectors, whose products are their correlations.

use ndarray::{Array2, ArrayView1};
use persist_topo_core::{Error as Input, Features, MeanSd, Tracker};

use super::model::Model;
use super::moments::GridKernel;
use super::tester::Tester;
use crate::Error;
use crate::parallel::map_features;

/// Patterns are taken on the finest grid with no more nodes than this, which bounds their memory.
const MAX_NODES: usize = 4096;
/// A weaker pattern is corrected only this far, since the correction would mostly be noise.
const MIN_RELIABILITY: f64 = 0.1;

/// Noise makes a weak feature look unlike any other. So each row is divided by the length of its
/// pattern alone, which Q measures, and not by its whole length.
#[derive(Debug)]
pub(crate) struct Patterns<'a> {
    model: &'a Model,
    kernel: &'a GridKernel,
    /// Features × nodes.
    pub(crate) rows: Array2<f32>,
    /// The share of each row's squared length that is pattern.
    pub(crate) reliability: Vec<f64>,
}

impl<'a> Patterns<'a> {
    pub(crate) fn new(
        model: &'a Model,
        values: &impl Features,
        features: &[usize],
        tracker: &Tracker<'_>,
    ) -> Result<Self, Error> {
        model.check_rows(values)?;
        features.iter().try_for_each(|&at| Input::check_index("feature", at, values.features()))?;
        let grids = &model.kernels.grids;
        let grid =
            grids.iter().position(|g| g.grid.nodes() <= MAX_NODES).unwrap_or(grids.len() - 1);
        let kernel = &grids[grid];
        let roots: Vec<f32> = kernel.scales.iter().map(|scale| scale.sqrt()).collect();
        let found = map_features(
            features.len(),
            || Tester::new(model),
            |tester, at| {
                tester.read(values, features[at])?;
                tracker.advance(1)?;
                let Some((nodes, form)) = tester.smoothed_logarithms(grid) else {
                    return Ok((vec![0.0; roots.len()], 0.0));
                };
                let row = nodes.iter().zip(&roots).map(|(node, root)| node * root);
                let whole =
                    row.clone().map(|value| f64::from(value * value)).sum::<f64>().max(1e-30);
                let scale = form.max(MIN_RELIABILITY * whole).sqrt().recip() as f32;
                Ok((row.map(|value| value * scale).collect(), form / whole))
            },
        )?;
        let rows =
            Array2::from_shape_fn((found.len(), roots.len()), |(row, node)| found[row].0[node]);
        Ok(Self {
            model,
            kernel,
            rows,
            reliability: found.iter().map(|(_, share)| *share).collect(),
        })
    }

    /// A sum of rows at these input rows, with mean 0 and standard deviation 1 over the wells.
    pub(crate) fn at_rows(&self, sum: ArrayView1<'_, f32>, rows: &[usize]) -> Vec<f64> {
        let means =
            sum.iter().zip(&self.kernel.scales).map(|(v, scale)| f64::from(v * scale.sqrt()));
        let means: Vec<f64> = means.collect();
        let mut pattern = self.kernel.grid.interpolate(&self.model.kernels.points, &means);
        if let Some(MeanSd { mean, sd: Some(sd), .. }) = MeanSd::of(pattern.iter().copied()) {
            pattern
                .iter_mut()
                .for_each(|value| *value = (*value - mean) / sd.max(f64::MIN_POSITIVE));
        }
        self.model.at_rows(&pattern, rows)
    }
}

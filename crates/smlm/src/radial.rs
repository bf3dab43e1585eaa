//! Average distributions of distance from the centre.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use persist_topo_core::Detections;
use persist_topo_kernels::quantile;
use rayon::prelude::*;

use crate::cloud::{Cloud, dot, minus, position};
use crate::{
    Basis, Clusters, Configuration, Error, Input, RingFit, ShapeCall, ShapeCalls, ShapeKind,
    Topology,
};

/// The maximum number of bins in one profile.
const MAX_BINS: usize = 10_000;

/// For each key, each of its clusters' distances.
type Grouped<K> = BTreeMap<K, Vec<Vec<f64>>>;

/// Averages the radial distribution of the clusters that share a configuration or a shape.
///
/// ```
/// use persist_topo::smlm::{Clusterer, Consensus, Pattern, Radial, Simulation};
///
/// let rings = Simulation::grid(Pattern::RING, 16, 2)?.run()?.detections;
/// let clusters = Clusterer::tomato(40.0, 15.0).run(&rings)?.clusters;
/// let topology = Consensus::new(15.0).replicates(20).run(&rings, &clusters)?;
/// let profiles = Radial::default().bin_width(10.0).run(&rings, &clusters, &topology)?;
/// let one_hole = profiles.iter().find(|profile| profile.configuration.holes == 1).unwrap();
/// assert!((one_hole.share_peak() - 60.0).abs() <= 5.0);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Radial {
    bin_width: Option<f64>,
    basis: Option<Basis>,
    min_agreement: Option<f64>,
}

/// The mean radial distribution of the clusters with one configuration. Each counts equally.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RadialProfile {
    /// The clusters' configuration.
    pub configuration: Configuration,
    /// How many clusters were averaged.
    pub clusters: usize,
    /// The width of a bin. The first starts at 0.
    pub bin_width: f64,
    /// The mean share of a cluster's detections in each bin. The shares sum to 1.
    pub share: Vec<f64>,
    /// The mean number of a cluster's detections per area, or volume, of each bin's shell.
    pub density: Vec<f64>,
}

/// The mean radial distribution of the clusters of one shape.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ShapeProfile {
    /// The clusters' shape.
    pub kind: ShapeKind,
    /// 2 if the density is per area, as a ring's always is, and 3 if it is per volume.
    pub dims: usize,
    /// The distribution. Its configuration is that of the ideal shape, such as one hole for a ring.
    pub profile: RadialProfile,
}

impl RadialProfile {
    /// The middle of each bin.
    pub fn radii(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        (0..self.share.len()).map(|bin| (bin as f64 + 0.5) * self.bin_width)
    }

    /// The middle of the bin with the greatest share.
    pub fn share_peak(&self) -> f64 {
        self.peak(&self.share)
    }

    /// The middle of the bin with the greatest density.
    pub fn density_peak(&self) -> f64 {
        self.peak(&self.density)
    }

    fn peak(&self, values: &[f64]) -> f64 {
        let highest = self.radii().zip(values).min_by(|a, b| b.1.total_cmp(a.1));
        highest.map_or(0.0, |(radius, _)| radius)
    }
}

impl Radial {
    /// Sets the bins' width. The default is a round number near a twentieth of the median radius.
    pub fn bin_width(self, width: f64) -> Self {
        Self { bin_width: Some(width), ..self }
    }

    /// Sets which configuration sorts the clusters. The default is the confident consensus, or the
    /// full diagram if there were no replicates.
    pub fn basis(self, basis: Basis) -> Self {
        Self { basis: Some(basis), ..self }
    }

    /// Takes the clusters whose agreement is above this, in place of the confident ones.
    pub fn min_agreement(self, agreement: f64) -> Self {
        Self { min_agreement: Some(agreement), ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters()?;
        Ok(self)
    }

    fn check_parameters(&self) -> Result<(), Input> {
        self.bin_width.map_or(Ok(()), |width| Input::check_positive("the bin width", width))?;
        let min = self.min_agreement.unwrap_or(0.0);
        Input::check("the minimum agreement", min, (0.0..1.0).contains(&min), "from 0 to below 1")
    }

    /// One profile for each configuration that occurs, smallest first, all with one bin width.
    ///
    /// # Errors
    /// If a parameter is out of range, the topology is of other clusters, or a profile would have
    /// over 10,000 bins.
    pub fn run(
        &self,
        detections: &Detections,
        clusters: &Clusters,
        topology: &Topology,
    ) -> Result<Vec<RadialProfile>, Error> {
        self.check_parameters()?;
        clusters.check(detections)?;
        Input::check_shape("cluster shapes", clusters.len(), topology.shapes.len())?;
        let chosen = self.chosen(topology);
        let of_cluster = |cloud: &mut Cloud, (index, configuration): (usize, Option<_>)| {
            let configuration = configuration?;
            cloud.load(&detections.coordinates, clusters.members(index));
            Some((configuration, cloud.radii().collect()))
        };
        let (radii, width) = self.group(chosen, of_cluster)?;
        let dims = detections.dims() as i32;
        Ok(radii.into_iter().map(|(kind, radii)| average(kind, &radii, width, dims)).collect())
    }

    /// One profile each for the rings, the shells and the filled clusters, if there are any. Distances
    /// are from the fitted centre, for a ring in its own plane, and for a filled cluster from the centroid.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_by_shape(
        &self,
        detections: &Detections,
        clusters: &Clusters,
        shapes: &ShapeCalls,
    ) -> Result<Vec<ShapeProfile>, Error> {
        self.check_parameters()?;
        clusters.check(detections)?;
        Input::check_shape("cluster shapes", clusters.len(), shapes.calls.len())?;
        let of_cluster = |cloud: &mut Cloud, (index, call): (usize, &ShapeCall)| {
            let (coordinates, rows) = (&detections.coordinates, clusters.members(index));
            let radii = match (call.kind, &call.fit) {
                (ShapeKind::Unclear, _) => return None,
                (_, Some(fit)) => {
                    rows.iter().map(|&row| from_centre(fit, position(coordinates, row))).collect()
                }
                (_, None) => {
                    cloud.load(coordinates, rows);
                    cloud.radii().collect()
                }
            };
            Some((call.kind, radii))
        };
        let (radii, width) = self.group(shapes.calls.iter().collect(), of_cluster)?;
        let profile = |(kind, radii): (ShapeKind, Vec<_>)| {
            let [holes, voids] =
                [ShapeKind::Ring, ShapeKind::Shell].map(|of| usize::from(kind == of));
            let dims = if kind == ShapeKind::Ring { 2 } else { detections.dims() };
            ShapeProfile {
                kind,
                dims,
                profile: average(Configuration { holes, voids }, &radii, width, dims as i32),
            }
        };
        Ok(radii.into_iter().map(profile).collect())
    }

    /// Sorts each cluster's distances under its key, and chooses one bin width for all.
    fn group<T: Send, K: Ord + Send>(
        &self,
        clusters: Vec<T>,
        of_cluster: impl Fn(&mut Cloud, (usize, T)) -> Option<(K, Vec<f64>)> + Send + Sync,
    ) -> Result<(Grouped<K>, f64), Input> {
        let each = clusters.into_par_iter().enumerate().with_min_len(64);
        let each: Vec<_> = each.map_init(Cloud::default, of_cluster).collect();
        let mut radii = Grouped::new();
        for (key, own) in each.into_iter().flatten() {
            radii.entry(key).or_default().push(own);
        }
        let mut all: Vec<f64> = radii.values().flatten().flatten().copied().collect();
        let farthest = all.iter().copied().fold(0.0, f64::max);
        let width = self.bin_width.unwrap_or_else(|| default_width(&mut all, farthest));
        Input::check_positive("the bin width", width)?;
        Input::check_limit("radial bins", (farthest / width) as usize, MAX_BINS)?;
        Ok((radii, width))
    }

    fn chosen(&self, topology: &Topology) -> Vec<Option<Configuration>> {
        let Some(min) = self.min_agreement else {
            let default = if topology.replicates > 0 { Basis::Confident } else { Basis::Full };
            return topology.configurations(self.basis.unwrap_or(default)).collect();
        };
        let basis = self.basis.filter(|&basis| basis == Basis::Full).unwrap_or(Basis::Consensus);
        let shapes = topology.shapes.iter().map(|shape| shape.as_ref().ok());
        let agreed = shapes.map(|s| s.filter(|s| s.consensus.is_some_and(|v| v.agreement > min)));
        agreed.map(|shape| shape?.configuration(basis)).collect()
    }
}

/// The distance from a sphere's centre, or from a circle's axis.
fn from_centre(fit: &RingFit, point: [f64; 3]) -> f64 {
    // In radii, so that no square overflows.
    let offset = minus(point, fit.centre).map(|v| v / fit.radius);
    let axial = fit.normal.map_or(0.0, |normal| dot(normal, offset));
    (dot(offset, offset) - axial * axial).max(0.0).sqrt() * fit.radius
}

/// 1, 2 or 5 times a power of ten, and wide enough that the farthest point needs few bins.
fn default_width(radii: &mut [f64], farthest: f64) -> f64 {
    if farthest == 0.0 {
        return 1.0;
    }
    let median = quantile(radii, 0.5);
    let wanted = (median / 15.0).max(farthest / 1000.0);
    let decade = 10f64.powf(wanted.log10().floor());
    [5.0, 2.0].into_iter().map(|step| step * decade).find(|&w| w <= wanted).unwrap_or(decade)
}

fn average(
    configuration: Configuration,
    radii: &[Vec<f64>],
    width: f64,
    dims: i32,
) -> RadialProfile {
    let bin = |radius: &f64| (radius / width) as usize;
    let bins = radii.iter().flatten().map(bin).max().map_or(0, |last| last + 1);
    let (mut share, mut density) = (vec![0.0; bins], vec![0.0; bins]);
    let each = (radii.len() as f64).recip();
    for cluster in radii {
        for bin in cluster.iter().map(bin) {
            share[bin] += each / cluster.len() as f64;
            density[bin] += each;
        }
    }
    let ball =
        |bins: usize| if dims == 2 { PI } else { PI / 0.75 } * (bins as f64 * width).powi(dims);
    density.iter_mut().enumerate().for_each(|(bin, count)| *count /= ball(bin + 1) - ball(bin));
    RadialProfile { configuration, clusters: radii.len(), bin_width: width, share, density }
}

//! Sizes and shapes of clusters.

use std::ops::RangeInclusive;

use persist_topo_core::{Detections, MeanSd, Parameters};
use rayon::prelude::*;

use crate::cloud::{Cloud, minus};
use crate::hull::{Solid, planar_area};
use crate::{Clusters, Error, Input};

/// One cluster's measurements. In two dimensions, the z entries are 0.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ClusterStats {
    /// The number of detections.
    pub detections: usize,
    /// Their mean position.
    pub centroid: [f64; 3],
    /// Their sample standard deviation along each axis; none for one detection.
    pub sd: Option<[f64; 3]>,
    /// Their root mean square distance from the centroid.
    pub radius_of_gyration: f64,
    /// The convex hull's area, or in three dimensions its surface area.
    pub area: f64,
    /// The convex hull's volume, in three dimensions.
    pub volume: Option<f64>,
    /// Detections per area, or in three dimensions per volume; none if that is 0.
    pub density: Option<f64>,
    /// The mean and standard deviation of the frames, if the detections have them.
    pub frame: Option<MeanSd>,
    /// Whether it is a fiducial marker: seen once in most frames, for far longer than a molecule
    /// blinks. Only an [`Analysis`](crate::Analysis) sets this.
    #[cfg_attr(feature = "serde", serde(default))]
    pub fiducial: bool,
    /// Whether it touches the edge of the region, or without one that of the detections' bounding
    /// box. Only an [`Analysis`](crate::Analysis) sets this.
    #[cfg_attr(feature = "serde", serde(default))]
    pub on_edge: bool,
}

/// Measures each cluster, in parallel.
///
/// A cluster that is collinear, or flat in three dimensions, to within the rounding of its
/// coordinates has size 0 and no density.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::Detections;
/// use persist_topo::smlm::{Clusterer, measure};
///
/// let detections = Detections::new(array![[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]].view())?;
/// let clusters = Clusterer::Components { radius: 2.0 }.run(&detections)?.clusters;
/// let square = measure(&detections, &clusters)?[0];
/// assert_eq!((square.area, square.density), (4.0, Some(1.25)));
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
///
/// # Errors
/// If the clusters are of other detections, or a size is outside the range of floating point.
pub fn measure(detections: &Detections, clusters: &Clusters) -> Result<Vec<ClusterStats>, Error> {
    clusters.check(detections)?;
    let of =
        |(cloud, solid): &mut _, index| stats(detections, clusters.members(index), cloud, solid);
    let indices = (0..clusters.len()).into_par_iter().with_min_len(4).with_max_len(256);
    let all: Vec<ClusterStats> = indices.map_init(Default::default, of).collect();
    // A size that overflows gives a density of 0, and one that underflows gives infinity.
    let in_range = |stats: &ClusterStats| {
        stats.radius_of_gyration.is_finite() && stats.density.is_none_or(f64::is_normal)
    };
    match all.iter().position(|stats| !in_range(stats)) {
        Some(index) => Err(Error::Range { cluster: clusters.name(index) }),
        None => Ok(all),
    }
}

fn stats(
    detections: &Detections,
    rows: &[u32],
    cloud: &mut Cloud,
    solid: &mut Solid,
) -> ClusterStats {
    cloud.load(&detections.coordinates, rows);
    let (count, unit, mean) = (rows.len() as f64, cloud.unit, cloud.mean());
    let squares = cloud.points.iter().fold([0.0; 3], |sums, &point| {
        let offset = minus(point, mean);
        [0, 1, 2].map(|k| sums[k] + offset[k] * offset[k])
    });
    let solid_wanted = detections.dims() == 3;
    // The hull's size, and one that is about its size over its thickness.
    let (size, boundary) = match solid_wanted {
        _ if unit.is_infinite() => (0.0, 0.0),
        true => {
            let (area, volume) = solid.measure(&mut cloud.points);
            (volume, area)
        }
        false => (planar_area(&mut cloud.points), 4.0),
    };
    let magnitude = cloud.origin.iter().fold(2.0, |max: f64, v| max.max(v.abs() / unit));
    let is_flat = size <= 2.0 * f64::EPSILON * magnitude * boundary;
    let (size, boundary) = if is_flat { (0.0, 0.0) } else { (size, boundary) };
    let volume = solid_wanted.then_some(size * unit * unit * unit);
    let area = if solid_wanted { boundary } else { size } * unit * unit;
    let frames = |frame: &Vec<i64>| MeanSd::of(rows.iter().map(|&row| frame[row as usize] as f64));
    ClusterStats {
        detections: rows.len(),
        centroid: [0, 1, 2].map(|k| cloud.origin[k] + mean[k] * unit),
        sd: (rows.len() > 1).then(|| squares.map(|sum| (sum / (count - 1.0)).sqrt() * unit)),
        radius_of_gyration: (squares.iter().sum::<f64>() / count).sqrt() * unit,
        area,
        volume,
        fiducial: false,
        on_edge: false,
        density: (!is_flat).then(|| count / volume.unwrap_or(area)),
        frame: detections.frame.as_ref().and_then(frames),
    }
}

/// Which clusters to keep, by their measurements. The default keeps all.
///
/// ```
/// use persist_topo::smlm::{Analysis, Clusterer, Scenario, SizeFilter};
///
/// let field = Scenario::MixedSeparated.simulation(2)?.run()?;
/// let small = SizeFilter::default().detections(50..=usize::MAX).area(0.0..=1e6);
/// let result = Analysis::new(Clusterer::tomato(30.0, 2.0)).sizes(small).run(field.detections)?;
/// assert_eq!(result.stats.len(), 4);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct SizeFilter {
    detections: Option<RangeInclusive<usize>>,
    area: Option<RangeInclusive<f64>>,
    volume: Option<RangeInclusive<f64>>,
}

impl SizeFilter {
    /// Keeps clusters with this many detections.
    pub fn detections(self, range: RangeInclusive<usize>) -> Self {
        Self { detections: Some(range), ..self }
    }

    /// Keeps clusters with this area.
    pub fn area(self, range: RangeInclusive<f64>) -> Self {
        Self { area: Some(range), ..self }
    }

    /// Keeps clusters with this volume, which needs three dimensions.
    pub fn volume(self, range: RangeInclusive<f64>) -> Self {
        Self { volume: Some(range), ..self }
    }

    /// Checks the limits, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is NaN, or a maximum is below its minimum.
    pub fn check(self) -> Result<Self, Error> {
        for ([lower, upper], range) in self.limits() {
            let Some((min, max)) = range.map(RangeInclusive::into_inner) else { continue };
            Input::check(lower, min, !min.is_nan(), "a number")?;
            Input::check(upper, max, max >= min, "at least the minimum")?;
        }
        Ok(self)
    }

    fn limits(&self) -> [([&'static str; 2], Option<RangeInclusive<f64>>); 3] {
        let counts = self.detections.as_ref().map(|r| *r.start() as f64..=*r.end() as f64);
        [
            (["the minimum number of detections", "the maximum number of detections"], counts),
            (["the minimum area", "the maximum area"], self.area.clone()),
            (["the minimum volume", "the maximum volume"], self.volume.clone()),
        ]
    }

    pub(crate) fn parameters(&self) -> Parameters {
        let named = ["detections", "area", "volume"].into_iter().zip(self.limits());
        named.fold(Parameters::default(), |all, (name, (_, range))| {
            let (min, max) = range.map(RangeInclusive::into_inner).unzip();
            all.with(&format!("min_{name}"), min.filter(|&min| min > 0.0))
                .with(&format!("max_{name}"), max.filter(|&max| max < usize::MAX as f64))
        })
    }

    /// Makes noise of the clusters that fail, and drops their entries from `stats`.
    ///
    /// # Errors
    /// If a limit is out of range, `stats` are of other clusters, or 2D clusters are to have a volume.
    pub fn apply(
        &self,
        clusters: &mut Clusters,
        stats: &mut Vec<ClusterStats>,
    ) -> Result<(), Error> {
        Input::check_shape("cluster measurements", clusters.len(), stats.len())?;
        let limits = self.clone().check()?.limits();
        if self.volume.is_some() && stats.iter().any(|stats| stats.volume.is_none()) {
            return Err(Error::MissingColumn { step: "a volume filter", column: "z" });
        }
        let passes = |stats: &ClusterStats| {
            let values = [stats.detections as f64, stats.area, stats.volume.unwrap_or(0.0)];
            limits.iter().zip(values).all(|((_, r), v)| r.as_ref().is_none_or(|r| r.contains(&v)))
        };
        if !stats.iter().all(passes) {
            *clusters = clusters.retain(|index| passes(&stats[index]));
            stats.retain(passes);
        }
        Ok(())
    }
}

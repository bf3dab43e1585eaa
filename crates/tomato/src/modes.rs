//! The hierarchy of a density's peaks, and the ways to cut it into clusters.

use persist_topo_core::{Bar, Barcode, Direction, End, Error as Input};
use persist_topo_kernels::UnionFind;

use crate::labels::Numbering;
use crate::parallel::tabulate;
use crate::{Error, Labels, NONE};

/// Two basins that join, and the density at which they do.
type Saddle = ([u32; 2], f64);

/// The peaks of a density and the saddles between them: one fit, to be cut any number of times.
///
/// ```
/// use persist_topo::tomato::Modes;
///
/// let path = persist_topo::petgraph::graph::UnGraph::<(), ()>::from_edges([(0, 1), (1, 2), (2, 3)]);
/// let modes = Modes::of_graph(&path, &[9.0, 2.0, 1.0, 5.0])?;
/// assert_eq!(modes.prominences(), [9.0, 4.0]);
/// assert_eq!(modes.cut(4.0)?.numbers().collect::<Vec<_>>(), [1, 1, 2, 2]);
/// assert_eq!(modes.cut(4.5)?, modes.cut_to(1)?);
/// assert_eq!(modes.threshold_for(2)?, 4.0);
/// assert_eq!(modes.with_floor(3.0)?.prominences(), [6.0, 2.0]);
/// # Ok::<(), persist_topo::tomato::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Modes {
    density: Vec<f64>,
    /// Each point's basin. Basins are numbered from the highest peak down.
    basin: Vec<u32>,
    /// The basins in the order of their first points.
    by_appearance: Vec<u32>,
    births: Vec<f64>,
    /// Minus infinity for a mode that never dies.
    deaths: Vec<f64>,
    /// The meetings that join two components, in order. One that closes a cycle never merges: at
    /// any threshold, its two sides are either one cluster already or both prominent.
    saddles: Vec<Saddle>,
    floor: f64,
}

impl Modes {
    pub(crate) fn new(
        density: Vec<f64>,
        basin: Vec<u32>,
        births: Vec<f64>,
        mut saddles: Vec<Saddle>,
    ) -> Self {
        let mut deaths = vec![f64::NEG_INFINITY; births.len()];
        let mut sets = UnionFind::new(births.len());
        saddles.retain(|&([a, b], level)| {
            sets.union(a, b).map(|(_, younger)| deaths[younger as usize] = level).is_some()
        });
        let mut seen = vec![false; births.len()];
        let is_new = |&basin: &u32| !std::mem::replace(&mut seen[basin as usize], true);
        let mut by_appearance = Vec::with_capacity(births.len());
        by_appearance.extend(basin.iter().copied().filter(is_new));
        Self { density, basin, by_appearance, births, deaths, saddles, floor: 0.0 }
    }

    /// Sets the density that a peak must rise from to be a cluster rather than noise. The default
    /// is 0. With minus infinity no point is noise.
    ///
    /// # Errors
    /// If the floor is NaN or infinity.
    pub fn with_floor(self, floor: f64) -> Result<Self, Error> {
        Input::check("the floor", floor, floor < f64::INFINITY, "below infinity")?;
        Ok(Self { floor, ..self })
    }

    /// The density at each point.
    pub fn density(&self) -> &[f64] {
        &self.density
    }

    /// The density at each point, without a copy.
    pub fn into_density(self) -> Vec<f64> {
        self.density
    }

    /// The birth and death of every mode, highest first. It includes modes that die at birth, and
    /// the top mode of each connected component is essential.
    pub fn diagram(&self) -> Barcode {
        let bar = |mode: usize| Bar {
            dim: 0,
            birth: self.births[mode],
            end: Some(self.deaths[mode])
                .filter(|d| d.is_finite())
                .map_or(End::Essential, End::Finite),
        };
        Barcode::new(Direction::Superlevel, tabulate(self.births.len(), bar))
    }

    /// For each mode of the [`diagram`](Self::diagram), the highest threshold at which it is a
    /// cluster: its height above its saddle, or above the floor if that is less.
    pub fn prominences(&self) -> Vec<f64> {
        tabulate(self.births.len(), |mode| self.births[mode] - self.deaths[mode].max(self.floor))
    }

    /// The clusters whose prominence is at least `threshold`.
    ///
    /// A less prominent mode merges into the neighbour that it meets first, and a cluster whose peak
    /// is below the threshold is noise. This takes one pass over the modes and one over the points.
    ///
    /// # Errors
    /// If the threshold is negative or NaN.
    pub fn cut(&self, threshold: f64) -> Result<Labels, Error> {
        Input::check("the prominence", threshold, threshold >= 0.0, "at least 0")?;
        Ok(self.label(|height, _| height >= threshold))
    }

    /// Exactly `clusters` clusters: those of the most prominent modes, the higher of any that tie.
    ///
    /// # Errors
    /// If `clusters` is 0, or more than the modes that reach the floor.
    pub fn cut_to(&self, clusters: usize) -> Result<Labels, Error> {
        let (threshold, last) = self.least_prominent_of(clusters)?;
        Ok(self.label(|height, mode| height > threshold || (height == threshold && mode <= last)))
    }

    /// The prominence of the least prominent cluster that [`cut_to`](Self::cut_to) gives.
    ///
    /// # Errors
    /// As [`cut_to`](Self::cut_to).
    pub fn threshold_for(&self, clusters: usize) -> Result<f64, Error> {
        Ok(self.least_prominent_of(clusters)?.0)
    }

    fn least_prominent_of(&self, clusters: usize) -> Result<(f64, u32), Error> {
        Input::check("the number of clusters", clusters as f64, clusters > 0, "at least 1")?;
        let mut modes: Vec<(f64, u32)> = self.prominences().into_iter().zip(0..).collect();
        modes.retain(|mode| mode.0 >= 0.0);
        if clusters > modes.len() {
            return Err(Error::TooFewModes { wanted: clusters, modes: modes.len() });
        }
        let falling = |a: &(f64, u32), b: &(f64, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        Ok(*modes.select_nth_unstable_by(clusters - 1, falling).1)
    }

    /// A threshold in the gap that best separates the prominences into a low and a high class, or `None`
    /// if none is finite and above 0. It is a starting point: look at the diagram.
    ///
    /// The gap is Otsu's (1979), which leaves the least variance within the classes. It is taken on
    /// the scale `ln(1 + prominence / median)`. Peaks that tower over all the rest, as fiducial markers
    /// do (20 times the next and 500 times the median), are kept but do not affect the choice.
    ///
    /// ```
    /// use persist_topo::tomato::Tomato;
    ///
    /// // Ten lone points, and two spots of twenty.
    /// let place = |row: usize| if row < 10 { row } else { 10 + row % 2 };
    /// let points = persist_topo::ndarray::Array2::from_shape_fn((50, 1), |(row, _)| 5 * place(row));
    /// let modes = Tomato::new(1.0).fit(&points)?;
    /// assert_eq!(modes.cut(modes.suggest_threshold().unwrap())?.sizes(), [20, 20]);
    /// # Ok::<(), persist_topo::tomato::Error>(())
    /// ```
    pub fn suggest_threshold(&self) -> Option<f64> {
        let mut rising = self.prominences();
        rising.retain(|&prominence| prominence > 0.0 && prominence.is_finite());
        rising.sort_unstable_by(f64::total_cmp);
        let median = *rising.get(rising.len() / 2)?;
        let towers = |pair: &[f64]| pair[1] > 20.0 * pair[0] && pair[1] > 500.0 * median;
        if let Some(last) = rising.windows(2).position(towers) {
            rising.truncate(last + 1);
        }
        let scaled: Vec<f64> = rising.iter().map(|p| (p + median).ln() - median.ln()).collect();
        let (count, total) = (rising.len() as f64, scaled.iter().sum::<f64>());
        // Modes that are all alike have no gap between them, and all are kept.
        let (mut best, mut sum) = ((0.0, 0.5 * rising[0]), 0.0);
        for (last, gap) in rising.windows(2).enumerate() {
            sum += scaled[last];
            let (low, high) = (last as f64 + 1.0, count - last as f64 - 1.0);
            let between = low * high * ((total - sum) / high - sum / low).powi(2);
            if gap[0] < gap[1] && between > best.0 {
                best = (between, gap[0].midpoint(gap[1]));
            }
        }
        Some(best.1)
    }

    /// Labels the points, given whether a mode that stands so high above its base is prominent.
    fn label(&self, prominent: impl Fn(f64, u32) -> bool) -> Labels {
        let stands = |mode: u32, base: f64| prominent(self.births[mode as usize] - base, mode);
        let mut sets = UnionFind::new(self.births.len());
        for &([a, b], level) in &self.saddles {
            let (a, b) = (sets.find(a), sets.find(b));
            if !stands(a.max(b), level) {
                sets.union(a, b);
            }
        }
        let mut numbering = Numbering::new(self.births.len());
        let mut ids = vec![None; self.births.len()];
        for &basin in &self.by_appearance {
            let top = sets.find(basin);
            ids[basin as usize] = numbering.id(if stands(top, self.floor) { top } else { NONE });
        }
        numbering.finish(tabulate(self.basin.len(), |point| ids[self.basin[point] as usize]))
    }
}

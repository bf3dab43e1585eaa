use persist_topo_core::Detections;
use persist_topo_kernels::UnionFind;
use persist_topo_kernels::power_of_two_scale;
use persist_topo_tomato::Labels;
use rayon::prelude::*;
use rstar::primitives::GeomWithData;
use rstar::{PointDistance, RTree};

use crate::cloud::{Point, minus, position};
use crate::error::required;
use crate::{Clusters, Error, Input};

/// The maximum number of detections in one frame that may lie within the distance of one in the frame before.
const MAX_PARTNERS: usize = 100;

/// The maximum number of detections in a frame that are quicker to scan than to put in a tree.
const MAX_SCANNED: usize = 256;

/// Each detection is searched for in this many more frames at most.
const MAX_DARK_FRAMES: usize = 1000;

/// Makes one detection of those in consecutive frames that lie within a distance of each other,
/// however long the chain. Detections of different channels or groups stay apart.
///
/// The merged detection has the row and frame of the chain's earliest, and the sum of the photons.
/// Its position is the mean, weighted by inverse variance if there are uncertainties, and its
/// uncertainty is that of this mean. Pike et al. use 75 nm and no dark frames.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::Detections;
/// use persist_topo::smlm::Blinks;
///
/// let mut detections = Detections::new(array![[0, 0], [10, 0], [20, 0]].view())?;
/// detections.frame = Some(vec![1, 2, 4]);
/// let merged = Blinks::new(75.0).merge(&detections)?;
/// assert_eq!(merged.detections.coordinates, array![[5.0, 0.0], [20.0, 0.0]]);
/// assert_eq!(Blinks::new(75.0).dark_frames(1).merge(&detections)?.merged_into, [0, 0, 0]);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[must_use]
pub struct Blinks {
    pub(crate) distance: f64,
    pub(crate) dark_frames: usize,
}

/// Detections whose blinks have been merged.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Merged {
    /// One for each chain.
    pub detections: Detections,
    /// For each of the original detections, the position of its chain among those.
    pub merged_into: Vec<u32>,
}

impl Blinks {
    /// Merges within this distance.
    pub fn new(distance: f64) -> Self {
        Self { distance, dark_frames: 0 }
    }

    /// Lets a molecule be dark for up to this many frames between two detections. The default is 0.
    pub fn dark_frames(self, dark_frames: usize) -> Self {
        Self { dark_frames, ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If the distance is not above 0, or there are over 1,000 dark frames.
    pub fn check(self) -> Result<Self, Error> {
        Input::check_positive("the blink distance", self.distance)?;
        Input::check_limit("dark frames", self.dark_frames, MAX_DARK_FRAMES)?;
        Ok(self)
    }

    /// Merges the chains.
    ///
    /// # Errors
    /// As [`check`](Self::check); if the detections have no frames; or if one has over 100 partners
    /// in a frame.
    pub fn merge(&self, detections: &Detections) -> Result<Merged, Error> {
        let chains = self.chains(detections)?;
        let frame = required(&detections.frame, "blink merging", "frame")?;
        let merged_into = chains.labels().numbers().map(|number| number as u32 - 1).collect();
        Ok(Merged { detections: blend(detections, frame, &chains), merged_into })
    }

    pub(crate) fn chains(&self, detections: &Detections) -> Result<Clusters, Error> {
        detections.validate()?;
        let frame = required(&detections.frame, "blink merging", "frame")?;
        match detections.dims() {
            2 => chains::<2>(detections, frame, self.check()?),
            _ => chains::<3>(detections, frame, self.check()?),
        }
    }
}

/// The detections from [`Blinks::merge`], with no dark frames.
///
/// # Errors
/// As that call.
pub fn merge_blinks(detections: &Detections, distance: f64) -> Result<Detections, Error> {
    Ok(Blinks::new(distance).merge(detections)?.detections)
}

fn blend(detections: &Detections, frame: &[i64], chains: &Clusters) -> Detections {
    let earliest = |chain: usize| {
        let members = chains.members(chain).iter().copied();
        members.min_by_key(|&at| frame[at as usize]).expect("a chain is not empty")
    };
    let all = (0..chains.len()).into_par_iter().with_min_len(4096);
    let earliest: Vec<u32> = all.clone().map(earliest).collect();
    let blend = |to: usize| (to, Blend::of(detections, chains.members(to), earliest[to]));
    let blends = all.filter(|&to| chains.members(to).len() > 1).map(blend).collect_vec_list();
    let mut merged = detections.select(&earliest);
    blends.into_iter().flatten().for_each(|(to, blend)| blend.write(&mut merged, to));
    merged
}

fn chains<const D: usize>(
    detections: &Detections,
    frame: &[i64],
    Blinks { distance, dark_frames }: Blinks,
) -> Result<Clusters, Error> {
    let unit = power_of_two_scale(distance, 0).recip();
    let larger = |max: f64, v: &f64| if v.abs() > max { v.abs() } else { max };
    let reach = detections.coordinates.fold(0.0, larger) / distance;
    Input::check("a coordinate over the blink distance", reach, reach < 1e100, "below 1e100")?;
    let at = |row: u32| -> [f64; D] {
        let point = position(&detections.coordinates, row);
        std::array::from_fn(|axis| point[axis] / unit)
    };
    let series = |row: usize| {
        [&detections.channel, &detections.group].map(|c| c.as_ref().map_or(0, |c| c.codes[row]))
    };
    let rows = (0..detections.len()).into_par_iter().with_min_len(4096);
    let mut order: Vec<_> = rows.map(|row| (series(row), frame[row], row as u32)).collect();
    order.par_sort_unstable();
    let frames: Vec<_> = order.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
    let link = |later: usize| {
        let (next, mut links) = (frames[later], Vec::new());
        let is_recent = |earlier: &&&[([u32; 2], i64, u32)]| {
            earlier[0].0 == next[0].0 && next[0].1.abs_diff(earlier[0].1) <= dark_frames as u64 + 1
        };
        let mut recent = frames[..later].iter().rev().take_while(is_recent).peekable();
        if recent.peek().is_none() {
            return Ok(links);
        }
        let partners = Frame::new(next.iter().map(|d| GeomWithData::new(at(d.2), d.2)).collect());
        for &(_, _, row) in recent.copied().flatten() {
            let before = links.len();
            partners.within(at(row), (distance / unit).powi(2), |other| links.push((row, other)));
            if links.len() - before > MAX_PARTNERS {
                let row = detections.rows[row as usize];
                return Err(Error::CrowdedFrame { row, limit: MAX_PARTNERS });
            }
        }
        Ok(links)
    };
    let mut sets = UnionFind::new(detections.len());
    // In rounds, since dark frames multiply the links that wait to be joined.
    let round = (frames.len() / (dark_frames + 1)).max(64);
    for start in (0..frames.len()).step_by(round) {
        let later = (start..frames.len().min(start + round)).into_par_iter();
        for links in later.map(link).collect::<Vec<_>>() {
            links?.into_iter().for_each(|(a, b)| _ = sets.union(a, b));
        }
    }
    let roots: Vec<u32> = (0..detections.len() as u32).map(|row| sets.find(row)).collect();
    Ok(Labels::from_codes(&roots, roots.len()).into())
}

/// The detections of one frame, with their rows.
enum Frame<const D: usize> {
    Few(Vec<GeomWithData<[f64; D], u32>>),
    Many(RTree<GeomWithData<[f64; D], u32>>),
}

impl<const D: usize> Frame<D> {
    fn new(all: Vec<GeomWithData<[f64; D], u32>>) -> Self {
        if all.len() <= MAX_SCANNED { Self::Few(all) } else { Self::Many(RTree::bulk_load(all)) }
    }

    /// Calls `found` with each row in range, or at least with more than [`MAX_PARTNERS`].
    fn within(&self, at: [f64; D], reach2: f64, found: impl FnMut(u32)) {
        match self {
            Self::Few(all) => {
                let near = all.iter().filter(|other| other.distance_2(&at) <= reach2);
                near.map(|other| other.data).for_each(found);
            }
            Self::Many(tree) => {
                let near = tree.locate_within_distance(at, reach2).take(MAX_PARTNERS + 1);
                near.map(|other| other.data).for_each(found);
            }
        }
    }
}

/// What a chain of several detections becomes.
struct Blend {
    at: Point,
    uncertainty: f64,
    photons: f64,
}

impl Blend {
    fn of(detections: &Detections, chain: &[u32], earliest: u32) -> Self {
        let of =
            |column: &Option<Vec<f64>>, at: u32| column.as_ref().map_or(1.0, |c| c[at as usize]);
        let uncertainty = |at: u32| of(&detections.uncertainty, at).abs();
        let best = chain.iter().map(|&at| uncertainty(at)).fold(f64::INFINITY, f64::min);
        let origin = position(&detections.coordinates, earliest);
        let (mut pull, mut total, mut photons) = ([0.0; 3], 0.0, 0.0);
        for &at in chain {
            // Weights relative to the best stay finite, even if its uncertainty is 0.
            let weight =
                if uncertainty(at) == best { 1.0 } else { (best / uncertainty(at)).powi(2) };
            let offset = minus(position(&detections.coordinates, at), origin);
            pull = [0, 1, 2].map(|k| pull[k] + weight * offset[k]);
            (total, photons) = (total + weight, photons + of(&detections.photons, at));
        }
        let at = [0, 1, 2].map(|k| origin[k] + pull[k] / total);
        Self { at, uncertainty: best / f64::sqrt(total), photons }
    }

    fn write(self, merged: &mut Detections, to: usize) {
        (0..merged.dims()).for_each(|axis| merged.coordinates[[to, axis]] = self.at[axis]);
        if let Some(uncertainty) = &mut merged.uncertainty {
            uncertainty[to] = self.uncertainty;
        }
        if let Some(photons) = &mut merged.photons {
            photons[to] = self.photons;
        }
    }
}

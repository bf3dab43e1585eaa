use persist_topo_core::{Detections, UnionFind};
use persist_topo_tomato::Labels;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::cloud::{position, unit_near};
use crate::error::required;
use crate::{Clusters, Error, Input};

/// The most detections in one frame that may lie within the distance of one in the frame before.
const MOST_PARTNERS: usize = 100;

/// Makes one detection of those in consecutive frames that lie within `distance` of each other,
/// however long the chain. Detections of different channels or groups stay apart.
///
/// The merged detection has the row and frame of the chain's earliest, and the sum of the photons.
/// Its position is the mean, weighted by inverse variance if there are uncertainties, and its
/// uncertainty is that of this mean. Pike et al. use 75 nm.
///
/// ```
/// use ndarray::array;
/// use persist_topo_core::Detections;
/// use persist_topo_smlm::merge_blinks;
///
/// let mut detections = Detections::new(array![[0, 0], [10, 0], [10, 0]].view())?;
/// detections.frame = Some(vec![1, 2, 4]);
/// assert_eq!(merge_blinks(&detections, 75.0)?.coordinates, array![[5.0, 0.0], [10.0, 0.0]]);
/// # Ok::<(), persist_topo_smlm::Error>(())
/// ```
pub fn merge_blinks(detections: &Detections, distance: f64) -> Result<Detections, Error> {
    detections.validate()?;
    Input::check_positive("the blink distance", distance)?;
    let frame = required(&detections.frame, "blink merging", "frame")?;
    let chains = match detections.dims() {
        2 => chains::<2>(detections, frame, distance)?,
        _ => chains::<3>(detections, frame, distance)?,
    };
    let earliest = |chain: &[u32]| {
        let members = chain.iter().map(|&at| at as usize);
        members.min_by_key(|&at| frame[at]).expect("a chain is not empty")
    };
    let mut merged = detections.select(&chains.iter().map(earliest).collect::<Vec<_>>());
    for (to, chain) in chains.iter().enumerate().filter(|(_, chain)| chain.len() > 1) {
        combine(detections, chain, &mut merged, to);
    }
    Ok(merged)
}

fn chains<const D: usize>(
    detections: &Detections,
    frame: &[i64],
    distance: f64,
) -> Result<Clusters, Error> {
    let unit = unit_near(distance);
    let reach = detections.coordinates.fold(0.0, |most: f64, v| most.max(v.abs())) / distance;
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
    let link = |pair: &[&[([u32; 2], i64, u32)]]| {
        let (this, next) = (pair[0], pair[1]);
        let mut links = Vec::new();
        if this[0].0 != next[0].0 || this[0].1 + 1 != next[0].1 {
            return Ok(links);
        }
        let tree = RTree::bulk_load(next.iter().map(|d| GeomWithData::new(at(d.2), d.2)).collect());
        for &(_, _, row) in this {
            let before = links.len();
            let partners = tree.locate_within_distance(at(row), (distance / unit).powi(2));
            links.extend(partners.take(MOST_PARTNERS + 1).map(|partner| (row, partner.data)));
            if links.len() - before > MOST_PARTNERS {
                let row = detections.rows[row as usize];
                return Err(Error::CrowdedFrame { row, limit: MOST_PARTNERS });
            }
        }
        Ok(links)
    };
    let mut sets = UnionFind::new(detections.len());
    for links in frames.par_windows(2).map(link).collect::<Vec<_>>() {
        links?.into_iter().for_each(|(a, b)| _ = sets.union(a, b));
    }
    let roots: Vec<u32> = (0..detections.len() as u32).map(|row| sets.find(row)).collect();
    Ok(Labels::from_codes(&roots, roots.len()).into())
}

/// Writes the combination of a chain's detections to position `to` of `merged`.
fn combine(detections: &Detections, chain: &[u32], merged: &mut Detections, to: usize) {
    let members = || chain.iter().map(|&at| at as usize);
    let uncertainty = |at: usize| detections.uncertainty.as_ref().map_or(1.0, |u| u[at].abs());
    let best = members().map(uncertainty).fold(f64::INFINITY, f64::min);
    // Weights relative to the best stay finite, even if its uncertainty is 0.
    let weight = |at| if uncertainty(at) == best { 1.0 } else { (best / uncertainty(at)).powi(2) };
    let total: f64 = members().map(weight).sum();
    for axis in 0..detections.dims() {
        let origin = merged.coordinates[[to, axis]];
        let pull = |at| weight(at) * (detections.coordinates[[at, axis]] - origin);
        merged.coordinates[[to, axis]] += members().map(pull).sum::<f64>() / total;
    }
    if let Some(merged) = &mut merged.uncertainty {
        merged[to] = best / total.sqrt();
    }
    if let (Some(merged), Some(photons)) = (&mut merged.photons, &detections.photons) {
        merged[to] = members().map(|at| photons[at]).sum();
    }
}

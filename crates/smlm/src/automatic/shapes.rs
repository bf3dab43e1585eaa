//! What the outlines of clusters say: that arcs are one ring, or that one cluster is several that touch.

use persist_topo_kernels::kd_tree::distance2;
use persist_topo_kernels::{median, quantile};
use rayon::prelude::*;

use super::gaussian::{Gaussian, Moments};

/// The fewest clusters that show what is typical.
const MIN_CLUSTERS: usize = 8;
/// The most structures that one cluster is parted into.
const MAX_PARTS: usize = 5;
/// A cluster is long if its log length is this many median deviations, and this much, above the median.
const LONG_DEVIATIONS: f64 = 2.0;
const LONG_EXCESS: f64 = 0.3;
/// A part has at least this share of the median cluster's detections.
const MIN_PART: f64 = 0.3;
/// Parts have this squared separation, which slices of one Gaussian do not reach.
const PART_SEPARATION2: f64 = 4.5;
/// A speck has fewer detections than this, and than this share of the median cluster's.
const MAX_SPECK: f64 = 10.0;
const SPECK_SHARE: f64 = 0.1;
/// A hollow cluster has at most this elongation, and its distances from its centre have a lowest
/// decile of at least this share of their highest.
const HOLLOW_ELONGATION: f64 = 1.6;
const HOLLOW_RATIO: f64 = 0.39;
/// Parts that are rounder than this may be blobs in a circle, and need this share instead.
const ARC_ELONGATION: f64 = 1.35;
const THIN_RATIO: f64 = 0.52;

fn gaussian_of<'a, const D: usize>(
    origin: [f64; D],
    points: impl Iterator<Item = &'a [f64; D]>,
) -> Gaussian<D> {
    let mut moments = Moments::about(origin);
    points.for_each(|at| moments.add(at, 1.0));
    moments.gaussian(&[0.0; D], 1e-9)
}

/// Lloyd's k-means, started from equal slices along `axis`. It gives each point's part.
fn k_means<const D: usize>(points: &[[f64; D]], axis: [f64; D], parts: usize) -> Vec<usize> {
    let along = |at: &[f64; D]| (0..D).map(|k| at[k] * axis[k]).sum::<f64>();
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| along(&points[a]).total_cmp(&along(&points[b])));
    let mut part = vec![0; points.len()];
    order.iter().enumerate().for_each(|(rank, &point)| part[point] = rank * parts / points.len());
    for _ in 0..8 {
        let centres: Vec<_> = gaussians(points, &part, parts).iter().map(|g| g.mean).collect();
        for (at, part) in points.iter().zip(&mut part) {
            let distances = centres.iter().map(|centre| distance2(at, centre)).enumerate();
            *part = distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |nearest| nearest.0);
        }
    }
    part
}

fn gaussians<const D: usize>(
    points: &[[f64; D]],
    part: &[usize],
    parts: usize,
) -> Vec<Gaussian<D>> {
    let members = |index| points.iter().zip(part).filter(move |p| *p.1 == index).map(|p| p.0);
    (0..parts).map(|index| gaussian_of(points[0], members(index))).collect()
}

/// Drops the specks. Where there is no background, even the few blinks of one stray stand out.
pub(super) fn without_specks(mut clusters: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    let mut sizes: Vec<f64> = clusters.iter().map(|slots| slots.len() as f64).collect();
    let least = (SPECK_SHARE * median(&mut sizes)).min(MAX_SPECK);
    clusters.retain(|slots| slots.len() as f64 >= least);
    clusters
}

/// Replaces each cluster that is far longer than the rest by parts that are like the rest, if it
/// has such parts. A cluster is a list of slots.
pub(super) fn split_touching<const D: usize>(
    points: &[[f64; D]],
    clusters: Vec<Vec<u32>>,
) -> Vec<Vec<u32>> {
    if clusters.len() < MIN_CLUSTERS {
        return clusters;
    }
    let whole = |slots: &Vec<u32>| {
        gaussian_of(points[slots[0] as usize], slots.iter().map(|&s| &points[s as usize]))
    };
    let wholes: Vec<_> = clusters.par_iter().map(whole).collect();
    let length = |gaussian: &Gaussian<D>| 0.5 * gaussian.major_axis().1.ln();
    let mut lengths: Vec<f64> = wholes.iter().map(length).collect();
    let typical = median(&mut lengths);
    lengths.iter_mut().for_each(|length| *length = (*length - typical).abs());
    let max_length = typical + (LONG_DEVIATIONS * median(&mut lengths)).max(LONG_EXCESS);
    let min_mass =
        MIN_PART * median(&mut wholes.iter().map(|whole| whole.mass).collect::<Vec<_>>());

    let split = |(slots, whole): (Vec<u32>, &Gaussian<D>)| {
        if length(whole) <= max_length {
            return vec![slots];
        }
        let members: Vec<_> = slots.iter().map(|&slot| points[slot as usize]).collect();
        let attempt = |parts: usize| {
            let part = k_means(&members, whole.major_axis().0, parts);
            let found = gaussians(&members, &part, parts);
            let is_typical = |g: &Gaussian<D>| g.mass >= min_mass && length(g) <= max_length;
            let is_apart = |(index, g): (usize, &Gaussian<D>)| {
                found[..index].iter().all(|other| g.separation2(other) > PART_SEPARATION2)
            };
            (found.iter().all(is_typical) && found.iter().enumerate().all(is_apart)).then(|| {
                let mut split = vec![Vec::new(); parts];
                slots.iter().zip(part).for_each(|(&slot, part)| split[part].push(slot));
                split
            })
        };
        (2..=MAX_PARTS).find_map(attempt).unwrap_or_else(|| vec![slots.clone()])
    };
    clusters.into_par_iter().zip(&wholes).flat_map_iter(split).collect()
}

/// Whether these clusters together lie all round a centre, at much the same distance.
pub(super) fn are_one_ring<const D: usize>(points: &[[f64; D]], arcs: &[&[u32]]) -> bool {
    let (slots, origin) = (arcs.concat(), points[arcs[0][0] as usize]);
    let outline =
        |slots: &[u32]| gaussian_of(origin, slots.iter().map(|&slot| &points[slot as usize]));
    let whole = outline(&slots);
    let radius = |&slot: &u32| distance2(&points[slot as usize], &whole.mean).sqrt();
    let mut radii: Vec<f64> = slots.iter().map(radius).collect();
    let [inner, outer] = [0.1, 0.9].map(|share| quantile(&mut radii, share));
    let weighted = arcs.iter().map(|arc| arc.len() as f64 * outline(arc).elongation());
    let are_arcs = weighted.sum::<f64>() > ARC_ELONGATION * whole.mass;
    whole.elongation() < HOLLOW_ELONGATION
        && inner > outer * if are_arcs { HOLLOW_RATIO } else { THIN_RATIO }
}

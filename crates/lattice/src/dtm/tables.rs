//! What the sparse search looks up instead of counting, on a small lattice.

use rayon::prelude::*;

use super::tiles::{LANES, Tiles};
use crate::site::{Geometry, Site, squared_gap};

/// The most counts held, at two bytes each. A whole 6.5 mm Visium slide needs 12 million.
const MOST_COUNTS: usize = 20_000_000;
/// The largest distance, which leaves squared distances and a search over them within an `i16`.
const MOST_DISTANCE: f64 = 120.0;
/// Distances to tile centres are rounded down to this fraction of a spacing.
pub(super) const STEPS_PER_SPACING: f64 = 4.0;

pub(super) struct Tables {
    /// For each squared distance, the number of shells nearer than it.
    pub(super) shell_of: Vec<u16>,
    /// The length of one slot's run in `counts`.
    pub(super) shells: usize,
    /// For each slot and shell, the number of wells nearer than that shell.
    pub(super) counts: Vec<u16>,
    /// For each [`LANES`] tiles, and each slot, the distances from it to those tiles' centres.
    pub(super) to_centres: Vec<[i16; LANES]>,
    /// The largest distance from a tile's centre to one of its sites.
    pub(super) tile_radius: f64,
    /// Each slot's site, relative to the first.
    pub(super) sites: Vec<[i16; 2]>,
}

impl Tables {
    /// Gives nothing if the lattice is too large.
    pub(super) fn new(tiles: &Tiles) -> Option<Self> {
        let (kind, slots) = (tiles.kind, tiles.slots());
        if slots * tiles.occupied.len() / 8 > MOST_COUNTS {
            return None;
        }
        let plane = |site: Site| kind.to_plane(site.axial());
        let steps: Vec<_> = (0..LANES).map(|lane| plane(tiles.step_to(lane))).collect();
        let middle = [0, 1].map(|axis| steps.iter().map(|p| p[axis]).sum::<f64>() / LANES as f64);
        let tile_radius = steps.iter().map(|&p| squared_gap(p, middle)).fold(0.0, f64::max).sqrt();
        let apart = |&a: &Site| tiles.corners.iter().map(|&b| kind.squared_distance(a, b)).max();
        let diameter =
            (tiles.corners.iter().filter_map(apart).max()? as f64).sqrt() + 2.0 * tile_radius;
        if diameter > MOST_DISTANCE {
            return None;
        }

        let mut shell_of = vec![0; (diameter * diameter).ceil() as usize + 2];
        kind.orbits(shell_of.len() as i64 - 2).iter().for_each(|o| shell_of[o.0 as usize + 1] = 1);
        shell_of[1] = 1;
        accumulate(&mut shell_of);
        let shells = usize::from(*shell_of.last()?) + 1;
        if slots * shells > MOST_COUNTS {
            return None;
        }

        let wells: Vec<_> = tiles.occupied.iter().map(|&slot| tiles.site(slot)).collect();
        let mut counts = vec![0; slots * shells];
        counts.par_chunks_mut(shells).enumerate().for_each(|(slot, counts)| {
            let centre = tiles.site(slot as u32);
            for &well in &wells {
                counts[usize::from(shell_of[kind.squared_distance(centre, well) as usize]) + 1] +=
                    1;
            }
            accumulate(counts);
        });

        let sites = || (0..slots as u32).map(|slot| tiles.site(slot));
        let to_centres = tiles.corners.chunks(LANES).flat_map(|corners| {
            let centres: [_; LANES] = std::array::from_fn(|lane| {
                let corner = plane(corners[lane.min(corners.len() - 1)]);
                [corner[0] + middle[0], corner[1] + middle[1]]
            });
            sites().map(move |site| {
                centres.map(|c| (squared_gap(plane(site), c).sqrt() * STEPS_PER_SPACING) as i16)
            })
        });
        let first = tiles.corners[0];
        Some(Self {
            shell_of,
            shells,
            counts,
            to_centres: to_centres.collect(),
            tile_radius,
            sites: sites().map(|s| [(s.q - first.q) as i16, (s.r - first.r) as i16]).collect(),
        })
    }
}

fn accumulate(values: &mut [u16]) {
    let mut sum = 0;
    for value in values {
        sum += *value;
        *value = sum;
    }
}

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
    /// The length of one tile's run in `counts`.
    pub(super) shells: usize,
    /// For each tile, shell and lane, the number of wells nearer than that shell.
    pub(super) counts: Vec<[u16; LANES]>,
    /// For each [`LANES`] tiles, `x` and `y` of their centres, in steps.
    pub(super) centres: Vec<[[f32; LANES]; 2]>,
    /// `x` and `y` of each slot, in steps.
    pub(super) points: Vec<[f32; 2]>,
    /// The largest distance from a tile's centre to one of its sites.
    pub(super) tile_radius: f64,
    /// Each slot's site, relative to the first.
    pub(super) sites: Vec<[i16; 2]>,
}

impl Tables {
    /// The number of wells nearer to a slot than this squared distance.
    pub(super) fn wells_nearer(&self, slot: usize, squared: i64) -> i64 {
        let shell = usize::from(self.shell_of[squared as usize]);
        self.counts[slot / LANES * self.shells + shell][slot % LANES].into()
    }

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
        (1..shell_of.len()).for_each(|squared| shell_of[squared] += shell_of[squared - 1]);
        let shells = usize::from(*shell_of.last()?) + 1;
        if slots * shells > MOST_COUNTS {
            return None;
        }

        let relative =
            |site: Site| Site { r: site.r - tiles.corners[0].r, q: site.q - tiles.corners[0].q };
        let sites: Vec<_> = (0..slots as u32).map(|slot| relative(tiles.site(slot))).collect();
        let wells: Vec<_> = tiles.occupied.iter().map(|&slot| sites[slot as usize]).collect();
        let mut counts = vec![[0; LANES]; tiles.corners.len() * shells];
        counts.par_chunks_mut(shells).zip(sites.par_chunks(LANES)).for_each(|(counts, sites)| {
            for &well in &wells {
                for (lane, &site) in (0..LANES).zip(sites) {
                    let shell = shell_of[kind.squared_distance(site, well) as usize];
                    counts[usize::from(shell) + 1][lane] += 1;
                }
            }
            for shell in 1..shells {
                counts[shell] =
                    std::array::from_fn(|lane| counts[shell][lane] + counts[shell - 1][lane]);
            }
        });

        let in_steps = |value: f64| (value * STEPS_PER_SPACING) as f32;
        let centres = |corners: &[Site]| {
            let corner = |lane: usize| plane(relative(corners[lane.min(corners.len() - 1)]));
            [0, 1]
                .map(|axis| std::array::from_fn(|lane| in_steps(corner(lane)[axis] + middle[axis])))
        };
        Some(Self {
            shell_of,
            shells,
            counts,
            centres: tiles.corners.chunks(LANES).map(centres).collect(),
            points: sites.iter().map(|&site| plane(site).map(in_steps)).collect(),
            tile_radius,
            sites: sites.iter().map(|site| [site.q as i16, site.r as i16]).collect(),
        })
    }
}

//! The wells in blocks of 4 × 4 sites, so that near wells share a vector register.

use persist_topo_core::LatticeKind;

use crate::Lattice;
use crate::site::{Geometry, Site, for_each_step};

pub(super) const SIDE: usize = 4;
pub(super) const LANES: usize = SIDE * SIDE;
pub(super) const EMPTY: u32 = u32::MAX;

/// A *slot* is a tile's index times [`LANES`] plus a position in the tile, row by row.
pub(super) struct Tiles {
    pub(super) kind: LatticeKind,
    /// Each tile's first site, in order of row and column.
    pub(super) corners: Vec<Site>,
    pub(super) slot_of: Vec<u32>,
    /// The well in each slot, or [`EMPTY`].
    pub(super) well_in: Vec<u32>,
    /// The slots that hold a well, in order.
    pub(super) occupied: Vec<u32>,
    /// For each slot, the slots at the sites of [`Geometry::ring`]; one past the last if no well is there.
    pub(super) rings: Vec<u32>,
}

impl Tiles {
    pub(super) fn new(lattice: &Lattice) -> Self {
        let (kind, sites) = (lattice.kind(), &lattice.wells.sites);
        let first = lattice.wells.sorted[0].0;
        let left = sites.iter().map(|&site| kind.column(site)).min().unwrap_or(0);
        // Tiles start on even rows, so that all have the same shape.
        let (top, side) = (first.r & !1, SIDE as i32);
        let place = |site: Site| {
            let (down, across) = ((site.r - top) % side, (kind.column(site) - left) % side);
            (kind.at_column(kind.column(site) - across, site.r - down), down * side + across)
        };
        let mut corners: Vec<_> = sites.iter().map(|&site| place(site).0).collect();
        corners.sort_unstable();
        corners.dedup();

        let slots = corners.len() * LANES;
        let slot = |&site: &Site| {
            let (corner, lane) = place(site);
            (corners.partition_point(|&other| other < corner) * LANES) as u32 + lane as u32
        };
        let slot_of: Vec<u32> = sites.iter().map(slot).collect();
        let mut well_in = vec![EMPTY; slots];
        for (well, &slot) in slot_of.iter().enumerate() {
            well_in[slot as usize] = well as u32;
        }
        let occupied = (0..slots as u32).filter(|&slot| well_in[slot as usize] != EMPTY).collect();

        let ring = kind.ring();
        let mut rings = vec![slots as u32; slots * ring.len()];
        for (direction, &step) in ring.iter().enumerate() {
            for_each_step(&lattice.wells.sorted, step, |well, other| {
                rings[slot_of[well as usize] as usize * ring.len() + direction] =
                    slot_of[other as usize];
            });
        }
        Self { kind, corners, slot_of, well_in, occupied, rings }
    }

    pub(super) fn slots(&self) -> usize {
        self.well_in.len()
    }

    /// The step from a tile's corner to one of its lanes.
    pub(super) fn step_to(&self, lane: usize) -> Site {
        self.kind.at_column((lane % SIDE) as i32, (lane / SIDE) as i32)
    }

    pub(super) fn site(&self, slot: u32) -> Site {
        self.corners[slot as usize / LANES] + self.step_to(slot as usize % LANES)
    }
}

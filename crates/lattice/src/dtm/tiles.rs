//! The wells in blocks of 4 × 4 sites, so that near wells share a vector register.

use fearless_simd::{i16x16, prelude::*};
use persist_topo_core::LatticeKind;

use crate::site::{Geometry, Site, for_each_step};

/// The sites along one side of a tile.
pub(super) const SIDE: usize = 4;
pub(super) const LANES: usize = SIDE * SIDE;
/// Stands for a missing index.
pub(super) const EMPTY: u32 = u32::MAX;
/// The tiles in the 3 × 3 block around one.
pub(super) const AROUND: usize = 9;
/// The subsets of the at most 8 sites that surround one.
const RING_SUBSETS: usize = 1 << u8::BITS;

/// The lane at the same place when a tile is taken column by column, and the reverse.
#[inline(always)]
pub(super) const fn transposed(lane: usize) -> usize {
    lane % SIDE * SIDE + lane / SIDE
}

/// The low bits of the squared lengths of these steps in `q` and `r`.
#[inline(always)]
pub(super) fn squared_lengths<S: Simd>(kind: LatticeKind, [q, r]: [i16x16<S>; 2]) -> i16x16<S> {
    q * (q + (r & -(kind.skew() as i16))) + r * r
}

/// A *slot* is a tile's index times [`LANES`] plus a position in the tile, row by row.
pub(super) struct Tiles {
    pub(super) kind: LatticeKind,
    /// Each tile's first site, in order of row and column.
    pub(super) corners: Vec<Site>,
    pub(super) slot_of: Vec<u32>,
    /// The well in each slot, or [`EMPTY`].
    pub(super) well_in: Vec<u32>,
    /// The low bits of `q` and `r` of each slot's site.
    pub(super) wrapped: Vec<[i16; 2]>,
    /// The slots that hold a well, in order.
    pub(super) occupied: Vec<u32>,
    /// For each tile, a bit for each slot that holds a well.
    pub(super) filled: Vec<u16>,
    /// For each tile, the 3 × 3 tiles around it, row by row; one past the last where there is none.
    pub(super) around: Vec<[u32; AROUND]>,
    /// For each lane and each set of steps of [`Geometry::ring`], the tile in `around` and the lane
    /// that the first of them leads to.
    steps: Box<[[[u8; 2]; RING_SUBSETS]; LANES]>,
}

impl Tiles {
    pub(super) fn new(kind: LatticeKind, sites: &[Site]) -> Self {
        let top = sites.iter().map(|site| site.r).min().unwrap_or(0);
        let left = sites.iter().map(|&site| kind.column(site)).min().unwrap_or(0);
        // Tiles start on even rows, so that all have the same shape.
        let (top, side) = (top & !1, SIDE as i32);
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

        let bits = |wells: &[u32]| {
            wells.iter().rev().fold(0, |bits, &w| bits << 1 | u16::from(w != EMPTY))
        };
        let filled = well_in.chunks(LANES).map(bits).collect();

        let numbered: Vec<_> = corners.iter().copied().zip(0..).collect();
        let mut around = vec![[corners.len() as u32; AROUND]; corners.len()];
        for at in 0..AROUND as i32 {
            let step = kind.at_column((at % 3 - 1) * side, (at / 3 - 1) * side);
            for_each_step(&numbered, step, |tile, other| {
                around[tile as usize][at as usize] = other
            });
        }
        let mut steps = Box::new([[[0; 2]; RING_SUBSETS]; LANES]);
        for (lane, steps) in (0..).zip(&mut *steps) {
            for (directions, step) in
                steps.iter_mut().enumerate().take(1 << kind.ring().len()).skip(1)
            {
                let towards = kind.ring()[directions.trailing_zeros() as usize];
                let site = kind.at_column(lane % side, lane / side) + towards;
                let (down, across) = (site.r + side, kind.column(site) + side);
                *step = [down / side * 3 + across / side, down % side * side + across % side]
                    .map(|v| v as u8);
            }
        }
        let wrapped = Vec::new();
        let tiles =
            Self { kind, corners, slot_of, well_in, wrapped, occupied, filled, around, steps };
        let sites = (0..slots as u32).map(|slot| tiles.site(slot));
        Self { wrapped: sites.map(|site| [site.q as i16, site.r as i16]).collect(), ..tiles }
    }

    /// The lanes of a tile that hold a well.
    #[inline(always)]
    pub(super) fn filled_lanes(&self, tile: usize) -> impl Iterator<Item = usize> + use<> {
        let filled = self.filled[tile];
        (0..LANES).filter(move |lane| filled >> lane & 1 == 1)
    }

    /// The slot at the first of some sites of a slot's ring, given as bits.
    #[inline(always)]
    pub(super) fn step(&self, slot: u32, directions: u8) -> u32 {
        let [tile, lane] = self.steps[slot as usize % LANES][usize::from(directions)];
        self.around[slot as usize / LANES][usize::from(tile)] * LANES as u32 + u32::from(lane)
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

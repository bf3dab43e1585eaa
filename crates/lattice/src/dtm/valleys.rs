//! H0 of a field on the lattice.
//!
//! Components can only meet at a well whose lower neighbours form several arcs around it. Such wells
//! are few, and a tile's are found with a handful of vector comparisons.

use fearless_simd::{dispatch, f64x4, i64x4, prelude::*, u8x16};
use persist_topo_core::{LatticeKind, Sweep};
use persist_topo_kernels::simd;

use super::tiles::{AROUND, LANES, SIDE, Tiles};

/// The sites that surround one.
const HEXAGONAL_RING: usize = 6;
const SQUARE_RING: usize = 8;
/// The sites of a square's ring that are not diagonal.
const SQUARE_NEIGHBOURS: u8 = 0b0101_0101;

/// One bar of a [`Field`](crate::Field)'s sublevel filtration.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Valley {
    /// The lowest well.
    pub well: usize,
    /// The value there.
    pub bottom: f64,
    /// The value at which the valley joins a deeper one; none for the deepest of a connected
    /// component.
    pub spill: Option<f64>,
}

#[derive(Default)]
pub(super) struct ValleyFinder {
    /// For each slot, a bit for one neighbour from each arc of lower sites in its ring.
    arcs: Vec<[u8; LANES]>,
    critical: Vec<u32>,
    minima: Vec<u32>,
    sweep: Sweep,
}

impl ValleyFinder {
    /// `value` turns a level into the field's value, and keeps their order.
    pub(super) fn find(
        &mut self,
        tiles: &Tiles,
        levels: &[f64],
        value: impl Fn(f64) -> f64,
    ) -> Vec<Valley> {
        dispatch!(simd::level(), simd => match tiles.kind {
            LatticeKind::Hexagonal => self.find_critical::<_, HEXAGONAL_RING>(simd, tiles, levels),
            LatticeKind::Square => self.find_critical::<_, SQUARE_RING>(simd, tiles, levels),
        });
        let (arcs, critical) = (self.arcs.as_flattened(), &self.critical);
        self.minima.clear();
        self.minima.extend(critical.iter().filter(|&&slot| arcs[slot as usize] == 0));
        let junctions = critical.iter().flat_map(|&slot| {
            let further = |&arcs: &u8| Some(arcs & arcs.wrapping_sub(1)).filter(|&rest| rest != 0);
            std::iter::successors(further(&arcs[slot as usize]), further)
                .map(move |rest| (slot, tiles.step(slot, rest)))
        });
        let down = |slot: u32| tiles.step(slot, arcs[slot as usize]);
        let pairs = self.sweep.run(levels, &self.minima, junctions, down);
        let valleys = pairs.iter().map(|pair| Valley {
            well: tiles.well_in[pair.birth as usize] as usize,
            bottom: value(levels[pair.birth as usize]),
            spill: pair.death.map(|slot| value(levels[slot as usize])),
        });
        let mut kept = Vec::with_capacity(pairs.len());
        kept.extend(
            valleys.filter(|valley| valley.spill.is_none_or(|spill| spill > valley.bottom)),
        );
        kept
    }

    /// Fills in `arcs`, and lists the wells that have no arc or several.
    #[inline(always)]
    fn find_critical<S: Simd, const RING: usize>(
        &mut self,
        simd: S,
        tiles: &Tiles,
        levels: &[f64],
    ) {
        let rows = levels.as_chunks::<SIDE>().0.as_chunks::<SIDE>().0;
        self.arcs.resize(tiles.corners.len(), [0; LANES]);
        self.critical.clear();
        for (tile, (around, stored)) in tiles.around.iter().zip(&mut self.arcs).enumerate() {
            let lower = lower_sites::<S, RING>(simd, rows, around);
            // An arc starts at a lower neighbour that is not linked to the one before it.
            let starts = if RING == HEXAGONAL_RING {
                // Rotations of the ring's six bits.
                let (after, before) = (
                    |ring: u8x16<S>| ring << 1 | ring >> 5,
                    |ring: u8x16<S>| ring >> 1 | (ring & 1) << 5,
                );
                let starts = lower & !after(lower);
                // The second of three is the steepest as a rule, which shortens the way down.
                let seconds = after(starts) & lower & before(lower);
                starts & !before(seconds) | seconds
            } else {
                lower & SQUARE_NEIGHBOURS & !((lower << 1 | lower >> 7) & (lower << 2 | lower >> 6))
            };
            let arcs = lower
                .simd_eq(u8::MAX >> (u8::BITS as usize - RING))
                .select(u8x16::splat(simd, 1), starts);
            arcs.store_array(stored);
            let critical = arcs.simd_eq(0) | (arcs & (arcs - 1)).simd_ne(0);
            let mut lanes = critical.to_bitmask() as u16 & tiles.filled[tile];
            while lanes != 0 {
                self.critical.push((tile * LANES) as u32 + lanes.trailing_zeros());
                lanes &= lanes - 1;
            }
        }
    }
}

/// For each site of a tile, a bit for each site of its ring that is lower. Ties go to the earlier site.
#[inline(always)]
fn lower_sites<S: Simd, const RING: usize>(
    simd: S,
    rows: &[[[f64; SIDE]; SIDE]],
    around: &[u32; AROUND],
) -> u8x16<S> {
    // Each row of the tile and the two beside it: shifted left, in place, and shifted right.
    let mut halo = [[f64x4::splat(simd, 0.0); 3]; SIDE + 2];
    for (row, shifts) in halo.iter_mut().enumerate() {
        let (band, row) = (&around[row.div_ceil(SIDE) * 3..], (row + SIDE - 1) % SIDE);
        let left = f64x4::load_array_ref(simd, &rows[band[0] as usize][row]);
        let middle = f64x4::load_array_ref(simd, &rows[band[1] as usize][row]);
        let right = f64x4::load_array_ref(simd, &rows[band[2] as usize][row]);
        *shifts = [left.slide::<3>(middle), middle, middle.slide::<1>(right)];
    }
    let mut bits = [i64x4::splat(simd, 0); SIDE];
    for (row, bits) in bits.iter_mut().enumerate() {
        let (up, [left, level, right], down) = (halo[row], halo[row + 1], halo[row + 2]);
        let odd = row % 2;
        let ring = if RING == HEXAGONAL_RING {
            [right, down[1 + odd], down[odd], left, up[odd], up[1 + odd], level, level]
        } else {
            [right, down[2], down[1], down[0], left, up[0], up[1], up[2]]
        };
        for (direction, other) in ring.into_iter().enumerate().take(RING) {
            let lower =
                if direction < RING / 2 { other.simd_lt(level) } else { other.simd_le(level) };
            *bits |= lower.to_vector() & (1 << direction);
        }
    }
    let words = bits[0].relaxed_narrow(bits[1]).relaxed_narrow(bits[2].relaxed_narrow(bits[3]));
    let (low, high) = words.cast_unsigned().split();
    low.relaxed_narrow(high)
}

//! H0 of a field on the lattice.
//!
//! Components can only meet at a well whose lower neighbours form several arcs around it. Such wells
//! are few, and a table of the possible rings finds them.

use persist_topo_core::{LatticeKind, Sweep};

use super::tiles::Tiles;

/// One bar of a [`Field`](crate::Field)'s sublevel filtration.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Valley {
    /// The lowest well.
    pub well: usize,
    /// The value there.
    pub bottom: f64,
    /// The value at which the valley joins a deeper one; none for the deepest of a piece of tissue.
    pub spill: Option<f64>,
}

/// For each set of lower sites in a ring, one neighbour from each arc that they form.
const fn arcs(ring: u32) -> [u8; 256] {
    let (step, neighbours) = if ring == 6 { (1, 0b11_1111) } else { (2, 0b0101_0101) };
    let mut table = [0; 256];
    let mut lower: u32 = 0;
    while lower < 1 << ring {
        let twice = lower | lower << ring;
        let follows = (twice >> (ring - 1)) & (twice >> (ring - step));
        let starts = lower & neighbours & !follows;
        table[lower as usize] = if lower == (1 << ring) - 1 { 1 } else { starts as u8 };
        lower += 1;
    }
    table
}

#[derive(Default)]
pub(super) struct ValleyFinder {
    arcs: Vec<u8>,
    critical: Vec<u32>,
    minima: Vec<u32>,
    sweep: Sweep,
}

impl ValleyFinder {
    pub(super) fn find(&mut self, tiles: &Tiles, levels: &[f64]) -> Vec<Valley> {
        match tiles.kind {
            LatticeKind::Hexagonal => self.find_with::<6>(tiles, levels, &const { arcs(6) }),
            LatticeKind::Square => self.find_with::<8>(tiles, levels, &const { arcs(8) }),
        }
    }

    fn find_with<const RING: usize>(
        &mut self,
        tiles: &Tiles,
        levels: &[f64],
        table: &[u8; 256],
    ) -> Vec<Valley> {
        let rings = tiles.rings.as_chunks::<RING>().0;
        self.arcs.resize(tiles.slots(), 0);
        self.critical.resize(tiles.occupied.len(), 0);
        let mut found = 0;
        for &slot in &tiles.occupied {
            // Levels are not negative, so their bits order them. Ties go to the earlier site.
            let level = levels[slot as usize].to_bits();
            let mut lower = 0u8;
            for (direction, &other) in rings[slot as usize].iter().enumerate().rev() {
                let limit = level + u64::from(direction >= RING / 2);
                lower = 2 * lower + u8::from(levels[other as usize].to_bits() < limit);
            }
            let arcs = table[usize::from(lower)];
            self.arcs[slot as usize] = arcs;
            self.critical[found] = slot;
            found += usize::from((arcs == 0) | (arcs & arcs.wrapping_sub(1) != 0));
        }

        let (arcs, critical) = (&self.arcs, &self.critical[..found]);
        self.minima.clear();
        self.minima.extend(critical.iter().filter(|&&slot| arcs[slot as usize] == 0));
        let towards = |slot: u32, arcs: u8| rings[slot as usize][arcs.trailing_zeros() as usize];
        let junctions = critical.iter().flat_map(|&slot| {
            let further = |&arcs: &u8| Some(arcs & arcs.wrapping_sub(1)).filter(|&rest| rest != 0);
            std::iter::successors(further(&arcs[slot as usize]), further)
                .map(move |rest| (slot, towards(slot, rest)))
        });
        let down = |slot: u32| towards(slot, arcs[slot as usize]);
        let pairs = self.sweep.run(levels, &self.minima, junctions, down);
        let valleys = pairs.iter().map(|pair| Valley {
            well: tiles.well_in[pair.birth as usize] as usize,
            bottom: levels[pair.birth as usize],
            spill: pair.death.map(|slot| levels[slot as usize]),
        });
        let mut kept = Vec::with_capacity(pairs.len());
        kept.extend(valleys.filter(|valley| valley.spill != Some(valley.bottom)));
        kept
    }
}

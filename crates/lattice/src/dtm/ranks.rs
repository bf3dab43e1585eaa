//! Counting a shell's wells by look-up, on a small lattice.
//!
//! A boundary shell passes through an expressing well, so it is enough to know each well's rank in
//! distance from each site. The sites of a tile mostly have the same few wells on their shells, and so read the
//! same few cache lines.

use fearless_simd::{dispatch, i16x16, prelude::*, u16x16, u32x8, u32x16};
use persist_topo_kernels::simd;
use rayon::prelude::*;

use super::quantile::spread;
use super::shells::{Radii, Shells};
use super::tally::Tally;
use super::tiles::{LANES, Tiles, squared_lengths, transposed};
use crate::site::Geometry;

/// The most pairs of a well and a tile, at 36 bytes each. A whole 6.5 mm Visium slide has 1.6 million.
const MAX_ENTRIES: usize = 2_000_000;
/// Within this there are fewer squared distances, and fewer shells, than the next two constants.
const MAX_DIAMETER: f32 = 160.0;
const MAX_SQUARED: usize = 1 << 15;
const MAX_SHELLS: usize = 1 << 13;
/// The low bits of a rank, which count the wells that tie with it.
const TIE_BITS: u32 = 6;
/// The tiles whose entries for one well lie together.
const BLOCK: usize = 32;
/// Neighbouring lanes mostly share their well, so these stand for all.
const PREFETCHED_LANES: [usize; 6] = [0, 3, 6, 9, 12, 15];

pub(super) struct Ranks {
    /// For each [`BLOCK`] of tiles, each well and each tile of the block.
    blocks: Vec<Vec<[Entry; BLOCK]>>,
}

/// One well's ranks from a tile's sites, in [`transposed`] lanes.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// The fewest wells nearer than it: to an even lane in the low half, to an odd lane in the high.
    bases: u32,
    /// The wells beyond the base, above [`TIE_BITS`] for those at the same distance.
    beyond: [u16; LANES],
}

impl Entry {
    /// From the ranks of the even lanes and then the odd. `stored` gathers the bits of `beyond`,
    /// with any that do not fit.
    #[inline(always)]
    fn new<S: Simd>(simd: S, ranks: &[u32; LANES], stored: &mut u32x8<S>) -> Self {
        let (even, odd) = u32x16::load_array_ref(simd, ranks).split();
        let bases = [even.reduce_min() >> TIE_BITS, odd.reduce_min() >> TIE_BITS];
        let (even, odd) = (even - (bases[0] << TIE_BITS), odd - (bases[1] << TIE_BITS));
        *stored |= even | odd;
        let beyond = (odd << u16::BITS | even).bitcast::<u16x16<S>>().to_array();
        Self { bases: bases[1] << u16::BITS | bases[0], beyond }
    }
}

impl Ranks {
    /// Gives nothing if the lattice is too large.
    pub(super) fn new(tiles: &Tiles, diameter: f32) -> Option<Self> {
        let wells = tiles.occupied.len();
        if wells * tiles.corners.len() > MAX_ENTRIES || diameter > MAX_DIAMETER {
            return None;
        }
        let mut shell_of = Box::new([0; MAX_SQUARED]);
        let orbits = tiles.kind.orbits((diameter * diameter) as i64);
        let shells = orbits.chunk_by(|a, b| a.0 == b.0);
        (1..)
            .zip(shells.clone())
            .for_each(|(shell, orbits)| shell_of[orbits[0].0 as usize] = shell);
        let shells = shells.count() + 1;

        let blocks = tiles.wrapped.as_chunks().0.par_chunks(BLOCK);
        let blocks = blocks.map(
            |sites| dispatch!(simd::level(), simd => block(simd, tiles, &shell_of, shells, sites)),
        );
        Some(Self { blocks: blocks.collect::<Option<_>>()? })
    }

    /// The number of wells nearer than this one to each [`transposed`] lane of a tile.
    pub(super) fn nearer(&self, tile: usize, well: u32) -> [u16; LANES] {
        let entry = &self.blocks[tile / BLOCK][well as usize][tile % BLOCK];
        std::array::from_fn(|lane| {
            (entry.bases >> (lane as u32 % 2 * u16::BITS)) as u16 + (entry.beyond[lane] >> TIE_BITS)
        })
    }

    /// Starts loading what [`count`](Self::count) will read for a tile, which is rarely in the cache.
    #[inline(always)]
    pub(super) fn prefetch(&self, tile: usize, wells: &[u16; LANES]) {
        let first = std::ptr::from_ref(&self.blocks[tile / BLOCK][0][tile % BLOCK]);
        for lane in PREFETCHED_LANES {
            prefetch(first.wrapping_add(BLOCK * usize::from(wells[lane])).cast());
        }
    }

    /// Adds the wells nearer than each shell to `shells`, and if `with_shell` those on it too.
    #[inline(always)]
    pub(super) fn count<S: Simd>(
        &self,
        simd: S,
        radii: &[Radii],
        with_shell: bool,
        shells: &mut Shells,
    ) {
        let on_shell = if with_shell { (1 << TIE_BITS) - 1 } else { 0 };
        for (tile, radii) in radii.iter().enumerate() {
            let block = &self.blocks[tile / BLOCK][..];
            let wells = u16x16::load_array_ref(simd, &radii.wells);
            let (mut bases, mut beyond) = (u16x16::splat(simd, 0), u16x16::splat(simd, 0));
            let mut lanes = u64::from(u16::MAX);
            while lanes != 0 {
                let well = radii.wells[lanes.trailing_zeros() as usize % LANES];
                let (entry, same) = (&block[usize::from(well)][tile % BLOCK], wells.simd_eq(well));
                bases = same.select(u32x8::splat(simd, entry.bases).bitcast(), bases);
                beyond = same.select(u16x16::load_array_ref(simd, &entry.beyond), beyond);
                lanes &= !same.to_bitmask();
            }
            let nearer = bases + (beyond >> TIE_BITS);
            for (stored, counts) in
                shells.of_tile(tile).into_iter().zip([nearer, nearer + (beyond & on_shell)])
            {
                for (row, stored) in stored.as_chunks_mut().0.iter_mut().enumerate() {
                    let counts = spread(counts.cast_signed(), row) & i64::from(u16::MAX);
                    Tally::store_row(Tally::load_row(simd, stored) + counts, stored);
                }
            }
        }
    }
}

/// The entries of some tiles, by a counting sort of the wells. Nothing if they do not fit.
#[inline(always)]
fn block<S: Simd>(
    simd: S,
    tiles: &Tiles,
    shell_of: &[u16; MAX_SQUARED],
    shells: usize,
    sites: &[[[i16; 2]; LANES]],
) -> Option<Vec<[Entry; BLOCK]>> {
    let wells: Vec<_> = tiles.slot_of.iter().map(|&slot| tiles.wrapped[slot as usize]).collect();
    let mut entries = vec![[Entry::default(); BLOCK]; wells.len()];
    // The shell of each well from each lane, and then its rank.
    let mut found = vec![[0; LANES]; wells.len()];
    let mut counts = vec![[0; LANES]; MAX_SHELLS];
    let counts = counts.first_chunk_mut::<MAX_SHELLS>()?;
    let (mut stored, mut tie_bits) = (u32x8::splat(simd, 0), u32x16::splat(simd, 0));
    for (tile, sites) in sites.iter().enumerate() {
        let site = |lane: usize| sites[transposed(lane % (LANES / 2) * 2 + lane / (LANES / 2))];
        let lanes = [0, 1].map(|axis| i16x16::from_fn(simd, |lane| site(lane)[axis]));
        for (well, found) in wells.iter().zip(&mut found) {
            let squared = squared_lengths(tiles.kind, [lanes[0] - well[0], lanes[1] - well[1]]);
            let (low, high) = squared.cast_unsigned().widen();
            low.combine(high).store_array(found);
        }
        counts[..shells].fill([0; LANES]);
        for found in &mut found {
            for (lane, found) in found.iter_mut().enumerate() {
                *found = shell_of[*found as usize % MAX_SQUARED].into();
                counts[*found as usize % MAX_SHELLS][lane] += 1;
            }
        }
        let mut nearer = u32x16::splat(simd, 0);
        for counts in &mut counts[..shells] {
            let tied = u32x16::load_array_ref(simd, counts);
            (nearer << TIE_BITS | tied).store_array(counts);
            nearer += tied;
            tie_bits |= tied;
        }
        for found in &mut found {
            for (lane, found) in found.iter_mut().enumerate() {
                *found = counts[*found as usize % MAX_SHELLS][lane];
            }
        }
        for (ranks, entries) in found.iter().zip(&mut entries) {
            entries[tile % BLOCK] = Entry::new(simd, ranks, &mut stored);
        }
    }
    (stored.reduce_max() <= u16::MAX.into() && tie_bits.reduce_max() >> TIE_BITS == 0)
        .then_some(entries)
}

#[inline(always)]
fn prefetch(address: *const u16) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    let _ = address;
}

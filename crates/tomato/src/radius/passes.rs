//! The questions asked of fixed-radius neighbourhoods.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use persist_topo_core::bits::{bits, mask};

use super::walk::{LANES, Leaf, Pass};
use crate::NONE;
use crate::basins::Contact;
use crate::tree::Tree;

/// The least and greatest of a node's values, leaving out `NONE`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    least: u32,
    /// One past the greatest, so that it is 0 if there are no values.
    end: u32,
}

impl Span {
    pub(super) fn of_nodes<const D: usize>(tree: &Tree<D>, values: &[u32]) -> Vec<Self> {
        tree.summarise(
            Self { least: NONE, end: 0 },
            |slot| Self { least: values[slot], end: values[slot].wrapping_add(1) },
            |a, b| Self { least: a.least.min(b.least), end: a.end.max(b.end) },
        )
    }

    /// The value, if there is just one, or else `NONE`.
    #[inline(always)]
    fn only(self) -> u32 {
        if self.least.wrapping_add(1) == self.end { self.least } else { NONE }
    }
}

/// The number of points in range, the point itself included.
pub(super) struct Count;

impl Pass for Count {
    type Carry = usize;
    type Answer = f64;
    type Extra = ();
    const START: usize = 0;

    #[inline(always)]
    fn absorbs(&self, _: usize, len: usize, count: &mut usize) -> bool {
        *count += len;
        true
    }

    #[inline(always)]
    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        absorbed: usize,
        answers: &mut [f64],
        (): &mut (),
    ) {
        let (zero, one) = (f64x8::splat(leaf.simd, 0.0), f64x8::splat(leaf.simd, 1.0));
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let lanes = leaf.lanes(group);
            let mut count = f64x8::splat(leaf.simd, absorbed as f64);
            for &slot in leaf.candidates {
                count += lanes.in_range(&leaf.items[slot as usize]).select(one, zero);
            }
            answers.copy_from_slice(&count.as_slice()[..answers.len()]);
        }
    }
}

/// The sum of `exp(-decay * distance²)` over the points in range.
pub(super) struct KernelSum {
    pub(super) decay: f64,
}

impl Pass for KernelSum {
    type Carry = ();
    type Answer = f64;
    type Extra = ();
    const START: () = ();

    #[inline(always)]
    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        (): (),
        answers: &mut [f64],
        (): &mut (),
    ) {
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let lanes = leaf.lanes(group);
            for &slot in leaf.candidates {
                let item = &leaf.items[slot as usize];
                let distance2 = lanes.distance2(item);
                for lane in bits(lanes.in_range(item).to_bitmask()) {
                    answers[lane] += (-self.decay * distance2[lane]).exp();
                }
            }
        }
    }
}

/// The least rank in range.
pub(super) struct Earliest<'a> {
    pub(super) rank: &'a [u32],
    pub(super) ranks: Vec<Span>,
}

impl Pass for Earliest<'_> {
    type Carry = u32;
    type Answer = u32;
    type Extra = ();
    const START: u32 = NONE;

    #[inline(always)]
    fn skips(&self, query: usize, source: usize, earliest: u32) -> bool {
        self.ranks[source].least >= earliest.min(self.ranks[query].end)
    }

    #[inline(always)]
    fn absorbs(&self, source: usize, _: usize, earliest: &mut u32) -> bool {
        *earliest = self.ranks[source].least.min(*earliest);
        true
    }

    #[inline(always)]
    fn wants(&self, query: usize, slots: Range<usize>) -> u64 {
        let end = self.ranks[query].end;
        mask(self.rank[slots].iter().map(|&rank| rank < end))
    }

    #[inline(always)]
    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        absorbed: u32,
        answers: &mut [u32],
        (): &mut (),
    ) {
        let absorbed = f64x8::splat(leaf.simd, f64::from(absorbed));
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let lanes = leaf.lanes(group);
            let mut earliest = absorbed;
            for &slot in leaf.candidates {
                let rank = f64x8::splat(leaf.simd, f64::from(self.rank[slot as usize]));
                let in_range = lanes.in_range(&leaf.items[slot as usize]);
                earliest = earliest.min(in_range.select(rank, absorbed));
            }
            for (answer, &rank) in answers.iter_mut().zip(earliest.as_slice()) {
                *answer = rank as u32;
            }
        }
    }
}

/// The earliest contact, within each leaf, of each pair of basins.
pub(super) struct Contacts<'a> {
    pub(super) rank: &'a [u32],
    pub(super) ranks: Vec<Span>,
    pub(super) basin: &'a [u32],
    pub(super) basins: Vec<Span>,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) contacts: Vec<Contact>,
    /// For each candidate, the leaf's points that are later than it, in range and in another basin.
    touches: Vec<u64>,
    /// The same, gathered by the candidates' basins.
    by_basin: Vec<(u32, u64)>,
}

impl Pass for Contacts<'_> {
    type Carry = ();
    type Answer = ();
    type Extra = Found;
    const START: () = ();

    #[inline(always)]
    fn skips(&self, query: usize, source: usize, (): ()) -> bool {
        let only = self.basins[query].only();
        self.ranks[source].least >= self.ranks[query].end
            || (only != NONE && only == self.basins[source].only())
    }

    #[inline(always)]
    fn wants(&self, query: usize, slots: Range<usize>) -> u64 {
        let (end, only) = (self.ranks[query].end, self.basins[query].only());
        let points = self.rank[slots.clone()].iter().zip(&self.basin[slots]);
        mask(points.map(|(&rank, &basin)| (rank < end) & (basin != only)))
    }

    #[inline(always)]
    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        (): (),
        _: &mut [()],
        found: &mut Found,
    ) {
        if leaf.candidates.is_empty() {
            return;
        }
        found.touches.clear();
        found.touches.resize(leaf.candidates.len(), 0);
        for group in 0..leaf.slots.len().div_ceil(LANES) {
            let lanes = leaf.lanes(group);
            // `NONE` wraps to 0, which is later than nothing.
            let ends = leaf.load(group, |slot| f64::from(self.rank[slot].wrapping_add(1)));
            let (ranks, basins) =
                (ends - 1.0, leaf.load(group, |slot| f64::from(self.basin[slot])));
            for (touches, &slot) in found.touches.iter_mut().zip(leaf.candidates) {
                let slot = slot as usize;
                let later = ranks.simd_gt(f64::from(self.rank[slot]));
                let same = basins.simd_eq(f64::from(self.basin[slot]));
                let touching = lanes.in_range(&leaf.items[slot]) & later & !same;
                *touches |= touching.to_bitmask() << (group * LANES);
            }
        }
        self.record(leaf.slots.start, leaf.candidates, found);
    }
}

impl Contacts<'_> {
    fn record(&self, first_slot: usize, candidates: &[u32], found: &mut Found) {
        let Found { contacts, touches, by_basin } = found;
        by_basin.clear();
        for (&touches, &slot) in touches.iter().zip(candidates).filter(|(t, _)| **t != 0) {
            let basin = self.basin[slot as usize];
            match by_basin.iter_mut().rfind(|(other, _)| *other == basin) {
                Some((_, all)) => *all |= touches,
                None => by_basin.push((basin, touches)),
            }
        }
        let first_contact = contacts.len();
        for &(other, touches) in by_basin.iter() {
            for slot in bits(touches).map(|lane| first_slot + lane) {
                let new = Contact::new(self.basin[slot], other, self.rank[slot]);
                match contacts[first_contact..].iter_mut().rfind(|old| old.basins == new.basins) {
                    Some(old) => old.rank = old.rank.min(new.rank),
                    None => contacts.push(new),
                }
            }
        }
    }
}

/// For points that are not kept, the nearest kept point in range.
pub(super) struct NearestKept<'a> {
    pub(super) kept: &'a [bool],
    /// For each node, whether it holds a point that is not kept, and whether it holds one that is.
    pub(super) holds: Vec<[bool; 2]>,
}

impl Pass for NearestKept<'_> {
    type Carry = ();
    type Answer = u32;
    type Extra = ();
    const START: () = ();

    #[inline(always)]
    fn skips(&self, query: usize, source: usize, (): ()) -> bool {
        !(self.holds[query][0] && self.holds[source][1])
    }

    #[inline(always)]
    fn wants(&self, _: usize, slots: Range<usize>) -> u64 {
        mask(self.kept[slots].iter().copied())
    }

    #[inline(always)]
    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        (): (),
        answers: &mut [u32],
        (): &mut (),
    ) {
        answers.fill(NONE);
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let lanes = leaf.lanes(group);
            let open = leaf.load(group, |slot| f64::from(self.kept[slot])).simd_eq(0.0);
            let mut best = [(f64::INFINITY, NONE); LANES];
            for &slot in leaf.candidates {
                let item = &leaf.items[slot as usize];
                let distance2 = lanes.distance2(item);
                for lane in bits((lanes.in_range(item) & open).to_bitmask()) {
                    if (distance2[lane], item.row) < best[lane] {
                        (best[lane], answers[lane]) = ((distance2[lane], item.row), slot);
                    }
                }
            }
        }
    }
}

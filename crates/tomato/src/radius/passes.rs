//! The questions asked of fixed-radius neighbourhoods.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::kd_tree::KdTree;

use super::walk::{LANES, Leaf, Pass};
use crate::NONE;
use crate::basins::{Ascent, Contact, ranked};

/// The least and greatest of a node's values, leaving out `NONE`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    least: u32,
    /// One past the greatest, so that it is 0 if there are no values.
    end: u32,
}

impl Span {
    pub(super) fn of_nodes<const D: usize>(tree: &KdTree<D>, values: &[u32]) -> Vec<Self> {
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
    type Answer = u32;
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
        answers: &mut [u32],
        (): &mut (),
    ) {
        let (zero, one) = (f64x8::splat(leaf.simd, 0.0), f64x8::splat(leaf.simd, 1.0));
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let lanes = leaf.lanes(group);
            let mut count = f64x8::splat(leaf.simd, absorbed as f64);
            for &slot in leaf.candidates {
                count += lanes.in_range(&leaf.points[slot as usize]).select(one, zero);
            }
            answers.iter_mut().zip(count.as_slice()).for_each(|(answer, &n)| *answer = n as u32);
        }
    }
}

/// The slot of the earliest point in range, or of one that is early enough for the ascent.
pub(super) struct Earliest<'a> {
    pub(super) rank: &'a [u32],
    pub(super) ranks: Vec<Span>,
    /// Each node's earliest point, [`ranked`].
    pub(super) earliest: Vec<u64>,
    pub(super) ascent: Ascent,
}

/// A normal float that orders as a [`ranked`] slot does and keeps its low bits, since most
/// processors have a vector minimum only for floats of this width. Ranks end below its cap.
#[inline(always)]
fn as_float(ranked: u64) -> f64 {
    const NORMAL: u64 = f64::MIN_POSITIVE.to_bits();
    f64::from_bits(ranked.min(f64::MAX.to_bits() - NORMAL) + NORMAL)
}

impl Pass for Earliest<'_> {
    type Carry = u64;
    type Answer = u32;
    /// Room for the keys of a leaf's candidates.
    type Extra = Vec<f64>;
    const START: u64 = u64::MAX;

    #[inline(always)]
    fn skips(&self, query: usize, source: usize, earliest: u64) -> bool {
        let (earliest, ranks) = ((earliest >> 32) as u32, self.ranks[query]);
        self.ranks[source].least >= ranks.end.min(earliest)
            || (self.ascent == Ascent::Any && earliest < ranks.least)
    }

    #[inline(always)]
    fn absorbs(&self, source: usize, _: usize, earliest: &mut u64) -> bool {
        *earliest = self.earliest[source].min(*earliest);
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
        absorbed: u64,
        answers: &mut [u32],
        keys: &mut Vec<f64>,
    ) {
        let absorbed = f64x8::splat(leaf.simd, as_float(absorbed));
        keys.clear();
        keys.extend(leaf.candidates.iter().map(|&slot| as_float(ranked(self.rank, slot as usize))));
        for (group, answers) in answers.chunks_mut(LANES).enumerate() {
            let lanes = leaf.lanes(group);
            let mut earliest = absorbed;
            for (&slot, &key) in leaf.candidates.iter().zip(&*keys) {
                let in_range = lanes.in_range(&leaf.points[slot as usize]);
                earliest = earliest.min(in_range.select(f64x8::splat(leaf.simd, key), absorbed));
            }
            for (answer, key) in answers.iter_mut().zip(earliest.as_slice()) {
                *answer = key.to_bits() as u32;
            }
        }
    }

    fn finish(&self, keys: &mut Vec<f64>) {
        *keys = Vec::new();
    }
}

/// The earliest contact, within each task, of each pair of basins.
pub(super) struct Contacts<'a> {
    pub(super) rank: &'a [u32],
    pub(super) ranks: Vec<Span>,
    pub(super) peak: &'a [u32],
    pub(super) peaks: Vec<Span>,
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
        let only = self.peaks[query].only();
        self.ranks[source].least >= self.ranks[query].end
            || (only != NONE && only == self.peaks[source].only())
    }

    #[inline(always)]
    fn wants(&self, query: usize, slots: Range<usize>) -> u64 {
        let (end, only) = (self.ranks[query].end, self.peaks[query].only());
        let points = self.rank[slots.clone()].iter().zip(&self.peak[slots]);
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
            let (ranks, basins) = (ends - 1.0, leaf.load(group, |slot| f64::from(self.peak[slot])));
            for (touches, &slot) in found.touches.iter_mut().zip(leaf.candidates) {
                let slot = slot as usize;
                let later = ranks.simd_gt(f64::from(self.rank[slot]));
                let same = basins.simd_eq(f64::from(self.peak[slot]));
                let touching = lanes.in_range(&leaf.points[slot]) & later & !same;
                *touches |= touching.to_bitmask() << (group * LANES);
            }
        }
        self.record(leaf.slots.start, leaf.candidates, found);
    }

    fn finish(&self, found: &mut Found) {
        Contact::keep_earliest(&mut found.contacts, self.rank);
        (found.touches, found.by_basin) = Default::default();
    }
}

impl Contacts<'_> {
    fn record(&self, first_slot: usize, candidates: &[u32], found: &mut Found) {
        let Found { contacts, touches, by_basin } = found;
        by_basin.clear();
        for (&touches, &slot) in touches.iter().zip(candidates).filter(|(t, _)| **t != 0) {
            let basin = self.peak[slot as usize];
            match by_basin.iter_mut().rfind(|(other, _)| *other == basin) {
                Some((_, all)) => *all |= touches,
                None => by_basin.push((basin, touches)),
            }
        }
        let first_contact = contacts.len();
        for &(other, touches) in by_basin.iter() {
            for slot in bits(touches).map(|lane| first_slot + lane) {
                let new = Contact::new(slot, other, self.peak);
                match contacts[first_contact..].iter_mut().rfind(|old| old.peaks == new.peaks) {
                    Some(old) if new.rank(self.rank) < old.rank(self.rank) => *old = new,
                    Some(_) => {}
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
    pub(super) rows: &'a [u32],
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
                let at = &leaf.points[slot as usize];
                let (distance2, row) = (lanes.distance2(at), self.rows[slot as usize]);
                for lane in bits((lanes.in_range(at) & open).to_bitmask()) {
                    if (distance2[lane], row) < best[lane] {
                        (best[lane], answers[lane]) = ((distance2[lane], row), slot);
                    }
                }
            }
        }
    }
}

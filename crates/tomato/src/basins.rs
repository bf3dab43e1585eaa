//! Mode seeking on any graph: who climbs to which peak, and where the basins first meet.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::order::{for_each_index, sort, tabulate};
use crate::{GRAIN, NONE};

/// A point with an earlier neighbour in another basin.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Contact {
    /// The two basins, the elder first.
    pub(crate) basins: [u32; 2],
    /// The point's rank.
    pub(crate) rank: u32,
}

impl Contact {
    pub(crate) fn new(a: u32, b: u32, rank: u32) -> Self {
        Self { basins: [a.min(b), a.max(b)], rank }
    }
}

/// What mode seeking asks of a graph. Arrays are indexed by slot, the graph's own numbering of the
/// points. A point whose rank is `NONE` is left out of the graph.
pub(crate) trait Links: Sync {
    /// For each point, the least rank among itself and its neighbours.
    fn earliest(&self, rank: &[u32]) -> Vec<u32>;

    /// Contacts in any order, among which is the earliest one of each pair of basins that touch.
    fn contacts(&self, rank: &[u32], basin: &[u32]) -> Vec<Contact>;

    /// Calls `visit` with each neighbour's slot and a number that grows with its distance.
    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64));

    /// For each point that is not kept, its nearest kept neighbour (ties: first in the input).
    fn nearest_kept(&self, kept: &[bool]) -> Vec<u32>;
}

pub(crate) struct Basins {
    /// Each slot's basin, or `NONE`. Basins are numbered in the order of their peaks' ranks.
    pub(crate) of_slot: Vec<u32>,
    /// Each basin's peak, as a slot.
    pub(crate) peaks: Vec<u32>,
}

impl Basins {
    /// Lets each point climb to its earliest neighbour until it can climb no more.
    pub(crate) fn climb(
        links: &dyn Links,
        rank: &[u32],
        slot_of_rank: impl Fn(u32) -> u32 + Sync,
    ) -> Self {
        let mut of_slot = links.earliest(rank);
        let up = tabulate(rank.len(), |slot| {
            AtomicU32::new(if rank[slot] == NONE { NONE } else { slot_of_rank(of_slot[slot]) })
        });
        let slots = (0..rank.len() as u32).into_par_iter().with_min_len(GRAIN);
        let is_peak = |&slot: &u32| up[slot as usize].load(Relaxed) == slot;
        let mut peaks: Vec<u32> = slots.filter(is_peak).map(|slot| rank[slot as usize]).collect();
        sort(&mut peaks);
        peaks.par_iter_mut().with_min_len(GRAIN).for_each(|peak| *peak = slot_of_rank(*peak));

        // An entry of `up` is a slot further uphill or, with this bit set, the answer. Threads
        // race only to write entries that are true, so the outcome does not depend on timing.
        const SETTLED: u32 = 1 << 31;
        for_each_index(peaks.len(), |b| up[peaks[b] as usize].store(b as u32 | SETTLED, Relaxed));
        of_slot.par_iter_mut().with_min_len(GRAIN).enumerate().for_each(|(slot, basin)| {
            let mut top = up[slot].load(Relaxed);
            while top < SETTLED {
                top = up[top as usize].load(Relaxed);
            }
            let mut step = slot as u32;
            while step < SETTLED {
                let entry = &up[step as usize];
                step = entry.load(Relaxed);
                entry.store(top, Relaxed);
            }
            *basin = if top == NONE { NONE } else { top - SETTLED };
        });
        Self { of_slot, peaks }
    }

    /// The first contact of each pair of basins, in the order that ToMATo comes upon them.
    pub(crate) fn meetings(
        &self,
        links: &dyn Links,
        rank: &[u32],
        by_rank: &[u32],
    ) -> Vec<Contact> {
        let mut meetings = links.contacts(rank, &self.of_slot);
        let pair = |c: &Contact| u64::from(c.basins[0]) << 32 | u64::from(c.basins[1]);
        meetings.par_sort_unstable_by_key(|c| u128::from(pair(c)) << 32 | u128::from(c.rank));
        meetings.dedup_by_key(|contact| contact.basins);
        meetings.par_sort_unstable_by_key(|contact| contact.rank);
        let shared = meetings.chunk_by_mut(|a, b| a.rank == b.rank).filter(|run| run.len() > 1);
        shared.collect::<Vec<_>>().into_par_iter().with_min_len(64).for_each(|run| {
            self.nearest_first(links, rank, by_rank[run[0].rank as usize] as usize, run);
        });
        meetings
    }

    /// Orders the meetings at one point by the nearest earlier neighbour in each other basin.
    fn nearest_first(&self, links: &dyn Links, rank: &[u32], slot: usize, run: &mut [Contact]) {
        let own = self.of_slot[slot];
        let mut keyed: Vec<_> = run.iter().map(|&c| ((f64::INFINITY, NONE), c)).collect();
        keyed.sort_unstable_by_key(|(_, contact)| contact.basins);
        links.neighbours(slot, &mut |other, distance| {
            let basins = Contact::new(own, self.of_slot[other], 0).basins;
            if rank[other] < rank[slot]
                && let Ok(at) = keyed.binary_search_by_key(&basins, |(_, contact)| contact.basins)
                && (distance, rank[other]) < keyed[at].0
            {
                keyed[at].0 = (distance, rank[other]);
            }
        });
        keyed.sort_unstable_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        run.iter_mut().zip(keyed).for_each(|(place, (_, contact))| *place = contact);
    }
}

//! Mode seeking on any graph: which peak each point ascends to, and where the basins first meet.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use persist_topo_core::Cancelled;
use rayon::prelude::*;

use crate::order::order_by;
use crate::parallel::{for_each_index, sort, tabulate};
use crate::stage::Stage;
use crate::{GRAIN, NONE};

/// A point with an earlier neighbour in another basin.
#[derive(Clone, Copy)]
pub(crate) struct Contact {
    /// The slots of the two basins' peaks, the lesser first.
    pub(crate) peaks: [u32; 2],
    pub(crate) slot: u32,
}

impl Contact {
    pub(crate) fn new(slot: usize, other_peak: u32, peak: &[u32]) -> Self {
        Self { peaks: [peak[slot].min(other_peak), peak[slot].max(other_peak)], slot: slot as u32 }
    }

    #[inline]
    pub(crate) fn rank(&self, rank: &[u32]) -> u32 {
        rank[self.slot as usize]
    }

    /// Keeps the earliest contact of each pair of basins, in no more room than those need.
    pub(crate) fn keep_earliest(contacts: &mut Vec<Self>, rank: &[u32]) {
        contacts.sort_unstable_by_key(|c| u64::from(c.peaks[0]) << 32 | u64::from(c.peaks[1]));
        let earliest = |same: &[Self]| same.iter().copied().min_by_key(|c| c.rank(rank));
        *contacts = contacts.chunk_by(|a, b| a.peaks == b.peaks).filter_map(earliest).collect();
        contacts.shrink_to_fit();
    }
}

/// Which neighbour a point climbs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ascent {
    /// The earliest, as ToMATo asks.
    Steepest,
    /// Any that is earlier than the point, which is enough to find components.
    Any,
}

/// A slot under its rank, so that the least of several tells where the earliest point is.
#[inline(always)]
pub(crate) fn ranked(rank: &[u32], slot: usize) -> u64 {
    u64::from(rank[slot]) << 32 | slot as u64
}

/// What mode seeking asks of a graph. Arrays are indexed by slot, the graph's own numbering of the
/// points. A point whose rank is `NONE` is left out of the graph.
pub(crate) trait Links: Sync {
    /// For each point in the graph, the slot of an earlier neighbour, or its own if it has none.
    fn uphill(&self, rank: &[u32], ascent: Ascent, stage: &Stage) -> Result<Vec<u32>, Cancelled>;

    /// Contacts, among which is the earliest one of each pair of basins that touch. They come in
    /// blocks, and those at one point are in one block.
    fn contacts(
        &self,
        rank: &[u32],
        peak: &[u32],
        stage: &Stage,
    ) -> Result<Vec<Vec<Contact>>, Cancelled>;

    /// Calls `visit` with each neighbour's slot and a number that grows with its distance.
    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64));

    /// For each point that is not kept, its nearest kept neighbour (ties: first in the input).
    fn nearest_kept(&self, kept: &[bool], stage: &Stage) -> Result<Vec<u32>, Cancelled>;
}

/// For each point, the slot of the peak at which its climb ends, or `NONE` if it is left out.
pub(crate) fn climb(
    links: &dyn Links,
    rank: &[u32],
    ascent: Ascent,
    stage: &Stage,
) -> Result<Vec<u32>, Cancelled> {
    let up: Vec<AtomicU32> =
        links.uphill(rank, ascent, stage)?.into_iter().map(AtomicU32::new).collect();
    let above = |slot: u32| up[slot as usize].load(Relaxed);
    // Threads race only to write the same peak, so the outcome does not depend on timing.
    for_each_index(up.len(), |slot| {
        if rank[slot] == NONE {
            return up[slot].store(NONE, Relaxed);
        }
        let (mut step, mut top) = (slot as u32, above(slot as u32));
        while above(top) != top {
            top = above(top);
        }
        while step != top {
            let next = above(step);
            up[step as usize].store(top, Relaxed);
            step = next;
        }
    });
    Ok(up.into_iter().map(AtomicU32::into_inner).collect())
}

/// The blocks of [`Links::contacts`], each in the order that ToMATo reaches its contacts.
pub(crate) fn meetings(
    links: &dyn Links,
    rank: &[u32],
    peak: &[u32],
    stage: &Stage,
) -> Result<Vec<Vec<Contact>>, Cancelled> {
    let mut blocks = links.contacts(rank, peak, stage)?;
    blocks.par_iter_mut().with_max_len(1).try_for_each(|block| {
        block.sort_unstable_by_key(|contact| contact.rank(rank));
        let shared = block.chunk_by_mut(|a, b| a.slot == b.slot).filter(|run| run.len() > 1);
        shared.for_each(|run| nearest_first(links, rank, peak, run));
        stage.advance(0, rank.len())
    })?;
    Ok(blocks)
}

/// Merges the blocks of [`meetings`] into one order.
pub(crate) fn merge(blocks: Vec<Vec<Contact>>, rank: &[u32]) -> Vec<Contact> {
    let all: Vec<Contact> = blocks.into_iter().flatten().collect();
    let first = |at: usize| all[at].rank(rank).into();
    let order = order_by(all.len(), first, |_| 0, |a, b| a.cmp(&b));
    tabulate(all.len(), |at| all[order[at] as usize])
}

/// Orders the meetings at one point by the nearest earlier neighbour in each other basin.
fn nearest_first(links: &dyn Links, rank: &[u32], peak: &[u32], run: &mut [Contact]) {
    let slot = run[0].slot as usize;
    let mut keyed: Vec<_> = run.iter().map(|&c| ((f64::INFINITY, NONE), c)).collect();
    keyed.sort_unstable_by_key(|(_, contact)| contact.peaks);
    links.neighbours(slot, &mut |other, distance| {
        let peaks = Contact::new(slot, peak[other], peak).peaks;
        if rank[other] < rank[slot]
            && let Ok(at) = keyed.binary_search_by_key(&peaks, |(_, contact)| contact.peaks)
            && (distance, rank[other]) < keyed[at].0
        {
            keyed[at].0 = (distance, rank[other]);
        }
    });
    keyed.sort_unstable_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    run.iter_mut().zip(keyed).for_each(|(place, (_, contact))| *place = contact);
}

/// The basins, numbered in the order of their peaks' ranks.
pub(crate) struct Basins {
    /// Each slot's peak or, for a peak, its basin's number plus [`Self::NUMBERED`].
    entries: Vec<AtomicU32>,
    /// Each basin's peak, as a slot.
    pub(crate) peaks: Vec<u32>,
}

impl Basins {
    const NUMBERED: u32 = 1 << 31;

    /// Numbers the peaks that [`climb`] found.
    pub(crate) fn new(peak: Vec<u32>, rank: &[u32]) -> Self {
        let slots = (0..peak.len()).into_par_iter().with_min_len(GRAIN);
        let peaks = slots.filter(|&slot| peak[slot] as usize == slot);
        let mut peaks: Vec<u64> = peaks.map(|slot| ranked(rank, slot)).collect();
        sort(&mut peaks, rayon::current_num_threads());
        let peaks = tabulate(peaks.len(), |basin| peaks[basin] as u32);
        let entries: Vec<AtomicU32> = peak.into_iter().map(AtomicU32::new).collect();
        for_each_index(peaks.len(), |basin| {
            entries[peaks[basin] as usize].store(basin as u32 + Self::NUMBERED, Relaxed);
        });
        Self { entries, peaks }
    }

    /// The basin of a point that is in the graph.
    #[inline]
    pub(crate) fn of(&self, slot: usize) -> u32 {
        let entry = self.entries[slot].load(Relaxed) as usize;
        let peak = std::hint::select_unpredictable(entry < Self::NUMBERED as usize, entry, slot);
        self.entries[peak].load(Relaxed) - Self::NUMBERED
    }

    /// The two basins of a contact, the elder first.
    pub(crate) fn at(&self, contact: &Contact) -> [u32; 2] {
        let [a, b] = contact.peaks.map(|peak| self.of(peak as usize));
        [a.min(b), a.max(b)]
    }
}

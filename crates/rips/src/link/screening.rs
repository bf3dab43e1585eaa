//! Finding, on neighbour lists, the edges whose links can change homology.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::bits::{Bits, with_bits};
use super::complex::Complex;
use super::lists::Neighbour;
use super::neighbours::Neighbours;
use super::shape::{Depth, Shape, Stars};
use crate::Error;
use crate::job::{Job, SWEEPING};

const OWNERS_PER_TASK: usize = 128;
/// Up to this many neighbours of an owner, all their stars together take little memory.
const MAX_CACHED_STARS: usize = 2048;
const NON_MEMBER: u32 = u32::MAX;

/// An edge whose link can change homology.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub rank: u32,
    pub owner: u32,
    pub components: u32,
    pub loops: u32,
}

impl Event {
    pub(super) fn boundaries(&self) -> usize {
        self.components.saturating_sub(1) as usize + self.loops as usize
    }
}

/// The edges that can change homology, by rank. The run holds `fixed` bytes already.
pub(super) fn screen(graph: &Neighbours, fixed: usize, job: &Job) -> Result<Vec<Event>, Error> {
    let points = graph.filtration.points;
    let depth = [Depth::Emptiness, Depth::Components, Depth::Loops][job.max_dim];
    let tasks = points.div_ceil(OWNERS_PER_TASK);
    let (next_task, threads) =
        (AtomicUsize::new(0), job.threads(tasks, fixed, Scratch::bytes(graph)));
    // One scratch for each thread, not each task, as it is as long as the cloud.
    let work = |_| {
        let (mut scratch, mut found) = (Scratch::new(graph), Vec::new());
        loop {
            let task = next_task.fetch_add(1, Ordering::Relaxed);
            if task >= tasks {
                return Ok(found);
            }
            job.report(SWEEPING, task, 2 * tasks)
                .inspect_err(|_| next_task.store(tasks, Ordering::Relaxed))?;
            for owner in (task * OWNERS_PER_TASK..points).take(OWNERS_PER_TASK).map(|v| v as u32) {
                scratch.inspect(owner, 0..graph.by_rank(owner).len(), depth, &mut |rank, shape| {
                    let (components, loops) =
                        (shape.roots.len() as u32, shape.loops().len() as u32);
                    found.push(Event { rank, owner, components, loops });
                });
            }
        }
    };
    let found: Vec<Vec<_>> =
        (0..threads).into_par_iter().map(work).collect::<Result<_, Error>>()?;
    let mut events = found
        .into_iter()
        .reduce(|mut all, more| {
            all.extend(more);
            all
        })
        .unwrap_or_default();
    events.par_sort_unstable_by_key(|event| event.rank);
    Ok(events)
}

pub(super) struct Scratch<'a> {
    graph: &'a Neighbours<'a>,
    /// Each point's place among the current owner's neighbours.
    places: Vec<u32>,
    shape: Shape,
}

impl<'a> Scratch<'a> {
    pub(super) fn new(graph: &'a Neighbours) -> Self {
        Self { graph, places: vec![NON_MEMBER; graph.filtration.points], shape: Shape::default() }
    }

    pub(super) fn bytes(graph: &Neighbours) -> usize {
        size_of::<u32>() * graph.filtration.points
    }

    /// Gives `report` the link of one edge, if it matters.
    pub(super) fn revisit(&mut self, event: &Event, depth: Depth, mut report: impl FnMut(&Shape)) {
        let neighbours = self.graph.by_rank(event.owner);
        let place = neighbours.partition_point(|neighbour| neighbour.rank < event.rank);
        self.inspect(event.owner, place..place + 1, depth, &mut |_, shape| report(shape));
    }

    /// Gives `report` the links that matter, of the edges that `owner` owns at these places.
    fn inspect(
        &mut self,
        owner: u32,
        places: std::ops::Range<usize>,
        depth: Depth,
        report: &mut dyn FnMut(u32, &Shape),
    ) {
        let Self { graph, shape, .. } = self;
        let neighbours = graph.by_rank(owner);
        let owns = |place: &usize| graph.owner([owner, neighbours[*place].vertex]) == owner;
        let Some(last) = places.clone().rfind(owns) else { return };
        let members = &neighbours[..=last];
        (0..).zip(members).for_each(|(place, member)| self.places[member.vertex as usize] = place);
        with_bits!(members.len() + 1, B => {
            let mut earlier = B::empty(members.len() + 1);
            let room = if members.len() > MAX_CACHED_STARS { 0 } else { members.len() + 1 };
            let stars = vec![(B::empty(room), 0); members.len() + 1];
            let mut local = Local { graph, members, places: &self.places, stars, now: 0 };
            for (place, member) in members.iter().enumerate() {
                if place >= places.start && owns(&place) {
                    local.now = member.rank;
                    if shape.inspect(&earlier.and(local.star(place)), &mut local, depth) {
                        shape.rename(|place| members[place as usize].vertex);
                        report(member.rank, shape);
                    }
                }
                earlier.insert(place);
            }
        });
        members.iter().for_each(|member| self.places[member.vertex as usize] = NON_MEMBER);
    }
}

/// The graph among one owner's neighbours. Stars are brought up to date only when asked for.
struct Local<'a, B> {
    graph: &'a Neighbours<'a>,
    members: &'a [Neighbour],
    places: &'a [u32],
    /// Each member's star, and how many of its own neighbours that accounts for. The last is a spare.
    stars: Vec<(B, usize)>,
    now: u32,
}

impl<B: Bits> Stars<B> for Local<'_, B> {
    #[inline]
    fn star(&mut self, place: usize) -> &B {
        let vertex = self.members[place].vertex;
        let (neighbours, count) = (self.graph.by_rank(vertex), self.members.len());
        let mut slot = place;
        if count > MAX_CACHED_STARS && self.stars[place].0.words().is_empty() {
            // Keeping a star wider than its list for every neighbour of a hub would be quadratic.
            slot = if 64 * neighbours.len() < count { count } else { place };
            self.stars[slot] = (B::empty(count + 1), 0);
        }
        let (star, seen) = &mut self.stars[slot];
        let unseen = &neighbours[*seen..];
        star.insert(place);
        if unseen.len() > 32 * self.members.len() {
            // Reading a hub's whole list for each of its neighbours would be quadratic.
            for (other, member) in self.members.iter().enumerate() {
                if self.graph.rank(vertex, member.vertex) < self.now {
                    star.insert(other);
                }
            }
            return star;
        }
        let (mut count, (now, places, spare)) = (0, (self.now, self.places, self.members.len()));
        let arrived =
            unseen.iter().take_while(|neighbour| neighbour.rank < now).inspect(|_| count += 1);
        // Non-members share one spare bit, which no lune holds.
        star.insert_all(
            arrived.map(|neighbour| (places[neighbour.vertex as usize] as usize).min(spare)),
        );
        *seen += count;
        star
    }
}

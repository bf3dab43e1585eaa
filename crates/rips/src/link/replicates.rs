//! Many subsets of one cloud in a single sweep.
//!
//! A subset's link is the whole cloud's, less the absent vertices. Each subset is one *lane* of a
//! wide integer, so a few operations show for all of them at once that an edge changes nothing.
//! Only the other lanes look at their own links. Threads share the first step by edges, and the
//! second by lanes.

use std::ops::Range;

use rayon::prelude::*;

use super::bits::{Bits, with_bits};
use super::complex::{ABSENT, Complex};
use super::homology::Homology;
use super::shape::{Depth, Shape};
use super::table::{Dense, Table};
use super::walker::{MAX_WALKERS, Walker, nth_part};
use crate::Error;
use crate::job::{Job, SWEEPING, dense_bytes};
use crate::simd::vectorised;

type Lanes = u128;
pub(crate) const LANES: usize = Lanes::BITS as usize;
/// Between rounds, the lanes drop the classes whose count is decided.
const ROUNDS: usize = 64;
/// A thread is worth its cost with this many edges to sweep.
const EDGES_PER_THREAD: usize = 1 << 15;

/// For at most [`LANES`] lists of points, the holes and voids with persistence above `threshold`.
pub(crate) fn count(
    table: &Table,
    subsets: &[Vec<u32>],
    threshold: f64,
    job: &Job,
) -> Result<Vec<[usize; 2]>, Error> {
    let points = table.filtration.points;
    let (mut absent, mut holders) = (vec![vec![ABSENT; points]; subsets.len()], vec![0; points]);
    for (index, members) in subsets.iter().enumerate() {
        for &member in members {
            absent[index][member as usize] = 0;
            holders[member as usize] |= 1 << index;
        }
    }
    let sweep = Sweep { table, subsets, absent, holders, threshold, job };
    with_bits!(points, B => sweep.run::<B>())
}

struct Sweep<'a> {
    table: &'a Table,
    subsets: &'a [Vec<u32>],
    absent: Vec<Vec<u32>>,
    /// For each vertex, the lanes that hold it.
    holders: Vec<Lanes>,
    threshold: f64,
    job: &'a Job<'a>,
}

struct Lane<'a, B> {
    present: B,
    homology: Homology<Dense<'a>>,
    /// No bar goes on beyond this length.
    end: f64,
}

/// One thread's lanes, from the `first` on.
struct Group<'a, B> {
    first: usize,
    lanes: Vec<Lane<'a, B>>,
    walker: Walker<'a, B>,
    shape: Shape,
}

/// The edges that may matter, each with the lanes in which it may.
type Candidates = Vec<(usize, Lanes)>;

impl Sweep<'_> {
    fn run<B: Bits>(&self) -> Result<Vec<[usize; 2]>, Error> {
        let edges = &self.table.filtration.edges;
        let wanted = (edges.len() / EDGES_PER_THREAD).min(MAX_WALKERS);
        let threads =
            self.job.threads(wanted, self.fixed_bytes(), Walker::<B>::bytes(self.holders.len()));
        let group = |index| self.group::<B>(nth_part(&(0..self.subsets.len()), index, threads));
        let mut groups: Vec<_> = (0..threads).into_par_iter().map(group).collect();
        let mut active = Lanes::MAX >> (LANES - self.subsets.len());
        let step = (edges.len() / ROUNDS).clamp(16, 1 << 15);
        for start in (0..edges.len()).step_by(step) {
            let deep = self.review(&mut groups, &mut active, edges[start].length)?;
            if active == 0 {
                break;
            }
            self.job.report(SWEEPING, start, edges.len())?;
            let candidates =
                self.screen(&mut groups, start..edges.len().min(start + step), active, deep);
            groups.par_iter_mut().for_each(|group| group.add_edges(&candidates));
        }
        // What still lives is censored at the cap.
        self.review(&mut groups, &mut active, self.job.cap)?;
        let lanes = groups.iter().flat_map(|group| &group.lanes);
        Ok(lanes.map(|lane| lane.homology.count_above(self.threshold)).collect())
    }

    fn fixed_bytes(&self) -> usize {
        dense_bytes(self.holders.len(), self.table.filtration.edges.len())
    }

    fn group<B: Bits>(&self, indices: Range<usize>) -> Group<'_, B> {
        let points = self.holders.len();
        let lane = |index: usize| {
            let (members, mut present) = (&self.subsets[index], B::empty(points));
            members.iter().for_each(|&member| present.insert(member as usize));
            let complex = Dense { table: self.table, absent: &self.absent[index] };
            let cone = complex.edges().get(cone_rank(complex, members) as usize);
            let end = cone.map_or(self.job.cap, |edge| edge.length);
            Lane { present, homology: Homology::new(complex, points, self.job), end }
        };
        let walker = Walker::new(&self.table.filtration);
        Group {
            first: indices.start,
            lanes: indices.map(lane).collect(),
            walker,
            shape: Shape::default(),
        }
    }

    /// Leaves `active` with the lanes whose counts can still change, and gives those that need more
    /// of a link than whether it is empty.
    fn review<B>(
        &self,
        groups: &mut [Group<B>],
        active: &mut Lanes,
        now: f64,
    ) -> Result<Lanes, Error> {
        let mut held = self.fixed_bytes();
        let mut deep = 0;
        for (index, lane) in groups.iter_mut().flat_map(|group| &mut group.lanes).enumerate() {
            if *active >> index & 1 == 1 {
                held = lane.homology.check_memory(held, self.job)?;
                let is_done = !lane.homology.retire_long_bars(now, lane.end, self.threshold);
                *active ^= Lanes::from(is_done) << index;
                deep |= Lanes::from(lane.homology.depth() > Depth::Emptiness) << index;
            }
        }
        // Each lane alone may be too small for the system to have been asked.
        self.job.check_memory(held, held - self.fixed_bytes())?;
        Ok(deep)
    }

    fn screen<B: Bits>(
        &self,
        groups: &mut [Group<B>],
        round: Range<usize>,
        active: Lanes,
        mut deep: Lanes,
    ) -> Vec<Candidates> {
        let parts = groups.len();
        loop {
            let screen_part = |(part, group): (usize, &mut Group<B>)| {
                self.screen_part(&mut group.walker, nth_part(&round, part, parts), active, deep)
            };
            let (candidates, deepened): (_, Vec<Lanes>) =
                groups.par_iter_mut().enumerate().map(screen_part).collect();
            // A hole opened in one part needs a deep look in the later ones.
            let needed = deepened[..parts - 1].iter().fold(deep, |all, lanes| all | lanes);
            if std::mem::replace(&mut deep, needed) == needed {
                return candidates;
            }
        }
    }

    /// Also gives the lanes that may be deep by the end.
    fn screen_part<B: Bits>(
        &self,
        walker: &mut Walker<B>,
        ranks: Range<usize>,
        active: Lanes,
        mut deep: Lanes,
    ) -> (Candidates, Lanes) {
        let mut candidates = Vec::new();
        vectorised(
            #[inline(always)]
            || {
                for rank in ranks {
                    let edge = &self.table.filtration.edges[rank];
                    let [a, b] = edge.indices();
                    let mut holding = active & self.holders[a] & self.holders[b];
                    if let Some(spindles) =
                        self.table.spindles.as_ref().filter(|_| holding & deep != 0)
                        && spindles.any(
                            rank,
                            edge,
                            #[inline(always)]
                            |apex| {
                                holding &= !self.holders[apex];
                                holding == 0
                            },
                        )
                    {
                        continue;
                    }
                    let lune = walker.lune(rank);
                    let empty = self.without_any(holding, &lune);
                    let lanes =
                        empty | self.without_cone(holding & deep & !empty, &lune, &walker.stars);
                    deep |= empty;
                    if lanes != 0 {
                        candidates.push((rank, lanes));
                    }
                }
            },
        );
        (candidates, deep)
    }

    /// Those of `lanes` that hold none of `vertices`.
    #[inline(always)]
    fn without_any<B: Bits>(&self, mut lanes: Lanes, vertices: &B) -> Lanes {
        for vertex in vertices.members() {
            if lanes == 0 {
                break;
            }
            lanes &= !self.holders[vertex];
        }
        lanes
    }

    /// Those of `lanes` whose link could not be shown to be a cone, which changes nothing.
    #[inline(always)]
    fn without_cone<B: Bits>(&self, mut lanes: Lanes, lune: &B, stars: &[B]) -> Lanes {
        let mut candidates = lune.clone();
        while lanes != 0 {
            let Some(apex) = candidates.first() else { break };
            candidates.toggle(apex);
            let missed = lune.minus(&stars[apex]);
            let cones = self.without_any(lanes & self.holders[apex], &missed);
            lanes &= !cones;
            // A vertex that spoils this apex in every lane would spoil most others that miss it.
            if let (0, Some(vertex)) = (cones, missed.first()) {
                candidates.keep(&stars[vertex]);
            }
        }
        lanes
    }
}

impl<B: Bits> Group<'_, B> {
    fn add_edges(&mut self, candidates: &[Candidates]) {
        let own = Lanes::MAX.unbounded_shr((LANES - self.lanes.len()) as u32);
        vectorised(
            #[inline(always)]
            || {
                for &(rank, lanes) in candidates.iter().flatten() {
                    let (mut lanes, lune) = (lanes >> self.first & own, self.walker.lune(rank));
                    while lanes != 0 {
                        let Lane { present, homology, .. } =
                            &mut self.lanes[lanes.trailing_zeros() as usize];
                        if self.shape.inspect(
                            &lune.and(present),
                            &mut &self.walker.stars[..],
                            homology.depth(),
                        ) {
                            homology.add_edge(rank as u32, &self.shape);
                        }
                        lanes &= lanes - 1;
                    }
                }
            },
        );
    }
}

/// The rank from which one member is adjacent to all the others, so that no class lives.
fn cone_rank(complex: Dense, members: &[u32]) -> u32 {
    let mut earliest = if members.len() < 2 { 0 } else { ABSENT };
    // A member that was farthest from one centre rules out most others too.
    let mut outliers: Vec<u32> = Vec::new();
    for &centre in members {
        let rank = |&other: &u32| if other == centre { 0 } else { complex.rank(centre, other) };
        if outliers.iter().rev().all(|other| rank(other) < earliest) {
            let keys = members.iter().map(|other| u64::from(rank(other)) << 32 | u64::from(*other));
            let farthest = keys.fold(0, u64::max);
            earliest = earliest.min((farthest >> 32) as u32);
            outliers.push(farthest as u32);
        }
    }
    earliest
}

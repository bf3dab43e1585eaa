//! Many subsets of one cloud in a single sweep.
//!
//! A subset's link is the whole cloud's, less the absent vertices. Each subset is one *lane* of a
//! wide integer, so a few operations show for all of them at once that an edge changes nothing.
//! Only the other lanes look at their own links.

use super::bits::{Bits, with_bits};
use super::dense::{lone_stars, toggle};
use super::homology::Homology;
use super::shape::{Depth, Shape};
use super::table::{Dense, Table};
use super::{ABSENT, Complex};
use crate::Error;
use crate::filtration::Edge;
use crate::job::{Job, SWEEPING};
use crate::simd::vectorised;

type Lanes = u128;
pub(crate) const LANES: usize = Lanes::BITS as usize;
/// How many times in a sweep the lanes drop the classes whose fate is known.
const REVIEWS: usize = 64;

/// For at most [`LANES`] lists of points, the holes and voids with persistence above `threshold`.
pub(crate) fn count(
    table: &Table,
    subsets: &[Vec<u32>],
    threshold: f64,
    job: &Job,
) -> Result<Vec<[usize; 2]>, Error> {
    let mut absent = vec![vec![ABSENT; table.filtration.points]; subsets.len()];
    for (absent, members) in absent.iter_mut().zip(subsets) {
        members.iter().for_each(|&member| absent[member as usize] = 0);
    }
    with_bits!(table.filtration.points, B => {
        let mut sweep = Sweep::<B>::new(table, subsets, &absent, job);
        sweep.run(threshold, job)?;
        Ok(sweep.lanes.iter().map(|lane| lane.homology.count_above(threshold)).collect())
    })
}

struct Lane<'a, B> {
    present: B,
    homology: Homology<Dense<'a>>,
    /// No bar goes on beyond this length.
    end: f64,
}

struct Sweep<'a, B> {
    table: &'a Table,
    lanes: Vec<Lane<'a, B>>,
    stars: Vec<B>,
    /// For each vertex, the lanes that hold it.
    holders: Vec<Lanes>,
    /// The lanes whose counts can still change.
    active: Lanes,
    /// The lanes that need more of a link than whether it is empty, and those that need its loops.
    deep: Lanes,
    deepest: Lanes,
    shape: Shape,
}

impl<'a, B: Bits> Sweep<'a, B> {
    fn new(table: &'a Table, subsets: &[Vec<u32>], absent: &'a [Vec<u32>], job: &Job) -> Self {
        let points = table.filtration.points;
        let mut holders = vec![0; points];
        let new_lane = |(index, absent): (usize, &'a Vec<u32>)| {
            let mut present = B::empty(points);
            let members = &subsets[index];
            for &vertex in members {
                present.insert(vertex as usize);
                holders[vertex as usize] |= 1 << index;
            }
            let complex = Dense { table, absent };
            let cone = complex.edges().get(cone_rank(complex, members) as usize);
            let end = cone.map_or(job.cap, |edge| edge.length);
            Lane { present, homology: Homology::new(complex, points, job), end }
        };
        let lanes: Vec<_> = absent.iter().enumerate().map(new_lane).collect();
        let active = Lanes::MAX >> (LANES - lanes.len());
        let stars = lone_stars(points);
        Self { table, lanes, stars, holders, active, deep: 0, deepest: 0, shape: Shape::default() }
    }

    fn run(&mut self, threshold: f64, job: &Job) -> Result<(), Error> {
        let edges = &self.table.filtration.edges;
        let step = (edges.len() / REVIEWS).clamp(16, 1 << 14);
        for (first, block) in (0..).step_by(step).zip(edges.chunks(step)) {
            self.review(block[0].length, threshold, job)?;
            if self.active == 0 {
                return Ok(());
            }
            job.report(SWEEPING, first as usize, edges.len())?;
            vectorised(
                #[inline(always)]
                || {
                    for (rank, edge) in (first..).zip(block) {
                        self.add_edge(rank, edge);
                    }
                },
            );
        }
        // What still lives is censored at the cap.
        self.review(job.cap, threshold, job)
    }

    fn review(&mut self, now: f64, threshold: f64, job: &Job) -> Result<(), Error> {
        let filtration = &self.table.filtration;
        let mut held = super::bytes(filtration.points, filtration.edges.len(), job);
        for index in lanes(self.active) {
            let lane = &mut self.lanes[index];
            held = lane.homology.check_memory(held, job)?;
            if !lane.homology.retire_long_bars(now, lane.end, threshold) {
                self.active &= !(1 << index);
            }
            self.note_depth(index);
        }
        Ok(())
    }

    #[inline(always)]
    fn note_depth(&mut self, index: usize) {
        let (depth, lane) = (self.lanes[index].homology.depth(), 1 << index);
        self.deep = if depth >= Depth::Components { self.deep | lane } else { self.deep & !lane };
        self.deepest =
            if depth == Depth::Loops { self.deepest | lane } else { self.deepest & !lane };
    }

    #[inline(always)]
    fn add_edge(&mut self, rank: u32, edge: &Edge) {
        let [a, b] = edge.indices();
        let lune = self.stars[a].and(&self.stars[b]);
        let holding = self.active & self.holders[a] & self.holders[b];
        let bare = self.without_any(holding, &lune);
        for index in lanes(bare) {
            self.lanes[index].homology.add_bare_edge(rank);
            self.note_depth(index);
        }
        for index in lanes(self.suspects(holding & self.deep & !bare, &lune)) {
            let lane = &mut self.lanes[index];
            let depth = lane.homology.depth();
            if self.shape.inspect(&lune.and(&lane.present), &mut &self.stars[..], depth) {
                lane.homology.add_edge(rank, &self.shape);
                self.note_depth(index);
            }
        }
        toggle(&mut self.stars, edge);
    }

    /// Those of `lanes` that hold none of `vertices`.
    #[inline(always)]
    fn without_any(&self, mut lanes: Lanes, vertices: &B) -> Lanes {
        for vertex in vertices.members() {
            if lanes == 0 {
                break;
            }
            lanes &= !self.holders[vertex];
        }
        lanes
    }

    /// Those of `lanes` whose link could not be shown to change nothing.
    #[inline(always)]
    fn suspects(&self, mut lanes: Lanes, lune: &B) -> Lanes {
        let mut candidates = lune.clone();
        while lanes != 0 {
            let Some(centre) = candidates.first() else { break };
            candidates.toggle(centre);
            let missed = lune.minus(&self.stars[centre]);
            // Where the centre is present and all that it misses are absent, the link is a cone.
            let cones = self.without_any(lanes & self.holders[centre], &missed);
            lanes &= !cones;
            if let (0, Some(vertex)) = (cones, missed.first()) {
                candidates.keep(&self.stars[vertex]);
            }
        }
        lanes
    }
}

#[inline(always)]
fn lanes(mut set: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(index)
    })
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

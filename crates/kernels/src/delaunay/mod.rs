//! A Delaunay triangulation by Bowyer-Watson insertion, with exact predicates.
//!
//! Points go in by a biased randomised insertion order (Amenta, Choi and Rote 2003), so lines,
//! strips and circles take about as long as scattered points. The draws are the same in every run,
//! and so are the parts of a round that threads share.

mod half_edge;
mod insertion;
mod predicates;

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use rayon::prelude::*;

pub use self::half_edge::{GHOST, next, previous};
use self::insertion::{Draft, Inserter};
use crate::memory::tabulate;

/// Threads share a round in this many parts at most. Their borders are left for afterwards.
const MAX_PARTS: usize = 16;
/// A smaller part would be mostly border.
const BLOCKS_PER_PART: usize = 1 << 11;
/// A part may have several connected components, so its walks restart this often.
const BLOCKS_PER_RUN: usize = 128;
const BLOCKS_PER_REPORT: usize = 1 << 12;

/// The most points, so that six half-edges for each can be numbered in 32 bits.
pub const MAX_POINTS: usize = 700_000_000;

/// Triangle `t` has the half-edges `3t`, `3t + 1` and `3t + 2`, counter-clockwise.
#[derive(Debug)]
pub struct Mesh {
    /// Where each half-edge starts.
    pub origin: Vec<u32>,
    /// The half-edge that runs the other way.
    pub twin: Vec<u32>,
}

/// One quarter of a block of `4^level` consecutive points, as a block of the level below.
/// A fixed quarter could keep to one side of a strip, and the other would take quadratic time.
#[inline(always)]
fn drawn_quarter(level: u32, block: u32) -> u32 {
    let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    4 * block + (mix(mix(u64::from(block) << 5 | u64::from(level))) >> 62) as u32
}

/// The point of a block that the samples coarser than its level hold.
#[inline(always)]
fn drawn_point(level: u32, block: u32) -> u32 {
    (1..=level).rev().fold(block, |part, level| drawn_quarter(level, part))
}

/// The points that one round adds: one from each quarter of every block of a level.
struct Round<'a> {
    draft: &'a Draft<'a>,
    level: u32,
    is_first: bool,
}

impl Round<'_> {
    fn blocks(&self) -> usize {
        self.draft.len().div_ceil(1 << (2 * self.level))
    }

    /// Calls `insert` on the new points of some blocks.
    fn for_each_point(&self, blocks: Range<usize>, mut insert: impl FnMut(u32)) {
        for block in blocks.start as u32..blocks.end.min(self.blocks()) as u32 {
            // A coarser sample has already taken a point from the drawn quarter.
            let taken = (!self.is_first).then(|| drawn_quarter(self.level, block));
            for quarter in (4 * block..4 * block + 4).filter(|&part| Some(part) != taken) {
                let point = drawn_point(self.level - 1, quarter);
                if self.draft.is_uninserted(point) {
                    insert(point);
                }
            }
        }
    }

    /// Inserts the inner points of some parts at once, and gives the others. `start` is a half-edge of
    /// a real triangle.
    fn insert_in_parts<E: Send>(
        &self,
        parts: usize,
        start: u32,
        report: impl Fn(usize) -> Result<(), E> + Sync,
    ) -> Result<Vec<u32>, E> {
        let first_block = |part: usize| self.blocks() * part / parts;
        let first_point = |part| self.draft.len().min(first_block(part) << (2 * self.level)) as u32;
        // The last block may be too short to have had a point drawn, so no run starts there.
        let runs = |part| (first_block(part)..first_block(part + 1) - 1).step_by(BLOCKS_PER_RUN);
        let find_starts = |part| {
            let mut finder = Inserter::whole(self.draft);
            finder.start = start;
            runs(part).map(|block| finder.find(drawn_point(self.level, block as u32))).collect()
        };
        let starts: Vec<Vec<u32>> = (0..parts).into_par_iter().map(find_starts).collect();
        let insert = |part: usize| {
            let mut inserter = Inserter::part(self.draft, first_point(part)..first_point(part + 1));
            let (mut left, ends) = (Vec::new(), runs(part).skip(1).chain([first_block(part + 1)]));
            for ((first, end), &start) in runs(part).zip(ends).zip(&starts[part]) {
                inserter.start = start;
                self.for_each_point(first..end, |point| {
                    left.extend((!inserter.insert(point)).then_some(point))
                });
            }
            report(self.blocks() + 3 * first_block(part)).map(|()| left)
        };
        let mut left: Vec<_> =
            (0..parts).into_par_iter().with_max_len(1).map(insert).collect::<Result<_, E>>()?;
        // Most borders lie within one half of the parts.
        if parts > 2 && self.is_worth_splitting(left.iter().map(Vec::len).sum()) {
            left.par_chunks_mut(parts / 2).zip([0, parts / 2]).for_each(|(left, first)| {
                let mut inserter =
                    Inserter::part(self.draft, first_point(first)..first_point(first + parts / 2));
                for (left, starts) in left.iter_mut().zip(&starts[first..]) {
                    inserter.start = starts[0];
                    left.retain(|&point| !inserter.insert(point));
                }
            });
        }
        Ok(left.concat())
    }

    /// Whether parts are worth trying, if they leave this many points.
    fn is_worth_splitting(&self, left: usize) -> bool {
        left < self.blocks()
    }
}

impl Mesh {
    /// Triangulates distinct points, given so that neighbours in the list are near each other.
    /// Gives `None` if they are all on one line. `report` is periodically told how many are done.
    ///
    /// The caller keeps to [`MAX_POINTS`], and scales the points so that products of four
    /// coordinate differences neither overflow nor underflow.
    ///
    /// ```
    /// use persist_topo_kernels::delaunay::Mesh;
    ///
    /// let kite = [[-2.0, 0.0], [2.0, 0.0], [0.0, 1.0], [0.0, -1.0]];
    /// let mesh = Mesh::new(&kite, |_| Ok::<_, ()>(())).unwrap().unwrap();
    /// assert_eq!(mesh.edges().len(), 5);
    /// assert!(mesh.edges().contains(&[2, 3]));
    /// ```
    ///
    /// # Errors
    /// The first error of `report`.
    pub fn new<E: Send>(
        points: &[[f64; 2]],
        report: impl Fn(usize) -> Result<(), E> + Sync,
    ) -> Result<Option<Self>, E> {
        let Some(draft) = Draft::new(points) else { return Ok(None) };
        let (mut whole, mut is_worth_splitting) = (Inserter::whole(&draft), true);
        // Ever finer samples keep cavities small, while each sample's order keeps walks short.
        let top = points.len().ilog2() / 2 + 1;
        for level in (1..=top).rev() {
            let round = Round { draft: &draft, level, is_first: level == top };
            let parts = 1 << (round.blocks() / BLOCKS_PER_PART).clamp(1, MAX_PARTS).ilog2();
            if parts == 1 || !is_worth_splitting {
                for first in (0..round.blocks()).step_by(BLOCKS_PER_REPORT) {
                    if first > 0 {
                        report(round.blocks() + 3 * first)?;
                    }
                    round.for_each_point(first..first + BLOCKS_PER_REPORT, |point| {
                        _ = whole.insert(point)
                    });
                }
                continue;
            }
            let borders = round.insert_in_parts(parts, whole.start, &report)?;
            // Along a curve, nearly every triangle reaches another part.
            is_worth_splitting = round.is_worth_splitting(borders.len());
            for some in borders.chunks(3 * BLOCKS_PER_REPORT) {
                report(round.blocks())?;
                some.iter().for_each(|&point| _ = whole.insert(point));
            }
        }
        let [origin, twin] = [draft.origin, draft.twin]
            .map(|halves| halves.into_iter().map(AtomicU32::into_inner).collect());
        Ok(Some(Self { origin, twin }))
    }

    /// Each edge between two points, once, with the lower number first.
    pub fn edges(&self) -> Vec<[u32; 2]> {
        let (mut edges, mut kept) = (tabulate(self.origin.len() / 2 + 1, |_| [0; 2]), 0);
        for &[a, b, c] in self.origin.as_chunks::<3>().0 {
            // A branch on which half to keep could not be predicted.
            for [from, to] in [[a, b], [b, c], [c, a]] {
                edges[kept] = [from, to];
                kept += usize::from((from < to) & (to != GHOST));
            }
        }
        edges.truncate(kept);
        edges
    }

    /// A half-edge's two ends, and the third corner of its triangle.
    #[inline(always)]
    pub fn corners(&self, half: u32) -> [u32; 3] {
        let origin = |half: u32| self.origin[half as usize];
        [origin(half), origin(next(half)), origin(previous(half))]
    }
}

#[cfg(test)]
mod tests {
    use robust::{Coord, incircle, orient2d};

    use super::*;

    #[test]
    fn awkward_shapes_get_a_full_triangulation_with_empty_circles() {
        let shapes: [fn(u32) -> [f64; 2]; 5] = [
            |i| [i / 2, i % 2].map(f64::from),
            |i| [i / 7, i % 7].map(f64::from),
            |i| [i, u32::from(i == 2)].map(f64::from),
            |i| [i, i * i % 101].map(f64::from),
            |i| (f64::from(i) / 50.0).sin_cos().into(),
        ];
        for (shape, len) in shapes.iter().flat_map(|s| [3, 4, 5, 16, 63, 300].map(|n| (s, n))) {
            let points: Vec<_> = (0..len).map(shape).collect();
            let Ok(Some(mesh)) = Mesh::new(&points, |_| Err(())) else {
                assert_eq!(orient2d(at(points[0]), at(points[1]), at(points[2])), 0.0);
                assert!(len <= 5);
                continue;
            };
            // With the ghost, the triangles cover a sphere.
            assert_eq!(mesh.origin.len(), 6 * (points.len() - 1));
            for corners in mesh.origin.as_chunks::<3>().0.iter().filter(|c| !c.contains(&GHOST)) {
                let [a, b, c] = corners.map(|corner| at(points[corner as usize]));
                assert!(orient2d(a, b, c) > 0.0);
                assert!(points.iter().all(|&point| incircle(a, b, c, at(point)) <= 0.0));
            }
        }
    }

    #[test]
    fn parts_join_into_one_delaunay_mesh_at_any_number_of_threads() {
        let z_order =
            |i: u32, axis| (0..9).fold(0, |at, bit| at | (i >> (2 * bit + axis) & 1) << bit);
        let jitter = |i: u32| f64::from(drawn_point(8, i) % 65_536) / 65_536.0;
        let shapes: [&dyn Fn(u32) -> [f64; 2]; 3] = [
            &|i| [0, 1].map(|axis| f64::from(z_order(i, axis))),
            &|i| [0, 1].map(|axis| f64::from(z_order(i, axis)) + jitter(2 * i % 65_521 + axis)),
            &|i| [i / 2, i % 2].map(f64::from),
        ];
        for shape in shapes {
            let points: Vec<_> = (0..140_001).map(shape).collect();
            let [mesh, other] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| Mesh::new(&points, |_| Ok::<_, ()>(())).unwrap().unwrap())
            });
            assert!(mesh.origin == other.origin && mesh.twin == other.twin);
            // A mesh is Delaunay if each of its edges is, between its two triangles.
            for (half, &twin) in (0..).zip(&mesh.twin) {
                let (near, far) = (mesh.corners(half), mesh.corners(twin));
                assert_eq!((mesh.twin[twin as usize], far[0], far[1]), (half, near[1], near[0]));
                if !near.contains(&GHOST) {
                    let [a, b, c] = near.map(|corner| at(points[corner as usize]));
                    let facing = points.get(far[2] as usize);
                    assert!(orient2d(a, b, c) > 0.0);
                    assert!(facing.is_none_or(|&point| incircle(a, b, c, at(point)) <= 0.0));
                }
            }
        }
    }

    fn at([x, y]: [f64; 2]) -> Coord<f64> {
        Coord { x, y }
    }
}

//! The triangulation of a large polygon whose longest edge is shortest, by bisection on that length.
//!
//! At one length, chord (i, j) is *closed* if it is short enough and corners i to j can be
//! triangulated with short chords: that is, (i, m) and (m, j) are closed for some m between.
//! Chords are decided 64 at a time, and nearly all by m = i + 1 or m = j - 1, or by a summary that
//! rules out 64 values of m.

use persist_topo_kernels::bits::bits;
use persist_topo_kernels::consecutive;

use super::plane::{MIN_DEATH_RATIO, square};
use crate::Error;
use crate::bounds::{extent, gap};
use crate::job::{Job, SWEEPING, planar_bytes};
use crate::simd::vectorised;

/// The memory that a face with this many corners needs.
pub(super) fn bytes(corners: usize) -> usize {
    let words = corners.div_ceil(64);
    8 * (start(words) + words * words) + 256 * corners
}

/// The two corners that this longest edge joins, given the square of a length that is enough.
pub(super) fn longest_chord(
    corners: &[[f64; 2]],
    enough: f64,
    job: &Job,
) -> Result<[usize; 2], Error> {
    let words = corners.len().div_ceil(64);
    job.check_memory(planar_bytes(job.points) + bytes(corners.len()), bytes(corners.len()))?;
    let polygon = Polygon::new(corners);
    let mut table = Table { closed: vec![0; start(words)], any: vec![0; words * words], words };

    // Bisect on lengths, each with its number of short chords, until few chords lie between.
    let sides = consecutive(corners).map(|[a, b]| square(a, b));
    let longest_side = sides.fold(square(corners[0], corners[corners.len() - 1]), f64::max);
    let mut low = (longest_side.next_down(), 0);
    let mut high = (enough, table.fill(&polygon, enough, job)?);
    let mut middle = longest_side.max(MIN_DEATH_RATIO * enough);
    while high.1 - low.1 > 8 * corners.len() && low.0 < middle && middle < high.0 {
        let short = table.fill(&polygon, middle, job)?;
        *(if table.is_closed(0, corners.len() - 1) { &mut high } else { &mut low }) =
            (middle, short);
        middle = f64::midpoint(low.0, high.0);
    }
    let mut squares = polygon.squares_between(low.0, high.0);
    while squares.len() > 1 {
        let middle = (squares.len() - 1) / 2;
        table.fill(&polygon, squares[middle], job)?;
        if table.is_closed(0, corners.len() - 1) {
            squares.truncate(middle + 1);
        } else {
            squares.drain(..=middle);
        }
    }
    table.fill(&polygon, squares[0], job)?;
    Ok(table.chord_of(squares[0], corners))
}

/// Corners in blocks of 64, the last padded with corners at infinity.
struct Polygon<'a> {
    corners: &'a [[f64; 2]],
    blocks: Vec<[[f64; 64]; 2]>,
    bounds: Vec<[[f64; 2]; 2]>,
}

impl<'a> Polygon<'a> {
    fn new(corners: &'a [[f64; 2]]) -> Self {
        let (mut blocks, mut bounds) = (Vec::new(), Vec::new());
        for chunk in corners.chunks(64) {
            let coordinate =
                |axis: usize, j| chunk.get(j).map_or(f64::INFINITY, |c: &[f64; 2]| c[axis]);
            let block: [[f64; 64]; 2] =
                [0, 1].map(|axis| std::array::from_fn(|j| coordinate(axis, j)));
            bounds.push([0, 1].map(|axis| extent(&block[axis][..chunk.len()])));
            blocks.push(block);
        }
        Self { corners, blocks, bounds }
    }

    /// The corners of a block that follow corner `i` and are within a squared distance of it.
    #[inline(always)]
    fn near(&self, i: usize, word: usize, limit: f64) -> u64 {
        let (from, bounds) = (self.corners[i], self.bounds[word]);
        if square([gap(bounds[0], [from[0]; 2]), gap(bounds[1], [from[1]; 2])], [0.0; 2]) > limit {
            return 0;
        }
        let later = if word == i / 64 { !1 << (i % 64) } else { !0 };
        let farthest =
            |axis: usize| (from[axis] - bounds[axis][0]).max(bounds[axis][1] - from[axis]);
        if square([farthest(0), farthest(1)], [0.0; 2]) <= limit {
            return later & (!0 >> (64 * (word + 1)).saturating_sub(self.corners.len()));
        }
        let [x, y] = &self.blocks[word];
        let mut near = 0;
        for j in 0..64 {
            near |= u64::from(square(from, [x[j], y[j]]) <= limit) << j;
        }
        later & near
    }

    /// The distinct squared chord lengths above `low` and up to `high`, in order.
    fn squares_between(&self, low: f64, high: f64) -> Vec<f64> {
        if low.next_up() == high {
            return vec![high];
        }
        let mut squares = Vec::new();
        for (i, &from) in self.corners.iter().enumerate() {
            for word in i / 64..self.blocks.len() {
                let between = self.near(i, word, high) & !self.near(i, word, low);
                squares
                    .extend(bits(between).map(|bit| square(from, self.corners[64 * word + bit])));
            }
        }
        squares.sort_unstable_by(f64::total_cmp);
        squares.dedup();
        squares
    }
}

struct Table {
    /// At `start(w) + i`, the closed chords from corner `i` to the corners of block `w`.
    closed: Vec<u64>,
    /// At `w * words + b`, the union of those over the corners of block `b`.
    any: Vec<u64>,
    words: usize,
}

#[inline(always)]
fn start(word: usize) -> usize {
    32 * word * (word + 1)
}

impl Table {
    fn is_closed(&self, i: usize, j: usize) -> bool {
        self.closed[start(j / 64) + i] >> (j % 64) & 1 == 1
    }

    /// Decides every chord at one squared length, and gives the number that are short enough.
    fn fill(&mut self, polygon: &Polygon, limit: f64, job: &Job) -> Result<usize, Error> {
        let mut short = 0;
        // For each corner, the end of the blocks so far into which it has a closed chord.
        let mut ends = vec![0; polygon.corners.len()];
        self.any.fill(0);
        for word in 0..self.words {
            job.report(SWEEPING, 0, 1)?;
            vectorised(
                #[inline(always)]
                || {
                    // The first block with a closed chord into this one, of those decided so far.
                    let mut first = word;
                    for i in (0..polygon.corners.len().min(64 * (word + 1))).rev() {
                        let near = polygon.near(i, word, limit);
                        let closed =
                            if near == 0 { 0 } else { self.close(i, word, near, first..ends[i]) };
                        short += near.count_ones() as usize;
                        self.closed[start(word) + i] = closed;
                        if closed != 0 {
                            self.any[word * self.words + i / 64] |= closed;
                            ends[i] = word + 1;
                            first = i / 64;
                        }
                    }
                },
            );
        }
        Ok(short)
    }

    /// Which of the `near` chords from corner `i` into a block are closed. Only the earlier
    /// `blocks` can hold a middle corner.
    #[inline(always)]
    fn close(&self, i: usize, word: usize, near: u64, blocks: std::ops::Range<usize>) -> u64 {
        let column = &self.closed[start(word)..start(word + 1)];
        // The corners that a side, or two closed chords, join to i. Every side is short enough.
        let mut joined = if (i + 1) / 64 == word { 1 << ((i + 1) % 64) } else { 0 };
        joined |= column[i + 1];
        for block in blocks.rev() {
            if near & !joined == 0 {
                return near;
            }
            let wanted = self.any[word * self.words + block] & near;
            if wanted & !joined == 0 {
                continue;
            }
            let mut middles = self.closed[start(block) + i];
            if middles == !0 {
                joined |= wanted;
            }
            while middles != 0 && wanted & !joined != 0 {
                let bit = middles.ilog2();
                joined |= column[64 * block + bit as usize];
                middles ^= 1 << bit;
            }
        }
        // Within the block, only a middle before the last open chord can help, the nearest most.
        let mut tried = 0;
        while near & !joined != 0 {
            let middles = near & joined & !tried & ((1 << (near & !joined).ilog2()) - 1);
            let Some(bit) = middles.checked_ilog2() else { break };
            joined |= column[64 * word + bit as usize];
            tried |= 1 << bit;
        }
        near & joined
    }

    /// A chord of the given square in a triangulation, when no shorter one would do.
    fn chord_of(&self, longest: f64, corners: &[[f64; 2]]) -> [usize; 2] {
        let mut pending = vec![[0, corners.len() - 1]];
        loop {
            let [i, j] = pending.pop().expect("every triangulation has a chord of this length");
            if square(corners[i], corners[j]) == longest {
                return [i, j];
            }
            let mut from_both_ends = (1..j - i).flat_map(|step| [i + step, j - step]);
            if let Some(m) = from_both_ends.find(|&m| self.is_closed(i, m) && self.is_closed(m, j))
            {
                pending.extend([[i, m], [m, j]]);
            }
        }
    }
}

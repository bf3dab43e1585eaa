//! The wells laid out in one padded array, where a step between sites is a fixed offset.

use std::ops::Range;

use super::tiles::{EMPTY, LANES, SIDE, Tiles};
use crate::site::{Geometry, Site};

/// The slots that the row search takes together: two rows of a tile.
pub(super) const GROUP: usize = 2 * SIDE;
/// Radii at which balls are tabulated, for each spacing.
const BALLS_PER_SPACING: i64 = 4;
/// Keeps the tables under 100 MB on the largest lattices.
const MOST_REACH: i32 = 1200;
/// Enough for the largest square lattice. Each thread holds 16 bytes for each.
const MOST_CELLS: usize = 40_000_000;
/// The columns that are searched from top to bottom before the next.
const STRIP: i32 = 32;
/// A search on the grid visits every site of a ring, which does not pay if fewer than this hold a well.
const LEAST_FILL: f64 = 0.12;

pub(super) struct Grid {
    pub(super) stride: usize,
    pub(super) cells: usize,
    /// The cells whose prefix sums are read.
    pub(super) summed: Range<usize>,
    /// The rows with wells.
    rows: Range<i32>,
    /// The largest offset of any step, which is added to all offsets to keep them positive.
    pub(super) bias: usize,
    /// The cell of each slot, or [`EMPTY`] if it has no well or lies off the grid.
    pub(super) cell_of: Vec<u32>,
    pub(super) groups: Vec<Group>,
    /// The cell of each tile's corner; none for a tile too far from the bulk of the tissue.
    pub(super) corners: Vec<Option<u32>>,
    /// Nothing, the centre, and then each set of sites that the rotations exchange, nearest first.
    pub(super) orbits: Vec<Orbit>,
    pub(super) balls: Vec<Ball>,
    /// For each row of each ball, the offsets of its first site and of the one past its last.
    chords: Vec<[u32; 2]>,
}

pub(super) struct Group {
    pub(super) slot: u32,
    pub(super) cell: u32,
    pub(super) row: i32,
    /// An earlier group beside this one, whose radius is the first guess; or [`EMPTY`].
    pub(super) guide: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Orbit {
    /// Biased offsets; squares use the first four.
    pub(super) offsets: [u32; 6],
    pub(super) squared: u32,
    /// The last orbit before this one's shell, and the last orbit of the shell.
    pub(super) before: u32,
    pub(super) last: u32,
    /// The tabulated ball nearest in radius.
    pub(super) ball: u32,
}

pub(super) struct Ball {
    /// The last orbit in the ball.
    pub(super) orbit: usize,
    /// The ball spans this many rows on each side of its centre.
    half_height: i32,
    /// The index in `chords` of the centre's row.
    middle: usize,
}

/// The cells around one, indexed by the offsets of a [`Grid`]'s orbits and chords.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, T>(&'a [T]);

impl<'a, T> Window<'a, T> {
    #[inline(always)]
    pub(super) fn new(grid: &Grid, cells: &'a [T], centre: usize) -> Self {
        Self(&cells[centre - grid.bias..][..2 * grid.bias + SIDE])
    }

    /// The cell at an offset, and those that follow it in a tile's row.
    #[inline(always)]
    pub(super) fn at(&self, offset: u32) -> &'a [T; SIDE] {
        debug_assert!(offset as usize + SIDE <= self.0.len());
        // SAFETY: the slice holds `2 * bias + SIDE` cells, and `Grid::new` asserts that no offset it
        // tabulates is above `2 * bias`. Checking each load costs about a seventh of the time.
        unsafe { &*self.0.as_ptr().add(offset as usize).cast() }
    }
}

/// The rows and columns of a rectangle, inclusive.
#[derive(Clone, Copy)]
struct Bounds([[i32; 2]; 2]);

impl Bounds {
    /// The bounds of all places but a share `1 / trim` at each end of each axis.
    fn of(places: &[[i32; 2]], trim: usize) -> Self {
        Self([0, 1].map(|axis| {
            let mut values: Vec<i32> = places.iter().map(|place| place[axis]).collect();
            let cut = places.len() / trim;
            [cut, places.len() - 1 - cut].map(|at| *values.select_nth_unstable(at).1)
        }))
    }

    fn holds(self, place: [i32; 2], margin: i32) -> bool {
        (0..2).all(|i| (self.0[i][0] - margin..=self.0[i][1] + margin).contains(&place[i]))
    }

    fn extent(self, axis: usize) -> i32 {
        self.0[axis][1] - self.0[axis][0] + 1
    }
}

impl Grid {
    /// Gives nothing if the tissue is too thin or too scattered for a grid to pay.
    pub(super) fn new(tiles: &Tiles) -> Option<Self> {
        if fill(tiles) < LEAST_FILL {
            return None;
        }
        let (kind, wells) = (tiles.kind, tiles.occupied.len());
        let place = |site: Site| [site.r, kind.column(site)];
        let all: Vec<_> = tiles.occupied.iter().map(|&slot| place(tiles.site(slot))).collect();
        let bulk = Bounds::of(&all, 20);
        let most_reach = (2 * wells.isqrt() as i32 + 2).min(MOST_REACH);
        // A ball around a covered tile holds no well that is left off the grid.
        let covers: Vec<_> =
            tiles.corners.iter().map(|&c| bulk.holds(place(c), most_reach)).collect();
        let on_grid = |place: [i32; 2]| bulk.holds(place, most_reach * 9 / 4 + 2 * SIDE as i32);
        let kept: Vec<_> = all.iter().copied().filter(|&place| on_grid(place)).collect();
        let bounds = Bounds::of(&kept, usize::MAX);
        let diagonal =
            f64::from(bounds.extent(0) + 2).hypot(f64::from(bounds.extent(1) + SIDE as i32));
        let reach = most_reach.min(diagonal as i32 + 1);

        // The padding after one row is also the padding before the next.
        // An odd number of cache lines in a row spreads a ring over all of the cache's sets.
        let stride = ((bounds.extent(1) + reach) as usize + 2 * SIDE).next_multiple_of(16) + 8;
        let height = bounds.extent(0) as usize;
        let bias = (reach as usize * 5 / 4 + 2) * stride;
        let margin = bias + 2 * SIDE * stride;
        let cells = 2 * margin + height * stride;
        // The rows with wells are summed for every feature; the padding only takes memory.
        if stride * height > 64 * wells.max(64) || cells > (256 * wells).clamp(1 << 16, MOST_CELLS)
        {
            return None;
        }
        let first = kind.at_column(bounds.0[1][0], bounds.0[0][0]);
        let offset = |q: i32, r: i32| i64::from(q) + i64::from(r) * stride as i64;
        let cell = |site: Site| (margin as i64 + offset(site.q - first.q, site.r - first.r)) as u32;

        let mut cell_of = vec![EMPTY; tiles.slots()];
        for (&slot, _) in tiles.occupied.iter().zip(all).filter(|&(_, place)| on_grid(place)) {
            cell_of[slot as usize] = cell(tiles.site(slot));
        }
        let biased = |step: Site| {
            let offset = offset(step.q, step.r);
            assert!(offset.unsigned_abs() <= bias as u64, "a window loads without checking");
            (bias as i64 + offset) as u32
        };
        let mut grid = Self {
            stride,
            cells,
            summed: margin - (SIDE + 1) * stride..margin + (height + 3) * stride,
            rows: first.r..first.r + height as i32,
            bias,
            cell_of,
            groups: groups(tiles, &covers, cell),
            corners: tiles
                .corners
                .iter()
                .zip(covers)
                .map(|(&c, near)| near.then(|| cell(c)))
                .collect(),
            orbits: orbits(kind, reach.into(), biased),
            balls: Vec::new(),
            chords: Vec::new(),
        };
        grid.tabulate_balls(kind, reach.into(), biased);
        Some(grid)
    }

    /// The chords of a ball that meet a row with wells from any of these centre rows.
    #[inline(always)]
    pub(super) fn chords(&self, ball: &Ball, centres: Range<i32>) -> &[[u32; 2]] {
        let above = ball.half_height.min(centres.end - 1 - self.rows.start) as usize;
        let below = ball.half_height.min(self.rows.end - 1 - centres.start) as usize;
        &self.chords[ball.middle - above..ball.middle + below + 1]
    }

    fn tabulate_balls(&mut self, kind: impl Geometry, reach: i64, biased: impl Fn(Site) -> u32) {
        let skew = i64::from(kind.skew());
        for step in 0..=reach * BALLS_PER_SPACING {
            let squared = step * step / BALLS_PER_SPACING.pow(2);
            // In row r the ball holds the sites with (2q + skew r)² <= 4 squared - (4 - skew) r².
            let half_height = (4 * squared / (4 - skew)).isqrt();
            self.chords.extend((-half_height..=half_height).map(|r| {
                let width = (4 * squared - (4 - skew) * r * r).isqrt();
                let ends = [(1 - width - skew * r) >> 1, ((width - skew * r) >> 1) + 1];
                ends.map(|q| biased(Site { r: r as i32, q: q as i32 }))
            }));
            self.balls.push(Ball {
                orbit: self.orbits.partition_point(|orbit| i64::from(orbit.squared) <= squared) - 1,
                half_height: half_height as i32,
                middle: self.chords.len() - 1 - half_height as usize,
            });
        }
    }
}

/// The share of sites that hold a well, in a typical ball around a tenth of the wells.
fn fill(tiles: &Tiles) -> f64 {
    let sample = tiles.occupied.iter().step_by(tiles.occupied.len().div_ceil(1000));
    let sites: Vec<_> = sample.map(|&slot| tiles.site(slot)).collect();
    let tenth = sites.len() / 10;
    let around = |&centre: &Site| {
        let mut squared: Vec<_> =
            sites.iter().map(|&site| tiles.kind.squared_distance(centre, site)).collect();
        *squared.select_nth_unstable(tenth).1
    };
    let step = sites.len().div_ceil(7);
    let mut squared: Vec<_> = sites.iter().skip(step / 2).step_by(step).map(around).collect();
    squared.sort_unstable();
    (tiles.occupied.len() / 10 + 1) as f64
        / (std::f64::consts::PI * squared[squared.len() / 2] as f64)
}

fn groups(tiles: &Tiles, covers: &[bool], cell: impl Fn(Site) -> u32) -> Vec<Group> {
    let searched = |slot: &usize| {
        covers[slot / LANES] && tiles.well_in[*slot..][..GROUP].iter().any(|&well| well != EMPTY)
    };
    let mut index = std::collections::HashMap::new();
    let group = |(number, slot): (u32, usize)| {
        let site = tiles.site(slot as u32);
        let (row, column) = (site.r, tiles.kind.column(site));
        index.insert((row, column), number);
        let beside = [(2, 0), (0, 1), (2, 1), (2, -1)]
            .into_iter()
            .find_map(|(up, left)| index.get(&(row - up, column - left * SIDE as i32)));
        Group { slot: slot as u32, cell: cell(site), row, guide: beside.copied().unwrap_or(EMPTY) }
    };
    // Narrow strips keep the rings of successive groups in the cache.
    let mut slots: Vec<_> = (0..tiles.slots()).step_by(GROUP).filter(searched).collect();
    slots.sort_by_key(|&slot| tiles.kind.column(tiles.corners[slot / LANES]).div_euclid(STRIP));
    (0..).zip(slots).map(group).collect()
}

fn orbits(kind: impl Geometry, reach: i64, biased: impl Fn(Site) -> u32) -> Vec<Orbit> {
    let centre = Orbit { offsets: [biased(Site::ORIGIN); 6], last: 1, ..Orbit::default() };
    let mut orbits = vec![Orbit::default(), centre];
    for shell in kind.orbits(reach * reach).chunk_by(|a, b| a.0 == b.0) {
        let before = orbits.len() as u32 - 1;
        orbits.extend(shell.iter().map(|&(squared, mut step)| Orbit {
            offsets: [(); 6].map(|()| {
                step = kind.turn(step);
                biased(step)
            }),
            squared: squared as u32,
            before,
            last: before + shell.len() as u32,
            ball: ((squared as f64).sqrt() * BALLS_PER_SPACING as f64).round() as u32,
        }));
    }
    orbits
}

//! The wells laid out in one padded array, where a step between sites is a fixed offset.

use std::ops::Range;

use super::tiles::{EMPTY, LANES, SIDE, Tiles};
use super::window::{Layout, Offset};
use crate::site::{Geometry, Site};

/// The slots that the row search takes together: two rows of a tile.
pub(super) const GROUP: usize = 2 * SIDE;
/// Radii at which balls are tabulated, for each spacing.
const BALLS_PER_SPACING: i64 = 4;
/// Keeps the tables under 100 MB on the largest lattices.
const MAX_RADIUS: i32 = 1200;
/// Enough for the largest square lattice. Each thread holds 16 bytes for each.
const MAX_CELLS: usize = 40_000_000;
/// The columns that are searched from top to bottom before the next.
const STRIP_COLUMNS: i32 = 32;
/// A search on the grid visits every site of a ring, which does not pay if fewer than this hold a well.
const MIN_FILL: f64 = 0.12;
/// The fill is estimated from this many wells, in balls around this many of them, each of which holds
/// one well in this many.
const FILL_SAMPLE: usize = 1000;
const FILL_CENTRES: usize = 7;
const FILL_BALL_DIVISOR: usize = 10;
/// The bulk of the tissue leaves out one well in this many at each end of each axis.
const BULK_TRIM: usize = 20;
/// The rows with wells are summed for every feature, so they may have this many cells for each well,
/// or this many in all.
const MAX_SUMMED_PER_WELL: usize = 64;
const FREE_SUMMED: usize = 1 << 12;
/// The same for all cells, since the padding only takes memory.
const MAX_CELLS_PER_WELL: usize = 256;
const FREE_CELLS: usize = 1 << 16;
/// The tallies in a cache line.
const CACHE_LINE: usize = 8;
/// The order of the hexagonal lattice's rotational symmetry.
pub(super) const MAX_DEGREE: usize = 6;
/// The index in [`Grid::orbits`] of the first orbit after the empty one and the centre.
pub(super) const FIRST_ORBIT: usize = 2;

/// The most rows that a ball spans on each side. Hexagonal rows are 0.87 spacings apart.
fn rows_within(radius: i32) -> i32 {
    radius * 5 / 4
}

pub(super) struct Grid {
    pub(super) layout: Layout,
    pub(super) cells: usize,
    /// The cells whose prefix sums are read.
    pub(super) summed: Range<usize>,
    /// The rows with wells.
    rows: Range<i32>,
    /// The cell of each slot, or [`EMPTY`] if it has no well or lies off the grid.
    pub(super) cell_of: Vec<u32>,
    pub(super) groups: Vec<Group>,
    /// The cell of each tile's corner; none for a tile too far from the bulk of the tissue.
    pub(super) corners: Vec<Option<u32>>,
    /// Nothing, the centre, and then each set of sites that the rotations exchange, nearest first.
    pub(super) orbits: Vec<Orbit>,
    pub(super) balls: Vec<Ball>,
    /// For each row of each ball, the offsets of its first site and of the one past its last.
    chords: Vec<[Offset; 2]>,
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
    /// Squares use the first four.
    pub(super) offsets: [Offset; MAX_DEGREE],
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
        if fill(tiles) < MIN_FILL {
            return None;
        }
        let (kind, wells) = (tiles.kind, tiles.occupied.len());
        let place = |site: Site| [site.r, kind.column(site)];
        let all: Vec<_> = tiles.occupied.iter().map(|&slot| place(tiles.site(slot))).collect();
        let bulk = Bounds::of(&all, BULK_TRIM);
        // A little more than the diagonal of a square of all the wells.
        let max_radius = (2 * wells.isqrt() as i32 + 2).min(MAX_RADIUS);
        // A ball around a covered tile holds no well that is left off the grid.
        let covers: Vec<_> =
            tiles.corners.iter().map(|&c| bulk.holds(place(c), max_radius)).collect();
        let apron = max_radius + rows_within(max_radius) + 2 * SIDE as i32;
        let on_grid = |place: [i32; 2]| bulk.holds(place, apron);
        let kept: Vec<_> = all.iter().copied().filter(|&place| on_grid(place)).collect();
        let bounds = Bounds::of(&kept, usize::MAX);
        let diagonal =
            f64::from(bounds.extent(0) + 2).hypot(f64::from(bounds.extent(1) + SIDE as i32));
        let radius = max_radius.min(diagonal as i32 + 1);

        // The padding after one row is also the padding before the next.
        // An odd number of cache lines in a row spreads a ring over all of the cache's sets.
        let width = (bounds.extent(1) + radius) as usize + 2 * SIDE;
        let stride = width.next_multiple_of(2 * CACHE_LINE) + CACHE_LINE;
        let height = bounds.extent(0) as usize;
        // A chord ends one cell past its ball, and a step along a row may wrap into the next.
        let layout = Layout::new(stride, rows_within(radius) as usize + 2);
        let margin = layout.half_window() + 2 * SIDE * stride;
        let cells = 2 * margin + height * stride;
        if stride * height > (MAX_SUMMED_PER_WELL * wells).max(FREE_SUMMED)
            || cells > (MAX_CELLS_PER_WELL * wells).clamp(FREE_CELLS, MAX_CELLS)
        {
            return None;
        }
        let first = kind.at_column(bounds.0[1][0], bounds.0[0][0]);
        let from_first = |site: Site| Site { r: site.r - first.r, q: site.q - first.q };
        let cell = |site: Site| (margin as i64 + layout.displacement(from_first(site))) as u32;

        let mut cell_of = vec![EMPTY; tiles.slots()];
        for (&slot, _) in tiles.occupied.iter().zip(all).filter(|&(_, place)| on_grid(place)) {
            cell_of[slot as usize] = cell(tiles.site(slot));
        }
        let mut grid = Self {
            layout,
            cells,
            // A tile at the edge may start above the first row with wells, or end below the last.
            summed: margin - (SIDE + 1) * stride..margin + (height + SIDE - 1) * stride,
            rows: first.r..first.r + height as i32,
            cell_of,
            groups: groups(tiles, &covers, cell),
            corners: tiles
                .corners
                .iter()
                .zip(covers)
                .map(|(&c, near)| near.then(|| cell(c)))
                .collect(),
            orbits: orbits(kind, radius.into(), layout),
            balls: Vec::new(),
            chords: Vec::new(),
        };
        grid.tabulate_balls(kind, radius.into());
        Some(grid)
    }

    /// The chords of a ball that meet a row with wells from any of these centre rows.
    #[inline(always)]
    pub(super) fn chords(&self, ball: &Ball, centres: Range<i32>) -> &[[Offset; 2]] {
        let above = ball.half_height.min(centres.end - 1 - self.rows.start) as usize;
        let below = ball.half_height.min(self.rows.end - 1 - centres.start) as usize;
        &self.chords[ball.middle - above..ball.middle + below + 1]
    }

    fn tabulate_balls(&mut self, kind: impl Geometry, radius: i64) {
        let skew = i64::from(kind.skew());
        for step in 0..=radius * BALLS_PER_SPACING {
            let squared = step * step / BALLS_PER_SPACING.pow(2);
            // In row r the ball holds the sites with (2q + skew r)² <= 4 squared - (4 - skew) r².
            let half_height = (4 * squared / (4 - skew)).isqrt();
            self.chords.extend((-half_height..=half_height).map(|r| {
                let width = (4 * squared - (4 - skew) * r * r).isqrt();
                let ends = [(1 - width - skew * r) >> 1, ((width - skew * r) >> 1) + 1];
                ends.map(|q| self.layout.offset(Site { r: r as i32, q: q as i32 }))
            }));
            self.balls.push(Ball {
                orbit: self.orbits.partition_point(|orbit| i64::from(orbit.squared) <= squared) - 1,
                half_height: half_height as i32,
                middle: self.chords.len() - 1 - half_height as usize,
            });
        }
    }
}

/// The share of sites that hold a well, in a typical ball of the tissue.
fn fill(tiles: &Tiles) -> f64 {
    let sample = tiles.occupied.iter().step_by(tiles.occupied.len().div_ceil(FILL_SAMPLE));
    let sites: Vec<_> = sample.map(|&slot| tiles.site(slot)).collect();
    let held = sites.len() / FILL_BALL_DIVISOR;
    let around = |&centre: &Site| {
        let mut squared: Vec<_> =
            sites.iter().map(|&site| tiles.kind.squared_distance(centre, site)).collect();
        *squared.select_nth_unstable(held).1
    };
    let step = sites.len().div_ceil(FILL_CENTRES);
    let mut squared: Vec<_> = sites.iter().skip(step / 2).step_by(step).map(around).collect();
    squared.sort_unstable();
    (tiles.occupied.len() / FILL_BALL_DIVISOR + 1) as f64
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
        // Rows up and tiles to the left, best guide first.
        let beside = [(2, 0), (0, 1), (2, 1), (2, -1)]
            .into_iter()
            .find_map(|(up, left)| index.get(&(row - up, column - left * SIDE as i32)));
        Group { slot: slot as u32, cell: cell(site), row, guide: beside.copied().unwrap_or(EMPTY) }
    };
    // Narrow strips keep the rings of successive groups in the cache.
    let mut slots: Vec<_> = (0..tiles.slots()).step_by(GROUP).filter(searched).collect();
    slots.sort_by_key(|&slot| {
        tiles.kind.column(tiles.corners[slot / LANES]).div_euclid(STRIP_COLUMNS)
    });
    (0..).zip(slots).map(group).collect()
}

fn orbits(kind: impl Geometry, radius: i64, layout: Layout) -> Vec<Orbit> {
    let centre =
        Orbit { offsets: [layout.offset(Site::ORIGIN); MAX_DEGREE], last: 1, ..Orbit::default() };
    let mut orbits = vec![Orbit::default(), centre];
    for shell in kind.orbits(radius * radius).chunk_by(|a, b| a.0 == b.0) {
        let before = orbits.len() as u32 - 1;
        orbits.extend(shell.iter().map(|&(squared, mut step)| Orbit {
            offsets: [(); MAX_DEGREE].map(|()| {
                step = kind.turn(step);
                layout.offset(step)
            }),
            squared: squared as u32,
            before,
            last: before + shell.len() as u32,
            ball: ((squared as f64).sqrt() * BALLS_PER_SPACING as f64).round() as u32,
        }));
    }
    orbits
}

//! Q = rᵀAr for every kernel A at once, where r is a sparse vector less a multiple of a fixed one.

use fearless_simd::dispatch;
use persist_topo_kernels::simd;
use rayon::prelude::*;

use super::directions::{Along, DIRECTIONS, Directions};
use super::grid::{Grid, Restriction, locate, restrict, spline};
use super::layout::{Layout, Neighbours};
use super::moments::{self, Cumulants, GridKernel};

const MAX_GRIDS: usize = 8;
/// The finest kernel, then the grids.
pub(super) const MAX_KERNELS: usize = 1 + MAX_GRIDS;
/// The step of the finest grid, in spacings.
const FIRST_STEP: f64 = 2.0;
/// The coarsest grid has at least this many cells across a square tissue.
const MIN_CELLS_ACROSS: f64 = 2.2;
/// The non-zeros whose wells are fetched together.
const BATCH: usize = 128;

/// A number for each kernel, finest first.
pub(super) type PerKernel = [f64; MAX_KERNELS];

/// All that a non-zero value needs of its well, in two cache lines.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
struct Well {
    neighbours: Neighbours,
    diagonals: [f32; MAX_GRIDS],
    /// On the finest grid: its block of nodes, and their weights along x and y.
    block: [u32; 3],
    across: [f32; 3],
    fraction: f32,
}

#[derive(Debug)]
pub(super) struct Kernels {
    /// In spacings.
    pub(super) points: Vec<[f64; 2]>,
    wells: Vec<Well>,
    pub(super) grids: Vec<GridKernel>,
    restrictions: Vec<Vec<Restriction>>,
    pub(super) cumulants: Vec<Cumulants>,
    pub(super) directions: Directions,
}

/// A dense vector w, smoothed once for all the features that are measured against it.
#[derive(Debug)]
pub(super) struct Background {
    /// Each well's w, and the finest kernel's sum of it.
    pub(super) wells: Vec<[f32; 2]>,
    /// Bw on each grid.
    pub(super) nodes: Vec<Vec<f32>>,
    /// The sums of w, w² and w³.
    pub(super) powers: [f64; 3],
    /// wᵀAw for the finest kernel, and wᵀDw for each grid.
    pub(super) neighbour_form: f64,
    pub(super) diagonal_forms: [f64; MAX_GRIDS],
    pub(super) along: Along,
}

/// The vector that is `values` at `wells`, less `level` times the background everywhere.
#[derive(Debug, Clone, Copy)]
pub(super) struct Contrast<'a> {
    pub(super) wells: &'a [u32],
    pub(super) values: &'a [f32],
    pub(super) background: &'a Background,
    pub(super) level: f64,
}

/// One thread's scratch space.
#[derive(Debug)]
pub(super) struct Pyramid {
    /// Br on each grid, for the last r.
    pub(super) nodes: Vec<Vec<f32>>,
    halved: Vec<f32>,
    /// All 0 between calls.
    dense: Vec<f32>,
}

impl Kernels {
    pub(super) fn new(Layout { points, neighbours, .. }: Layout) -> Self {
        let widest = (points.len() as f64).sqrt() / MIN_CELLS_ACROSS;
        let (mut grids, mut restrictions) = (vec![Grid::covering(&points, FIRST_STEP)], Vec::new());
        while let Some(grid) =
            grids.last().filter(|g| grids.len() < MAX_GRIDS && 2.0 * g.step <= widest)
        {
            let (coarser, restriction) = grid.coarser();
            grids.push(coarser);
            restrictions.push(restriction);
        }
        let (finest, (grids, diagonals)): (_, (Vec<_>, Vec<_>)) = rayon::join(
            || moments::of_neighbours(&neighbours),
            || {
                grids
                    .into_par_iter()
                    .with_max_len(1)
                    .map(|grid| GridKernel::new(grid, &points))
                    .unzip()
            },
        );
        let directions = Directions::new(&points, &neighbours);
        let grid = &grids[0].grid;
        let well = |(well, neighbours): (usize, Neighbours)| {
            let (cell, [x, y]) = locate(points[well], grid.step);
            Well {
                neighbours,
                diagonals: std::array::from_fn(|at| diagonals.get(at).map_or(0.0, |d| d[well])),
                block: grid.block(cell).map(|node| node as u32),
                across: spline(x).map(|weight| weight as f32),
                fraction: y as f32,
            }
        };
        let wells = neighbours.into_par_iter().enumerate().map(well).collect();
        let cumulants = [finest].into_iter().chain(grids.iter().map(|g| g.cumulants)).collect();
        Self { points, wells, grids, restrictions, cumulants, directions }
    }

    pub(super) fn neighbours(&self, well: usize) -> &Neighbours {
        &self.wells[well].neighbours
    }

    /// What is taken off each grid's kernel so that it does not join this well to itself.
    pub(super) fn diagonals(&self, well: usize) -> &[f32] {
        &self.wells[well].diagonals
    }

    /// A kernel's width in spacings: the step of its grid, or 1.
    pub(super) fn width(&self, kernel: usize) -> f64 {
        kernel.checked_sub(1).map_or(1.0, |grid| self.grids[grid].grid.step)
    }

    pub(super) fn pyramid(&self) -> Pyramid {
        let nodes: Vec<_> =
            self.grids.iter().map(|kernel| vec![0.0; kernel.grid.nodes()]).collect();
        let halved = vec![0.0; nodes.iter().map(Vec::len).max().unwrap_or(0) / 2];
        Pyramid { nodes, halved, dense: vec![0.0; self.wells.len()] }
    }

    pub(super) fn background(&self, values: &[f32]) -> Background {
        let mut pyramid = self.pyramid();
        let (mut powers, mut neighbour_form, mut diagonal_forms) =
            ([0.0; 3], 0.0, [0.0; MAX_GRIDS]);
        let smooth = |(well, &value): (&Well, &f32)| {
            let (around, w) = (well.neighbours.sum(values), f64::from(value));
            powers = [powers[0] + w, powers[1] + w * w, powers[2] + w * w * w];
            neighbour_form += w * f64::from(around);
            well.add_diagonals(w * w, &mut diagonal_forms);
            well.spread(value, &mut pyramid.nodes[0]);
            [value, around]
        };
        let wells = self.wells.iter().zip(values).map(smooth).collect();
        self.coarsen(&mut pyramid, self.grids.len());
        let along = self.directions.background(values);
        Background { wells, nodes: pyramid.nodes, powers, neighbour_form, diagonal_forms, along }
    }

    /// Q for the finest kernel along each direction.
    pub(super) fn directed_forms(
        &self,
        r: Contrast<'_>,
        pyramid: &mut Pyramid,
    ) -> [f64; DIRECTIONS] {
        self.directions.forms(r, &mut pyramid.dense)
    }

    /// Q for the `count` finest kernels, or all if those are fewer.
    pub(super) fn forms(&self, r: Contrast<'_>, count: usize, pyramid: &mut Pyramid) -> PerKernel {
        dispatch!(simd::level(), _simd => self.forms_inlined(r, count, pyramid))
    }

    #[inline(always)]
    fn forms_inlined(&self, r: Contrast<'_>, count: usize, pyramid: &mut Pyramid) -> PerKernel {
        let Contrast { wells, values, background, level } = r;
        let (nodes, dense) = (&mut pyramid.nodes[0][..], &mut pyramid.dense[..]);
        nodes.iter_mut().zip(&background.nodes[0]).for_each(|(node, w)| *node = -level as f32 * w);
        let mut forms = [0.0; MAX_KERNELS];
        let mut finest = level * level * background.neighbour_form;
        let mut diagonals = background.diagonal_forms.map(|form| level * level * form);
        wells.iter().zip(values).for_each(|(&well, &value)| dense[well as usize] = value);
        for (wells, values) in wells.chunks(BATCH).zip(values.chunks(BATCH)) {
            self.fetch(wells, background);
            for (&index, &value) in wells.iter().zip(values) {
                let (well, s) = (&self.wells[index as usize], f64::from(value));
                let [w, around] = background.wells[index as usize].map(f64::from);
                finest += s * (f64::from(well.neighbours.sum(dense)) - 2.0 * level * around);
                well.add_diagonals(s * (s - 2.0 * level * w), &mut diagonals);
                well.spread(value, nodes);
            }
        }
        wells.iter().for_each(|&well| dense[well as usize] = 0.0);
        forms[0] = finest;

        let grids = self.grids.len().min(count - 1);
        self.coarsen(pyramid, grids);
        for (at, (kernel, nodes)) in self.grids[..grids].iter().zip(&pyramid.nodes).enumerate() {
            forms[1 + at] = weighted_squares(nodes, &kernel.scales) - diagonals[at];
        }
        forms
    }

    /// Brings these wells into the cache. So short a loop has many loads in flight at once, while
    /// the one that uses them would wait for each in turn.
    #[inline(always)]
    fn fetch(&self, wells: &[u32], background: &Background) {
        let touch = |&index: &u32| {
            let (well, [w, _]) = (&self.wells[index as usize], background.wells[index as usize]);
            well.neighbours.wells[0] ^ well.block[0] ^ w.to_bits()
        };
        std::hint::black_box(wells.iter().map(touch).fold(0, u32::wrapping_add));
    }

    #[inline(always)]
    fn coarsen(&self, pyramid: &mut Pyramid, grids: usize) {
        for (at, runs) in (1..grids).zip(&self.restrictions) {
            let (finer, coarser) = pyramid.nodes.split_at_mut(at);
            restrict(runs, &finer[at - 1], &mut pyramid.halved, &mut coarser[0]);
        }
    }
}

impl Well {
    #[inline(always)]
    fn spread(&self, value: f32, nodes: &mut [f32]) {
        for (first, weight) in self.block.into_iter().zip(spline(f64::from(self.fraction))) {
            let row = nodes[first as usize..][..3].iter_mut().zip(self.across);
            row.for_each(|(node, across)| *node += value * weight as f32 * across);
        }
    }

    #[inline(always)]
    fn add_diagonals(&self, square: f64, sums: &mut [f64; MAX_GRIDS]) {
        sums.iter_mut().zip(self.diagonals).for_each(|(sum, own)| *sum += square * f64::from(own));
    }
}

/// Summed in fixed lanes, so that it vectorises and rounds alike on every processor.
#[inline(always)]
fn weighted_squares(values: &[f32], weights: &[f32]) -> f64 {
    const LANES: usize = 32;
    let ((values, last), (weights, last_weights)) =
        (values.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (values, weights) in values.iter().zip(weights) {
        // A closure here is not inlined, and so not vectorised.
        for lane in 0..LANES {
            sums[lane] += weights[lane] * values[lane] * values[lane];
        }
    }
    let rest = last.iter().zip(last_weights).map(|(value, weight)| weight * value * value);
    sums.into_iter().chain(rest).map(f64::from).sum()
}

//! The wells in a frame of their own, and the finest kernel.

use persist_topo_kernels::kd_tree::{KdTree, NearestSearch, Shortlist};
use persist_topo_kernels::{GRAIN, median, power_of_two_scale};
use rayon::prelude::*;

/// The most wells that the finest kernel joins one well to.
pub(super) const NEIGHBOURS: usize = 8;
/// A moment this small, relatively, gives a direction that rounding could turn.
const MIN_ANISOTROPY: f64 = 1e-3;
/// Wells stay within this many spacings of the centre, so that their cells can be numbered.
const MAX_OFFSET: f64 = 1e15;

/// One row of the finest kernel. Unused places hold the well itself, with weight 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Neighbours {
    pub(super) wells: [u32; NEIGHBOURS],
    pub(super) weights: [f32; NEIGHBOURS],
}

impl Neighbours {
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, f64)> {
        let pairs = self.wells.iter().zip(self.weights).filter(|(_, weight)| *weight > 0.0);
        pairs.map(|(&well, weight)| (well as usize, f64::from(weight)))
    }

    /// The weighted sum of the neighbours' values.
    #[inline(always)]
    pub(super) fn sum(&self, values: &[f32]) -> f32 {
        let term = |at: usize| self.weights[at] * values[self.wells[at] as usize];
        ((term(0) + term(4)) + (term(1) + term(5))) + ((term(2) + term(6)) + (term(3) + term(7)))
    }
}

/// Wells, renumbered so that those close in space are close in memory.
#[derive(Debug)]
pub(super) struct Layout {
    /// Each well's place among the points given.
    pub(super) rows: Vec<u32>,
    /// In spacings from the centroid, along the tissue's own axes.
    pub(super) points: Vec<[f64; 2]>,
    /// The median distance to the third nearest well, in the unit of the coordinates.
    pub(super) spacing: f64,
    pub(super) neighbours: Vec<Neighbours>,
}

impl Layout {
    /// `totals` only choose the axes of a tissue whose outline is too symmetric to have any.
    pub(super) fn new(points: &[[f64; 2]], totals: &[f64]) -> Self {
        let largest = points.iter().flatten().fold(0.0, |largest, v| v.abs().max(largest));
        let unit = power_of_two_scale(largest, 0);
        let tree = KdTree::new(points.len(), |row| points[row].map(|v| v * unit));
        let nearest = nearest(&tree);
        let spacing = spacing(&tree.points, &nearest);

        let count = points.len() as f64;
        let centroid = [0, 1].map(|axis| tree.points.iter().map(|p| p[axis]).sum::<f64>() / count);
        let offset = |p: &[f64; 2]| {
            [0, 1].map(|axis| ((p[axis] - centroid[axis]) / spacing).clamp(-MAX_OFFSET, MAX_OFFSET))
        };
        let mut points: Vec<_> = tree.points.iter().map(offset).collect();
        let (sin, cos) = axis_angle(&points, |well| totals[tree.rows[well] as usize]).sin_cos();
        points.iter_mut().for_each(|p| *p = [p[0] * cos + p[1] * sin, p[1] * cos - p[0] * sin]);
        Self {
            rows: tree.rows,
            points,
            spacing: spacing / unit,
            neighbours: finest_kernel(&nearest),
        }
    }
}

/// A well's nearest others with their squared distances, and the squared distance of the next.
struct Nearest {
    others: [(u32, f64); NEIGHBOURS],
    reach: f64,
}

fn nearest(tree: &KdTree<2>) -> Vec<Nearest> {
    let search = NearestSearch::new(tree);
    let of_well = |list: &mut Shortlist, (well, point): (usize, &[f64; 2])| {
        let found = search.find(point, list);
        let farthest = found.last().map_or(0.0, |last| last.distance2());
        // Among fewer than ten wells there is no next one, and all are neighbours.
        let reach = if found.len() == NEIGHBOURS + 2 { farthest } else { 2.0 * farthest };
        let mut others = [(well as u32, reach); NEIGHBOURS];
        for (other, near) in others.iter_mut().zip(found.iter().filter(|near| near.slot() != well))
        {
            *other = (near.slot() as u32, near.distance2());
        }
        Nearest { others, reach }
    };
    let wells = tree.points.par_iter().enumerate().with_min_len(GRAIN / 8);
    wells.map_init(|| Shortlist::new(NEIGHBOURS + 2), of_well).collect()
}

fn spacing(points: &[[f64; 2]], nearest: &[Nearest]) -> f64 {
    let third = |nearest: &[Nearest]| {
        median(&mut nearest.iter().map(|near| near.others[2].1).collect::<Vec<_>>()).sqrt()
    };
    let spacing = third(nearest);
    if spacing > 0.0 {
        return spacing;
    }
    // Most coordinates are repeated.
    let mut distinct: Vec<_> = points.iter().map(|p| p.map(|v| v + 0.0)).collect();
    distinct.sort_unstable_by_key(|point| point.map(f64::to_bits));
    distinct.dedup();
    let spacing = third(&self::nearest(&KdTree::new(distinct.len(), |row| distinct[row])));
    if spacing > 0.0 { spacing } else { 1.0 }
}

/// The weight of a pair is a biweight that falls to 0 at the ninth nearest well of either. So it is symmetric, and
/// continuous in the coordinates: which of several equally distant wells was listed cannot matter.
fn finest_kernel(nearest: &[Nearest]) -> Vec<Neighbours> {
    let row = |near: &Nearest| Neighbours {
        wells: near.others.map(|(other, _)| other),
        weights: near.others.map(|(other, distance2)| {
            let reach = near.reach.min(nearest[other as usize].reach);
            // The margin keeps ties that rounding has split from joining wells.
            if distance2 < 0.9999 * reach { (1.0 - distance2 / reach).powi(2) as f32 } else { 0.0 }
        }),
    };
    nearest.par_iter().with_min_len(GRAIN).map(row).collect()
}

/// The direction of the grids. They are symmetric about the centroid, so it matters only up to
/// quarter turns. It comes from the first complex moment of the points that is clearly not 0.
fn axis_angle(points: &[[f64; 2]], total: impl Fn(usize) -> f64) -> f64 {
    let square = |[x, y]: [f64; 2]| [x * x - y * y, 2.0 * x * y];
    let direction = |order: f64, term: &dyn Fn(usize, [f64; 2]) -> [f64; 2], margin: f64| {
        let terms = points.iter().enumerate().map(|(well, &point)| term(well, square(point)));
        let [x, y, size] = terms.fold([0.0; 3], |[x, y, size], [dx, dy]| {
            [x + dx, y + dy, size + (dx * dx + dy * dy).sqrt()]
        });
        (x.hypot(y) > margin * size).then(|| y.atan2(x) / order)
    };
    direction(2.0, &|_, z| z, MIN_ANISOTROPY)
        .or_else(|| direction(4.0, &|_, z| square(z), MIN_ANISOTROPY))
        .or_else(|| direction(2.0, &|well, z| z.map(|v| v * total(well)), 0.0))
        .unwrap_or(0.0)
}

//! The tiles in compact groups of 16, those in groups of 16, and so on.

use std::ops::Range;

use super::tiles::{LANES, Tiles, transposed};
use crate::site::{Geometry, Site, squared_gap};

/// More than the relative error of a distance between single-precision points.
pub(super) const ROUNDING: f32 = 2e-6;

pub(super) struct Tree {
    /// The root is last.
    pub(super) nodes: Vec<Node>,
    /// The tiles, with each node's in one run.
    pub(super) order: Vec<u32>,
    /// No two sites are further apart.
    pub(super) diameter: f32,
    /// The place of each slot in the plane.
    pub(super) points: Vec<[f32; 2]>,
}

pub(super) struct Node {
    /// The node's run of `order`.
    pub(super) tiles: Range<usize>,
    /// The nodes below; none if the tiles themselves are its children.
    pub(super) children: Vec<usize>,
    /// `x`, `y` and the radius of a disc around each child, in [`transposed`] lanes.
    pub(super) discs: [[f32; LANES]; 3],
}

#[derive(Clone, Copy)]
struct Disc {
    centre: [f64; 2],
    radius: f64,
}

impl Disc {
    /// Centred on the mean, which lies within any disc that holds the parts.
    fn around(parts: impl ExactSizeIterator<Item = Self> + Clone) -> Self {
        let mean = |axis: usize| {
            parts.clone().map(|part| part.centre[axis]).sum::<f64>() / parts.len() as f64
        };
        let centre = [mean(0), mean(1)];
        let extent = |part: Self| squared_gap(part.centre, centre).sqrt() + part.radius;
        Self { centre, radius: parts.map(extent).fold(0.0, f64::max) }
    }
}

impl Tree {
    pub(super) fn new(tiles: &Tiles) -> Self {
        // Single precision is finest near the origin, so that goes in the bulk of the tissue.
        let origin = tiles.corners[tiles.corners.len() / 2];
        let place = |site: Site| {
            tiles.kind.to_plane(Site { r: site.r - origin.r, q: site.q - origin.q }.axial())
        };
        let steps: [_; LANES] = std::array::from_fn(|lane| place(origin + tiles.step_to(lane)));
        let shape = Disc::around(steps.into_iter().map(|centre| Disc { centre, radius: 0.0 }));
        let corners: Vec<_> = tiles.corners.iter().map(|&corner| place(corner)).collect();
        let disc = |(corner, tile): (&[f64; 2], u32)| {
            (
                Disc {
                    centre: [corner[0] + shape.centre[0], corner[1] + shape.centre[1]],
                    ..shape
                },
                tile,
            )
        };
        let points =
            |[x, y]: [f64; 2]| steps.map(|step| [(x + step[0]) as f32, (y + step[1]) as f32]);
        let mut discs: Vec<_> = corners.iter().zip(0..).map(disc).collect();
        let mut nodes = Vec::new();
        let whole = build(&mut nodes, &mut discs, 0);
        Self {
            nodes,
            order: discs.iter().map(|disc| disc.1).collect(),
            diameter: 2.0 * whole.radius as f32 * (1.0 + ROUNDING),
            points: corners.into_iter().flat_map(points).collect(),
        }
    }
}

/// Appends the nodes over `tiles`, which start at `first` in the order, and gives a disc around them.
fn build(nodes: &mut Vec<Node>, tiles: &mut [(Disc, u32)], first: usize) -> Disc {
    let size = LANES.pow((tiles.len() - 1).max(1).ilog(LANES));
    partition(tiles, size);
    let (mut children, mut parts) = (Vec::new(), Vec::new());
    for (index, run) in tiles.chunks_mut(size).enumerate() {
        if size == 1 {
            parts.push(run[0].0);
        } else {
            parts.push(build(nodes, run, first + index * size));
            children.push(nodes.len() - 1);
        }
    }
    let lanes = std::array::from_fn::<_, LANES, _>(|lane| {
        let Disc { centre: [x, y], radius } = parts[transposed(lane).min(parts.len() - 1)];
        [x, y, radius + f64::from(ROUNDING) * (x.abs() + y.abs() + radius)]
    });
    let discs = [0, 1, 2].map(|field| lanes.map(|disc| disc[field] as f32));
    nodes.push(Node { tiles: first..first + tiles.len(), children, discs });
    Disc::around(tiles.iter().map(|tile| tile.0))
}

/// Halves the tiles across their longer side until each run of `size` is compact.
fn partition(tiles: &mut [(Disc, u32)], size: usize) {
    if tiles.len() <= size {
        return;
    }
    let extent = |axis: usize| {
        let values = tiles.iter().map(|tile| tile.0.centre[axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let axis = usize::from(extent(1) > extent(0));
    let middle = tiles.len().div_ceil(size) / 2 * size;
    tiles.select_nth_unstable_by(middle, |a, b| {
        a.0.centre[axis].total_cmp(&b.0.centre[axis]).then(a.1.cmp(&b.1))
    });
    let (low, high) = tiles.split_at_mut(middle);
    partition(low, size);
    partition(high, size);
}

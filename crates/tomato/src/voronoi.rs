//! The Delaunay graph and the Voronoi tiles of points in the plane.

use persist_topo_kernels::bits::sort_key;
use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_kernels::{consecutive, delaunay, power_of_two_scale};
use rayon::prelude::*;
use robust::{Coord, orient2d};

use crate::adjacency::Adjacency;
use crate::order::order_by;
use crate::parallel::{scatter, tabulate};
use crate::points::Points;
use crate::stage::Stage;
use crate::{Error, GRAIN};

/// Tiles stop at the bounding box, widened on each side by this share of its range.
const MARGIN: f64 = 0.1;

/// The peak while the mesh is built: sites, half-edges and the list of edges.
const BYTES_PER_POINT: usize = 100;

/// The first slots hold the *sites*: the first row at each position. Duplicates follow.
pub(crate) struct Mesh {
    /// The Delaunay edges between sites, and an edge from each duplicate to its site.
    pub(crate) edges: Adjacency,
    /// Each site's position, times `scale`.
    sites: Vec<[f64; 2]>,
    scale: f64,
}

impl Mesh {
    pub(crate) fn new(points: &Points, stage: Stage) -> Result<Self, Error> {
        let found = points.dims();
        if found != 2 {
            return Err(Error::Dimensions { method: "a Voronoi diagram", allowed: "2", found });
        }
        persist_topo_core::Error::check_limit("points", points.len(), delaunay::MAX_POINTS)?;
        Error::check_memory(points.len(), points.len().saturating_mul(BYTES_PER_POINT))?;
        // Near the top of the range in which the triangulation's predicates are exact.
        let scale = power_of_two_scale(points.magnitude(), 160);
        let at = |row: usize| position(points, row, scale);
        let key = |row: usize| (at(row).map(sort_key), row);
        let [x, y] = [0, 1].map(|axis| move |row| sort_key(at(row)[axis]));
        let order = order_by(points.len(), x, y, |a, b| key(a).cmp(&key(b)));
        let mut sorted = tabulate(order.len(), |i| (at(order[i] as usize), order[i]));
        drop(order);
        let (mut duplicates, mut site) = (Vec::new(), 0);
        sorted.dedup_by(|later, first| {
            let duplicate = later.0 == first.0;
            duplicates.extend(duplicate.then_some((later.1, site)));
            site += usize::from(!duplicate);
            duplicate
        });
        // Built from sorted sites, the tree and so the mesh do not depend on the order of the rows.
        let KdTree { points: sites, rows: places, .. } = KdTree::new(sorted.len(), |i| sorted[i].0);
        let slots = scatter(&places, |slot| slot as u32);
        let rows = tabulate(points.len(), |slot| match places.get(slot) {
            Some(&place) => sorted[place as usize].1,
            None => duplicates[slot - sites.len()].0,
        });
        drop((sorted, places));
        let mut edges = match delaunay::Mesh::new(&sites, |done| stage.report(done, sites.len()))? {
            Some(mesh) => mesh.edges(),
            // The sites are on a line, along which they were sorted.
            None => consecutive(&slots).collect(),
        };
        let others = duplicates.iter().zip(sites.len() as u32..);
        edges.extend(others.map(|(&(_, site), slot)| [slots[site], slot]));
        Ok(Self { edges: Adjacency::of_edges(rows, edges.iter().copied())?, sites, scale })
    }

    /// Points per area of each slot's tile or, at first rank, of that and the adjacent tiles.
    pub(crate) fn density(
        &self,
        points: &Points,
        first_rank: bool,
        stage: &Stage,
    ) -> Result<Vec<f64>, Error> {
        let (walls, sites) = (self.walls(points), self.sites.len());
        let adjacent = |site: usize| self.edges.of(site).filter(move |&other| other < sites);
        let tile = |[poles, hull]: &mut [Vec<Coord<f64>>; 2], site: usize| {
            let [x, y] = self.sites[site];
            poles.clear();
            poles.extend(walls(Coord { x, y }));
            poles.extend(adjacent(site).map(|other| {
                let (x, y) = (self.sites[other][0] - x, self.sites[other][1] - y);
                let half_square = 0.5 * (x * x + y * y);
                Coord { x: x / half_square, y: y / half_square }
            }));
            let duplicates = self.edges.of(site).filter(|&other| other >= sites).count();
            (1.0 + duplicates as f64, tile_area(poles, hull))
        };
        let (mut tiles, block) = (tabulate(sites, |_| (0.0, 0.0)), GRAIN / 4);
        tiles.par_chunks_mut(block).enumerate().try_for_each(|(task, tiles)| {
            let mut scratch = Default::default();
            for (place, site) in tiles.iter_mut().zip(task * block..) {
                *place = tile(&mut scratch, site);
            }
            stage.advance(tiles.len(), sites)
        })?;
        let mut density = tabulate(sites, |site| {
            let ring = adjacent(site).take(if first_rank { usize::MAX } else { 0 });
            let (count, area) =
                ring.fold(tiles[site], |(n, a), o| (n + tiles[o].0, a + tiles[o].1));
            count / area * self.scale * self.scale
        });
        if !density.iter().all(|d| d.is_normal()) {
            return Err(Error::Range { what: "the area of a Voronoi tile" });
        }
        for site in (sites..points.len()).flat_map(|duplicate| self.edges.of(duplicate)) {
            density.push(density[site]);
        }
        Ok(density)
    }

    /// For a site, the poles of the four walls that tiles are clipped to. An axis without extent
    /// borrows the other's, and a lone position takes one unit.
    fn walls(&self, points: &Points) -> impl Fn(Coord<f64>) -> [Coord<f64>; 4] {
        let spans = [0, 1].map(|axis| points.span(axis));
        let spans = spans.map(|(low, high)| (low * self.scale, high * self.scale));
        let widest = spans.iter().map(|(low, high)| high - low).fold(0.0, f64::max);
        let fallback = if widest > 0.0 { widest } else { self.scale };
        move |centre| {
            let [[left, right], [bottom, top]] =
                [(spans[0], centre.x), (spans[1], centre.y)].map(|((low, high), at)| {
                    let margin = MARGIN * if high > low { high - low } else { fallback };
                    [low - at - margin, high - at + margin].map(f64::recip)
                });
            [(left, 0.0), (right, 0.0), (0.0, bottom), (0.0, top)].map(|(x, y)| Coord { x, y })
        }
    }
}

fn position(points: &Points, row: usize, scale: f64) -> [f64; 2] {
    // Smaller values would underflow in the predicates. This also turns -0 into 0.
    let flushed = |value: f64| if value.abs() < 1e-42 { 0.0 } else { value };
    [0, 1].map(|axis| flushed(points.row(row)[axis] * scale))
}

/// The area of the points `p` with `p · pole <= 1` for every pole.
///
/// The tile's sides are the corners of the poles' convex hull. Unlike clipping a box, this takes
/// O(k log k) for k neighbours and loses no digits to walls that are far away.
fn tile_area(poles: &mut [Coord<f64>], hull: &mut Vec<Coord<f64>>) -> f64 {
    poles.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    hull.clear();
    extend_chain(hull, poles.iter());
    extend_chain(hull, poles.iter().rev());
    let corner = |i: usize| {
        let (a, b) = (hull[i % hull.len()], hull[(i + 1) % hull.len()]);
        let cross = orient2d(b, Coord { x: 0.0, y: 0.0 }, a);
        [(b.y - a.y) / cross, (a.x - b.x) / cross]
    };
    let (mut last, mut twice_area) = ([0.0; 2], 0.0);
    for next in (0..hull.len()).chain(hull.first().map(|_| 0)).map(corner) {
        twice_area += last[0] * next[1] - last[1] * next[0];
        last = next;
    }
    0.5 * twice_area
}

/// Appends the hull's corners from the first of the sorted points up to, but without, the last.
fn extend_chain<'a>(hull: &mut Vec<Coord<f64>>, points: impl Iterator<Item = &'a Coord<f64>>) {
    let start = hull.len();
    for &point in points {
        while let [.., a, b] = hull[start..]
            && orient2d(a, b, point) <= 0.0
        {
            hull.pop();
        }
        hull.push(point);
    }
    hull.pop();
}

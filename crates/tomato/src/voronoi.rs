//! The Delaunay graph and the Voronoi tiles of points in the plane.

use std::convert::Infallible;

use persist_topo_core::delaunay;
use rayon::prelude::*;
use robust::{Coord, orient2d};

use crate::adjacency::Adjacency;
use crate::order::tabulate;
use crate::points::{Points, power_of_two_scale};
use crate::tree::Tree;
use crate::{Error, GRAIN};

/// Tiles stop at the bounding box, widened on each side by this share of its range.
const MARGIN: f64 = 0.1;

/// A distinct position, and the first row that has it.
struct Site {
    at: Coord<f64>,
    row: u32,
}

pub(crate) struct Mesh {
    /// The Delaunay edges between sites, and an edge from each duplicate to its site.
    pub(crate) edges: Adjacency,
    /// For each row, the first row at its position.
    site: Vec<u32>,
    scale: f64,
}

impl Mesh {
    pub(crate) fn new(points: &Points) -> Result<Self, Error> {
        let found = points.dims();
        if found != 2 {
            return Err(Error::Dimensions { method: "a Voronoi diagram", allowed: "2", found });
        }
        persist_topo_core::Error::check_limit("points", points.len(), delaunay::MOST_POINTS)?;
        // Near the top of the range in which the triangulation's predicates are exact.
        let scale = power_of_two_scale(points.magnitude(), 160);
        let mut sites = tabulate(points.len(), |row| Site {
            at: position(points, row, scale),
            row: row as u32,
        });
        sites.par_sort_unstable_by(|a, b| {
            (a.at.x.total_cmp(&b.at.x)).then(a.at.y.total_cmp(&b.at.y)).then(a.row.cmp(&b.row))
        });
        let mut site: Vec<u32> = (0..points.len() as u32).collect();
        let mut edges = Vec::with_capacity(3 * points.len());
        sites.dedup_by(|later, first| {
            let duplicate = later.at == first.at;
            if duplicate {
                site[later.row as usize] = first.row;
                edges.push([first.row, later.row]);
            }
            duplicate
        });
        triangulate(&sites, &mut edges);
        Ok(Self { edges: Adjacency::new(points.len(), edges.iter().copied()), site, scale })
    }

    /// Points per area of each point's tile or, at first rank, of that and the adjacent tiles.
    pub(crate) fn density(&self, points: &Points, first_rank: bool) -> Result<Vec<f64>, Error> {
        let walls = self.walls(points);
        let is_site = |row: usize| self.site[row] as usize == row;
        let adjacent = |row: usize| self.edges.of(row).filter(move |&other| is_site(other));
        let tile = |[poles, hull]: &mut [Vec<Coord<f64>>; 2], row: usize| {
            if !is_site(row) {
                return (0.0, 0.0);
            }
            let centre = position(points, row, self.scale);
            poles.clear();
            poles.extend(walls(centre));
            poles.extend(adjacent(row).map(|other| {
                let other = position(points, other, self.scale);
                let (x, y) = (other.x - centre.x, other.y - centre.y);
                let half_square = 0.5 * (x * x + y * y);
                Coord { x: x / half_square, y: y / half_square }
            }));
            let duplicates = self.edges.of(row).filter(|&other| !is_site(other)).count();
            (1.0 + duplicates as f64, tile_area(poles, hull))
        };
        let rows = (0..points.len()).into_par_iter().with_min_len(GRAIN / 8);
        let tiles: Vec<(f64, f64)> = rows.map_init(Default::default, tile).collect();
        let of_site = tabulate(points.len(), |row| {
            let ring = adjacent(row).take(if first_rank { usize::MAX } else { 0 });
            let (count, area) = ring.fold(tiles[row], |(n, a), o| (n + tiles[o].0, a + tiles[o].1));
            count / area * self.scale * self.scale
        });
        let density = tabulate(points.len(), |row| of_site[self.site[row] as usize]);
        if density.iter().all(|d| d.is_normal()) {
            return Ok(density);
        }
        Err(Error::Range { what: "the area of a Voronoi tile" })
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

/// Appends the edges between sorted sites, as pairs of rows.
fn triangulate(sites: &[Site], edges: &mut Vec<[u32; 2]>) {
    let nearby = Tree::new(sites.len(), |site| [sites[site].at.x, sites[site].at.y]).items;
    let points = tabulate(sites.len(), |slot| nearby[slot].at);
    let rows = tabulate(sites.len(), |slot| sites[nearby[slot].row as usize].row);
    match delaunay::Mesh::new(&points, |_| Ok::<_, Infallible>(())) {
        Ok(Some(mesh)) => edges.extend(mesh.edges().map(|ends| ends.map(|end| rows[end as usize]))),
        Ok(None) => edges.extend(sites.array_windows().map(|[a, b]| [a.row, b.row])),
    }
}

fn position(points: &Points, row: usize, scale: f64) -> Coord<f64> {
    // Smaller values would underflow in the predicates. This also turns -0 into 0.
    let flushed = |value: f64| if value.abs() < 1e-42 { 0.0 } else { value };
    Coord { x: flushed(points.row(row)[0] * scale), y: flushed(points.row(row)[1] * scale) }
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

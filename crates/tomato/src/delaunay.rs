//! The Delaunay graph and the Voronoi tiles of points in the plane.

use rayon::prelude::*;
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

use crate::adjacency::Adjacency;
use crate::order::tabulate;
use crate::points::{Points, power_of_two_scale};
use crate::{Error, GRAIN};

/// Tiles stop at the bounding box, widened on each side by this share of its range.
const MARGIN: f64 = 0.1;

/// A distinct position, and the first row that has it.
#[derive(Clone, Copy)]
struct Site {
    at: Point2<f64>,
    row: u32,
}

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.at
    }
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
        let triangulation = DelaunayTriangulation::<Site>::bulk_load(sites)
            .map_err(|_| Error::Range { what: "a coordinate" })?;
        edges.extend(triangulation.undirected_edges().map(|e| e.vertices().map(|v| v.data().row)));
        Ok(Self { edges: Adjacency::new(points.len(), edges.iter().copied()), site, scale })
    }

    /// Points per area of each point's tile or, at first rank, of that and the adjacent tiles.
    pub(crate) fn density(&self, points: &Points, first_rank: bool) -> Result<Vec<f64>, Error> {
        let frame = self.frame(points);
        let is_site = |row: usize| self.site[row] as usize == row;
        let adjacent = |row: usize| self.edges.of(row).filter(move |&other| is_site(other));
        let tile = |polygons: &mut [Vec<[f64; 2]>; 2], row: usize| {
            if !is_site(row) {
                return (0.0, 0.0);
            }
            let centre = position(points, row, self.scale);
            let offset = |at: Point2<f64>| [at.x - centre.x, at.y - centre.y];
            let others = adjacent(row).map(|other| offset(position(points, other, self.scale)));
            let duplicates = self.edges.of(row).filter(|&other| !is_site(other)).count();
            (1.0 + duplicates as f64, tile_area(frame.map(offset), others, polygons))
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

    /// The corners of the box that tiles are clipped to. An axis without extent borrows the
    /// other's, and a lone position takes one unit.
    fn frame(&self, points: &Points) -> [Point2<f64>; 4] {
        let spans = [0, 1].map(|axis| points.span(axis));
        let spans = spans.map(|(low, high)| (low * self.scale, high * self.scale));
        let widest = spans.iter().map(|(low, high)| high - low).fold(0.0, f64::max);
        let fallback = if widest > 0.0 { widest } else { self.scale };
        let [(left, right), (bottom, top)] = spans.map(|(low, high)| {
            let margin = MARGIN * if high > low { high - low } else { fallback };
            (low - margin, high + margin)
        });
        [(left, bottom), (right, bottom), (right, top), (left, top)].map(Point2::from)
    }
}

fn position(points: &Points, row: usize, scale: f64) -> Point2<f64> {
    // Adding zero turns -0 into 0, so that equal positions sort together.
    let at =
        mitigate_underflow(Point2::new(points.row(row)[0] * scale, points.row(row)[1] * scale));
    Point2::new(at.x + 0.0, at.y + 0.0)
}

/// The area of the part of `frame` that is nearer to the origin than to any of `others`.
fn tile_area(
    frame: [[f64; 2]; 4],
    others: impl Iterator<Item = [f64; 2]>,
    [polygon, clipped]: &mut [Vec<[f64; 2]>; 2],
) -> f64 {
    polygon.clear();
    polygon.extend(frame);
    for [x, y] in others {
        let beyond = |corner: [f64; 2]| corner[0] * x + corner[1] * y - 0.5 * (x * x + y * y);
        clipped.clear();
        for (from, to) in sides(polygon) {
            let (a, b) = (beyond(from), beyond(to));
            if a <= 0.0 {
                clipped.push(from);
            }
            if (a <= 0.0) != (b <= 0.0) {
                clipped.push([0, 1].map(|k| (from[k] * b - to[k] * a) / (b - a)));
            }
        }
        std::mem::swap(polygon, clipped);
    }
    0.5 * sides(polygon).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>()
}

fn sides(polygon: &[[f64; 2]]) -> impl Iterator<Item = ([f64; 2], [f64; 2])> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

use robust::{Coord, orient2d};

use crate::Error;

/// A part of the xy plane, its boundary included: one polygon, or the union of several.
///
/// ```
/// use persist_topo::topo_core::Region;
///
/// let triangle = Region::polygon(vec![[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]])?;
/// assert!(triangle.contains([2.0, 2.0]) && !triangle.contains([2.0, 2.1]));
/// assert_eq!(triangle.area(), 8.0);
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Region {
    polygons: Vec<Vec<[f64; 2]>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    bands: Bands,
    #[cfg_attr(feature = "serde", serde(skip))]
    area: f64,
}

/// The most sides met or passed near, in all, by level lines through the corners and the crossings.
const MAX_INTERSECTIONS: usize = 100_000_000;

/// A side's two ends, and its polygon.
type Side = ([f64; 2], [f64; 2], usize);

/// The sides that reach into each of some level bands, so that a point is tested against few.
/// In each band, a polygon's sides are together.
#[derive(Debug, Clone, PartialEq)]
struct Bands {
    bottom: f64,
    per_unit: f64,
    sides: Vec<Vec<Side>>,
}

impl Bands {
    fn new(polygons: &[Vec<[f64; 2]>]) -> Self {
        let heights = || polygons.iter().flatten().map(|vertex| vertex[1]);
        let bottom = heights().fold(f64::INFINITY, f64::min);
        let height = heights().fold(bottom, f64::max) - bottom;
        // So many bands that a side is in three on average, however the boundary winds.
        let climb: f64 = sides(polygons).map(|(a, b, _)| (a[1] - b[1]).abs()).sum();
        let count = ((2.0 * heights().count() as f64 * (height / climb).min(0.5)) as usize).max(1);
        let per_unit = count as f64 / height;
        let mut bands = Self { bottom, per_unit, sides: vec![Vec::new(); count] };
        for side @ (a, b, _) in sides(polygons) {
            let reach = bands.at(a[1].min(b[1]))..=bands.at(a[1].max(b[1]));
            bands.sides[reach].iter_mut().for_each(|band| band.push(side));
        }
        bands
    }

    /// The band at a height. It never falls as the height rises, so rounding loses no side.
    fn at(&self, y: f64) -> usize {
        (((y - self.bottom) * self.per_unit) as usize).min(self.sides.len() - 1)
    }
}

impl Region {
    /// The rectangle with these opposite corners.
    ///
    /// # Errors
    /// As for [`polygon`](Self::polygon).
    pub fn rectangle([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Result<Self, Error> {
        Self::polygon(vec![[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    }

    /// The polygon with these vertices, in either direction. The first need not be repeated.
    /// Where it crosses itself, the even-odd rule says what is inside.
    ///
    /// # Errors
    /// If it has fewer than 3 vertices, no area or a coordinate beyond 1e150, or is a tangle of
    /// thousands of crossings, as from vertices out of order.
    pub fn polygon(vertices: Vec<[f64; 2]>) -> Result<Self, Error> {
        Self::polygons(vec![vertices])
    }

    /// The union of these polygons. Where they overlap, the area counts once.
    ///
    /// # Errors
    /// If there are none, and as for [`polygon`](Self::polygon).
    ///
    /// ```
    /// let square = |x: f64| vec![[x, 0.0], [x + 2.0, 0.0], [x + 2.0, 2.0], [x, 2.0]];
    /// let region = persist_topo::topo_core::Region::polygons(vec![square(0.0), square(1.0), square(9.0)])?;
    /// assert!(region.contains([1.5, 1.0]) && !region.contains([5.0, 1.0]));
    /// assert_eq!(region.area(), 10.0);
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    pub fn polygons(polygons: Vec<Vec<[f64; 2]>>) -> Result<Self, Error> {
        let count = polygons.iter().map(Vec::len).min().unwrap_or(0);
        Error::check("the region's number of vertices", count as f64, count >= 3, "at least 3")?;
        for &value in polygons.iter().flatten().flatten() {
            let allowed = "between -1e150 and 1e150";
            Error::check("a coordinate of the region", value, value.abs() <= 1e150, allowed)?;
        }
        let is_flat =
            sides(&polygons).all(|(a, b, polygon)| turn(polygons[polygon][0], a, b) == 0.0);
        let bands = Bands::new(&polygons);
        let area = if is_flat { 0.0 } else { area(&polygons, &bands)? };
        Error::check("the region's area", area, area > 0.0, "above 0")?;
        Ok(Self { polygons, bands, area })
    }

    /// The area of what is inside.
    pub fn area(&self) -> f64 {
        self.area
    }

    /// Whether a point is inside or on the boundary. The test is exact.
    pub fn contains(&self, [x, y]: [f64; 2]) -> bool {
        let (mut inside, mut current) = (false, 0);
        for &(a, b, polygon) in &self.bands.sides[self.bands.at(y)] {
            if std::mem::replace(&mut current, polygon) != polygon && inside {
                return true;
            }
            if (y < a[1] && y < b[1]) || (y > a[1] && y > b[1]) || (x > a[0] && x > b[0]) {
                continue;
            }
            let crosses = (a[1] > y) != (b[1] > y);
            if x < a[0] && x < b[0] {
                inside ^= crosses;
                continue;
            }
            let side = turn(a, b, [x, y]);
            if side == 0.0 {
                return true;
            }
            inside ^= crosses && (side > 0.0) == (b[1] > a[1]);
        }
        inside
    }
}

/// Sums the level slabs between the vertices.
fn area(polygons: &[Vec<[f64; 2]>], bands: &Bands) -> Result<f64, Error> {
    let mut heights: Vec<f64> = polygons.iter().flatten().map(|vertex| vertex[1]).collect();
    let (vertices, origin) = (heights.len(), polygons[0][0][0]);
    let mut is_inside = vec![false; polygons.len()];
    heights.sort_unstable_by(f64::total_cmp);
    heights.dedup();
    let mut budget = MAX_INTERSECTIONS;
    let slab = |pair: &[f64]| {
        let spans = |(a, b, _): &&Side| a[1].min(b[1]) <= pair[0] && a[1].max(b[1]) >= pair[1];
        let ends = |&(a, b, polygon): &Side| {
            let x = |y: f64| a[0] - origin + (b[0] - a[0]) * ((y - a[1]) / (b[1] - a[1]));
            ([x(pair[0]), x(pair[1])], polygon)
        };
        let near = &bands.sides[bands.at(pair[0])];
        budget = budget.checked_sub(near.len())?;
        let width =
            mean_width(near.iter().filter(spans).map(ends).collect(), &mut is_inside, &mut budget)?;
        Some(width * (pair[1] - pair[0]))
    };
    let area: Option<f64> = heights.windows(2).map(slab).sum();
    area.ok_or(Error::TangledRegion { vertices })
}

/// The mean width inside a level slab, given the `x` of each side at its bottom and its top, and its
/// polygon. Nothing if its crossings use up the `budget` of meetings. `is_inside` is all false.
fn mean_width(
    mut sides: Vec<([f64; 2], usize)>,
    is_inside: &mut [bool],
    budget: &mut usize,
) -> Option<f64> {
    // The width is linear between the heights at which sides cross. Sorting them by insertion,
    // from their order at the bottom to that at the top, exchanges just the pairs that do.
    sides.sort_unstable_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    let mut heights = vec![0.0, 1.0];
    for mut at in 1..sides.len() {
        while at > 0 && sides[at - 1].0[1] > sides[at].0[1] {
            *budget = budget.checked_sub(sides.len())?;
            let [below, above] = [0, 1].map(|end| sides[at].0[end] - sides[at - 1].0[end]);
            heights.push(below / (below - above));
            sides.swap(at - 1, at);
            at -= 1;
        }
    }
    heights.sort_unstable_by(f64::total_cmp);
    let part = |pair: &[f64]| {
        let x = |(side, _): &([f64; 2], usize)| {
            side[0] + (side[1] - side[0]) * pair[0].midpoint(pair[1])
        };
        sides.sort_by(|a, b| x(a).total_cmp(&x(b)));
        // Going right, each side enters or leaves its polygon.
        let (mut width, mut left, mut covering) = (0.0, 0.0, 0_usize);
        for side in &sides {
            left = if covering == 0 { x(side) } else { left };
            is_inside[side.1] ^= true;
            covering = if is_inside[side.1] { covering + 1 } else { covering - 1 };
            width += if covering == 0 { x(side) - left } else { 0.0 };
        }
        width * (pair[1] - pair[0])
    };
    Some(heights.windows(2).map(part).sum())
}

fn sides(polygons: &[Vec<[f64; 2]>]) -> impl Iterator<Item = Side> {
    polygons.iter().enumerate().flat_map(|(polygon, vertices)| {
        let last = vertices[vertices.len() - 1];
        vertices
            .iter()
            .scan(last, move |from, &to| Some((std::mem::replace(from, to), to, polygon)))
    })
}

/// Twice the triangle's signed area, with an exact sign.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    let [a, b, c] = [a, b, c].map(|[x, y]| Coord { x, y });
    orient2d(a, b, c)
}

use robust::{Coord, orient2d};

use crate::{Error, Input};

/// A part of the xy plane, its boundary included.
///
/// ```
/// use persist_topo_smlm::Region;
///
/// let triangle = Region::polygon(vec![[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]])?;
/// assert!(triangle.contains([2.0, 2.0]) && !triangle.contains([2.0, 2.1]));
/// assert_eq!(triangle.area(), 8.0);
/// # Ok::<(), persist_topo_smlm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Region {
    vertices: Vec<[f64; 2]>,
}

impl Region {
    /// The rectangle with these opposite corners.
    pub fn rectangle([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Result<Self, Error> {
        Self::polygon(vec![[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    }

    /// The polygon with these vertices, in either direction. The first need not be repeated.
    /// Where it crosses itself, the even-odd rule says what is inside.
    pub fn polygon(vertices: Vec<[f64; 2]>) -> Result<Self, Error> {
        let count = vertices.len();
        Input::check("the region's number of vertices", count as f64, count >= 3, "at least 3")?;
        for &value in vertices.iter().flatten() {
            let allowed = "between -1e150 and 1e150";
            Input::check("a coordinate of the region", value, value.abs() <= 1e150, allowed)?;
        }
        let region = Self { vertices };
        let has_area = region.sides().any(|(a, b)| turn(region.vertices[0], a, b) != 0.0);
        Input::check("the region's area", 0.0, has_area, "above 0")?;
        Ok(region)
    }

    /// The vertices.
    pub fn vertices(&self) -> &[[f64; 2]] {
        &self.vertices
    }

    /// The area, if the boundary does not cross itself.
    pub fn area(&self) -> f64 {
        0.5 * self.sides().map(|(a, b)| turn(self.vertices[0], a, b)).sum::<f64>().abs()
    }

    /// Whether a point is inside or on the boundary. The test is exact.
    pub fn contains(&self, [x, y]: [f64; 2]) -> bool {
        let mut inside = false;
        for (a, b) in self.sides() {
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

    fn sides(&self) -> impl Iterator<Item = ([f64; 2], [f64; 2])> {
        let last = self.vertices[self.vertices.len() - 1];
        self.vertices.iter().scan(last, |from, &to| Some((std::mem::replace(from, to), to)))
    }
}

/// Twice the triangle's signed area, with an exact sign.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    let [a, b, c] = [a, b, c].map(|[x, y]| Coord { x, y });
    orient2d(a, b, c)
}

//! Integer sites and their geometry.

use persist_topo_core::LatticeKind;

use crate::Error;

const ROW_HEIGHT: f64 = 0.866_025_403_784_438_6;

/// Axial coordinates: `q` steps along a row and `r` steps across rows, at 60 or 90 degrees to them.
/// Sites sort row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site {
    pub(crate) r: i32,
    pub(crate) q: i32,
}

const fn site(q: i32, r: i32) -> Site {
    Site { r, q }
}

const HEXAGONAL_RING: [Site; 6] =
    [site(1, 0), site(0, 1), site(-1, 1), site(-1, 0), site(0, -1), site(1, -1)];
const SQUARE_RING: [Site; 8] = [
    site(1, 0),
    site(1, 1),
    site(0, 1),
    site(-1, 1),
    site(-1, 0),
    site(-1, -1),
    site(0, -1),
    site(1, -1),
];

impl Site {
    /// The largest coordinate. Squared distances then fit an `i64` with room to spare.
    pub(crate) const LIMIT: i32 = 250_000_000;
    pub(crate) const ORIGIN: Self = site(0, 0);

    /// The site at whole-number coordinates, or an error that names `well`.
    pub(crate) fn checked([q, r]: [f64; 2], well: usize) -> Result<Self, Error> {
        let limit = f64::from(Self::LIMIT);
        if q.abs() <= limit && r.abs() <= limit {
            return Ok(site(q as i32, r as i32));
        }
        Err(Error::TooFar { well, limit: Self::LIMIT })
    }

    pub(crate) fn axial(self) -> [f64; 2] {
        [self.q.into(), self.r.into()]
    }
}

impl std::ops::Add for Site {
    type Output = Self;

    fn add(self, step: Self) -> Self {
        site(self.q + step.q, self.r + step.r)
    }
}

/// What differs between the two kinds of lattice.
pub(crate) trait Geometry: Copy {
    /// 1 if each row is shifted by half a spacing against the last, otherwise 0.
    fn skew(self) -> i32;

    /// The number of neighbours, which is also the order of the rotational symmetry.
    fn degree(self) -> usize {
        4 + 2 * self.skew() as usize
    }

    /// The sites that surround one, anticlockwise; the first half sort after it.
    /// On squares the diagonals, at odd positions, are not neighbours.
    fn ring(self) -> &'static [Site] {
        if self.skew() == 1 { &HEXAGONAL_RING } else { &SQUARE_RING }
    }

    fn squared_distance(self, a: Site, b: Site) -> i64 {
        let (q, r) = (i64::from(a.q - b.q), i64::from(a.r - b.r));
        q * (q + i64::from(self.skew()) * r) + r * r
    }

    /// The next site anticlockwise at the same distance from the origin.
    fn turn(self, from: Site) -> Site {
        site(-from.r, from.q + self.skew() * from.r)
    }

    /// The site's column when the rows are stacked upright.
    fn column(self, of: Site) -> i32 {
        of.q + self.skew() * (of.r >> 1)
    }

    fn at_column(self, column: i32, r: i32) -> Site {
        site(column - self.skew() * (r >> 1), r)
    }

    fn to_plane(self, [q, r]: [f64; 2]) -> [f64; 2] {
        if self.skew() == 1 { [q + 0.5 * r, ROW_HEIGHT * r] } else { [q, r] }
    }

    /// The axial coordinates of the site nearest to a point of the plane.
    fn nearest(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let half_up = |value: f64| (value + 0.5).floor();
        if self.skew() == 0 {
            return [half_up(x), half_up(y)];
        }
        let in_row = |r: f64| {
            let axial = [half_up(x - 0.5 * r), r];
            (axial, squared_gap(self.to_plane(axial), [x, y]))
        };
        let below = (y / ROW_HEIGHT).floor();
        let (a, b) = (in_row(below), in_row(below + 1.0));
        if a.1 <= b.1 { a.0 } else { b.0 }
    }

    /// One site of each set that the rotations exchange, with its squared distance from the origin,
    /// nearest first, up to `limit` inclusive. The origin is left out.
    fn orbits(self, limit: i64) -> Vec<(i64, Site)> {
        let row = |r: i32| {
            (1..)
                .map(move |q| (self.squared_distance(site(q, r), Site::ORIGIN), site(q, r)))
                .take_while(move |&(squared, _)| squared <= limit)
        };
        let mut orbits: Vec<_> = (0..=limit.isqrt() as i32).flat_map(row).collect();
        orbits.sort_unstable();
        orbits
    }
}

impl Geometry for LatticeKind {
    fn skew(self) -> i32 {
        i32::from(self == Self::Hexagonal)
    }
}

pub(crate) fn squared_gap(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

/// Calls `visit(well, other)` for each well that has another at `step` from it.
/// `sorted` holds the wells in order of site, an order that the step preserves.
pub(crate) fn for_each_step(sorted: &[(Site, u32)], step: Site, mut visit: impl FnMut(u32, u32)) {
    let mut ahead = sorted.iter().peekable();
    for &(site, well) in sorted {
        while ahead.next_if(|other| other.0 < site + step).is_some() {}
        if let Some(other) = ahead.peek().filter(|other| other.0 == site + step) {
            visit(well, other.1);
        }
    }
}

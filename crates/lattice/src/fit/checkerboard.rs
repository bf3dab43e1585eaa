//! Visium's array coordinates, which look like a square lattice turned by 45 degrees.

use persist_topo_core::{LatticeKind, Sites};

use crate::frame::Frame;
use crate::{Error, Lattice};

/// The last row of Visium's 6.5 mm and 11 mm capture areas. Only a column can be past it.
const LAST_ROWS: [i64; 2] = [77, 127];

/// The hexagonal lattice that whole numbers in a checkerboard stand for, if the points are such.
/// If `told` that they are hexagonal, x is the column where the ranges are ambiguous.
pub(super) fn read(points: &[[f64; 2]], told: bool) -> Option<Result<Lattice, Error>> {
    let whole = |v: f64| (f64::from(v as i32) == v).then_some(v as i32);
    let mut positions: Vec<[i32; 2]> =
        points.iter().map(|p| Some([whole(p[0])?, whole(p[1])?])).collect::<Option<_>>()?;
    let parity = |p: &[i32; 2]| (p[0] ^ p[1]) & 1;
    if positions.iter().any(|p| parity(p) != parity(&positions[0])) {
        return None;
    }

    let verdict = columns_are_y(&positions);
    let columns_are_y = verdict == Some(true);
    if columns_are_y {
        positions.iter_mut().for_each(|p| p.reverse());
    }
    let sites = Sites { kind: LatticeKind::Hexagonal, positions };
    let mut lattice = match Lattice::from_sites(&sites) {
        Ok(lattice) => lattice,
        Err(shared @ Error::SharedSite { .. }) => return Some(Err(shared)),
        Err(_) => return None,
    };
    // Even spacings and chance also keep the parity, but then no row touches the next.
    let row = |well: usize| sites.positions[well][1];
    let crosses = |well| lattice.neighbours(well).any(|other| row(other) != row(well));
    if !(0..lattice.wells()).any(crosses) {
        return None;
    }
    if verdict.is_none() && !told {
        return Some(Err(Error::Checkerboard));
    }
    if columns_are_y {
        let [x, y] = lattice.frame.origin;
        lattice.frame = Frame { origin: [y, x], axes: [[0.0, 1.0], [1.0, 0.0]] };
    }
    Some(Ok(lattice))
}

/// The pattern itself does not tell which axis is the doubled one. The signs are custom (x), the
/// capture area's size, and that doubling usually makes an axis the longer. Two must agree.
fn columns_are_y(positions: &[[i32; 2]]) -> Option<bool> {
    let values = |axis: usize| positions.iter().map(move |p| i64::from(p[axis]));
    let [x, y] = [0, 1].map(|axis| values(axis).map(i64::abs).max().unwrap_or(0));
    let [width, height] = [0, 1].map(|axis| Some(values(axis).max()? - values(axis).min()?));
    let only = |a: i64, b: i64| LAST_ROWS.iter().any(|&last| a > last && b <= last);
    match (only(x, y), only(y, x), height > width) {
        (true, ..) | (_, false, false) => Some(false),
        (_, true, true) => Some(true),
        _ => None,
    }
}

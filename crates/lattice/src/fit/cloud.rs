//! Coordinates brought to a size at which squaring them is safe.

use ndarray::ArrayView2;
use num_traits::ToPrimitive;
use persist_topo_core::{Error as Input, points_to_f64};
use persist_topo_kernels::quantile;

use crate::Error;
use crate::frame::Frame;
use crate::site::Site;

pub(crate) fn planar_points<T: ToPrimitive>(
    coordinates: ArrayView2<'_, T>,
) -> Result<Vec<[f64; 2]>, Error> {
    Input::check_shape("coordinate columns", 2, coordinates.ncols())?;
    let points = points_to_f64(coordinates)?;
    for axis in points.columns() {
        let span = axis.fold(f64::MIN, |a, &b| a.max(b)) - axis.fold(f64::MAX, |a, &b| a.min(b));
        Input::check("the span of the coordinates", span, span < f64::INFINITY, "finite")?;
    }
    // Adding 0 turns -0 into 0, so that equal points have equal bits.
    Ok(points.rows().into_iter().map(|p| [p[0] + 0.0, p[1] + 0.0]).collect())
}

/// At least two distinct points, centred and scaled so that half lie within 1 of the origin.
pub(super) struct Cloud {
    pub(super) points: Vec<[f64; 2]>,
    centre: [f64; 2],
    scale: f64,
}

impl Cloud {
    pub(super) fn new(points: &[[f64; 2]]) -> Result<Self, Error> {
        let mut keyed: Vec<_> = points.iter().map(|p| p.map(f64::to_bits)).zip(0..).collect();
        keyed.sort_unstable();
        if let Some(pair) = keyed.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::SharedSite { first: pair[0].1, second: pair[1].1 });
        }
        let centre = [0, 1]
            .map(|axis| quantile(&mut points.iter().map(|p| p[axis]).collect::<Vec<_>>(), 0.5));
        let offset = |p: &[f64; 2]| [p[0] - centre[0], p[1] - centre[1]];
        let reach = |p: [f64; 2]| p[0].abs().max(p[1].abs());
        let scale = quantile(&mut points.iter().map(offset).map(reach).collect::<Vec<_>>(), 0.5);
        let points: Vec<_> = points.iter().map(|p| offset(p).map(|v| v / scale)).collect();
        let in_range = |p: &[f64; 2]| p.iter().all(|v| v.abs() <= f64::from(Site::LIMIT));
        match points.iter().position(|p| !in_range(p)) {
            Some(well) => Err(Error::TooFar { well, limit: Site::LIMIT }),
            None => Ok(Self { points, centre, scale }),
        }
    }

    /// A frame fitted to this cloud, as a frame of the original coordinates.
    pub(super) fn restore(&self, frame: &Frame) -> Frame {
        frame.then(self.scale, self.centre)
    }

    /// A length in this cloud, in the original unit and to two significant digits.
    pub(super) fn length(&self, scaled: f64) -> f64 {
        let length = scaled * self.scale;
        format!("{length:.1e}").parse().unwrap_or(length)
    }
}

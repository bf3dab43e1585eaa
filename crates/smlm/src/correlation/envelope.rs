//! A global envelope around simulated curves.

use persist_topo_core::MeanSd;

use super::pairs::{BINS, Curve};

/// An observed curve, and the band that holds every simulated one.
///
/// The band is the mean plus and minus a multiple of the deviation, the same at every radius
/// (Myllymäki et al. 2017). So random points leave it on one side, anywhere, as seldom as one of the
/// simulations would leave the band of the others.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Envelope {
    /// The field's own values.
    pub observed: Vec<f64>,
    /// The band's lower edge.
    pub low: Vec<f64>,
    /// Its upper edge.
    pub high: Vec<f64>,
}

impl Envelope {
    /// The first curve is the observed one. Also gives the share of all that rise as far as it does.
    pub(super) fn of(curves: &[Curve]) -> (Self, f64) {
        let moments: [_; BINS] = std::array::from_fn(|bin| {
            let summary = MeanSd::of(curves.iter().map(|curve| curve[bin]));
            summary.map_or((0.0, 0.0), |summary| (summary.mean, summary.sd.unwrap_or(0.0)))
        });
        let excursion = |curve: &Curve, sign: f64| {
            let varying = curve.iter().zip(moments).filter(|(_, (_, sd))| *sd > 0.0);
            varying.map(|(value, (mean, sd))| sign * (value - mean) / sd).fold(0.0, f64::max)
        };
        let edge = |sign: f64| {
            let farthest =
                curves[1..].iter().map(|curve| excursion(curve, sign)).fold(0.0, f64::max);
            // The margin keeps a tie with a simulation inside the band, whatever the rounding.
            let at = |(mean, sd): (f64, f64)| mean + sign * (farthest + 1e-9) * sd;
            moments.map(at).to_vec()
        };
        let own = excursion(&curves[0], 1.0);
        let as_high = curves.iter().filter(|curve| excursion(curve, 1.0) >= own - 1e-9).count();
        let envelope = Self { observed: curves[0].to_vec(), low: edge(-1.0), high: edge(1.0) };
        (envelope, as_high as f64 / curves.len() as f64)
    }
}

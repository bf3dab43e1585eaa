//! Radial profiles as curves.

use persist_topo_smlm::RadialProfile;

use crate::LengthUnit;
use crate::draw::{Axes, Axis, Colour, Mark, Panel, Pen, Scale, Span};
use crate::text::count;

pub(super) struct Curve<'a> {
    pub profile: &'a RadialProfile,
    /// 2 if its density is per area, and 3 if per volume.
    pub dims: usize,
    pub name: String,
    pub colour: Colour,
}

/// A panel of shares, and one of densities for each unit that they have. The first curve is bold.
pub(super) fn panels(curves: &[Curve], distance: &str, unit: LengthUnit) -> Vec<Panel> {
    let end = curves.iter().map(|curve| bulk_radius(curve.profile)).fold(0.0, f64::max);
    let panel = |heading: &str,
                 label: String,
                 dims: Option<usize>,
                 of: fn(&RadialProfile) -> Vec<f64>| {
        let pen = |at: usize| Pen::new(curves[at].colour, if at == 0 { 2.2 } else { 1.3 });
        let shown = curves
            .iter()
            .enumerate()
            .filter(|(_, curve)| dims.is_none_or(|dims| dims == curve.dims));
        let width = shown.clone().next()?.1.profile.bin_width;
        let x = Axis::new(Scale::linear(Span::from_zero([end])), unit.label(distance, 1));
        let y = Span::from_zero(shown.clone().flat_map(|(_, curve)| of(curve.profile)));
        let axes = Axes::new(x, Axis::new(Scale::linear(y.with_headroom()), label), 200.0);
        let mut panel = axes.panel(heading, &format!("in bins of {}", unit.length(width)));
        for (at, Curve { profile, .. }) in shown.clone().rev() {
            let points = profile
                .radii()
                .zip(of(profile))
                .filter(|&(r, value)| r <= end && value.is_finite());
            axes.curve(&mut panel, points.map(Into::into), pen(at));
        }
        let entry = |(at, curve): (usize, &Curve)| {
            (Mark::Line(pen(at)), format!("{} (n = {})", curve.name, count(curve.profile.clusters)))
        };
        panel.key(Axes::LEFT, &shown.map(entry).collect::<Vec<_>>());
        Some(panel)
    };
    let shares = panel("Share", "Detections in the bin (%)".into(), None, |p| {
        p.share.iter().map(|s| 100.0 * s).collect()
    });
    let densities = [2, 3].map(|dims| {
        panel("Density", unit.label("Density", -(dims as i32)), Some(dims), |p| p.density.clone())
    });
    [shares].into_iter().chain(densities).flatten().collect()
}

/// A little past nearly all the detections, since a few far ones would squeeze the curves.
fn bulk_radius(profile: &RadialProfile) -> f64 {
    let within = profile.share.iter().scan(0.0, |sum, share| {
        *sum += share;
        Some(*sum)
    });
    (within.take_while(|&sum| sum < 0.995).count() + 1) as f64 * profile.bin_width * 1.1
}

//! Rings, shells and filled clusters.

use std::cmp::Reverse;
use std::f64::consts::TAU;

use persist_topo_smlm::{RingFit, ShapeCalls, ShapeKind, ShapeProfile};

use super::field::{self, NOISE};
use super::profiles::{self, Curve};
use super::scene::Scene;
use crate::draw::{Axes, BLUE, CATEGORIES, Colour, Mark, ORANGE, Palette, Panel};
use crate::text::{count, counted};
use crate::{Figure, LengthUnit};

pub(super) fn colour(kind: ShapeKind) -> Colour {
    match kind {
        ShapeKind::Ring => BLUE,
        ShapeKind::Shell => CATEGORIES[2],
        ShapeKind::Filled => ORANGE,
        _ => CATEGORIES[3],
    }
}

/// A fitted circle or sphere as it looks in x and y.
pub(super) fn outline(fit: RingFit) -> impl Iterator<Item = [f64; 2]> {
    const SIDES: u32 = 48;
    // A tilted circle is foreshortened towards where its normal leans.
    let [x, y, z] = fit.normal.unwrap_or([0.0, 0.0, 1.0]);
    let (sin, cos) = y.atan2(x).sin_cos();
    (0..=SIDES).map(move |side| {
        let (across, along) = (TAU * f64::from(side) / f64::from(SIDES)).sin_cos();
        let (across, along) = (across * fit.radius, along * z * fit.radius);
        [fit.centre[0] + along * cos - across * sin, fit.centre[1] + along * sin + across * cos]
    })
}

/// The field's detections by their cluster's shape.
pub(super) fn map(scene: &Scene, shapes: &ShapeCalls) -> Figure {
    let index = |kind: ShapeKind| Palette::REST + 1 + kind as u8;
    let labels = scene.clusters.labels().iter();
    let colours: Vec<u8> = labels
        .map(|id| id.map_or(Palette::REST, |id| index(shapes.calls[id.index()].kind)))
        .collect();
    let panels =
        field::views(scene, &Palette::categories(NOISE, &ShapeKind::ALL.map(colour)), &colours);
    let found = ShapeKind::ALL.into_iter().filter(|&kind| shapes.count(kind) > 0);
    let entry =
        |kind| (Mark::Dot(colour(kind)), format!("{kind} (n = {})", count(shapes.count(kind))));
    let key: Vec<_> = found.map(entry).chain([(Mark::Dot(NOISE), "noise".into())]).collect();
    let mut legend = Panel::new(Panel::WIDE, 0.0);
    legend.key(Axes::LEFT, &key);
    let caption = format!(
        "Hollow: {} of {}. If all were filled, chance would give up to {:.1}. An unclear cluster has \
        detections that are too few, too clumped or too blurred to tell.",
        count(shapes.hollow()),
        counted(shapes.calls.len().saturating_sub(shapes.fiducials), "cluster"),
        shapes.hollow_by_chance
    );
    field::figure(scene, "shapes", "Detections by shape", caption, panels, legend)
}

pub(super) fn radial(profiles: &[ShapeProfile], unit: LengthUnit) -> Figure {
    let mut curves: Vec<_> = (profiles.iter())
        .map(|ShapeProfile { kind, dims, profile, .. }| Curve {
            profile,
            dims: *dims,
            name: kind.to_string(),
            colour: colour(*kind),
        })
        .collect();
    curves.sort_by_key(|curve| Reverse(curve.profile.clusters));
    let caption = "Detections by their distance from the fitted centre, or a filled cluster's centroid, \
        averaged over the n clusters of each shape. A ring's distances are in its own plane.";
    Figure::new("shape-profiles", "Radial profiles by shape", caption)
        .row(profiles::panels(&curves, "Distance from the centre", unit))
        .or_say("No cluster has a clear shape")
}

/// Histograms of the fits to the rings and shells, if there are any.
pub(super) fn fits(shapes: &ShapeCalls, unit: LengthUnit) -> Option<Figure> {
    let hollow = shapes.calls.iter().filter(|call| call.kind.is_hollow());
    let fits: Vec<RingFit> = hollow.filter_map(|call| call.fit).collect();
    let panel = |heading: &str, label: String, of: fn(&RingFit) -> f64| {
        field::histogram(heading, label, fits.iter().map(of).collect())
    };
    let caption =
        format!("The circles and spheres fitted to {}.", counted(fits.len(), "hollow cluster"));
    (!fits.is_empty()).then(|| {
        Figure::new("ring-fits", "Rings and shells", caption).row([
            panel("Radius", unit.label("Radius", 1), |fit| fit.radius),
            panel("Wall width", unit.label("Standard deviation", 1), |fit| fit.wall_width),
            panel("Coverage", "Directions with a wall (%)".into(), |fit| 100.0 * fit.coverage),
        ])
    })
}

//! All of a field's detections.

use persist_topo_smlm::ClusterStats;
use rayon::prelude::*;

use super::scene::{PLANES, Scene, Window, project};
use crate::draw::{
    Axes, Axis, BLUE, CATEGORIES, Colour, INK, Mark, Palette, Panel, Pen, Raster, Rect, SAMPLE,
    Scale, Span, View, dots, quantile, round_up,
};
use crate::text::{count, counted, number};
use crate::{Figure, LengthUnit};

pub(super) const NOISE: Colour = Colour([200; 3]);
/// The side of a field's area; two of its panels fill a report's width.
const SIDE: f64 = 404.0;
const BINS: usize = 30;

/// The diameter at which so many dots leave most of an area free.
pub(super) fn dot_size(count: usize, area: Rect) -> f64 {
    (0.4 * (area.width * area.height / count.max(1) as f64).sqrt()).clamp(0.4, 3.6)
}

/// In an overview many detections share a pixel, so the pixels that they occupy set the size.
fn overview_size(scene: &Scene, view: &View) -> f64 {
    let (points, mut occupied) = (scene.points, Raster::with_grain(view.axes.area, 1.0));
    for row in (0..points.nrows()).step_by(points.nrows() / (4 * SAMPLE) + 1) {
        *occupied.nearest(view.axes.place([points[[row, 0]], points[[row, 1]]])) = true;
    }
    0.7 * dot_size(occupied.pixels.iter().filter(|&&pixel| pixel).count(), view.axes.area)
}

/// The whole field, its enlarged part, and in 3D the other two projections of the smaller of those.
pub(super) fn views(scene: &Scene, palette: &Palette, colours: &[u8]) -> Vec<Panel> {
    let window = scene.window.as_ref();
    let mut parts = vec![(None, PLANES[0], "Whole field")];
    parts.extend(window.map(|window| (Some(window), PLANES[0], "The boxed part")));
    if scene.points.ncols() == 3 {
        let names = if window.is_some() {
            ["The boxed part in xz", "The boxed part in yz"]
        } else {
            ["In xz", "In yz"]
        };
        parts.extend([(window, PLANES[1], names[0]), (window, PLANES[2], names[1])]);
    }
    let side = if parts.len() == 3 { Axes::WIDTH } else { SIDE };
    let draw = |(part, plane, heading): (Option<&Window>, [usize; 2], &str)| {
        let (bounds, total) =
            part.map_or((&scene.whole, colours.len()), |(bounds, rows)| (bounds, rows.len()));
        let (view, mut panel) =
            project(bounds, plane, side, scene.unit, [heading, &counted(total, "detection")]);
        let rows = (0..total).map(|at| part.map_or(at, |(_, rows)| rows[at] as usize));
        let points = rows.map(|row| {
            (view.axes.place(plane.map(|axis| scene.points[[row, axis]])), colours[row])
        });
        let area = view.axes.area;
        let is_overview = window.is_some() && part.is_none();
        let size = if is_overview { overview_size(scene, &view) } else { dot_size(total, area) };
        dots(&mut panel, area, palette, (total, size), points);
        if let (None, Some((inner, _))) = (part, window) {
            let corners = [[inner[0].low, inner[1].low], [inner[0].high, inner[1].high]];
            let [a, b] = corners.map(|corner| view.axes.place(corner));
            panel.frame(Rect::between(a, b), Pen::new(Colour::WHITE, 4.0));
            panel.frame(Rect::between(a, b), Pen::new(INK, 1.5));
        }
        panel
    };
    parts.into_par_iter().map(draw).collect()
}

pub(super) fn figure(
    scene: &Scene,
    stem: &str,
    title: &str,
    mut caption: String,
    panels: Vec<Panel>,
    legend: Panel,
) -> Figure {
    if scene.points.nrows() == 0 {
        return Figure::new(stem, title, "").or_say("No detections");
    }
    if scene.outside > 0 {
        put!(caption, " Not shown: {} far outside the rest.", counted(scene.outside, "detection"));
    }
    Figure::new(stem, title, caption)
        .grid(if panels.len() == 3 { 3 } else { 2 }, panels)
        .row([legend])
}

pub(super) fn by_cluster(scene: &Scene, stem: &str, title: &str) -> Figure {
    let clusters = scene.clusters;
    let colours: Vec<u8> =
        clusters.labels().numbers().map(|number| scene.colours[number]).collect();
    let panels = views(scene, &Palette::categories(NOISE, &CATEGORIES), &colours);
    let mut legend = Panel::new(Panel::WIDE, 0.0);
    let named = clusters.len() <= CATEGORIES.len()
        && (1..=clusters.len()).all(|n| !scene.colours[..n].contains(&scene.colours[n]));
    let entry = |index: usize| {
        (Mark::Dot(CATEGORIES[usize::from(scene.colours[index + 1]) - 2]), clusters.name(index))
    };
    let mut key: Vec<_> = if named {
        (0..clusters.len()).map(entry).collect()
    } else {
        vec![(Mark::Dot(BLUE), "any colour: a cluster".into())]
    };
    key.push((Mark::Dot(NOISE), "noise".into()));
    legend.key(Axes::LEFT, &key);
    let noise = counted(clusters.noise().len(), "detection");
    let mut caption = format!("{}; noise: {noise}.", counted(clusters.len(), "cluster"));
    if !named {
        caption += " Colours repeat; they only tell neighbours apart.";
    }
    figure(scene, stem, title, caption, panels, legend)
}

pub(super) fn by_density(scene: &Scene, density: &[f64], label: &str) -> Figure {
    let sample = density.iter().copied().step_by(density.len() / SAMPLE + 1);
    let mut sample: Vec<f64> = sample.filter(|value| value.is_finite()).collect();
    let [low, high] = [0.0, 0.99].map(|share| quantile(&mut sample, share));
    let span = Span::from_zero([-round_up(-low.min(0.0)), round_up(high)]);
    let (scale, clipped) = (Scale::linear(span), density.iter().any(|&value| value > span.high));
    let colours: Vec<u8> =
        density.iter().map(|&value| Palette::step(scale.fraction(value))).collect();
    let (palette, mut legend) = (Palette::heat(), Panel::new(Panel::WIDE, 0.0));
    legend.colour_bar(
        Rect::new(Axes::LEFT, 0.0, Axes::WIDTH, 0.0),
        &palette,
        &Axis::legend(scale, label, clipped),
    );
    let caption = "The density that was clustered. Denser detections are drawn on top, and \
        colours stop near the 99th percentile.";
    figure(
        scene,
        "density",
        "Detections by density",
        caption.into(),
        views(scene, &palette, &colours),
        legend,
    )
}

type Measure = fn(&ClusterStats) -> f64;

/// Histograms of the clusters' measurements.
pub(super) fn sizes(stats: &[ClusterStats], unit: LengthUnit) -> Figure {
    let is_solid = stats.iter().any(|cluster| cluster.volume.is_some());
    let hull = if is_solid {
        unit.label("Convex hull volume", 3)
    } else {
        unit.label("Convex hull area", 2)
    };
    let measures: [(String, Measure); 3] = [
        ("Detections in the cluster".into(), |cluster| cluster.detections as f64),
        (unit.label("Radius of gyration", 1), |cluster| cluster.radius_of_gyration),
        (hull, |cluster| cluster.volume.unwrap_or(cluster.area)),
    ];
    let headings = ["Detections", "Radius", if is_solid { "Volume" } else { "Area" }];
    let panels = measures.into_iter().zip(headings).filter(|_| !stats.is_empty());
    Figure::new(
        "cluster-sizes",
        "Cluster sizes",
        format!("The distribution over {}.", counted(stats.len(), "cluster")),
    )
    .row(
        panels.map(|((label, of), heading)| {
            histogram(heading, label, stats.iter().map(of).collect())
        }),
    )
    .or_say("No clusters")
}

pub(super) fn histogram(heading: &str, label: String, mut values: Vec<f64>) -> Panel {
    let [median, high, highest] = [0.5, 0.99, 1.0].map(|share| quantile(&mut values, share));
    let end =
        Span::from_zero([if high > 0.0 && highest > 2.0 * high { 1.5 * high } else { highest }])
            .open()
            .high;
    let is_whole = values.iter().all(|value| value.fract() == 0.0);
    let width = end / (BINS - 1) as f64;
    let width = if is_whole { width.ceil() } else { width };
    let mut counts = vec![0.0; (end / width) as usize + 1];
    for value in values.iter().filter(|&&value| value <= end) {
        counts[(value / width) as usize] += 1.0;
    }
    let mut note = format!("median {}", number(median));
    let beyond = values.iter().filter(|&&value| value > end).count();
    if beyond > 0 {
        put!(note, "; {} beyond the axis", count(beyond));
    }
    let edge = |bin: usize| bin as f64 * width - if is_whole { 0.5 } else { 0.0 };
    let x =
        Axis::new(Scale::linear(Span::of([edge(0), edge(counts.len())]).with_headroom()), label);
    let y = Axis::new(
        Scale::whole(Span::from_zero(counts.iter().copied()).with_headroom()),
        "Clusters",
    );
    let axes = Axes::new(x, y, 150.0);
    let mut panel = axes.panel(heading, &note);
    for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
        let bar = Rect::between(axes.place([edge(bin), 0.0]), axes.place([edge(bin + 1), count]));
        panel.block(Rect::new(bar.left + 0.7, bar.top - 0.6, bar.width - 1.4, bar.height), BLUE);
    }
    panel
}

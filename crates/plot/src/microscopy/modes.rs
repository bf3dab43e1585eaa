//! ToMATo's diagram, by which a threshold is chosen.

use persist_topo_core::{Bar, Barcode, Direction};

use crate::Figure;
use crate::diagram::{Diagram, THRESHOLD};
use crate::draw::{Axes, Axis, BLUE, Panel, Pen, Scale, Span, quantile};
use crate::text::{counted, number};

/// Thresholds at which the clusters are counted: two to a pixel.
const STEPS: usize = 600;

/// A peak is a cluster only if it stands this far above both its saddle and 0.
fn prominence(bar: &Bar) -> f64 {
    bar.birth - bar.death().unwrap_or(0.0).max(0.0)
}

/// The birth above which modes are left out, since a fiducial's would crush the rest into a corner.
fn ceiling(diagram: &Barcode, threshold: f64) -> f64 {
    let kept = diagram.bars().iter().filter(|bar| prominence(bar) >= threshold);
    let mut births: Vec<f64> = kept.map(|bar| bar.birth).collect();
    let bulk = quantile(&mut births, 0.97);
    if bulk > 0.0 { 4.0 * bulk } else { f64::INFINITY }
}

pub(super) fn figure(diagram: &Barcode, threshold: Option<f64>, density: &str) -> Figure {
    let unit = density.split_once('(').map_or("", |(_, unit)| unit);
    let labels = ["Birth", "Death"].map(|end| format!("{end} ({unit}"));
    let counts = &|bar: &Bar| threshold.is_some_and(|min| prominence(bar) >= min);
    let direction = Direction::Superlevel;
    let modes = Diagram {
        reach: None,
        direction,
        labels,
        threshold,
        noun: "mode",
        verdict: "kept",
        counts,
    };
    let mut caption = String::from(
        "Each peak of density (mode) is born at its height and dies where it meets a higher one. ",
    );
    caption += match threshold {
        Some(_) => {
            "Modes to the right of the dashed line are kept as clusters, before any size filter. A \
            threshold on a flat stretch of the curve gives a stable result."
        }
        None => {
            "These are the modes that rise above the background. Each is judged against its own \
            surroundings, so no single threshold parts the clusters from the rest."
        }
    };
    let ceiling = ceiling(diagram, threshold.unwrap_or(0.0));
    let shown = diagram.bars().iter().filter(|bar| bar.birth <= ceiling);
    let above = diagram.bars().len() - shown.clone().count();
    if above > 0 {
        put!(
            caption,
            " Not in the diagram: {} born above {}.",
            counted(above, "mode"),
            number(ceiling)
        );
    }
    let figure = Figure::new("tomato-diagram", "Modes and the threshold", caption);
    if diagram.bars().is_empty() {
        return figure.or_say("No modes");
    }
    let span = Span::from_zero(shown.clone().map(prominence).chain(threshold)).with_headroom();
    let (modes, curve) = rayon::join(
        || modes.panel("ToMATo diagram", shown),
        || survivors(diagram, span, threshold, format!("Threshold ({unit}")),
    );
    figure.row([modes, curve])
}

fn survivors(diagram: &Barcode, span: Span, threshold: Option<f64>, label: String) -> Panel {
    let prominences = diagram.bars().iter().map(prominence).filter(|&p| p >= 0.0);
    let span = Span { low: 0.0, ..span };
    let scale = Scale::linear(span);
    let mut left = vec![0.0; STEPS + 1];
    prominences.for_each(|p| left[((scale.fraction(p) * STEPS as f64) as usize).min(STEPS)] += 1.0);
    (0..STEPS).rev().for_each(|step| left[step] += left[step + 1]);
    let y = Axis::new(Scale::log(0.8, left[0] * 1.6), "Clusters (log scale)");
    let axes = Axes::new(Axis::new(scale, label), y, Axes::WIDTH);
    let mut panel = axes.panel("Clusters at each threshold", "");
    let steps = left.iter().take(STEPS).enumerate().filter(|(_, count)| **count > 0.0);
    let mut points: Vec<[f64; 2]> = Vec::new();
    for (step, &count) in steps {
        points
            .extend([step, step + 1].map(|step| [span.high * (step as f64 / STEPS as f64), count]));
    }
    axes.curve(&mut panel, points.into_iter(), Pen::new(BLUE, 1.8));
    if let Some(threshold) = threshold.filter(|&threshold| span.holds(threshold)) {
        axes.rule(&mut panel, threshold, &format!("threshold {}", number(threshold)), THRESHOLD);
    }
    panel
}

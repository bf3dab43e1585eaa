//! Replicates of several groups, with their means and error bars.

use persist_topo_core::MeanSd;

use super::{Axes, Axis, CATEGORIES, INK, Panel, Path, Pen, Scale, Span};

/// Further groups are left to the tables.
pub(crate) const MAX_STRIPS: usize = 30;

/// A row for each group: a dot for each value, and below them the mean and standard deviation.
pub(crate) fn strips(heading: &str, note: &str, label: &str, groups: &[(&str, &[f64])]) -> Panel {
    let groups = &groups[..groups.len().min(MAX_STRIPS)];
    let bar = |values: &[f64]| {
        let MeanSd { mean, sd, .. } = MeanSd::of(values.iter().copied())?;
        Some([mean - sd.unwrap_or(0.0), mean, mean + sd.unwrap_or(0.0)])
    };
    let extremes =
        groups.iter().flat_map(|&(_, v)| v.iter().copied().chain(bar(v).into_iter().flatten()));
    let x = Axis::new(Scale::linear(Span::from_zero(extremes).padded(0.04)), label);
    let names: Vec<&str> = groups.iter().map(|group| group.0).collect();
    let axes = Axes::listing(x, &names, if groups.len() > 6 { 26.0 } else { 40.0 });
    let mut panel = axes.panel(heading, note);
    for (row, &(_, values)) in groups.iter().enumerate() {
        let at = |value: f64, depth: f64| axes.place([value, row as f64 + depth]);
        let mut path = Path::default();
        for (nth, &value) in values.iter().enumerate().filter(|(_, value)| value.is_finite()) {
            // Staggered, so that equal values do not hide each other.
            path.dot(at(value, 0.18 + 0.34 * (0.5 + nth as f64 * 0.618).fract()));
        }
        panel.stroke(
            &path,
            Pen::new(CATEGORIES[row % 6], if values.len() > 30 { 3.0 } else { 6.0 }),
        );
        if let Some([low, mean, high]) = bar(values).filter(|bar| bar.iter().all(|v| v.is_finite()))
        {
            let mut path = Path::default();
            path.line([at(low, 0.72), at(high, 0.72)]);
            [low, high].into_iter().for_each(|end| _ = path.line([at(end, 0.65), at(end, 0.79)]));
            panel.stroke(&path, Pen::new(INK, 1.0));
            panel.line([at(mean, 0.6), at(mean, 0.84)], Pen::new(INK, 2.4));
        }
    }
    panel
}

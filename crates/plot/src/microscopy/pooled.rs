//! Each condition's diagrams, configurations and radial profiles.

use std::cmp::Reverse;

use persist_topo_core::{Direction, MeanSd};
use persist_topo_smlm::{MeanProfile, PooledTopology};
use rayon::prelude::*;

use super::describe;
use crate::diagram::homology_panel;
use crate::draw::{Axes, Axis, CATEGORIES, Colour, Mark, Panel, Path, Pen, Scale, Span, strips};
use crate::text::shorten;
use crate::{Figure, LengthUnit};

const MAX_CONDITIONS: usize = 6;
const MAX_CONFIGURATIONS: usize = 6;

pub(super) fn figures(
    pooled: &[PooledTopology],
    persistence: Option<f64>,
    unit: LengthUnit,
) -> Vec<Figure> {
    let shown = &pooled[..pooled.len().min(MAX_CONDITIONS)];
    let rest = match pooled.len() > MAX_CONDITIONS {
        true => format!(" The first {MAX_CONDITIONS} conditions are shown."),
        false => String::new(),
    };
    let figure = |stem, title, caption: &str, columns, panels: Vec<Panel>| {
        (!panels.is_empty())
            .then(|| Figure::new(stem, title, format!("{caption}{rest}")).grid(columns, panels))
    };
    let figures = [
        figure(
            "condition-diagrams",
            "Persistence diagrams by condition",
            "The bars of all of a condition's clusters, on the same axes for each condition.",
            if shown.len() == 4 { 2 } else { shown.len().clamp(1, 3) },
            diagrams(shown, persistence, unit),
        ),
        figure(
            "condition-configurations",
            "Configurations by condition",
            "The commonest configurations. Dots are replicates; bars are their mean and standard deviation.",
            3,
            configurations(shown),
        ),
        figure(
            "condition-profiles",
            "Radial profiles by condition",
            "Lines are the mean over replicates, and bands their standard deviation.",
            3,
            (0..shown.first().map_or(0, |first| first.profiles.len()))
                .map(|kind| profiles(shown, kind, unit))
                .collect(),
        ),
    ];
    figures.into_iter().flatten().collect()
}

fn diagrams(pooled: &[PooledTopology], persistence: Option<f64>, unit: LengthUnit) -> Vec<Panel> {
    let of_dim = |dim: usize| {
        let all = pooled.iter().flat_map(|one| &one.bars).filter(|bar| bar.dim == dim);
        let end = all.map(|bar| bar.death().unwrap_or(bar.birth)).reduce(f64::max);
        pooled.iter().filter_map(move |one| Some((one, dim, end?)))
    };
    let panel = |(one, dim, end): (&PooledTopology, usize, f64)| {
        let name = shorten(&one.group, 20);
        homology_panel(
            (one.bars.iter(), Direction::Sublevel),
            dim,
            persistence,
            Some((&name, end)),
            unit,
        )
    };
    (1..=2).flat_map(of_dim).collect::<Vec<_>>().into_par_iter().map(panel).collect()
}

fn configurations(pooled: &[PooledTopology]) -> Vec<Panel> {
    let Some(first) = pooled.first() else { return Vec::new() };
    let values = |at: usize| {
        pooled.iter().filter_map(move |one| Some((&*one.group, &*one.configurations.get(at)?.1)))
    };
    let mut order: Vec<usize> = (0..first.configurations.len()).collect();
    order.sort_by_key(|&at| Reverse(values(at).flat_map(|(_, own)| own).sum::<f64>() as u64));
    let panel = |at: usize| {
        strips(
            &describe(first.configurations[at].0),
            "",
            "Clusters (%)",
            &values(at).collect::<Vec<_>>(),
        )
    };
    order.into_iter().take(MAX_CONFIGURATIONS).map(panel).collect()
}

fn profiles(pooled: &[PooledTopology], kind: usize, unit: LengthUnit) -> Panel {
    let MeanProfile { kind: name, bin_width, .. } = &pooled[0].profiles[kind];
    let curves = (pooled.iter().zip(CATEGORIES))
        .filter_map(|(one, colour)| Some((&one.group, &one.profiles.get(kind)?.share, colour)))
        .filter(|(_, share, _)| !share.is_empty());
    let edge = |share: &[MeanSd], side: f64| -> Vec<[f64; 2]> {
        let level = |bin: &MeanSd| (100.0 * (bin.mean + side * bin.sd.unwrap_or(0.0))).max(0.0);
        (0..).zip(share).map(|(at, bin)| [(f64::from(at) + 0.5) * bin_width, level(bin)]).collect()
    };
    let tops: Vec<_> = curves.clone().flat_map(|(_, share, _)| edge(share, 1.0)).collect();
    let [x, y] = [0, 1].map(|axis| Span::from_zero(tops.iter().map(|at| at[axis])));
    let x = Axis::new(Scale::linear(x), unit.label("Distance from the centre", 1));
    let axes = Axes::new(
        x,
        Axis::new(Scale::linear(y.with_headroom()), "Detections in the bin (%)"),
        200.0,
    );
    let mut panel =
        axes.panel(&format!("Kind: {name}"), &format!("in bins of {}", unit.length(*bin_width)));
    for (_, share, Colour(colour)) in curves.clone() {
        let outline = edge(share, 1.0).into_iter().chain(edge(share, -1.0).into_iter().rev());
        let tint = Colour(colour.map(|part| 255 - (255 - part) / 4));
        panel.fill(Path::default().polygon(outline.map(|at| axes.place(at))), tint);
    }
    let mut key = Vec::new();
    for (group, share, colour) in curves {
        axes.curve(&mut panel, edge(share, 0.0).into_iter(), Pen::new(colour, 1.8));
        key.push((Mark::Line(Pen::new(colour, 1.8)), shorten(group, 20)));
    }
    panel.key(Axes::LEFT, &key);
    panel
}

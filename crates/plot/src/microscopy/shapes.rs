//! The topology of all of a field's clusters.

use std::cmp::Reverse;

use persist_topo_core::Direction;
use persist_topo_smlm::{Basis, Configuration, RadialProfile, Shares, Topology};
use rayon::prelude::*;

use super::describe;
use super::profiles::{self, Curve};
use crate::diagram::homology_panel;
use crate::draw::{
    Axes, Axis, BLUE, CATEGORIES, Font, GREY, Mark, ORANGE, Panel, Rect, Scale, Span,
};
use crate::text::{count, counted};
use crate::{Figure, LengthUnit};

const MAX_CONFIGURATIONS: usize = 7;
const MAX_PROFILES: usize = 5;

pub(super) fn figures(
    topology: &Topology,
    profiles: &[RadialProfile],
    dims: usize,
    unit: LengthUnit,
) -> Vec<Figure> {
    vec![diagrams(topology, unit), shares(topology), radial(profiles, dims, unit)]
}

/// The dimensions worth a diagram: components, all born at 0, only if there is nothing else.
pub(super) fn dimensions(topology: &Topology) -> std::ops::Range<usize> {
    topology.max_dim.min(1)..topology.max_dim.min(2) + 1
}

fn diagrams(topology: &Topology, unit: LengthUnit) -> Figure {
    let shapes = topology.shapes.iter().flatten();
    let bars = shapes.clone().flat_map(|shape| shape.barcode.bars());
    let panel = |dim| {
        homology_panel(
            (bars.clone(), Direction::Sublevel),
            dim,
            Some(topology.persistence),
            None,
            unit,
        )
    };
    let analysed = shapes.count();
    let mut caption = format!(
        "The bars of {}, by the length of the edges at which each appears and is filled in. Those that \
        last over {} (dashed) are counted.",
        counted(analysed, "cluster"),
        unit.length(topology.persistence),
    );
    if analysed < topology.shapes.len() {
        put!(caption, " Skipped: {}.", counted(topology.shapes.len() - analysed, "cluster"));
    }
    let dims = if analysed > 0 { dimensions(topology) } else { 0..0 };
    Figure::new("persistence-diagrams", "Persistence diagrams", caption)
        .row(dims.into_par_iter().map(panel).collect::<Vec<_>>())
        .or_say("No cluster has a topology")
}

/// The configurations that occur, commonest first.
pub(super) fn by_frequency(shares: &Shares) -> Vec<Configuration> {
    let mut all: Vec<Configuration> = shares.configurations().collect();
    all.sort_by_key(|&c| {
        Reverse([Basis::Consensus, Basis::Full].map(|basis| shares.count(c, basis)))
    });
    all
}

fn shares(topology: &Topology) -> Figure {
    let shares = topology.shares();
    let mut caption = String::from(
        "The share of clusters with each number of holes and voids, in all their detections (full)",
    );
    if topology.replicates > 0 {
        put!(caption, ", by the consensus of {}, ", counted(topology.replicates, "resample"));
        caption += "and among those whose resamples agree in over 90% (confident)";
    }
    let figure = Figure::new("configuration-shares", "Configurations", caption + ".");
    figure
        .row((shares.total(Basis::Full) > 0).then(|| share_bars(&shares)))
        .or_say("No cluster has a topology")
}

fn share_bars(shares: &Shares) -> Panel {
    let mut common = by_frequency(shares);
    let rare = common.split_off(common.len().min(MAX_CONFIGURATIONS));
    common.sort();
    let mut rows: Vec<_> = common.into_iter().map(|c| (describe(c), vec![c])).collect();
    rows.extend((!rare.is_empty()).then(|| ("other".into(), rare)));
    let bases: Vec<_> = Basis::ALL
        .into_iter()
        .zip([GREY, ORANGE, BLUE])
        .filter(|b| shares.total(b.0) > 0)
        .collect();

    let x = Axis::new(Scale::linear(Span::from_zero([112.0])), "Clusters (%)");
    let names: Vec<&String> = rows.iter().map(|row| &row.0).collect();
    let axes = Axes::listing(x, &names, 10.0 + 11.0 * bases.len() as f64);
    let mut panel = axes.panel("Share of clusters", "");
    for (row, (_, configurations)) in rows.iter().enumerate() {
        for (at, &(basis, colour)) in bases.iter().enumerate() {
            let percent =
                100.0 * configurations.iter().filter_map(|&c| shares.share(c, basis)).sum::<f64>();
            let [right, top] = axes.place([percent, row as f64]);
            let (left, top) = (axes.area.left + 0.6, top + 5.0 + 11.0 * at as f64);
            if percent > 0.0 {
                panel.block(Rect::new(left, top, (right - left).max(0.3), 9.0), colour);
            }
            let label = match percent {
                1e-9..1.0 => "<1".into(),
                99.5..99.999_999 => ">99".into(),
                _ => format!("{percent:.0}"),
            };
            panel.text([right + 4.0, top + 8.5], &label, Font::LEFT);
        }
    }
    let entry = |&(basis, colour): &(Basis, _)| {
        (Mark::Block(colour), format!("{} (n = {})", basis.name(), count(shares.total(basis))))
    };
    panel.key(axes.area.left.min(Axes::LEFT), &bases.iter().map(entry).collect::<Vec<_>>());
    panel
}

fn radial(profiles: &[RadialProfile], dims: usize, unit: LengthUnit) -> Figure {
    let mut shown: Vec<&RadialProfile> = profiles.iter().collect();
    shown.sort_by_key(|profile| Reverse(profile.clusters));
    shown.truncate(MAX_PROFILES);
    let mut caption = String::from(
        "Detections by their distance from their cluster's centroid, averaged over the n \
            clusters of each configuration.",
    );
    if profiles.len() > MAX_PROFILES {
        put!(caption, " The commonest {MAX_PROFILES} of {} are shown.", profiles.len());
    }
    let figure = Figure::new("radial-profiles", "Radial profiles by configuration", caption);
    let curves: Vec<_> = (shown.into_iter().zip(CATEGORIES))
        .map(|(profile, colour)| Curve {
            profile,
            dims,
            name: describe(profile.configuration),
            colour,
        })
        .collect();
    figure
        .row(profiles::panels(&curves, "Distance from the centroid", unit))
        .or_say("No cluster has a confident configuration")
}

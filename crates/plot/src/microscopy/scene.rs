//! What to show of a field: its extent, a part to enlarge, and the clusters' colours.

use std::collections::BTreeMap;

use ndarray::ArrayView2;
use persist_topo_smlm::Clusters;

use crate::LengthUnit;
use crate::draw::{Axes, CATEGORIES, Palette, Panel, Rect, SAMPLE, Span, View, quantile};

/// The coordinates along the sides of each projection.
pub(super) const PLANES: [[usize; 2]; 3] = [[0, 1], [0, 2], [1, 2]];
/// The side of the enlarged part, in typical clusters' radii.
const WINDOW: f64 = 30.0;

/// A box, with a span for each coordinate.
pub(super) type Bounds = Vec<Span>;

/// A part of a field, and the detections in it.
pub(super) type Window = (Bounds, Vec<u32>);

pub(super) struct Scene<'a> {
    pub points: ArrayView2<'a, f64>,
    pub clusters: &'a Clusters,
    pub unit: LengthUnit,
    pub whole: Bounds,
    /// The number of stray detections outside `whole`.
    pub outside: usize,
    /// The part to enlarge, if clusters are small beside the field.
    pub window: Option<Window>,
    /// The palette index of noise, and then of each cluster.
    pub colours: Vec<u8>,
}

/// A cluster's position in xy and its mean distance from there, roughly.
struct Blob {
    centre: [f64; 2],
    radius: f64,
    size: usize,
}

impl<'a> Scene<'a> {
    pub(super) fn new(
        points: ArrayView2<'a, f64>,
        clusters: &'a Clusters,
        unit: LengthUnit,
    ) -> Self {
        let extents = || {
            let spans = points.columns().into_iter().map(Span::without_strays);
            spans.map(|span| Span::around(span.middle(), span.half() * 1.03)).collect()
        };
        let blobs = || clusters.iter().map(|members| Blob::of(points, members)).collect();
        let (whole, blobs): (Bounds, Vec<Blob>) = rayon::join(extents, blobs);
        let is_within = |bounds: &[Span], row: usize| {
            (0..).zip(bounds).all(|(axis, span)| span.holds(points[[row, axis]]))
        };
        let outside = (0..points.nrows()).filter(|&row| !is_within(&whole, row)).count();

        let typical = typical(&blobs);
        let window = || {
            let flat = busiest(&blobs, typical?, &whole)?;
            let bounds: Bounds = flat.into_iter().chain(whole.get(2).copied()).collect();
            let rows = (0..points.nrows()).filter(|&row| is_within(&bounds, row));
            let rows = rows.map(|row| row as u32).collect();
            Some((bounds, rows))
        };
        let (window, colours) =
            rayon::join(window, || colour(&blobs, typical.map_or(1.0, |b| b.radius)));
        Self { points, clusters, unit, whole, outside, window, colours }
    }
}

/// One projection of a box, in an area of this side. Its panel has axes and a scale bar.
pub(super) fn project(
    bounds: &[Span],
    plane: [usize; 2],
    side: f64,
    unit: LengthUnit,
    head: [&str; 2],
) -> (View, Panel) {
    let labels = plane.map(|axis| unit.label(["x", "y", "z"][axis], 1));
    let room = Rect::new(Axes::LEFT, Panel::HEAD, side, side);
    let mut view = View::new(plane.map(|axis| bounds[axis]), room, labels);
    // Side views have height upwards.
    view.axes.down = plane == PLANES[0];
    let (mut panel, area) = (view.axes.panel(head[0], head[1]), view.axes.area);
    view.scale_bar(&mut panel, [area.right(), area.top - 9.0], 1.0, |length| unit.length(length));
    (view, panel)
}

/// The box around some points, with a margin.
pub(super) fn bounds_of(points: ArrayView2<f64>) -> Bounds {
    let spans: Bounds = points.columns().into_iter().map(|c| Span::of(c.iter().copied())).collect();
    let margin = 0.08 * spans.iter().map(|span| span.half()).fold(0.0, f64::max);
    spans.iter().map(|span| Span::around(span.middle(), span.half() + margin)).collect()
}

impl Blob {
    fn of(points: ArrayView2<f64>, members: &[u32]) -> Self {
        let some = members.iter().step_by(members.len() / 12 + 1);
        let (share, at) =
            ((some.len() as f64).recip(), |&row: &u32| [0, 1].map(|a| points[[row as usize, a]]));
        let centre =
            some.clone().map(at).fold([0.0; 2], |sum, p| [0, 1].map(|a| sum[a] + share * p[a]));
        let radius = some
            .map(at)
            .map(|p| share * 0.8 * ((p[0] - centre[0]).abs() + (p[1] - centre[1]).abs()))
            .sum();
        Self { centre, radius, size: members.len() }
    }
}

/// The cluster of median radius among those that are not specks beside the others.
fn typical(blobs: &[Blob]) -> Option<&Blob> {
    let mut sample: Vec<&Blob> = blobs.iter().step_by(blobs.len() / SAMPLE + 1).collect();
    sample.retain(|blob| blob.radius > 0.0 && blob.radius.is_finite());
    let min = quantile(&mut sample.iter().map(|blob| blob.size as f64).collect::<Vec<_>>(), 0.5);
    sample.retain(|blob| blob.size as f64 >= min);
    sample.sort_by(|a, b| a.radius.total_cmp(&b.radius));
    sample.get(sample.len() / 2).copied()
}

/// A square of the field with many clusters of at least the typical size.
fn busiest(blobs: &[Blob], typical: &Blob, whole: &[Span]) -> Option<[Span; 2]> {
    let (side, half_field) = (WINDOW * typical.radius, whole[0].half().max(whole[1].half()));
    if half_field < side * 0.9 {
        return None;
    }
    // Somewhat wider in a vast field, where its box would be a speck.
    let side = (half_field / 20.0).min(3.0 * side).max(side);
    let mut cells = BTreeMap::<[i64; 2], (usize, [Span; 2])>::new();
    let shown = |blob: &&Blob| (0..2).all(|axis| whole[axis].holds(blob.centre[axis]));
    for blob in blobs.iter().take(SAMPLE).filter(shown) {
        let cell = blob.centre.map(|v| (v / (0.85 * side)).floor() as i64);
        let (weight, spans) = cells.entry(cell).or_insert((0, blob.centre.map(|v| Span::of([v]))));
        *weight += blob.size.min(typical.size);
        *spans =
            [0, 1].map(|axis| Span::of([spans[axis].low, spans[axis].high, blob.centre[axis]]));
    }
    let (_, spans) = cells.into_values().max_by_key(|cell| cell.0)?;
    Some([0, 1].map(|axis| {
        let slack = (whole[axis].half() - side / 2.0).max(0.0);
        let free = Span::around(whole[axis].middle(), slack);
        Span::around(
            spans[axis].middle().max(free.low).min(free.high),
            (side / 2.0).min(whole[axis].half()),
        )
    }))
}

/// Gives each cluster the next colour that no cluster near it has, so that a border shows.
fn colour(blobs: &[Blob], radius: f64) -> Vec<u8> {
    // The grid wraps around, so its size does not depend on the field's.
    const SIDE: i64 = 1024;
    let mut used = vec![0u8; (SIDE * SIDE) as usize];
    let cell = |x: i64, y: i64| (y.rem_euclid(SIDE) * SIDE + x.rem_euclid(SIDE)) as usize;
    let choose = |(index, blob): (usize, &Blob)| {
        let [x, y] = blob.centre.map(|v| (v / (3.0 * radius)).floor() as i64 % SIDE);
        let taken = (0..9).fold(0, |taken, at| taken | used[cell(x + at % 3 - 1, y + at / 3 - 1)]);
        let mut turns = (index..index + CATEGORIES.len()).map(|turn| turn % CATEGORIES.len());
        let colour = turns.find(|turn| taken >> turn & 1 == 0).unwrap_or(index % CATEGORIES.len());
        used[cell(x, y)] |= 1 << colour;
        colour as u8 + 2
    };
    [Palette::REST].into_iter().chain(blobs.iter().enumerate().map(choose)).collect()
}

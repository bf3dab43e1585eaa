//! A feature over the picture of its tissue.

use persist_topo_core::TissueImage;
use persist_topo_svg::FeatureDetail;

use super::feature::hotspots;
use super::map::{CLIPPED, Map, Maps};
use crate::draw::{Colour, Panel, Raster, View};
use crate::{Error, Figure, text};

/// The part of an image that a view shows, as an SVG element; none if it shows none.
pub(super) fn backdrop(image: &TissueImage, view: &View) -> Option<String> {
    let (axes, scale) = (&view.axes, image.pixels_per_unit());
    let mut raster = Raster::<[u8; 3]>::with_grain(axes.area, view.pixels(scale.recip()));
    let ([columns, rows], pixels) = (raster.size(), image.pixels());
    // The image's pixels under each of the raster's, which are never the smaller.
    let under = |axis: &crate::draw::Axis, count: usize, end: usize| -> Vec<_> {
        let edge = |at: usize| {
            ((axis.scale.value(at as f64 / count as f64) * scale).round() as usize).min(end)
        };
        let range = |at: usize| edge(at)..edge(at + 1).max(edge(at) + 1).min(end);
        let is_inside = |at: usize| axis.scale.value((at + 1) as f64 / count as f64) > 0.0;
        (0..count).map(|at| if is_inside(at) { range(at) } else { 0..0 }).collect()
    };
    let (across, down) =
        (under(&axes.x, columns, pixels.dim().1), under(&axes.y, rows, pixels.dim().0));
    if [&across, &down].iter().any(|ranges| ranges.iter().all(|range| range.is_empty())) {
        return None;
    }
    for (at, pixel) in raster.pixels.iter_mut().enumerate() {
        let (rows, columns) = (&down[at / columns], &across[at % columns]);
        let sum = |colour: usize| {
            let row = |row: usize| {
                columns
                    .clone()
                    .map(|column| usize::from(pixels[[row, column, colour]]))
                    .sum::<usize>()
            };
            rows.clone().map(row).sum::<usize>()
        };
        let count = rows.len() * columns.len();
        *pixel = if count == 0 {
            Colour::WHITE.0
        } else {
            [0, 1, 2].map(|colour| (sum(colour) / count) as u8)
        };
    }
    let mut panel = Panel::new(0.0, 0.0);
    raster.draw_colours(&mut panel);
    Some(panel.body)
}

/// `map` has the image as its backdrop.
pub(super) fn draw(
    maps: &Maps,
    map: &Map,
    detail: &FeatureDetail,
    name: &str,
    stem: String,
) -> Result<Figure, Error> {
    let heading = text::fit_ends(name, 13.0, 300.0);
    let measured =
        maps.measured(map, [&heading, "measured, over the histology image"], &detail.values);
    let caption = format!(
        "Wells with next to none of the feature, or in no hotspot's core, are left clear. {CLIPPED}"
    );
    Ok(Figure::new(stem, format!("{name} over the histology image"), caption)
        .row([measured, hotspots(map, detail)?]))
}

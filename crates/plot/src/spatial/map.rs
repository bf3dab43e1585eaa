//! Values on a tissue's own hexagons or squares, or on its cells.

use std::f64::consts::TAU;

use ndarray::Array2;
use persist_topo_core::TissueImage;
use persist_topo_lattice::Lattice;
use persist_topo_svg::{Divisor, Tissue};

use super::histology::backdrop;
use crate::Input;
use crate::draw::{
    Axis, Font, Palette, Panel, Point, Raster, Rect, Scale, Span, View, quantile, round_up,
};
use crate::text::{count, counted, number};

/// Wells at least this far apart on the page are few enough to be vectors.
const VECTOR_PITCH: f64 = 7.0;
/// Over an image, wells are this much smaller and this opaque, so that the tissue shows.
const OVER_IMAGE: [f64; 2] = [0.8, 0.85];
const MARGIN: f64 = 12.0;

/// Where wells lie and the shape that is drawn for each, in the unit of the coordinates.
pub(super) struct Wells {
    centres: Array2<f64>,
    outline: Vec<Point>,
    spacing: f64,
    is_lattice: bool,
    /// The length of that unit, if it is known.
    pub(super) micrometres: Option<f64>,
}

impl Wells {
    pub(super) fn on(lattice: &Lattice) -> Self {
        let (centres, outline) = (lattice.centres(), lattice.outline());
        Self { centres, outline, spacing: lattice.spacing(), is_lattice: true, micrometres: None }
    }

    /// Cells or beads, as hexagons that just fill the tissue.
    pub(super) fn scattered(centres: Array2<f64>, spacing: f64) -> Self {
        let corner = |at: u8| <[f64; 2]>::from((TAU * f64::from(at) / 6.0).sin_cos());
        let outline = (0..6).map(|at| corner(at).map(|v| 0.65 * spacing * v)).collect();
        Self { centres, outline, spacing, is_lattice: false, micrometres: None }
    }
}

/// A tissue laid out at both sizes of panel.
pub(super) struct Maps {
    pub wide: Map,
    pub narrow: Map,
    /// A wide map over the histology image.
    pub histology: Option<Map>,
    divisor: Option<Divisor>,
}

impl Maps {
    pub(super) fn of(tissue: &Tissue) -> Self {
        Self::new(&Wells::on(tissue.lattice()), tissue.divisor())
    }

    pub(super) fn new(wells: &Wells, divisor: Option<Divisor>) -> Self {
        let at = |width| Map::new(wells, width);
        let (wide, narrow) = rayon::join(|| at(Panel::WIDE), || at(Panel::NARROW));
        Self { wide, narrow, histology: None, divisor }
    }

    /// Adds a map over an image, on which the wells lie at `coordinates`.
    pub(super) fn with_image(
        self,
        wells: Wells,
        coordinates: Array2<f64>,
        image: &TissueImage,
    ) -> Self {
        let outline =
            wells.outline.iter().map(|corner| corner.map(|v| v * OVER_IMAGE[0])).collect();
        let map = Map::new(&Wells { centres: coordinates, outline, ..wells }, Panel::WIDE);
        Self {
            histology: backdrop(image, &map.view).map(|image| Map { backdrop: Some(image), ..map }),
            ..self
        }
    }

    /// A feature's measured values, or shares of their wells' totals, on one of the maps.
    pub(super) fn measured(&self, map: &Map, head: [&str; 2], values: &[f64]) -> Panel {
        match self.divisor {
            None => map.amounts(head, values, "Value"),
            Some(Divisor::Points) => map.amounts(head, values, "Value per point"),
            Some(Divisor::Total) => {
                let percent: Vec<f64> = values.iter().map(|share| 100.0 * share).collect();
                map.amounts(head, &percent, "% of well total")
            }
        }
    }
}

/// Where each well goes, worked out once for all the panels of one size.
pub(super) struct Map {
    width: f64,
    view: View,
    /// The lattice's spacing, in which the scale bar counts. Without one it is a plain length.
    pub spacing: Option<f64>,
    /// The length of a unit, which the scale bar prefers.
    pub micrometres: Option<f64>,
    backdrop: Option<String>,
    pub centres: Vec<Point>,
    /// The number of wells so far from the rest that they are off the map.
    strays: usize,
    cover: Cover,
}

enum Cover {
    /// Polygons with these corners around each centre.
    Vector(Vec<Point>),
    /// Each pixel's well, counted from 1.
    Pixels(Raster<u32>),
    /// Wells are smaller than pixels: the number in each pixel.
    Pooled(Raster<u32>),
}

impl Map {
    pub(super) fn new(wells: &Wells, width: f64) -> Self {
        let Wells { centres: sites, outline, spacing, is_lattice, micrometres } = wells;
        let spans = [0, 1].map(|axis| {
            let centres = Span::without_strays(sites.column(axis));
            let reach = Span::of(outline.iter().map(|corner| corner[axis])).high;
            Span::around(centres.middle(), centres.half() + reach)
        });
        let side = width - 2.0 * MARGIN;
        let view = View::new(spans, Rect::new(MARGIN, Panel::HEAD, side, side), Default::default());
        let place = |site: ndarray::ArrayView1<f64>| view.axes.place([site[0], site[1]]);
        let centres: Vec<Point> = sites.outer_iter().map(place).collect();
        let outline: Vec<Point> = outline.iter().map(|c| c.map(|v| view.pixels(v))).collect();

        let (area, pitch) = (view.axes.area, view.pixels(*spacing));
        let shown = (1..).zip(&centres).filter(|&(_, &at)| area.holds(at));
        let strays = centres.len() - shown.clone().count();
        let mut raster = Raster::new(area);
        let cover = if pitch >= VECTOR_PITCH {
            Cover::Vector(outline)
        } else if pitch >= 1.2 * raster.grain() {
            shown.for_each(|(well, &at)| raster.fill(around(at, &outline), well));
            Cover::Pixels(raster)
        } else {
            // Pixels larger than any well, so that none inside the tissue is left empty.
            let mut raster = Raster::with_grain(area, 0.6);
            shown.for_each(|(_, &at)| *raster.nearest(at) += 1);
            Cover::Pooled(raster)
        };
        Self {
            width,
            view,
            spacing: is_lattice.then_some(*spacing),
            micrometres: *micrometres,
            backdrop: None,
            centres,
            strays,
            cover,
        }
    }

    pub(super) fn area(&self) -> Rect {
        self.view.axes.area
    }

    pub(super) fn check(&self, values: &[f64]) -> Result<(), Input> {
        Input::check_shape("values, one for each well", self.centres.len(), values.len())
    }

    /// A panel with each well in its colour of the palette, and a scale bar.
    pub(super) fn paint(
        &self,
        [heading, note]: [&str; 2],
        palette: &Palette,
        colours: &[u8],
    ) -> Panel {
        let area = self.area();
        let mut panel = Panel::new(self.width, area.bottom() + 20.0);
        panel.heading(MARGIN, heading, note);
        let mut colours = colours.to_vec();
        if let Some(image) = &self.backdrop {
            put!(panel.body, r#"{image}<g opacity="{}">"#, OVER_IMAGE[1]);
            colours
                .iter_mut()
                .filter(|colour| **colour == Palette::REST)
                .for_each(|colour| *colour = 0);
        }
        let wells = self.centres.iter().copied().zip(colours.iter().copied());
        let wells = wells.filter(|&(at, colour)| colour > 0 && area.holds(at));
        match &self.cover {
            Cover::Vector(outline) => {
                panel.tiles(palette, wells.map(|(at, c)| (around(at, outline), c)))
            }
            Cover::Pixels(raster) => {
                let colours = [&[0], &colours[..]].concat();
                let pixels = raster.pixels.iter().map(|&well| colours[well as usize]);
                raster.with(pixels.collect()).draw(&mut panel, palette);
            }
            Cover::Pooled(raster) => {
                let mut pooled = vec![0u32; raster.pixels.len()];
                for (at, colour) in wells {
                    let (pixel, colour) = (&mut pooled[raster.index(at)], u32::from(colour));
                    *pixel = if palette.ordered { *pixel + colour } else { colour.max(*pixel) };
                }
                let colour = |(&sum, &wells): (&u32, &u32)| {
                    let wells = if palette.ordered { wells.max(1) } else { 1 };
                    ((sum + wells / 2) / wells) as u8
                };
                let pixels = pooled.iter().zip(&raster.pixels).map(colour);
                raster.with(pixels.collect()).draw(&mut panel, palette);
            }
        }
        if self.backdrop.is_some() {
            put!(panel.body, "</g>");
        }
        if self.strays > 0 {
            panel.text(
                [MARGIN, area.bottom() + 13.0],
                &format!("{} off map", count(self.strays)),
                Font::LEFT,
            );
        }
        let label = |n: f64| match self.spacing {
            _ if self.micrometres.is_some() => in_micrometres(n),
            None => number(n),
            Some(_) if n < 1.0 => format!("{} well", number(n)),
            Some(_) => counted(n as usize, "well"),
        };
        self.view.scale_bar(
            &mut panel,
            [area.right(), area.bottom() + 13.0],
            self.micrometres.map(f64::recip).or(self.spacing).unwrap_or(1.0),
            label,
        );
        panel
    }

    /// Values on a colour scale, with its legend.
    pub(super) fn graded(&self, head: [&str; 2], values: &[f64], axis: &Axis) -> Panel {
        let palette = Palette::viridis();
        let colours: Vec<u8> =
            values.iter().map(|&v| Palette::step(axis.scale.fraction(v))).collect();
        let mut panel = self.paint(head, &palette, &colours);
        panel.colour_bar(self.area(), &palette, axis);
        panel
    }

    /// Values from 0, on a scale that a few extreme wells cannot flatten.
    pub(super) fn amounts(&self, head: [&str; 2], values: &[f64], label: &str) -> Panel {
        let mut positive: Vec<f64> = values.iter().copied().filter(|&value| value > 0.0).collect();
        let top = round_up(quantile(&mut positive, 0.99));
        let clipped = positive.iter().any(|&value| value > top * (1.0 + 1e-9));
        self.graded(
            head,
            values,
            &Axis::legend(Scale::linear(Span::from_zero([top])), label, clipped),
        )
    }
}

pub(super) fn in_micrometres(length: f64) -> String {
    format!("{} µm", number(length))
}

/// What a caption must say of [`Map::amounts`].
pub(super) const CLIPPED: &str =
    "Measured colours stop near the 99th percentile of the wells above 0.";

fn around([x, y]: Point, outline: &[Point]) -> impl Iterator<Item = Point> {
    outline.iter().map(move |corner| [x + corner[0], y + corner[1]])
}

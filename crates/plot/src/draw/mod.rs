//! The drawing kit. Lengths are CSS pixels from a panel's top left corner.

mod axes;
mod colour;
mod layer;
mod legend;
mod panel;
mod raster;
mod scale;
mod strips;
mod view;

pub(crate) use axes::{Axes, Axis};
pub(crate) use colour::{BLUE, CATEGORIES, Colour, GREY, INK, ORANGE, PALE, Palette, RED};
pub(crate) use layer::{cells, dots};
pub(crate) use legend::Mark;
pub(crate) use panel::{Font, Panel, Path, Pen, Point, Px, Rect, SVG_STYLE};
pub(crate) use persist_topo_kernels::quantile;
pub(crate) use raster::Raster;
pub(crate) use scale::{SAMPLE, Scale, Span, round_up};
pub(crate) use strips::{MAX_STRIPS, strips};
pub(crate) use view::View;

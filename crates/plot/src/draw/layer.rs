//! Layers of coloured marks: vectors while they are few, and a raster when they are many.

use super::{Palette, Panel, Path, Pen, Point, Raster, Rect};

const MAX_VECTOR_DOTS: usize = 3000;
const MAX_VECTOR_CELLS: usize = 3000;

/// Draws the `count` or so points that are in `area`. High steps of a colour scale, and any
/// category but the rest, come out on top.
pub(crate) fn dots(
    panel: &mut Panel,
    area: Rect,
    palette: &Palette,
    (count, diameter): (usize, f64),
    points: impl Iterator<Item = (Point, u8)>,
) {
    let points = points.filter(|&(at, _)| area.holds(at));
    if count <= MAX_VECTOR_DOTS {
        let mut paths = vec![Path::default(); palette.colours.len()];
        points.for_each(|(at, index)| _ = paths[usize::from(index)].dot(at));
        let strokes = paths.iter().zip(&palette.colours);
        return strokes.for_each(|(path, &colour)| panel.stroke(path, Pen::new(colour, diameter)));
    }
    // Centres first, so that the cost of the discs is bounded by the pixels and not by the points.
    let cover = |pixel: &mut u8, index: u8| {
        let covers = !palette.ordered && index > Palette::REST;
        *pixel = if covers { index } else { index.max(*pixel) };
    };
    let mut centres = Raster::new(area);
    points.for_each(|(at, index)| cover(centres.nearest(at), index));
    centres.spread(diameter, cover).draw(panel, palette);
}

/// Fills rectangles that lie in `area`.
pub(crate) fn cells(panel: &mut Panel, area: Rect, palette: &Palette, cells: &[(Rect, u8)]) {
    if cells.len() <= MAX_VECTOR_CELLS {
        return panel.tiles(palette, cells.iter().map(|&(cell, index)| (cell.corners(), index)));
    }
    let mut raster = Raster::new(area);
    cells.iter().for_each(|&(cell, index)| raster.fill(cell.corners(), index));
    raster.draw(panel, palette);
}

impl Panel {
    /// Fills polygons, with one path for each colour.
    pub(crate) fn tiles<P: IntoIterator<Item = Point>>(
        &mut self,
        palette: &Palette,
        tiles: impl Iterator<Item = (P, u8)>,
    ) {
        let mut paths = vec![Path::default(); palette.colours.len()];
        tiles.for_each(|(corners, index)| _ = paths[usize::from(index)].polygon(corners));
        paths.iter().zip(&palette.colours).for_each(|(path, &colour)| self.fill(path, colour));
    }
}

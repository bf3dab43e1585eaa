//! Dense layers, as an embedded PNG.

use std::ops::Range;

use base64::Engine;

use super::{Palette, Panel, Point, Px, Rect};

/// Pixels to a CSS pixel: 288 to the inch at a figure's natural size.
const FINENESS: f64 = 3.0;
/// The longest side, which bounds a layer's size even if it is pure noise.
const MAX_PIXELS: f64 = 1100.0;

/// A grid of values over part of a panel.
pub(crate) struct Raster<T> {
    area: Rect,
    size: [usize; 2],
    /// Pixels to a CSS pixel along each axis.
    fineness: [f64; 2],
    pub pixels: Vec<T>,
}

impl<T: Copy + Default> Raster<T> {
    pub(crate) fn new(area: Rect) -> Self {
        Self::with_grain(area, 0.0)
    }

    /// Pixels of at least this side, in CSS pixels.
    pub(crate) fn with_grain(area: Rect, grain: f64) -> Self {
        let fineness = FINENESS.min(MAX_PIXELS / area.width.max(area.height)).min(grain.recip());
        let size =
            [area.width, area.height].map(|side| ((side * fineness).round() as usize).max(1));
        let fineness = [size[0] as f64 / area.width, size[1] as f64 / area.height];
        Self { area, size, fineness, pixels: vec![T::default(); size[0] * size[1]] }
    }

    /// The same grid with other values.
    pub(crate) fn with<U>(&self, pixels: Vec<U>) -> Raster<U> {
        Raster { area: self.area, size: self.size, fineness: self.fineness, pixels }
    }

    /// A pixel's side, in CSS pixels.
    pub(crate) fn grain(&self) -> f64 {
        self.fineness[0].recip()
    }

    #[inline]
    fn locate(&self, [x, y]: Point) -> Point {
        [(x - self.area.left) * self.fineness[0], (y - self.area.top) * self.fineness[1]]
    }

    /// The index of the nearest pixel.
    #[inline]
    pub(crate) fn index(&self, at: Point) -> usize {
        let ([x, y], [columns, rows]) = (self.locate(at), self.size);
        (y as usize).min(rows - 1) * columns + (x as usize).min(columns - 1)
    }

    /// The pixels along an axis whose centres lie between two positions.
    #[inline]
    fn between(&self, axis: usize, from: f64, to: f64) -> Range<usize> {
        let end = ((to + 0.5) as usize).min(self.size[axis]);
        ((from + 0.5) as usize).min(end)..end
    }

    /// Sets the pixels whose centres are in a convex polygon of at most six corners.
    pub(crate) fn fill(&mut self, polygon: impl IntoIterator<Item = Point>, value: T) {
        let (mut corners, mut count) = ([[0.0; 2]; 6], 0);
        let (mut top, mut bottom) = (f64::INFINITY, f64::NEG_INFINITY);
        for corner in polygon {
            corners[count] = self.locate(corner);
            (top, bottom) = (top.min(corners[count][1]), bottom.max(corners[count][1]));
            count += 1;
        }
        for row in self.between(1, top, bottom) {
            let (y, mut a) = (row as f64 + 0.5, corners[count - 1]);
            let (mut left, mut right) = (f64::INFINITY, f64::NEG_INFINITY);
            for &b in &corners[..count] {
                if (a[1] < y) != (b[1] < y) {
                    let x = a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1]);
                    (left, right) = (left.min(x), right.max(x));
                }
                a = b;
            }
            // The overlap keeps rounding from leaving a gap between two tiles.
            let columns = self.between(0, left - 1e-6, right + 1e-6);
            self.pixels[row * self.size[0]..][columns].fill(value);
        }
    }

    #[inline]
    pub(crate) fn nearest(&mut self, at: Point) -> &mut T {
        let index = self.index(at);
        &mut self.pixels[index]
    }

    pub(crate) fn line(&mut self, a: Point, b: Point, value: T) {
        let steps =
            ((b[0] - a[0]).abs().max((b[1] - a[1]).abs()) * self.fineness[0]).min(MAX_PIXELS);
        let stride = [0, 1].map(|i| (b[i] - a[i]) / steps.max(1.0));
        for step in 0..=steps as u32 {
            *self.nearest([0, 1].map(|i| a[i] + stride[i] * f64::from(step))) = value;
        }
    }
}

impl Raster<f64> {
    /// Convolves with a Gaussian of this deviation, in pixels.
    pub(crate) fn blur(&mut self, sd: f64) {
        let ([columns, rows], reach) = (self.size, (3.0 * sd).ceil() as usize);
        let weights: Vec<f64> =
            (0..=reach).map(|gap| (-0.5 * (gap as f64 / sd).powi(2)).exp()).collect();
        for (step, len) in [(1, columns), (columns, rows)] {
            let mut blurred = vec![0.0; self.pixels.len()];
            for (at, &value) in self.pixels.iter().enumerate().filter(|(_, value)| **value > 0.0) {
                let own = at / step % len;
                for other in own.saturating_sub(reach)..len.min(own + reach + 1) {
                    blurred[at + other * step - own * step] += value * weights[other.abs_diff(own)];
                }
            }
            self.pixels = blurred;
        }
    }
}

impl Raster<u8> {
    /// Grows each pixel that is not blank into a disc, with `cover` to say which of two shows.
    pub(crate) fn spread(self, diameter: f64, cover: impl Fn(&mut u8, u8)) -> Self {
        let (radius, [columns, rows]) = (diameter / 2.0 * self.fineness[0], self.size);
        if radius < 1.0 {
            return self;
        }
        let reach = |rise: usize| (radius * radius - (rise * rise) as f64).sqrt() as usize;
        let reaches: Vec<usize> = (0..=radius as usize).map(reach).collect();
        let near = |at: usize, by: usize, end: usize| at.saturating_sub(by)..end.min(at + by + 1);
        let mut pixels = vec![0; self.pixels.len()];
        for (at, &index) in self.pixels.iter().enumerate().filter(|(_, index)| **index > 0) {
            let (x, y) = (at % columns, at / columns);
            for row in near(y, radius as usize, rows) {
                let run = &mut pixels[row * columns..][near(x, reaches[row.abs_diff(y)], columns)];
                run.iter_mut().for_each(|pixel| cover(pixel, index));
            }
        }
        self.with(pixels)
    }

    pub(crate) fn draw(&self, panel: &mut Panel, palette: &Palette) {
        self.embed(panel, &self.pixels, |encoder| {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(
                palette.colours.iter().flat_map(|colour| colour.0).collect::<Vec<_>>(),
            );
            encoder.set_trns(vec![0]);
            encoder.set_filter(png::Filter::NoFilter);
        });
    }
}

impl Raster<[u8; 3]> {
    pub(crate) fn draw_colours(&self, panel: &mut Panel) {
        self.embed(panel, self.pixels.as_flattened(), |encoder| {
            encoder.set_color(png::ColorType::Rgb)
        });
    }
}

impl<T> Raster<T> {
    /// The numbers of columns and rows.
    pub(crate) fn size(&self) -> [usize; 2] {
        self.size
    }

    fn embed(
        &self,
        panel: &mut Panel,
        samples: &[u8],
        describe: impl Fn(&mut png::Encoder<&mut Vec<u8>>),
    ) {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.size[0] as u32, self.size[1] as u32);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        describe(&mut encoder);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(samples)?;
            writer.finish()
        });
        written.expect("the pixels match the header, and memory takes any write");
        let [x, y, w, h] =
            [self.area.left, self.area.top, self.area.width, self.area.height].map(Px);
        put!(panel.body, r#"<image x="{x}" y="{y}" width="{w}" height="{h}" "#);
        put!(panel.body, r#"preserveAspectRatio="none" xlink:href="data:image/png;base64,"#);
        base64::engine::general_purpose::STANDARD.encode_string(png, &mut panel.body);
        put!(panel.body, r#""/>"#);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_polygon_covers_the_pixels_whose_centres_it_holds() {
        let triangle = [[-3.1, 4.3], [17.7, 1.2], [9.4, 25.9]];
        let mut raster = Raster::<u8>::with_grain(Rect::new(0.0, 0.0, 20.0, 20.0), 1.0);
        raster.fill(triangle, 1);
        for (at, &pixel) in raster.pixels.iter().enumerate() {
            let [x, y] = [at % 20, at / 20].map(|v| v as f64 + 0.5);
            let is_left_of = |side: usize| {
                let (a, b) = (triangle[side], triangle[(side + 1) % 3]);
                (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0])
            };
            assert_eq!(pixel == 1, (0..3).all(is_left_of), "at {x}, {y}");
        }
    }
}

//! Keys and colour bars, which a panel grows downwards to hold.

use super::{Axis, Colour, Font, Palette, Panel, Pen, Raster, Rect};
use crate::text::{fit, width};

#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Dot(Colour),
    Block(Colour),
    Line(Pen),
}

impl Panel {
    pub(crate) fn key(&mut self, left: f64, entries: &[(Mark, impl AsRef<str>)]) {
        let mut x = f64::INFINITY;
        for (mark, label) in entries {
            let label = fit(label.as_ref(), Font::LEFT.0, self.width - left - 22.0);
            let length = 22.0 + width(&label, Font::LEFT.0);
            if x + length > self.width {
                (x, self.height) = (left, self.height + 16.0);
            }
            let y = self.height - 11.0;
            match *mark {
                Mark::Dot(colour) => self.dot([x + 9.0, y], 7.0, colour),
                Mark::Block(colour) => self.block(Rect::new(x + 4.0, y - 5.0, 10.0, 10.0), colour),
                Mark::Line(pen) => self.line([[x, y], [x + 14.0, y]], pen),
            }
            self.text([x + 19.0, y + 4.0], &label, Font::LEFT);
            x += length + 6.0;
        }
    }

    /// A colour scale as wide as `under`.
    pub(crate) fn colour_bar(&mut self, under: Rect, palette: &Palette, axis: &Axis) {
        let bar = Rect::new(under.left, self.height + 2.0, under.width, 8.0);
        let mut raster = Raster::with_grain(bar, 1.0);
        for step in 0..Palette::STEPS {
            let left = bar.left + bar.width * f64::from(step) / f64::from(Palette::STEPS);
            raster.fill(Rect { left, ..bar }.corners(), step + 1);
        }
        raster.draw(self, palette);
        axis.draw_below(self, bar);
        self.height = bar.bottom() + 38.0;
    }
}

//! Pictures of space: one scale on both axes, and y downwards as in the microscope's image.

use super::scale::round_down;
use super::{Axes, Axis, Font, INK, Panel, Point, Rect, Scale, Span};

pub(crate) struct View {
    pub axes: Axes,
    /// Half the width of the area, in the data's unit.
    half_width: f64,
}

impl View {
    /// Shows both spans in `room`, of whose height it takes only what it needs.
    pub(crate) fn new(spans: [Span; 2], room: Rect, labels: [String; 2]) -> Self {
        let needed = spans[0].half().max(spans[1].half() * (room.width / room.height));
        let min = spans[0].middle().abs().max(spans[1].middle().abs()) * 1e-13;
        let half_width = if needed > 0.0 { needed } else { 1.0 }.max(min).clamp(1e-303, f64::MAX);
        let height =
            (spans[1].half() / half_width * room.width).clamp(room.height / 4.0, room.height);
        let area = Rect { height: height.round(), ..room };
        let axis = |span: Span, half, label| {
            Axis::new(Scale::linear(Span::around(span.middle(), half)), label)
        };
        let [x, y] = labels;
        let x = axis(spans[0], half_width, x);
        let y = axis(spans[1], half_width * (area.height / area.width), y);
        Self { axes: Axes { area, x, y, down: true }, half_width }
    }

    /// A length of the data, in pixels.
    pub(crate) fn pixels(&self, length: f64) -> f64 {
        length / self.half_width * (self.axes.area.width / 2.0)
    }

    /// A bar of a round number of `unit`s whose right end is at `end`, with its label to its left.
    pub(crate) fn scale_bar(
        &self,
        panel: &mut Panel,
        end: Point,
        unit: f64,
        label: impl Fn(f64) -> String,
    ) {
        let units = round_down(self.half_width / unit * 0.55);
        let length = self.pixels(units * unit);
        panel.block(Rect::new(end[0] - length, end[1] - 5.0, length, 2.5), INK);
        panel.text([end[0] - length - 5.0, end[1]], &label(units), Font::RIGHT);
    }
}

//! A chart's frame, ticks and labels.

use super::scale::Ticks;
use super::{Font, Panel, Path, Pen, Point, Rect, Scale};
use crate::text::{fit_ends, number, width};

pub(crate) struct Axis {
    pub scale: Scale,
    label: String,
    marks: Option<Vec<(f64, String)>>,
}

impl Axis {
    pub(crate) fn new(scale: Scale, label: impl Into<String>) -> Self {
        Self { scale, label: label.into(), marks: None }
    }

    /// A colour scale marked at its ends and middle. If `clipped`, some values lie past its top.
    pub(crate) fn legend(scale: Scale, label: impl Into<String>, clipped: bool) -> Self {
        let mut marks = [0.0, 0.5, 1.0].map(|at| (at, number(scale.value(at))));
        if clipped {
            marks[2].1.insert(0, '≥');
        }
        Self { scale, label: label.into(), marks: Some(marks.into()) }
    }

    /// One band for each name. Band `i` reaches from `i` to `i + 1`.
    pub(crate) fn bands(names: Vec<String>, label: impl Into<String>) -> Self {
        let scale = Scale::linear(super::Span::from_zero([names.len() as f64]));
        let marks = (0..).zip(names).map(|(at, name)| (scale.fraction(f64::from(at) + 0.5), name));
        Self { scale, label: label.into(), marks: Some(marks.collect()) }
    }

    /// Ticks, thinned until each label has the `room` it asks for along this length.
    fn ticks(&self, length: f64, room: impl Fn(&str) -> f64) -> Ticks {
        let mut ticks = match &self.marks {
            Some(marks) => Ticks { marks: marks.clone(), note: String::new() },
            None => self.scale.ticks(length / 46.0),
        };
        let widest = ticks.marks.iter().map(|mark| room(&mark.1)).fold(0.0, f64::max);
        let gap = ticks.marks.windows(2).map(|m| (m[1].0 - m[0].0) * length).fold(length, f64::min);
        let stride = (widest / gap).ceil().max(1.0) as usize;
        ticks.marks = ticks.marks.into_iter().step_by(stride).collect();
        ticks
    }

    /// Draws the axis along the bottom of `area`.
    pub(super) fn draw_below(&self, panel: &mut Panel, area: Rect) {
        let ticks = self.ticks(area.width, |label| width(label, Font::CENTRE.0) + 5.0);
        let (mut path, y) = (Path::default(), area.bottom());
        for (fraction, label) in &ticks.marks {
            let x = area.left + fraction * area.width;
            path.line([[x, y], [x, y + 4.0]]);
            let half = width(label, Font::CENTRE.0) / 2.0 + 6.0;
            panel.text([x.max(half).min(panel.width - half), y + 15.0], label, Font::CENTRE);
        }
        panel.stroke(&path, Pen::THIN);
        let font = if panel.width < Panel::WIDE { Font::CENTRE } else { Font::LABEL };
        let label = self.label.clone() + &ticks.note;
        let half = (width(&label, font.0) / 2.0).min(panel.width / 2.0);
        panel.text([area.centre()[0].max(half).min(panel.width - half), y + 30.0], &label, font);
    }
}

pub(crate) struct Axes {
    pub area: Rect,
    pub x: Axis,
    pub y: Axis,
    /// Whether y grows downwards, as in an image.
    pub down: bool,
}

impl Axes {
    /// The room for the y axis's ticks and label.
    pub(crate) const LEFT: f64 = 62.0;
    /// The room for the x axis's ticks and label.
    pub(crate) const FOOT: f64 = 40.0;
    /// The width of the area in a [`Panel::WIDE`].
    pub(crate) const WIDTH: f64 = 284.0;

    /// A chart's axes, with y upwards.
    pub(crate) fn new(x: Axis, y: Axis, height: f64) -> Self {
        Self { area: Rect::new(Self::LEFT, Panel::HEAD, Self::WIDTH, height), x, y, down: false }
    }

    /// Puts the bands of the y axis in reading order, with room for their names.
    pub(crate) fn listing(x: Axis, names: &[impl AsRef<str>], band: f64) -> Self {
        let names: Vec<_> =
            names.iter().map(|name| fit_ends(name.as_ref(), Font::RIGHT.0, 120.0)).collect();
        let left = names.iter().map(|name| width(name, Font::RIGHT.0) + 14.0).fold(40.0, f64::max);
        let height = band * names.len().max(1) as f64;
        let area = Rect::new(left, Panel::HEAD, Self::LEFT + Self::WIDTH - left, height);
        Self { area, x, y: Axis::bands(names, ""), down: true }
    }

    #[inline]
    pub(crate) fn place(&self, [x, y]: Point) -> Point {
        let left = self.area.left + self.x.scale.fraction(x) * self.area.width;
        [left, self.level(self.y.scale.fraction(y))]
    }

    #[inline]
    fn level(&self, fraction: f64) -> f64 {
        self.area.top + self.area.height * if self.down { fraction } else { 1.0 - fraction }
    }

    /// A panel with the heading and the axes drawn.
    pub(crate) fn panel(&self, heading: &str, note: &str) -> Panel {
        let area = self.area;
        let mut panel =
            Panel::new((area.right() + 14.0).max(Panel::WIDE), area.bottom() + Self::FOOT);
        panel.heading(area.left.min(Self::LEFT), heading, note);
        self.x.draw_below(&mut panel, area);
        let (ticks, mut path) = (self.y.ticks(area.height, |_| 13.0), Path::default());
        path.line([
            [area.left, area.top],
            [area.left, area.bottom()],
            [area.right(), area.bottom()],
        ]);
        for (fraction, label) in &ticks.marks {
            let y = self.level(*fraction);
            path.line([[area.left - 4.0, y], [area.left, y]]);
            panel.text([area.left - 6.0, y + 4.0], label, Font::RIGHT);
        }
        panel.stroke(&path, Pen::THIN);
        if !self.y.label.is_empty() {
            let widest =
                ticks.marks.iter().map(|m| width(&m.1, Font::RIGHT.0)).fold(18.0, f64::max);
            let x = (area.left - widest - 13.0).max(11.0);
            panel.upright([x, area.centre()[1]], &(self.y.label.clone() + &ticks.note));
        }
        panel
    }

    /// Joins the points, less those that would fall on the one before.
    pub(crate) fn curve(&self, panel: &mut Panel, points: impl Iterator<Item = Point>, pen: Pen) {
        let mut placed: Vec<Point> = points.map(|point| self.place(point)).collect();
        placed.dedup_by(|a, b| (a[0] - b[0]).abs() + (a[1] - b[1]).abs() < 0.4);
        panel.line(placed, pen);
    }

    /// A vertical line at `x`, with a label at its top.
    pub(crate) fn rule(&self, panel: &mut Panel, x: f64, label: &str, pen: Pen) {
        let (x, area) = (self.place([x, 1.0])[0], self.area);
        panel.line([[x, area.top], [x, area.bottom()]], pen);
        let fits = x + width(label, Font::LEFT.0) + 5.0 < panel.width;
        let (shift, font) = if fits { (5.0, Font::LEFT) } else { (-5.0, Font::RIGHT) };
        panel.text([x + shift, area.top + 10.0], label, font);
    }

    /// Says in the middle of the area why it is empty.
    pub(crate) fn say(&self, panel: &mut Panel, message: &str) {
        panel.text(self.area.centre(), message, Font::LABEL);
    }
}

//! One panel's SVG elements.

use std::fmt;

use super::{Colour, INK};
use crate::text::{Escaped, fit};

/// The attributes that every panel inherits.
pub(crate) const SVG_STYLE: &str =
    r##"font-family="Arial,Helvetica,sans-serif" font-size="12" fill="#222""##;

pub(crate) type Point = [f64; 2];

/// A length to a tenth of a pixel. Whatever the value, it prints as a short, finite number.
#[derive(Clone, Copy)]
pub(crate) struct Px(pub f64);

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tenths = (self.0.clamp(-1e5, 1e5) * 10.0).round() as i32;
        let sign = if tenths < 0 { "-" } else { "" };
        match (tenths.abs() / 10, tenths.abs() % 10) {
            (whole, 0) => write!(f, "{sign}{whole}"),
            (whole, tenth) => write!(f, "{sign}{whole}.{tenth}"),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub(crate) fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { left, top, width, height }
    }

    pub(crate) fn between(a: Point, b: Point) -> Self {
        Self::new(a[0].min(b[0]), a[1].min(b[1]), (a[0] - b[0]).abs(), (a[1] - b[1]).abs())
    }

    pub(crate) fn right(self) -> f64 {
        self.left + self.width
    }

    pub(crate) fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub(crate) fn centre(self) -> Point {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub(crate) fn corners(self) -> [Point; 4] {
        let (right, bottom) = (self.right(), self.bottom());
        [[self.left, self.top], [right, self.top], [right, bottom], [self.left, bottom]]
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        let before = |a: Self, b: Self| a.right() < b.left || a.bottom() < b.top;
        !before(self, other) && !before(other, self)
    }

    pub(crate) fn holds(self, [x, y]: Point) -> bool {
        // The margin keeps a point that rounding has pushed over the border.
        let within = |offset: f64, length: f64| offset >= -0.01 && offset <= length + 0.01;
        within(x - self.left, self.width) && within(y - self.top, self.height)
    }
}

/// The data of an SVG path.
#[derive(Default, Clone)]
pub(crate) struct Path(String);

impl Path {
    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Point>) -> &mut Self {
        for (at, [x, y]) in points.into_iter().enumerate() {
            put!(self.0, "{}{} {}", if at == 0 { 'M' } else { ' ' }, Px(x), Px(y));
        }
        self
    }

    pub(crate) fn polygon(&mut self, corners: impl IntoIterator<Item = Point>) -> &mut Self {
        self.line(corners).0.push('z');
        self
    }

    /// A stroke so short that its round caps make a disc.
    pub(crate) fn dot(&mut self, at: Point) -> &mut Self {
        self.line([at]).0.push_str("h.01");
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pen {
    colour: Colour,
    width: f64,
    dashed: bool,
}

impl Pen {
    pub(crate) const THIN: Self = Self::new(INK, 0.8);

    pub(crate) const fn new(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashed: false }
    }

    pub(crate) const fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }
}

/// Size, and further attributes, of a text.
#[derive(Clone, Copy)]
pub(crate) struct Font(pub f64, &'static str);

impl Font {
    pub(crate) const LEFT: Self = Self(11.0, "");
    pub(crate) const CENTRE: Self = Self(11.0, r#" text-anchor="middle""#);
    pub(crate) const RIGHT: Self = Self(11.0, r#" text-anchor="end""#);
    pub(crate) const LABEL: Self = Self(12.0, Self::CENTRE.1);
    pub(crate) const WHITE: Self = Self(11.0, r##" text-anchor="middle" fill="#fff""##);
    const HEADING: Self = Self(12.5, r#" font-weight="bold""#);
    const NOTE: Self = Self(11.0, r##" fill="#555""##);
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Panel {
    pub width: f64,
    pub height: f64,
    pub body: String,
}

impl Panel {
    /// A chart's width, which a phone shows at full size.
    pub(crate) const WIDE: f64 = 360.0;
    /// A gallery tile's width.
    pub(crate) const NARROW: f64 = 180.0;
    /// The room taken by a heading and its note.
    pub(crate) const HEAD: f64 = 42.0;

    pub(crate) fn new(width: f64, height: f64) -> Self {
        Self { width, height, body: String::new() }
    }

    pub(crate) fn message(text: &str) -> Self {
        let mut panel = Self::new(Self::WIDE, 70.0);
        panel.text([Self::WIDE / 2.0, 39.0], text, Font::LABEL);
        panel
    }

    pub(crate) fn heading(&mut self, left: f64, heading: &str, note: &str) {
        let room = self.width - left - 4.0;
        self.text([left, 19.0], &fit(heading, Font::HEADING.0 * 1.05, room), Font::HEADING);
        self.text([left, 33.0], &fit(note, Font::NOTE.0 * 0.95, room), Font::NOTE);
    }

    /// `at` is on the baseline.
    pub(crate) fn text(&mut self, at: Point, text: &str, Font(size, style): Font) {
        if !text.is_empty() {
            let (x, y, text) = (Px(at[0]), Px(at[1]), Escaped(text));
            put!(self.body, r#"<text x="{x}" y="{y}" font-size="{size}"{style}>{text}</text>"#);
        }
    }

    /// An axis label that reads upwards.
    pub(crate) fn upright(&mut self, [x, y]: Point, text: &str) {
        put!(self.body, r#"<g transform="rotate(-90)">"#);
        self.text([-y, x], text, Font::LABEL);
        put!(self.body, "</g>");
    }

    pub(crate) fn stroke(&mut self, Path(path): &Path, pen: Pen) {
        if !path.is_empty() {
            let dashes = if pen.dashed { r#" stroke-dasharray="5 4""# } else { "" };
            put!(self.body, r#"<path d="{path}" fill="none" stroke="{}" "#, pen.colour);
            put!(self.body, r#"stroke-width="{}"{dashes} "#, Px(pen.width));
            put!(self.body, r#"stroke-linecap="round" stroke-linejoin="round"/>"#);
        }
    }

    /// The hairline of the same colour closes the seams that antialiasing leaves between tiles.
    pub(crate) fn fill(&mut self, Path(path): &Path, colour: Colour) {
        if !path.is_empty() {
            put!(
                self.body,
                r#"<path d="{path}" fill="{colour}" stroke="{colour}" stroke-width=".5"/>"#
            );
        }
    }

    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen) {
        self.stroke(Path::default().line(points), pen);
    }

    pub(crate) fn block(&mut self, rect: Rect, colour: Colour) {
        self.fill(Path::default().polygon(rect.corners()), colour);
    }

    pub(crate) fn frame(&mut self, rect: Rect, pen: Pen) {
        self.stroke(Path::default().polygon(rect.corners()), pen);
    }

    pub(crate) fn dot(&mut self, at: Point, diameter: f64, colour: Colour) {
        self.stroke(Path::default().dot(at), Pen::new(colour, diameter));
    }
}

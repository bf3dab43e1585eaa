//! Colours that readers with any common colour blindness can tell apart.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Colour(pub [u8; 3]);

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [r, g, b] = self.0;
        write!(f, "#{r:02x}{g:02x}{b:02x}")
    }
}

impl Colour {
    pub(crate) const WHITE: Self = Self([255; 3]);

    pub(crate) fn is_dark(self) -> bool {
        let [r, g, b] = self.0.map(f64::from);
        0.3 * r + 0.59 * g + 0.11 * b < 125.0
    }
}

pub(crate) const INK: Colour = Colour([34; 3]);
pub(crate) const GREY: Colour = Colour([165; 3]);
pub(crate) const PALE: Colour = Colour([218; 3]);
pub(crate) const BLUE: Colour = Colour([0, 114, 178]);
pub(crate) const ORANGE: Colour = Colour([230, 159, 0]);
pub(crate) const RED: Colour = Colour([213, 94, 0]);

/// Okabe and Ito's colours, but for their yellow, which is lost on white.
pub(crate) const CATEGORIES: [Colour; 7] = [
    BLUE,
    ORANGE,
    Colour([0, 158, 115]),
    Colour([204, 121, 167]),
    Colour([86, 180, 233]),
    RED,
    INK,
];

/// The colours of a layer, by index. Index 0 is blank.
pub(crate) struct Palette {
    pub colours: Vec<Colour>,
    /// Whether the indices are steps of a quantity, and not categories.
    pub ordered: bool,
}

impl Palette {
    /// Steps of a colour scale: finer than the eye tells apart, and few enough to compress well.
    pub(crate) const STEPS: u8 = 64;
    /// The index of a categorical palette's background category, which the others cover.
    pub(crate) const REST: u8 = 1;

    fn ramp(gradient: colorous::Gradient, from: f64, to: f64) -> Self {
        let at = |step: u8| from + (to - from) * f64::from(step) / f64::from(Self::STEPS - 1);
        let steps =
            (0..Self::STEPS).map(|step| Colour(gradient.eval_continuous(at(step)).as_array()));
        Self { colours: [Colour::WHITE].into_iter().chain(steps).collect(), ordered: true }
    }

    /// For layers that cover their area.
    pub(crate) fn viridis() -> Self {
        Self::ramp(colorous::VIRIDIS, 0.0, 1.0)
    }

    /// Light to dark, for marks on white.
    pub(crate) fn heat() -> Self {
        Self::ramp(colorous::MAGMA, 0.88, 0.05)
    }

    /// Dark to light, for an image.
    pub(crate) fn glow() -> Self {
        Self::ramp(colorous::MAGMA, 0.0, 1.0)
    }

    /// `rest`, and then the categories from index 2.
    pub(crate) fn categories(rest: Colour, others: &[Colour]) -> Self {
        Self { colours: [&[Colour::WHITE, rest], others].concat(), ordered: false }
    }

    /// The index of the colour this far along a colour scale.
    pub(crate) fn step(fraction: f64) -> u8 {
        1 + ((fraction * f64::from(Self::STEPS)) as u8).min(Self::STEPS - 1)
    }
}

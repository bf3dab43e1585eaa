use std::fmt;

/// How a simulated gene's mean varies over the tissue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Pattern {
    /// It follows only the wells' depth.
    Noise,
    /// Three to eight round patches, each of about 1.5% of the wells.
    Foci,
    /// One round patch of 3 to 12% of the wells.
    Focus,
    /// A straight band of 8 to 25% of the wells.
    Layer,
    /// A steady rise across the tissue.
    Gradient,
    /// Smooth random waves.
    RandomField,
    /// One round patch of 10 to 30% of the wells is low.
    Void,
    /// Six patches of two to five wells, like glomeruli.
    SmallFoci,
    /// Nothing outside one piece of the tissue.
    OnePiece,
    /// One well expects as many counts as all the others together, and at least 40.
    OneWell,
}

impl Pattern {
    /// The patterns that span many wells and fit any tissue.
    pub const BROAD: [Self; 6] =
        [Self::Foci, Self::Focus, Self::Layer, Self::Gradient, Self::RandomField, Self::Void];
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Noise => "noise",
            Self::Foci => "foci",
            Self::Focus => "focus",
            Self::Layer => "layer",
            Self::Gradient => "gradient",
            Self::RandomField => "random_field",
            Self::Void => "void",
            Self::SmallFoci => "small_foci",
            Self::OnePiece => "one_piece",
            Self::OneWell => "one_well",
        })
    }
}

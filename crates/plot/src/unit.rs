use crate::text::number;

/// The unit of a localisation table's coordinates, for axes and scale bars.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LengthUnit {
    /// Nanometres.
    Nanometres,
    /// Whatever the input used. Figures say "input units".
    Unknown,
}

impl LengthUnit {
    /// An axis label for a length to this power, from -3 to 3.
    pub(crate) fn label(self, quantity: &str, power: i32) -> String {
        let unit = if self == Self::Nanometres { "nm" } else { "input units" };
        let raised = ["⁻³", "⁻²", "⁻¹", "⁰", "", "²", "³"][(power + 3) as usize];
        format!("{quantity} ({unit}{raised})")
    }

    pub(crate) fn length(self, length: f64) -> String {
        match self {
            Self::Nanometres if length >= 1000.0 => format!("{} µm", number(length / 1000.0)),
            Self::Nanometres => format!("{} nm", number(length)),
            Self::Unknown if length == 1.0 => "1 unit".into(),
            Self::Unknown => format!("{} units", number(length)),
        }
    }
}

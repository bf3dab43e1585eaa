use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A unit of length in a localisation table. It parses from `nm`, `um`, `mm`, `m` and `px`, and
/// from their usual other spellings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Nanometres, which every other unit is converted to.
    Nanometre,
    /// Micrometres.
    Micrometre,
    /// Millimetres.
    Millimetre,
    /// Metres.
    Metre,
    /// Camera pixels, which need a pixel size.
    Pixel,
}

impl Unit {
    /// Nanometres in one of this unit.
    pub(super) fn nanometres(self, pixel_size: Option<f64>) -> Option<f64> {
        match self {
            Self::Nanometre => Some(1.0),
            Self::Micrometre => Some(1e3),
            Self::Millimetre => Some(1e6),
            Self::Metre => Some(1e9),
            Self::Pixel => pixel_size,
        }
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase().replace("metre", "meter");
        // A plural `s` is dropped only from words: `ms` is not metres.
        let word = lower.strip_suffix('s').filter(|word| word.len() > 3).unwrap_or(&lower);
        match word {
            "nm" | "nanometer" => Ok(Self::Nanometre),
            "um" | "\u{b5}m" | "\u{3bc}m" | "micron" | "micrometer" => Ok(Self::Micrometre),
            "mm" | "millimeter" => Ok(Self::Millimetre),
            "m" | "meter" => Ok(Self::Metre),
            "px" | "pix" | "pixel" => Ok(Self::Pixel),
            _ => Err(Error::Setting {
                setting: "unit",
                value: text.to_owned(),
                allowed: "nm, um, mm, m or px",
            }),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nanometre => "nm",
            Self::Micrometre => "um",
            Self::Millimetre => "mm",
            Self::Metre => "m",
            Self::Pixel => "px",
        })
    }
}

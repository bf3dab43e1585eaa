//! What each exporter calls its columns, and the units that it writes them in.

use std::path::Path;

use quick_xml::events::Event;

use super::Unit;
use crate::error::{Error, Result};
use crate::names::{self, key};

/// What a column of a localisation table is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// The first coordinate.
    X,
    /// The second coordinate.
    Y,
    /// The third coordinate.
    Z,
    /// The lateral localisation precision.
    Uncertainty,
    /// The camera frame.
    Frame,
    /// The photon count.
    Photons,
    /// The colour channel.
    Channel,
    /// A flag that is 0 or false for a fit that the exporter rejected.
    Valid,
}

impl Role {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::X => "x",
            Self::Y => "y",
            Self::Z => "z",
            Self::Uncertainty => "uncertainty",
            Self::Frame => "frame",
            Self::Photons => "photons",
            Self::Channel => "channel",
            Self::Valid => "valid",
        }
    }

    /// The keys of the names that mean this role, best first; `*` is the axis.
    fn aliases(self, exporter: Exporter) -> Vec<String> {
        let aliases = match self {
            // N-STORM's `Xwc` is corrected for warp and drift, and `Xc` for drift alone.
            Self::X | Self::Y | Self::Z if exporter == Exporter::NStorm => "*wc *c *",
            Self::X | Self::Y | Self::Z => {
                "* position* *position *pos pos* *coord *coordinate loc* centroid* *centroid"
            }
            Self::Uncertainty => {
                "uncertaintyxy uncertainty locprec precision laterallocalizationaccuracy \
                 localizationprecision localisationprecision precisionxy"
            }
            Self::Frame => "frame firstframe imagenumber framenumber frameindex frameix",
            Self::Photons => "photons numberphotons phot photoncount nphotons intensityphoton",
            Self::Channel => "channelname channel channelindex fluo probe",
            Self::Valid => "valid isvalid vld",
        };
        aliases.split(' ').map(|alias| alias.replace('*', self.name())).collect()
    }
}

/// Precisions given for each axis, whose mean is the lateral precision.
const PRECISION_PAIRS: [[&str; 2]; 6] = [
    ["lpx", "lpy"],
    ["xprecision", "yprecision"],
    ["uncertaintyx", "uncertaintyy"],
    ["precisionx", "precisiony"],
    ["xuncertainty", "yuncertainty"],
    ["xsig", "ysig"],
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Exporter {
    Plain,
    ThunderStorm,
    Picasso,
    NStorm,
    Elyra,
    Oni,
    Smap,
    Minflux,
    RapidStorm,
    Decode,
    Vutara,
}

impl Exporter {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Plain => "localisation table",
            Self::ThunderStorm => "ThunderSTORM",
            Self::Picasso => "Picasso",
            Self::NStorm => "Nikon N-STORM",
            Self::Elyra => "Zeiss Elyra",
            Self::Oni => "ONI",
            Self::Smap => "SMAP",
            Self::Minflux => "MINFLUX",
            Self::RapidStorm => "rapidSTORM",
            Self::Decode => "DECODE",
            Self::Vutara => "Bruker Vutara",
        }
    }

    /// The unit of a length whose name gives none.
    pub(super) fn unit(self, role: Role) -> Option<Unit> {
        match self {
            Self::Picasso if role != Role::Z => Some(Unit::Pixel),
            Self::Picasso | Self::NStorm | Self::Minflux | Self::Vutara => Some(Unit::Nanometre),
            Self::Decode if role == Role::Z => Some(Unit::Nanometre),
            _ => None,
        }
    }
}

/// A column's name, split into its key and its unit.
struct Label {
    key: String,
    unit: Option<Unit>,
    /// The name without its unit, if it seems to have one that is not known.
    key_before_unknown_unit: Option<String>,
}

impl Label {
    /// A unit is all that is in the brackets, or the whole last word: `?m` is not `m`.
    fn new(name: &str) -> Self {
        const SEPARATORS: [char; 7] = [' ', '_', '.', '-', '/', ',', ':'];
        let words = name.trim_end_matches(|c: char| !c.is_alphanumeric());
        let bracketed = words.rsplit_once(['[', '(', '{']);
        // SMAP joins the unit to the name: `xnm`, `locprecnm`, `xpix`.
        let joined = ["nm", "pix"].into_iter().find_map(|unit| {
            let start = words.len().checked_sub(unit.len())?;
            words.split_at_checked(start).filter(|(_, end)| end.eq_ignore_ascii_case(unit))
        });
        let split = bracketed.or(words.rsplit_once(SEPARATORS)).or(joined);
        match split.and_then(|(rest, unit)| Some((rest, unit.parse().ok()?))) {
            Some((rest, unit)) => {
                Self { key: key(rest), unit: Some(unit), key_before_unknown_unit: None }
            }
            None => {
                let key_before_unknown_unit =
                    name.split_once(['[', '(', '{', '?']).map(|(rest, _)| key(rest));
                Self { key: key(name), unit: None, key_before_unknown_unit }
            }
        }
    }
}

pub(super) struct Header<'a> {
    names: &'a [String],
    labels: Vec<Label>,
    path: &'a Path,
}

impl<'a> Header<'a> {
    pub(super) fn new(names: &'a [String], path: &'a Path) -> Self {
        Self { names, labels: names.iter().map(|name| Label::new(name)).collect(), path }
    }

    /// Whether a row names both `x` and `y`.
    pub(super) fn recognises(names: &[String]) -> bool {
        let header = Header::new(names, Path::new(""));
        names.iter().any(|name| name.contains(['x', 'X']))
            && [Role::X, Role::Y].iter().all(|&role| !matches!(header.find(role), Ok(None)))
    }

    pub(super) fn exporter(&self) -> Exporter {
        let has = |keys: &[&str]| keys.iter().all(|k| self.labels.iter().any(|l| l.key == *k));
        let names = |name: &str| self.names.iter().any(|other| other.eq_ignore_ascii_case(name));
        match () {
            () if has(&["lpx", "lpy"]) => Exporter::Picasso,
            () if has(&["channelname", "xc", "yc"]) || has(&["xwc", "ywc"]) => Exporter::NStorm,
            () if has(&["firstframe", "positionx"]) => Exporter::Elyra,
            () if has(&["imagenumber", "positionx"]) => Exporter::RapidStorm,
            () if has(&["tid", "x", "y"]) && (has(&["t"]) || has(&["tim"])) => Exporter::Minflux,
            () if has(&["frameix", "phot", "x"]) => Exporter::Decode,
            () if has(&["probe", "photoncount", "x"]) => Exporter::Vutara,
            () if names("xnm") => Exporter::Smap,
            () if names("x (nm)") && has(&["channel", "frame"]) => Exporter::Oni,
            () if has(&["intensityphoton"]) || has(&["uncertaintyxy"]) => Exporter::ThunderStorm,
            () => Exporter::Plain,
        }
    }

    pub(super) fn unit(&self, column: usize) -> Option<Unit> {
        self.labels[column].unit
    }

    pub(super) fn has_unknown_unit(&self, column: usize) -> bool {
        self.labels[column].key_before_unknown_unit.is_some()
    }

    pub(super) fn find(&self, role: Role) -> Result<Option<usize>> {
        role.aliases(self.exporter())
            .iter()
            .find_map(|alias| self.find_key(alias).transpose())
            .transpose()
    }

    /// The column that the user named, with or without its unit.
    pub(super) fn find_named(&self, name: &str) -> Result<usize> {
        names::find(self.names, name, self.path)
            .or_else(|error| self.find_key(&key(name))?.filter(|_| !name.is_empty()).ok_or(error))
    }

    pub(super) fn precision_pair(&self) -> Result<Vec<usize>> {
        for [x, y] in PRECISION_PAIRS {
            if let (Some(x), Some(y)) = (self.find_key(x)?, self.find_key(y)?) {
                return Ok(vec![x, y]);
            }
        }
        Ok(Vec::new())
    }

    fn find_key(&self, key: &str) -> Result<Option<usize>> {
        let matches = |l: &Label| l.key == key || l.key_before_unknown_unit.as_deref() == Some(key);
        let mut found: Vec<_> =
            (0..self.labels.len()).filter(|&c| matches(&self.labels[c])).collect();
        // ONI and SMAP can give a length in both nanometres and pixels.
        let in_nanometres = |&column: &usize| self.unit(column) == Some(Unit::Nanometre);
        if found.iter().any(in_nanometres) {
            found.retain(in_nanometres);
        }
        names::only(&found, self.names, self.path)
    }
}

/// The column names in rapidSTORM's first line, if `line` is one.
pub(super) fn rapidstorm_names(line: &str, path: &Path) -> Result<Option<Vec<String>>> {
    let xml = line.trim_start_matches(['#', ' ']);
    if !xml.starts_with("<localizations") {
        return Ok(None);
    }
    let damaged = |error: quick_xml::Error| Error::invalid(path, format!("line 1: {error}"));
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut names = Vec::new();
    loop {
        let field = match reader.read_event().map_err(damaged)? {
            Event::Eof => return Ok(Some(names)),
            Event::Empty(tag) | Event::Start(tag) if tag.name().as_ref() == "field" => tag,
            _ => continue,
        };
        let attribute = |name: &str| {
            let found = field.try_get_attribute(name).map_err(|error| damaged(error.into()))?;
            Ok::<_, Error>(found.map(|a| a.value.into_owned()))
        };
        let identifier = attribute("identifier")?.unwrap_or_default();
        let unit = attribute("unit")?.unwrap_or_default();
        // Version 2 writes one index fewer than version 3.
        let identifier =
            identifier.replace("-0-0", "-0").replace("-1-0", "-1").replace("-2-0", "-2");
        names.push(match identifier.as_str() {
            "Position-0" => format!("Position X [{unit}]"),
            "Position-1" => format!("Position Y [{unit}]"),
            "Position-2" => format!("Position Z [{unit}]"),
            "Position-0-uncertainty" => format!("Uncertainty X [{unit}]"),
            "Position-1-uncertainty" => format!("Uncertainty Y [{unit}]"),
            "Fluorophore" | "Fluorophore-0" => "Channel".to_owned(),
            other => other.strip_suffix("-0").unwrap_or(other).to_owned(),
        });
    }
}

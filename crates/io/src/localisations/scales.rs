//! Finds the nanometres in one unit of each length.

use std::path::Path;

use super::header::{Exporter, Header, Role};
use super::options::LocalisationReader;
use super::picasso;
use super::unit::Unit;
use crate::Reading;
use crate::columns::ColumnSource;
use crate::error::{Error, Result, shown};

/// What the comments above a table say about its lengths.
#[derive(Debug, Default)]
struct Comments {
    unit: Option<Unit>,
    /// The unit of `x` and `y` alone.
    lateral_unit: Option<Unit>,
    /// In nanometres, for each axis that is given one.
    pixel_size: Vec<f64>,
}

impl Comments {
    /// DECODE writes `{"xy_unit": "px", "px_size": [127.0, 117.0]}`. Only the words count, so that it
    /// does not matter how a spreadsheet has quoted and split the line since.
    fn read(lines: &[String]) -> Self {
        let mut comments = Self::default();
        for line in lines {
            let words = line.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            let after = |name: &str| {
                words.iter().skip_while(|&&word| word != name).skip(1).copied().collect::<Vec<_>>()
            };
            if let [name, unit] = words[..]
                && ["unit", "units"].iter().any(|known| name.eq_ignore_ascii_case(known))
            {
                comments.unit = unit.parse().ok();
            }
            if let Some(unit) = after("xy_unit").first() {
                comments.lateral_unit = unit.parse().ok();
            }
            let sizes = after("px_size").into_iter().map_while(|word| word.parse().ok());
            comments.pixel_size.extend(sizes.filter(|size: &f64| size.is_normal()));
        }
        comments
    }
}

pub(super) struct Scales<'a> {
    options: &'a LocalisationReader,
    header: &'a Header<'a>,
    exporter: Exporter,
    comments: Comments,
    path: &'a Path,
    /// The unit of `x` by the file, and the one in use.
    x_stated: Option<Unit>,
    x_used: Option<Unit>,
    pixel_size: Option<f64>,
}

impl<'a> Scales<'a> {
    pub(super) fn new(
        options: &'a LocalisationReader,
        header: &'a Header<'a>,
        x: usize,
        table: &'a dyn ColumnSource,
        reading: &mut Reading,
    ) -> Result<Self> {
        let (exporter, path) = (header.exporter(), table.path());
        let comments = Comments::read(table.preamble());
        let is_picasso_file = exporter == Exporter::Picasso && !reading.files.is_empty();
        let mut pixel_size = options.pixel_size.or(comments.pixel_size.first().copied());
        if pixel_size.is_none() && is_picasso_file {
            pixel_size = picasso::pixel_size(path, reading)?.or_else(|| table.picasso_pixel_size());
        }
        let pixel_size = pixel_size.or(options.default_pixel_size);
        let mut scales = Self {
            options,
            header,
            exporter,
            comments,
            path,
            x_stated: None,
            x_used: None,
            pixel_size,
        };
        scales.x_stated = scales.stated(Role::X, x);
        scales.x_used =
            options.unit.or(scales.x_stated).or(options.pixel_size.map(|_| Unit::Pixel));
        reading.nanometres = scales.x_used.is_some();
        reading
            .choose("unit", scales.x_used.map_or("not stated".to_owned(), |unit| unit.to_string()));
        reading.scale = scales.x_used.and_then(|unit| unit.nanometres(pixel_size));
        reading.pixel_size = pixel_size;
        Ok(scales)
    }

    /// A length's unit by the file.
    pub(super) fn stated(&self, role: Role, column: usize) -> Option<Unit> {
        let Comments { unit, lateral_unit, pixel_size } = &self.comments;
        let commented = match role {
            Role::Z if pixel_size.len() < 3 => lateral_unit.map(|_| Unit::Nanometre),
            _ => *lateral_unit,
        };
        self.header.unit(column).or(commented).or(*unit).or(self.exporter.unit(role))
    }

    pub(super) fn of(
        &self,
        role: Role,
        column: usize,
        name: &str,
        reading: &mut Reading,
    ) -> Result<f64> {
        let own = self.options.z_unit.filter(|_| role == Role::Z);
        if self.header.has_unknown_unit(column) && self.options.unit.or(own).is_none() {
            let (advice, setting) = match role {
                Role::Z => ("state it", "z unit"),
                Role::Uncertainty if self.x_stated.is_some() => {
                    ("rename it, or ignore the uncertainty", "ignore")
                }
                _ => ("state it", "unit"),
            };
            let problem = format!("the unit of column {} is unknown; {advice}", shown(name));
            return Err(Error::needs(self.path, problem, setting));
        }
        let stated = self.stated(role, column).filter(|&unit| Some(unit) != self.x_stated);
        let unit = own.or(stated).or(self.x_used);
        let mut factor = 1.0;
        if role == Role::Z {
            own.or(stated).into_iter().for_each(|unit| reading.choose("z unit", unit));
            self.options.z_scale.into_iter().for_each(|scale| reading.choose("z scale", scale));
            factor = self.options.z_scale.unwrap_or(1.0);
        }
        let Some(unit) = unit else { return Ok(factor) };
        if self.x_used.is_none() && unit != Unit::Nanometre {
            let problem = format!("column {} has a unit, but x has none; state it", shown(name));
            return Err(Error::needs(self.path, problem, "unit"));
        }
        let axis = [Role::X, Role::Y, Role::Z].iter().position(|&axis| axis == role).unwrap_or(0);
        let of_axis = self.comments.pixel_size.get(axis).copied();
        let scale = unit
            .nanometres(self.options.pixel_size.or(of_axis).or(self.pixel_size))
            .ok_or_else(|| {
                let hint = match self.exporter {
                    Exporter::Picasso if !reading.files.is_empty() => {
                        ", or put Picasso's YAML file with `Pixelsize` beside it"
                    }
                    _ => "",
                };
                let name = shown(name);
                let problem =
                    format!("column {name} is in pixels; state the pixel size in nm{hint}");
                Error::needs(self.path, problem, "pixel size")
            })?;
        if unit == Unit::Pixel && (role == Role::X || !reading.choices.contains_key("pixel size")) {
            reading.choose("pixel size", format!("{scale} nm"));
        } else if unit == Unit::Pixel && role == Role::Y && Some(scale) != self.pixel_size {
            reading.choose("pixel size in y", format!("{scale} nm"));
        }
        Ok(scale * factor)
    }
}

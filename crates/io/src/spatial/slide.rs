//! The length of a unit of the coordinates, and the histology image that Space Ranger supplies.

use std::io::Cursor;
use std::path::Path;

use ndarray::Array3;
use persist_topo_core::{AnnotatedData, LatticeKind, SpatialData, TissueImage};

use super::folder::beside;
use super::options::SpatialReader;
use crate::Reading;
use crate::error::{At, Error, Result};
use crate::names::key;
use crate::source::{Source, read_metadata};
use crate::store::Store;

/// The distance between the centres of Visium's spots, in micrometres.
const VISIUM_PITCH: f64 = 100.0;
/// Space Ranger's largest image has 6,000 pixels a side.
const MAX_PIXELS: usize = 40_000_000;

/// Which of a section's histology images is read. If it has only the other, that one is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageSize {
    /// Neither.
    None,
    /// `lowres`, of about 600 pixels a side.
    #[default]
    Small,
    /// `hires`, of 2,000 pixels or more.
    Large,
}

impl ImageSize {
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::None => &[],
            Self::Small => &["lowres", "hires"],
            Self::Large => &["hires", "lowres"],
        }
    }
}

/// Adds the unit and the image. `path` is the file that gave the coordinates, unless `object` did.
/// The analysis needs neither, so a damaged image is only a warning.
pub(super) fn describe(
    options: &SpatialReader,
    path: &Path,
    object: Option<&dyn Store>,
    section: &mut AnnotatedData,
    reading: &mut Reading,
) -> Result<()> {
    let axes =
        ["x", "y"].map(|axis| reading.columns.get(axis).map_or(String::new(), |name| key(name)));
    let found = match axes.each_ref().map(String::as_str) {
        ["pxlcolinfullres", "pxlrowinfullres"] if reading.format != "AnnData" => {
            from_folder(options, path, section)
        }
        ["obsmspatial0", "obsmspatial1"] => match object {
            Some(object) => from_anndata(options, object, section, reading),
            #[cfg(feature = "hdf5")]
            None => crate::hdf5::Hdf5::open(path, &options.progress)
                .and_then(|file| from_anndata(options, &file, section, reading)),
            #[cfg(not(feature = "hdf5"))]
            None => Ok(()),
        },
        _ => Ok(()),
    };
    match found {
        Err(error) if error.is_cancelled() => return Err(error),
        Err(error) => reading.warnings.push(format!("the histology image is not used: {error}")),
        Ok(()) => {}
    }
    let is_in_micrometres = matches!(
        (reading.format, &*axes[0]),
        ("Xenium", "xcentroid") | ("MERSCOPE", "centerx") | (_, "xum")
    );
    let stated = section.micrometres_per_unit.filter(|unit| unit.is_normal() && *unit > 0.0);
    let implied = || is_in_micrometres.then_some(1.0).or_else(|| from_sites(&section.data));
    section.micrometres_per_unit = options.micrometres_per_unit.or(stated).or_else(implied);
    Ok(())
}

/// From the known pitch of Visium's spots or Visium HD's bins, if the coordinates are a true picture
/// of their sites.
fn from_sites(data: &SpatialData) -> Option<f64> {
    let sites = data.sites.as_ref()?;
    let steps = match sites.kind {
        LatticeKind::Hexagonal => [0.5, 0.75f64.sqrt()].map(|step| step * VISIUM_PITCH),
        LatticeKind::Square => {
            [data.well_names[0].strip_prefix("s_")?.split_once("um_")?.0.parse().ok()?; 2]
        }
    };
    // Each well is measured against the first and against the one farthest from that.
    let place =
        |well: usize| [0, 1].map(|axis| f64::from(sites.positions[well][axis]) * steps[axis]);
    let micrometres =
        |a: usize, b: usize| (place(a)[0] - place(b)[0]).hypot(place(a)[1] - place(b)[1]);
    let offset =
        |a: usize, b: usize, axis: usize| data.coordinates[[a, axis]] - data.coordinates[[b, axis]];
    let units = |a: usize, b: usize| offset(a, b, 0).hypot(offset(a, b, 1));
    let wells = 0..sites.positions.len();
    let far = wells.clone().max_by(|&a, &b| micrometres(0, a).total_cmp(&micrometres(0, b)))?;
    let (span, unit) = (micrometres(0, far), micrometres(0, far) / units(0, far));
    let fits = |well: usize| {
        [0, far]
            .iter()
            .all(|&end| (units(end, well) * unit - micrometres(end, well)).abs() < 0.02 * span)
    };
    (unit.is_normal() && wells.into_iter().all(fits)).then_some(unit)
}

fn from_folder(
    options: &SpatialReader,
    positions: &Path,
    section: &mut AnnotatedData,
) -> Result<()> {
    let Some(path) = beside(positions, "scalefactors_json.json")? else { return Ok(()) };
    let contents = |path: &Path| read_metadata(Source::open(path, None)?.bytes, path);
    let factors: serde_json::Value = serde_json::from_slice(&contents(&path)?)
        .map_err(|error| Error::invalid(&path, error.to_string()))?;
    section.micrometres_per_unit = factors["microns_per_pixel"].as_f64();
    for name in options.image.names() {
        let scale = factors[format!("tissue_{name}_scalef")].as_f64();
        if let Some((scale, path)) =
            scale.zip(beside(positions, &format!("tissue_{name}_image.png"))?)
        {
            let pixels = decode(&contents(&path)?)
                .map_err(|error| Error::invalid(&path, error.to_string()))?;
            section.image = Some(TissueImage::new(pixels, scale).at(&path)?);
            break;
        }
    }
    Ok(())
}

fn decode(bytes: &[u8]) -> Result<Array3<u8>, png::DecodingError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.output_buffer_size().filter(|&size| size <= 4 * MAX_PIXELS);
    let mut samples = vec![0; size.ok_or(png::DecodingError::LimitsExceeded)?];
    let frame = reader.next_frame(&mut samples)?;
    Ok(to_colours(
        [frame.height as usize, frame.width as usize, frame.color_type.samples()],
        |at| samples[at],
    ))
}

/// From rows × columns × channels, which are grey or colours, perhaps with an opacity.
fn to_colours([rows, columns, channels]: [usize; 3], sample: impl Fn(usize) -> u8) -> Array3<u8> {
    Array3::from_shape_fn((rows, columns, 3), |(row, column, colour)| {
        sample((row * columns + column) * channels + if channels < 3 { 0 } else { colour })
    })
}

/// From `uns/spatial`, which has an entry for each sample.
fn from_anndata(
    options: &SpatialReader,
    file: &dyn Store,
    section: &mut AnnotatedData,
    reading: &Reading,
) -> Result<()> {
    let path = file.path();
    let mut samples =
        if file.is_group("uns/spatial") { file.members("uns/spatial")? } else { Vec::new() };
    samples.retain(|sample| file.is_group(&format!("uns/spatial/{sample}/scalefactors")));
    if let Some(chosen) = reading.choices.get("sample") {
        samples.retain(|sample| sample == chosen);
    }
    let [sample] = &samples[..] else { return Ok(()) };
    let factor = |name: &str| {
        let name = format!("uns/spatial/{sample}/scalefactors/{name}");
        let shape = file.shape(&name).filter(|shape| shape.iter().all(|&length| length == 1))?;
        file.numbers(&name, &shape).ok()?.first().copied()
    };
    section.micrometres_per_unit = factor("microns_per_pixel");
    for name in options.image.names() {
        let (image, scale) = (
            format!("uns/spatial/{sample}/images/{name}"),
            factor(&format!("tissue_{name}_scalef")),
        );
        let Some((scale, stored)) = scale.zip(file.shape(&image)) else { continue };
        let shape = match stored[..] {
            [rows, columns] => [rows, columns, 1],
            [rows, columns, channels @ 1..=4] => [rows, columns, channels],
            _ => continue,
        };
        persist_topo_core::Error::check_limit(
            "pixels",
            shape[0].saturating_mul(shape[1]),
            MAX_PIXELS,
        )
        .at(path)?;
        let values = file.numbers(&image, &stored)?;
        // scanpy stores fractions, and others bytes or 16-bit numbers.
        let brightest = values.iter().copied().fold(1.0, f64::max);
        let white = if brightest > 1.0 { brightest.max(255.0) } else { 1.0 };
        let pixels = to_colours(shape, |at| (values[at] / white * 255.0).round() as u8);
        section.image = Some(TissueImage::new(pixels, scale).at(path)?);
        break;
    }
    Ok(())
}

//! The cells of Space Ranger 4: GeoJSON (RFC 7946) outlines, each read as its centroid.

use std::io::BufReader;

use serde::Deserialize;

use super::wells::Wells;
use crate::Reading;
use crate::columns::Texts;
use crate::error::{At, Error, Result};
use crate::source::Source;

type Point = [f64; 2];
/// The outer ring, then any holes.
type Polygon = Vec<Vec<Point>>;

#[derive(Deserialize)]
struct Collection {
    features: Vec<Cell>,
}

/// Converted as it is parsed, so that only one outline is in memory at a time.
#[derive(Deserialize)]
#[serde(from = "Feature")]
struct Cell {
    barcode: String,
    centroid: Option<Point>,
}

#[derive(Deserialize)]
struct Feature {
    properties: Properties,
    geometry: Option<Geometry>,
}

#[derive(Deserialize)]
struct Properties {
    cell_id: CellId,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`cell_id` is neither a number nor text")]
enum CellId {
    Number(f64),
    Text(String),
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "coordinates")]
enum Geometry {
    Point(Point),
    Polygon(Polygon),
    MultiPolygon(Vec<Polygon>),
}

impl From<Feature> for Cell {
    fn from(feature: Feature) -> Self {
        let barcode = |number: f64| format!("cellid_{number:09}-1");
        Self {
            barcode: match feature.properties.cell_id {
                CellId::Number(number) => barcode(number),
                CellId::Text(text) => text.parse().map_or(text, barcode),
            },
            centroid: feature.geometry.and_then(|geometry| match geometry {
                Geometry::Point(point) => Some(point),
                Geometry::Polygon(polygon) => centroid(&[polygon]),
                Geometry::MultiPolygon(polygons) => centroid(&polygons),
            }),
        }
    }
}

/// The centre of area by the shoelace formula, or the first vertex of an outline with no area.
fn centroid(polygons: &[Polygon]) -> Option<Point> {
    let origin = *polygons.iter().flatten().flatten().next()?;
    let mut total = [0.0; 3];
    for (place, ring) in polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
        let vertices = ring.iter().map(|[x, y]| [x - origin[0], y - origin[1]]);
        let mut sums = [0.0; 3];
        for (a, b) in vertices.clone().zip(vertices.cycle().skip(1)) {
            let cross = a[0] * b[1] - a[1] * b[0];
            sums =
                [sums[0] + cross * (a[0] + b[0]), sums[1] + cross * (a[1] + b[1]), sums[2] + cross];
        }
        // Rings may wind either way.
        let sign = sums[2].signum() * if place == 0 { 1.0 } else { -1.0 };
        total = [0, 1, 2].map(|part| total[part] + sign * sums[part]);
    }
    let offset = |axis: usize| if total[2] > 0.0 { total[axis] / (3.0 * total[2]) } else { 0.0 };
    Some([0, 1].map(|axis| origin[axis] + offset(axis)))
        .filter(|centre| centre.iter().all(|c| c.is_finite()))
}

pub(super) fn read(source: Source, reading: &mut Reading) -> Result<Wells> {
    let path = source.path;
    let collection: Collection =
        match serde_json::from_reader(BufReader::with_capacity(1 << 16, source.bytes)) {
            Ok(collection) => collection,
            Err(error) if error.is_io() || error.is_eof() => {
                return Err(std::io::Error::from(error)).at(&path);
            }
            Err(error) => {
                return Err(Error::invalid(
                    &path,
                    format!("these are not cell outlines in GeoJSON: {error}"),
                ));
            }
        };
    let (mut names, mut coordinates) = (Texts::default(), [Vec::new(), Vec::new()]);
    for Cell { barcode, centroid } in collection.features {
        if let Some([x, y]) = centroid {
            names.push(&barcode);
            coordinates[0].push(x);
            coordinates[1].push(y);
        }
    }
    reading.choose("coordinates", "centroids of the outlines");
    Ok(Wells { path, names: Some(names), coordinates, ..Wells::default() })
}

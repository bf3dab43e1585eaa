//! The picks that Picasso Render saves as YAML. Positions are in camera pixels, and so is a size
//! whose key does not end in `(nm)`.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser};

use super::shapes::{Polygon, ellipse, rectangle, rings};
use crate::error::shown;

/// The scalars under each top-level key, in order, however they are nested.
fn scalars(yaml: &str) -> Result<HashMap<String, Vec<String>>, String> {
    let (mut entries, mut anchors) = (HashMap::new(), HashMap::new());
    let (mut key, mut values) = (None, Vec::<String>::new());
    // Each open list or mapping's anchor, and the place of its first scalar.
    let mut open = Vec::new();
    for event in Parser::new_from_str(yaml) {
        match event.map_err(|error| format!("this is not YAML: {error}"))?.0 {
            Event::Scalar(text, ..) if open.len() == 1 && key.is_none() => {
                key = Some(text.into_owned());
                continue;
            }
            Event::Scalar(text, ..) => values.push(text.into_owned()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, values.len()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                // A closed polygon ends with an alias of its first vertex. No more than a point may
                // be repeated, so that a small file cannot grow large.
                if let Some((anchor @ 1.., start)) = open.pop()
                    && let Some([x, y]) = values.get(start..)
                    && x.len() + y.len() < 100
                {
                    anchors.insert(anchor, [x.clone(), y.clone()]);
                }
            }
            Event::Alias(anchor) => {
                values.extend_from_slice(anchors.get(&anchor).ok_or("an alias is not of a point")?);
            }
            _ => continue,
        }
        if open.len() == 1 {
            entries.insert(key.take().unwrap_or_default(), std::mem::take(&mut values));
        }
    }
    Ok(entries)
}

/// Each pick's outline in nanometres.
pub(super) fn outlines(yaml: &str, pixel_size: f64) -> Result<Vec<Polygon>, String> {
    let entries = scalars(yaml)?;
    let lengths = |key: &str, scale: f64| -> Result<Vec<f64>, String> {
        let values = entries
            .get(key)
            .ok_or(format!("these are not Picasso's picks: there is no `{key}`"))?;
        let length = |text: &String| {
            text.parse()
                .map(|value: f64| value * scale)
                .map_err(|_| format!("{} in `{key}` is not a number", shown(text)))
        };
        values.iter().map(length).collect()
    };
    let points = |key: &str, per_pick: usize| match lengths(key, pixel_size)? {
        values if values.len() % (2 * per_pick) == 0 => Ok(values.as_chunks::<2>().0.to_vec()),
        _ => Err(format!("a pick in `{key}` lacks a coordinate")),
    };
    let half = |key: &str| match lengths(&format!("{key} (nm)"), 1.0)
        .or_else(|_| lengths(key, pixel_size))?[..]
    {
        [size] if size > 0.0 => Ok(size / 2.0),
        _ => Err(format!("`{key}` is not a length")),
    };
    let around_centres = |shape: fn([f64; 2], [f64; 2]) -> Polygon, half: f64| {
        let centres = points("Centers", 1)?.into_iter();
        Ok(centres.map(|[x, y]| shape([x - half, y - half], [x + half, y + half])).collect())
    };
    match entries.get("Shape").and_then(|shape| shape.first()).map_or("Circle", String::as_str) {
        "Circle" => around_centres(ellipse, half("Diameter")?),
        "Square" => around_centres(rectangle, half("Side Length")?),
        "Box" => {
            Ok(points("Corners", 2)?.as_chunks().0.iter().map(|&[a, b]| rectangle(a, b)).collect())
        }
        "Rectangle" => {
            let half = half("Width")?;
            let along_axis = |&[a, b]: &[[f64; 2]; 2]| {
                let (sin, cos) = (b[1] - a[1]).atan2(b[0] - a[0]).sin_cos();
                [(a, half), (b, half), (b, -half), (a, -half)]
                    .map(|([x, y], side)| [x + side * sin, y - side * cos])
                    .to_vec()
            };
            Ok(points("Center-Axis-Points", 2)?.as_chunks().0.iter().map(along_axis).collect())
        }
        "Polygon" => Ok(rings(&points("Vertices", 1)?)),
        other => Err(format!("picks of the shape {} are not read", shown(other))),
    }
}

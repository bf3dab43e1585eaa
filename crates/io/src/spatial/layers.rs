//! Chooses among the matrices of an AnnData object.

use crate::Reading;
use crate::entries::are_whole;
use crate::error::{Error, Result, shown};
use crate::names::key;
use crate::store::Store;

/// A matrix's name, and its place in the file.
type Layer = (String, String);

/// The matrix to read, and the names of the others. Without `wanted` it is `X`, unless that does
/// not hold counts and another matrix does.
pub(super) fn choose(
    file: &dyn Store,
    wanted: Option<&str>,
    reading: &mut Reading,
) -> Result<(Layer, Vec<String>)> {
    let mut others = layers(file)?;
    let name = wanted.unwrap_or("X");
    let mut place = others.iter().position(|(own, path)| own == name || path == name);
    if wanted.is_none()
        && let Some(counts) = counts_elsewhere(file, &others, place)?
    {
        reading.choose("reason for the layer", "X does not hold counts");
        place = Some(counts);
    }
    let chosen = place.map(|at| others.remove(at));
    let others = others.into_iter().map(|(name, _)| name).collect();
    match chosen {
        Some(chosen) => Ok((chosen, others)),
        None => {
            Err(Error::choose(file.path(), format!("there is no {}", shown(name)), "layer", others))
        }
    }
}

/// The place of the counts that `X` was made from, if it is not counts itself. Whole numbers alone
/// do not show that: `unspliced` holds some too. So the name must say so, or the zeros must be `X`'s.
fn counts_elsewhere(file: &dyn Store, layers: &[Layer], x: Option<usize>) -> Result<Option<usize>> {
    let are_counts = |values: &[f64]| {
        are_whole(values) && !values.iter().any(|&v| v < 0.0) && values.iter().any(|&v| v > 0.0)
    };
    if layers.len() == usize::from(x.is_some()) {
        return Ok(None);
    }
    let x_values = x.map(|_| file.first_values("X")).transpose()?;
    if x_values
        .as_ref()
        .is_some_and(|(_, values)| are_whole(values) && !values.iter().any(|&v| v < 0.0))
    {
        return Ok(None);
    }
    let mut found = Vec::new();
    for (place, (name, path)) in layers.iter().enumerate().filter(|&(place, _)| Some(place) != x) {
        let Ok((stored, values)) = file.first_values(path) else { continue };
        let has_zeros_of_x = x_values.as_ref().is_some_and(|(x_stored, x_values)| {
            *x_stored == stored
                && x_values.iter().zip(&values).all(|(&a, &b)| (a == 0.0) == (b == 0.0))
        });
        let key = key(name);
        let rank = match key.trim_end_matches('s') {
            "count" | "rawcount" | "countsraw" | "umi" | "umicount" => 0,
            _ if path == "raw/X" => 3,
            _ if key.contains("count") || key.contains("raw") => 1,
            _ if has_zeros_of_x => 2,
            _ => continue,
        };
        found.extend(are_counts(&values).then_some((rank, place)));
    }
    found.sort_unstable();
    match found[..] {
        [(best, _), (next, _), ..] if best == next => {
            let names = layers.iter().map(|(name, _)| name.clone()).collect();
            Err(Error::choose(
                file.path(),
                "`X` does not hold counts, and several other matrices do",
                "layer",
                names,
            ))
        }
        _ => Ok(found.first().map(|&(_, place)| place)),
    }
}

fn layers(file: &dyn Store) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    for (name, path) in [("X", "X"), ("raw", "raw/X")] {
        if file.is_group(path) || file.shape(path).is_some_and(|shape| shape.len() == 2) {
            layers.push((name.to_owned(), path.to_owned()));
        }
    }
    for name in if file.is_group("layers") { file.members("layers")? } else { Vec::new() } {
        let path = format!("layers/{name}");
        let is_taken = layers.iter().any(|(other, _)| *other == name);
        layers.push((if is_taken { path.clone() } else { name }, path));
    }
    Ok(layers)
}

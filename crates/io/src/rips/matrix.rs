//! Square and sparse distance matrices, from the columns of a table.

use std::path::Path;

use persist_topo_core::{Error as CoreError, RipsInput};
use persist_topo_kernels::consecutive;

use crate::error::{At, Error, Result};

pub(super) const MAX_MATRIX_POINTS: usize = 50_000;
const MAX_SPARSE_POINTS: usize = 100_000_000;

/// Checks that the columns are a square, symmetric matrix with zeros on its diagonal.
fn check_symmetric(columns: &[Vec<f64>]) -> Result<(), String> {
    let (rows, points) = (columns[0].len(), columns.len());
    if rows != points {
        return Err(format!("a distance matrix is square, but this is {rows} by {points}"));
    }
    // Distances computed from dot products differ from their mirror images in the last digits.
    let largest = columns.iter().flatten().filter(|d| d.is_finite()).fold(0.0, |a, &d| d.max(a));
    let differ = |a: f64, b: f64| a != b && (a - b).abs() > 1e-6 * largest;
    for (i, column) in columns.iter().enumerate() {
        if differ(column[i], 0.0) {
            return Err(format!("row {} has {} on the diagonal, not 0", i + 1, column[i]));
        }
        if let Some(j) = (i + 1..points).find(|&j| differ(column[j], columns[j][i])) {
            let (below, above, i, j) = (column[j], columns[j][i], i + 1, j + 1);
            return Err(format!(
                "the matrix is not symmetric: row {j}, column {i} is {below}, but row {i}, column \
                 {j} is {above}"
            ));
        }
    }
    Ok(())
}

/// Whether the columns are square, and 0 on the diagonal and on its lower or its upper side.
fn is_blank(columns: &[Vec<f64>], is_lower: bool) -> bool {
    let points = columns.len();
    let entry = |i: usize, j: usize| if is_lower { columns[i][j] } else { columns[j][i] };
    columns[0].len() == points && (0..points).all(|i| (i..points).all(|j| entry(i, j) == 0.0))
}

/// Whether [`full`] would take these columns.
pub(super) fn is_distance_matrix(columns: &[Vec<f64>]) -> bool {
    columns.first().is_some_and(|first| first.len() == columns.len())
        && columns.iter().flatten().all(|&entry| entry >= 0.0)
        && (is_blank(columns, true) || is_blank(columns, false) || check_symmetric(columns).is_ok())
}

pub(super) fn full(columns: &[Vec<f64>], path: &Path) -> Result<RipsInput> {
    let points = columns.len();
    // A matrix filled on one side only is still clear.
    let only_above = is_blank(columns, true);
    if !only_above && !is_blank(columns, false) {
        check_symmetric(columns).map_err(|problem| Error::invalid(path, problem))?;
    }
    let entry = |i: usize, j: usize| if only_above { columns[j][i] } else { columns[i][j] };
    let distances = (0..points).flat_map(|i| (i + 1..points).map(move |j| entry(i, j))).collect();
    Ok(RipsInput::Condensed { points, distances })
}

/// A pair may be listed in both directions. A point paired with itself only says that it exists.
pub(super) fn sparse(columns: &[Vec<f64>], path: &Path) -> Result<RipsInput> {
    let [from, to, lengths] = columns else {
        let problem = format!("sparse distances have 3 columns, not {}", columns.len());
        return Err(Error::invalid(path, problem));
    };
    let pairs = from.iter().zip(to).map(|(&i, &j)| (i.min(j) as usize, i.max(j) as usize));
    let mut edges: Vec<_> = pairs.zip(lengths).map(|((i, j), &length)| (i, j, length)).collect();
    let points = edges.iter().map(|&(_, j, _)| j + 1).max().unwrap_or(0);
    CoreError::check_limit("points", points, MAX_SPARSE_POINTS).at(path)?;
    if let Some((i, _, length)) = edges.iter().find(|&&(i, j, length)| i == j && length != 0.0) {
        return Err(Error::invalid(path, format!("point {i} is {length} from itself, not 0")));
    }
    edges.retain(|&(i, j, _)| i != j);
    edges.sort_by_key(|&(i, j, _)| (i, j));
    edges.dedup();
    if let Some([(i, j, a), (.., b)]) = consecutive(&edges).find(|[a, b]| (a.0, a.1) == (b.0, b.1))
    {
        let problem = format!("points {i} and {j} have two distances, {a} and {b}");
        return Err(Error::invalid(path, problem));
    }
    edges.retain(|&(.., length)| length.is_finite());
    Ok(RipsInput::Sparse { points, edges })
}

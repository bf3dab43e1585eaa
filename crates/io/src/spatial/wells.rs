//! What is known about the wells, from a positions file, a wide table's own columns or `obs`.

use std::path::{Path, PathBuf};

use persist_topo_core::Categories;

use super::annotations::Annotations;
use super::vocabulary::{self, WELL_NAMES};
use crate::Reading;
use crate::columns::{ColumnSource, Texts};
use crate::error::{Error, Result, shown};
use crate::names::{is_unnamed, key};

#[derive(Debug, Default)]
pub(super) struct Wells {
    pub(super) path: PathBuf,
    /// The names to join the matrix by. Without them, the wells are the matrix's own.
    pub(super) names: Option<Texts>,
    pub(super) coordinates: [Vec<f64>; 2],
    /// Columns and rows.
    pub(super) sites: Option<[Vec<f64>; 2]>,
    /// Whether the sites are square even if they form a checkerboard.
    pub(super) is_square: bool,
    pub(super) in_tissue: Option<Vec<bool>>,
    pub(super) samples: Option<Categories>,
    pub(super) annotations: Annotations,
}

impl Wells {
    pub(super) fn sample_names(self) -> Vec<String> {
        self.samples.map_or(Vec::new(), |samples| samples.names)
    }

    /// These rows, of wells that have no names.
    pub(super) fn select(self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row]).collect()
        }
        let pair = |axes: [Vec<f64>; 2]| axes.map(|axis| pick(&axis, rows));
        Self {
            coordinates: pair(self.coordinates),
            sites: self.sites.map(pair),
            in_tissue: self.in_tissue.map(|flags| pick(&flags, rows)),
            samples: self.samples.map(|all| Categories { codes: pick(&all.codes, rows), ..all }),
            annotations: self.annotations.select(rows),
            ..self
        }
    }

    /// Takes the coordinates from names such as `16.92x9.015`.
    pub(super) fn located_by_names(
        names: &Texts,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Self> {
        let mut wells = Self { path: path.to_owned(), ..Self::default() };
        for name in names.iter() {
            let [x, y] = vocabulary::coordinates_in(name).ok_or_else(|| {
                let problem = format!("the well {} is not named like `16.92x9.015`", shown(name));
                Error::invalid(path, problem)
            })?;
            wells.coordinates[0].push(x);
            wells.coordinates[1].push(y);
        }
        reading.choose("coordinates", "from the wells' names");
        Ok(wells)
    }
}

/// The columns that may name the rows, best first.
pub(super) fn name_columns(table: &dyn ColumnSource) -> Vec<usize> {
    let rank = |(column, name): (usize, &String)| {
        let key = key(name);
        let rank = match WELL_NAMES.iter().position(|&known| known == key) {
            Some(rank) => rank,
            None if is_unnamed(name) => WELL_NAMES.len(),
            None if table.is_text(column) => WELL_NAMES.len() + 1,
            None => return None,
        };
        Some((rank, column))
    };
    let mut ranked: Vec<_> = table.names().iter().enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, column)| column).collect()
}

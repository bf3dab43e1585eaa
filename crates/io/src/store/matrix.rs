//! Reads dense and compressed sparse matrices chunk by chunk, in parallel.

use std::ops::Range;

use persist_topo_core::{Error as CoreError, Progress, SparseMatrix};
use rayon::prelude::*;

use super::{Store, Tiles};
use crate::columns::Rule;
use crate::entries::Entries;
use crate::error::{At, Result};

/// About as many values as one task reads.
const VALUES_PER_TASK: usize = 1 << 16;
const MAX_DENSE_CELLS: usize = 100_000_000_000;

impl Tiles<'_> {
    fn chunk_len(&self, axis: usize) -> usize {
        self.chunks.get(axis).map_or(1, |&len| len.max(1))
    }
}

/// Splits `0..len` into ranges of whole chunks, each at least `min_len` long.
fn ranges(len: usize, chunk: usize, min_len: usize) -> Vec<Range<usize>> {
    let step = min_len.max(1).next_multiple_of(chunk);
    (0..len).step_by(step).map(|start| start..len.min(start + step)).collect()
}

/// Keeps the order, so that the error is the same at any thread count.
fn in_parallel<T: Sync>(
    tasks: &[T],
    progress: &Progress,
    read: impl Fn(&T) -> Result<Entries> + Sync + Send,
) -> Result<Vec<Entries>> {
    let tracker = progress.start(tasks.len());
    let read = |task| {
        tracker.advance(1)?;
        read(task)
    };
    tasks.par_iter().with_max_len(1).map(read).collect::<Vec<_>>().into_iter().collect()
}

impl dyn Store + '_ {
    /// How many values a dense or sparse matrix stores, and the first of them.
    pub(crate) fn first_values(&self, matrix: &str) -> Result<(usize, Vec<f64>)> {
        let name = if self.is_group(matrix) { format!("{matrix}/data") } else { matrix.to_owned() };
        let shape = self.shape(&name).unwrap_or_default();
        let dataset = self.tiles(&name, &shape)?;
        let mut budget = VALUES_PER_TASK;
        let mut first: Vec<_> = shape
            .iter()
            .rev()
            .map(|&len| {
                let len = len.min(budget);
                budget /= len.max(1);
                0..len
            })
            .collect();
        first.reverse();
        let stored = shape.iter().product();
        Ok((stored, if stored == 0 { Vec::new() } else { (dataset.read)(&first)? }))
    }

    /// Checks that a stated shape is two sizes within the limit.
    pub(crate) fn matrix_shape(&self, name: &str, stated: &[f64]) -> Result<[usize; 2]> {
        let &[rows, columns] = stated else {
            return Err(self.error(name, &"it is not a matrix"));
        };
        let largest = rows.max(columns) as usize;
        CoreError::check_limit("rows or columns", largest, SparseMatrix::LIMIT).at(self.path())?;
        Ok([rows as usize, columns as usize])
    }

    /// The `indptr`, `indices` and `data` in a group, with `outer` runs of indices below `inner`.
    pub(crate) fn compressed(
        &self,
        group: &str,
        outer: usize,
        inner: usize,
        progress: &Progress,
    ) -> Result<Vec<Entries>> {
        let [indptr, indices, data] = ["indptr", "indices", "data"].map(|n| format!("{group}/{n}"));
        let starts = self.numbers(&indptr, &[outer + 1])?;
        let stored = starts[outer] as usize;
        CoreError::check_limit("stored values", stored, Entries::LIMIT).at(self.path())?;
        if starts[0] != 0.0 || !starts.is_sorted() || !starts.iter().all(|&s| Rule::Index.allows(s))
        {
            return Err(self.error(&indptr, &"it does not rise from 0"));
        }
        let (index_set, value_set) =
            (self.tiles(&indices, &[stored])?, self.tiles(&data, &[stored])?);
        let chunks =
            ranges(stored, index_set.chunk_len(0).max(value_set.chunk_len(0)), VALUES_PER_TASK);
        in_parallel(&chunks, progress, |range| {
            let found = (index_set.read)(std::slice::from_ref(range))?;
            if let Some(index) = found.iter().find(|index| !(0.0..inner as f64).contains(index)) {
                return Err(
                    self.error(&indices, &format!("the index {index} is not below {inner}"))
                );
            }
            let first = starts.partition_point(|&start| start as usize <= range.start) - 1;
            let runs = (first..outer).take_while(|&run| (starts[run] as usize) < range.end);
            let end = |run: usize| range.end.min(starts[run + 1] as usize) - range.start;
            Ok(Entries {
                runs: runs.map(|run| (run as u32, end(run) as u32)).collect(),
                inner: found.iter().map(|&index| index as u32).collect(),
                values: (value_set.read)(std::slice::from_ref(range))?,
            })
        })
    }

    /// The values of a dense matrix that are not 0, with the row as the outer index.
    pub(crate) fn dense(
        &self,
        name: &str,
        [rows, columns]: [usize; 2],
        progress: &Progress,
    ) -> Result<Vec<Entries>> {
        let cells = rows.saturating_mul(columns);
        CoreError::check_limit("cells in a dense matrix", cells, MAX_DENSE_CELLS).at(self.path())?;
        let dataset = self.tiles(name, &[rows, columns])?;
        let across = ranges(columns, dataset.chunk_len(1), VALUES_PER_TASK / dataset.chunk_len(0));
        let down = ranges(rows, dataset.chunk_len(0), VALUES_PER_TASK / columns.max(1));
        let tiles =
            down.iter().flat_map(|rows| across.iter().map(|part| [rows.clone(), part.clone()]));
        in_parallel(&tiles.collect::<Vec<_>>(), progress, |tile @ [rows, columns]| {
            let mut entries = Entries::default();
            for (row, values) in rows.clone().zip((dataset.read)(tile)?.chunks(columns.len())) {
                let stored = columns.clone().zip(values).filter(|&(_, &value)| value != 0.0);
                stored.for_each(|(column, &value)| entries.push(column, value));
                entries.end_run(row);
            }
            entries.shrink_to_fit();
            Ok(entries)
        })
    }
}

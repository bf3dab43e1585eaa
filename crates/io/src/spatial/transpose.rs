//! Sorts a file's entries by feature: a counting sort in which each task owns a range of features.

use std::ops::Range;
use std::path::Path;

use persist_topo_core::SparseMatrix;
use rayon::prelude::*;

use crate::entries::Entries;
use crate::error::{At, Result};
use crate::memory::check_memory;

const LEFT_OUT: u32 = u32::MAX;
/// Each task looks at every index, so more of them would gain little.
const MAX_TASKS: usize = 8;
const MIN_TASK_ENTRIES: usize = 1 << 15;

/// For each of `len` items, its place among `kept`.
fn numbering(len: usize, kept: &[usize]) -> Vec<u32> {
    let mut numbers = vec![LEFT_OUT; len];
    kept.iter().zip(0..).for_each(|(&item, number)| numbers[item] = number);
    numbers
}

struct Selection {
    by_well: bool,
    wells: Vec<u32>,
    features: Vec<u32>,
}

impl Selection {
    /// Visits the kept entries of some features, giving each feature's place in that range.
    #[inline]
    fn visit(
        &self,
        chunks: &[Entries],
        range: Range<usize>,
        mut visit: impl FnMut(usize, u32, f64),
    ) {
        let place = |feature: usize| {
            let place = (self.features[feature] as usize).wrapping_sub(range.start);
            (place < range.len()).then_some(place)
        };
        for (outer, inner, values) in chunks.iter().flat_map(Entries::runs) {
            let entries = inner.iter().map(|&index| index as usize).zip(values);
            if self.by_well && self.wells[outer] != LEFT_OUT {
                let well = self.wells[outer];
                for (feature, &value) in entries {
                    place(feature).into_iter().for_each(|place| visit(place, well, value));
                }
            } else if let Some(place) = (!self.by_well).then(|| place(outer)).flatten() {
                for (well, &value) in entries.filter(|&(well, _)| self.wells[well] != LEFT_OUT) {
                    visit(place, self.wells[well], value);
                }
            }
        }
    }
}

/// The matrix of the kept wells and features, out of `shape`. Entries stay in file order within
/// a feature, so the result is the same for any number of tasks.
pub(super) fn to_matrix(
    chunks: Vec<Entries>,
    by_well: bool,
    shape: [usize; 2],
    [wells, features]: [&[usize]; 2],
    path: &Path,
) -> Result<SparseMatrix> {
    let selection = Selection {
        by_well,
        wells: numbering(shape[0], wells),
        features: numbering(shape[1], features),
    };
    let stored: usize = chunks.iter().map(|chunk| chunk.values.len()).sum();
    let tasks = match stored / MIN_TASK_ENTRIES {
        0 | 1 => 1,
        tasks => tasks.min(MAX_TASKS).min(rayon::current_num_threads()),
    };
    let count = |chunks: &[Entries]| {
        let mut counts = vec![0_usize; features.len()];
        selection.visit(chunks, 0..features.len(), |feature, _, _| counts[feature] += 1);
        counts
    };
    let counts: Vec<_> =
        chunks.par_chunks(chunks.len().div_ceil(tasks).max(1)).map(count).collect();
    let mut starts = vec![0; features.len() + 1];
    for feature in 0..features.len() {
        starts[feature + 1] = starts[feature] + counts.iter().map(|c| c[feature]).sum::<usize>();
    }

    let total = starts[features.len()];
    check_memory(path, total * Entries::BYTES_EACH)?;
    let (mut indices, mut values) = (vec![0; total], vec![0.0; total]);
    let (mut rest, mut first) = ((&mut indices[..], &mut values[..]), 0);
    let mut partitions = Vec::new();
    for task in 1..=tasks {
        let end = starts.partition_point(|&start| start < total * task / tasks);
        let len = starts[end] - starts[first];
        let ((indices, more_indices), (values, more_values)) =
            (rest.0.split_at_mut(len), rest.1.split_at_mut(len));
        partitions.push((first..end, indices, values));
        (rest, first) = ((more_indices, more_values), end);
    }
    partitions.into_par_iter().for_each(|(range, indices, values)| {
        let offset = starts[range.start];
        let mut next: Vec<_> = starts[range.clone()].iter().map(|start| start - offset).collect();
        selection.visit(&chunks, range, |feature, well, value| {
            let at = next[feature];
            (indices[at], values[at], next[feature]) = (well, value, at + 1);
        });
    });
    drop(chunks);
    SparseMatrix::from_compressed(wells.len(), starts, indices, values).at(path)
}

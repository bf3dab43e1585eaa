//! Drawing all genes within the memory that there is.

use persist_topo_core::{Error, Progress, SparseMatrix};
use persist_topo_kernels::memory::has_room;
use persist_topo_kernels::stream;
use rayon::prelude::*;

use super::painter::{Gene, Painter};

/// A well's share of the lattice, the coordinates and the names; and a gene's of the names.
const BYTES_PER_WELL: usize = 250;
const BYTES_PER_GENE: usize = 150;
const BYTES_PER_ENTRY: usize = size_of::<u32>() + size_of::<f64>();
/// The most that a gene holds for each well while it is drawn.
const SCRATCH_PER_WELL: usize = 48;
/// Genes are drawn about this many values at a time, and then copied into the matrix.
const BATCH_VALUES: usize = 1 << 21;

pub(super) struct Plan<'a> {
    genes: &'a [Gene],
    wells: usize,
    seed: u64,
    /// Room for the counts that are not 0, so that the matrix never has to grow.
    capacity: usize,
}

impl<'a> Plan<'a> {
    /// Refuses a tissue that the system has no room for.
    pub(super) fn new(genes: &'a [Gene], wells: usize, seed: u64) -> Result<Self, Error> {
        let of_gene =
            |(gene, at): (&Gene, u64)| gene.expected_entries(wells, &mut stream(seed, at));
        let expected: f64 = genes.iter().zip(0..).map(of_gene).sum();
        // The count's variance is below its mean.
        let capacity = (expected + 6.0 * expected.sqrt()) as usize;
        let plan = Self { genes, wells, seed, capacity };
        let fixed = wells * BYTES_PER_WELL + genes.len() * BYTES_PER_GENE;
        let scratch = plan.min_batch() * wells * SCRATCH_PER_WELL;
        let what = format_args!("a tissue of {wells} wells and {} genes", genes.len());
        let matrix = capacity.saturating_mul(BYTES_PER_ENTRY);
        Error::check_memory(what, matrix.saturating_add(fixed + scratch))?;
        Ok(plan)
    }

    fn min_batch(&self) -> usize {
        (BATCH_VALUES / self.wells.max(1)).min(self.genes.len()).max(1)
    }

    pub(super) fn draw(
        &self,
        painter: &Painter,
        progress: &Progress,
    ) -> Result<SparseMatrix, Error> {
        // A gene for every thread, if there is room for so many.
        let fits = |batch: &usize| {
            has_room(self.capacity * BYTES_PER_ENTRY + 2 * batch * self.wells * SCRATCH_PER_WELL)
        };
        let larger = (self.min_batch() + 1..=rayon::current_num_threads()).rev().find(fits);
        let batch = larger.unwrap_or(self.min_batch());
        let (mut wells, mut values) =
            (Vec::with_capacity(self.capacity), Vec::with_capacity(self.capacity));
        let (mut starts, tracker) = (vec![0], progress.start(self.genes.len()));
        for first in (0..self.genes.len()).step_by(batch) {
            let draw = |at: usize| {
                let counts = painter.counts(&self.genes[at], &mut stream(self.seed, at as u64));
                tracker.advance(1).map(|()| counts)
            };
            let genes = (first..self.genes.len().min(first + batch)).into_par_iter();
            for counts in genes.map(draw).collect::<Result<Vec<_>, _>>()? {
                wells.extend(counts.iter().map(|&(well, _)| well as u32));
                values.extend(counts.iter().map(|&(_, count)| count));
                starts.push(wells.len());
            }
        }
        SparseMatrix::from_compressed(self.wells, starts, wells, values)
    }
}

//! The graph that joins points within a fixed distance, searched rather than stored.

mod kernel;
mod passes;
mod walk;

use persist_topo_core::Cancelled;
use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_kernels::power_of_two_scale;

pub(crate) use self::kernel::KERNEL_CUTOFF;
use self::kernel::KernelSum;
use self::passes::{Contacts, Count, Earliest, NearestKept, Span};
use self::walk::walk;
use crate::Error;
use crate::basins::{Ascent, Contact, Links, ranked};
use crate::order::Heights;
use crate::points::Points;
use crate::stage::Stage;

/// A radius graph of any supported dimension. Arrays are indexed by slot.
pub(crate) trait RadiusGraph: Links + Send {
    /// Each slot's row in the input.
    fn rows(&self) -> &[u32];

    /// The same, with everything else freed.
    fn into_rows(self: Box<Self>) -> Vec<u32>;

    /// The number of points in range of each point, itself included.
    fn counts(&self, stage: &Stage) -> Result<Vec<u32>, Cancelled>;

    /// The sums of a Gaussian kernel that the radius cuts off at [`KERNEL_CUTOFF`] bandwidths.
    fn kernel_sums(&self, stage: &Stage) -> Result<Vec<f64>, Cancelled>;

    /// The slots by falling density, then by coordinates, then by row.
    fn order(&self, density: &Heights) -> Vec<u32>;
}

pub(crate) fn radius_graph(points: &Points, radius: f64) -> Result<Box<dyn RadiusGraph>, Error> {
    // Only the radius needs a square that neither overflows nor underflows.
    let scale = if (1e-100..1e100).contains(&radius) { 1.0 } else { power_of_two_scale(radius, 0) };
    if scale > 1.0 && (points.magnitude() * scale).is_infinite() {
        return Err(Error::Range { what: "the ratio of the coordinates to the radius" });
    }
    match points.dims() {
        1 | 2 => Ok(Box::new(Balls::<2>::new(points, radius, scale))),
        3 => Ok(Box::new(Balls::<3>::new(points, radius, scale))),
        found => Err(Error::Dimensions { method: "a radius search", allowed: "1 to 3", found }),
    }
}

struct Balls<const D: usize> {
    tree: KdTree<D>,
    radius2: f64,
}

impl<const D: usize> Balls<D> {
    fn new(points: &Points, radius: f64, scale: f64) -> Self {
        let tree = KdTree::new(points.len(), |row| {
            let at = points.row(row);
            std::array::from_fn(|axis| at.get(axis).map_or(0.0, |v| v * scale))
        });
        Self { tree, radius2: (radius * scale) * (radius * scale) }
    }
}

impl<const D: usize> RadiusGraph for Balls<D> {
    fn rows(&self) -> &[u32] {
        &self.tree.rows
    }

    fn into_rows(self: Box<Self>) -> Vec<u32> {
        self.tree.rows
    }

    fn counts(&self, stage: &Stage) -> Result<Vec<u32>, Cancelled> {
        Ok(walk(&self.tree, self.radius2, &Count, stage)?.0)
    }

    fn kernel_sums(&self, stage: &Stage) -> Result<Vec<f64>, Cancelled> {
        Ok(walk(&self.tree, self.radius2, &KernelSum::new(&self.tree, self.radius2), stage)?.0)
    }

    fn order(&self, density: &Heights) -> Vec<u32> {
        let key = |slot: usize| (self.tree.points[slot], self.tree.rows[slot]);
        let tie_break = |a, b| key(a).partial_cmp(&key(b)).expect("coordinates are finite");
        density.order(|slot| self.tree.points[slot][0], tie_break)
    }
}

impl<const D: usize> Links for Balls<D> {
    fn uphill(&self, rank: &[u32], ascent: Ascent, stage: &Stage) -> Result<Vec<u32>, Cancelled> {
        let ranks = Span::of_nodes(&self.tree, rank);
        let earliest = self.tree.summarise(u64::MAX, |slot| ranked(rank, slot), u64::min);
        Ok(walk(&self.tree, self.radius2, &Earliest { rank, ranks, earliest, ascent }, stage)?.0)
    }

    fn contacts(
        &self,
        rank: &[u32],
        peak: &[u32],
        stage: &Stage,
    ) -> Result<Vec<Vec<Contact>>, Cancelled> {
        let (ranks, peaks) = (Span::of_nodes(&self.tree, rank), Span::of_nodes(&self.tree, peak));
        let (_, found) =
            walk(&self.tree, self.radius2, &Contacts { rank, ranks, peak, peaks }, stage)?;
        Ok(found.into_iter().map(|task| task.contacts).collect())
    }

    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.tree.within(&self.tree.points[slot], self.radius2, visit);
    }

    fn nearest_kept(&self, kept: &[bool], stage: &Stage) -> Result<Vec<u32>, Cancelled> {
        let either = |a: [bool; 2], b: [bool; 2]| [a[0] | b[0], a[1] | b[1]];
        let holds = self.tree.summarise([false; 2], |slot| [!kept[slot], kept[slot]], either);
        Ok(walk(
            &self.tree,
            self.radius2,
            &NearestKept { kept, holds, rows: &self.tree.rows },
            stage,
        )?
        .0)
    }
}

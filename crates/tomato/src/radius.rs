//! The graph that joins points within a fixed distance, searched rather than stored.

mod passes;
mod walk;

use self::passes::{Contacts, Count, Earliest, KernelSum, NearestKept, Span};
use self::walk::walk;
use crate::Error;
use crate::basins::{Contact, Links};
use crate::order::{by_falling_density, invert};
use crate::points::{Points, power_of_two_scale};
use crate::tree::{Tree, distance2};

/// A radius graph of any supported dimension. Arrays are indexed by slot.
pub(crate) trait RadiusGraph: Links + Send {
    fn row(&self, slot: usize) -> usize;

    /// Each input row's slot.
    fn slots(&self) -> &[u32];

    /// The number of points in range of each point, itself included.
    fn counts(&self) -> Vec<f64>;

    /// The sums of a Gaussian kernel whose value at the radius is `exp(-exponent)`.
    fn kernel_sums(&self, exponent: f64) -> Vec<f64>;

    /// The slots by falling density, then by coordinates, then by row.
    fn order(&self, density: &[f64]) -> Vec<u32>;
}

pub(crate) fn radius_graph(points: &Points, radius: f64) -> Result<Box<dyn RadiusGraph>, Error> {
    persist_topo_core::Error::check_positive("the radius", radius)?;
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
    tree: Tree<D>,
    slots: Vec<u32>,
    radius2: f64,
}

impl<const D: usize> Balls<D> {
    fn new(points: &Points, radius: f64, scale: f64) -> Self {
        let tree = Tree::new(points.len(), |row| {
            let at = points.row(row);
            std::array::from_fn(|axis| at.get(axis).map_or(0.0, |v| v * scale))
        });
        let slots = invert(points.len(), |slot| tree.items[slot].row);
        Self { tree, slots, radius2: (radius * scale) * (radius * scale) }
    }

    fn search(&self, node: usize, at: &[f64; D], visit: &mut dyn FnMut(usize, f64)) {
        if self.tree.nodes[node].bounds.distance2(at) > self.radius2 {
            return;
        }
        if let Some(children) = self.tree.children(node) {
            return children.into_iter().for_each(|child| self.search(child, at, visit));
        }
        for slot in self.tree.nodes[node].slots() {
            let distance2 = distance2(at, &self.tree.items[slot].at);
            if distance2 <= self.radius2 {
                visit(slot, distance2);
            }
        }
    }
}

impl<const D: usize> RadiusGraph for Balls<D> {
    fn row(&self, slot: usize) -> usize {
        self.tree.items[slot].row as usize
    }

    fn slots(&self) -> &[u32] {
        &self.slots
    }

    fn counts(&self) -> Vec<f64> {
        walk(&self.tree, self.radius2, &Count).0
    }

    fn kernel_sums(&self, exponent: f64) -> Vec<f64> {
        walk(&self.tree, self.radius2, &KernelSum { decay: exponent / self.radius2 }).0
    }

    fn order(&self, density: &[f64]) -> Vec<u32> {
        let items = &self.tree.items;
        let key = |slot: usize| (items[slot].at, items[slot].row);
        let tie_break = |a, b| key(a).partial_cmp(&key(b)).expect("coordinates are finite");
        by_falling_density(density, |slot| items[slot].at[0], tie_break)
    }
}

impl<const D: usize> Links for Balls<D> {
    fn earliest(&self, rank: &[u32]) -> Vec<u32> {
        let pass = Earliest { rank, ranks: Span::of_nodes(&self.tree, rank) };
        walk(&self.tree, self.radius2, &pass).0
    }

    fn contacts(&self, rank: &[u32], basin: &[u32]) -> Vec<Contact> {
        let (ranks, basins) = (Span::of_nodes(&self.tree, rank), Span::of_nodes(&self.tree, basin));
        let (_, found) = walk(&self.tree, self.radius2, &Contacts { rank, ranks, basin, basins });
        found.into_iter().map(|task| task.contacts).collect::<Vec<_>>().concat()
    }

    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.search(0, &self.tree.items[slot].at, visit);
    }

    fn nearest_kept(&self, kept: &[bool]) -> Vec<u32> {
        let either = |a: [bool; 2], b: [bool; 2]| [a[0] | b[0], a[1] | b[1]];
        let holds = self.tree.summarise([false; 2], |slot| [!kept[slot], kept[slot]], either);
        walk(&self.tree, self.radius2, &NearestKept { kept, holds }).0
    }
}

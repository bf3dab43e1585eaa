//! The tables that smoothing keeps for a lattice, whatever the feature or the mass.

use std::sync::OnceLock;

use persist_topo_core::LatticeKind;

use super::average::Averages;
use super::grid::Grid;
use super::ranks::Ranks;
use super::rings::Rings;
use super::tiles::Tiles;
use super::tree::Tree;
use crate::site::Site;

pub(crate) struct Plan {
    pub(super) tiles: Tiles,
    pub(super) averages: Averages,
    /// None on thin or scattered tissue.
    pub(super) grid: Option<Grid>,
    // Only some features need these.
    tree: OnceLock<Tree>,
    rings: OnceLock<Rings>,
    ranks: OnceLock<Option<Ranks>>,
    sums: OnceLock<Vec<i64>>,
}

impl Plan {
    pub(super) fn new(kind: LatticeKind, sites: &[Site]) -> Self {
        let tiles = Tiles::new(kind, sites);
        let (grid, averages) = (Grid::new(&tiles), Averages::new(kind, sites.len()));
        let (tree, rings, ranks, sums) = Default::default();
        Self { tiles, averages, grid, tree, rings, ranks, sums }
    }

    pub(super) fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| Tree::new(&self.tiles))
    }

    /// `grid` is this plan's own.
    pub(super) fn rings(&self, grid: &Grid) -> &Rings {
        self.rings.get_or_init(|| Rings::new(&self.tiles, grid))
    }

    pub(super) fn build_ranks(&self) {
        if self.ranks.get().is_none() {
            // Built outside the lock: its parallel loop may run a task that comes back here.
            let _ = self.ranks.set(Ranks::new(&self.tiles, self.tree().diameter));
        }
    }

    /// None unless they were built and the lattice is small enough.
    pub(super) fn ranks(&self) -> Option<&Ranks> {
        self.ranks.get()?.as_ref()
    }

    /// The sum of the squared distances of the k nearest sites, for each k.
    pub(super) fn sums(&self) -> &[i64] {
        self.sums.get_or_init(|| self.averages.sums())
    }
}

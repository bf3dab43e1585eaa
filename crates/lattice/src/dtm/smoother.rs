//! The choice of a search for each feature.

use fearless_simd::{Level, dispatch};
use persist_topo_core::FeatureColumn;

use super::descent::Descent;
use super::expressing_sum::{self, Surroundings};
use super::grid::Grid;
use super::leaf::{LeafScratch, Leaves};
use super::ranks::Ranks;
use super::rings::{RingCount, Rings};
use super::rows::RowSearch;
use super::tiles::LANES;
use super::valleys::ValleyFinder;
use super::weights::Weights;
use super::{Dtm, Field, ShellRule, Shells, average};
use crate::Error;

/// The descent beats the row search on a feature in fewer than one well in this many, when ranks
/// and when rings count the others.
const RANKED_SPARSITY: usize = 19;
const RINGED_SPARSITY: usize = 32;
/// A descent through all the wells takes about as long as this many selections.
const FEW_OUTLIERS: u32 = 24;

/// Computes a [`Dtm`] for one feature at a time, in scratch space that it keeps.
pub struct Smoother<'a> {
    dtm: Dtm<'a>,
    weights: Weights,
    shells: Shells,
    rows: Option<RowSearch<'a>>,
    descent: Descent,
    leaves: LeafScratch,
    ring_sums: Vec<[u16; LANES]>,
    /// The tiles that the chosen search has left.
    unreached: Vec<bool>,
    levels: Vec<f64>,
    valleys: ValleyFinder,
}

#[derive(Clone, Copy)]
enum Search<'a> {
    Ranked(&'a Ranks),
    Ringed(&'a Grid),
    Rows(&'a Grid),
    AllWells,
}

impl<'a> Smoother<'a> {
    pub(super) fn new(dtm: Dtm<'a>) -> Self {
        let slots = dtm.plan.tiles.slots();
        Self {
            dtm,
            weights: Weights::new(dtm.rule != ShellRule::Shared),
            shells: Shells { inside: vec![0; slots], through: vec![0; slots] },
            rows: None,
            descent: Descent::default(),
            leaves: LeafScratch::default(),
            ring_sums: Vec::new(),
            unreached: vec![false; slots / LANES],
            // Empty slots stay infinite, and so does one more tile that stands for any missing one.
            levels: vec![f64::INFINITY; slots + LANES],
            valleys: ValleyFinder::default(),
        }
    }

    /// Smooths a feature, given by the wells in which it is not 0, in any order and each once.
    pub fn smooth(&mut self, feature: &FeatureColumn) -> Result<Field<'_>, Error> {
        let Dtm { plan, mass, rule } = self.dtm;
        self.weights.set(&plan.tiles, feature, mass)?;
        let search = self.choose();
        self.find_shells(search);

        let Self { weights, shells, levels, .. } = self;
        let averages = if rule == ShellRule::ExpressingSum {
            let surroundings = match (search, &self.rows) {
                (Search::Ranked(ranks), _) => Surroundings::Ranked(ranks),
                (Search::Rows(_), Some(rows)) => Surroundings::OnGrid(rows, &self.unreached),
                _ => Surroundings::Listed,
            };
            expressing_sum::run(plan, weights, surroundings, shells, levels);
            None
        } else {
            dispatch!(Level::new(), simd => average::write_k(simd, &plan.tiles, weights, shells, levels));
            Some(&plan.averages)
        };
        Ok(Field { tiles: &plan.tiles, levels, averages, valleys: &mut self.valleys })
    }

    fn choose(&self) -> Search<'a> {
        let Dtm { plan, rule, .. } = self.dtm;
        let sparsity = plan.tiles.occupied.len() / self.weights.slots.len();
        match (plan.ranks.get().and_then(Option::as_ref), &plan.grid) {
            (Some(ranks), grid) if grid.is_none() || sparsity >= RANKED_SPARSITY => {
                Search::Ranked(ranks)
            }
            // That rule walks the grid again, and needs the feature on it.
            (_, Some(grid)) if sparsity >= RINGED_SPARSITY && rule != ShellRule::ExpressingSum => {
                Search::Ringed(grid)
            }
            (_, Some(grid)) => Search::Rows(grid),
            (_, None) => Search::AllWells,
        }
    }

    fn find_shells(&mut self, search: Search<'a>) {
        let (plan, with_shell) = (self.dtm.plan, !self.weights.heaviest_first);
        let tiles = &plan.tiles;
        if matches!(search, Search::Ranked(_) | Search::Ringed(_)) {
            self.descent.load(tiles, plan.tree(), self.weights.iter());
            self.descend(search);
        }
        let Self { weights, shells, leaves, unreached, ring_sums, .. } = self;
        match search {
            Search::Ranked(ranks) => {
                return dispatch!(Level::new(), simd => ranks.count(simd, &leaves.reaches, with_shell, shells));
            }
            Search::Ringed(grid) => {
                let rings = plan.rings.get_or_init(|| Rings::new(tiles, grid));
                let mut count = RingCount { tiles, grid, rings, with_shell, sums: ring_sums };
                dispatch!(Level::new(), simd => count.run(simd, plan.tree(), &leaves.reaches, shells, unreached));
            }
            Search::Rows(grid) => {
                let rows = self.rows.get_or_insert_with(|| RowSearch::new(grid));
                dispatch!(Level::new(), simd => rows.run(simd, tiles, weights, shells, unreached));
            }
            Search::AllWells => unreached.fill(true),
        }
        self.find_unreached();
    }

    fn find_unreached(&mut self) {
        let Self { dtm: Dtm { plan, .. }, weights, shells, unreached, .. } = self;
        let (tiles, selection) = (&plan.tiles, &mut self.leaves.selection);
        let left = || (0..unreached.len()).filter(|&tile| unreached[tile]);
        match left().map(|tile| tiles.filled[tile].count_ones()).sum() {
            0 => {}
            1..=FEW_OUTLIERS => {
                let wells = weights.of_all_wells(tiles);
                selection.wells.clear();
                selection.wells.extend(wells.map(|(slot, word)| (tiles.site(slot as u32), word)));
                left().for_each(|tile| selection.settle(tiles, weights, tile, 0, shells));
            }
            _ => {
                self.descent.load(tiles, plan.tree(), weights.of_all_wells(tiles));
                self.descend(Search::AllWells);
            }
        }
    }

    fn descend(&mut self, search: Search<'_>) {
        let Self { dtm: Dtm { plan, .. }, weights, shells, descent, leaves, unreached, .. } = self;
        let ranks = if let Search::Ranked(ranks) = search { Some(ranks) } else { None };
        let wanted = matches!(search, Search::AllWells).then_some(&unreached[..]);
        let leaves = &mut Leaves::new(&plan.tiles, weights, shells, leaves, ranks);
        dispatch!(Level::new(), simd => descent.run(simd, plan.tree(), wanted, leaves));
    }
}

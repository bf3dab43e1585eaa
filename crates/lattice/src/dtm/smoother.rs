//! The choice of a search for each feature.

use std::fmt;

use fearless_simd::dispatch;
use persist_topo_core::FeatureColumn;
use persist_topo_kernels::simd;

use super::average;
use super::descent::Descent;
use super::expressing_sum::{self, Surroundings};
use super::field::Field;
use super::grid::Grid;
use super::leaf::{LeafScratch, Leaves};
use super::plan::Plan;
use super::ranks::Ranks;
use super::rings::RingCount;
use super::rows::RowSearch;
use super::rule::ShellRule;
use super::shells::Shells;
use super::tally::Tally;
use super::tiles::LANES;
use super::valleys::ValleyFinder;
use super::weights::Weights;
use crate::Error;

/// The descent beats the row search on a feature in fewer than one well in this many, when ranks
/// and when rings count the others.
const RANKED_SPARSITY: usize = 19;
const RINGED_SPARSITY: usize = 32;
/// A descent through all the wells takes about as long as this many selections.
const MAX_SELECTIONS: u32 = 24;

/// Computes a [`Dtm`](crate::Dtm) for one feature at a time, in scratch space that it keeps.
pub struct Smoother<'a> {
    plan: &'a Plan,
    mass: f64,
    rule: ShellRule,
    /// How the last feature was smoothed.
    pub(super) route: Option<(Method, Fallback)>,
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

/// A [`Search`] without its tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Method {
    Ranked,
    Ringed,
    Rows,
    AllWells,
}

/// What found the shells that the search left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fallback {
    None,
    Selection,
    Descent,
}

impl<'a> Smoother<'a> {
    pub(super) fn new(plan: &'a Plan, mass: f64, rule: ShellRule) -> Self {
        let slots = plan.tiles.slots();
        Self {
            plan,
            mass,
            rule,
            route: None,
            weights: Weights::new(plan.tiles.occupied.len(), rule != ShellRule::Shared),
            shells: Shells::new(slots),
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
    ///
    /// # Errors
    /// If a well is out of range, a value is negative or not finite, or all values are 0.
    pub fn smooth(&mut self, feature: &FeatureColumn) -> Result<Field<'_>, Error> {
        let Self { plan, mass, rule, .. } = *self;
        self.weights.set(&plan.tiles, feature, mass)?;
        let search = self.choose();
        self.route = Some(self.find_shells(search));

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
            dispatch!(simd::level(), simd => average::write_k(simd, &plan.tiles, weights, shells, levels));
            Some(&plan.averages)
        };
        Ok(Field { tiles: &plan.tiles, levels, averages, valleys: &mut self.valleys })
    }

    fn choose(&self) -> Search<'a> {
        let Self { plan, rule, .. } = *self;
        let sparsity = plan.tiles.occupied.len() / self.weights.slots.len();
        match (plan.ranks(), &plan.grid) {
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

    fn find_shells(&mut self, search: Search<'a>) -> (Method, Fallback) {
        let (plan, with_shell) = (self.plan, !self.weights.heaviest_first);
        let tiles = &plan.tiles;
        if matches!(search, Search::Ranked(_) | Search::Ringed(_)) {
            self.descent.load(tiles, plan.tree(), self.weights.iter());
            self.descend(search);
        }
        let Self { weights, shells, leaves, unreached, ring_sums, .. } = self;
        let method = match search {
            Search::Ranked(ranks) => {
                dispatch!(simd::level(), simd => ranks.count(simd, &leaves.radii, with_shell, shells));
                return (Method::Ranked, Fallback::None);
            }
            Search::Ringed(grid) => {
                let rings = plan.rings(grid);
                let mut count = RingCount { tiles, grid, rings, with_shell, sums: ring_sums };
                dispatch!(simd::level(), simd => count.run(simd, plan.tree(), &leaves.radii, shells, unreached));
                Method::Ringed
            }
            Search::Rows(grid) => {
                let rows = self.rows.get_or_insert_with(|| RowSearch::new(grid));
                dispatch!(simd::level(), simd => rows.run(simd, tiles, weights, shells, unreached));
                Method::Rows
            }
            Search::AllWells => {
                unreached.fill(true);
                Method::AllWells
            }
        };
        (method, self.find_unreached())
    }

    fn find_unreached(&mut self) -> Fallback {
        let Self { plan, weights, shells, unreached, .. } = self;
        let (tiles, selection) = (&plan.tiles, &mut self.leaves.selection);
        let left = || (0..unreached.len()).filter(|&tile| unreached[tile]);
        match left().map(|tile| tiles.filled[tile].count_ones()).sum() {
            0 => Fallback::None,
            1..=MAX_SELECTIONS => {
                let wells = weights.of_all_wells(tiles);
                selection.wells.clear();
                selection.wells.extend(wells.map(|(slot, tally)| (tiles.site(slot as u32), tally)));
                left().for_each(|tile| {
                    selection.solve_tile(tiles, weights, tile, Tally::ZERO, shells)
                });
                Fallback::Selection
            }
            _ => {
                self.descent.load(tiles, plan.tree(), weights.of_all_wells(tiles));
                self.descend(Search::AllWells);
                Fallback::Descent
            }
        }
    }

    fn descend(&mut self, search: Search<'_>) {
        let Self { plan, weights, shells, descent, leaves, unreached, .. } = self;
        let ranks = if let Search::Ranked(ranks) = search { Some(ranks) } else { None };
        let wanted = matches!(search, Search::AllWells).then_some(&unreached[..]);
        let leaves = &mut Leaves::new(&plan.tiles, weights, shells, leaves, ranks);
        dispatch!(simd::level(), simd => descent.run(simd, plan.tree(), wanted, leaves));
    }
}

impl fmt::Debug for Smoother<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Smoother")
            .field("mass", &self.mass)
            .field("rule", &self.rule)
            .field("route", &self.route)
            .finish_non_exhaustive()
    }
}

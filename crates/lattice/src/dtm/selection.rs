//! One well's boundary shell by a weighted selection, at any distance.

use super::shells::Shells;
use super::tally::Tally;
use super::tiles::Tiles;
use super::weights::Weights;
use crate::site::{Geometry, Site};

#[derive(Default)]
pub(super) struct Selection {
    /// The sites and tallies to choose among.
    pub(super) wells: Vec<(Site, Tally)>,
    /// Their squared distances and tallies.
    by_distance: Vec<(i64, Tally)>,
    shell: Vec<Tally>,
}

impl Selection {
    /// Stores the shells of a tile's wells. `inside` is the tally of unlisted wells within all of them.
    pub(super) fn solve_tile(
        &mut self,
        tiles: &Tiles,
        weights: &Weights,
        tile: usize,
        inside: Tally,
        shells: &mut Shells,
    ) {
        let [stored_inside, stored_through] = shells.of_tile(tile);
        for lane in tiles.filled_lanes(tile) {
            let centre = tiles.corners[tile] + tiles.step_to(lane);
            let measure = |&(site, tally)| (tiles.kind.squared_distance(centre, site), tally);
            self.by_distance.clear();
            self.by_distance.extend(self.wells.iter().map(measure));
            let squared = weighted_quantile(&mut self.by_distance, weights.threshold - inside);
            let nearer = self
                .by_distance
                .iter()
                .map(|well| if well.0 < squared { well.1 } else { Tally::ZERO });
            let nearer = inside + nearer.sum::<Tally>();
            let shell = self.by_distance.iter().filter(|well| well.0 == squared).map(|well| well.1);
            stored_inside[lane] = nearer;
            stored_through[lane] = if weights.heaviest_first {
                weights.take_heaviest(nearer, shell, &mut self.shell)
            } else {
                nearer + shell.sum::<Tally>()
            };
        }
    }
}

/// The squared distance at which the tallies reach `target`.
fn weighted_quantile(mut wells: &mut [(i64, Tally)], mut target: Tally) -> i64 {
    while wells.len() > 1 {
        let half = wells.len() / 2;
        wells.select_nth_unstable_by_key(half, |well| well.0);
        let (near, far) = wells.split_at_mut(half);
        let tally = near.iter().map(|well| well.1).sum::<Tally>();
        (wells, target) = if tally >= target { (near, target) } else { (far, target - tally) };
    }
    wells[0].0
}

//! One well's tipping shell by a weighted selection, at any distance.

use super::Shells;
use super::tiles::Tiles;
use super::weights::Weights;
use crate::site::{Geometry, Site};

#[derive(Default)]
pub(super) struct Selection {
    /// The sites and words to choose among.
    pub(super) wells: Vec<(Site, i64)>,
    /// Their squared distances and words.
    seen: Vec<(i64, i64)>,
    shell: Vec<i64>,
}

impl Selection {
    /// Stores the shells of a tile's wells. `inside` is the word of unlisted wells within all of them.
    pub(super) fn settle(
        &mut self,
        tiles: &Tiles,
        weights: &Weights,
        tile: usize,
        inside: i64,
        shells: &mut Shells,
    ) {
        let [stored_inside, stored_through] = shells.of_tile(tile);
        for lane in tiles.filled_lanes(tile) {
            let centre = tiles.corners[tile] + tiles.step_to(lane);
            let see = |&(site, word)| (tiles.kind.squared_distance(centre, site), word);
            self.seen.clear();
            self.seen.extend(self.wells.iter().map(see));
            let squared = tipping(&mut self.seen, weights.threshold - inside);
            let nearer = self.seen.iter().map(|seen| if seen.0 < squared { seen.1 } else { 0 });
            let nearer = inside + nearer.sum::<i64>();
            let shell = self.seen.iter().filter(|seen| seen.0 == squared).map(|seen| seen.1);
            stored_inside[lane] = nearer;
            stored_through[lane] = if weights.heaviest_first {
                weights.take_heaviest(nearer, shell, &mut self.shell)
            } else {
                nearer + shell.sum::<i64>()
            };
        }
    }
}

/// The squared distance at which the words reach `need`.
fn tipping(mut open: &mut [(i64, i64)], mut need: i64) -> i64 {
    while open.len() > 1 {
        let half = open.len() / 2;
        open.select_nth_unstable_by_key(half, |seen| seen.0);
        let (near, far) = open.split_at_mut(half);
        let word = near.iter().map(|seen| seen.1).sum::<i64>();
        (open, need) = if word >= need { (near, need) } else { (far, need - word) };
    }
    open[0].0
}

//! The values of [`ShellRule::ExpressingSum`](super::ShellRule), which depend on every well of a ball.

use super::grid::{FIRST_ORBIT, Grid};
use super::plan::Plan;
use super::ranks::Ranks;
use super::rows::RowSearch;
use super::shells::Shells;
use super::tally::Tally;
use super::tiles::{LANES, Tiles, transposed};
use super::weights::Weights;
use super::window::Window;
use crate::site::Geometry;

/// How the wells around a site are enumerated.
#[derive(Clone, Copy)]
pub(super) enum Surroundings<'a> {
    /// The expressing ones, by their ranks.
    Ranked(&'a Ranks),
    /// Orbit by orbit, where the row search holds the feature and has reached the tile.
    OnGrid(&'a RowSearch<'a>, &'a [bool]),
    /// By sorting all.
    Listed,
}

pub(super) fn run(
    plan: &Plan,
    weights: &Weights,
    surroundings: Surroundings<'_>,
    shells: &Shells,
    levels: &mut [f64],
) {
    let (tiles, mut all, mut by_distance) = (&plan.tiles, None, Vec::new());
    let sums = plan.sums();
    // The expressing wells' ranks from the sites of one tile.
    let (mut ranked, mut ranked_tile, mut kept) = (Vec::new(), None, Vec::new());
    for slot in tiles.occupied.iter().map(|&slot| slot as usize) {
        let [inside, k] =
            [shells.inside[slot], shells.through[slot]].map(|ball| weights.packing.count(ball));
        let mut sum = Sum { sums, total: 0 };
        sum.add(inside, k - inside);
        match surroundings {
            Surroundings::Ranked(ranks) => {
                let (tile, lane) = (slot / LANES, transposed(slot % LANES));
                if ranked_tile.replace(tile) != Some(tile) {
                    ranked.clear();
                    ranked.extend(
                        weights.iter().map(|(at, _)| ranks.nearer(tile, tiles.well_in[at])),
                    );
                }
                sum.add_ranked(ranked.iter().map(|ranks| ranks[lane]), inside, &mut kept);
            }
            Surroundings::OnGrid(rows, unreached) if !unreached[slot / LANES] => {
                let window =
                    rows.grid.layout.window(&rows.tallies, rows.grid.cell_of[slot] as usize);
                sum.add_orbits(rows.grid, window, tiles.kind.degree(), inside);
            }
            _ => {
                let all =
                    all.get_or_insert_with(|| weights.of_all_wells(tiles).collect::<Vec<_>>());
                sum.add_nearest(tiles, slot, all, inside, &mut by_distance);
            }
        }
        levels[slot] = sum.total as f64;
    }
}

struct Sum<'a> {
    /// The sum of the squared distances of the nearest k sites, for each k.
    sums: &'a [i64],
    total: i64,
}

impl Sum<'_> {
    /// A shell's expressing wells take its first positions.
    fn add(&mut self, nearer: i64, expressing: i64) {
        self.total += self.sums[(nearer + expressing) as usize] - self.sums[nearer as usize];
    }

    /// Adds the expressing wells that rank among the first `inside`.
    fn add_ranked(
        &mut self,
        ranks: impl ExactSizeIterator<Item = u16>,
        inside: i64,
        kept: &mut Vec<u16>,
    ) {
        kept.resize(ranks.len(), 0);
        let mut count = 0;
        for rank in ranks {
            kept[count] = rank;
            count += usize::from(i64::from(rank) < inside);
        }
        kept[..count].sort_unstable();
        for tied in kept[..count].chunk_by(|a, b| a == b) {
            self.add(tied[0].into(), tied.len() as i64);
        }
    }

    /// Adds the shells of the first `inside` wells around the centre of `window`.
    fn add_orbits(&mut self, grid: &Grid, window: Window<'_, Tally>, degree: usize, inside: i64) {
        // The centre's own distance is 0.
        let (mut nearer, mut wells, mut expressing) = (1, 1, 0);
        for (at, orbit) in (FIRST_ORBIT as u32..).zip(&grid.orbits[FIRST_ORBIT..]) {
            if nearer >= inside {
                return;
            }
            for &offset in &orbit.offsets[..degree] {
                let tally = window.at(offset)[0];
                wells += i64::from(tally.is_well());
                expressing += i64::from(tally.is_expressing());
            }
            if orbit.last == at {
                self.add(std::mem::replace(&mut nearer, wells), std::mem::take(&mut expressing));
            }
        }
    }

    /// Adds the shells of the `inside` wells nearest to a slot.
    fn add_nearest(
        &mut self,
        tiles: &Tiles,
        slot: usize,
        all: &[(usize, Tally)],
        inside: i64,
        by_distance: &mut Vec<(i64, Tally)>,
    ) {
        let distance =
            |other| tiles.kind.squared_distance(tiles.site(slot as u32), tiles.site(other as u32));
        by_distance.clear();
        by_distance.extend(all.iter().map(|&(other, tally)| (distance(other), tally)));
        let (nearest, ..) = by_distance.select_nth_unstable_by_key(inside as usize, |well| well.0);
        nearest.sort_unstable_by_key(|well| well.0);
        let mut nearer = 0;
        for shell in nearest.chunk_by(|a, b| a.0 == b.0) {
            self.add(nearer, shell.iter().filter(|well| well.1.is_expressing()).count() as i64);
            nearer += shell.len() as i64;
        }
    }
}

//! Tipping shells on any geometry, by halving the set of wells that want one.
//!
//! A radius changes by no more than its centre moves, so one well's radius settles most others as
//! inside or outside the balls of all the wells near it. Only the rest are passed down.

use persist_topo_core::LatticeKind;

use super::Shells;
use super::tiles::Tiles;
use super::weights::Weights;
use crate::site::{Geometry, Site};

struct Search<'a> {
    kind: LatticeKind,
    threshold: i64,
    shells: &'a mut Shells,
    /// Squared distances and words, as seen from one site.
    seen: Vec<(i64, i64)>,
}

pub(super) fn run(tiles: &Tiles, weights: &Weights, slots: &[u32], shells: &mut Shells) {
    if slots.is_empty() {
        return;
    }
    let wells: Vec<_> =
        weights.of_all_wells(tiles).map(|(slot, word)| (tiles.site(slot), word)).collect();
    let mut targets: Vec<_> = slots.iter().map(|&slot| (tiles.site(slot), slot as usize)).collect();
    let mut search =
        Search { kind: tiles.kind, threshold: weights.threshold, shells, seen: Vec::new() };
    search.descend(&mut targets, &wells, 0);
}

impl Search<'_> {
    /// `inside` is the word of the wells already known to be in every target's ball.
    fn descend(&mut self, targets: &mut [(Site, usize)], wells: &[(Site, i64)], mut inside: i64) {
        if targets.is_empty() {
            return;
        }
        let extent = |axis: fn(&Site) -> i32| {
            let values = targets.iter().map(|target| axis(&target.0));
            values.clone().max().unwrap_or(0) - values.min().unwrap_or(0)
        };
        let by_row = extent(|site| site.r) > extent(|site| site.q);
        let middle = targets.len() / 2;
        targets.select_nth_unstable_by_key(middle, |t| if by_row { t.0.r } else { t.0.q });
        let (centre, slot) = targets[middle];
        let radius = (self.settle(centre, slot, wells, inside) as f64).sqrt();

        let distance = |site: Site| (self.kind.squared_distance(centre, site) as f64).sqrt();
        let margin =
            2.0 * targets.iter().map(|target| distance(target.0)).fold(0.0, f64::max) + 0.01;
        let mut unsure = Vec::with_capacity(wells.len());
        for &(site, word) in wells {
            let beyond = distance(site) - radius;
            if beyond < -margin {
                inside += word;
            } else if beyond <= margin {
                unsure.push((site, word));
            }
        }
        self.descend(&mut targets[..middle], &unsure, inside);
        self.descend(&mut targets[middle + 1..], &unsure, inside);
    }

    /// Stores one well's shell, found by a weighted selection, and gives its squared distance.
    fn settle(&mut self, centre: Site, slot: usize, wells: &[(Site, i64)], inside: i64) -> i64 {
        self.seen.clear();
        self.seen.extend(
            wells.iter().map(|&(site, word)| (self.kind.squared_distance(centre, site), word)),
        );
        let (mut open, mut nearer) = (&mut self.seen[..], inside);
        while open.len() > 1 {
            let half = open.len() / 2;
            open.select_nth_unstable_by_key(half, |seen| seen.0);
            let (near, far) = open.split_at_mut(half);
            let with_near = nearer + near.iter().map(|seen| seen.1).sum::<i64>();
            (open, nearer) =
                if with_near >= self.threshold { (near, nearer) } else { (far, with_near) };
        }
        let squared = open[0].0;
        let within = |limit: i64| {
            inside
                + self.seen.iter().map(|seen| if seen.0 < limit { seen.1 } else { 0 }).sum::<i64>()
        };
        self.shells.inside[slot] = within(squared);
        self.shells.through[slot] = within(squared + 1);
        self.shells.squared[slot] = squared;
        squared
    }
}

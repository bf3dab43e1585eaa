//! From a tipping shell to a value, for the rules that take its wells heaviest first.

use super::rows::RowSearch;
use super::tables::Tables;
use super::tiles::LANES;
use super::weights::Weights;
use super::{Plan, ShellRule, Shells};
use crate::site::Geometry;

/// The wells around one, shell by shell.
trait Surroundings {
    /// Calls `visit(nearer wells, expressing wells)` for the shells nearer than `squared`, nearest
    /// first. Those with no expressing well may be left out.
    fn for_each_nearer(&self, squared: i64, visit: impl FnMut(i64, i64));
    /// Appends the words of the shell at `squared`.
    fn shell(&self, squared: i64, words: &mut Vec<i64>);
}

struct OnGrid<'a> {
    rows: &'a RowSearch<'a>,
    window: &'a [i64],
    degree: usize,
}

impl Surroundings for OnGrid<'_> {
    fn for_each_nearer(&self, squared: i64, mut visit: impl FnMut(i64, i64)) {
        let orbits = &self.rows.grid.orbits;
        if squared > 0 {
            visit(0, (self.window[self.rows.grid.bias] > 1).into());
        }
        let (mut nearer, mut wells, mut expressing) = (1, 1, 0);
        for (at, orbit) in
            (2..).zip(&orbits[2..]).take_while(|(_, o)| i64::from(o.squared) < squared)
        {
            for &offset in &orbit.offsets[..self.degree] {
                let word = self.window[offset as usize];
                wells += word & 1;
                expressing += i64::from(word > 1);
            }
            if orbit.last == at {
                visit(std::mem::replace(&mut nearer, wells), std::mem::take(&mut expressing));
            }
        }
    }

    fn shell(&self, squared: i64, words: &mut Vec<i64>) {
        let orbits = &self.rows.grid.orbits[1..];
        let first = orbits.partition_point(|orbit| i64::from(orbit.squared) < squared);
        let sites = if squared == 0 { 1 } else { self.degree };
        for orbit in &orbits[first..orbits[first].last as usize] {
            words.extend(orbit.offsets[..sites].iter().map(|&offset| self.window[offset as usize]));
        }
    }
}

struct Listed<'a> {
    /// Squared distances and words, nearest first: of all wells, or just of the expressing ones.
    seen: &'a [(i64, i64)],
    /// In that case, where the other wells are counted, and for which slot.
    counted: Option<(&'a Tables, usize)>,
}

impl Surroundings for Listed<'_> {
    fn for_each_nearer(&self, squared: i64, mut visit: impl FnMut(i64, i64)) {
        let mut listed = 0;
        for shell in self.seen.chunk_by(|a, b| a.0 == b.0).take_while(|shell| shell[0].0 < squared)
        {
            let nearer =
                self.counted.map_or(listed, |(tables, slot)| tables.wells_nearer(slot, shell[0].0));
            visit(nearer, shell.iter().filter(|well| well.1 > 1).count() as i64);
            listed += shell.len() as i64;
        }
    }

    fn shell(&self, squared: i64, words: &mut Vec<i64>) {
        words.extend(self.seen.iter().filter(|well| well.0 == squared).map(|well| well.1));
    }
}

struct Valuer<'a> {
    plan: &'a Plan,
    rule: ShellRule,
    weights: &'a Weights,
    words: Vec<i64>,
}

impl Valuer<'_> {
    fn value(&mut self, around: &impl Surroundings, squared: i64, inside: i64) -> f64 {
        self.words.clear();
        around.shell(squared, &mut self.words);
        self.words.retain(|&word| word > 1);
        self.words.sort_unstable();
        let mut through = inside;
        while through < self.weights.threshold
            && let Some(heaviest) = self.words.pop()
        {
            through += heaviest;
        }
        let (averages, k) = (&self.plan.averages, self.weights.count(through));
        if self.rule == ShellRule::HeaviestFirst {
            return averages.sum(k) / k as f64;
        }
        // Expressing wells take the first positions of their shell.
        let span =
            |nearer: i64, expressing: i64| averages.sum(nearer + expressing) - averages.sum(nearer);
        let mut sum = averages.sum(k) - averages.sum(self.weights.count(inside));
        around.for_each_nearer(squared, |nearer, expressing| sum += span(nearer, expressing));
        sum
    }
}

/// `tables` are given if the sparse search found the shells, and otherwise any `rows` hold the feature.
pub(super) fn run(
    plan: &Plan,
    rule: ShellRule,
    weights: &Weights,
    (tables, rows): (Option<&Tables>, Option<&RowSearch<'_>>),
    shells: &Shells,
    levels: &mut [f64],
) {
    let (tiles, mut listed, mut seen) = (&plan.tiles, None, Vec::new());
    let list = || -> Vec<_> {
        match tables {
            Some(_) => {
                weights.iter().map(|(slot, word)| (tiles.site(slot as u32), word + 1)).collect()
            }
            None => {
                weights.of_all_wells(tiles).map(|(slot, word)| (tiles.site(slot), word)).collect()
            }
        }
    };
    let mut valuer = Valuer { plan, rule, weights, words: Vec::new() };
    for slot in tiles.occupied.iter().map(|&slot| slot as usize) {
        let (squared, inside) = (shells.squared[slot], shells.inside[slot]);
        let in_reach = |rows: &&RowSearch<'_>| {
            tables.is_none()
                && rows.grid.covers[slot / LANES]
                && rows.grid.orbits.last().is_some_and(|orbit| squared <= orbit.squared.into())
        };
        levels[slot] = if let Some(rows) = rows.filter(in_reach) {
            let window = &rows.words[rows.grid.cell_of[slot] as usize - rows.grid.bias..];
            valuer.value(&OnGrid { rows, window, degree: tiles.kind.degree() }, squared, inside)
        } else {
            let centre = tiles.site(slot as u32);
            let nearest = if rule == ShellRule::HeaviestFirst { squared } else { 0 };
            let distances = listed
                .get_or_insert_with(list)
                .iter()
                .map(|&(site, word)| (tiles.kind.squared_distance(centre, site), word));
            seen.clear();
            seen.extend(distances.filter(|well| (nearest..=squared).contains(&well.0)));
            seen.sort_unstable_by_key(|well| well.0);
            valuer.value(
                &Listed { seen: &seen, counted: tables.map(|tables| (tables, slot)) },
                squared,
                inside,
            )
        };
    }
}

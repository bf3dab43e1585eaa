//! From a tipping shell to a value, for the rules that take its wells heaviest first.

use super::rows::RowSearch;
use super::tiles::LANES;
use super::weights::Weights;
use super::{Plan, ShellRule, Shells};
use crate::site::Geometry;

/// The wells around one, shell by shell.
trait Surroundings {
    /// Calls `visit(wells, expressing wells)` for each shell nearer than `squared`, nearest first.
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
            visit(1, (self.window[self.rows.grid.bias] > 1).into());
        }
        let (mut wells, mut expressing) = (0, 0);
        for (at, orbit) in
            (2..).zip(&orbits[2..]).take_while(|(_, o)| i64::from(o.squared) < squared)
        {
            for &offset in &orbit.offsets[..self.degree] {
                let word = self.window[offset as usize];
                wells += word & 1;
                expressing += i64::from(word > 1);
            }
            if orbit.last == at {
                visit(std::mem::take(&mut wells), std::mem::take(&mut expressing));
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

/// Squared distances and words, nearest first.
impl Surroundings for Vec<(i64, i64)> {
    fn for_each_nearer(&self, squared: i64, mut visit: impl FnMut(i64, i64)) {
        for shell in self.chunk_by(|a, b| a.0 == b.0).take_while(|shell| shell[0].0 < squared) {
            visit(shell.len() as i64, shell.iter().filter(|well| well.1 > 1).count() as i64);
        }
    }

    fn shell(&self, squared: i64, words: &mut Vec<i64>) {
        words.extend(self.iter().filter(|well| well.0 == squared).map(|well| well.1));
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
        let (mut position, mut sum) = (0, 0.0);
        around.for_each_nearer(squared, |wells, expressing| {
            sum += averages.sum(position + expressing) - averages.sum(position);
            position += wells;
        });
        sum + averages.sum(k) - averages.sum(position)
    }
}

pub(super) fn run(
    plan: &Plan,
    rule: ShellRule,
    weights: &Weights,
    rows: Option<&RowSearch<'_>>,
    shells: &Shells,
    levels: &mut [f64],
) {
    let (tiles, mut all_wells) = (&plan.tiles, None);
    let mut valuer = Valuer { plan, rule, weights, words: Vec::new() };
    for slot in tiles.occupied.iter().map(|&slot| slot as usize) {
        let (squared, inside) = (shells.squared[slot], shells.inside[slot]);
        let in_reach = |rows: &&RowSearch<'_>| {
            rows.grid.covers[slot / LANES]
                && rows.grid.orbits.last().is_some_and(|orbit| squared <= orbit.squared.into())
        };
        levels[slot] = if let Some(rows) = rows.filter(in_reach) {
            let window = &rows.words[rows.grid.cell_of[slot] as usize - rows.grid.bias..];
            valuer.value(&OnGrid { rows, window, degree: tiles.kind.degree() }, squared, inside)
        } else {
            let all: &Vec<_> =
                all_wells.get_or_insert_with(|| weights.of_all_wells(tiles).collect());
            let centre = tiles.site(slot as u32);
            let mut seen: Vec<_> = (all.iter())
                .map(|&(other, word)| {
                    (tiles.kind.squared_distance(centre, tiles.site(other)), word)
                })
                .filter(|well| well.0 <= squared)
                .collect();
            seen.sort_unstable();
            valuer.value(&seen, squared, inside)
        };
    }
}

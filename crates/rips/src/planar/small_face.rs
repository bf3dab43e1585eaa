//! The triangulation of a small polygon whose longest edge is shortest, by the cubic recurrence.

use super::plane::square;

/// The two corners that this longest edge joins. `table` is scratch space.
pub(super) fn longest_chord(corners: &[[f64; 2]], table: &mut Vec<f64>) -> [usize; 2] {
    let count = corners.len();
    // Entries (i, j) and (j, i) both hold the best for corners i to j, so rows are read forwards.
    table.resize(table.len().max(count * count), 0.0);
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    for i in (0..count - 1).rev() {
        for j in i + 1..count {
            let (from, to) = (&table[i * count..][i + 1..j], &table[j * count..][i + 1..j]);
            let splits = from.iter().zip(to).map(|(&a, &b)| larger(a, b));
            let inside = splits.reduce(|a, b| if a < b { a } else { b }).unwrap_or(0.0);
            let best = larger(inside, square(corners[i], corners[j]));
            table[i * count + j] = best;
            table[j * count + i] = best;
        }
    }
    let best = |i: usize, j: usize| table[i * count + j];
    let (mut i, mut j) = (0, count - 1);
    let longest = best(i, j);
    while square(corners[i], corners[j]) < longest {
        let split = (i + 1..j).find(|&m| larger(best(i, m), best(m, j)) == longest);
        let split = split.expect("some split attains the minimum");
        (i, j) = if best(i, split) == longest { (i, split) } else { (split, j) };
    }
    [i, j]
}

//! The triangulation of a small polygon whose longest edge is shortest, by the cubic recurrence.

use std::array::from_fn;

use super::plane::square;
use crate::simd::vectorised;

/// Chords of one span are taken this many at a time. Those past the last corner mean nothing.
const LANES: usize = 8;

/// The two corners that this longest edge joins. `scratch` may hold anything.
pub(super) fn longest_chord(corners: &[[f64; 2]], scratch: &mut Vec<f64>) -> [usize; 2] {
    let (count, width) = (corners.len(), corners.len() + LANES);
    scratch.resize(scratch.len().max((count + 2) * width), 0.0);
    // Entry i of row `span` in the table is the best for the corners from i to i + span.
    let (axes, table) = scratch.split_at_mut(2 * width);
    for (at, &[x, y]) in corners.iter().enumerate() {
        (axes[at], axes[width + at]) = (x, y);
    }
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    let smaller = |a: f64, b: f64| if a < b { a } else { b };
    vectorised(
        #[inline(always)]
        || {
            for span in 1..count {
                for i in (0..count - span).step_by(LANES) {
                    let mut inside = [if span == 1 { 0.0 } else { f64::INFINITY }; LANES];
                    for split in 1..span {
                        let before = lanes(table, split, width, i);
                        let after = lanes(table, span - split, width, i + split);
                        inside = from_fn(|at| smaller(inside[at], larger(before[at], after[at])));
                    }
                    let (x, y) = (lanes(axes, 0, width, i), lanes(axes, 1, width, i));
                    let (u, v) = (lanes(axes, 0, width, i + span), lanes(axes, 1, width, i + span));
                    let best: [f64; LANES] =
                        from_fn(|at| larger(inside[at], square([x[at], y[at]], [u[at], v[at]])));
                    table[span * width + i..][..LANES].copy_from_slice(&best);
                }
            }
        },
    );
    let best = |i: usize, j: usize| table[(j - i) * width + i];
    let (mut i, mut j) = (0, count - 1);
    let longest = best(i, j);
    while square(corners[i], corners[j]) < longest {
        let split = (i + 1..j).find(|&m| larger(best(i, m), best(m, j)) == longest);
        let split = split.expect("some split attains the minimum");
        (i, j) = if best(i, split) == longest { (i, split) } else { (split, j) };
    }
    [i, j]
}

#[inline(always)]
fn lanes(rows: &[f64], row: usize, width: usize, first: usize) -> [f64; LANES] {
    *rows[row * width + first..].first_chunk().expect("rows are padded")
}

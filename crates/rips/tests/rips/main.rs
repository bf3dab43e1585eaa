//! Tests of the public API, in one binary.

mod cohomology;
mod data;
mod input;
mod large;
mod oracle;
mod properties;
mod shapes;

use persist_topo_core::{Bar, Barcode, End};

/// Asserts that two barcodes agree, but for bars and differences of at most `tolerance`.
#[track_caller]
fn assert_close(found: &Barcode, expected: &[(usize, f64, f64)], tolerance: f64) {
    let is_long = |bar: &(usize, f64, f64)| bar.2 - bar.1 > 2.0 * tolerance;
    let near = |a: f64, b: f64| a == b || (a - b).abs() <= tolerance;
    let mut unmatched = triples(found);
    unmatched.reverse();
    for bar in expected {
        let twin = |other: &(usize, f64, f64)| {
            other.0 == bar.0 && near(other.1, bar.1) && near(other.2, bar.2)
        };
        match unmatched.iter().rposition(twin) {
            Some(index) => drop(unmatched.remove(index)),
            None => assert!(!is_long(bar), "{bar:?} is missing"),
        }
    }
    unmatched.retain(is_long);
    assert_eq!(unmatched, [], "these bars are extra");
}

/// Each bar's dimension, birth and death, which is infinite if it is open.
fn triples(barcode: &Barcode) -> Vec<(usize, f64, f64)> {
    let death = |bar: &Bar| match bar.end {
        End::Finite(death) => death,
        _ => f64::INFINITY,
    };
    barcode.bars().iter().map(|bar| (bar.dim, bar.birth, death(bar))).collect()
}

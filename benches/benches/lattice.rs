//! Benchmarks of `lattice`.

fn main() {}

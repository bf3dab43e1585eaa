//! Benchmarks of `svg`.

fn main() {}

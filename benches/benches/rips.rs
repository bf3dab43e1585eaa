//! Benchmarks of `rips`.

fn main() {}

//! Benchmarks of `tomato`.

fn main() {}

//! Benchmarks of `smlm`.

fn main() {}

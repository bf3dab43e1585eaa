//! Criterion's settings for benchmarks with many cases.

use std::time::Duration;

use criterion::Criterion;

pub(crate) fn brief() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
}

//! The microscopy workflow, against naive definitions, known values and real data.

mod acquisition;
mod automatic;
mod bodies;
mod comparison;
mod correlation;
mod experiments;
#[path = "../../examples/shared/fields.rs"]
mod fields;
mod geometry;
mod preparation;
mod real_data;
mod scoring;
mod serialising;
mod shapes;
mod topology;

use fields::detections;
use persist_topo_core::Detections;
use persist_topo_smlm::Clusters;
use persist_topo_tomato::Labels;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Labels from numbers, with 0 for noise.
fn labels(numbers: impl IntoIterator<Item = usize>) -> Labels {
    numbers.into_iter().map(|number| (number > 0).then_some(number)).collect()
}

fn one_cluster(detections: &Detections) -> Clusters {
    labels(vec![1; detections.len()]).into()
}

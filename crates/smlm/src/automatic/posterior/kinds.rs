//! What a field's clusters are like: each is most likely of a size and a width near those of another.

use persist_topo_kernels::Stream;
use rand::RngExt;

use super::normal;
use crate::automatic::component::falloff;

/// The logs of a cluster's molecules, and of its width in bandwidths.
pub(super) type Kind = [f64; 2];

/// How far a cluster's kind strays from the one that it takes after.
const SIZE_SPREAD: f64 = 0.12;
const WIDTH_SPREAD: f64 = 0.05;
/// Kinds that are new to the field have this weight in clusters, this typical size, and these spreads.
const NEW_WEIGHT: f64 = 0.2;
const NEW_SIZE: f64 = 4.5;
const NEW_SIZE_SPREAD: f64 = 0.65;
const NEW_WIDTH_SPREAD: f64 = 0.35;
/// The most clusters that stand for all the others.
const SAMPLE: usize = 16;

/// The centre and the spreads of the kinds that take after this one, or of the new ones.
fn like(parent: Option<&Kind>) -> [Kind; 2] {
    match parent {
        Some(&kind) => [kind, [SIZE_SPREAD, WIDTH_SPREAD]],
        None => [[NEW_SIZE.ln(), 0.0], [NEW_SIZE_SPREAD, NEW_WIDTH_SPREAD]],
    }
}

/// The kind of one more cluster.
pub(super) fn draw(kinds: &[Kind], rng: &mut Stream) -> Kind {
    let parent = rng.random::<f64>() * (kinds.len() as f64 + NEW_WEIGHT);
    let [centre, spread] = like(kinds.get(parent as usize));
    std::array::from_fn(|k| centre[k] + spread[k] * normal(rng))
}

/// In proportion, the chance of a kind for the cluster at this index, given the others.
pub(super) fn chance(kinds: &[Kind], index: usize, kind: Kind) -> f64 {
    let density = |parent: Option<&Kind>| {
        let [centre, spread] = like(parent);
        let distance2 = (0..2).map(|k| ((kind[k] - centre[k]) / spread[k]).powi(2)).sum();
        f64::from(falloff(distance2)) / (spread[0] * spread[1])
    };
    let others = kinds[index + 1..].iter().chain(&kinds[..index]).take(SAMPLE);
    let each = ((kinds.len() - 1) as f64 / SAMPLE as f64).max(1.0);
    NEW_WEIGHT * density(None) + each * others.map(Some).map(density).sum::<f64>() + 1e-30
}

//! Which detections are in a cluster, and in which.

use super::component::Component;
use super::field::Field;
use super::mixture::Mixture;
use super::posterior::Posterior;

/// A detection is in a cluster if it is background with less than this probability.
const MEMBERSHIP: f64 = 0.47;
const SAMPLED_MEMBERSHIP: f64 = 0.49;
/// The weight of a mixture that has clusters, beside the posterior. The two err in different ways.
const MIXTURE_WEIGHT: f64 = 0.2;
/// The posterior cannot take away a detection that the mixture leaves this little doubt of.
const CERTAIN: f64 = 0.01;
/// A cluster with no such detection needs the blinks of at least this many molecules.
const MIN_CLUSTER: f64 = 2.5;
/// A significant group keeps a member in which it has this share.
const MIN_SHARE: f64 = 0.03;
/// A drawn cluster is part of a group that keeps this fraction of its members.
const MIN_OVERLAP: f64 = 0.33;

/// For each of `len` slots, the greatest intensity of one component there and that component's index.
fn strongest<const D: usize>(components: &[Component<D>], len: usize) -> Vec<(f32, u32)> {
    let mut strongest = vec![(0.0, 0); len];
    for (component, index) in components.iter().zip(0..) {
        for (slot, value) in component.entries() {
            if value as f32 > strongest[slot].0 {
                strongest[slot] = (value as f32, index);
            }
        }
    }
    strongest
}

/// The slots of each cluster, given the significant components and the group of each.
pub(super) fn members<const D: usize>(
    field: &Field<D>,
    mixture: &Mixture<D>,
    groups: &[usize],
    posterior: Option<Posterior<D>>,
) -> Vec<Vec<u32>> {
    let fitted = strongest(&mixture.components, field.len());
    let group_of = |slot: usize| groups[fitted[slot].1 as usize];
    let mut clusters = vec![Vec::new(); groups.iter().max().map_or(0, |last| last + 1)];
    let Some(Posterior { background_shares, gaussians }) = posterior else {
        for slot in (0..field.len()).filter(|&slot| mixture.background_share(slot) < MEMBERSHIP) {
            clusters[group_of(slot)].push(slot as u32);
        }
        clusters.retain(|slots| !slots.is_empty());
        return clusters;
    };

    let component = |gaussian| Component::new(gaussian, &field.tree, Vec::new());
    let drawn =
        strongest(&gaussians.iter().copied().map(component).collect::<Vec<_>>(), field.len());
    let share = |slot: usize| f64::from(fitted[slot].0) / mixture.total[slot];
    let weight = if groups.is_empty() { 0.0 } else { MIXTURE_WEIGHT };
    let is_member = |&slot: &usize| {
        let (sampled, fitted) = (background_shares[slot], mixture.background_share(slot));
        sampled + weight * (fitted - sampled) < SAMPLED_MEMBERSHIP || fitted < CERTAIN
    };
    // For each drawn cluster, the members that a group keeps and those that none does.
    let mut parts = vec![[Vec::new(), Vec::new()]; gaussians.len()];
    for slot in (0..field.len()).filter(is_member) {
        let is_kept = share(slot) > MIN_SHARE;
        if is_kept {
            clusters[group_of(slot)].push(slot as u32);
        }
        if drawn[slot].0 > 0.0 {
            parts[drawn[slot].1 as usize][usize::from(!is_kept)].push(slot as u32);
        }
    }
    for [kept, rest] in parts {
        let overlaps = kept.len() as f64 >= MIN_OVERLAP * (kept.len() + rest.len()) as f64;
        let core = kept
            .into_iter()
            .map(|slot| slot as usize)
            .max_by(|&a, &b| drawn[a].0.total_cmp(&drawn[b].0));
        match core.filter(|_| overlaps) {
            Some(slot) => clusters[group_of(slot)].extend(rest),
            None => clusters.push(rest),
        }
    }
    let is_certain = |&slot: &u32| mixture.background_share(slot as usize) < CERTAIN;
    let least = MIN_CLUSTER * mixture.scale.blinks();
    clusters.retain(|slots| slots.len() as f64 >= least || slots.iter().any(is_certain));
    clusters
}

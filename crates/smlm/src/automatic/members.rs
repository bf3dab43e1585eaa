//! Which detections are in a cluster, and in which.

use super::component::Component;
use super::field::Field;
use super::mixture::Mixture;
use super::posterior::Posterior;

/// With no posterior, a detection is in a cluster if it is background with less than this probability.
const MEMBERSHIP: f64 = 0.47;
/// With one, the probability is chosen for the field among this many.
const CUTOFFS: usize = 100;
/// The weight of a mixture that has clusters, beside the posterior. The two err in different ways.
const MIXTURE_WEIGHT: f64 = 0.15;
/// The posterior cannot take away a detection that the mixture leaves this little doubt of.
const CERTAIN: f64 = 0.01;
/// A cluster with no such detection needs the blinks of at least this many molecules.
const MIN_CLUSTER: f64 = 2.5;
/// Where the chains hold few clusters, one is added only if a member leaves this little doubt.
const SURE: f64 = 0.1;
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

/// The chance of being background below which detections are best put in clusters: that with the
/// highest expected adjusted Rand index (Fritsch and Ickstadt 2009). Pairs within clusters are left
/// out of it, as they are few beside those of the background.
fn best_cutoff(chances: &[f64]) -> f64 {
    let mut bins = [(0.0, 0.0); CUTOFFS];
    for chance in chances {
        let bin = &mut bins[((chance * CUTOFFS as f64) as usize).min(CUTOFFS - 1)];
        *bin = (bin.0 + 1.0, bin.1 + chance);
    }
    let background: f64 = chances.iter().sum();
    let (mut called, mut rightly, mut best) = (0.0, 0.0, (f64::MIN, 0));
    for (index, bin) in bins.iter().enumerate().rev() {
        (called, rightly) = (called + bin.0, rightly + bin.1);
        let by_chance = (called * background / chances.len() as f64).powi(2);
        let most = f64::midpoint(called * called, background * background);
        let adjusted_rand = (rightly * rightly - by_chance) / (most - by_chance);
        if adjusted_rand > best.0 {
            best = (adjusted_rand, index);
        }
    }
    best.1 as f64 / CUTOFFS as f64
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
    let is_clustered = posterior.as_ref().is_some_and(Posterior::is_clustered);
    let Some(Posterior { background_shares, gaussians, .. }) = posterior else {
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
    let blend = |(slot, sampled): (usize, f64)| {
        sampled + weight * (mixture.background_share(slot) - sampled)
    };
    let chances: Vec<f64> = background_shares.into_iter().enumerate().map(blend).collect();
    let cutoff = best_cutoff(&chances);
    let is_certain = |slot: usize| mixture.background_share(slot) < CERTAIN;
    let is_member = |&slot: &usize| chances[slot] < cutoff || is_certain(slot);
    let is_sure = |&slot: &u32| chances[slot as usize] < SURE;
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
            None if is_clustered || rest.iter().any(is_sure) => clusters.push(rest),
            None => {}
        }
    }
    let least = MIN_CLUSTER * mixture.scale.blinks();
    clusters.retain(|slots| {
        slots.len() as f64 >= least || slots.iter().any(|&slot| is_certain(slot as usize))
    });
    clusters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubtful_member_is_kept_only_where_clusters_are_rare() {
        let cutoff = |sure: usize, background: usize| {
            best_cutoff(&[vec![0.05; sure], vec![0.55; 50], vec![0.95; background]].concat())
        };
        assert!((0.56..=0.95).contains(&cutoff(50, 2000)));
        assert!((0.06..=0.55).contains(&cutoff(1000, 1000)));
    }
}

//! The ways to assign replicates to groups of the given sizes.

use std::array::from_fn;
use std::iter::repeat_n;

use persist_topo_kernels::stream;
use rand::seq::SliceRandom;

/// Up to this many relabellings are all tried; beyond it, this many are sampled.
const MAX_RELABELLINGS: usize = 10_000;

pub(super) struct Relabellings {
    sizes: Vec<usize>,
    /// Each relabelling lists the replicates, group after group. The first is the observed one.
    orders: Vec<Vec<u16>>,
    /// The number of them that only exchange whole groups, and so give the observed difference.
    ties: usize,
}

impl Relabellings {
    /// Replicates are numbered group after group, and exchanged only within their stratum.
    pub(super) fn new(sizes: &[usize], strata: &[Vec<usize>], seed: u64) -> Self {
        let groups = sizes.iter().enumerate().flat_map(|(group, &size)| repeat_n(group, size));
        let groups: Vec<usize> = groups.collect();
        let mut labels: Vec<Vec<usize>> =
            strata.iter().map(|members| members.iter().map(|&at| groups[at]).collect()).collect();
        let mut makeup = vec![Vec::new(); sizes.len()];
        for (stratum, labels) in labels.iter().enumerate() {
            labels.iter().for_each(|&group| makeup[group].push(stratum));
        }
        let order_of = |labels: &[Vec<usize>]| {
            let mut order: Vec<_> = labels.iter().flatten().zip(strata.iter().flatten()).collect();
            order.sort_unstable();
            order.into_iter().map(|(_, &replicate)| replicate as u16).collect::<Vec<_>>()
        };
        let mut orders = vec![order_of(&labels)];
        while orders.len() <= MAX_RELABELLINGS && labels.iter_mut().any(|labels| advance(labels)) {
            orders.push(order_of(&labels));
        }
        if orders.len() <= MAX_RELABELLINGS {
            let alike_so_far =
                |at: usize| makeup[..=at].iter().filter(|&m| *m == makeup[at]).count();
            let ties = (0..sizes.len()).map(alike_so_far).product();
            return Self { sizes: sizes.to_vec(), orders, ties };
        }
        let mut rng = stream(seed, 0);
        orders.truncate(MAX_RELABELLINGS);
        for order in &mut orders[1..] {
            labels.iter_mut().for_each(|labels| labels.shuffle(&mut rng));
            *order = order_of(&labels);
        }
        Self { sizes: sizes.to_vec(), orders, ties: 1 }
    }

    /// The share of relabellings whose highest and lowest group means are as far apart as observed.
    /// `N` features go together, so that each relabelling is read once and the sums are vectors.
    pub(super) fn p_values<const N: usize>(
        &self,
        values: &[[f64; N]],
        observed: [f64; N],
    ) -> [f64; N] {
        let largest = |lane: usize| values.iter().map(|values| values[lane]).fold(0.0, f64::max);
        let far: [_; N] = from_fn(|lane| observed[lane] - 1e-12 * largest(lane));
        let mut as_far = [0.0; N];
        for order in &self.orders {
            let (mut rest, mut min, mut max) = (&order[..], [f64::MAX; N], [f64::MIN; N]);
            for &size in &self.sizes {
                let (group, later) = rest.split_at(size);
                let mut sums = [0.0; N];
                for &at in group {
                    sums.iter_mut().zip(&values[usize::from(at)]).for_each(|(sum, v)| *sum += v);
                }
                for (lane, mean) in sums.map(|sum| sum / size as f64).into_iter().enumerate() {
                    min[lane] = if mean < min[lane] { mean } else { min[lane] };
                    max[lane] = if mean > max[lane] { mean } else { max[lane] };
                }
                rest = later;
            }
            for lane in 0..N {
                as_far[lane] += if max[lane] - min[lane] >= far[lane] { 1.0 } else { 0.0 };
            }
        }
        as_far.map(|count| count / self.orders.len() as f64)
    }

    pub(super) fn least_p_value(&self) -> f64 {
        self.ties as f64 / self.orders.len() as f64
    }
}

/// Steps to the next arrangement in dictionary order or, if there is none, back to the first.
fn advance(labels: &mut [usize]) -> bool {
    let Some(pivot) = labels.windows(2).rposition(|pair| pair[0] < pair[1]) else {
        labels.reverse();
        return false;
    };
    labels[pivot + 1..].reverse();
    let larger = pivot + 1 + labels[pivot + 1..].partition_point(|&label| label <= labels[pivot]);
    labels.swap(pivot, larger);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unstratified(sizes: &[usize], seed: u64) -> Relabellings {
        Relabellings::new(sizes, &[(0..sizes.iter().sum()).collect()], seed)
    }

    #[test]
    fn pairs_are_exchanged_within_themselves() {
        let pairs: Vec<_> = (0..6).map(|pair| vec![pair, 6 + pair]).collect();
        let paired = Relabellings::new(&[6, 6], &pairs, 0);
        let values: Vec<_> = (0..12).map(|at| [f64::from(100 * (at % 6) + at / 6)]).collect();
        assert_eq!(
            (paired.p_values(&values, [1.0]), paired.least_p_value()),
            ([2.0 / 64.0], 2.0 / 64.0)
        );
    }

    #[test]
    fn small_designs_are_enumerated() {
        let three_each = unstratified(&[3, 3], 0);
        let values = [1.0, 2.0, 3.0, 7.0, 8.0, 9.0].map(|value| [value, 1.0]);
        assert_eq!(three_each.p_values(&values, [6.0, 0.0]), [0.1, 1.0]);
        assert_eq!(three_each.least_p_value(), 0.1);
        assert_eq!(unstratified(&[2, 5], 0).least_p_value(), 1.0 / 21.0);
        assert_eq!(unstratified(&[2, 2, 2], 0).least_p_value(), 6.0 / 90.0);
    }

    #[test]
    fn large_designs_are_sampled() {
        // The difference is at least 0.4 when either group draws 7 or more of the ten ones.
        let values: Vec<_> = (0..20).map(|i| [f64::from(i % 2)]).collect();
        let [p] = unstratified(&[10, 10], 1).p_values(&values, [0.4]);
        assert!((p - 0.1789).abs() < 0.012, "{p}");
    }
}

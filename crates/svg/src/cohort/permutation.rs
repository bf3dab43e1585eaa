//! The ways to assign replicates to groups of the given sizes.

use std::array::from_fn;

use persist_topo_kernels::stream;
use rand::seq::SliceRandom;

/// Up to this many relabellings are all tried; beyond it, this many are sampled.
const MAX_RELABELLINGS: usize = 10_000;

pub(super) struct Relabellings {
    sizes: Vec<usize>,
    /// Each relabelling lists the replicates, group after group. The first is the observed one.
    orders: Vec<Vec<u16>>,
    exact: bool,
}

impl Relabellings {
    pub(super) fn new(sizes: &[usize], seed: u64) -> Self {
        let mut labels: Vec<usize> = sizes
            .iter()
            .enumerate()
            .flat_map(|(group, &size)| std::iter::repeat_n(group, size))
            .collect();
        let order_of = |labels: &[usize]| {
            let mut order: Vec<u16> = (0..labels.len() as u16).collect();
            order.sort_by_key(|&replicate| labels[usize::from(replicate)]);
            order
        };
        let mut orders = vec![order_of(&labels)];
        while orders.len() <= MAX_RELABELLINGS && advance(&mut labels) {
            orders.push(order_of(&labels));
        }
        let exact = orders.len() <= MAX_RELABELLINGS;
        if !exact {
            let mut rng = stream(seed, 0);
            orders.truncate(MAX_RELABELLINGS);
            orders[1..].iter_mut().for_each(|order| order.shuffle(&mut rng));
        }
        Self { sizes: sizes.to_vec(), orders, exact }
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

    /// Exchanging whole groups of equal size always gives the observed difference again.
    pub(super) fn least_p_value(&self) -> f64 {
        let same_so_far =
            |at: usize| self.sizes[..=at].iter().filter(|&&size| size == self.sizes[at]).count();
        let ties: usize =
            if self.exact { (0..self.sizes.len()).map(same_so_far).product() } else { 1 };
        ties as f64 / self.orders.len() as f64
    }
}

/// Steps to the next arrangement in dictionary order, if there is one.
fn advance(labels: &mut [usize]) -> bool {
    let Some(pivot) = labels.windows(2).rposition(|pair| pair[0] < pair[1]) else { return false };
    labels[pivot + 1..].reverse();
    let larger = pivot + 1 + labels[pivot + 1..].partition_point(|&label| label <= labels[pivot]);
    labels.swap(pivot, larger);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_designs_are_enumerated() {
        let three_each = Relabellings::new(&[3, 3], 0);
        let values = [1.0, 2.0, 3.0, 7.0, 8.0, 9.0].map(|value| [value, 1.0]);
        assert_eq!(three_each.p_values(&values, [6.0, 0.0]), [0.1, 1.0]);
        assert_eq!(three_each.least_p_value(), 0.1);
        assert_eq!(Relabellings::new(&[2, 5], 0).least_p_value(), 1.0 / 21.0);
        assert_eq!(Relabellings::new(&[2, 2, 2], 0).least_p_value(), 6.0 / 90.0);
    }

    #[test]
    fn large_designs_are_sampled() {
        // The difference is at least 0.4 when either group draws 7 or more of the ten ones.
        let values: Vec<_> = (0..20).map(|i| [f64::from(i % 2)]).collect();
        let [p] = Relabellings::new(&[10, 10], 1).p_values(&values, [0.4]);
        assert!((p - 0.1789).abs() < 0.012, "{p}");
    }
}

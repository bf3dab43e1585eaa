//! What linear models of wells and of replicates share.

use std::collections::HashMap;
use std::hash::Hash;

/// Labels as levels, numbered in order of first appearance.
#[derive(Debug, Clone)]
pub(crate) struct Factor {
    /// Each item's level.
    pub(crate) levels: Vec<usize>,
    pub(crate) count: usize,
}

impl Factor {
    pub(crate) fn new<K: Hash + Eq>(labels: impl IntoIterator<Item = K>) -> Self {
        let mut numbers = HashMap::new();
        let number = |label: K| {
            let next = numbers.len();
            *numbers.entry(label).or_insert(next)
        };
        Self { levels: labels.into_iter().map(number).collect(), count: numbers.len() }
    }

    /// A level for each combination that occurs.
    pub(crate) fn crossed(&self, other: &Self) -> Self {
        Self::new(self.levels.iter().zip(&other.levels))
    }

    /// Each level's items, in order.
    pub(crate) fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.count];
        self.levels.iter().enumerate().for_each(|(item, &level)| members[level].push(item));
        members
    }

    /// 1 for each item of this level, and 0 for the others.
    pub(crate) fn indicator(&self, level: usize) -> Vec<f64> {
        self.levels.iter().map(|&own| f64::from(u8::from(own == level))).collect()
    }
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

//! Which sections count as one, and what they share across groups.

use super::{GroupSummary, Sample, mean};
use crate::Error;
use crate::factor::Factor;

/// The independent units of a cohort, numbered group after group.
pub(super) struct Replicates<'a> {
    /// Each replicate's samples.
    sections: Vec<Vec<usize>>,
    names: Vec<&'a str>,
    /// The number of replicates in each group.
    pub(super) sizes: Vec<usize>,
    pub(super) groups: Factor,
    pub(super) blocks: Vec<Block>,
}

/// The replicates' pairs, or their batches.
pub(super) struct Block {
    pub(super) name: &'static str,
    pub(super) factor: Factor,
}

impl<'a> Replicates<'a> {
    pub(super) fn new(samples: &'a [Sample]) -> Result<Self, Error> {
        let group_of = Factor::new(samples.iter().map(|sample| &sample.group));
        if group_of.count < 2 {
            return Err(Error::TooFewGroups { groups: group_of.count });
        }
        let names = group_of.members().iter().map(|of| samples[of[0]].group.as_str()).collect();
        let key = |(at, sample): (usize, &'a Sample)| {
            (&sample.group, sample.replicate.as_ref().or(sample.pair.as_ref()).ok_or(at))
        };
        let mut sections = Factor::new(samples.iter().enumerate().map(key)).members();
        sections.sort_by_key(|sections| group_of.levels[sections[0]]);
        let groups = Factor::new(sections.iter().map(|sections| group_of.levels[sections[0]]));

        let block = |name: &'static str, label: fn(&Sample) -> Option<&str>| {
            if let Some(sample) = samples.iter().find(|sample| label(sample).is_none()) {
                let is_used = samples.iter().any(|sample| label(sample).is_some());
                let missing = Error::MissingBlock { sample: sample.name.clone(), block: name };
                return is_used.then_some(Err(missing));
            }
            // A replicate whose sections span batches is like only those that span the same ones.
            let labels = |sections: &Vec<usize>| {
                sections
                    .iter()
                    .map(|&at| label(&samples[at]))
                    .collect::<std::collections::BTreeSet<_>>()
            };
            Some(Ok(Block { name, factor: Factor::new(sections.iter().map(labels)) }))
        };
        let blocks = [block("pair", |s| s.pair.as_deref()), block("batch", |s| s.batch.as_deref())];
        let blocks = blocks.into_iter().flatten().collect::<Result<_, _>>()?;
        let sizes = groups.members().iter().map(Vec::len).collect();
        Ok(Self { sections, names, sizes, groups, blocks })
    }

    pub(super) fn len(&self) -> usize {
        self.sections.len()
    }

    /// Each replicate's mean of a value of its sections.
    pub(super) fn means(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        self.sections.iter().map(|sections| mean(sections.iter().map(|&at| value(at)))).collect()
    }

    /// The variances of those means, from the variances of the sections' values.
    pub(super) fn variances(&self, variance: impl Fn(usize) -> f64) -> Vec<f64> {
        let means = self.means(variance).into_iter().zip(&self.sections);
        means.map(|(mean, sections)| mean / sections.len() as f64).collect()
    }

    /// Splits a list with an item for each replicate.
    pub(super) fn by_group<'v, T>(&self, mut items: &'v [T]) -> impl Iterator<Item = &'v [T]> {
        self.sizes.iter().filter_map(move |&size| items.split_off(..size))
    }

    pub(super) fn group_means(&self, values: &[f64]) -> Vec<f64> {
        self.by_group(values).map(|values| mean(values.iter().copied())).collect()
    }

    /// The error for blocks that leave nothing of a difference between groups to test.
    pub(super) fn confounded(&self) -> Error {
        let names: Vec<_> = self.blocks.iter().map(|block| block.name).collect();
        Error::Confounded { blocks: names.join(" and ") }
    }

    pub(super) fn summaries(&self, samples: &[Sample]) -> Vec<GroupSummary> {
        let summary = |(name, replicates): (&&str, &[Vec<usize>])| {
            let sections = || replicates.iter().flatten().map(|&at| &samples[at]);
            GroupSummary {
                name: (*name).to_owned(),
                samples: sections().count(),
                replicates: replicates.len(),
                wells: mean(sections().map(|sample| sample.wells as f64)),
                depth: mean(sections().map(|sample| sample.depth)),
            }
        };
        self.names.iter().zip(self.by_group(&self.sections)).map(summary).collect()
    }
}

//! What the topological analysis finds.

use std::collections::BTreeMap;
use std::fmt;

use persist_topo_core::Barcode;
use persist_topo_tomato::ClusterId;

/// A cluster's numbers of persistent features. They order by holes, then voids.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Configuration {
    /// Loops: bars of dimension 1.
    pub holes: usize,
    /// Enclosed spaces: bars of dimension 2.
    pub voids: usize,
}

/// The commonest configuration among a cluster's replicates.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Vote {
    /// The configuration; of equally common ones, the smallest.
    pub configuration: Configuration,
    /// The share of replicates that have it, from 0 to 1.
    pub agreement: f64,
}

impl Vote {
    /// The agreement that a confident consensus exceeds.
    pub const CONFIDENT: f64 = 0.9;
}

/// The agreement with a consensus in each dimension alone. A sphere's void can be certain while the
/// gaps in its labelling make holes that come and go.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Agreements {
    /// The share of replicates with the consensus's number of holes.
    pub holes: f64,
    /// The share with its number of voids.
    pub voids: f64,
}

/// Which of a cluster's configurations to go by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Basis {
    /// That of the diagram of all its detections.
    Full,
    /// The consensus.
    Consensus,
    /// The consensus, if its agreement is above [`Vote::CONFIDENT`].
    Confident,
}

impl Basis {
    /// The three, in the order that [`Shares`] uses.
    pub const ALL: [Self; 3] = [Self::Full, Self::Consensus, Self::Confident];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        ["full", "consensus", "confident"][self as usize]
    }
}

/// One cluster's topology.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Shape {
    /// The Rips barcode of all its detections.
    pub barcode: Barcode,
    /// That barcode's configuration.
    pub full: Configuration,
    /// The consensus, unless there were no replicates.
    pub consensus: Option<Vote>,
    /// Its agreement on holes alone and on voids alone.
    pub agreements: Option<Agreements>,
}

impl Shape {
    /// The configuration on one basis, if it has one.
    pub fn configuration(&self, basis: Basis) -> Option<Configuration> {
        let counts = |vote: &Vote| basis == Basis::Consensus || vote.agreement > Vote::CONFIDENT;
        match basis {
            Basis::Full => Some(self.full),
            _ => self.consensus.filter(counts).map(|vote| vote.configuration),
        }
    }
}

/// Why one cluster has no topology.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Skipped {
    /// It has more detections than the limit.
    TooLarge {
        /// Its number of detections.
        detections: usize,
        /// The limit.
        limit: usize,
    },
    /// It is a fiducial marker.
    Fiducial,
    /// Its homology could not be computed, for this reason.
    Failed(String),
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge { detections, limit } => {
                write!(f, "too large: {detections} detections is more than the limit of {limit}")
            }
            Self::Fiducial => f.write_str("fiducial"),
            Self::Failed(reason) => write!(f, "failed: {reason}"),
        }
    }
}

/// The topology of every cluster of a field.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Topology {
    /// One entry for each cluster.
    pub shapes: Vec<Result<Shape, Skipped>>,
    /// The persistence that a counted bar exceeds.
    pub persistence: f64,
    /// The highest dimension of homology computed.
    pub max_dim: usize,
    /// The number of replicates of each cluster.
    pub replicates: usize,
}

impl Topology {
    /// One cluster's topology, or why it has none.
    ///
    /// # Panics
    /// If there is no such cluster.
    pub fn shape_of(&self, cluster: ClusterId) -> &Result<Shape, Skipped> {
        &self.shapes[cluster.index()]
    }

    /// Each cluster's configuration on one basis, if it has one.
    pub fn configurations(&self, basis: Basis) -> impl Iterator<Item = Option<Configuration>> {
        self.shapes.iter().map(move |shape| shape.as_ref().ok()?.configuration(basis))
    }

    /// How common each configuration is.
    pub fn shares(&self) -> Shares {
        self.shapes.iter().flatten().collect()
    }
}

/// The number of clusters with each configuration, on each [`Basis`].
///
/// To pool fields, collect it from all their shapes.
///
/// ```
/// use persist_topo::smlm::{Basis, Configuration, Consensus, Pattern, Shares, Simulation};
///
/// let field = Simulation::grid(Pattern::RING, 3, 2)?.run()?;
/// let topology = Consensus::new(15.0).run(&field.detections, &field.truth.into())?;
/// let pooled: Shares = [&topology, &topology].iter().flat_map(|t| &t.shapes).flatten().collect();
/// assert_eq!(pooled.count(Configuration { holes: 1, voids: 0 }, Basis::Consensus), 6);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Shares {
    counts: Vec<(Configuration, [usize; 3])>,
}

impl<'a> FromIterator<&'a Shape> for Shares {
    fn from_iter<I: IntoIterator<Item = &'a Shape>>(shapes: I) -> Self {
        let mut counts = BTreeMap::<_, [usize; 3]>::new();
        for (shape, basis) in shapes.into_iter().flat_map(|shape| Basis::ALL.map(|b| (shape, b))) {
            if let Some(configuration) = shape.configuration(basis) {
                counts.entry(configuration).or_default()[basis as usize] += 1;
            }
        }
        Self { counts: counts.into_iter().collect() }
    }
}

impl Shares {
    /// The configurations that occur on any basis, smallest first.
    pub fn configurations(&self) -> impl ExactSizeIterator<Item = Configuration> + Clone {
        self.counts.iter().map(|entry| entry.0)
    }

    /// The number of clusters with this configuration.
    pub fn count(&self, configuration: Configuration, basis: Basis) -> usize {
        let found = self.counts.binary_search_by_key(&configuration, |entry| entry.0);
        found.map_or(0, |at| self.counts[at].1[basis as usize])
    }

    /// The number of clusters that have a configuration on this basis.
    pub fn total(&self, basis: Basis) -> usize {
        self.counts.iter().map(|entry| entry.1[basis as usize]).sum()
    }

    /// The count over the total, from 0 to 1, or `None` if the total is 0.
    pub fn share(&self, configuration: Configuration, basis: Basis) -> Option<f64> {
        let total = self.total(basis);
        (total > 0).then(|| self.count(configuration, basis) as f64 / total as f64)
    }

    /// The commonest configuration by consensus, or by the full diagram where that ties.
    pub fn commonest(&self) -> Option<Configuration> {
        let votes = |entry: &&(_, [usize; 3])| (entry.1[1], entry.1[0]);
        self.counts.iter().rev().max_by_key(votes).map(|entry| entry.0)
    }
}

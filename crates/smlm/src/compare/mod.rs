//! Differences between experimental conditions.

mod design;
mod from_tables;
mod measure;
mod pooled;
mod sample;
mod tables;
mod values;

use persist_topo_core::{Parameter, Parameters};

pub use self::measure::{Condition, Measure, Pair};
pub use self::pooled::{MeanProfile, PooledTopology};
pub use self::sample::{Field, FieldSample};
use crate::{Analysis, Consensus, Error, Input};

/// Blinking that differs by less than this factor explains little.
const MIN_BLINKING_RATIO: f64 = 1.15;

/// Each condition's mean and standard deviation over replicates, and tests of their differences.
///
/// The clusters of a replicate's fields are pooled, and the replicate is the unit of the tests, as in
/// Pike et al. 2020. Fiducial markers are left out, and so is a measure that no field has.
///
/// | Measure | Is |
/// |---|---|
/// | `clusters`, `clusters_per_um2` | the clusters in a field, and per area of it; `clusters_per_area` if the unit is unknown |
/// | `clustered_share` | the percentage of detections that are in clusters |
/// | `detections`, `area`, `volume`, `density`, `radius_of_gyration` | the mean over clusters |
/// | `ring_share`, `shell_share` | the percentage of clusters of that shape |
/// | `ring_radius` | the mean over rings and shells |
/// | `one_hole_full`, `one_hole_consensus`, `one_hole_confident` | the percentage of clusters with one hole and no void |
///
/// ```
/// use persist_topo::smlm::{Analysis, Clusterer, Comparison, Pattern, Simulation};
///
/// let field = |group: &str, rings: usize, seed: u64| {
///     let detections = Simulation::grid(Pattern::RING, rings, 2)?.seed(seed).run()?.detections;
///     let result = Analysis::new(Clusterer::tomato(50.0, 20.0)).run(detections)?;
///     Ok::<_, persist_topo::smlm::Error>(result.sample(&format!("cell {seed}"), group))
/// };
/// let fields = [field("control", 16, 1)?, field("control", 17, 2)?, field("drug", 4, 3)?, field("drug", 5, 4)?];
/// let comparison = Comparison::between(&fields)?;
/// let clusters = comparison.measure("clusters").unwrap();
/// assert_eq!(clusters.conditions[0].values, [16.0, 17.0]);
/// assert_eq!(clusters.differing(0.05).count(), 1);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Comparison {
    /// The measures.
    pub measures: Vec<Measure>,
    /// The number of fields.
    #[cfg_attr(feature = "serde", serde(default))]
    pub fields: usize,
    /// How the fields were read differently, as clauses. These may explain a difference.
    #[cfg_attr(feature = "serde", serde(default))]
    pub unlike: Vec<String>,
    /// The detections of one molecule, where the fields tell. It is a check, and not among the measures.
    #[cfg_attr(feature = "serde", serde(default))]
    pub blinking: Option<Measure>,
    /// Each condition's topology, if the fields have one.
    #[cfg_attr(feature = "serde", serde(default))]
    pub pooled: Vec<PooledTopology>,
    /// The persistence that a counted bar exceeds, if the fields state it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub persistence: Option<f64>,
}

impl Comparison {
    /// Compares the conditions of fields that are given as tables, whose settings are unknown.
    ///
    /// # Errors
    /// As [`between`](Self::between), or if a table is not one of clusters.
    pub fn of(fields: &[Field]) -> Result<Self, Error> {
        let sample = |(number, field): (usize, &Field)| {
            let sample = FieldSample::new(&number.to_string(), &field.group, &field.clusters);
            let sample = sample.map_err(|error| Error::Field {
                field: number,
                group: field.group.clone(),
                problem: format!("cannot be used: {error}"),
            })?;
            Ok(field.replicate.iter().fold(sample, |sample, name| sample.replicate(name)))
        };
        Self::between(&(1..).zip(fields).map(sample).collect::<Result<Vec<_>, Error>>()?)
    }

    /// Compares the fields' conditions.
    ///
    /// # Errors
    /// If there is no field, there are over 500 conditions, 2D and 3D fields are mixed, only some have
    /// a pair or batch, or two were analysed with different settings.
    pub fn between(fields: &[FieldSample]) -> Result<Self, Error> {
        Input::check("the number of fields", 0.0, !fields.is_empty(), "at least 1")?;
        let groups = design::groups(fields)?;
        let settings: Vec<_> = fields.iter().map(|f| (f.name.as_str(), &f.parameters)).collect();
        let unlike = Parameters::disagreements(&settings);
        let of_analysis = Analysis::default().topology(Consensus::default()).parameters();
        if let Some(cause) = unlike.iter().find(|one| of_analysis.get(&one.parameter).is_some()) {
            return Err(Error::Unlike(Box::new(cause.clone())));
        }
        let definitions = values::measures(fields);
        let mut measures: Vec<_> =
            definitions.iter().filter_map(|one| Measure::new(one, &groups)).collect();
        let mut blinking = Measure::new(&values::blinking(), &groups);
        measure::adjust(&mut measures);
        measure::adjust(blinking.as_mut_slice());
        let persistence =
            fields.iter().find_map(|field| match field.parameters.get("persistence")? {
                Parameter::Real(persistence) => Some(*persistence),
                _ => None,
            });
        Ok(Self {
            measures,
            fields: fields.len(),
            unlike: unlike.iter().map(ToString::to_string).collect(),
            blinking,
            pooled: pooled::pool(fields, &groups),
            persistence,
        })
    }

    /// The measure with this name.
    pub fn measure(&self, name: &str) -> Option<&Measure> {
        self.measures.iter().find(|measure| measure.name == name)
    }

    /// What differs, with its [adjusted](Pair::adjusted) p-value. Between like conditions, the chance
    /// that anything does is at most `level`.
    pub fn differences(&self, level: f64) -> impl Iterator<Item = (&Measure, &Pair, f64)> {
        let pairs = self.measures.iter().flat_map(|m| m.pairs.iter().map(move |pair| (m, pair)));
        pairs.filter_map(move |(measure, pair)| {
            Some((measure, pair, pair.adjusted.filter(|&p| p < level)?))
        })
    }

    /// The conditions whose molecules blink most and least, if they differ in that. More blinks give
    /// more, larger and denser clusters, with no change in the biology.
    pub fn unequal_blinking(&self) -> Option<[&Condition; 2]> {
        let measure = self.blinking.as_ref()?;
        let means = || measure.conditions.iter().filter_map(|one| Some((one, one.summary?.mean)));
        let high = means().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let low = means().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let is_theirs =
            |pair: &&Pair| [high.0, low.0].iter().all(|one| pair.groups.contains(&one.group));
        let is_chance = measure.pairs.iter().find(is_theirs)?.adjusted.is_some_and(|p| p >= 0.05);
        (high.1 >= MIN_BLINKING_RATIO * low.1 && !is_chance).then_some([high.0, low.0])
    }
}

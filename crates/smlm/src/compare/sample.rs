//! What a comparison needs to know of one field.

use persist_topo_core::{Column, Parameters, Table};

use crate::{Basis, ClusterStats, Configuration, Error, FieldResult, Input, Vote};

/// A field that is given as a table, and its place in the experiment.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// Its condition.
    pub group: String,
    /// Its biological replicate within the condition. Without one, it is a replicate of its own.
    pub replicate: Option<String>,
    /// Its [clusters table](crate::FieldResult::clusters_table).
    pub clusters: Table,
}

/// One analysed field of an experiment, from [`FieldResult::sample`], a stored folder or a table.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldSample {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) replicate: Option<String>,
    pub(super) dims: usize,
    pub(super) parameters: Parameters,
    clusters: Vec<Cluster>,
}

/// The measurements whose means are compared.
const AVERAGED: [&str; 5] = ["detections", "area", "volume", "density", "radius_of_gyration"];
const ONE_HOLE: [&str; 3] = ["one_hole_full", "one_hole_consensus", "one_hole_confident"];

#[derive(Debug, Clone, PartialEq)]
struct Cluster {
    /// In the order of [`AVERAGED`].
    sizes: [Option<f64>; 5],
    /// In the order of [`Basis::ALL`].
    configurations: [Option<Configuration>; 3],
}

impl FieldResult {
    /// This field as a member of an experiment, with its settings but without its detections.
    pub fn sample(&self, name: &str, group: &str) -> FieldSample {
        let topology = self.topology.as_ref().filter(|topology| topology.max_dim > 0);
        let cluster = |(index, stats): (usize, &ClusterStats)| {
            let shape = topology.and_then(|topology| topology.shapes.get(index)?.as_ref().ok());
            Cluster {
                sizes: [
                    Some(stats.detections as f64),
                    Some(stats.area),
                    stats.volume,
                    stats.density,
                    Some(stats.radius_of_gyration),
                ],
                configurations: Basis::ALL.map(|basis| shape?.configuration(basis)),
            }
        };
        FieldSample {
            name: name.into(),
            group: group.into(),
            replicate: None,
            dims: self.detections.dims(),
            parameters: self.parameters.clone(),
            clusters: self
                .stats
                .iter()
                .enumerate()
                .filter(|(_, stats)| !stats.fiducial)
                .map(cluster)
                .collect(),
        }
    }
}

impl FieldSample {
    /// A field with this [clusters table](FieldResult::clusters_table), as read back from a file.
    /// A table does not say how it was made, so give that with [`parameters`](Self::parameters).
    ///
    /// # Errors
    /// If the table has no `detections`, or a measurement is not a number.
    pub fn new(name: &str, group: &str, clusters: &Table) -> Result<Self, Error> {
        if clusters.rows() > 0 {
            clusters.numbers("detections")?;
        }
        let columns = |names: &[&str]| -> Result<Vec<_>, Input> {
            names.iter().map(|name| optional_numbers(clusters, name)).collect()
        };
        let sizes = columns(&AVERAGED)?;
        let counts = columns(&["holes", "voids", "consensus_holes", "consensus_voids"])?;
        let agreement = optional_numbers(clusters, "agreement")?;
        let markers = clusters.flags("fiducial").unwrap_or_default();
        let cluster = |row: usize| {
            let [full, consensus] = [0, 2].map(|first| {
                let (holes, voids) = (counts[first][row]?, counts[first + 1][row].unwrap_or(0.0));
                Some(Configuration { holes: holes as usize, voids: voids as usize })
            });
            let confident = consensus.filter(|_| agreement[row] > Some(Vote::CONFIDENT));
            Cluster {
                sizes: std::array::from_fn(|measure| sizes[measure][row]),
                configurations: [full, consensus, confident],
            }
        };
        Ok(Self {
            name: name.into(),
            group: group.into(),
            replicate: None,
            dims: 2 + usize::from(clusters.column("z").is_some()),
            parameters: Parameters::default(),
            clusters: (0..clusters.rows())
                .filter(|&row| markers.get(row) != Some(&Some(true)))
                .map(cluster)
                .collect(),
        })
    }

    /// Names its biological replicate. Without one, it is a replicate of its own.
    #[must_use]
    pub fn replicate(self, replicate: &str) -> Self {
        Self { replicate: Some(replicate.into()), ..self }
    }

    /// States how the field was analysed, as [`FieldResult::parameters`] does.
    #[must_use]
    pub fn parameters(self, parameters: Parameters) -> Self {
        Self { parameters, ..self }
    }

    /// For each measure, its name and the values that a replicate pools.
    pub(super) fn values(&self) -> Vec<(&'static str, Vec<f64>)> {
        let each = |value: &dyn Fn(&Cluster) -> Option<f64>| {
            self.clusters.iter().filter_map(value).collect()
        };
        let percent =
            |found| if found == (Configuration { holes: 1, voids: 0 }) { 100.0 } else { 0.0 };
        let mut values = vec![("clusters", vec![self.clusters.len() as f64])];
        values.extend((0..).zip(AVERAGED).map(|(at, name)| (name, each(&|c| c.sizes[at]))));
        values.extend(
            (0..)
                .zip(ONE_HOLE)
                .map(|(at, name)| (name, each(&|c| c.configurations[at].map(percent)))),
        );
        values
    }
}

/// A column's numbers, all missing if it is absent or blank. A reader cannot type a blank column.
fn optional_numbers(table: &Table, name: &str) -> Result<Vec<Option<f64>>, Input> {
    let is_blank = match table.column(name) {
        Some(Column::Text(cells)) => cells.iter().all(String::is_empty),
        Some(Column::Boolean(cells)) => cells.iter().all(Option::is_none),
        column => column.is_none(),
    };
    let numbers = if is_blank { vec![f64::NAN; table.rows()] } else { table.numbers(name)? };
    Ok(numbers.into_iter().map(|value| Some(value).filter(|value| !value.is_nan())).collect())
}

//! What a comparison needs to know of one field.

use persist_topo_core::{Bar, Parameters, Table};

use crate::{Basis, ClusterStats, Configuration, FieldResult, RadialProfile, ShapeKind};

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

/// One analysed field of an experiment, from [`FieldResult::sample`], a stored folder or tables.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldSample {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) replicate: Option<String>,
    pub(super) block: Option<String>,
    pub(super) dims: usize,
    pub(super) parameters: Parameters,
    pub(super) clusters: Vec<Cluster>,
    pub(super) detections: Option<usize>,
    pub(super) fiducial_detections: usize,
    /// With whether it is in square nanometres.
    pub(super) area: Option<(f64, bool)>,
    pub(super) blinking: Option<f64>,
    /// Those of dimensions 1 and 2.
    pub(super) bars: Vec<Bar>,
    pub(super) profiles: Vec<Profile>,
}

/// The measurements whose means are compared.
pub(super) const AVERAGED: [&str; 5] =
    ["detections", "area", "volume", "density", "radius_of_gyration"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Cluster {
    /// In the order of [`AVERAGED`].
    pub(super) sizes: [Option<f64>; 5],
    /// In the order of [`Basis::ALL`].
    pub(super) configurations: [Option<Configuration>; 3],
    pub(super) shape: Option<ShapeKind>,
    /// Only for a ring or a shell.
    pub(super) ring_radius: Option<f64>,
}

/// The radial profile of one kind of cluster.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Profile {
    pub(super) kind: Kind,
    pub(super) clusters: usize,
    pub(super) bin_width: f64,
    pub(super) share: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Shape(ShapeKind),
    Configuration(Configuration),
}

impl FieldResult {
    /// This field as a member of an experiment, with its settings but without its detections.
    pub fn sample(&self, name: &str, group: &str) -> FieldSample {
        let topology = self.topology.as_ref().filter(|topology| topology.max_dim > 0);
        let cluster = |(index, stats): (usize, &ClusterStats)| {
            let found = topology.and_then(|topology| topology.shapes.get(index)?.as_ref().ok());
            let call = self.shapes.as_ref().and_then(|shapes| shapes.calls.get(index));
            Cluster {
                sizes: [
                    Some(stats.detections as f64),
                    Some(stats.area),
                    stats.volume,
                    stats.density,
                    Some(stats.radius_of_gyration),
                ],
                configurations: Basis::ALL.map(|basis| found?.configuration(basis)),
                shape: call.map(|call| call.kind),
                ring_radius: call
                    .filter(|call| call.kind.is_hollow())
                    .and_then(|call| Some(call.fit?.radius)),
            }
        };
        let profile = |kind, found: &RadialProfile| Profile {
            kind,
            clusters: found.clusters,
            bin_width: found.bin_width,
            share: found.share.clone(),
        };
        let by_shape =
            self.shape_profiles.iter().map(|one| profile(Kind::Shape(one.kind), &one.profile));
        let by_holes = (self.profiles.iter().filter(|_| topology.is_some()))
            .map(|one| profile(Kind::Configuration(one.configuration), one));
        let barcodes = topology.into_iter().flat_map(|topology| topology.shapes.iter().flatten());
        let (markers, structures): (Vec<_>, Vec<_>) =
            self.stats.iter().enumerate().partition(|(_, stats)| stats.fiducial);
        FieldSample {
            parameters: self.parameters.clone(),
            detections: Some(self.detections.len()),
            fiducial_detections: markers.iter().map(|(_, stats)| stats.detections).sum(),
            area: Some((self.area, self.detections.nanometres)),
            blinking: self.blinking,
            bars: barcodes
                .flat_map(|found| found.barcode.bars())
                .filter(|bar| bar.dim > 0)
                .copied()
                .collect(),
            profiles: by_shape.chain(by_holes).collect(),
            ..FieldSample::of(
                name,
                group,
                self.detections.dims(),
                structures.into_iter().map(cluster).collect(),
            )
        }
    }
}

impl FieldSample {
    pub(super) fn of(name: &str, group: &str, dims: usize, clusters: Vec<Cluster>) -> Self {
        Self {
            name: name.into(),
            group: group.into(),
            replicate: None,
            block: None,
            dims,
            parameters: Parameters::default(),
            clusters,
            detections: None,
            fiducial_detections: 0,
            area: None,
            blinking: None,
            bars: Vec::new(),
            profiles: Vec::new(),
        }
    }

    /// Names its biological replicate. Without one, it is a replicate of its own.
    #[must_use]
    pub fn replicate(self, replicate: &str) -> Self {
        Self { replicate: Some(replicate.into()), ..self }
    }

    /// Names its pair or batch, such as the donor or the day. Conditions are then compared within those.
    #[must_use]
    pub fn block(self, block: &str) -> Self {
        Self { block: Some(block.into()), ..self }
    }

    /// States how the field was analysed, as [`FieldResult::parameters`] does.
    #[must_use]
    pub fn parameters(self, parameters: Parameters) -> Self {
        Self { parameters, ..self }
    }

    /// States the number of detections that were clustered, noise included.
    #[must_use]
    pub fn detections(self, detections: usize) -> Self {
        Self { detections: Some(detections), ..self }
    }

    /// States the field's [`area`](FieldResult::area), and whether that is in square nanometres.
    #[must_use]
    pub fn area(self, area: f64, in_nanometres: bool) -> Self {
        Self { area: Some((area, in_nanometres)), ..self }
    }

    /// States the field's [`blinking`](FieldResult::blinking).
    #[must_use]
    pub fn blinking(self, blinking: f64) -> Self {
        Self { blinking: Some(blinking), ..self }
    }
}

//! Results as rows and columns.

use persist_topo_core::{Categories, Column, Detections, End, Table};
use persist_topo_tomato::ClusterId;

use crate::columns::{optional_counts, table};
use crate::{
    Agreements, Basis, ClusterStats, Configuration, Error, FieldResult, Input, RadialProfile,
    Score, Shape, ShapeCalls, Shares, Simulated, SweepResult, Topology,
};

/// A column with more values than this holds something other than colours or rounds of imaging.
const MAX_CHANNELS: usize = 1000;
const AXES: [&str; 3] = ["x", "y", "z"];

type Columns = Vec<(&'static str, Column)>;

fn coordinates(detections: &Detections) -> impl Iterator<Item = (&'static str, Column)> {
    let columns = detections.coordinates.columns().into_iter();
    AXES.into_iter().zip(columns.map(|values| Column::Float(values.to_vec())))
}

/// Holes and voids, each missing if its dimension was not computed.
fn configuration_columns(
    [holes, voids]: [&'static str; 2],
    configurations: &[Option<Configuration>],
    max_dim: usize,
) -> Columns {
    let counts = |dim: usize, count: fn(Configuration) -> usize| {
        optional_counts(configurations.iter().map(|c| c.filter(|_| dim <= max_dim).map(count)))
    };
    vec![(holes, counts(1, |c| c.holes)), (voids, counts(2, |c| c.voids))]
}

fn topology_columns(topology: &Topology) -> Columns {
    let on = |basis, names| {
        let configurations: Vec<_> = topology.configurations(basis).collect();
        configuration_columns(names, &configurations, topology.max_dim)
    };
    let mut columns = on(Basis::Full, ["holes", "voids"]);
    columns.extend(on(Basis::Consensus, ["consensus_holes", "consensus_voids"]));
    let shapes = || topology.shapes.iter().map(Result::as_ref);
    let agreement = shapes().map(|shape| Some(shape.ok()?.consensus?.agreement));
    let status = shapes().map(|shape| shape.map_or_else(ToString::to_string, |_| "ok".to_owned()));
    columns.extend([("agreement", Column::floats(agreement)), ("status", Column::text(status))]);
    let alone = |dim: usize, of: fn(Agreements) -> f64| {
        Column::floats(
            shapes()
                .map(|shape| shape.ok()?.agreements.filter(|_| dim <= topology.max_dim).map(of)),
        )
    };
    columns.push(("holes_agreement", alone(1, |agreements| agreements.holes)));
    columns.push(("voids_agreement", alone(2, |agreements| agreements.voids)));
    columns
}

fn profile_columns<'a>(profiles: impl Iterator<Item = &'a RadialProfile> + Clone) -> Columns {
    let each = || profiles.clone();
    vec![
        (
            "clusters",
            Column::counts(each().flat_map(|p| std::iter::repeat_n(p.clusters, p.share.len()))),
        ),
        ("radius", Column::floats(each().flat_map(RadialProfile::radii))),
        ("share", Column::floats(each().flat_map(|p| p.share.iter().copied()))),
        ("density", Column::floats(each().flat_map(|p| p.density.iter().copied()))),
    ]
}

fn score_columns(scores: &[Option<Score>]) -> Columns {
    let column = |figure: fn(Score) -> f64| Column::floats(scores.iter().map(|s| s.map(figure)));
    vec![
        ("adjusted_rand", column(|score| score.adjusted_rand)),
        ("correct", column(|score| score.correct)),
        ("false_positive", column(|score| score.false_positive)),
        ("false_negative", column(|score| score.false_negative)),
        ("wrong_cluster", column(|score| score.wrong_cluster)),
    ]
}

/// These panic if the result's public lists have been changed to disagree in length.
impl FieldResult {
    /// Every table that this result has, with its name: `labels`, `clusters`, `modes` for ToMATo,
    /// with the topology `bars`, `radial` and `shares`, with the shapes `shape_radial`, and with a
    /// truth `score`.
    ///
    /// ```
    /// use persist_topo::smlm::{Analysis, Clusterer, Scenario};
    ///
    /// let field = Scenario::HighSeparated.simulation(2)?.run()?;
    /// let tables = Analysis::new(Clusterer::tomato(30.0, 10.0)).run(field.detections)?.tables();
    /// assert_eq!((tables[1].0, tables[1].1.rows(), tables.len()), ("clusters", 4, 3));
    /// # Ok::<(), persist_topo::smlm::Error>(())
    /// ```
    pub fn tables(&self) -> Vec<(&'static str, Table)> {
        let all = [
            ("labels", Some(self.labels_table())),
            ("clusters", Some(self.clusters_table())),
            ("modes", self.modes_table()),
            ("bars", self.bars_table()),
            ("radial", self.radial_table()),
            ("shares", self.shares_table()),
            ("shape_radial", self.shape_radial_table()),
            ("score", self.score.as_ref().map(Score::to_table)),
        ];
        all.into_iter().filter_map(|(name, table)| Some((name, table?))).collect()
    }

    /// `row,x,y[,z],cluster` for each detection. `row` is its input row, counted from 0. Noise has
    /// cluster 0, or an empty name if the clusters are named groups.
    pub fn labels_table(&self) -> Table {
        let clusters = &self.clustering.clusters;
        let rows = ("row", Column::counts(self.detections.rows.iter().map(|&row| row as usize)));
        let indices = clusters.labels().iter().map(|id| id.map(ClusterId::index));
        let cluster = ("cluster", clusters.column(indices));
        table([rows].into_iter().chain(coordinates(&self.detections)).chain([cluster]))
    }

    /// `cluster,detections,area,volume,density,x,y[,z],sd_x,sd_y[,sd_z],radius_of_gyration`, then
    /// `frame_mean,frame_sd` if there are frames, and with the topology
    /// `holes,voids,consensus_holes,consensus_voids,agreement,status,holes_agreement,voids_agreement`.
    /// The status is `ok` or a reason. The shape test adds `shape,hollow_p,ring_radius,wall_width,coverage`.
    /// Last come `fiducial`, `on_edge` and, with several channels, `detections_NAME` for each.
    pub fn clusters_table(&self) -> Table {
        let floats = |value: &dyn Fn(&ClusterStats) -> Option<f64>| {
            Column::floats(self.stats.iter().map(value))
        };
        let mut columns = vec![
            ("cluster", self.clustering.clusters.column((0..self.stats.len()).map(Some))),
            ("detections", Column::counts(self.stats.iter().map(|stats| stats.detections))),
            ("area", floats(&|stats| Some(stats.area))),
            ("volume", floats(&|stats| stats.volume)),
            ("density", floats(&|stats| stats.density)),
        ];
        let axes = 0..self.detections.dims();
        columns.extend(axes.clone().map(|k| (AXES[k], floats(&|stats| Some(stats.centroid[k])))));
        columns.extend(axes.map(|k| (["sd_x", "sd_y", "sd_z"][k], floats(&|s| Some(s.sd?[k])))));
        columns.push(("radius_of_gyration", floats(&|stats| Some(stats.radius_of_gyration))));
        if self.detections.frame.is_some() {
            columns.push(("frame_mean", floats(&|stats| Some(stats.frame?.mean))));
            columns.push(("frame_sd", floats(&|stats| stats.frame?.sd)));
        }
        columns.extend(self.topology.iter().flat_map(topology_columns));
        columns.extend(self.shapes.iter().flat_map(ShapeCalls::columns));
        columns.push(("fiducial", Column::flags(self.stats.iter().map(|stats| stats.fiducial))));
        columns.push(("on_edge", Column::flags(self.stats.iter().map(|stats| stats.on_edge))));
        let add = |table: Table, (name, column)| table.with(name, column);
        self.channel_columns()
            .into_iter()
            .try_fold(table(columns), add)
            .expect("a count for each cluster")
    }

    /// Each cluster's detections in each channel, where there are several.
    fn channel_columns(&self) -> Vec<(String, Column)> {
        let is_few = |channel: &&Categories| (2..=MAX_CHANNELS).contains(&channel.names.len());
        let Some(channel) = self.detections.channel.as_ref().filter(is_few) else {
            return Vec::new();
        };
        let mut counts = vec![vec![0; self.stats.len()]; channel.names.len()];
        for (id, &code) in self.clustering.clusters.labels().iter().zip(&channel.codes) {
            id.iter().for_each(|id| counts[code as usize][id.index()] += 1);
        }
        let named = channel.names.iter().zip(counts);
        named.map(|(name, counts)| (format!("detections_{name}"), Column::counts(counts))).collect()
    }

    /// The input's own table, with a `cluster` for each of its rows. Blinks that were merged all have
    /// their chain's, and a row that was left out has none. A column that was already called
    /// `cluster` becomes `input_cluster`.
    ///
    /// # Errors
    /// If the table lacks a row that was analysed.
    pub fn annotate(&self, input: Table) -> Result<Table, Error> {
        let clusters = &self.clustering.clusters;
        let mut ids = vec![None; input.rows()];
        let mut assign = |(row, position): (u32, u32)| {
            Input::check_index("input row", row as usize, ids.len())?;
            ids[row as usize] = Some(clusters.labels()[position as usize]);
            Ok::<_, Input>(())
        };
        match &self.merged_rows {
            Some(rows) => rows.iter().copied().try_for_each(&mut assign)?,
            None => self.detections.rows.iter().copied().zip(0..).try_for_each(&mut assign)?,
        }
        let mut column = clusters.column(ids.iter().map(|id| id.flatten().map(ClusterId::index)));
        if let Column::Integer(numbers) = &mut column {
            numbers.iter_mut().zip(&ids).for_each(|(number, id)| *number = id.and(*number));
        }
        let mut spare = "input_cluster".to_owned();
        while input.column(&spare).is_some() {
            spare.insert_str(0, "input_");
        }
        let renamed = match input.column("cluster").cloned() {
            Some(own) => input.with(spare, own)?,
            None => input,
        };
        Ok(renamed.with("cluster", column)?)
    }

    /// `birth,death` for each of ToMATo's modes. One that never dies has a death of minus infinity.
    pub fn modes_table(&self) -> Option<Table> {
        let modes = self.clustering.diagram.as_ref()?.bars();
        let deaths = modes.iter().map(|mode| mode.death().unwrap_or(f64::NEG_INFINITY));
        let births = modes.iter().map(|mode| mode.birth);
        Some(table([("birth", Column::floats(births)), ("death", Column::floats(deaths))]))
    }

    /// `cluster,dim,birth,death,censored` for each bar. One that never dies has a death of infinity.
    pub fn bars_table(&self) -> Option<Table> {
        let shapes = self.topology.as_ref()?.shapes.iter().enumerate();
        let bars = shapes.flat_map(|(index, shape)| {
            let bars = shape.iter().flat_map(|shape: &Shape| shape.barcode.bars());
            bars.map(move |bar| (index, bar))
        });
        let each = || bars.clone().map(|(_, bar)| bar);
        Some(table([
            (
                "cluster",
                self.clustering.clusters.column(bars.clone().map(|(index, _)| Some(index))),
            ),
            ("dim", Column::counts(each().map(|bar| bar.dim))),
            ("birth", Column::floats(each().map(|bar| bar.birth))),
            ("death", Column::floats(each().map(|bar| bar.death().unwrap_or(f64::INFINITY)))),
            ("censored", Column::flags(each().map(|bar| matches!(bar.end, End::Censored(_))))),
        ]))
    }

    /// `holes,voids,clusters,radius,share,density` for each bin of each profile.
    pub fn radial_table(&self) -> Option<Table> {
        let max_dim = self.topology.as_ref()?.max_dim;
        let bins = self
            .profiles
            .iter()
            .flat_map(|p| std::iter::repeat_n(Some(p.configuration), p.share.len()));
        let columns = configuration_columns(["holes", "voids"], &bins.collect::<Vec<_>>(), max_dim);
        Some(table(columns.into_iter().chain(profile_columns(self.profiles.iter()))))
    }

    /// `shape,clusters,radius,share,density` for each bin of each shape's profile.
    pub fn shape_radial_table(&self) -> Option<Table> {
        self.shapes.as_ref()?;
        let each = self.shape_profiles.iter();
        let kinds =
            each.clone().flat_map(|p| std::iter::repeat_n(p.kind.name(), p.profile.share.len()));
        Some(table(
            [("shape", Column::text(kinds))]
                .into_iter()
                .chain(profile_columns(each.map(|p| &p.profile))),
        ))
    }

    /// `holes,voids`, then the number and share of clusters with that configuration on each basis:
    /// `full,full_share,consensus,consensus_share,confident,confident_share`.
    pub fn shares_table(&self) -> Option<Table> {
        let topology = self.topology.as_ref()?;
        let shares: Shares = topology.shares();
        let configurations: Vec<_> = shares.configurations().map(Some).collect();
        let mut columns =
            configuration_columns(["holes", "voids"], &configurations, topology.max_dim);
        for (basis, share) in
            Basis::ALL.into_iter().zip(["full_share", "consensus_share", "confident_share"])
        {
            let each = shares.configurations();
            columns
                .push((basis.name(), Column::counts(each.clone().map(|c| shares.count(c, basis)))));
            columns.push((share, Column::floats(each.map(|c| shares.share(c, basis)))));
        }
        Some(table(columns))
    }
}

impl Score {
    /// One row of `adjusted_rand,correct,false_positive,false_negative,wrong_cluster`.
    pub fn to_table(&self) -> Table {
        table(score_columns(&[Some(*self)]))
    }
}

impl SweepResult {
    /// `method,radius,threshold,clusters,noise` for each trial, then the columns of a [`Score`]
    /// and `agreement`.
    pub fn to_table(&self) -> Table {
        let trials = || self.trials.iter();
        let columns = [
            ("method", Column::text(trials().map(|trial| trial.clusterer.name()))),
            ("radius", Column::floats(trials().map(|trial| trial.clusterer.radius()))),
            ("threshold", Column::floats(trials().map(|trial| trial.clusterer.threshold()))),
            ("clusters", Column::floats(trials().map(|trial| trial.clusters))),
            ("noise", Column::floats(trials().map(|trial| trial.noise))),
        ];
        let scores: Vec<_> = trials().map(|trial| trial.score).collect();
        let agreement = ("agreement", Column::floats(trials().map(|trial| trial.agreement)));
        table(columns.into_iter().chain(score_columns(&scores)).chain([agreement]))
    }
}

impl Simulated {
    /// `x_nm,y_nm[,z_nm],uncertainty_nm,molecule,true_cluster,frame` for each detection. The truth is
    /// numbered from 1: a false detection has molecule 0, and noise has cluster 0.
    pub fn to_table(&self) -> Table {
        let molecules = self.molecule.iter().map(|m| m.map_or(0, |m| m as usize + 1));
        let uncertainty =
            self.detections.uncertainty.clone().map(|u| ("uncertainty_nm", Column::Float(u)));
        let axes = ["x_nm", "y_nm", "z_nm"]
            .into_iter()
            .zip(coordinates(&self.detections).map(|axis| axis.1));
        let truth = [
            ("molecule", Column::counts(molecules)),
            ("true_cluster", Column::counts(self.truth.numbers())),
        ];
        let frames =
            self.detections.frame.iter().map(|frames| frames.iter().copied().map(Some).collect());
        table(
            axes.chain(uncertainty)
                .chain(truth)
                .chain(frames.map(|frames| ("frame", Column::Integer(frames)))),
        )
    }
}

//! An analysed field's files and findings, and a sweep's.

use std::borrow::Cow;

use super::shapes::describe_shapes;
use super::words::{counted, length};
use super::writer::write_and_draw;
use super::{ResultWriter, Save};
use crate::Result;
use crate::smlm::{Basis, FieldResult, Skipped, SweepResult, Topology};

impl Save for FieldResult {
    fn command(&self) -> &'static str {
        if self.topology.is_some() { "topology" } else { "cluster" }
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        writer.add_parameters(&self.parameters);
        writer.in_nanometres |= self.detections.nanometres;
        describe_clusters(self, writer)?;
        if let Some(shapes) = &self.shapes {
            describe_shapes(shapes, writer)?;
        }
        if let Some(topology) = &self.topology {
            describe_topology(topology, writer);
        }
        if let Some(score) = self.score {
            writer.record("score", score)?;
            writer.finding(format!(
                "Against the truth, {:.1}% of detections are right, and the adjusted Rand index is {:.3}.",
                score.correct, score.adjusted_rand
            ));
        }
        let write = |writer: &mut ResultWriter| {
            self.tables().into_iter().try_for_each(|(name, table)| match name {
                "clusters" | "shares" | "score" => writer.show(name, table),
                _ => writer.folder.table(name, Cow::Owned(table)),
            })
        };
        #[cfg(feature = "plot")]
        let (named, scales, renders) =
            (writer.close_ups.clone(), writer.scales.clone(), writer.renders);
        write_and_draw!(writer, write, |unit| {
            let named: Vec<_> = named.iter().map(String::as_str).collect();
            let mut figures = crate::plot::field_figures(self, unit, &named)?;
            let chosen = named.iter().filter_map(|name| self.clustering.clusters.find(name));
            for cluster in chosen.collect::<std::collections::BTreeSet<_>>() {
                figures.push(crate::plot::cluster_filtration(self, cluster, &scales, unit)?);
            }
            figures
                .splice(..0, renders.then(|| crate::plot::rendered_image(self, unit)).transpose()?);
            figures
        })
    }
}

fn describe_clusters(result: &FieldResult, writer: &mut ResultWriter) -> Result<()> {
    let (clusters, detections) = (&result.clustering.clusters, result.detections.len());
    writer.record("detections", detections)?;
    writer.record("dims", result.detections.dims())?;
    let fiducials = result.stats.iter().filter(|stats| stats.fiducial).count();
    writer.record("clusters", clusters.len() - fiducials)?;
    writer.record("fiducials", fiducials)?;
    writer.record("area", result.area)?;
    writer.record("blinking", result.blinking)?;
    writer.record("nanometres", writer.in_nanometres)?;
    writer.record("noise", clusters.noise().len())?;
    let removed =
        |before: usize, after: usize| before.checked_sub(after).filter(|&count| count > 0);
    writer.choice("dimensions", result.detections.dims());
    let filtered = result.filtered_detections;
    writer.choice("detections_filtered_out", removed(result.input_detections, filtered));
    writer.choice("blinks_merged_away", removed(filtered, detections));
    writer.choice("clusters_filtered_out", removed(result.unfiltered_clusters, clusters.len()));
    let chosen = result.clustering.threshold.filter(|_| result.clusterer.threshold().is_none());
    writer.choice("prominence", chosen);
    let estimates = result.clustering.estimates;
    let radius = estimates.map(|estimates| estimates.radius);
    writer.choice("radius", radius.filter(|_| result.clusterer.radius().is_none()));
    writer.choice("blinks", estimates.map(|estimates| estimates.blinks));
    writer.finding(format!(
        "Found {} among {}, with {} left as noise.",
        counted(clusters.len() - fiducials, "cluster"),
        counted(detections, "detection"),
        clusters.noise().len()
    ));
    if fiducials > 0 {
        let markers = counted(fiducials, "fiducial marker");
        writer.finding(format!("Left out of the statistics: {markers}, flagged in clusters.csv."));
    }
    if let Some(estimates) = estimates {
        writer.record("looks_random", estimates.looks_random)?;
        if estimates.looks_random && detections > 0 {
            let blinking = match estimates.blinks {
                1.0 => String::new(),
                blinks => format!(", each seen about {blinks:.1} times,"),
            };
            writer.finding(format!(
                "The field looks random: molecules scattered by chance{blinking} would give clumps like these."
            ));
        }
    }
    Ok(())
}

fn describe_topology(topology: &Topology, writer: &mut ResultWriter) {
    writer.choice("persistence", topology.persistence);
    writer.choice("max_dim", topology.max_dim);
    let shares = topology.shares();
    let (basis, by) = if topology.replicates > 0 {
        (Basis::Consensus, "consensus")
    } else {
        (Basis::Full, "the full diagram")
    };
    if let Some(commonest) = shares.commonest() {
        let voids = if topology.max_dim > 1 {
            format!(" and {}", counted(commonest.voids, "void"))
        } else {
            String::new()
        };
        let of = |basis| format!("{} of {}", shares.count(commonest, basis), shares.total(basis));
        let confident = if topology.replicates > 0 {
            format!(", and {} confident ones", of(Basis::Confident))
        } else {
            String::new()
        };
        writer.finding(format!(
            "Counting Rips bars longer than {}, the commonest configuration is {}{voids}: {} clusters by {by}{confident}.",
length(topology.persistence, writer.in_nanometres),
            counted(commonest.holes, "hole"),
            of(basis)
        ));
    }
    let skipped = topology
        .shapes
        .iter()
        .filter(|shape| shape.as_ref().is_err_and(|why| *why != Skipped::Fiducial))
        .count();
    if skipped > 0 {
        let skipped = counted(skipped, "cluster");
        writer.finding(format!("Skipped {skipped}; the status in clusters.csv says why."));
    }
}

impl Save for SweepResult {
    fn command(&self) -> &'static str {
        "sweep"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        let counts = || self.trials.iter().map(|trial| trial.clusters as usize);
        let (min, max) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
        let settings = counted(self.trials.len(), "setting");
        writer.finding(format!("Tried {settings}, which gave {min} to {max} clusters."));
        if self.trials.iter().any(|trial| trial.agreement.is_some()) && self.recommended().is_none()
        {
            writer.finding("No setting is recommended, as the automatic clustering finds nothing that chance would not give.");
        }
        if let Some(best) = self.recommended() {
            let parts =
                [("radius", best.clusterer.radius()), ("threshold", best.clusterer.threshold())];
            let parts =
                parts.iter().filter_map(|&(name, value)| Some(format!("{name} {}", value?)));
            let setting = parts.collect::<Vec<_>>().join(" and ");
            writer.record("recommended", best)?;
            writer.finding(match (best.score, best.agreement.unwrap_or(0.0)) {
                (Some(score), _) => format!("The best is {setting}, with {:.1}% of detections right.", score.correct),
                (None, index) => format!(
                    "The recommended setting is {setting}: it agrees best with the automatic clusters (adjusted Rand index {index:.2})."
                ),
            });
        }
        let write = |writer: &mut ResultWriter| writer.show("sweep", self.to_table());
        write_and_draw!(writer, write, |unit| crate::plot::sweep_figures(self, unit))
    }
}

//! One analysed field, from its result to its files.

use anyhow::Result;
use persist_topo::plot::{LengthUnit, field_figures};
use persist_topo::prelude::*;
use persist_topo::smlm::{FieldResult, Topology};

use crate::run::Run;
use crate::terminal::counted;

pub(crate) fn describe(
    run: &mut Run,
    result: &FieldResult,
    nanometres: bool,
    named: &[String],
) -> Result<()> {
    let (clusters, detections) = (&result.clustering.clusters, result.detections.len());
    run.record("detections", detections)?;
    run.record("dims", result.detections.dims())?;
    run.record("clusters", clusters.len())?;
    run.record("noise", clusters.noise().len())?;
    let removed = |before: usize, after: usize| Some(before - after).filter(|&count| count > 0);
    run.chose("dimensions", result.detections.dims());
    run.chose(
        "detections_filtered_out",
        removed(result.input_detections, result.filtered_detections),
    );
    run.chose("blinks_merged_away", removed(result.filtered_detections, detections));
    run.chose(
        "prominence",
        result.clustering.threshold.filter(|_| result.clusterer.threshold().is_none()),
    );
    run.found(format!(
        "Found {} among {}, of which {} are noise.",
        counted(clusters.len(), "cluster"),
        counted(detections, "detection"),
        clusters.noise().len()
    ));
    if let Some(topology) = &result.topology {
        describe_topology(run, result, topology, if nanometres { " nm" } else { "" });
    }

    let write = |run: &mut Run| {
        result.tables().into_iter().try_for_each(|(name, table)| match name {
            "clusters" | "shares" => run.show(name, table),
            _ => run.write(name, &table),
        })
    };
    let named: Vec<_> = named.iter().map(String::as_str).collect();
    let draw = || Ok(field_figures(result, length_unit(nanometres), &named)?);
    run.write_and_draw(write, !named.is_empty(), draw)
}

pub(crate) fn length_unit(nanometres: bool) -> LengthUnit {
    if nanometres { LengthUnit::Nanometres } else { LengthUnit::Unknown }
}

fn describe_topology(run: &mut Run, result: &FieldResult, topology: &Topology, unit: &str) {
    run.chose("persistence", topology.persistence);
    run.chose("max_dim", topology.max_dim);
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
        run.found(format!(
            "The commonest shape is {}{voids}: {} clusters by {by}{confident}.",
            counted(commonest.holes, "hole"),
            of(basis)
        ));
        if let Some(profile) =
            result.profiles.iter().find(|profile| profile.configuration == commonest)
        {
            let peak = profile.share_peak() as f32;
            run.found(format!("Their detections are commonest {peak}{unit} from the centre."));
        }
    }
    let skipped = topology.shapes.iter().filter(|shape| shape.is_err()).count();
    if skipped > 0 {
        run.found(format!(
            "Skipped {}; the status in clusters.csv says why.",
            counted(skipped, "cluster")
        ));
    }
}

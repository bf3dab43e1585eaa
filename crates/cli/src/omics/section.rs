//! One section, from its data to its files.

use anyhow::{Result, anyhow, ensure};
use persist_topo::lattice::{self, Aligned};
use persist_topo::plot::{CossRun, coss_figures};
use persist_topo::prelude::*;
use persist_topo::svg::{Calls, Divisor, ModuleFinder};
use persist_topo::topo_core::SpatialData;
use serde_json::json;

use super::Scoring;
use crate::run::Run;
use crate::terminal::{counted, some_of};

pub(crate) fn analyse(
    run: &mut Run,
    data: SpatialData,
    scoring: &Scoring,
    named: &[String],
    seed: u64,
) -> Result<Calls> {
    let (coss, cutoff, finder) = scoring.checked(seed)?;
    let wanted = find_features(&data, named)?;
    let aligned = run.compute("Aligning", |_| align(data, scoring))?;
    let Aligned { data, source, .. } = &aligned;
    let (section, scores, calls, modules) = run.compute("Scoring", |activity| {
        let section = Section::aligned(&aligned, scoring.normalise())?;
        let scores = coss.clone().progress(activity.progress()).score(&section, &data.matrix)?;
        let calls = scores.call(cutoff)?;
        let mut best = calls.called();
        best.truncate(ModuleFinder::LIMIT);
        let modules = finder.find(coss.tissue(&section), &data.matrix, &best)?;
        Ok((section, scores, calls, modules))
    })?;

    let (tissue, names, ids) = (coss.tissue(&section), &data.feature_names, &data.feature_ids);
    let (lattice, called, single) = (tissue.lattice(), calls.called(), calls.single_wells());
    let (kind, pieces) = (lattice.kind().to_string(), lattice.piece_sizes().len());
    run.record("wells", lattice.wells())?;
    run.record("features", names.len())?;
    run.record("lattice", json!({ "kind": kind, "edges": lattice.edges(), "components": pieces, "spacing": lattice.spacing() }))?;
    run.record("depth", section.depth())?;
    run.record("detected", calls.detected)?;
    run.record("elbow", calls.elbow)?;
    run.record("called", called.len())?;
    run.chose(
        "lattice",
        format!(
            "{kind} ({source}), {} in {}",
            counted(lattice.wells(), "well"),
            counted(pieces, "piece")
        ),
    );
    run.chose(
        "normalisation",
        match tissue.divisor() {
            Some(Divisor::Total) => "total",
            Some(Divisor::Points) => "points in the bin",
            None => "none",
        },
    );
    let positive = |count: usize| Some(count).filter(|&count| count > 0);
    run.chose("empty_wells_left_out", positive(data.well_names.len() - lattice.wells()));
    run.chose("missing_values_read_as_0", positive(section.totals().missing()));
    run.chose("shuffles_of_each_feature", positive(scores.shuffles()));
    run.chose("calling_rule", calls.rule.to_string());
    run.chose(
        "best_features_grouped_into_modules",
        (called.len() > ModuleFinder::LIMIT).then_some(ModuleFinder::LIMIT),
    );

    let list = |features: &[usize]| some_of(features.iter().map(|&feature| &names[feature]));
    let among = format!(
        "Spatially variable: {} of {}",
        called.len(),
        counted(calls.detected, "detected feature")
    );
    run.found(if called.is_empty() {
        format!("{among}.")
    } else {
        format!("{among}, led by {}.", list(&called))
    });
    if !modules.modules.is_empty() {
        run.found(format!(
            "They form {} of co-localised features.",
            counted(modules.modules.len(), "module")
        ));
    }
    if !single.is_empty() {
        run.found(format!("High in a single well: {}.", list(&single)));
    }

    run.show("features", calls.to_table(names, ids)?)?;
    run.write("modules", &modules.to_table(names, ids)?)?;
    let wells = tissue.to_table(&data.well_names)?;
    run.write("wells", &wells.clone().join(modules.patterns_table()?)?)?;
    for &feature in &wanted {
        let detail = coss.inspect(&section, &data.matrix, feature)?;
        run.write(
            &format!("feature_{}_wells", feature + 1),
            &wells.clone().join(detail.to_table()?)?,
        )?;
        run.write(&format!("feature_{}_hotspots", feature + 1), &detail.hotspots_table(&wells)?)?;
        run.found(format!(
            "{} has {}: see feature_{}_hotspots.csv.",
            names[feature],
            counted(detail.hotspots.len(), "hotspot"),
            feature + 1
        ));
    }
    let (values, modules) = (&data.matrix, Some(&modules));
    let scored =
        CossRun { coss: &coss, section: &section, values, names, ids, calls: &calls, modules };
    run.draw(!named.is_empty(), || Ok(coss_figures(&scored, named)?))?;
    Ok(calls)
}

/// The library names wells by index, and the user knows them by name.
fn align(data: SpatialData, scoring: &Scoring) -> Result<Aligned> {
    let names = data.well_names.clone();
    scoring.alignment().apply(data).map_err(|error| match error {
        lattice::Error::SharedSite { first, second } => {
            anyhow!("wells `{}` and `{}`: {error} (--sample, --bin)", names[first], names[second])
        }
        lattice::Error::Checkerboard => anyhow!("{error} (--lattice hex)"),
        lattice::Error::NoLattice { bin_size, .. } => anyhow!("{error}; try --bin {bin_size}"),
        lattice::Error::Parity { well, .. } | lattice::Error::TooFar { well, .. }
            if well < names.len() =>
        {
            anyhow!("well `{}`: {error}", names[well])
        }
        other => other.into(),
    })
}

/// Every feature that has one of these names or ids.
fn find_features(data: &SpatialData, wanted: &[String]) -> Result<Vec<usize>> {
    let is = |feature: usize, name: &String| {
        [&data.feature_names[feature], &data.feature_ids[feature]].contains(&name)
    };
    let features = 0..data.feature_names.len();
    for name in wanted {
        ensure!(
            features.clone().any(|feature| is(feature, name)),
            "no feature has the name or id `{name}`"
        );
    }
    Ok(features.filter(|&feature| wanted.iter().any(|name| is(feature, name))).collect())
}

//! One section, from its data to its files.

use std::collections::BTreeSet;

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

/// Each chosen feature gets tables and figures, and some gene symbols have hundreds of copies.
const MOST_NAMESAKES: usize = 12;

pub(crate) fn analyse(
    run: &mut Run,
    data: SpatialData,
    scoring: &Scoring,
    named: &[String],
    seed: u64,
) -> Result<Calls> {
    let (coss, cutoff, finder) = scoring.checked(seed)?;
    let wanted = chosen_features(&data, named)?;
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
            "Of these, {} lie together in {}.",
            modules.modules.iter().map(|module| module.features.len()).sum::<usize>(),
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
    let scored = CossRun { coss: &coss, section: &section, values, names, calls: &calls, modules };
    run.draw(!named.is_empty(), || Ok(coss_figures(&scored, &wanted)?))?;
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

/// The features that `--feature` names, in input order.
fn chosen_features(data: &SpatialData, named: &[String]) -> Result<Vec<usize>> {
    let mut chosen = BTreeSet::new();
    for name in named {
        let found = data.find_features(name)?;
        ensure!(
            found.len() <= MOST_NAMESAKES,
            "{} features are called `{name}`; give the id of one",
            found.len()
        );
        chosen.extend(found);
    }
    Ok(chosen.into_iter().collect())
}

//! An analysed section's files and findings.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::json;

use super::words::{counted, some_of};
use super::writer::write_and_draw;
use super::{ResultWriter, Save};
use crate::Result;
use crate::svg::{self, ModuleFinder, SpatialResult};
use crate::topo_core::{Parameter, SpatialData};

/// Each chosen feature gets tables and figures, and some gene symbols have hundreds of copies.
const MAX_NAMESAKES: usize = 12;

impl ResultWriter {
    /// The features of a section that the [`close_ups`](Self::close_ups) name, in input order. Call
    /// it before the analysis to learn early of a misspelt name.
    ///
    /// # Errors
    /// If a name is that of no feature, or of more than 12.
    pub fn chosen_features(&self, data: &SpatialData) -> Result<Vec<usize>> {
        let mut chosen = BTreeSet::new();
        for name in &self.close_ups {
            let found = data.find_features(name)?;
            if found.len() > MAX_NAMESAKES {
                return Err(svg::Error::Namesakes { name: name.clone(), count: found.len() }.into());
            }
            chosen.extend(found);
        }
        Ok(chosen.into_iter().collect())
    }
}

impl Save for SpatialResult {
    fn command(&self) -> &'static str {
        "coss"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        let chosen = writer.chosen_features(self.data())?;
        writer.add_parameters(&self.analysis().parameters());
        record(self, writer)?;
        describe(self, writer);
        let write = |writer: &mut ResultWriter| {
            self.tables().into_iter().try_for_each(|(name, table)| match name {
                "features" => writer.show(name, table),
                _ => writer.folder.table(name, Cow::Owned(table)),
            })?;
            chosen.iter().try_for_each(|&feature| close_up(self, feature, writer))
        };
        write_and_draw!(writer, write, |_| crate::plot::section_figures(self, &chosen)?)
    }
}

fn record(result: &SpatialResult, writer: &mut ResultWriter) -> Result<()> {
    let (data, calls, scored) = (result.data(), result.calls(), result.tissue().lattice());
    let lattice = result.lattice().unwrap_or(scored);
    let (kind, components) = (lattice.kind().to_string(), lattice.piece_sizes().len());
    let called = calls.called().len();
    writer.record("wells", result.wells().len())?;
    writer.record("features", data.feature_names.len())?;
    let (edges, spacing) = (lattice.edges(), lattice.spacing());
    writer.record(
        "lattice",
        json!({ "kind": kind, "edges": edges, "components": components, "spacing": spacing }),
    )?;
    writer.record("coss_wells", scored.wells())?;
    writer.record("depth", result.section().depth())?;
    writer.record("micrometres_per_unit", result.micrometres_per_unit())?;
    writer.record("detected", calls.detected)?;
    writer.record("elbow", calls.elbow)?;
    writer.record("called", called)?;

    let (source, wells) = (result.lattice_source(), counted(result.wells().len(), "well"));
    let components = counted(components, "connected component");
    let found = result.lattice().map(|_| format!("{kind} ({source}), {wells} in {components}"));
    writer.choice("lattice", found.unwrap_or(format!("none, {wells} tested where they lie")));
    let bins =
        || format!("{} {} bins, {} apart", scored.wells(), scored.kind(), scored.spacing() as f32);
    writer.choice("bins_for_coss", result.is_pooled().then(bins));
    writer
        .choice("counts_recovered_from", result.transform().map(|transform| transform.to_string()));
    writer.choice("normalisation", result.normalisation());
    writer.choice(
        "normalisation_of_the_test",
        result.depths().filter(|&depths| depths != result.normalisation()),
    );
    let positive = |count: usize| Some(count).filter(|&count| count > 0);
    writer.choice("empty_wells_left_out", positive(data.well_names.len() - result.wells().len()));
    writer.choice("wells_not_selected", positive(result.unselected()[0]));
    writer.choice("features_not_selected", positive(result.unselected()[1]));
    writer.choice("missing_values_read_as_0", positive(result.section().totals().missing()));
    writer.choice("calling_rule", calls.rule.to_string());
    let grouped = (called > ModuleFinder::LIMIT).then_some(ModuleFinder::LIMIT);
    writer.choice("best_features_grouped_into_modules", grouped);
    Ok(())
}

fn describe(result: &SpatialResult, writer: &mut ResultWriter) {
    let (names, calls) = (&result.data().feature_names, result.calls());
    let (called, single) = (calls.called(), calls.single_wells());
    let list = |features: &[usize]| some_of(features.iter().map(|&feature| &names[feature]));
    let detected = counted(calls.detected, "detected feature");
    let leaders =
        if called.is_empty() { String::new() } else { format!(", led by {}", list(&called)) };
    let beyond = match result.parameters().get("covariates") {
        Some(Parameter::Text(names)) => format!(" beyond {names}"),
        _ => String::new(),
    };
    writer.finding(format!("Spatially variable{beyond}: {} of {detected}{leaders}.", called.len()));
    let is_automatic = result.parameters().get("normalise") == Some(&"auto".into());
    let is_tested = called.first().is_some_and(|&first| calls.features[first].q_value.is_some());
    if is_automatic && is_tested && result.normalisation() == "none" {
        writer.finding("So few features give no measure of depth: any that only follows the wells' depth is called too.");
    }
    let modules = &result.modules().modules;
    if !modules.is_empty() {
        writer.finding(format!(
            "Of these, {} lie together in {}.",
            modules.iter().map(|module| module.features.len()).sum::<usize>(),
            counted(modules.len(), "module")
        ));
    }
    let mut suspect = called.clone();
    suspect
        .retain(|&at| calls.features[at].q_value.is_some() && calls.features[at].possible_artefact);
    if !suspect.is_empty() {
        writer.finding(format!(
            "Called for one small hotspot, which may be an artefact: {}.",
            list(&suspect)
        ));
    }
    if !single.is_empty() {
        writer.finding(format!("High in a single well: {}.", list(&single)));
    }
}

fn close_up(result: &SpatialResult, feature: usize, writer: &mut ResultWriter) -> Result<()> {
    let (detail, stem) =
        (result.inspect(feature)?, format!("feature_{}", result.file_label(feature)));
    for (name, table) in result.feature_tables(&detail)? {
        writer.table(&format!("{stem}_{name}"), &table)?;
    }
    let (name, hotspots) = (&result.data().feature_names[feature], detail.hotspots.len());
    writer
        .finding(format!("{name} has {}: see {stem}_hotspots.csv.", counted(hotspots, "hotspot")));
    Ok(())
}

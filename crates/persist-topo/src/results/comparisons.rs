//! The files and findings of a comparison of sections or of fields.

use super::words::{counted, some_of};
use super::writer::write_and_draw;
use super::{ResultWriter, Save};
use crate::Result;
use crate::smlm::{Comparison, Measure, Pair};
use crate::svg::{CohortComparison, CombinedSections, Quantity};

const SIGNIFICANCE: f64 = 0.05;

fn note_differing_settings(unlike: &[String], writer: &mut ResultWriter) {
    for cause in unlike {
        writer.finding(format!("The samples were not analysed alike: {cause}."));
    }
}

fn describe_method(found: &CohortComparison, writer: &mut ResultWriter) {
    let blocks = match &found.blocks[..] {
        [] => String::new(),
        blocks => format!(", within each {}", blocks.join(" and ")),
    };
    writer.finding(match found.scales[..] {
        [finest, .., coarsest] | [finest @ coarsest] => {
            let unit = if found.is_in_micrometres {
                "micrometres"
            } else {
                "in the coordinates' unit, taken to be the same in every section"
            };
            let [finest, coarsest] =
                [finest, coarsest].map(|scale| format!("{scale:.2e}").parse().unwrap_or(scale));
            format!("Effects were compared{blocks}, at scales from {finest} to {coarsest} {unit}.")
        }
        [] => format!("CoSS per well was compared{blocks}."),
    });
}

impl Save for CombinedSections {
    fn command(&self) -> &'static str {
        "compare"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        let called = |least: usize| self.features.iter().filter(|f| f.called >= least).count();
        writer.finding(format!(
            "Spatially variable in all {}: {}; in at least one: {}. See sections.csv.",
            counted(self.sections.len(), "section"),
            counted(called(self.sections.len()), "feature"),
            called(1)
        ));
        writer.table("sections", &self.to_table()?)
    }
}

impl Save for CohortComparison {
    fn command(&self) -> &'static str {
        "compare"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        writer.record("quantity", self.quantity.to_string())?;
        writer.record("scales", &self.scales)?;
        writer.record("groups", &self.groups)?;
        writer.record("shared_features", self.shared)?;
        writer.record("compared_features", self.features.len())?;
        writer.record("least_p_value", self.least_p_value)?;
        writer.finding(format!(
            "Compared {} of the {} that all samples share: those called in any, and expressed in at least {} of each.",
            self.features.len(),
            counted(self.shared, "feature"),
            counted(self.min_wells, "well")
        ));
        describe_method(self, writer);
        if !self.features.is_empty() {
            let order = if self.quantity == Quantity::Coss { "largest" } else { "clearest" };
            let significant = self.features.iter().filter(|f| f.q_value <= SIGNIFICANCE).count();
            let leading = some_of(self.features.iter().map(|feature| &feature.name));
            writer.finding(format!(
                "The {order} differences are in {leading}; {significant} have q at most {SIGNIFICANCE}."
            ));
        }
        if !self.can_be_significant() {
            writer.finding(format!(
                "The groups are too small for any p-value to be significant: the smallest possible is {:.2}.",
                self.least_p_value
            ));
        }
        for group in &self.groups {
            writer.finding(format!(
                "Group {}: {} of {:.0} wells on average, with a median depth of {:.1}.",
                group.name,
                counted(group.samples, "section"),
                group.wells,
                group.depth
            ));
        }
        note_differing_settings(&self.unlike, writer);
        let write = |writer: &mut ResultWriter| {
            writer.show("differences", self.to_table()?)?;
            writer.table("sections", &self.combined.to_table()?)?;
            writer.show("groups", self.groups_table()?)
        };
        write_and_draw!(writer, write, |_| crate::plot::cohort_figures(self))
    }
}

impl Save for Comparison {
    fn command(&self) -> &'static str {
        "compare"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        let conditions = self.measures.first().map_or(0, |measure| measure.conditions.len());
        let (fields, conditions) =
            (counted(self.fields, "field"), counted(conditions, "condition"));
        writer.finding(format!("Compared {fields} in {conditions}."));
        let tested =
            self.measures.iter().flat_map(|m| &m.pairs).any(|pair| pair.adjusted.is_some());
        let describe = |(measure, pair, p): (&Measure, &Pair, f64)| {
            let [a, b] = &pair.groups;
            format!("{} between {a} and {b} (adjusted p = {p:.1e})", measure.name)
        };
        let significant: Vec<_> = self.differences(SIGNIFICANCE).map(describe).collect();
        writer.finding(match (tested, significant.is_empty()) {
            (false, _) => {
                "No test is possible: that needs two conditions, and replicates that differ."
                    .to_owned()
            }
            (true, true) => format!(
                "No measure differs at p below {SIGNIFICANCE}, adjusted for all {} of them.",
                self.measures.len()
            ),
            (true, false) => format!("These differ: {}.", some_of(significant.iter())),
        });
        if let Some(extremes) = self.unequal_blinking() {
            let [high, low] = extremes
                .map(|one| format!("{:.1} in {}", one.summary.map_or(0.0, |s| s.mean), one.group));
            writer.finding(format!(
                "The conditions differ in blinking: a molecule's detections number {high}, and {low}. That alone changes the clusters' numbers and sizes; merging blinks lessens it."
            ));
        }
        let untested: Vec<_> = self.measures.iter().filter(|m| is_untestable(m)).collect();
        if tested && !untested.is_empty() {
            let names = some_of(untested.iter().map(|measure| &measure.name));
            writer.finding(format!(
                "These have unequal means, but replicates too few or too alike to test: {names}."
            ));
        }
        note_differing_settings(&self.unlike, writer);
        let write = |writer: &mut ResultWriter| {
            writer.show("conditions", self.conditions_table())?;
            writer.table("replicates", &self.replicates_table())?;
            writer.show("tests", self.tests_table())
        };
        write_and_draw!(writer, write, |unit| crate::plot::condition_figures(self, unit))
    }
}

fn is_untestable(measure: &Measure) -> bool {
    let means: Vec<_> =
        measure.conditions.iter().filter_map(|one| Some(one.summary?.mean)).collect();
    measure.pairs.iter().any(|pair| pair.adjusted.is_none())
        && means.iter().any(|&mean| mean != means[0])
}

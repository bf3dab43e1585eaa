//! The `compare` command.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use persist_topo::io::{SheetRow, StoredResults, read_sample_sheet};
use persist_topo::plot;
use persist_topo::smlm::{Comparison, Field, Measure};
use persist_topo::svg::{Cohort, Sample};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::run::{Output, Run};
use crate::terminal::{counted, some_of};

const MIN_WELLS: usize = 50;
/// Scores that differ in any of these are on different scales.
const SAME_FOR_SECTIONS: [&str; 4] =
    ["/parameters/method", "/parameters/mass", "/parameters/norm", "/choices/normalisation"];
/// Parameters that belong to one sample, or leave its numbers as they are.
const FREE_TO_DIFFER: [&str; 10] = [
    "seed",
    "feature",
    "draw",
    "sample",
    "each_sample",
    "positions",
    "encoding",
    "region",
    "rectangle",
    "field_size",
];
/// Automatic choices that may be the cause of a difference between groups.
const CHOSEN: [&str; 2] = ["/choices/prominence", "/input/nanometres"];

/// Compare groups of result folders from coss, cluster or topology
#[derive(clap::Args, Serialize)]
#[command(
    after_help = "Example, with sheet.csv holding the lines `path,group`, `results/a,acute`, ...:\n  \
                        persist-topo compare sheet.csv --out comparison"
)]
pub(crate) struct Compare {
    /// A table with the columns path, group and optionally replicate; paths start from its folder
    #[serde(skip)]
    sheet: PathBuf,
    /// Sections: compare features that are expressed in at least this many wells of every sample [default: 50]
    #[arg(long, value_name = "N")]
    min_wells: Option<usize>,
    /// The sheet's text encoding, such as windows-1252 [default: UTF-8, or UTF-16 by its mark]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

struct Stored {
    row: SheetRow,
    results: StoredResults,
}

impl Stored {
    fn get(&self, pointer: &str) -> &Value {
        self.results.summary().pointer(pointer).unwrap_or(&Value::Null)
    }

    fn number(&self, pointer: &str) -> Result<f64> {
        self.get(pointer)
            .as_f64()
            .with_context(|| format!("summary.json has no `{}`", &pointer[1..]))
    }

    fn sample(&self) -> Result<Sample> {
        let features = self.results.table("features.csv", &["feature", "id"])?;
        let (wells, depth) = (self.number("/wells")? as usize, self.number("/depth")?);
        let sample = Sample::new(&self.row.name, &self.row.group, wells, depth, &features)?;
        Ok(self.row.replicate.iter().fold(sample, |sample, name| sample.replicate(name)))
    }

    fn field(&self) -> Result<Field> {
        let clusters = self.results.table("clusters.csv", &["cluster"])?;
        Ok(Field { group: self.row.group.clone(), replicate: self.row.replicate.clone(), clusters })
    }
}

/// Says how two of the folders differ in one of these fields of their summaries, if any do.
fn disagreement(stored: &[Stored], pointers: &[&str]) -> Option<String> {
    pointers.iter().find_map(|pointer| {
        let (first, other) =
            (&stored[0], stored.iter().find(|other| other.get(pointer) != stored[0].get(pointer))?);
        let (name, [a, b]) =
            (pointer.rsplit('/').next()?, [first, other].map(|one| one.get(pointer)));
        Some(format!("{name} is {a} for `{}` but {b} for `{}`", first.row.name, other.row.name))
    })
}

/// Reads each folder, in parallel, and names the first that fails.
fn read_each<T: Send>(stored: &[Stored], read: fn(&Stored) -> Result<T>) -> Result<Vec<T>> {
    let named = |one: &Stored| read(one).with_context(|| format!("sample `{}`", one.row.name));
    stored.par_iter().map(named).collect::<Vec<_>>().into_iter().collect()
}

impl Compare {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        let rows = read_sample_sheet(&self.sheet, self.encoding.as_deref())?;
        let inputs: Vec<_> = rows
            .iter()
            .map(|row| row.path.join("summary.json"))
            .chain([self.sheet.clone()])
            .collect();
        let open = |row: SheetRow| Ok(Stored { results: StoredResults::open(&row.path)?, row });
        let stored = rows.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut run = Run::start("compare", &self.output, self, seed)?;
        run.folder().protect(&inputs);
        run.record("samples", stored.iter().map(|one| &one.row.name).collect::<Vec<_>>())?;

        let made_by = |commands: &[&str]| {
            stored.iter().all(|one| commands.iter().any(|c| one.get("/command") == c))
        };
        if made_by(&["coss"]) {
            self.sections(&mut run, &stored, seed)?;
        } else if made_by(&["cluster", "topology"]) {
            ensure!(
                self.min_wells.is_none(),
                "--min-wells has no effect on the results of cluster or topology"
            );
            fields(&mut run, &stored)?;
        } else {
            let cause = disagreement(&stored, &["/command"])
                .unwrap_or_else(|| format!("these are from {}", stored[0].get("/command")));
            bail!("the folders must all come from coss, or all from cluster or topology: {cause}");
        }
        let parameters =
            stored[0].get("/parameters").as_object().into_iter().flat_map(|all| all.keys());
        let mut pointers: Vec<_> = (parameters
            .filter(|name| !FREE_TO_DIFFER.contains(&name.as_str())))
        .map(|name| format!("/parameters/{name}"))
        .collect();
        pointers.extend(CHOSEN.map(String::from));
        for cause in pointers.iter().filter_map(|pointer| disagreement(&stored, &[pointer])) {
            run.found(format!("The samples were not analysed alike: {cause}."));
        }
        run.finish()
    }

    fn sections(&self, run: &mut Run, stored: &[Stored], seed: u64) -> Result<()> {
        if let Some(cause) = disagreement(stored, &SAME_FOR_SECTIONS) {
            bail!("the sections were not scored alike: {cause}");
        }
        let samples = run.read(&[], || read_each(stored, Stored::sample))?;
        let min_wells = self.min_wells.unwrap_or(MIN_WELLS);
        run.chose("min_wells", self.min_wells.is_none().then_some(min_wells));
        let cohort = Cohort::new().least_wells(min_wells).seed(seed);
        let found = run.compute("Comparing", |_| Ok(cohort.compare(&samples)?))?;

        run.record("groups", &found.groups)?;
        run.record("shared_features", found.shared)?;
        run.record("compared_features", found.features.len())?;
        run.record("least_p_value", found.least_p_value)?;
        run.found(format!(
            "Compared {} of the {} that all samples share: those called in any, and expressed in at least {} of each.",
            found.features.len(),
            counted(found.shared, "feature"),
            counted(min_wells, "well")
        ));
        if !found.features.is_empty() {
            let significant =
                found.features.iter().filter(|feature| feature.q_value <= 0.05).count();
            let leading = some_of(found.features.iter().map(|feature| &feature.name));
            run.found(format!(
                "The largest differences are in {leading}; {significant} have q at most 0.05."
            ));
        }
        if !found.can_be_significant() {
            let least = found.least_p_value;
            run.found(format!("The groups are too small for any p-value to be significant: the least possible is {least:.2}."));
        }
        for group in &found.groups {
            let (name, sections, wells) =
                (&group.name, counted(group.samples, "section"), group.wells);
            run.found(format!("Group {name}: {sections} of {wells:.0} wells on average, with a median depth of {:.1}.", group.depth));
        }
        run.show("differences", found.to_table()?)?;
        run.show("groups", found.groups_table()?)?;
        run.draw(false, || Ok(plot::cohort_figures(&found)))
    }
}

fn fields(run: &mut Run, stored: &[Stored]) -> Result<()> {
    if let Some(cause) = disagreement(stored, &["/dims"]) {
        bail!("2D and 3D fields cannot be compared: {cause}");
    }
    let fields = run.read(&[], || read_each(stored, Stored::field))?;
    let found = run.compute("Comparing", |_| Ok(Comparison::of(&fields)?))?;
    let conditions = found.measures.first().map_or(0, |measure| measure.conditions.len());
    ensure!(conditions > 0, "the sheet lists no field");

    let mut pairs = found.measures.iter().flat_map(|measure| &measure.pairs);
    let tested = pairs.any(|pair| pair.test.is_some());
    run.found(format!(
        "Compared {} in {}.",
        counted(fields.len(), "field"),
        counted(conditions, "condition")
    ));
    let significant: Vec<_> = (found.measures.iter())
        .flat_map(|measure| measure.differing(0.05).map(move |(pair, p)| (measure, pair, p)))
        .map(|(measure, pair, p)| {
            format!(
                "{} between {} and {} (p = {p:.1e})",
                measure.name, pair.groups[0], pair.groups[1]
            )
        })
        .collect();
    run.found(match (tested, significant.is_empty()) {
        (false, _) => {
            "No test is possible: that needs two conditions, and replicates that differ.".to_owned()
        }
        (true, true) => "No tested measure differs at p below 0.05.".to_owned(),
        (true, false) => format!("These differ: {}.", some_of(significant.iter())),
    });
    let untestable = |measure: &&Measure| {
        let means: Vec<_> =
            measure.conditions.iter().filter_map(|one| Some(one.summary?.mean)).collect();
        measure.pairs.iter().any(|pair| pair.test.is_none())
            && means.iter().any(|&mean| mean != means[0])
    };
    let untested: Vec<_> =
        found.measures.iter().filter(untestable).map(|measure| &measure.name).collect();
    if tested && !untested.is_empty() {
        let names = some_of(untested.into_iter());
        run.found(format!(
            "These have unequal means, but replicates too few or too alike to test: {names}."
        ));
    }
    run.show("conditions", found.conditions_table())?;
    run.show("tests", found.tests_table())?;
    let nanometres = stored.iter().all(|one| one.get("/input/nanometres") == true);
    run.draw(false, || {
        Ok(plot::condition_figures(&found, crate::microscopy::length_unit(nanometres)))
    })
}

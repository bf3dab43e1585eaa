//! Figures of spatial omics.

mod cohort;
mod feature;
mod gallery;
mod histology;
mod map;
mod ranks;

use ndarray::Axis;
use persist_topo_core::{FeatureColumn, Features};
use persist_topo_svg::{Calls, Coss, FeatureDetail, Modules, Section, SpatialResult};

pub use self::cohort::cohort_figures;
pub use self::feature::feature_figures;
pub use self::gallery::{module_maps, simulated_tissue_figures};
use self::map::{CLIPPED, Maps, Wells};
pub use self::ranks::rank_curve;
use crate::draw::quantile;
use crate::figure::{Job, distinct, draw_all, try_each};
use crate::text::number;
use crate::{Error, Figure, Input};

const GALLERY: usize = 12;
/// Smoothing costs far more than drawing, so the smoothed gallery holds only this many wells in all.
const MAX_SMOOTHED: usize = 450_000;

/// Everything that went into scoring a section, and what came out.
#[derive(Debug)]
pub struct CossRun<'a, F> {
    /// The settings that scored it.
    pub coss: &'a Coss,
    /// The section.
    pub section: &'a Section,
    /// Its wells × features matrix.
    pub values: &'a F,
    /// Each feature's name.
    pub names: &'a [String],
    /// The ranked features.
    pub calls: &'a Calls,
    /// The modules, if they were looked for.
    pub modules: Option<&'a Modules>,
}

/// The figures of an analysed section, with a close look at each feature `chosen` by index. They
/// are those of [`coss_figures`], drawn on the result's own wells and with its own hotspots, and a
/// map of depth. A feature's figures are named after it, and one shows it over any histology image.
///
/// # Errors
/// If a chosen feature is out of range.
pub fn section_figures(result: &SpatialResult, chosen: &[usize]) -> Result<Vec<Figure>, Error> {
    let mut wells = match result.lattice() {
        Some(lattice) => Wells::on(lattice),
        None => Wells::scattered(result.centres(), result.spacing()),
    };
    wells.micrometres = result.micrometres_per_unit();
    let mut maps = Maps::new(&wells, result.divisor());
    if let Some(image) = result.image() {
        maps = maps.with_image(
            wells,
            result.data().coordinates.select(Axis(0), result.wells()),
            image,
        );
    }
    let scene = Scene {
        maps: &maps,
        label: Some(&|feature| result.file_label(feature)),
        names: &result.data().feature_names,
        calls: result.calls(),
        modules: Some(result.modules()),
    };
    let inspect = |feature| Ok(result.inspect(feature)?);
    let mut figures = scene.draw(chosen, inspect, |feature| Ok(inspect(feature)?.values))?;
    figures.push(depth_map(&maps, &result.totals()));
    Ok(figures)
}

fn depth_map(maps: &Maps, totals: &[f64]) -> Figure {
    let note = format!("median {}", number(quantile(&mut totals.to_vec(), 0.5)));
    let caption = format!(
        "Each well's total over all features. A patch that differs from its surroundings may be a fold, a tear or a bubble. {CLIPPED}"
    );
    Figure::new("depth", "Depth", caption).row([maps.wide.amounts(
        ["Depth", &note],
        totals,
        "Total of the well",
    )])
}

/// One feature's value in every well, with 0 for a missing one.
fn dense(values: &impl Features, feature: usize) -> Vec<f64> {
    let (mut column, mut dense) = (FeatureColumn::default(), vec![0.0; values.wells()]);
    values.read_feature(feature, &mut column);
    column.iter().for_each(|(well, value)| dense[well] = value.max(0.0));
    dense
}

/// The figures of a scored section: the rank curve, galleries of the best 12 features, the modules,
/// and the [`feature_figures`] of the best feature and of each one `chosen` by its index, which
/// [`find_features`](persist_topo_core::SpatialData::find_features) gives for a name.
///
/// ```
/// use persist_topo::lattice::Lattice;
/// use persist_topo::plot::{CossRun, coss_figures};
/// use persist_topo::svg::{Coss, Cutoff, Pattern, Section, TissueSimulation};
///
/// let data = TissueSimulation::new(12, 12).plant(Pattern::Focus, 3).run()?.data;
/// let (coss, values) = (&Coss::new().p_values(false), &data.matrix);
/// let section = &Section::new(Lattice::fit(&data.coordinates)?, values)?;
/// let calls = &coss.score(section, values)?.call(Cutoff::top(2))?;
/// let run = CossRun { coss, section, values, names: &data.feature_names, calls, modules: None };
/// let figures = coss_figures(&run, &[calls.ranked()[2]])?;
/// assert!(figures.iter().any(|figure| figure.stem() == "feature-rank-3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the parts of the run do not belong together, or a chosen feature is out of range.
pub fn coss_figures<F: Features>(run: &CossRun<F>, chosen: &[usize]) -> Result<Vec<Figure>, Error> {
    let CossRun { coss, section, values, names, calls, modules } = *run;
    Input::check_shape("feature names", calls.features.len(), names.len())?;
    Input::check_shape("features", calls.features.len(), values.features())?;
    Input::check_shape("wells", section.totals().by_well().len(), values.wells())?;
    let tissue = coss.tissue(section);
    Scene { maps: &Maps::of(tissue), names, calls, modules, label: None }.draw(
        chosen,
        |feature| Ok(coss.inspect(section, values, feature)?),
        |feature| Ok(tissue.values(values, feature)?),
    )
}

/// What a section's figures show, wherever its fields come from.
#[derive(Clone, Copy)]
struct Scene<'a> {
    maps: &'a Maps,
    names: &'a [String],
    calls: &'a Calls,
    modules: Option<&'a Modules>,
    /// What a feature's files are called; without it they go by its rank.
    label: Option<&'a (dyn Fn(usize) -> String + Sync)>,
}

impl Scene<'_> {
    fn draw(
        self,
        chosen: &[usize],
        inspect: impl Fn(usize) -> Result<FeatureDetail, Error> + Sync,
        measure: impl Fn(usize) -> Result<Vec<f64>, Error> + Sync,
    ) -> Result<Vec<Figure>, Error> {
        let Self { maps, names, calls, modules, label } = self;
        chosen
            .iter()
            .try_for_each(|&feature| Input::check_index("feature", feature, names.len()))?;
        let mut best = calls.called();
        if best.is_empty() {
            best = calls.ranked();
            best.retain(|&feature| calls.features[feature].scores.is_detected());
        }
        best.truncate(GALLERY);

        let smoothed = &best[..(MAX_SMOOTHED / maps.wide.centres.len()).max(1).min(best.len())];
        let (details, inspect) = (&try_each(smoothed, |&feature| inspect(feature))?, &inspect);
        details.iter().try_for_each(|detail| maps.narrow.check(&detail.smoothed))?;
        let mut measured: Vec<_> = details.iter().map(|detail| detail.values.clone()).collect();
        measured.extend(try_each(&best[smoothed.len()..], |&feature| measure(feature))?);
        let mut jobs: Vec<Job> = vec![
            Box::new(|| Ok(vec![rank_curve(calls)])),
            Box::new(|| Ok(gallery::best_features(self, &best, &measured, details))),
        ];
        if let Some(modules) = modules {
            jobs.push(Box::new(|| Ok(vec![gallery::modules(maps, modules, names)?])));
        }
        for feature in distinct(best.first().into_iter().chain(chosen).copied()) {
            let known = smoothed.iter().position(|&other| other == feature).map(|at| &details[at]);
            jobs.push(Box::new(move || {
                let draw = |detail: &_| {
                    feature::draw(
                        maps,
                        detail,
                        &names[feature],
                        Some(&calls.features[feature]),
                        label.map(|label| label(feature)),
                    )
                };
                known.map_or_else(|| draw(&inspect(feature)?), draw)
            }));
        }
        draw_all(&jobs)
    }
}

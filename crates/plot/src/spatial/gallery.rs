//! Small maps side by side.

use persist_topo_core::Features;
use persist_topo_lattice::Lattice;
use persist_topo_svg::{FeatureDetail, Modules, SimulatedTissue, Tissue};
use rayon::prelude::*;

use super::feature::{Wording, smoothed};
use super::map::{CLIPPED, Map, Maps, Wells};
use super::{GALLERY, Scene, dense};
use crate::draw::{Axis, Panel, Scale, Span};
use crate::figure::try_each;
use crate::text::{count, counted, number, shorten};
use crate::{Error, Figure, Input};

const COLUMNS: usize = 6;

/// The best features' `values`, which are in the order of `best`, as are the `details` of the first few.
pub(super) fn best_features(
    Scene { maps, names, calls, .. }: Scene<'_>,
    best: &[usize],
    values: &[Vec<f64>],
    details: &[FeatureDetail],
) -> Vec<Figure> {
    if best.is_empty() {
        return vec![
            Figure::new("top-features", "Top features", "")
                .or_say("No feature varies between wells"),
        ];
    }
    let tile = |(at, &feature): (usize, &usize)| {
        let call = &calls.features[feature];
        let note = format!("rank {}, score {}", count(call.rank), number(call.scores.score));
        let head = [names[feature].as_str(), &note];
        let smooth = details.get(at).map(|detail| smoothed(&maps.narrow, head, detail));
        (maps.measured(&maps.narrow, head, &values[at]), smooth)
    };
    let (measured, smooth): (Vec<_>, Vec<_>) = best.par_iter().enumerate().map(tile).unzip();
    let which = match calls.features.iter().filter(|call| call.svg).count() {
        0 => "No feature is called spatially variable; these are the highest scores.".into(),
        called => format!(
            "The best {} of {} called spatially variable.",
            best.len(),
            counted(called, "feature")
        ),
    };
    let bars = match maps.narrow.spacing {
        _ if maps.narrow.micrometres.is_some() => "Scale bars are in micrometres.",
        Some(_) => "Scale bars count wells, centre to centre.",
        None => "Scale bars are in the unit of the coordinates.",
    };
    let caption = format!("{which} {CLIPPED} {bars}");
    let meaning = details.first().map_or("", |detail| Wording::of(detail).meaning);
    let smooth_caption = format!("The best features, smoothed. {meaning}");
    vec![
        Figure::new("top-features", "Top features, as measured", caption).grid(COLUMNS, measured),
        Figure::new("top-features-smoothed", "Top features, smoothed", smooth_caption)
            .grid(COLUMNS, smooth.into_iter().flatten()),
    ]
}

/// The mean pattern of each of the 12 largest modules. `names` are those of all the features.
///
/// ```
/// use persist_topo::ndarray::Array2;
/// use persist_topo::lattice::Lattice;
/// use persist_topo::svg::{Method, ModuleFinder, Section};
///
/// let row = Lattice::fit(Array2::from_shape_fn((30, 2), |(i, a)| [i, 0][a]).view())?;
/// let both_left = Array2::from_shape_fn((30, 2), |(well, _)| u8::from(well < 15));
/// let section = Section::new(row, &both_left)?;
/// let tissue = section.tissue(Method::default());
/// let modules = ModuleFinder::new().find(tissue, &both_left, &[0, 1])?;
/// let figure = persist_topo::plot::module_maps(tissue, &modules, &["MBP".into(), "PLP1".into()])?;
/// assert!(figure.to_svg().contains("MBP, PLP1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the modules are of another tissue, or a feature has no name.
pub fn module_maps(tissue: &Tissue, modules: &Modules, names: &[String]) -> Result<Figure, Error> {
    self::modules(&Maps::of(tissue), modules, names)
}

pub(super) fn modules(maps: &Maps, found: &Modules, names: &[String]) -> Result<Figure, Error> {
    let shown: Vec<_> = (1..).zip(found.modules.iter().take(GALLERY)).collect();
    let panels = try_each(&shown, |&(number, module)| {
        maps.narrow.check(&module.pattern)?;
        let first = module.features.iter().take(3);
        first
            .clone()
            .try_for_each(|&feature| Input::check_index("feature", feature, names.len()))?;
        let members: Vec<String> = first.map(|&feature| shorten(&names[feature], 30)).collect();
        let heading = format!("Module {number} (n = {})", count(module.features.len()));
        let reach = Span::of(module.pattern.iter().map(|z| 10.0 * z));
        let span = Span::of([reach.low.floor(), reach.high.ceil()].map(|tenths| tenths / 10.0));
        let axis = Axis::legend(Scale::linear(span), "Pattern (z-score)", false);
        Ok(maps.narrow.graded([&heading, &members.join(", ")], &module.pattern, &axis))
    })?;
    let mut caption = format!(
        "{} of features whose patterns lie together",
        counted(found.modules.len(), "module")
    );
    if found.modules.len() > GALLERY {
        put!(caption, " (the largest {GALLERY} are shown)");
    }
    if !found.alone.is_empty() {
        put!(caption, ", and {} like no other", counted(found.alone.len(), "feature"));
    }
    put!(caption, ". A map is the mean pattern of a module's n features; the first are named.");
    Ok(Figure::new("modules", "Modules", caption)
        .grid(COLUMNS, panels)
        .or_say("No features share a pattern"))
}

/// The counts of the first gene of each planted pattern.
///
/// ```
/// use persist_topo::svg::{Pattern, TissueSimulation};
///
/// let tissue = TissueSimulation::new(10, 10).plant(Pattern::Layer, 4).run()?;
/// let figures = persist_topo::plot::simulated_tissue_figures(&tissue)?;
/// assert!(figures[0].to_svg().contains("one of 4 genes"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the wells lie on no lattice, or the truth is of other features.
pub fn simulated_tissue_figures(tissue: &SimulatedTissue) -> Result<Vec<Figure>, Error> {
    let (data, truth) = (&tissue.data, &tissue.truth);
    Input::check_shape("patterns", data.matrix.features(), truth.len())?;
    Input::check_shape("wells", data.coordinates.nrows(), data.matrix.wells())?;
    let map = Map::new(&Wells::on(&Lattice::fit(data.coordinates.view())?), Panel::NARROW);
    let mut firsts: Vec<usize> = Vec::new();
    for gene in 0..truth.len() {
        if firsts.iter().all(|&first| truth[first] != truth[gene]) {
            firsts.push(gene);
        }
    }
    let panel = |gene: usize| {
        let counts = dense(&data.matrix, gene);
        let alike = truth.iter().filter(|&&pattern| pattern == truth[gene]).count();
        let note =
            if alike > 1 { format!("one of {}", counted(alike, "gene")) } else { "1 gene".into() };
        map.amounts([&truth[gene].to_string().replace('_', " "), &note], &counts, "Count")
    };
    let panels: Vec<Panel> = firsts.into_par_iter().map(panel).collect();
    let caption = format!("The first gene of each pattern. {CLIPPED}");
    Ok(vec![
        Figure::new("planted-patterns", "Planted patterns", caption)
            .grid(COLUMNS, panels)
            .or_say("No genes"),
    ])
}

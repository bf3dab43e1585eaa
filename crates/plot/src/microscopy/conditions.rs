//! Measures across experimental conditions.

use persist_topo_smlm::{Comparison, Measure};

use crate::draw::{MAX_STRIPS, Panel, strips};
use crate::text::typeset;
use crate::{Figure, LengthUnit};

/// A panel for each measure, with every condition's replicates, mean and standard deviation. Fields
/// with a topology add each condition's persistence diagrams, configurations and radial profiles.
///
/// ```
/// use persist_topo::topo_core::{Column, Table};
/// use persist_topo::plot::{LengthUnit, condition_figures};
/// use persist_topo::smlm::{Comparison, Field};
///
/// let field = |(group, size): (&str, usize)| {
///     let clusters = Table::default().with("detections", Column::counts([size])).unwrap();
///     Field { group: group.into(), replicate: None, clusters }
/// };
/// let fields = [("control", 90), ("control", 92), ("drug", 50), ("drug", 53)].map(field);
/// let figures = condition_figures(&Comparison::of(&fields)?, LengthUnit::Nanometres);
/// assert!(figures[0].to_svg().contains("t-test, p = 0.0021"));
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
pub fn condition_figures(comparison: &Comparison, unit: LengthUnit) -> Vec<Figure> {
    let is_solid = comparison.measure("volume").is_some();
    let mut caption = String::from(
        "Dots are replicates; bars are their mean and standard deviation. Each note gives that measure's own \
        p-value, and the smallest that is adjusted for all the measures.",
    );
    if comparison.measures.iter().any(|measure| measure.conditions.len() > MAX_STRIPS) {
        put!(caption, " The first {MAX_STRIPS} conditions are shown.");
    }
    let panels = comparison
        .measures
        .iter()
        .chain(&comparison.blinking)
        .map(|measure| panel(measure, is_solid, unit));
    let measures = Figure::new("conditions", "Conditions", caption)
        .grid(3, panels)
        .or_say("Nothing was measured");
    [measures]
        .into_iter()
        .chain(super::pooled::figures(&comparison.pooled, comparison.persistence, unit))
        .collect()
}

fn panel(measure: &Measure, is_solid: bool, unit: LengthUnit) -> Panel {
    let (heading, label) = match measure.name.as_str() {
        "clusters" => ("Number of clusters".into(), "Clusters per field".into()),
        "detections" => ("Detections".into(), "Mean detections per cluster".into()),
        "area" if is_solid => ("Surface".into(), unit.label("Mean hull surface", 2)),
        "area" => ("Area".into(), unit.label("Mean hull area", 2)),
        "volume" => ("Volume".into(), unit.label("Mean hull volume", 3)),
        "density" => ("Density".into(), unit.label("Mean density", if is_solid { -3 } else { -2 })),
        "radius_of_gyration" => ("Radius".into(), unit.label("Mean radius of gyration", 1)),
        "clusters_per_um2" => ("Clusters by area".into(), "Clusters per µm²".into()),
        "clusters_per_area" => ("Clusters by area".into(), unit.label("Clusters", -2)),
        "clustered_share" => ("In clusters".into(), "Detections (%)".into()),
        "ring_share" => ("Rings".into(), "Clusters (%)".into()),
        "shell_share" => ("Shells".into(), "Clusters (%)".into()),
        "ring_radius" => ("Ring radius".into(), unit.label("Mean fitted radius", 1)),
        "blinking" => ("Blinking (a check)".into(), "Detections of one molecule".into()),
        other => match other.strip_prefix("one_hole_") {
            Some(basis) => (format!("One hole ({basis})"), "Clusters (%)".into()),
            None => (other.to_owned(), other.to_owned()),
        },
    };
    let pair = measure.pairs.iter().find_map(|pair| pair.test);
    let mut note = match (measure.anova, pair) {
        (Some(test), _) => format!("one-way ANOVA, p = {}", typeset(test.p_value, 2)),
        (None, Some(test)) if measure.pairs.len() == 1 => {
            format!("t-test, p = {}", typeset(test.p_value, 2))
        }
        _ => "not tested".into(),
    };
    if let Some(p) = measure.pairs.iter().filter_map(|pair| pair.adjusted).reduce(f64::min) {
        put!(note, "; adjusted {}", typeset(p, 2));
    }
    let groups: Vec<_> = measure.conditions.iter().map(|c| (&c.group[..], &c.values[..])).collect();
    strips(&heading, &note, &label, &groups)
}

//! Differences between groups of sections.

use persist_topo_svg::{CohortComparison, FeatureDifference, Quantity};

use crate::Figure;
use crate::diagram::THRESHOLD;
use crate::draw::{
    Axes, Axis, BLUE, Font, GREY, INK, MAX_STRIPS, Mark, Palette, Panel, Rect, Scale, Span, dots,
    strips,
};
use crate::text::{counted, fit, shorten, typeset, width};

const SHOWN: usize = 9;
const FDR: f64 = 0.05;

/// Every compared feature's difference against its p-value, and the replicates behind the first
/// nine.
///
/// ```
/// use persist_topo::topo_core::{Column, Table};
/// use persist_topo::svg::{Cohort, Sample};
///
/// let sample = |group: &str, coss: f64| {
///     let features = Table::default()
///         .with("feature", Column::text(["UMOD"]))?
///         .with("id", Column::text(["UMOD"]))?
///         .with("coss", Column::floats([coss]))?
///         .with("svg", Column::flags([true]))?
///         .with("wells_expressed", Column::counts([400]))?;
///     Sample::new(group, group, 500, 3000.0, &features)
/// };
/// let found = Cohort::new().compare(&[sample("acute", 40.0)?, sample("chronic", 15.0)?])?;
/// assert!(persist_topo::plot::cohort_figures(&found)[1].to_svg().contains("UMOD"));
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
pub fn cohort_figures(comparison: &CohortComparison) -> Vec<Figure> {
    let (measure, overview, leaders) = match comparison.quantity {
        Quantity::Coss => (
            "CoSS per well (spacings²)",
            "P-values come from exchanging the replicates' groups, so the group sizes set how small one can be (dashed).",
            "The largest differences",
        ),
        _ => (
            "Effect (SD / mean)",
            "The effect is a pattern's standard deviation over the feature's mean. P-values come from a moderated F-test.",
            "The clearest differences",
        ),
    };
    let replicates = |feature: &FeatureDifference| {
        let groups = comparison.groups.iter().zip(&feature.values);
        let groups: Vec<_> = groups.map(|(group, values)| (&group.name[..], &values[..])).collect();
        let note =
            format!("p = {}, q = {}", typeset(feature.p_value, 2), typeset(feature.q_value, 2));
        strips(&feature.name, &note, measure, &groups)
    };
    let mut caption =
        String::from("Dots are replicates; bars are their mean and standard deviation.");
    if comparison.groups.len() > MAX_STRIPS {
        put!(caption, " The first {MAX_STRIPS} groups are shown.");
    }
    let overview = format!("Each dot is a feature; named ones are ringed. {overview}");
    let none = "No feature could be compared";
    vec![
        Figure::new("group-differences", "Differences between groups", overview)
            .row((!comparison.features.is_empty()).then(|| volcano(comparison)))
            .or_say(none),
        Figure::new("largest-differences", leaders, caption)
            .grid(3, comparison.features.iter().take(SHOWN).map(replicates))
            .or_say(none),
    ]
}

fn volcano(comparison: &CohortComparison) -> Panel {
    let (features, groups) = (&comparison.features, &comparison.groups);
    let note = match &groups[..] {
        [first, second] => {
            format!("{} minus {}", shorten(&second.name, 20), shorten(&first.name, 20))
        }
        _ => "highest group's mean minus the lowest's".into(),
    };
    let point = |feature: &FeatureDifference| {
        let sign = if groups.len() == 2 && feature.higher == 0 { -1.0 } else { 1.0 };
        [sign * feature.difference, -feature.p_value.log10()]
    };
    let is_coss = comparison.quantity == Quantity::Coss;
    let limit = is_coss.then(|| -comparison.least_p_value.log10());
    let across = Span::from_zero(features.iter().map(|f| point(f)[0])).padded(0.05);
    let up = Span::from_zero(features.iter().map(|f| point(f)[1]).chain(limit)).padded(0.05);
    let x = Axis::new(
        Scale::linear(across),
        if is_coss { "Difference in CoSS per well (spacings²)" } else { "Difference in effect" },
    );
    let axes = Axes::new(x, Axis::new(Scale::linear(up), "−log₁₀ p"), 240.0);
    let mut panel = axes.panel(&counted(features.len(), "feature"), &note);
    if let Some(limit) = limit {
        panel.line([across.low, across.high].map(|x| axes.place([x, limit])), THRESHOLD);
    }
    let points =
        features.iter().map(|f| (axes.place(point(f)), Palette::REST + u8::from(f.q_value <= FDR)));
    dots(&mut panel, axes.area, &Palette::categories(GREY, &[BLUE]), (features.len(), 4.5), points);
    let mut taken: Vec<Rect> = Vec::new();
    for feature in features.iter().take(SHOWN) {
        let ([x, y], name) = (axes.place(point(feature)), fit(&feature.name, Font::LEFT.0, 80.0));
        let length = width(&name, Font::LEFT.0);
        let left = if x > axes.area.centre()[0] { x - length - 3.0 } else { x + 3.0 };
        let place = Rect::new(left, y - 14.0, length, 12.0);
        if taken.iter().all(|&other| !other.overlaps(place)) {
            panel.dot([x, y], 7.5, INK);
            panel.dot([x, y], 5.0, if feature.q_value <= FDR { BLUE } else { GREY });
            panel.text([left, y - 5.0], &name, Font::LEFT);
            taken.push(place);
        }
    }
    panel.key(
        Axes::LEFT,
        &[(Mark::Dot(BLUE), format!("q ≤ {FDR}")), (Mark::Dot(GREY), format!("q > {FDR}"))],
    );
    panel
}

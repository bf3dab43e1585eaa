//! A field's pair correlation and Ripley's L, with their envelopes.

use persist_topo_smlm::{CorrelationResult, Envelope};

use crate::draw::{Axes, Axis, BLUE, GREY, Mark, PALE, Path, Pen, Scale, Span};
use crate::text::{counted, typeset};
use crate::{Figure, LengthUnit};

/// The pair correlation and Ripley's `L - r`, each over the band that the simulations fill.
///
/// ```
/// use persist_topo::plot::{LengthUnit, correlation_figures};
/// use persist_topo::smlm::{Correlation, Pattern, Simulation};
///
/// let result = Correlation::new().run(&Simulation::grid(Pattern::RING, 9, 2)?.run()?.detections)?;
/// assert_eq!(correlation_figures(&result, LengthUnit::Nanometres)[0].stem(), "correlation");
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
pub fn correlation_figures(result: &CorrelationResult, unit: LengthUnit) -> Vec<Figure> {
    let half_bin = result.radii.first().map_or(0.0, |radius| radius / 2.0);
    let panel = |heading: &str,
                 note: &str,
                 label: String,
                 curves: &Envelope,
                 random: f64,
                 back: f64| {
        let x = Scale::linear(Span::from_zero(result.radii.iter().copied()));
        // The band is widest in the first bins, which hold few pairs, and may be cut off there.
        let band = [&curves.low, &curves.high].into_iter().flat_map(|edge| edge.iter().skip(3));
        let span =
            Span::of(curves.observed.iter().chain(band).copied().chain([random])).padded(0.05);
        let y = Axis::new(Scale::linear(span), label);
        let axes = Axes::new(Axis::new(x, unit.label("Distance", 1)), y, 200.0);
        let mut panel = axes.panel(heading, note);
        let points = |values: &[f64]| -> Vec<[f64; 2]> {
            let pairs = result.radii.iter().zip(values);
            pairs
                .map(|(radius, value)| [radius - back, value.max(span.low).min(span.high)])
                .collect()
        };
        let outline = points(&curves.high).into_iter().chain(points(&curves.low).into_iter().rev());
        panel.fill(Path::default().polygon(outline.map(|at| axes.place(at))), PALE);
        let ends = [0.0, result.radii.last().copied().unwrap_or(0.0)];
        axes.curve(&mut panel, ends.into_iter().map(|x| [x, random]), Pen::new(GREY, 1.0).dashed());
        let pen = Pen::new(BLUE, 2.0);
        axes.curve(&mut panel, points(&curves.observed).into_iter(), pen);
        panel.key(Axes::LEFT, &[(Mark::Line(pen), "this field"), (Mark::Block(PALE), "random")]);
        panel
    };
    let mut caption = format!(
        "From {} inside the imaged region. A curve above its band means clustering at that distance.",
        counted(result.detections, "detection")
    );
    if result.blinks_discounted {
        caption += " Only pairs of an early and a late detection count, so blinks do not.";
    }
    let p = format!("p = {}", typeset(result.p_value, 2));
    vec![Figure::new("correlation", "Pair correlation and Ripley's L", caption).row([
        panel("Pair correlation", "", "g".to_owned(), &result.pair_correlation, 1.0, half_bin),
        panel("Ripley's L", &p, unit.label("L − r", 1), &result.l_minus_r, 0.0, 0.0),
    ])]
}

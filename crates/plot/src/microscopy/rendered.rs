//! The super-resolved image.

use persist_topo_smlm::FieldResult;

use super::scene::{PLANES, Scene, project};
use crate::draw::{
    Axes, Axis, Colour, Palette, Panel, Pen, Raster, Rect, SAMPLE, Scale, Span, quantile,
};
use crate::text::counted;
use crate::{Error, Figure, LengthUnit};

const SIDE: f64 = 404.0;
/// The side of a pixel of the image, in CSS pixels.
const GRAIN: f64 = 0.5;
/// The narrowest and the widest blur, in pixels.
const BLUR: [f64; 2] = [0.6, 12.0];

/// The field as a microscopist renders it: each detection is a Gaussian of the median precision, or
/// of about a pixel if that is wider. Where clusters are small beside the field, a part is enlarged.
///
/// ```
/// use persist_topo::plot::{LengthUnit, rendered_image};
/// use persist_topo::smlm::{Analysis, Clusterer, Pattern, Simulation};
///
/// let field = Simulation::grid(Pattern::RING, 4, 2)?.run()?;
/// let result = Analysis::new(Clusterer::tomato(40.0, 15.0)).run(field.detections)?;
/// assert_eq!(rendered_image(&result, LengthUnit::Nanometres)?.stem(), "rendered");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the result's public lists have been changed to disagree in length.
pub fn rendered_image(result: &FieldResult, unit: LengthUnit) -> Result<Figure, Error> {
    super::check(result)?;
    let detections = &result.detections;
    let scene = Scene::new(detections.coordinates.view(), &result.clustering.clusters, unit);
    let stated =
        detections.uncertainty.iter().flatten().copied().step_by(detections.len() / SAMPLE + 1);
    let guessed = result.stats.iter().map(|cluster| cluster.radius_of_gyration / 10.0);
    let mut widths: Vec<_> =
        if detections.uncertainty.is_some() { stated.collect() } else { guessed.collect() };
    let precision = quantile(&mut widths, 0.5);
    let panel = |(bounds, heading): (&[Span], &str)| {
        let points = scene.points.outer_iter().map(|point| [point[0], point[1]]);
        let points: Vec<_> = points.filter(|at| (0..2).all(|k| bounds[k].holds(at[k]))).collect();
        let (view, mut panel) =
            project(bounds, PLANES[0], SIDE, unit, [heading, &counted(points.len(), "detection")]);
        let area = view.axes.area;
        let mut image = Raster::<f64>::with_grain(area, GRAIN);
        points.into_iter().for_each(|at| *image.nearest(view.axes.place(at)) += 1.0);
        let sd = view.pixels(precision) / image.grain();
        image.blur(if sd > BLUR[0] { sd.min(BLUR[1]) } else { BLUR[0] });
        // A fiducial would leave all else black.
        let lit = image.pixels.iter().copied().filter(|&value| value > 0.0);
        let bright = quantile(&mut lit.collect::<Vec<_>>(), 0.998);
        let steps = image.pixels.iter().map(|&value| Palette::step((value / bright).min(1.0)));
        image.with(steps.collect()).draw(&mut panel, &Palette::glow());
        if let (true, Some((inner, _))) = (heading == "Whole field", &scene.window) {
            let [a, b] = [[inner[0].low, inner[1].low], [inner[0].high, inner[1].high]]
                .map(|at| view.axes.place(at));
            panel.frame(Rect::between(a, b), Pen::new(Colour::WHITE, 1.2));
        }
        panel
    };
    let part = scene.window.as_ref().map(|(bounds, _)| (&bounds[..], "The boxed part"));
    let parts = [(&scene.whole[..], "Whole field")]
        .into_iter()
        .chain(part)
        .filter(|_| !detections.is_empty());
    let caption = "Each detection is a Gaussian of the median precision, or without one a tenth of \
        the clusters' median radius, and at least a pixel. \
        Brightness stops near the 99.8th percentile of each panel.";
    let figure = Figure::new("rendered", "Rendered image", caption).row(parts.map(panel));
    let mut legend = Panel::new(Panel::WIDE, 0.0);
    let axis = Axis::legend(Scale::linear(Span::from_zero([1.0])), "Relative brightness", true);
    legend.colour_bar(Rect::new(Axes::LEFT, 0.0, Axes::WIDTH, 0.0), &Palette::glow(), &axis);
    Ok(if detections.is_empty() { figure.or_say("No detections") } else { figure.row([legend]) })
}

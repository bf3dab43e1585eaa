//! Outcomes over a grid of parameters.

use std::collections::HashSet;

use persist_topo_smlm::{Clusterer, SweepResult, Trial};

use super::{counts_neighbours, density_label};
use crate::draw::{Axes, Axis, Colour, Font, Palette, Panel, Pen, RED, Rect, Scale, Span, cells};
use crate::text::{counted, number, typeset, width};
use crate::{Figure, LengthUnit};

/// For each method, heat maps over radius and threshold: of the number of clusters, the noise and,
/// if there was a truth, the scores, with the recommended trial outlined.
///
/// ```
/// use persist_topo::plot::{LengthUnit, sweep_figures};
/// use persist_topo::smlm::{Clusterer, Scenario, Sweep};
///
/// let field = Scenario::HighSeparated.simulation(2)?.run()?;
/// let sweep = Sweep::grid(&[10.0, 30.0], &[5.0, 10.0], Clusterer::tomato);
/// let result = sweep.run(&[(&field.detections, Some(&field.truth))])?;
/// assert_eq!(sweep_figures(&result, LengthUnit::Nanometres)[0].stem(), "sweep-tomato");
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
pub fn sweep_figures(result: &SweepResult, unit: LengthUnit) -> Vec<Figure> {
    let mut methods: Vec<&str> = Vec::new();
    for method in result.trials.iter().map(|trial| trial.clusterer.name()) {
        if !methods.contains(&method) {
            methods.push(method);
        }
    }
    if methods.is_empty() {
        return vec![Figure::new("sweep", "Parameter sweep", "").or_say("No trials")];
    }
    let figure = |method: &str| {
        let trials: Vec<&Trial> =
            result.trials.iter().filter(|t| t.clusterer.name() == method).collect();
        let grid = Grid::new(&trials, result.recommended(), unit);
        let mut caption =
            format!("{}, each averaged over the fields.", counted(trials.len(), "trial"));
        if grid.best.is_some() {
            caption += " The outlined one is recommended.";
        }
        let outcomes: [(&str, &str, Outcome); 5] = [
            ("Clusters", "Clusters (log scale)", |trial| Some(trial.clusters)),
            ("Noise", "Detections in no cluster (%)", |trial| Some(trial.noise)),
            ("Correct", "Detections assigned correctly (%)", |trial| Some(trial.score?.correct)),
            ("Agreement with the truth", "Adjusted Rand index", |trial| {
                Some(trial.score?.adjusted_rand)
            }),
            ("Agreement with the automatic clusters", "Adjusted Rand index", |trial| {
                trial.agreement
            }),
        ];
        let panels = outcomes.into_iter().filter_map(|(heading, label, of)| {
            let values: Vec<f64> = trials.iter().map(|&trial| of(trial)).collect::<Option<_>>()?;
            let span = Span::of(values.iter().copied());
            let scale = if heading == "Clusters" {
                Scale::log(1.0, span.high)
            } else {
                Scale::linear(span)
            };
            Some(grid.panel(heading, &values, &Axis::new(scale, label)))
        });
        Figure::new(format!("sweep-{method}"), format!("Parameter sweep: {method}"), caption)
            .grid(2, panels)
    };
    methods.into_iter().map(figure).collect()
}

type Outcome = fn(&Trial) -> Option<f64>;

struct Grid {
    axes: Axes,
    /// Each trial's column and row.
    places: Vec<[usize; 2]>,
    best: Option<usize>,
}

/// The distinct values in order as labels, and the place of each value among them.
fn levels(values: Vec<Option<f64>>) -> (Vec<String>, Vec<usize>) {
    let keys: Vec<f64> = values.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
    let mut levels = keys.clone();
    levels.sort_by(f64::total_cmp);
    levels.dedup_by(|a, b| a.total_cmp(b).is_eq());
    let place = |key: &f64| levels.partition_point(|level| level.total_cmp(key).is_lt());
    let label = |&level: &f64| if level.is_nan() { "none".into() } else { number(level) };
    (levels.iter().map(label).collect(), keys.iter().map(place).collect())
}

impl Grid {
    fn new(trials: &[&Trial], recommended: Option<&Trial>, unit: LengthUnit) -> Self {
        let (radii, columns) =
            levels(trials.iter().map(|trial| trial.clusterer.radius()).collect());
        let (thresholds, rows) =
            levels(trials.iter().map(|trial| trial.clusterer.threshold()).collect());
        let mut places: Vec<[usize; 2]> = columns.into_iter().zip(rows).map(Into::into).collect();
        let threshold = match &trials[0].clusterer {
            Clusterer::Tomato { tomato, .. } if counts_neighbours(tomato) => {
                "Prominence (detections)".into()
            }
            Clusterer::Tomato { .. } => "Prominence".into(),
            Clusterer::Dbscan { .. } => "Minimum points".into(),
            other @ (Clusterer::Ripley { .. } | Clusterer::Voronoi { .. }) => {
                density_label(other, unit)
            }
            _ => "Threshold".into(),
        };
        let height = (thresholds.len() as f64 * 40.0).clamp(120.0, 240.0);
        let mut axes = Axes::new(
            Axis::bands(radii, unit.label("Radius", 1)),
            Axis::bands(thresholds, threshold),
            height,
        );
        if places.iter().collect::<HashSet<_>>().len() < places.len() {
            // The trials differ in something else, so each gets a column.
            places = (0..trials.len()).map(|at| [at, 0]).collect();
            let numbers = (1..=trials.len()).map(|number| number.to_string()).collect();
            axes = Axes::new(
                Axis::bands(numbers, "Trial"),
                Axis::bands(vec![String::new()], ""),
                40.0,
            );
        }
        Self { axes, places, best: trials.iter().position(|&trial| Some(trial) == recommended) }
    }

    fn cell(&self, trial: usize) -> Rect {
        let corner =
            |shift: usize| self.axes.place(self.places[trial].map(|at| (at + shift) as f64));
        Rect::between(corner(0), corner(1))
    }

    fn panel(&self, heading: &str, values: &[f64], legend: &Axis) -> Panel {
        let (mut panel, palette) = (self.axes.panel(heading, ""), Palette::viridis());
        let coloured = |(trial, &value): (usize, &f64)| {
            (self.cell(trial), Palette::step(legend.scale.fraction(value)))
        };
        let coloured: Vec<_> = values.iter().enumerate().map(coloured).collect();
        cells(&mut panel, self.axes.area, &palette, &coloured);
        let labels: Vec<String> =
            values.iter().map(|&value| typeset((value * 100.0).round() / 100.0, 2)).collect();
        let size = self.cell(0);
        if size.height >= 14.0
            && labels.iter().all(|label| width(label, Font::CENTRE.0) < size.width)
        {
            for (&(cell, colour), label) in coloured.iter().zip(&labels) {
                let font = if palette.colours[usize::from(colour)].is_dark() {
                    Font::WHITE
                } else {
                    Font::CENTRE
                };
                panel.text([cell.centre()[0], cell.centre()[1] + 4.0], label, font);
            }
        }
        if let Some(best) = self.best {
            panel.frame(self.cell(best), Pen::new(Colour::WHITE, 4.0));
            panel.frame(self.cell(best), Pen::new(RED, 2.0));
        }
        panel.colour_bar(self.axes.area, &palette, legend);
        panel
    }
}

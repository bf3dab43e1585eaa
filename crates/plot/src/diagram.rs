//! Birth against death, as points or, when crowded, as a heat map.

use persist_topo_core::{Bar, Barcode, Direction, End};

use crate::draw::{
    Axes, Axis, BLUE, Font, GREY, INK, Mark, ORANGE, Palette, Panel, Pen, Point, Rect, Scale, Span,
    cells, dots,
};
use crate::text::{count, counted, number};
use crate::{Figure, LengthUnit};

/// More bars than this are counted in bins.
const MAX_POINTS: usize = 1000;
const BINS: usize = 64;
/// The height of the row for bars that never die, with the gap before it.
const ENDLESS_ROW: f64 = 22.0;

pub(crate) const THRESHOLD: Pen = Pen::new(INK, 1.1).dashed();
const DIMENSIONS: [&str; 3] = ["Components (H0)", "Holes (H1)", "Voids (H2)"];

pub(crate) struct Diagram<'a> {
    pub direction: Direction,
    /// Of birth and of death.
    pub labels: [String; 2],
    pub threshold: Option<f64>,
    /// A value that the axes must reach, so that several diagrams share them.
    pub reach: Option<f64>,
    /// What a bar stands for.
    pub noun: &'a str,
    /// What becomes of a bar that passes the threshold.
    pub verdict: &'a str,
    /// Whether a bar passes the threshold.
    pub counts: &'a (dyn Fn(&Bar) -> bool + Sync),
}

impl Diagram<'_> {
    pub(crate) fn panel<'b>(
        &self,
        heading: &str,
        bars: impl Iterator<Item = &'b Bar> + Clone,
    ) -> Panel {
        let (mut total, mut passing, mut endless, mut whole) = (0, 0, false, true);
        let values = bars.clone().flat_map(|bar| {
            let ends = [bar.birth, bar.death().unwrap_or(bar.birth)];
            (total, passing) = (total + 1, passing + usize::from((self.counts)(bar)));
            endless |= bar.end == End::Essential;
            whole &= ends.iter().all(|&end| end == f64::from(end as i32));
            ends
        });
        let span =
            Span::from_zero(values.chain(self.threshold.map(|min| 2.0 * min)).chain(self.reach))
                .open();
        // Bins of counts hold equally many whole numbers, or the map would be striped.
        let width = span.half() * (2.0 / (BINS - 1) as f64);
        let (width, start) = if whole { (width.ceil(), span.low - 0.5) } else { (width, span.low) };
        let shown = Span::of([start, span.high + width]).padded(0.025);
        let scale = if whole { Scale::whole(shown) } else { Scale::linear(shown) };
        let [x, y] = self.labels.clone().map(|label| Axis::new(scale, label));
        let extra = if endless { ENDLESS_ROW } else { 0.0 };
        let mut axes = Axes::new(x, y, Axes::WIDTH);
        axes.area.top += extra;

        let mut note = counted(total, self.noun);
        if self.threshold.is_some() {
            put!(note, ", {} {}", count(passing), self.verdict);
        }
        let mut panel = axes.panel(heading, &note);
        let (area, endless_y) = (axes.area, Panel::HEAD + 7.0);
        let layer = Rect::new(area.left, Panel::HEAD, area.width, area.height + extra);
        panel.line([shown.low, shown.high].map(|v| axes.place([v, v])), Pen::new(GREY, 0.8));
        if endless {
            panel.line([[area.left, endless_y], [area.right(), endless_y]], Pen::new(GREY, 0.5));
            panel.text([area.left - 6.0, endless_y + 4.0], "never", Font::RIGHT);
        }
        let mut key = Vec::new();
        if total > MAX_POINTS {
            let edge = |bin: usize| axes.place([start + bin as f64 * width; 2]);
            let cell = |column: usize, row: usize| {
                let ys = if row == BINS {
                    [endless_y - 4.0, endless_y + 4.0]
                } else {
                    [edge(row)[1], edge(row + 1)[1]]
                };
                Rect::between([edge(column)[0], ys[0]], [edge(column + 1)[0], ys[1]])
            };
            let bin = |value: f64| (((value - start) / width) as usize).min(BINS - 1);
            self.heat_map(
                &mut panel,
                layer,
                bars.map(|bar| (bin(bar.birth), bar.death().map_or(BINS, bin))),
                cell,
            );
        } else {
            let place = |bar: &Bar| -> Point {
                let [x, y] = axes.place([bar.birth, bar.death().unwrap_or(0.0)]);
                [x, if bar.end == End::Essential { endless_y } else { y }]
            };
            key = self.points(&mut panel, layer, bars.map(|bar| (place(bar), bar)).collect());
        }
        if total == 0 {
            panel.text(
                [area.right() - 75.0, area.bottom() - 40.0],
                &format!("No {}s", self.noun),
                Font::LABEL,
            );
        }
        if let Some(threshold) = self.threshold.filter(|t| t.is_finite() && *t >= 0.0) {
            let ends = [[shown.low, shown.low + threshold], [shown.high - threshold, shown.high]];
            let flip = self.direction == Direction::Superlevel;
            panel
                .line(ends.map(|[a, b]| axes.place(if flip { [b, a] } else { [a, b] })), THRESHOLD);
            if flip && endless {
                let x = axes.place([threshold, 0.0])[0];
                panel.line([[x, endless_y - 11.0], [x, endless_y + 11.0]], THRESHOLD);
            }
            key.push((Mark::Line(THRESHOLD), format!("threshold {}", number(threshold))));
        }
        panel.key(area.left, &key);
        panel
    }

    fn heat_map(
        &self,
        panel: &mut Panel,
        layer: Rect,
        bins: impl Iterator<Item = (usize, usize)>,
        cell: impl Fn(usize, usize) -> Rect,
    ) {
        let mut counts = vec![0.0; BINS * (BINS + 1)];
        bins.for_each(|(column, row)| counts[row * BINS + column] += 1.0);
        let (scale, palette) =
            (Scale::log(1.0, Span::of(counts.iter().copied()).high), Palette::heat());
        let filled = counts.iter().enumerate().filter(|(_, count)| **count > 0.0);
        let coloured =
            filled.map(|(at, &n)| (cell(at % BINS, at / BINS), Palette::step(scale.fraction(n))));
        cells(panel, layer, &palette, &coloured.collect::<Vec<_>>());
        panel.colour_bar(
            layer,
            &palette,
            &Axis::new(scale, format!("Number of {}s in the bin", self.noun)),
        );
    }

    /// Draws the bars and gives their key.
    fn points(
        &self,
        panel: &mut Panel,
        layer: Rect,
        bars: Vec<(Point, &Bar)>,
    ) -> Vec<(Mark, String)> {
        let kind = |bar: &Bar| match bar.end {
            _ if self.threshold.is_some() && !(self.counts)(bar) => 1,
            End::Censored(_) => 3,
            _ => 2,
        };
        let palette = Palette::categories(GREY, &[BLUE, ORANGE]);
        let size = (bars.len(), if bars.len() > 200 { 4.0 } else { 5.5 });
        dots(panel, layer, &palette, size, bars.iter().map(|&(at, bar)| (at, kind(bar))));
        let passing = if self.threshold.is_some() { self.verdict } else { self.noun };
        let names = [(2, passing), (1, &format!("not {passing}")), (3, "alive at the cap")];
        let used =
            names.into_iter().filter(|name| bars.iter().any(|&(_, bar)| kind(bar) == name.0));
        used.map(|(index, name)| (Mark::Dot(palette.colours[usize::from(index)]), name.into()))
            .collect()
    }
}

/// One dimension of some barcodes whose values are lengths. As one of a `series`, it has a name and
/// axes that reach a value.
pub(crate) fn homology_panel<'a>(
    (bars, direction): (impl Iterator<Item = &'a Bar> + Clone, Direction),
    dim: usize,
    threshold: Option<f64>,
    series: Option<(&str, f64)>,
    unit: LengthUnit,
) -> Panel {
    let labels = ["Birth", "Death"].map(|end| unit.label(end, 1));
    let counts = &|bar: &Bar| threshold.is_some_and(|min| bar.persistence() > min);
    let heading = series
        .map_or(DIMENSIONS[dim].to_owned(), |(name, _)| format!("{}: {name}", DIMENSIONS[dim]));
    let reach = series.map(|(_, reach)| reach);
    let diagram =
        Diagram { direction, labels, threshold, reach, noun: "bar", verdict: "counted", counts };
    diagram.panel(&heading, bars.filter(move |bar| bar.dim == dim))
}

/// A barcode's persistence diagram, with a panel for each of dimensions 0 to 2 that has bars.
///
/// Bars longer than `threshold` are marked. A panel of over 1,000 bars is a heat map. See [`Figure`]
/// for an example.
pub fn persistence_diagram(barcode: &Barcode, threshold: Option<f64>, unit: LengthUnit) -> Figure {
    let panel = |dim| {
        homology_panel((barcode.bars().iter(), barcode.direction()), dim, threshold, None, unit)
    };
    let caption = "Each bar's birth and death. The farther from the diagonal, the more persistent.";
    Figure::new("persistence-diagram", "Persistence diagram", caption)
        .row((0..3).filter(|&dim| barcode.in_dim(dim).next().is_some()).map(panel))
        .or_say("The barcode has no bars")
}

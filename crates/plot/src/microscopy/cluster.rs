//! Single clusters: a gallery of typical ones, and a close look at one.

use std::cmp::Reverse;

use ndarray::Array2;
use persist_topo_core::Direction;
use persist_topo_smlm::{
    Basis, FieldResult, Shape, ShapeCall, ShapeCalls, ShapeKind, Topology, Vote,
};
use persist_topo_tomato::ClusterId;
use rayon::prelude::*;

use super::complex::{Complex, check_scale};
use super::field::dot_size;
use super::scene::{PLANES, bounds_of, project};
use super::shapes::{by_frequency, dimensions};
use super::{describe, hollow};
use crate::diagram::homology_panel;
use crate::draw::{
    Axes, BLUE, CATEGORIES, Colour, INK, PALE, Palette, Panel, Pen, Rect, Span, View, dots,
};
use crate::figure::try_each;
use crate::text::{self, count, counted, shorten, typeset};
use crate::{Error, Figure, Input, LengthUnit};

const COLUMNS: usize = 6;
const MAX_SCALES: usize = 24;
const MAX_ROWS: usize = 4;
const MIN_SHOWN_P: f64 = 0.001;

fn points_of(result: &FieldResult, index: usize) -> Array2<f64> {
    let (members, all) =
        (result.clustering.clusters.members(index), &result.detections.coordinates);
    Array2::from_shape_fn((members.len(), all.ncols()), |(at, axis)| {
        all[[members[at] as usize, axis]]
    })
}

fn scatter(
    panel: &mut Panel,
    view: &View,
    points: &Array2<f64>,
    plane: [usize; 2],
    colour: Colour,
) {
    let placed =
        points.outer_iter().map(|p| (view.axes.place(plane.map(|axis| p[axis])), Palette::REST));
    let size = (points.nrows(), dot_size(2 * points.nrows(), view.axes.area));
    dots(panel, view.axes.area, &Palette::categories(colour, &[]), size, placed);
}

fn shape_of(result: &FieldResult, index: usize) -> Option<&Shape> {
    result.topology.as_ref()?.shapes[index].as_ref().ok()
}

/// Rounded down, so that 100 means every resample.
fn percent(vote: Vote) -> f64 {
    (100.0 * vote.agreement + 1e-9).floor()
}

/// What sorts a gallery's clusters into rows.
#[derive(Clone, Copy)]
enum Order {
    Size,
    Configuration(Basis),
    Shape,
}

fn by_size(result: &FieldResult) -> Vec<usize> {
    let mut indices: Vec<usize> =
        (0..result.stats.len()).filter(|&index| !result.stats[index].fiducial).collect();
    indices.sort_by_key(|&index| result.stats[index].detections);
    indices
}

/// The clusters to show, row by row.
pub(super) struct Gallery {
    rows: Vec<Vec<usize>>,
    order: Order,
    typical: Option<usize>,
}

impl Gallery {
    pub(super) fn choose(result: &FieldResult) -> Self {
        let by_size = by_size(result);
        let Some(topology) =
            result.topology.as_ref().filter(|t| t.shapes.iter().any(Result::is_ok))
        else {
            let rows = spread(&by_size, 2 * COLUMNS).chunks(COLUMNS).map(Vec::from).collect();
            return Self { rows, order: Order::Size, typical: None };
        };
        let basis = if topology.replicates > 0 { Basis::Consensus } else { Basis::Full };
        let configurations: Vec<_> = topology.configurations(basis).collect();
        let having =
            |c| by_size.iter().copied().filter(|&i| configurations[i] == Some(c)).collect();
        let common = by_frequency(&topology.shares()).into_iter().take(MAX_ROWS);
        let groups: Vec<Vec<usize>> =
            common.map(having).filter(|g: &Vec<_>| !g.is_empty()).collect();
        let holed =
            groups.iter().find(|group| configurations[group[0]].is_some_and(|c| c.holes > 0));
        let typical = holed.or(groups.first()).map(|group| surest(topology, &spread(group, 15)));
        Self {
            rows: groups.iter().map(|group| spread(group, COLUMNS)).collect(),
            order: Order::Configuration(basis),
            typical,
        }
    }

    pub(super) fn by_shape(result: &FieldResult, shapes: &ShapeCalls) -> Self {
        let by_size = by_size(result);
        let row = |kind: ShapeKind| {
            let of_kind = by_size.iter().copied().filter(|&index| shapes.calls[index].kind == kind);
            spread(&of_kind.collect::<Vec<_>>(), COLUMNS)
        };
        let rows = ShapeKind::ALL.into_iter().map(row).filter(|row| !row.is_empty()).collect();
        Self { rows, order: Order::Shape, typical: None }
    }

    /// A cluster with the commonest configuration that has a hole, or failing that the commonest.
    pub(super) fn typical(&self) -> Option<usize> {
        self.typical
    }

    pub(super) fn draw(&self, result: &FieldResult, unit: LengthUnit) -> Figure {
        let (title, rows) = match self.order {
            Order::Shape => ("Clusters by shape", " Circles are the fits to rings and shells."),
            Order::Size => ("Clusters from small to large", ""),
            Order::Configuration(Basis::Full) => {
                ("Clusters by configuration", " Rows are the commonest configurations.")
            }
            Order::Configuration(_) => (
                "Clusters by configuration",
                " Rows are the commonest configurations by consensus, with the share of \
                    resamples that agree.",
            ),
        };
        let caption =
            format!("Clusters at even steps of size, in xy, on one scale in each row.{rows}");
        let stem =
            if matches!(self.order, Order::Shape) { "shape-gallery" } else { "cluster-gallery" };
        let mut figure = Figure::new(stem, title, caption);
        for (at, row) in self.rows.iter().enumerate() {
            let clusters: Vec<_> = row.iter().map(|&index| points_of(result, index)).collect();
            let bounds: Vec<_> = clusters.iter().map(|points| bounds_of(points.view())).collect();
            let half =
                bounds.iter().flat_map(|b| &b[..2]).map(|span| span.half()).fold(0.0, f64::max);
            let tile = |nth: usize| {
                let spans = [0, 1].map(|axis| Span::around(bounds[nth][axis].middle(), half));
                let view = View::new(
                    spans,
                    Rect::new(12.0, Panel::HEAD, 156.0, 156.0),
                    Default::default(),
                );
                let area = view.axes.area;
                let mut panel = Panel::new(Panel::NARROW, area.bottom() + 22.0);
                let [heading, note] = self.head(result, row[nth]);
                panel.heading(area.left, &heading, &note);
                panel.frame(area, Pen::new(PALE, 1.0));
                let call = self.call(result, row[nth]);
                let colour = match (call, self.order) {
                    (Some(call), _) => hollow::colour(call.kind),
                    (None, Order::Size) => BLUE,
                    (None, _) => CATEGORIES[at],
                };
                scatter(&mut panel, &view, &clusters[nth], PLANES[0], colour);
                if let Some(fit) =
                    call.filter(|call| call.kind.is_hollow()).and_then(|call| call.fit)
                {
                    let outline = hollow::outline(fit).map(|point| view.axes.place(point));
                    panel.line(outline, Pen::new(INK, 0.8));
                }
                view.scale_bar(&mut panel, [area.right(), area.bottom() + 14.0], 1.0, |length| {
                    unit.length(length)
                });
                panel
            };
            figure = figure.row((0..row.len()).into_par_iter().map(tile).collect::<Vec<_>>());
        }
        figure.or_say("No clusters")
    }

    /// A cluster's shape, if the gallery goes by that.
    fn call(&self, result: &FieldResult, index: usize) -> Option<ShapeCall> {
        let shapes = result.shapes.as_ref().filter(|_| matches!(self.order, Order::Shape))?;
        Some(shapes.calls[index])
    }

    fn head(&self, result: &FieldResult, index: usize) -> [String; 2] {
        let (name, size) = (result.clustering.clusters.name(index), result.stats[index].detections);
        let note = format!("cluster {}, n = {}", shorten(&name, 10), count(size));
        if let Some(ShapeCall { kind, hollow_p, .. }) = self.call(result, index) {
            let p = hollow_p.map(|p| {
                if p < MIN_SHOWN_P {
                    format!(" (p < {MIN_SHOWN_P})")
                } else {
                    format!(" (p = {})", typeset(p, 2))
                }
            });
            return [format!("{kind}{}", p.unwrap_or_default()), note];
        }
        let Some(shape) = shape_of(result, index) else {
            return [format!("Cluster {name}"), counted(size, "detection")];
        };
        let heading = match shape.consensus {
            Some(vote) => {
                format!("{} ({:.0}%)", describe(vote.configuration), percent(vote))
            }
            None => describe(shape.full),
        };
        [heading, note]
    }
}

/// At most `count` of the items, at even steps that leave out both extremes.
fn spread(items: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(items.len());
    (0..count).map(|step| items[(2 * step + 1) * items.len() / (2 * count)]).collect()
}

/// Of clusters in order of size, the one whose resamples agree best; of equals, the most middling.
fn surest(topology: &Topology, clusters: &[usize]) -> usize {
    let merit = |at: usize| {
        let shape = topology.shapes[clusters[at]].as_ref().ok();
        let vote =
            shape.and_then(|shape| shape.consensus.filter(|vote| vote.configuration == shape.full));
        (
            vote.map_or(0, |vote| (20.0 * vote.agreement) as usize),
            Reverse(at.abs_diff(clusters.len() / 2)),
        )
    };
    clusters[(0..clusters.len()).max_by_key(|&at| merit(at)).unwrap_or(0)]
}

/// A cluster's projections and, if it has a topology, its complex and diagrams.
pub(super) fn close_up(
    result: &FieldResult,
    index: usize,
    unit: LengthUnit,
) -> Result<Figure, Error> {
    let points = points_of(result, index);
    let (bounds, size) = (bounds_of(points.view()), counted(points.nrows(), "detection"));
    let name = result.clustering.clusters.name(index);
    let projection = |(plane, axes)| {
        let heading = &format!("Cluster {} in {axes}", shorten(&name, 20));
        let (view, mut panel) = project(&bounds, plane, Axes::WIDTH, unit, [heading, &size]);
        scatter(&mut panel, &view, &points, plane, BLUE);
        panel
    };
    let planes = PLANES.into_iter().zip(["xy", "xz", "yz"]);
    let mut panels: Vec<Panel> =
        planes.take(if points.ncols() == 3 { 3 } else { 1 }).map(projection).collect();
    let mut caption = format!("{size}.");
    match result.topology.as_ref().map(|topology| (topology, &topology.shapes[index])) {
        Some((topology, Ok(shape))) => {
            put!(caption, " Together they have {}", describe(shape.full));
            if let Some(vote) = shape.consensus {
                put!(
                    caption,
                    "; {:.0}% of resamples have {}",
                    percent(vote),
                    describe(vote.configuration)
                );
            }
            let complex = Complex::new(points.view(), None)?;
            put!(caption, ". {}", complex.caption(unit));
            if shape.full.holes == 0 {
                put!(
                    caption,
                    " No hole lasts over {}, so none counts.",
                    unit.length(topology.persistence)
                );
            }
            panels.push(complex.panel(unit));
            let bars = shape.barcode.bars().iter();
            panels.extend(dimensions(topology).map(|dim| {
                homology_panel(
                    (bars.clone(), Direction::Sublevel),
                    dim,
                    Some(topology.persistence),
                    None,
                    unit,
                )
            }));
        }
        Some((_, Err(skipped))) => put!(caption, " It has no topology ({skipped})."),
        None => {}
    }
    let title = format!("Cluster {}", text::name(&name));
    Ok(Figure::new(format!("cluster-{}", index + 1), title, caption).grid(3, panels))
}

/// One cluster's Rips complex at each of these edge lengths, with a cycle around any hole that is open.
/// With no scales, four follow the life of its longest-lived hole.
///
/// ```
/// use persist_topo::plot::{LengthUnit, cluster_filtration};
/// use persist_topo::smlm::{Analysis, Clusterer, Pattern, Simulation};
///
/// let field = Simulation::grid(Pattern::RING, 1, 2)?.run()?;
/// let result = Analysis::new(Clusterer::tomato(40.0, 15.0)).run(field.detections)?;
/// let ring = result.clustering.clusters.find("1").unwrap();
/// let figure = cluster_filtration(&result, ring, &[10.0, 30.0, 90.0], LengthUnit::Nanometres)?;
/// assert!(figure.to_svg().contains("Rips complex at 30 nm"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If there is no such cluster, a scale is negative or not finite, or there are over 24.
pub fn cluster_filtration(
    result: &FieldResult,
    cluster: ClusterId,
    scales: &[f64],
    unit: LengthUnit,
) -> Result<Figure, Error> {
    super::check(result)?;
    Input::check_index("cluster", cluster.index(), result.stats.len())?;
    Input::check_limit("scales", scales.len(), MAX_SCALES)?;
    scales.iter().copied().try_for_each(check_scale)?;
    let points = points_of(result, cluster.index());
    let scales = if scales.is_empty() {
        Complex::new(points.view(), None)?.stages()
    } else {
        scales.to_vec()
    };
    let panels =
        try_each(&scales, |&scale| Ok(Complex::new(points.view(), Some(scale))?.panel(unit)))?;
    let title =
        format!("Filtration of cluster {}", text::name(&result.clustering.clusters.name(cluster)));
    let caption = "The complex joins points up to each distance apart and fills their triangles. A \
        cycle goes around the longest-lived hole that is open. At most 400 evenly spread points are used.";
    let columns = if scales.len() == 4 { 2 } else { 3 };
    Ok(Figure::new(format!("cluster-{cluster}-filtration"), title, caption).grid(columns, panels))
}

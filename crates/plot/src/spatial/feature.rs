//! One feature in depth.

use std::cmp::Reverse;

use persist_topo_svg::{FeatureCall, FeatureDetail, Smoothing, Tissue};
use rayon::prelude::*;

use super::histology;
use super::map::{CLIPPED, Map, Maps, in_micrometres};
use crate::draw::{
    Axes, Axis, BLUE, CATEGORIES, Colour, Font, GREY, PALE, Palette, Panel, Rect, Scale, Span,
    quantile,
};
use crate::text::{self, counted, number, typeset};
use crate::{Error, Figure, Input};

const MAX_BARS: usize = 16;
/// The diameter of the disc that holds a hotspot's number.
const BADGE: f64 = 17.0;
/// The hotspots that get a colour and a number.
const MARKED: usize = 6;
/// The shares of the tissue at which level sets are drawn.
const LEVELS: [f64; 6] = [0.02, 0.05, 0.12, 0.25, 0.5, 0.8];

/// How the figures speak of one kind of smoothing.
pub(super) struct Wording {
    axis: &'static str,
    pub(super) meaning: &'static str,
    no_bars: &'static str,
}

impl Wording {
    pub(super) fn of(detail: &FeatureDetail) -> Self {
        match detail.smoothing {
            Smoothing::Kernel { .. } => Self {
                axis: "Height (noise SDs)",
                meaning: "A smoothed map is the local rate at the feature's own scale, in standard \
                    deviations of noise above its mean. Only bars that outlast those of noise are hotspots.",
                no_bars: "No peak stands out from noise",
            },
            _ => Self {
                axis: "Smoothed value (spacings²)",
                meaning: "A smoothed map is the largest distance to measure less each well's own, and \
                    its colours are stretched where its values crowd near the top.",
                no_bars: "The feature does not vary",
            },
        }
    }
}

/// Two figures of one feature: its measured and smoothed maps with its barcode and hotspots, and its
/// level sets. `detail` must be of this `tissue`.
///
/// ```
/// use persist_topo::ndarray::{Array1, Array2};
/// use persist_topo::lattice::Lattice;
/// use persist_topo::svg::{Coss, Method, Section};
///
/// let lattice = Lattice::fit(Array2::from_shape_fn((100, 2), |(i, a)| [i % 10, i / 10][a]).view())?;
/// let gene = Array1::from_shape_fn(100, |well| u8::from(well == 22 || well == 77));
/// let section = Section::new(lattice, &gene)?;
/// let detail = Coss::new().inspect(&section, &gene, 0)?;
/// let figures = persist_topo::plot::feature_figures(section.tissue(Method::default()), &detail, "UMOD")?;
/// assert!(figures[0].to_svg().contains(&format!("{} hotspots", detail.hotspots.len())));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the detail is of another tissue.
pub fn feature_figures(
    tissue: &Tissue,
    detail: &FeatureDetail,
    name: &str,
) -> Result<Vec<Figure>, Error> {
    draw(&Maps::of(tissue), detail, name, None, None)
}

/// `label` names the files, and must be safe for that.
pub(super) fn draw(
    maps: &Maps,
    detail: &FeatureDetail,
    name: &str,
    call: Option<&FeatureCall>,
    label: Option<String>,
) -> Result<Vec<Figure>, Error> {
    let (map, name) = (&maps.wide, text::name(name));
    map.check(&detail.values)?;
    map.check(&detail.smoothed)?;
    let meaning = Wording::of(detail).meaning;
    let method = match detail.smoothing {
        Smoothing::Kernel { scale } => {
            let length = map.micrometres.map_or(number(scale), |unit| in_micrometres(scale * unit));
            format!("at its own scale, {length}")
        }
        _ => "by the distance to measure".into(),
    };
    let stem = call.map_or("feature".into(), |call| format!("feature-rank-{}", call.rank));
    let [stem, levels_stem, histology_stem] = match label {
        Some(label) => ["feature", "levels", "histology"].map(|kind| format!("{kind}-{label}")),
        None => ["", "-levels", "-histology"].map(|kind| format!("{stem}{kind}")),
    };
    let mut caption = format!("Score {}", number(detail.scores.score));
    if let Some(call) = call {
        put!(caption, ", rank {}", text::count(call.rank));
        call.q_value.iter().for_each(|&q| put!(caption, ", q = {}", typeset(q, 2)));
        caption += if call.svg { ": spatially variable" } else { ": not called" };
    }
    put!(
        caption,
        ". Each hotspot of the smoothed map is a bar, from its peak down to where it joins a "
    );
    put!(
        caption,
        "higher one; the longest bars' cores are marked on the tissue. {CLIPPED} {meaning}"
    );

    let expressed = format!("above 0 in {}", counted(detail.scores.wells_expressed, "well"));
    // The file does not draw the title, so the panels carry the name.
    let heading = |what: &str| format!("{}: {what}", text::fit_ends(&name, 13.0, 240.0));
    let measured = || maps.measured(map, [&heading("measured"), &expressed], &detail.values);
    let smooth = || smoothed(map, [&heading("smoothed"), &method], detail);
    let ((measured, smooth), (hotspots, levels)) = rayon::join(
        || rayon::join(measured, smooth),
        || rayon::join(|| hotspots(map, detail), || level_sets(&maps.narrow, detail, &name)),
    );
    let levels_caption = "The wells (blue) whose smoothed value is at or above a falling level. Each \
        patch that appears starts a bar, and when two meet, the bar of the lower one ends.";
    let mut figures = vec![
        Figure::new(&stem, format!("Maps and barcode of {name}"), caption)
            .grid(2, [measured, smooth, hotspots?, barcode(detail, map.area().height)]),
        Figure::new(levels_stem, format!("Level sets of {name}"), levels_caption).row(levels),
    ];
    if let Some(map) = &maps.histology {
        figures.insert(1, histology::draw(maps, map, detail, &name, histology_stem)?);
    }
    Ok(figures)
}

pub(super) fn smoothed(map: &Map, head: [&str; 2], detail: &FeatureDetail) -> Panel {
    let values = detail.smoothed.iter().copied();
    let scale = match detail.smoothing {
        // These crowd near their top, where the hotspots are, so the colours are spent there.
        Smoothing::DistanceToMeasure => {
            Scale::stretched(Span::from_zero(values), quantile(&mut detail.smoothed.clone(), 0.5))
        }
        _ => Scale::linear(Span::of(values.chain([-1.0, 1.0]).flat_map(|v| [v.floor(), v.ceil()]))),
    };
    map.graded(head, &detail.smoothed, &Axis::legend(scale, Wording::of(detail).axis, false))
}

pub(super) fn hotspots(map: &Map, detail: &FeatureDetail) -> Result<Panel, Input> {
    let wells = map.centres.len();
    let mut marked: Vec<_> = (0..).zip(detail.hotspots.iter().take(MARKED)).collect();
    marked.sort_by_key(|(_, hotspot)| Reverse(hotspot.core.len()));
    let mut colours = vec![Palette::REST; wells];
    for (at, hotspot) in &marked {
        for &well in hotspot.core.iter().chain([&hotspot.peak]) {
            Input::check_index("well", well, wells)?;
            colours[well] = at + 2;
        }
    }
    let palette = Palette::categories(PALE, &CATEGORIES);
    let mut panel =
        map.paint(["Hotspots", "numbered at their peaks, where there is room"], &palette, &colours);
    let mut numbered: Vec<[f64; 2]> = Vec::new();
    for (at, hotspot) in detail.hotspots.iter().enumerate().take(MARKED) {
        let [x, y] = map.centres[hotspot.peak];
        let is_covered = numbered.iter().any(|other| (other[0] - x).hypot(other[1] - y) < BADGE);
        if is_covered || !map.area().holds([x, y]) {
            continue;
        }
        numbered.push([x, y]);
        panel.dot([x, y], BADGE, CATEGORIES[at]);
        panel.dot([x, y], BADGE - 4.0, Colour::WHITE);
        panel.text([x, y + 4.0], &(at + 1).to_string(), Font::CENTRE);
    }
    Ok(panel)
}

fn barcode(detail: &FeatureDetail, height: f64) -> Panel {
    let all = detail.hotspots.len();
    let shown = &detail.hotspots[..all.min(MAX_BARS)];
    let x = Axis::new(
        Scale::linear(Span::from_zero(shown.iter().map(|h| h.birth)).with_headroom()),
        Wording::of(detail).axis,
    );
    let numbers = (1..=shown.len()).map(|number| number.to_string()).collect();
    let height =
        (shown.len() as f64 * 24.0).clamp(72.0, (height - 20.0).max(14.0 * MAX_BARS as f64));
    let axes = Axes { down: true, ..Axes::new(x, Axis::bands(numbers, "Hotspot"), height) };
    let mut note = counted(all, "hotspot");
    if all > MAX_BARS {
        put!(note, ", the longest {MAX_BARS} shown");
    }
    let mut panel = axes.panel("Barcode", &note);
    for (at, hotspot) in shown.iter().enumerate() {
        let [left, y] = axes.place([hotspot.death, at as f64 + 0.5]);
        let length = (axes.place([hotspot.birth, 0.0])[0] - left).max(0.5);
        let colour = if at < MARKED { CATEGORIES[at] } else { GREY };
        panel.block(Rect::new(left, y - 4.0, length, 8.0), colour);
    }
    if shown.is_empty() {
        axes.say(&mut panel, Wording::of(detail).no_bars);
    }
    panel
}

fn level_sets(map: &Map, detail: &FeatureDetail, name: &str) -> Vec<Panel> {
    let mut values = detail.smoothed.clone();
    let mut levels = LEVELS.map(|share| quantile(&mut values, 1.0 - share)).to_vec();
    levels.dedup();
    let panel = |level: f64| {
        let colours: Vec<u8> =
            detail.smoothed.iter().map(|&v| Palette::REST + u8::from(v >= level)).collect();
        let above = colours.iter().filter(|&&colour| colour > Palette::REST).count();
        let percent = 100.0 * above as f64 / colours.len() as f64;
        let note = format!("level {}: {percent:.0}% of wells", typeset(level, 4));
        map.paint([name, &note], &Palette::categories(PALE, &[BLUE]), &colours)
    };
    levels.into_par_iter().map(panel).collect()
}

//! Questions coordinates that no microscope would have measured.

use std::path::Path;

use ndarray::{ArrayView1, Axis};
use persist_topo_core::Detections;
use persist_topo_kernels::{consecutive, median, quantile};

use crate::Reading;
use crate::error::{Error, Result};

/// About as many detections as are searched for neighbours.
const SAMPLE_SIZE: usize = 4096;
/// As many as show a spread well enough.
const SMALL_SAMPLE_SIZE: usize = 256;
/// With fewer detections, their spread says little.
const MIN_DETECTIONS: usize = 50;
/// pyMINFLUX takes a `z` within this many nanometres of 0 for a 2D measurement.
const FLAT_NM: f64 = 0.01;
/// No axial precision is as fine as this many nanometres, in a field wider than `MIN_FIELD_NM`.
const MIN_DEPTH_NM: f64 = 2.0;
const MIN_FIELD_NM: f64 = 500.0;
/// A field of view is never this wide.
const MAX_FIELD_NM: f64 = 1e8;
/// Repeated detections of a molecule are closer in `z` than this many nanometres, and than this
/// many lateral precisions.
const MAX_AXIAL_SCATTER_NM: f64 = 300.0;
const MAX_AXIAL_SCATTER_IN_PRECISIONS: f64 = 100.0;
/// Where the unit is unknown, they are also closer than this many mean lateral spacings.
const MAX_AXIAL_SCATTER_IN_SPACINGS: f64 = 5.0;
/// A grid in nanometres with at least this step is the camera's, and no rounding.
const MIN_PIXEL_NM: f64 = 30.0;

fn sample(values: ArrayView1<'_, f64>, size: usize) -> Vec<f64> {
    let step = (values.len() / size).max(1);
    (0..values.len()).step_by(step).map(|row| values[row]).collect()
}

/// The width of the central 90% of the values.
fn spread(values: ArrayView1<'_, f64>) -> f64 {
    let mut some = sample(values, SMALL_SAMPLE_SIZE);
    quantile(&mut some, 0.95) - quantile(&mut some, 0.05)
}

fn lateral_spreads(data: &Detections) -> [f64; 2] {
    [0, 1].map(|axis| spread(data.coordinates.column(axis)))
}

/// Drops a `z` that is 0 or constant, but for rounding.
pub(super) fn drop_flat_z(data: &mut Detections, reading: &mut Reading) {
    let [width, height] = lateral_spreads(data);
    let tolerance = match reading.nanometres {
        true => FLAT_NM.min(1e-3 * width.max(height)),
        false => 1e-6 * width.max(height),
    };
    let depths = data.coordinates.column(2);
    let is_near = |level: f64| depths.iter().all(|z| (z - level).abs() <= tolerance);
    if is_near(0.0) || (data.len() >= MIN_DETECTIONS && is_near(depths[0])) {
        data.coordinates = data.coordinates.slice_axis(Axis(1), (..2).into()).to_owned();
        let name = reading.columns.remove("z");
        reading.choices.remove("z unit");
        reading.leave_out_named("columns that are constant", name.into_iter().collect());
    }
}

/// A lost `µ` turns micrometres into metres.
pub(super) fn check_metres(data: &Detections, path: &Path) -> Result<()> {
    let [width, height] = lateral_spreads(data);
    if width.max(height) <= MAX_FIELD_NM {
        return Ok(());
    }
    let problem = format!(
        "the field would be {:.1} m wide, so its unit cannot be metres; state it",
        width.max(height) / 1e9
    );
    Err(Error::needs(path, problem, "unit"))
}

/// Refuses a `z` that is out of all proportion to `x` and `y`. `has_unit` says that both have a
/// stated unit, which makes a tall field more credible.
pub(super) fn check_z(
    data: &Detections,
    has_unit: bool,
    path: &Path,
    reading: &Reading,
) -> Result<()> {
    if data.len() < MIN_DETECTIONS {
        return Ok(());
    }
    let (lateral, depth) = (lateral_spreads(data), spread(data.coordinates.column(2)));
    let width = lateral[0].max(lateral[1]);
    let precision =
        data.uncertainty.as_ref().map(|all| median(&mut sample(all.into(), SMALL_SAMPLE_SIZE)));
    let spacing = (lateral[0] * lateral[1] / data.len() as f64).sqrt();
    let limits = [
        precision.map(|precision| MAX_AXIAL_SCATTER_IN_PRECISIONS * precision),
        (!reading.nanometres).then_some(MAX_AXIAL_SCATTER_IN_SPACINGS * spacing),
    ];
    let max_scatter = limits
        .into_iter()
        .flatten()
        .filter(|&limit| limit > 0.0)
        .fold(MAX_AXIAL_SCATTER_NM, f64::min);
    let unit = if reading.nanometres { " nm" } else { "" };
    let is_thin = depth > 0.0 && depth < MIN_DEPTH_NM && width > MIN_FIELD_NM;
    let is_tall = width > 0.0 && depth > width * if has_unit { 10.0 } else { 2.0 };
    let mut problem = format!("z spans {depth:.1}{unit} where x and y span {width:.1}{unit}");
    if !is_thin && !is_tall {
        match (depth > 2.0 * max_scatter)
            .then(|| axial_scatter(data, spacing, depth > width))
            .flatten()
        {
            Some(scatter) if scatter > max_scatter => {
                problem +=
                    &format!(", and differs by {scatter:.0}{unit} between detections at one place");
            }
            _ => return Ok(()),
        }
    }
    problem += ", which is out of proportion. ";
    problem += &match reading.pixel_size {
        _ if is_thin => "State the unit of z, or read 2 dimensions".to_owned(),
        _ if !reading.nanometres => "State the unit or the pixel size of x and y, and the unit of z".to_owned(),
        Some(size) if has_unit => format!("If z was multiplied by the pixel size twice, scale it by {:.6}; otherwise state its unit", 1.0 / size),
        _ => "State the unit of z or, if it was multiplied by the pixel size twice, scale it by 1 / that size".to_owned(),
    };
    Err(Error::needs(path, problem, "z unit or scale"))
}

/// The median difference in `z` between detections at one lateral place, if the field is clustered
/// enough for those to be of one structure.
fn axial_scatter(data: &Detections, spacing: f64, is_narrow: bool) -> Option<f64> {
    // In cells a tenth of the mean spacing across, 1% of uniform points have company; in a third, 10%.
    // The wider cells are for a narrow field, which its structures nearly fill.
    scatter_in_cells(data, 10.0 / spacing)
        .or_else(|| is_narrow.then(|| scatter_in_cells(data, 3.0 / spacing)).flatten())
}

/// None unless one in ten of the detections follows another in its cell.
fn scatter_in_cells(data: &Detections, per_cell: f64) -> Option<f64> {
    // Whole cells are sampled, by a multiplicative hash, so that neighbours stay together.
    let threshold = u64::MAX / (data.len() / SAMPLE_SIZE).max(1) as u64;
    let mut sampled = Vec::new();
    for &[x, y, z] in data.coordinates.as_slice()?.as_chunks().0 {
        let [column, row] = [x, y].map(|axis| (axis * per_cell) as i64 as u64);
        let cell = (column << 32 ^ row).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        sampled.extend((cell <= threshold).then_some((cell, z)));
    }
    sampled.sort_by_key(|&(cell, _)| cell);
    let pairs = consecutive(&sampled).filter(|[a, b]| a.0 == b.0);
    let mut differences: Vec<_> = pairs.map(|[a, b]| (a.1 - b.1).abs()).collect();
    (per_cell.is_finite() && differences.len() >= (sampled.len() / 10).max(20))
        .then(|| median(&mut differences))
}

/// Says so if `x` and `y` lie on the camera's grid, as they do when spots were found but not fitted.
pub(super) fn note_whole_pixels(data: &Detections, reading: &mut Reading) {
    if data.len() < MIN_DETECTIONS {
        return;
    }
    let gaps = |axis: usize| {
        let mut some = sample(data.coordinates.column(axis), SMALL_SAMPLE_SIZE);
        some.sort_unstable_by(f64::total_cmp);
        some.dedup();
        consecutive(&some).map(|[a, b]| b - a).collect::<Vec<_>>()
    };
    let gaps = [gaps(0), gaps(1)].concat();
    let Some(smallest) = gaps.iter().copied().reduce(f64::min) else { return };
    let (step, is_pixel) = match reading.pixel_size {
        Some(size) if smallest > 0.5 * size => (size, true),
        // Whole numbers with no unit may be rounded nanometres, but those seldom coincide.
        _ if !reading.nanometres && smallest == 1.0 => (1.0, has_many_repeats(data)),
        _ => (smallest, smallest >= MIN_PIXEL_NM),
    };
    if is_pixel && gaps.iter().all(|gap| (gap / step - (gap / step).round()).abs() < 0.02) {
        let size = if reading.nanometres { format!(" of {step:.0} nm") } else { String::new() };
        reading.warnings.push(format!(
            "all localisations lie on whole pixels{size}, so shapes smaller than a \
             few pixels cannot be measured. Export the fitted, sub-pixel positions"
        ));
    }
}

fn has_many_repeats(data: &Detections) -> bool {
    let mut points: Vec<_> = data
        .coordinates
        .rows()
        .into_iter()
        .take(SAMPLE_SIZE)
        .map(|p| [p[0] as i64, p[1] as i64])
        .collect();
    let count = points.len();
    points.sort_unstable();
    points.dedup();
    4 * points.len() < 3 * count
}

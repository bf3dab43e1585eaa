//! The parameter grids on which the four clustering methods are compared.

use persist_topo_smlm::{Clusterer, Sweep, Trial};

/// A sweep of each method that works in `dims` dimensions, with its name.
///
/// `size` is the field's area or volume, and `mean_density` its detections over that.
pub(crate) fn sweeps(
    radii: &[f64],
    dims: usize,
    size: f64,
    mean_density: f64,
) -> Vec<(&'static str, Sweep)> {
    let steps =
        |count: u32, step: f64| (0..=count).map(|i| f64::from(i) * step).collect::<Vec<_>>();
    // DBSCAN's counts go well past ToMATo's thresholds, so that its best is inside the grid.
    let counts: Vec<usize> = (2..50).step_by(2).chain((50..=200).step_by(5)).collect();
    let ripley = |radius, threshold| Clusterer::Ripley { radius, threshold, field: Some(size) };
    let voronoi = |first_rank, factor: f64| Clusterer::Voronoi {
        threshold: factor * mean_density,
        first_rank,
    };
    let mut sweeps = vec![
        ("ToMATo", Sweep::grid(radii, &steps(25, 2.0), Clusterer::tomato)),
        (
            "DBSCAN",
            Sweep::grid(radii, &counts, |radius, min_points| Clusterer::Dbscan {
                radius,
                min_points,
            }),
        ),
        (
            "Ripley",
            Sweep::grid(
                radii,
                &steps(50, 3.0).iter().map(|t| t - 45.0).collect::<Vec<_>>(),
                ripley,
            ),
        ),
    ];
    if dims == 2 {
        sweeps.push(("Voronoi", Sweep::grid(&[false, true], &steps(100, 0.1), voronoi)));
    }
    sweeps
}

/// Prints the head of a Markdown table.
pub(crate) fn print_header(first: &str, sweeps: &[(&str, Sweep)]) {
    let names: Vec<&str> = sweeps.iter().map(|(name, _)| *name).collect();
    println!("\n| {first} | {} |\n|---|{}", names.join(" | "), "---|".repeat(names.len()));
}

/// A trial's radius and threshold, or for Voronoi its threshold over the mean density.
pub(crate) fn parameters(trial: &Trial, mean_density: f64) -> String {
    let threshold = trial.clusterer.threshold().unwrap_or_default();
    match trial.clusterer.radius() {
        Some(radius) => format!("{radius}, {threshold}"),
        None => format!("{:.2}", threshold / mean_density),
    }
}

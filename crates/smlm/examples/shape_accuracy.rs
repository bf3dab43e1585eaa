//! How often the shape test finds rings and shells, and how often it takes filled bodies for them.

#[path = "../tests/smlm/bodies.rs"]
mod bodies;

use bodies::{Body, Outline::*, simulated};
use persist_topo_core::Detections;
use persist_topo_smlm::{Clusters, Error, Pattern, ShapeKind, ShapeTest};

const CLUSTERS: usize = 2000;
const SEED: u64 = 2027;

fn main() -> Result<(), Error> {
    let (blinking, single) = (Body::blinking, Body::single);
    let ring = |radius| Pattern::Ring { molecules: 40, radius };
    header("Hollow");
    for (name, pattern, dims) in [
        ("Simulator's ring, 60 nm", ring(60.0), 2),
        ("The same, 45 nm", ring(45.0), 2),
        ("The same, 30 nm", ring(30.0), 2),
        ("Simulator's sphere, 60 nm", ring(60.0), 3),
        ("The same, 45 nm", ring(45.0), 3),
    ] {
        row(name, simulated(pattern, dims, CLUSTERS, SEED))?;
    }
    rows([
        ("Ring", blinking(Ring, 2)),
        ("Ring, no blinking", single(Ring, 2)),
        ("Ring of 12 molecules", Body { molecules: 12, ..blinking(Ring, 2) }),
        ("Ring of 15 detections", Body { molecules: 15, ..single(Ring, 2) }),
        ("Ring beside a clump of 40", Body { bright: (40, 2.2), ..blinking(Ring, 2) }),
        ("Ring with a molecule of 200 blinks", Body { bright: (200, 1.0), ..blinking(Ring, 2) }),
        ("Ring, 30% strays", Body { strays: 0.3, ..blinking(Ring, 2) }),
        (
            "Eight corners, 20 molecules, 4 nm",
            Body { molecules: 20, precision: 4.0, ..blinking(Octagon, 2) },
        ),
        ("Oval", blinking(Oval, 2)),
        ("Tilted ring in 3D, z error doubled", Body { axial: 2.0, ..blinking(Tilted, 3) }),
        ("Sphere", blinking(Ring, 3)),
        ("Sphere, no blinking", single(Ring, 3)),
        ("Sphere, z error 30 nm", Body { axial: 2.5, ..blinking(Ring, 3) }),
    ])?;
    header("Not hollow");
    row("Simulator's Gaussian", simulated(Pattern::GAUSSIAN, 2, CLUSTERS, SEED))?;
    let clumps =
        |molecules, dims| Body { molecules, blinks: 10.0, precision: 6.0, ..blinking(Disc, dims) };
    rows([
        ("Disc", blinking(Disc, 2)),
        ("Disc, no blinking", single(Disc, 2)),
        ("Disc of 15 detections", Body { molecules: 15, ..single(Disc, 2) }),
        ("Disc of 2,000 detections", Body { molecules: 500, ..blinking(Disc, 2) }),
        ("Disc of 20 clumps", clumps(20, 2)),
        ("Disc of 8 clumps", clumps(8, 2)),
        ("Disc, 30% strays", Body { strays: 0.3, ..blinking(Disc, 2) }),
        ("Ellipse", blinking(Ellipse, 2)),
        ("Pair of blobs", blinking(Pair, 2)),
        ("Rod", blinking(Rod, 2)),
        ("Half ring", blinking(HalfRing, 2)),
        ("Gaussian in 3D", blinking(Gaussian, 3)),
        ("Ball", blinking(Disc, 3)),
        ("Ball, no blinking", single(Disc, 3)),
        ("Ball of 20 clumps", clumps(20, 3)),
        ("Ball, z error 30 nm", Body { axial: 2.5, ..blinking(Disc, 3) }),
    ])
}

fn header(first: &str) {
    println!("\n| {first} | Ring | Shell | Filled | Unclear | p ≤ 0.05 | p ≤ 0.01 | Radius |");
    println!("|---|---|---|---|---|---|---|---|");
}

fn rows<const N: usize>(bodies: [(&str, Body); N]) -> Result<(), Error> {
    bodies.into_iter().try_for_each(|(name, body)| row(name, body.field(CLUSTERS, SEED)))
}

fn row(name: &str, (detections, clusters): (Detections, Clusters)) -> Result<(), Error> {
    let shapes = ShapeTest::new().run(&detections, &clusters)?;
    let p_values = || shapes.calls.iter().filter_map(|call| call.hollow_p);
    let small = [0.05, 0.01].map(|level| p_values().filter(|&p| p <= level).count());
    let counts = ShapeKind::ALL.map(|kind| shapes.count(kind)).into_iter().chain(small);
    let cells: Vec<_> = counts
        .map(|count| format!("{:.1}", 100.0 * count as f64 / clusters.len() as f64))
        .collect();
    let usual = ShapeKind::ALL
        .into_iter()
        .find(|&kind| kind.is_hollow() && 2 * shapes.count(kind) > clusters.len());
    let radius =
        usual.and_then(|kind| shapes.median_radius(kind)).map(|radius| format!("{radius:.0}"));
    println!("| {name} | {} | {} |", cells.join(" | "), radius.unwrap_or_default());
    Ok(())
}

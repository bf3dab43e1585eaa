//! The findings of the shape test.

use super::ResultWriter;
use super::words::{counted, length};
use crate::Result;
use crate::smlm::{ShapeCalls, ShapeKind, ShapeTest};

/// The chance of so many hollow clusters among filled ones, below which their radius is reported.
const MAX_CHANCE: f64 = 0.05;

pub(super) fn describe_shapes(shapes: &ShapeCalls, writer: &mut ResultWriter) -> Result<()> {
    let [rings, shells, filled, unclear] = ShapeKind::ALL.map(|kind| shapes.count(kind));
    let by_chance = shapes.hollow_by_chance;
    let summary = serde_json::json!({
        "ring": rings,
        "shell": shells,
        "filled": filled,
        "unclear": unclear,
        "hollow_by_chance": by_chance,
        "borderline": shapes.borderline,
        "ring_radius": shapes.median_radius(ShapeKind::Ring),
        "shell_radius": shapes.median_radius(ShapeKind::Shell),
    });
    writer.record("shapes", summary)?;
    if shapes.calls.is_empty() {
        return Ok(());
    }
    let mut parts = vec![counted(rings, "ring")];
    parts.extend((shells > 0).then(|| counted(shells, "shell")));
    writer
        .finding(format!("By shape: {}, {filled} filled and {unclear} unclear.", parts.join(", ")));
    if shapes.hollow() == 0 {
        return Ok(());
    }
    let is_beyond_chance = shapes.field_p() <= MAX_CHANCE;
    for kind in [ShapeKind::Ring, ShapeKind::Shell] {
        // The rarer kind may be only the other, mistaken.
        let is_common = 4 * shapes.count(kind) >= shapes.hollow();
        if let Some(radius) = shapes.median_radius(kind).filter(|_| is_beyond_chance && is_common) {
            let radius = length(radius, writer.in_nanometres);
            writer.finding(format!("The {kind} radius is {radius} (the median)."));
        }
    }
    let mut chance =
        format!("If every cluster were filled, up to {by_chance:.1} would look hollow by chance");
    if !is_beyond_chance {
        chance += ", so there is no evidence of hollow ones";
    }
    writer.finding(chance + ".");
    if shapes.borderline > 0 {
        writer.finding(format!(
            "The hollow clusters include {} with hollow_p above {}, since most of that size are hollow.",
            shapes.borderline,
            ShapeTest::LEVEL
        ));
    }
    Ok(())
}

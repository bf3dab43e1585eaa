//! From p-values to calls.
//!
//! In a field of pores a near miss is almost surely one more pore, and among filled clusters it is
//! chance. The p-values of the clusters of about the same radius tell which, as a local false
//! discovery rate: those of filled clusters are spread evenly, or lean towards 1.

use super::calls::{LEVEL, ShapeCall, ShapeCalls, ShapeKind};
use super::evidence::Evidence;

/// A p-value from [`LEVEL`] to this is a near miss.
const BORDERLINE_LEVEL: f64 = 0.2;
/// The p-values above this count the filled clusters.
const NULL_LEVEL: f64 = 0.5;
/// Near misses are hollow if chance explains no more than this share of them.
const MAX_CHANCE_SHARE: f64 = 1.0 / 3.0;
/// Clusters are peers if their radii are within this factor.
const PEER_RATIO: f64 = 1.2;

/// The radii of the clusters whose p-value is in some range, sorted.
struct Radii(Vec<f64>);

impl Radii {
    fn new(evidence: &[Option<Evidence>], above: f64, up_to: f64) -> Self {
        let chosen = evidence.iter().flatten().filter(|e| e.p > above && e.p <= up_to);
        let mut radii: Vec<f64> = chosen.map(|evidence| evidence.fit.radius).collect();
        radii.sort_unstable_by(f64::total_cmp);
        Self(radii)
    }

    fn peers(&self, radius: f64) -> f64 {
        let below = |limit: f64| self.0.partition_point(|&other| other <= limit);
        (below(radius * PEER_RATIO) - below(radius / PEER_RATIO)) as f64
    }
}

pub(super) fn call(evidence: &[Option<Evidence>]) -> ShapeCalls {
    let edges = [f64::NEG_INFINITY, LEVEL, BORDERLINE_LEVEL, NULL_LEVEL, 1.0];
    let classes = [0, 1, 2, 3].map(|class| Radii::new(evidence, edges[class], edges[class + 1]));
    let level_at = |radius: f64| {
        let [hollow, near, middling, null] = classes.each_ref().map(|radii| radii.peers(radius));
        // One is added, so that a few clusters cannot show that there are no filled ones.
        let by_chance = (null + 1.0) * (BORDERLINE_LEVEL - LEVEL) / (1.0 - NULL_LEVEL);
        let is_common = hollow > middling + null;
        if is_common && by_chance <= MAX_CHANCE_SHARE * near { BORDERLINE_LEVEL } else { LEVEL }
    };
    let mut shapes = ShapeCalls::default();
    for evidence in evidence {
        let Some(Evidence { p, fit, is_filled }) = *evidence else {
            shapes.calls.push(ShapeCall { kind: ShapeKind::Unclear, hollow_p: None, fit: None });
            continue;
        };
        let level = level_at(fit.radius);
        let kind = match (p <= level, fit.normal, is_filled) {
            (true, Some(_), _) => ShapeKind::Ring,
            (true, None, _) => ShapeKind::Shell,
            (false, _, true) => ShapeKind::Filled,
            (false, _, false) => ShapeKind::Unclear,
        };
        // Filled clusters alone would not have raised the level.
        shapes.hollow_by_chance += LEVEL;
        shapes.borderline += usize::from(kind.is_hollow() && p > LEVEL);
        let fit = (kind != ShapeKind::Filled).then_some(fit);
        shapes.calls.push(ShapeCall { kind, hollow_p: Some(p), fit });
    }
    shapes
}

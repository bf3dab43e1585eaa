//! Each measure's value in a replicate.

use persist_topo_core::MeanSd;

use super::sample::{AVERAGED, Cluster, FieldSample};
use crate::{Configuration, ShapeKind};

/// A replicate's value, and the deviation that it has from being taken over a few clusters alone.
#[derive(Debug, Clone, Copy)]
pub(super) struct Value {
    pub(super) value: f64,
    pub(super) error: f64,
}

type Fields<'a> = [&'a FieldSample];

/// A measure's name, and how the fields of a replicate give it.
pub(super) type Definition = (&'static str, Box<dyn Fn(&Fields) -> Option<Value>>);

const ONE_HOLE: [&str; 3] = ["one_hole_full", "one_hole_consensus", "one_hole_confident"];
const NM2_PER_UM2: f64 = 1e6;

pub(super) fn measures(fields: &[FieldSample]) -> Vec<Definition> {
    let mut all = vec![of_fields("clusters", |field| Some((field.clusters.len() as f64, 0.5)))];
    all.extend((0..).zip(AVERAGED).map(|(at, name)| mean(name, move |cluster| cluster.sizes[at])));
    all.extend((0..).zip(ONE_HOLE).map(|(at, name)| {
        let one_hole = Configuration { holes: 1, voids: 0 };
        percent(name, move |cluster| Some(cluster.configurations[at]? == one_hole))
    }));
    let in_nanometres = fields.iter().all(|field| field.area.is_some_and(|(_, is_known)| is_known));
    let (name, unit) =
        if in_nanometres { ("clusters_per_um2", NM2_PER_UM2) } else { ("clusters_per_area", 1.0) };
    all.push(of_fields(name, move |field| {
        let per_area = Some(unit / field.area?.0).filter(|value| value.is_normal())?;
        Some((field.clusters.len() as f64 * per_area, 0.5 * per_area))
    }));
    all.push(of_fields("clustered_share", |field| {
        let total = field.detections?.checked_sub(field.fiducial_detections).filter(|&n| n > 0)?;
        let clustered: f64 = field.clusters.iter().filter_map(|cluster| cluster.sizes[0]).sum();
        Some((100.0 * clustered / total as f64, 50.0 / total as f64))
    }));
    all.push(percent("ring_share", |cluster| Some(cluster.shape? == ShapeKind::Ring)));
    if fields[0].dims == 3 {
        all.push(percent("shell_share", |cluster| Some(cluster.shape? == ShapeKind::Shell)));
    }
    all.push(mean("ring_radius", |cluster| cluster.ring_radius));
    all
}

pub(super) fn blinking() -> Definition {
    of_fields("blinking", |field| Some((field.blinking?, 0.02)))
}

/// The mean over fields of a value and its error. That of a count is half of one.
fn of_fields(
    name: &'static str,
    of: impl Fn(&FieldSample) -> Option<(f64, f64)> + 'static,
) -> Definition {
    let pooled = move |fields: &Fields| {
        let each: Vec<_> = fields.iter().filter_map(|field| of(field)).collect();
        let (value, error) =
            (MeanSd::of(each.iter().map(|e| e.0))?, MeanSd::of(each.iter().map(|e| e.1))?);
        Some(Value { value: value.mean, error: error.mean / (error.count as f64).sqrt() })
    };
    (name, Box::new(pooled))
}

fn clusters<'a>(fields: &'a Fields) -> impl Iterator<Item = &'a Cluster> + Clone {
    fields.iter().flat_map(|field| &field.clusters)
}

fn mean(name: &'static str, of: impl Fn(&Cluster) -> Option<f64> + 'static) -> Definition {
    let pooled = move |fields: &Fields| {
        let MeanSd { count, mean, sd } = MeanSd::of(clusters(fields).filter_map(&of))?;
        Some(Value { value: mean, error: sd.unwrap_or(0.0) / (count as f64).sqrt() })
    };
    (name, Box::new(pooled))
}

fn percent(name: &'static str, of: impl Fn(&Cluster) -> Option<bool> + 'static) -> Definition {
    let pooled = move |fields: &Fields| {
        let each = clusters(fields).filter_map(&of).map(|is| 100.0 * f64::from(is));
        let MeanSd { count, mean, .. } = MeanSd::of(each)?;
        // Half a cluster more of each kind, so that "all of 20" has an error too.
        let (count, share) =
            (count as f64, (mean / 100.0 * count as f64 + 0.5) / (count as f64 + 1.0));
        Some(Value { value: mean, error: 100.0 * (share * (1.0 - share) / count).sqrt() })
    };
    (name, Box::new(pooled))
}

//! ToMATo on the part of the density that the components explain, which says what belongs together.

use ndarray::Array2;
use persist_topo_core::{Bar, Barcode, Direction, End};
use persist_topo_tomato::{self as tomato, ClusterId, Graph, Labels, Modes, Tomato};
use rayon::prelude::*;

use super::component::Component;
use super::density::Density;
use super::mixture::Mixture;
use super::shapes::are_one_ring;
use crate::Error;

/// A bin is a node if it has a detection that is background with less than this probability.
const EXPLAINED: f64 = 0.6;
/// Nodes are joined within this many bandwidths.
const LINK: f64 = 2.0;
/// The relative variation of density that even a bright structure is allowed.
const UNEVENNESS: f64 = 0.1;
/// The prominence that parts two structures, in standard deviations of the density.
const PROMINENCE: f64 = 0.15;
/// The same along a filament, whose density rises and falls by chance.
const RIDGE_PROMINENCE: f64 = 6.0;
/// A filament has at least three components, of this mean elongation.
const RIDGE_ELONGATION: f64 = 1.6;
/// They also lie end to end, as rods that touch by chance do not.
const RIDGE_ALIGNMENT: f64 = 0.65;
/// The prominences below which arcs are tried as one ring or shell.
const RING_PROMINENCES: [f64; 4] = [1.0, 2.0, 4.0, 6.0];

pub(super) struct Grouping<const D: usize> {
    pub(super) density: Density<D>,
    /// Each bin's node, if it has one.
    node_of: Vec<Option<u32>>,
    modes: Modes,
    dispersion: f64,
}

/// A count on a scale where its standard deviation is about 1 everywhere.
fn height(count: f64, dispersion: f64) -> f64 {
    2.0 / UNEVENNESS * (UNEVENNESS * (count / dispersion).sqrt()).asinh()
}

/// The inverse of [`height`].
fn count(height: f64, dispersion: f64) -> f64 {
    dispersion * ((0.5 * UNEVENNESS * height).sinh() / UNEVENNESS).powi(2)
}

/// For each component, how nearly it and some neighbour point at each other, from 0 to 1.
fn alignments<const D: usize>(mixture: &Mixture<D>) -> Vec<f64> {
    let mut best = vec![0.0; mixture.components.len()];
    for pair in mixture.neighbours() {
        let [a, b] = pair.map(|index| &mixture.components[index].gaussian);
        let alignment = a.pointing_at(&b.mean) * b.pointing_at(&a.mean);
        pair.into_iter().for_each(|index| best[index] = alignment.max(best[index]));
    }
    best
}

impl<const D: usize> Grouping<D> {
    pub(super) fn new(density: Density<D>, mixture: &Mixture<D>) -> Result<Self, Error> {
        let (scale, mut node_of, mut bins) =
            (mixture.scale, vec![None; density.counts.len()], Vec::new());
        for (slot, &bin) in density.bin_of.iter().enumerate() {
            if mixture.background_share(slot) < EXPLAINED && node_of[bin as usize].is_none() {
                node_of[bin as usize] = Some(bins.len() as u32);
                bins.push(bin as usize);
            }
        }
        let places =
            Array2::from_shape_fn((bins.len(), D), |(node, k)| density.bins.points[bins[node]][k]);
        let heights = bins.par_iter().map(|&bin| height(density.counts[bin], scale.dispersion));
        let tomato = Tomato::delaunay()
            .graph(Graph::Radius(LINK * scale.bandwidth))
            .density(tomato::Density::Given(heights.collect()));
        let modes = tomato.fit(&places)?.with_floor(f64::NEG_INFINITY)?;
        Ok(Self { density, node_of, modes, dispersion: scale.dispersion })
    }

    /// The node of the slot with the greatest value, among those that have a node.
    fn top_node(&self, values: impl Iterator<Item = (usize, f64)>) -> Option<usize> {
        let node = |slot: usize| self.node_of[self.density.bin_of[slot] as usize];
        let known = values.filter_map(|(slot, value)| Some((node(slot)? as usize, value)));
        known.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(node, _)| node)
    }

    /// Each component's group: the basin at its centre, or the whole of a filament.
    pub(super) fn groups(&self, mixture: &Mixture<D>) -> Result<Vec<Option<usize>>, Error> {
        let components = &mixture.components;
        let nodes: Vec<_> = components.par_iter().map(|c| self.top_node(c.entries())).collect();
        let (basins, ridges) = (self.modes.cut(PROMINENCE)?, self.modes.cut(RIDGE_PROMINENCE)?);
        let index = |labels: &Labels, node: Option<usize>| labels[node?].map(ClusterId::index);
        // For each ridge, its components and their weighted excesses of elongation and alignment.
        let mut tallies = vec![(0, 0.0, 0.0); ridges.clusters()];
        for ((Component { gaussian, .. }, &node), alignment) in
            components.iter().zip(&nodes).zip(alignments(mixture))
        {
            if let Some(tally) = index(&ridges, node).map(|ridge| &mut tallies[ridge]) {
                tally.0 += 1;
                tally.1 += gaussian.mass * (gaussian.elongation() / RIDGE_ELONGATION).ln();
                tally.2 += gaussian.mass * (alignment - RIDGE_ALIGNMENT);
            }
        }
        let is_filament =
            |(len, elongation, alignment)| len >= 3 && elongation > 0.0 && alignment > 0.0;
        let group = |node| match index(&ridges, node)? {
            ridge if is_filament(tallies[ridge]) => Some(basins.clusters() + ridge),
            _ => index(&basins, node),
        };
        Ok(nodes.into_iter().map(group).collect())
    }

    /// Joins the clusters that have only shallow saddles between them and are hollow together.
    pub(super) fn close_rings(
        &self,
        points: &[[f64; D]],
        clusters: Vec<Vec<u32>>,
    ) -> Result<Vec<Vec<u32>>, Error> {
        let count = |&slot: &u32| {
            (slot as usize, self.density.counts[self.density.bin_of[slot as usize] as usize])
        };
        let with_peak = |slots: Vec<u32>| (self.top_node(slots.iter().map(count)), slots);
        let mut clusters: Vec<_> = clusters.into_par_iter().map(with_peak).collect();
        for prominence in RING_PROMINENCES {
            let basins = self.modes.cut(prominence)?;
            let basin = |cluster: &(Option<usize>, Vec<u32>)| basins[cluster.0?];
            clusters.sort_by_key(basin);
            let together =
                clusters.par_chunk_by_mut(|a, b| basin(a).is_some() && basin(a) == basin(b));
            together.filter(|arcs| arcs.len() > 1).for_each(|arcs| {
                let parts: Vec<&[u32]> = arcs.iter().map(|arc| &arc.1[..]).collect();
                if are_one_ring(points, &parts) {
                    let whole = parts.concat();
                    arcs.iter_mut().for_each(|arc| arc.1.clear());
                    arcs[0].1 = whole;
                }
            });
            clusters.retain(|cluster| !cluster.1.is_empty());
        }
        Ok(clusters.into_iter().map(|cluster| cluster.1).collect())
    }

    /// The modes, with their births and deaths as counts.
    pub(super) fn diagram(&self) -> Barcode {
        let as_counts = |bar: &Bar| Bar {
            birth: count(bar.birth, self.dispersion),
            end: bar
                .death()
                .map_or(End::Essential, |death| End::Finite(count(death, self.dispersion))),
            ..*bar
        };
        Barcode::new(
            Direction::Superlevel,
            self.modes.diagram().bars().iter().map(as_counts).collect(),
        )
    }
}

//! Tells whether the groups of wells that a column makes are sections lying on top of each other.

use std::cell::OnceCell;
use std::collections::HashMap;

use persist_topo_core::Categories;
use persist_topo_kernels::consecutive;
use rayon::prelude::*;

/// The wells whose surroundings are examined.
const PROBES: usize = 256;
const NEIGHBOURS: usize = 12;
/// Fewer probes than this among another group's wells may be at a border.
const MIN_INTERLEAVED: usize = 8;
/// Groups overlap if they are interleaved at least this often, relative to shuffled labels.
const MIN_RELATIVE_INTERLEAVING: f64 = 0.3;
/// Squared distances within this ratio are tied, as those on a jittered lattice are.
const TIE: f64 = 0.7;

/// Wells in one square this share of their mean spacing across are too close for one section.
const CLOSE: f64 = 0.35;
/// Close pairs tell something if shuffled labels would agree in at least this many.
const MIN_EXPECTED_ALIKE: f64 = 10.0;

/// A well, and its nearest others in increasing squared distance.
type Neighbourhood = (usize, Vec<(f64, usize)>);

/// Where the wells lie. Only wells of one sample are compared.
pub(super) struct Geometry<'a> {
    coordinates: &'a [Vec<f64>; 2],
    sites: &'a [Vec<f64>; 2],
    samples: Vec<u32>,
    close_pairs: OnceCell<Vec<[usize; 2]>>,
    neighbourhoods: OnceCell<Vec<Neighbourhood>>,
}

impl<'a> Geometry<'a> {
    pub(super) fn new(
        coordinates: &'a [Vec<f64>; 2],
        sites: Option<&'a [Vec<f64>; 2]>,
        samples: Vec<u32>,
    ) -> Self {
        let sites = sites.unwrap_or(coordinates);
        Self {
            coordinates,
            sites,
            samples,
            close_pairs: OnceCell::new(),
            neighbourhoods: OnceCell::new(),
        }
    }

    /// Whether wells that nearly coincide have different labels far more often than by chance. The
    /// spots or cells of one section keep their distance, and near ones tend to be alike.
    pub(super) fn close_wells_differ_in(&self, labels: &Categories) -> bool {
        let (codes, pairs) =
            (&labels.codes, self.close_pairs.get_or_init(|| self.find_close_pairs()));
        let mut shares = vec![0.0; labels.names.len()];
        codes.iter().for_each(|&code| shares[code as usize] += 1.0 / codes.len() as f64);
        let expected = pairs.len() as f64 * shares.iter().map(|share| share * share).sum::<f64>();
        let alike = pairs.iter().filter(|&&[a, b]| codes[a] == codes[b]).count();
        (expected >= MIN_EXPECTED_ALIKE && 4.0 * alike as f64 <= expected)
            || (2 * pairs.len() >= codes.len() && alike == 0)
    }

    fn find_close_pairs(&self) -> Vec<[usize; 2]> {
        let [xs, ys] = self.sites;
        let side = CLOSE * (range(xs) * range(ys) / xs.len() as f64).sqrt();
        let square = |at: f64| {
            if side.is_normal() { (at / side) as i64 as u32 } else { (at as f32).to_bits() }
        };
        // Packed into one integer, which sorts faster than a tuple.
        let mut wells: Vec<u128> = (0..xs.len())
            .map(|well| [self.samples[well], square(xs[well]), square(ys[well]), well as u32])
            .map(|parts| parts.into_iter().fold(0, |key, part| key << 32 | u128::from(part)))
            .collect();
        wells.sort_unstable();
        let pairs = consecutive(&wells).filter(|[a, b]| a >> 32 == b >> 32);
        pairs.map(|pair| pair.map(|key| key as u32 as usize)).collect()
    }

    /// Whether wells often have one of another label clearly nearer than any of their own. In
    /// regions that only touch, that happens at the borders at most.
    pub(super) fn interleaves(&self, labels: &[u32]) -> bool {
        let (mut sample_sizes, mut group_sizes) = (HashMap::new(), HashMap::new());
        let groups: Vec<_> = self.samples.iter().zip(labels).collect();
        for run in groups.chunk_by(|a, b| a == b) {
            *sample_sizes.entry(run[0].0).or_insert(0.0) += run.len() as f64;
            *group_sizes.entry(run[0]).or_insert(0.0) += run.len() as f64;
        }
        let (mut interleaved, mut if_shuffled) = (0, 0.0);
        for (well, nearest) in self.neighbourhoods.get_or_init(|| self.probe()) {
            let own = nearest.iter().find(|&&(_, other)| labels[other] == labels[*well]);
            let own = own.map_or(f64::INFINITY, |&(distance, _)| distance);
            interleaved += usize::from(nearest.first().is_some_and(|first| first.0 < TIE * own));
            if_shuffled += 1.0 - group_sizes[&groups[*well]] / sample_sizes[groups[*well].0];
        }
        interleaved >= MIN_INTERLEAVED
            && interleaved as f64 >= MIN_RELATIVE_INTERLEAVING * if_shuffled
    }

    /// So few queries cost less by brute force than a tree would to build.
    fn probe(&self) -> Vec<Neighbourhood> {
        let ([xs, ys], samples) = (self.coordinates, &self.samples);
        let neighbourhood = |well: usize| {
            let (mut nearest, mut reach) = (Vec::<(f64, usize)>::new(), f64::INFINITY);
            // Outwards in the file's order, in which near wells tend to come first.
            for other in (well + 1..xs.len()).chain((0..well).rev()) {
                let distance = (xs[other] - xs[well]).powi(2) + (ys[other] - ys[well]).powi(2);
                if distance < reach && samples[other] == samples[well] {
                    nearest.insert(
                        nearest.partition_point(|near| near.0 <= distance),
                        (distance, other),
                    );
                    nearest.truncate(NEIGHBOURS);
                    reach = nearest.get(NEIGHBOURS - 1).map_or(reach, |last| last.0);
                }
            }
            (well, nearest)
        };
        let probes = PROBES.min(xs.len());
        (0..probes).into_par_iter().map(|probe| neighbourhood(probe * xs.len() / probes)).collect()
    }
}

pub(super) fn range(values: &[f64]) -> f64 {
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
    extreme(f64::max) - extreme(f64::min)
}

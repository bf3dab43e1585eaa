//! A feature's field at its own scale, and the bars of its barcode that outlast those of noise.

use persist_topo_core::Sweep;

use super::grid::SPARE;
use super::kernels::{Kernels, Pyramid};
use super::moments::GridKernel;
use super::residuals::Residuals;

/// Hotspots are followed down to this height, in noise standard deviations. Those still apart
/// there end at 0, the feature's mean.
pub(super) const FLOOR: f64 = 1.0;
/// A bar must be this much longer than the height that the highest peak of noise would reach.
const MARGIN: f64 = 0.25;
/// A hotspot's size is taken at this share of its height, where smoothing has not yet widened it.
const CORE: f64 = 0.6;
/// It is taken to raise the wells whose excess rate is at least this share of its peak's.
const SKIRT: f32 = 0.06;

/// A bar of the superlevel H0 barcode.
#[derive(Debug, Clone, Copy)]
pub(super) struct Peak {
    pub(super) vertex: u32,
    pub(super) birth: f64,
    pub(super) death: f64,
}

/// A field on one kernel's graph, whose vertices are the wells or the nodes of a grid.
#[derive(Debug)]
pub(super) struct Field<'a> {
    kernels: &'a Kernels,
    grid: Option<&'a GridKernel>,
    /// Minus each vertex's height, since the sweep rises.
    levels: Vec<f64>,
    /// Each vertex's local rate over the overall one, less 1.
    excess: Vec<f32>,
    residuals: Vec<f32>,
    /// For the finest kernel, what a grid has at each node: the sum, the weight and the noise.
    finest: [Vec<f32>; 3],
    down: Vec<u32>,
    /// All false between calls.
    seen: Vec<bool>,
    sweep: Sweep,
}

impl<'a> Field<'a> {
    pub(super) fn new(kernels: &'a Kernels) -> Self {
        let (levels, excess, residuals, finest, down, seen, sweep) = Default::default();
        Self { kernels, grid: None, levels, excess, residuals, finest, down, seen, sweep }
    }

    /// Smooths the residuals, which `pyramid` holds, by one kernel. `noise` is their standard
    /// deviation without the pattern.
    ///
    /// The height is that of the root of the local rate, whose noise does not grow with the rate:
    /// otherwise every high band would break into blobs.
    pub(super) fn fill(&mut self, kernel: usize, r: &Residuals<'_>, noise: f64, pyramid: &Pyramid) {
        let (contrast, centre, noise) = (r.contrast, r.centre as f32, noise as f32);
        self.grid = kernel.checked_sub(1).map(|grid| &self.kernels.grids[grid]);
        let [sums, weights, spreads] = match self.grid {
            Some(grid) => {
                [&pyramid.nodes[kernel - 1], &contrast.background.nodes[kernel - 1], &grid.noise]
            }
            None => {
                let weights = &contrast.background.wells;
                self.residuals.clear();
                self.residuals.extend(weights.iter().map(|[w, _]| -contrast.level as f32 * w));
                for (&well, value) in contrast.wells.iter().zip(contrast.values) {
                    self.residuals[well as usize] += value;
                }
                self.finest.iter_mut().for_each(|values| values.resize(weights.len(), 0.0));
                let [sums, totals, spreads] = &mut self.finest;
                for (well, [own, around]) in weights.iter().enumerate() {
                    let row = self.kernels.neighbours(well);
                    sums[well] = self.residuals[well] + row.sum(&self.residuals);
                    totals[well] = own + around;
                    spreads[well] = 1.0 + row.weights.iter().map(|w| w * w).sum::<f32>();
                }
                spreads.iter_mut().for_each(|spread| *spread = spread.sqrt());
                self.finest.each_ref()
            }
        };
        // Each step is a plain loop over lists, so that it vectorises.
        let excess = |(sum, weight): (&f32, &f32)| sum / (centre * weight).max(f32::MIN_POSITIVE);
        self.excess.clear();
        self.excess.extend(sums.iter().zip(weights).map(excess));
        let level = |((sum, spread), excess): ((&f32, &f32), &f32)| {
            -f64::from(2.0 * sum / (noise * spread * (1.0 + (1.0 + excess).max(0.0).sqrt())))
        };
        self.levels.clear();
        self.levels.extend(sums.iter().zip(spreads).zip(&self.excess).map(level));
        self.down.resize(self.down.len().max(self.levels.len()), 0);
        self.seen.resize(self.down.len(), false);
    }

    /// The adjacent vertices, padded with the vertex itself. It must be one that wells reach.
    #[inline]
    fn around(&self, vertex: u32) -> [u32; 8] {
        let Some(GridKernel { grid, .. }) = self.grid else {
            let row = self.kernels.neighbours(vertex as usize);
            return std::array::from_fn(
                |at| if row.weights[at] > 0.0 { row.wells[at] } else { vertex },
            );
        };
        let last = self.levels.len() as u32 - 1;
        let [[a, b, c], [d, e, f]] = grid.across[vertex as usize].map(|node| match node {
            SPARE => [vertex; 3],
            _ => [node - 1, node, last.min(node + 1)],
        });
        [a, b, c, d, e, f, vertex - 1, vertex + 1]
    }

    /// The length that a bar of noise would hardly reach.
    fn noise_bar(&self) -> f64 {
        (2.0 * (self.kernels.points.len() as f64 / self.area()).max(3.0).ln()).sqrt() + MARGIN
    }

    /// The number of wells that a vertex stands for.
    fn area(&self) -> f64 {
        self.grid.map_or(1.0, |kernel| kernel.grid.step.powi(2))
    }

    /// The hotspots, longest bar first. The longest always counts: the test has shown that there is
    /// a pattern, though it may be too diffuse for any one peak to stand out.
    pub(super) fn peaks(&mut self) -> Vec<Peak> {
        let least = self.noise_bar();
        let lowest = self
            .levels
            .iter()
            .fold(0.0, |lowest, &level| if level < lowest { level } else { lowest });
        if lowest >= -least {
            let vertex = self.levels.iter().position(|&level| level == lowest && level < 0.0);
            return Vec::from_iter(vertex.map(|at| Peak {
                vertex: at as u32,
                birth: -lowest,
                death: 0.0,
            }));
        }
        let (mut summits, mut junctions) = (Vec::new(), Vec::new());
        for vertex in (0..self.levels.len() as u32).filter(|&v| self.levels[v as usize] < -FLOOR) {
            let key = |vertex: u32| (self.levels[vertex as usize], vertex);
            let mut higher =
                self.around(vertex).into_iter().filter(|&other| key(other) < key(vertex));
            match higher.next() {
                Some(first) => self.down[vertex as usize] = first,
                None => summits.push(vertex),
            }
            junctions.extend(higher.map(|other| (vertex, other)));
        }
        let pairs = self.sweep.run(&self.levels, &summits, junctions, |v| self.down[v as usize]);
        let height = |vertex: u32| -self.levels[vertex as usize];
        let bars = pairs.iter().map(|pair| Peak {
            vertex: pair.birth,
            birth: height(pair.birth),
            death: pair.death.map_or(0.0, height),
        });
        let mut peaks: Vec<Peak> = bars.filter(|peak| peak.birth - peak.death > least).collect();
        peaks.sort_by(|a, b| (b.birth - b.death).total_cmp(&(a.birth - a.death)));
        peaks
    }

    /// The vertices connected to a peak through those that pass `keep`.
    fn flood(&mut self, peak: &Peak, keep: impl Fn(&Self, usize) -> bool) -> Vec<u32> {
        let (mut vertices, mut next) = (vec![peak.vertex], 0);
        self.seen[peak.vertex as usize] = true;
        while let Some(&vertex) = vertices.get(next) {
            for other in self.around(vertex) {
                if keep(self, other as usize)
                    && !std::mem::replace(&mut self.seen[other as usize], true)
                {
                    vertices.push(other);
                }
            }
            next += 1;
        }
        vertices.iter().for_each(|&vertex| self.seen[vertex as usize] = false);
        vertices
    }

    fn above(&mut self, peak: &Peak, height: f64) -> Vec<u32> {
        self.flood(peak, |field, vertex| field.levels[vertex] < -height.max(FLOOR))
    }

    fn wells(&self, vertices: Vec<u32>) -> Vec<u32> {
        match self.grid {
            Some(kernel) => kernel.grid.wells_in(&vertices, &self.kernels.points),
            None => vertices,
        }
    }

    /// All the wells that a hotspot raises, if it stands out and its core has fewer than `limit`.
    pub(super) fn footprint(&mut self, peak: &Peak, limit: f64) -> Option<Vec<u32>> {
        if peak.birth <= self.noise_bar() || self.area() >= limit {
            return None;
        }
        let core = self.above(peak, CORE * peak.birth);
        if core.len() as f64 * self.area() >= 2.0 * limit || self.wells(core).len() as f64 >= limit
        {
            return None;
        }
        let least = SKIRT * self.excess[peak.vertex as usize];
        // A strong hotspot may stand on a broad pattern, which is not part of it.
        let skirt = self.flood(peak, |field, vertex| {
            field.excess[vertex] > least && field.levels[vertex] < -FLOOR
        });
        Some(self.wells(skirt))
    }

    /// The height at each well.
    pub(super) fn at_wells(&self) -> Vec<f64> {
        let heights: Vec<f64> = self.levels.iter().map(|level| -level).collect();
        match self.grid {
            Some(kernel) => kernel.grid.interpolate(&self.kernels.points, &heights),
            None => heights,
        }
    }

    /// The wells in or beside the part of a hotspot that is above a height.
    pub(super) fn surroundings(&mut self, peak: &Peak, height: f64) -> Vec<u32> {
        let mut vertices = self.above(peak, height);
        if self.grid.is_some() {
            let beside: Vec<u32> =
                vertices.iter().flat_map(|&vertex| self.around(vertex)).collect();
            vertices.extend(beside);
            vertices.sort_unstable();
            vertices.dedup();
        }
        self.wells(vertices)
    }
}

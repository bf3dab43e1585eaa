use std::f64::consts::TAU;
use std::fmt;

use persist_topo_core::{Column, Error as Input, LatticeKind, SparseMatrix, SpatialData, Table};
use persist_topo_kernels::{Stream, stream};
use persist_topo_lattice::Lattice;
use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson};
use rayon::prelude::*;

use crate::Error;

/// The most values drawn: a whole transcriptome on 50,000 wells.
const MOST_VALUES: usize = 1_000_000_000;

/// How a simulated gene's mean varies over the tissue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Pattern {
    /// It follows only the wells' depth.
    Noise,
    /// Three to eight round patches, each of about 1.5% of the wells.
    Foci,
    /// One round patch of 3 to 12% of the wells.
    Focus,
    /// A straight band of 8 to 25% of the wells.
    Layer,
    /// A steady rise across the tissue.
    Gradient,
    /// Smooth random waves.
    RandomField,
    /// One round patch of 10 to 30% of the wells is low.
    Void,
    /// Six patches of two to five wells, like glomeruli.
    SmallFoci,
    /// Nothing outside one piece of the tissue.
    OnePiece,
    /// One well expects as many counts as all the others together, and at least 40.
    OneWell,
}

impl Pattern {
    /// The patterns that span many wells and fit any tissue.
    pub const BROAD: [Self; 6] =
        [Self::Foci, Self::Focus, Self::Layer, Self::Gradient, Self::RandomField, Self::Void];
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Noise => "noise",
            Self::Foci => "foci",
            Self::Focus => "focus",
            Self::Layer => "layer",
            Self::Gradient => "gradient",
            Self::RandomField => "random_field",
            Self::Void => "void",
            Self::SmallFoci => "small_foci",
            Self::OnePiece => "one_piece",
            Self::OneWell => "one_well",
        })
    }
}

#[derive(Debug, Clone, Copy)]
struct Gene {
    pattern: Pattern,
    means: [f64; 2],
    folds: [f64; 2],
}

/// Negative binomial counts with planted patterns. Each gene's size parameter is log-uniform in 1 to 20.
///
/// ```
/// use persist_topo_svg::{Pattern, TissueSimulation};
///
/// let tissue = TissueSimulation::new(10, 12).plant(Pattern::Layer, 2).plant(Pattern::Noise, 8).seed(1).run()?;
/// assert_eq!(tissue.data.coordinates.nrows(), 120);
/// assert_eq!(tissue.truth[1..3], [Pattern::Layer, Pattern::Noise]);
/// # Ok::<(), persist_topo_svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TissueSimulation {
    layout: Layout,
    depths: Option<Vec<f64>>,
    genes: Vec<(Gene, usize)>,
    next: Gene,
    seed: u64,
}

#[derive(Debug, Clone)]
enum Layout {
    Rectangle { columns: usize, rows: usize },
    Given(Lattice),
}

/// A simulated section and what was planted in it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SimulatedTissue {
    /// The section. Genes are named after their patterns.
    pub data: SpatialData,
    /// Each gene's pattern.
    pub truth: Vec<Pattern>,
}

impl TissueSimulation {
    /// A rectangle of wells on a hexagonal lattice of spacing 1.
    pub fn new(columns: usize, rows: usize) -> Self {
        let next = Gene { pattern: Pattern::Noise, means: [1.0, 5.0], folds: [5.0, 10.0] };
        Self {
            layout: Layout::Rectangle { columns, rows },
            depths: None,
            genes: Vec::new(),
            next,
            seed: 0,
        }
    }

    /// The wells of a lattice, such as a real section's.
    pub fn on(lattice: Lattice) -> Self {
        Self { layout: Layout::Given(lattice), ..Self::new(0, 0) }
    }

    /// Sets each well's relative depth. The default is equal depths.
    #[must_use]
    pub fn depths(self, depths: Vec<f64>) -> Self {
        Self { depths: Some(depths), ..self }
    }

    /// Sets the range, log-uniform, of the mean count in a well for genes planted from now on.
    /// The default is 1 to 5.
    #[must_use]
    pub fn means(self, least: f64, most: f64) -> Self {
        Self { next: Gene { means: [least, most], ..self.next }, ..self }
    }

    /// Sets the range, log-uniform, of the ratio between high and low wells for genes planted from
    /// now on. The default is 5 to 10.
    #[must_use]
    pub fn folds(self, least: f64, most: f64) -> Self {
        Self { next: Gene { folds: [least, most], ..self.next }, ..self }
    }

    /// Adds `count` genes, each with its own random instance of the pattern.
    #[must_use]
    pub fn plant(mut self, pattern: Pattern, count: usize) -> Self {
        self.genes.push((Gene { pattern, ..self.next }, count));
        self
    }

    /// Sets the seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws the counts.
    pub fn run(&self) -> Result<SimulatedTissue, Error> {
        let lattice = self.lattice()?;
        let wells = lattice.wells();
        let count = self.genes.iter().fold(0usize, |sum, (_, count)| sum.saturating_add(*count));
        Input::check_limit("simulated genes", count, 1_000_000)?;
        Input::check_limit(
            "simulated values (wells x genes)",
            wells.saturating_mul(count),
            MOST_VALUES,
        )?;
        for value in self.genes.iter().flat_map(|(gene, _)| [gene.means, gene.folds]).flatten() {
            Input::check(
                "a mean or fold",
                value,
                (1e-9..=1e6).contains(&value),
                "from 1e-9 to 1e6",
            )?;
        }
        let depths = self.depths.clone().unwrap_or_else(|| vec![1.0; wells]);
        Input::check_shape("depths, one for each well", wells, depths.len())?;
        for &depth in &depths {
            Input::check("a depth", depth, (0.0..1e100).contains(&depth), "from 0 to 1e100")?;
        }

        let coordinates = lattice.centres();
        let points =
            coordinates.rows().into_iter().map(|p| [p[0], p[1]].map(|v| v / lattice.spacing()));
        let painter = Painter { points: points.collect(), lattice, depths };
        let genes: Vec<Gene> =
            self.genes.iter().flat_map(|&(gene, n)| std::iter::repeat_n(gene, n)).collect();
        let counts: Vec<_> = (genes.par_iter().enumerate())
            .map(|(index, gene)| painter.counts(gene, &mut stream(self.seed, index as u64)))
            .collect();
        let mut matrix = SparseMatrix::new(wells)?;
        counts.into_iter().try_for_each(|entries| matrix.push_feature(entries))?;
        let names: Vec<_> = (1..)
            .zip(&genes)
            .map(|(n, gene): (usize, _)| format!("{}_{n}", gene.pattern))
            .collect();
        let well_names = (1..=wells).map(|well| format!("well_{well}")).collect();
        Ok(SimulatedTissue {
            data: SpatialData {
                coordinates,
                sites: None,
                well_names,
                feature_ids: names.clone(),
                feature_names: names,
                matrix,
            },
            truth: genes.iter().map(|gene| gene.pattern).collect(),
        })
    }

    fn lattice(&self) -> Result<Lattice, Error> {
        match self.layout {
            Layout::Given(ref lattice) => Ok(lattice.clone()),
            Layout::Rectangle { columns, rows } => {
                Ok(Lattice::rectangle(LatticeKind::Hexagonal, columns, rows, |_, _| true)?)
            }
        }
    }
}

impl SimulatedTissue {
    /// A row for each gene: `id`, `pattern` and `spatial`.
    pub fn truth_table(&self) -> Result<Table, Error> {
        Ok(Table::default()
            .with("id", Column::text(&self.data.feature_ids))?
            .with("pattern", Column::text(&self.truth))?
            .with("spatial", Column::flags(self.truth.iter().map(|&p| p != Pattern::Noise)))?)
    }
}

struct Painter {
    lattice: Lattice,
    /// In spacings.
    points: Vec<[f64; 2]>,
    depths: Vec<f64>,
}

fn log_uniform(rng: &mut Stream, [least, most]: [f64; 2]) -> f64 {
    least * (most / least).powf(rng.random())
}

impl Painter {
    fn counts(&self, gene: &Gene, rng: &mut Stream) -> Vec<(usize, f64)> {
        let wells = self.points.len();
        let (mean, fold) = (log_uniform(rng, gene.means), log_uniform(rng, gene.folds));
        let size = log_uniform(rng, [1.0, 20.0]);
        let mut rates = self.relative_rates(gene.pattern, fold, rng);
        rates.iter_mut().zip(&self.depths).for_each(|(rate, depth)| *rate *= depth);
        let scale = mean * wells as f64 / rates.iter().sum::<f64>();
        let high_well = (gene.pattern == Pattern::OneWell).then(|| rng.random_range(0..wells));
        let Ok(spread) = Gamma::new(size, 1.0 / size) else { return Vec::new() };
        let draw = |(well, rate): (usize, f64)| {
            let expected = match high_well {
                Some(high) if high == well => (mean * wells as f64).max(40.0),
                _ => rate * scale * spread.sample(rng),
            };
            let count = Poisson::new(expected).ok()?.sample(rng);
            (count > 0.0).then_some((well, count))
        };
        rates.into_iter().enumerate().filter_map(draw).collect()
    }

    fn relative_rates(&self, pattern: Pattern, fold: f64, rng: &mut Stream) -> Vec<f64> {
        let wells = self.points.len();
        let share =
            |rng: &mut Stream, range| (rng.random_range::<f64, _>(range) * wells as f64) as usize;
        let mut rates = vec![1.0; wells];
        let mut paint =
            |chosen: Vec<usize>, rate: f64| chosen.into_iter().for_each(|well| rates[well] = rate);
        match pattern {
            Pattern::Noise | Pattern::OneWell => {}
            Pattern::Foci => (0..rng.random_range(3..=8))
                .for_each(|_| paint(self.patch(share(rng, 0.01..0.02), rng), fold)),
            Pattern::SmallFoci => {
                (0..6).for_each(|_| paint(self.patch(rng.random_range(2..=5), rng), fold))
            }
            Pattern::Focus => paint(self.patch(share(rng, 0.03..0.12), rng), fold),
            Pattern::Void => paint(self.patch(share(rng, 0.1..0.3), rng), fold.recip()),
            Pattern::Layer => {
                let (across, middle) = (self.projection(rng), rng.random_range(0..wells));
                paint(
                    self.nearest(share(rng, 0.08..0.25), |well| {
                        (across[well] - across[middle]).abs()
                    }),
                    fold,
                );
            }
            Pattern::OnePiece => {
                let pieces = self.lattice.pieces();
                let chosen = pieces[rng.random_range(0..wells)];
                paint((0..wells).filter(|&well| pieces[well] != chosen).collect(), 0.0);
            }
            Pattern::Gradient => return graded(self.projection(rng), fold),
            Pattern::RandomField => {
                let mut field = vec![0.0; wells];
                for _ in 0..8 {
                    let wavelength = (wells as f64).sqrt() * rng.random_range(0.25..1.0);
                    let phase = rng.random_range(0.0..TAU);
                    for (height, along) in field.iter_mut().zip(self.projection(rng)) {
                        *height += (TAU * along / wavelength + phase).sin();
                    }
                }
                return graded(field, fold);
            }
        }
        rates
    }

    /// Each well's position along a random direction.
    fn projection(&self, rng: &mut Stream) -> Vec<f64> {
        let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
        self.points.iter().map(|[x, y]| x * cos + y * sin).collect()
    }

    /// The `count` wells around a random one.
    fn patch(&self, count: usize, rng: &mut Stream) -> Vec<usize> {
        let [x, y] = self.points[rng.random_range(0..self.points.len())];
        self.nearest(count, |well| {
            (self.points[well][0] - x).powi(2) + (self.points[well][1] - y).powi(2)
        })
    }

    fn nearest(&self, count: usize, distance: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut keyed: Vec<_> =
            (0..self.points.len()).map(|well| (distance(well).to_bits(), well)).collect();
        let count = count.clamp(1, keyed.len() - 1);
        keyed.select_nth_unstable(count).0.iter().map(|&(_, well)| well).collect()
    }
}

/// Rates that rise geometrically from 1 at the lowest height to `fold` at the highest.
fn graded(heights: Vec<f64>, fold: f64) -> Vec<f64> {
    let (low, high) =
        heights.iter().fold((f64::MAX, f64::MIN), |(low, high), &h| (low.min(h), high.max(h)));
    heights.into_iter().map(|height| fold.powf((height - low) / (high - low))).collect()
}

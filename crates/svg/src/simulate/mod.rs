//! Simulated tissue with planted patterns.

mod painter;
mod pattern;
mod plan;

use persist_topo_core::{Column, Error as Input, LatticeKind, Progress, SpatialData, Table};
use persist_topo_lattice::Lattice;

use self::painter::{Gene, Painter};
pub use self::pattern::Pattern;
use self::plan::Plan;
use crate::Error;

/// The most values drawn: a whole transcriptome on 50,000 wells.
const MAX_VALUES: usize = 1_000_000_000;
const MAX_GENES: usize = 1_000_000;

/// Negative binomial counts with planted patterns. Each gene's size parameter is log-uniform in 1 to 20.
///
/// ```
/// use persist_topo::svg::{Pattern, TissueSimulation};
///
/// let tissue = TissueSimulation::new(10, 12).plant(Pattern::Layer, 2).plant(Pattern::Noise, 8).seed(1).run()?;
/// assert_eq!(tissue.data.coordinates.nrows(), 120);
/// assert_eq!(tissue.truth[1..3], [Pattern::Layer, Pattern::Noise]);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TissueSimulation {
    layout: Layout,
    depths: Option<Vec<f64>>,
    genes: Vec<(Gene, usize)>,
    next: Gene,
    seed: u64,
    progress: Progress,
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
            progress: Progress::default(),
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
    pub fn means(self, min: f64, max: f64) -> Self {
        Self { next: Gene { means: [min, max], ..self.next }, ..self }
    }

    /// Sets the range, log-uniform, of the ratio between high and low wells for genes planted from
    /// now on. The default is 5 to 10.
    #[must_use]
    pub fn folds(self, min: f64, max: f64) -> Self {
        Self { next: Gene { folds: [min, max], ..self.next }, ..self }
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

    /// Reports each gene as it is drawn, and lets the callback cancel the run.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters. [`run`](Self::run) checks them too.
    ///
    /// # Errors
    /// If there are too many wells, genes or values, if a mean, fold or depth is out of range, or if
    /// there is not one depth for each well.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters()?;
        Ok(self)
    }

    fn check_parameters(&self) -> Result<(), Input> {
        let wells = self.wells();
        Input::check_limit("wells", wells, Lattice::LIMIT)?;
        let count = self.genes.iter().fold(0usize, |sum, (_, count)| sum.saturating_add(*count));
        Input::check_limit("simulated genes", count, MAX_GENES)?;
        let values = wells.saturating_mul(count);
        Input::check_limit("simulated values (wells x genes)", values, MAX_VALUES)?;
        for value in self.genes.iter().flat_map(|(gene, _)| [gene.means, gene.folds]).flatten() {
            let is_usable = (1e-9..=1e6).contains(&value);
            Input::check("a mean or fold", value, is_usable, "from 1e-9 to 1e6")?;
        }
        let Some(depths) = &self.depths else { return Ok(()) };
        Input::check_shape("depths, one for each well", wells, depths.len())?;
        depths.iter().try_for_each(|&depth| {
            Input::check("a depth", depth, (0.0..1e100).contains(&depth), "from 0 to 1e100")
        })
    }

    /// Draws the counts.
    ///
    /// # Errors
    /// As [`check`](Self::check); before anything is drawn, if the system lacks the memory for the
    /// counts; or if the callback asks to stop.
    pub fn run(&self) -> Result<SimulatedTissue, Error> {
        self.check_parameters()?;
        let wells = self.wells();
        let genes: Vec<Gene> =
            self.genes.iter().flat_map(|&(gene, n)| std::iter::repeat_n(gene, n)).collect();
        let plan = Plan::new(&genes, wells, self.seed)?;
        let lattice = self.lattice()?;
        let coordinates = lattice.centres();
        let depths = self.depths.clone().unwrap_or_else(|| vec![1.0; wells]);
        let matrix = plan.draw(&Painter::new(lattice, &coordinates, depths), &self.progress)?;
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

    fn wells(&self) -> usize {
        match self.layout {
            Layout::Given(ref lattice) => lattice.wells(),
            Layout::Rectangle { columns, rows } => columns.saturating_mul(rows),
        }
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
    ///
    /// # Errors
    /// If the truth and the features differ in number.
    pub fn truth_table(&self) -> Result<Table, Error> {
        Ok(Table::default()
            .with("id", Column::text(&self.data.feature_ids))?
            .with("pattern", Column::text(&self.truth))?
            .with("spatial", Column::flags(self.truth.iter().map(|&p| p != Pattern::Noise)))?)
    }
}

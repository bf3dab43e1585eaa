use std::sync::{Arc, OnceLock};

use ndarray::Array2;
use persist_topo_core::{Error as Input, LatticeKind, Sites};
use persist_topo_kernels::UnionFind;
use petgraph::graph::UnGraph;

use crate::Error;
use crate::dtm::plan::Plan;
use crate::frame::Frame;
use crate::site::{Geometry, Site, for_each_step};

/// Wells on a hexagonal or square lattice, in input order. Wells one spacing apart are adjacent.
///
/// A lattice has at least one edge and at most one well on a site. Clones share their data.
#[derive(Clone)]
pub struct Lattice {
    pub(crate) frame: Frame,
    pub(crate) wells: Arc<Wells>,
}

pub(crate) struct Wells {
    pub(crate) kind: LatticeKind,
    pub(crate) sites: Vec<Site>,
    sorted: Vec<(Site, u32)>,
    /// Each well's neighbours; it stands in itself for a missing one.
    neighbours: Vec<[u32; 6]>,
    edges: usize,
    component: Vec<u32>,
    component_sizes: Vec<usize>,
    pub(crate) plan: OnceLock<Plan>,
}

impl Lattice {
    /// The largest number of wells: more than a whole Visium HD slide has at 2 µm.
    pub const LIMIT: usize = 16_000_000;

    /// The lattice of sites that a platform has numbered.
    ///
    /// # Errors
    /// If two wells share a site, no two are adjacent, a hexagonal site has the wrong parity, or
    /// the wells are too many or too far apart.
    ///
    /// ```
    /// use persist_topo::topo_core::Sites;
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// // Visium's array_col and array_row.
    /// let sites = Sites { kind: LatticeKind::Hexagonal, positions: vec![[0, 0], [2, 0], [1, 1]] };
    /// assert_eq!(Lattice::from_sites(&sites)?.edges(), 3);
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn from_sites(sites: &Sites) -> Result<Self, Error> {
        let first = sites.positions.first().copied().unwrap_or_default().map(f64::from);
        let axial = sites.positions.iter().enumerate().map(|(well, &[column, row])| {
            let (across, r) = (f64::from(column) - first[0], f64::from(row) - first[1]);
            let q = if sites.kind == LatticeKind::Square { across } else { (across - r) / 2.0 };
            if q.fract() != 0.0 {
                return Err(Error::Parity { well, column, row });
            }
            Site::checked([q, r], well)
        });
        let shift =
            (first[0] - f64::from(sites.kind.skew()) * first[1]) / f64::from(1 + sites.kind.skew());
        let frame = Frame::rotated(1.0, 0.0).then(1.0, sites.kind.to_plane([shift, first[1]]));
        Self::new(sites.kind, axial.collect::<Result<_, _>>()?, frame)
    }

    /// The sites of an upright rectangle that pass a test of their column and row, row by row.
    ///
    /// # Errors
    /// If the rectangle has more than [`LIMIT`](Self::LIMIT) sites, or no two kept are adjacent.
    ///
    /// ```
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// let parted = Lattice::rectangle(LatticeKind::Square, 6, 2, |column, _| column != 2)?;
    /// assert_eq!(parted.piece_sizes(), [4, 6]);
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn rectangle(
        kind: LatticeKind,
        columns: usize,
        rows: usize,
        keep: impl Fn(usize, usize) -> bool,
    ) -> Result<Self, Error> {
        Input::check_limit("wells", columns.max(1).saturating_mul(rows.max(1)), Self::LIMIT)?;
        let all = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
        let sites = all.filter(|&(column, row)| keep(column, row));
        let sites = sites.map(|(column, row)| kind.at_column(column as i32, row as i32));
        Self::new(kind, sites.collect(), Frame::rotated(1.0, 0.0))
    }

    pub(crate) fn new(kind: LatticeKind, sites: Vec<Site>, frame: Frame) -> Result<Self, Error> {
        Input::check_limit("wells", sites.len(), Self::LIMIT)?;
        let mut sorted: Vec<_> = sites.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::SharedSite {
                first: pair[0].1 as usize,
                second: pair[1].1 as usize,
            });
        }

        let mut neighbours: Vec<_> = (0..sites.len() as u32).map(|well| [well; 6]).collect();
        let mut sets = UnionFind::new(sites.len());
        let (mut edges, mut step) = (0, kind.ring()[0]);
        for direction in 0..kind.degree() / 2 {
            for_each_step(&sorted, step, |well, other| {
                neighbours[well as usize][direction] = other;
                neighbours[other as usize][direction + 3] = well;
                sets.union(well, other);
                edges += 1;
            });
            step = kind.turn(step);
        }
        if edges == 0 {
            return Err(Error::NoEdges { wells: sites.len() });
        }

        let (mut component, mut component_sizes) = (vec![0; sites.len()], Vec::new());
        for well in 0..sites.len() {
            let first = sets.find(well as u32) as usize;
            if first == well {
                component[well] = component_sizes.len() as u32;
                component_sizes.push(0);
            }
            component[well] = component[first];
            component_sizes[component[well] as usize] += 1;
        }
        let plan = OnceLock::new();
        let wells =
            Wells { kind, sites, sorted, neighbours, edges, component, component_sizes, plan };
        Ok(Self { frame, wells: Arc::new(wells) })
    }

    /// The lattice of just these wells, numbered in this order.
    ///
    /// # Errors
    /// If a well is out of range or repeated, or no two are adjacent.
    ///
    /// ```
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// let row = Lattice::rectangle(LatticeKind::Square, 5, 1, |_, _| true)?;
    /// assert_eq!(row.select(&[4, 0, 1])?.pieces(), [0, 1, 1]);
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn select(&self, wells: &[usize]) -> Result<Self, Error> {
        wells.iter().try_for_each(|&well| Input::check_index("well", well, self.wells()))?;
        Self::new(
            self.kind(),
            wells.iter().map(|&well| self.wells.sites[well]).collect(),
            self.frame,
        )
    }

    /// Hexagonal or square.
    pub fn kind(&self) -> LatticeKind {
        self.wells.kind
    }

    /// The number of wells.
    pub fn wells(&self) -> usize {
        self.wells.sites.len()
    }

    /// The number of pairs of adjacent wells.
    pub fn edges(&self) -> usize {
        self.wells.edges
    }

    /// The number of wells in each connected component of tissue, in order of first appearance.
    #[doc(alias = "component_sizes")]
    pub fn piece_sizes(&self) -> &[usize] {
        &self.wells.component_sizes
    }

    /// The connected component that each well is in.
    #[doc(alias = "components")]
    pub fn pieces(&self) -> &[u32] {
        &self.wells.component
    }

    /// The wells row by row, in an order that does not depend on that of the input.
    pub fn row_by_row(&self) -> impl Iterator<Item = usize> {
        self.wells.sorted.iter().map(|&(_, well)| well as usize)
    }

    /// The wells adjacent to one.
    ///
    /// # Panics
    /// If `well` is out of range, as indexing does.
    #[inline]
    pub fn neighbours(&self, well: usize) -> impl Iterator<Item = usize> + use<> {
        let around = self.wells.neighbours[well];
        around.into_iter().map(|other| other as usize).filter(move |&other| other != well)
    }

    /// The distance between adjacent wells, in the unit of the coordinates.
    pub fn spacing(&self) -> f64 {
        self.frame.spacing()
    }

    /// `x` and `y` of each well's site, free of jitter.
    pub fn centres(&self) -> Array2<f64> {
        let centre = |site: &Site| self.frame.place(self.kind().to_plane(site.axial()));
        self.wells.sites.iter().map(centre).collect::<Vec<_>>().into()
    }

    /// The corners of the hexagon or square around a well, relative to its centre. These tile the plane.
    pub fn outline(&self) -> Vec<[f64; 2]> {
        let corners = self.kind().degree();
        let half_angle = std::f64::consts::PI / corners as f64;
        let corner = |i: usize| {
            let (sin, cos) = ((2 * i + 1) as f64 * half_angle).sin_cos();
            self.frame.stretch([cos, sin].map(|v| v * 0.5 / half_angle.cos()))
        };
        (0..corners).map(corner).collect()
    }

    /// The wells and their adjacency as a graph, with node `i` for well `i`.
    ///
    /// ```
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// let graph = Lattice::rectangle(LatticeKind::Hexagonal, 2, 2, |_, _| true)?.to_graph();
    /// assert_eq!((graph.node_count(), graph.edge_count()), (4, 5));
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn to_graph(&self) -> UnGraph<(), ()> {
        let mut graph = UnGraph::with_capacity(self.wells(), self.edges());
        for well in 0..self.wells() {
            let node = graph.add_node(());
            for other in self.neighbours(well).filter(|&other| other < well) {
                graph.add_edge((other as u32).into(), node, ());
            }
        }
        graph
    }
}

impl std::fmt::Debug for Lattice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lattice")
            .field("kind", &self.kind())
            .field("wells", &self.wells())
            .field("edges", &self.edges())
            .field("spacing", &self.spacing())
            .finish_non_exhaustive()
    }
}

//! H0 of points, as their minimum spanning tree, without storing any other edges.

use std::cell::Cell;
use std::convert::identity;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use persist_topo_kernels::UnionFind;
use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use crate::Error;
use crate::cloud::{CHUNK, Cloud};
use crate::edge::Edge;
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;
use crate::simd::vectorised;
use crate::sort::sorted;
use crate::tree::Tree;

/// The component of a node that has points of several.
const MIXED: u32 = u32::MAX;
const LEAVES_PER_TASK: usize = 64;

/// Whether a tree prunes enough pairs, which takes ever more points in more dimensions.
pub(crate) fn suits_tree(cloud: &Cloud) -> bool {
    cloud.dims < 20 && cloud.len() >= 256 << cloud.dims
}

/// The intervals, and each of their points' row in the input.
pub(crate) fn run(cloud: &Cloud, job: &Job) -> Result<(Intervals, Vec<u32>), Error> {
    if !suits_tree(cloud) {
        return Ok((by_prim(cloud, job)?, cloud.rows.clone()));
    }
    let bytes = job.link_bytes(cloud.len(), 0);
    job.check_memory(bytes, bytes)?;
    let tree = Tree::new(cloud, CHUNK);
    Ok((by_boruvka(&tree, job)?, tree.cloud.rows))
}

/// Prim's algorithm, which looks at every pair once.
fn by_prim(cloud: &Cloud, job: &Job) -> Result<Intervals, Error> {
    let (mut joins, mut squares) = (Vec::new(), Vec::new());
    let unreached = |point| Edge { length: f64::INFINITY, ends: [point; 2] };
    let mut outside: Vec<Edge> = (0..cloud.len() as u32).map(unreached).collect();
    let mut nearest = 0;
    while !outside.is_empty() {
        let Edge { length: square, ends } = outside.swap_remove(nearest);
        let edge = Edge { length: cloud.length(square), ends };
        joins.extend((edge.length <= job.cap).then_some(edge));
        cloud.row(ends[0] as usize, &mut squares);
        let mut least = f64::INFINITY;
        for (index, edge) in outside.iter_mut().enumerate() {
            let square = squares[edge.ends[0] as usize];
            if square < edge.length {
                (edge.length, edge.ends[1]) = (square, ends[0]);
            }
            if edge.length < least {
                (least, nearest) = (edge.length, index);
            }
        }
        job.report(SWEEPING, cloud.len() - outside.len(), cloud.len())?;
    }
    Ok(Intervals::of_forest(cloud.len(), sorted(joins)))
}

/// Borůvka's algorithm: in each round every component takes its shortest edge to another.
fn by_boruvka(tree: &Tree, job: &Job) -> Result<Intervals, Error> {
    let (cloud, points) = (&tree.cloud, tree.cloud.len());
    let limit = cloud.largest_square_within(job.cap).to_bits();
    let nodes = tree.index.nodes.iter().enumerate();
    let leaves: Vec<_> = nodes
        .filter(|(_, node)| node.is_leaf())
        .map(|(index, leaf)| (index, leaf.slots()))
        .collect();
    let mut round = Round {
        tree,
        of_point: tabulate(points, |point| point as u32),
        of_node: vec![MIXED; tree.index.nodes.len()],
        shortest: tabulate(points, |_| AtomicU64::new(limit)),
    };
    let (mut sets, mut joins) = (UnionFind::new(points), Vec::with_capacity(points));
    while joins.len() + 1 < points {
        let tasks = || leaves.par_chunks(LEAVES_PER_TASK).with_max_len(1);
        tasks().for_each(|leaves| {
            leaves.iter().for_each(|(_, points)| round.bound_by_next(points.clone()))
        });
        round.label_nodes();
        let search = |leaves: &[(usize, Range<usize>)]| {
            let mut found = Vec::new();
            vectorised(
                #[inline(always)]
                || {
                    for (leaf, points) in leaves {
                        round.search(*leaf, points.clone(), &mut found);
                    }
                },
            );
            job.report(SWEEPING, joins.len(), points).map(|()| found)
        };
        let found: Vec<Vec<Edge>> = tasks().map(search).collect::<Result<_, _>>()?;

        // Which longer edges were found depends on the threads, but not which shortest ones.
        let before = joins.len();
        for &Edge { length: square, ends } in found.iter().flatten() {
            let shortest = &mut round.shortest[round.of_point[ends[0] as usize] as usize];
            if *shortest.get_mut() == square.to_bits() {
                // Taking one edge for each component closes loops only of equal edges.
                *shortest.get_mut() = u64::MAX;
                let edge = Edge { length: cloud.length(square), ends };
                joins.extend(sets.union(ends[0], ends[1]).map(|_| edge));
            }
        }
        if joins.len() == before {
            break;
        }
        for point in 0..points {
            round.of_point[point] = sets.find(point as u32);
            *round.shortest[point].get_mut() = limit;
        }
    }
    Ok(Intervals::of_forest(points, sorted(joins)))
}

/// The components of one round.
struct Round<'a> {
    tree: &'a Tree,
    of_point: Vec<u32>,
    of_node: Vec<u32>,
    /// For each component, the bits of the least scaled square that is known to leave it.
    shortest: Vec<AtomicU64>,
}

impl Round<'_> {
    #[inline(always)]
    fn bound(&self, point: usize) -> f64 {
        f64::from_bits(self.shortest[self.of_point[point] as usize].load(Relaxed))
    }

    #[inline(always)]
    fn shorten(&self, point: usize, square: f64) {
        if square < self.bound(point) {
            self.shortest[self.of_point[point] as usize].fetch_min(square.to_bits(), Relaxed);
        }
    }

    /// Points that follow each other in the tree are mostly near, which gives each search a first bound.
    fn bound_by_next(&self, points: Range<usize>) {
        for point in
            points.filter(|&point| point > 0 && self.of_point[point - 1] != self.of_point[point])
        {
            let square = self.tree.cloud.square(point - 1, point);
            self.shorten(point - 1, square);
            self.shorten(point, square);
        }
    }

    fn label_nodes(&mut self) {
        let common =
            |all: &[u32]| if all.iter().all(|&one| one == all[0]) { all[0] } else { MIXED };
        for node in (0..self.of_node.len()).rev() {
            self.of_node[node] = match self.tree.index.children(node) {
                Some(children) => common(&children.map(|child| self.of_node[child])),
                None => common(&self.of_point[self.tree.index.nodes[node].slots()]),
            };
        }
    }

    /// Adds each point's shortest edge to another component, as a square, if none of its
    /// component's is known to be shorter.
    #[inline(always)]
    fn search(&self, leaf: usize, points: Range<usize>, found: &mut Vec<Edge>) {
        let (tree, own, first) = (self.tree, self.of_node[leaf], points.start);
        let mut nearest = [Edge::NEVER; CHUNK];
        // The points that may have an edge into the node entered last. Their bounds fall as edges are found.
        let (active, bounds) = (Cell::new(0), [const { Cell::new(-1.0) }; CHUNK]);
        points.clone().for_each(|point| bounds[point - first].set(self.bound(point)));
        let enter = identity(
            #[inline(always)]
            |node: usize| {
                if own != MIXED && own == self.of_node[node] {
                    return false;
                }
                let squares = tree.cloud.squares_to_box(first, tree.bounds(node));
                let mut near = 0;
                for at in 0..CHUNK {
                    near |= u32::from(squares[at] <= bounds[at].get()) << at;
                }
                if self.of_node[node] != MIXED && own == MIXED {
                    near &= mask(
                        self.of_point[points.clone()].iter().map(|&of| of != self.of_node[node]),
                    ) as u32;
                }
                active.set(near);
                near != 0
            },
        );
        let mut scan = identity(
            #[inline(always)]
            |others: Range<usize>| {
                let components = &self.of_point[others.clone()];
                for at in bits(active.get().into()) {
                    let (point, squares) =
                        (first + at, tree.cloud.squares::<CHUNK>(first + at, others.start));
                    let mut near = 0;
                    for (other, &square) in squares.iter().enumerate() {
                        near |= u32::from(square <= bounds[at].get()) << other;
                    }
                    let foreign = mask(components.iter().map(|&of| of != self.of_point[point]));
                    for other in bits(u64::from(near) & foreign) {
                        if squares[other] < nearest[at].length {
                            let ends = [point, others.start + other].map(|end| end as u32);
                            nearest[at] = Edge { length: squares[other], ends };
                        }
                    }
                    self.shorten(point, nearest[at].length);
                    bounds[at].set(self.bound(point));
                }
            },
        );
        if enter(leaf) {
            scan(points.clone());
        }
        let _ = tree.index.search(
            #[inline(always)]
            |node, _| node != leaf && enter(node),
            #[inline(always)]
            |_, others| {
                scan(others.slots());
                ControlFlow::Continue(())
            },
        );
        let is_shortest = |edge: &Edge| edge.length <= self.bound(edge.ends[0] as usize);
        found.extend(nearest.into_iter().filter(is_shortest));
    }
}

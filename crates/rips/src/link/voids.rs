//! H2: rewriting a closed surface in terms of the triangles at which voids were born.
//!
//! A triangle is named by its longest edge and the opposite vertex, which is in that edge's link.
//! Moving that vertex along an edge of the link crosses a tetrahedron, whose other two faces are
//! earlier. So every triangle equals the one at the root of its component, plus earlier ones.

use rustc_hash::FxHashMap;

use super::classes::{Chain, Classes, Sum};
use super::complex::Complex;
use super::holes::INITIAL_CAPACITY;

/// The root of one component of a link, and the void born at its triangle if one was.
type Root = (u32, Option<u32>);

#[derive(Debug, Default)]
pub(super) struct Voids {
    pub classes: Classes,
    /// In order of rank, each edge's first root with each of its others.
    splits: Vec<(u32, u32, Root)>,
}

impl Voids {
    /// Records a further component of an edge's link, which closes a void unless it filled a hole.
    pub(super) fn split(&mut self, rank: u32, [first, root]: [u32; 2], filled_hole: bool) {
        self.splits.push((rank, first, (root, (!filled_hole).then(|| self.classes.create(rank)))));
    }

    fn link(&self, rank: u32, complex: &impl Complex) -> Link {
        let later = &self.splits[self.splits.partition_point(|split| split.0 < rank)..];
        let own = || later.iter().take_while(|split| split.0 == rank);
        let mut other_roots: Vec<Root> = own().map(|split| split.2).collect();
        other_roots.sort_unstable();
        let first = own().next().map(|split| split.1).or_else(|| complex.apex(rank));
        let first_root = first.expect("a triangle's longest edge has a link");
        Link { first_root, other_roots, parents: Vec::new() }
    }
}

#[derive(Debug, Default)]
pub(super) struct SurfaceRewriter {
    /// The links met so far. The root of a connected one is its apex.
    links: FxHashMap<u32, Link>,
    /// Triangles, with the longest edge's rank above the opposite vertex.
    chain: Chain<u64>,
    stored: usize,
}

#[derive(Debug)]
struct Link {
    first_root: u32,
    other_roots: Vec<Root>,
    /// Sorted `(vertex, parent)` for the vertices not adjacent to the first root, once needed.
    parents: Vec<(u32, u32)>,
}

impl SurfaceRewriter {
    /// Adds to `sum` the voids within the surface that joins both `ends` of an edge to a loop in its
    /// link.
    pub(super) fn rewrite(
        &mut self,
        ends: [u32; 2],
        link_loop: &[[u32; 2]],
        voids: &Voids,
        complex: &impl Complex,
        sum: &mut Sum,
    ) {
        let Some(horizon) = voids.classes.horizon() else { return };
        if self.links.is_empty() {
            self.links.reserve(INITIAL_CAPACITY);
        }
        for &side in link_loop {
            add_faces(&mut self.chain, ends, side, horizon, complex);
        }
        while let Some(triangle) = self.chain.pop() {
            let (rank, mut vertex) = ((triangle >> 32) as u32, triangle as u32);
            let link = self.links.entry(rank).or_insert_with(|| voids.link(rank, complex));
            while vertex != link.first_root {
                if let Ok(index) = link.other_roots.binary_search_by_key(&vertex, |root| root.0) {
                    link.other_roots[index].1.into_iter().for_each(|class| sum.add(class));
                    break;
                }
                let parent = if complex.rank(link.first_root, vertex) < rank {
                    link.first_root
                } else {
                    if link.parents.is_empty() {
                        link.find_parents(rank, complex);
                        self.stored += link.parents.len();
                    }
                    link.parents[link.parents.partition_point(|&(child, _)| child < vertex)].1
                };
                add_faces(&mut self.chain, complex.ends(rank), [vertex, parent], horizon, complex);
                vertex = parent;
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        100 * self.links.capacity() + 16 * self.stored
    }
}

impl Link {
    /// A breadth-first forest of the link, from its roots.
    fn find_parents(&mut self, rank: u32, complex: &impl Complex) {
        let mut unreached = complex.lune(rank);
        let mut reached: Vec<u32> = self.other_roots.iter().map(|root| root.0).collect();
        unreached.retain(|&vertex| {
            let in_cone = complex.rank(self.first_root, vertex) < rank;
            reached.extend(in_cone.then_some(vertex));
            let is_root = self.other_roots.binary_search_by_key(&vertex, |root| root.0).is_ok();
            !in_cone && !is_root && vertex != self.first_root
        });
        let mut next = 0;
        while !unreached.is_empty() {
            let parent = reached[next];
            next += 1;
            for child in unreached.extract_if(.., |child| complex.rank(parent, *child) < rank) {
                reached.push(child);
                self.parents.push((child, parent));
            }
        }
        self.parents.sort_unstable();
    }
}

/// Adds the two triangles that join `ends` to the edge `[u, v]`, unless they precede `horizon`.
#[inline]
fn add_faces(
    chain: &mut Chain<u64>,
    ends: [u32; 2],
    [u, v]: [u32; 2],
    horizon: u32,
    complex: &impl Complex,
) {
    let name = |rank: u32, opposite: u32| u64::from(rank) << 32 | u64::from(opposite);
    let base = complex.rank(u, v);
    for end in ends {
        let sides = name(complex.rank(end, u), v).max(name(complex.rank(end, v), u));
        let triangle = sides.max(name(base, end));
        if triangle >= name(horizon, 0) {
            chain.add(triangle);
        }
    }
}

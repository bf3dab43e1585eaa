//! H2: rewriting a closed surface in terms of the triangles at which voids were born.
//!
//! A triangle is named by its longest edge and the opposite vertex, which is in that edge's link.
//! Moving that vertex along an edge of the link crosses a tetrahedron, whose other two faces are
//! earlier. So every triangle equals the one at the root of its component, plus earlier ones.

use rustc_hash::FxHashMap;

use super::Complex;
use super::classes::{Chain, Classes};

/// The root of one component of a link, and the void born at its triangle if one was.
pub(super) type Root = (u32, Option<u32>);

#[derive(Debug, Default)]
pub(super) struct Voids {
    pub classes: Classes,
    /// The roots of each link with several components, or else its apex once it is needed.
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

impl Voids {
    /// Records that an edge's link has several components.
    pub(super) fn split(&mut self, rank: u32, first_root: u32, mut other_roots: Vec<Root>) {
        if self.classes.horizon().is_some() {
            other_roots.sort_unstable();
            self.stored += other_roots.len();
            self.links.insert(rank, Link { first_root, other_roots, parents: Vec::new() });
        }
    }

    /// Fills the surface that joins both `ends` of an edge to a loop in its link. Gives the void
    /// that dies, if one does.
    pub(super) fn fill(
        &mut self,
        ends: [u32; 2],
        link_loop: &[[u32; 2]],
        complex: &impl Complex,
    ) -> Option<u32> {
        let horizon = self.classes.horizon()?;
        for &side in link_loop {
            add_faces(&mut self.chain, ends, side, horizon, complex);
        }
        while let Some(triangle) = self.chain.pop() {
            let (rank, mut vertex) = ((triangle >> 32) as u32, triangle as u32);
            let link = self.links.entry(rank).or_insert_with(|| Link {
                first_root: complex.apex(rank).expect("a triangle's longest edge has a link"),
                other_roots: Vec::new(),
                parents: Vec::new(),
            });
            while vertex != link.first_root {
                if let Ok(index) = link.other_roots.binary_search_by_key(&vertex, |root| root.0) {
                    link.other_roots[index].1.into_iter().for_each(|class| self.classes.add(class));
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
        self.classes.kill()
    }

    pub(super) fn bytes(&self) -> usize {
        self.classes.bytes() + 100 * self.links.capacity() + 16 * self.stored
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

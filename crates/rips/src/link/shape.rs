//! The components and loops of an edge's link, which are all that the edge does to homology.

use super::bits::Bits;

/// How closely a link must be looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    /// An empty link joins two components or opens a hole.
    Emptiness,
    /// Each further component of the link fills a hole or closes a void.
    Components,
    /// Each loop of the link may fill a void.
    Loops,
}

/// The graph just before an edge arrives.
pub(super) trait Stars<B> {
    /// A vertex and its neighbours.
    fn star(&mut self, vertex: usize) -> &B;
}

impl<B> Stars<B> for &[B] {
    #[inline(always)]
    fn star(&mut self, vertex: usize) -> &B {
        &self[vertex]
    }
}

/// What was found in the last link that mattered.
#[derive(Debug, Default)]
pub(super) struct Shape {
    /// One vertex of each component.
    pub roots: Vec<u32>,
    /// The edges of loops that generate all loops, one loop after another.
    loop_edges: Vec<[u32; 2]>,
    loop_ends: Vec<usize>,
    /// Scratch: each vertex's step towards its root.
    parent: Vec<u32>,
}

impl Shape {
    /// Looks at the link on the vertices `lune`. Gives false if it changes nothing at this depth.
    #[inline(always)]
    pub(super) fn inspect<B: Bits>(
        &mut self,
        lune: &B,
        graph: &mut impl Stars<B>,
        depth: Depth,
    ) -> bool {
        if depth == Depth::Emptiness && !lune.is_empty() {
            return false;
        }
        let Some(first) = lune.first() else {
            self.clear();
            return true;
        };
        match depth {
            Depth::Emptiness | Depth::Components => {
                let mut rest = without_component(lune, first, graph);
                if rest.is_empty() {
                    return false;
                }
                self.clear();
                self.roots.push(first as u32);
                while let Some(root) = rest.first() {
                    self.roots.push(root as u32);
                    rest = without_component(&rest, root, graph);
                }
                true
            }
            Depth::Loops => {
                let Some(centre) = centre_unless_cone(lune, first, graph) else { return false };
                self.grow_forest(lune, centre, graph);
                self.roots.len() > 1 || !self.loop_ends.is_empty()
            }
        }
    }

    /// Each loop's edges.
    pub(super) fn loops(&self) -> impl ExactSizeIterator<Item = &[[u32; 2]]> {
        let mut start = 0;
        self.loop_ends
            .iter()
            .map(move |&end| &self.loop_edges[std::mem::replace(&mut start, end)..end])
    }

    /// The first root with each of the others.
    pub(super) fn splits(&self) -> impl Iterator<Item = [u32; 2]> {
        self.roots.iter().skip(1).map(|&root| [self.roots[0], root])
    }

    /// A copy without the scratch space.
    pub(super) fn copy(&self) -> Self {
        let (loop_edges, loop_ends) = (self.loop_edges.clone(), self.loop_ends.clone());
        Self { roots: self.roots.clone(), loop_edges, loop_ends, parent: Vec::new() }
    }

    pub(super) fn rename(&mut self, name: impl Fn(u32) -> u32) {
        let vertices = self.roots.iter_mut().chain(self.loop_edges.as_flattened_mut());
        vertices.for_each(|vertex| *vertex = name(*vertex));
    }

    fn clear(&mut self) {
        self.roots.clear();
        self.loop_edges.clear();
        self.loop_ends.clear();
    }

    /// Adds vertices one by one to the star of `centre`, which has no loops. A vertex makes a
    /// loop for each further component among its neighbours that are already in.
    #[inline(always)]
    fn grow_forest<B: Bits>(&mut self, lune: &B, centre: usize, graph: &mut impl Stars<B>) {
        self.clear();
        self.roots.push(centre as u32);
        self.parent.resize(self.parent.len().max(64 * lune.words().len()), 0);
        let cone = lune.and(graph.star(centre));
        let mut done = cone.clone();
        // Most loops would be filled by a later vertex, so vertices that make one are deferred.
        let mut defers_loops = true;
        loop {
            let waiting = lune.minus(&done);
            let Some(first) = waiting.first() else { return };
            let (mut touched, mut grew) = (false, false);
            for vertex in waiting.members() {
                let near = done.and(graph.star(vertex));
                let Some(parent) = near.first() else { continue };
                let mut rest = without_component(&near, parent, graph);
                touched = true;
                if defers_loops && !rest.is_empty() {
                    continue;
                }
                self.parent[vertex] = parent as u32;
                while let Some(other) = rest.first() {
                    self.close_loop([vertex, other], centre, &cone);
                    rest = without_component(&rest, other, graph);
                }
                done.insert(vertex);
                grew = true;
            }
            if !touched {
                self.roots.push(first as u32);
                self.parent[first] = first as u32;
                done.insert(first);
            }
            defers_loops &= grew || !touched;
        }
    }

    /// Records an edge with the paths from its ends to their root.
    #[cold]
    fn close_loop<B: Bits>(&mut self, ends: [usize; 2], centre: usize, cone: &B) {
        self.loop_edges.push(ends.map(|end| end as u32));
        for mut vertex in ends {
            loop {
                let next =
                    if cone.contains(vertex) { centre } else { self.parent[vertex] as usize };
                if next == vertex {
                    break;
                }
                self.loop_edges.push([vertex as u32, next as u32]);
                vertex = next;
            }
        }
        self.loop_ends.push(self.loop_edges.len());
    }
}

/// `set` without the component of its member `start`.
#[inline(always)]
fn without_component<B: Bits>(set: &B, start: usize, graph: &mut impl Stars<B>) -> B {
    let mut unreached = set.minus(graph.star(start));
    // The star of an unreached vertex covers far more that is new than that of a reached one.
    loop {
        let Some(vertex) = unreached.first() else { return unreached };
        let star = graph.star(vertex);
        if !set.meets_outside(star, &unreached) {
            break;
        }
        unreached.discard(star);
    }
    let mut frontier = set.minus(&unreached);
    while let Some(vertex) = frontier.first() {
        let found = unreached.and(graph.star(vertex));
        unreached.discard(&found);
        if unreached.is_empty() {
            break;
        }
        frontier.combine(&found, |a, b| a | b);
        frontier.toggle(vertex);
    }
    unreached
}

/// A vertex adjacent to most of `lune`, or `None` if one is adjacent to all of it.
#[inline(always)]
fn centre_unless_cone<B: Bits>(lune: &B, first: usize, graph: &mut impl Stars<B>) -> Option<usize> {
    let (mut candidates, mut centre) = (lune.clone(), first);
    loop {
        let missed = lune.minus(graph.star(centre)).first()?;
        candidates.keep(graph.star(missed));
        let Some(better) = candidates.first() else { return Some(centre) };
        centre = better;
    }
}

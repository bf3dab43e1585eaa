//! Cycles for holes that never die. Any loop whose longest edge is the birth will do.

use rustc_hash::FxHashMap;

use crate::edge::Edge;

/// The edges with an empty link, which connect all that the other edges do.
pub(super) struct Skeleton<'a> {
    edges: &'a [Edge],
    /// Each point's ranks, increasing.
    incident: Vec<Vec<u32>>,
}

impl<'a> Skeleton<'a> {
    pub(super) fn new(points: usize, edges: &'a [Edge], ranks: &[u32]) -> Self {
        let mut incident = vec![Vec::new(); points];
        for &rank in ranks {
            edges[rank as usize].ends.iter().for_each(|&end| incident[end as usize].push(rank));
        }
        Self { edges, incident }
    }

    /// The loop of fewest edges through `birth` and earlier edges.
    pub(super) fn loop_through(&self, birth: u32) -> Vec<u32> {
        let [start, goal] = self.edges[birth as usize].ends;
        let mut reached_by = FxHashMap::from_iter([(start, birth)]);
        let mut queue = vec![start];
        let mut next = 0;
        while !reached_by.contains_key(&goal) {
            let point = queue[next];
            next += 1;
            for &rank in self.incident[point as usize].iter().take_while(|&&rank| rank < birth) {
                let neighbour = self.edges[rank as usize].other_end(point);
                reached_by.entry(neighbour).or_insert_with(|| {
                    queue.push(neighbour);
                    rank
                });
            }
        }
        let (mut cycle, mut point) = (vec![birth], goal);
        while point != start {
            cycle.push(reached_by[&point]);
            point = self.edges[reached_by[&point] as usize].other_end(point);
        }
        cycle
    }
}

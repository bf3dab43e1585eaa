//! A list of neighbours for every point.

use std::sync::atomic::{AtomicU64, Ordering};

use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::walker::nth_part;
use crate::edge::Edge;

/// A thread is worth its cost with this many edges to list.
const EDGES_PER_THREAD: usize = 1 << 16;

/// Laid out as the integer that it is first written as.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Neighbour {
    pub vertex: u32,
    pub rank: u32,
}

#[derive(Debug, Clone)]
pub(super) struct Lists {
    starts: Vec<u32>,
    all: Vec<Neighbour>,
}

impl Lists {
    /// Lists in order of rank.
    pub(super) fn by_rank(points: usize, edges: &[Edge]) -> Self {
        let threads = threads(points, edges.len());
        Self::new(points, threads, |thread| {
            let ranks = nth_part(&(0..edges.len()), thread, threads);
            (ranks.start as u32..).zip(&edges[ranks]).flat_map(
                |(rank, &Edge { ends: [a, b], .. })| {
                    [(a, Neighbour { vertex: b, rank }), (b, Neighbour { vertex: a, rank })]
                },
            )
        })
    }

    /// The same lists, in order of vertex.
    pub(super) fn by_vertex(&self) -> Self {
        let points = self.starts.len() - 1;
        let threads = threads(points, self.all.len() / 2);
        Self::new(points, threads, |thread| {
            nth_part(&(0..points), thread, threads).map(|vertex| vertex as u32).flat_map(|vertex| {
                let neighbours = self.of(vertex).iter();
                neighbours.map(move |other| (other.vertex, Neighbour { vertex, rank: other.rank }))
            })
        })
    }

    /// Appends each neighbour to the list of the vertex given with it, as if thread after thread.
    fn new<I: Iterator<Item = (u32, Neighbour)>>(
        points: usize,
        threads: usize,
        entries: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let count = |thread| {
            let mut counts = vec![0; points];
            entries(thread).for_each(|(vertex, _)| counts[vertex as usize] += 1);
            counts
        };
        let mut next: Vec<Vec<u32>> = (0..threads).into_par_iter().map(count).collect();
        let (mut starts, mut total) = (Vec::with_capacity(points + 1), 0);
        for vertex in 0..points {
            starts.push(total);
            next.iter_mut().for_each(|next| total += std::mem::replace(&mut next[vertex], total));
        }
        starts.push(total);
        let lists = tabulate(total as usize, |_| AtomicU64::new(0));
        next.into_par_iter().enumerate().for_each(|(thread, mut next)| {
            let (lists, next) = (&lists[..], &mut next[..]);
            entries(thread).for_each(move |(vertex, neighbour)| {
                let packed = u64::from(neighbour.rank) << 32 | u64::from(neighbour.vertex);
                lists[next[vertex as usize] as usize].store(packed, Ordering::Relaxed);
                next[vertex as usize] += 1;
            });
        });
        let unpack = |packed: u64| Neighbour { vertex: packed as u32, rank: (packed >> 32) as u32 };
        Self { starts, all: lists.into_iter().map(|packed| unpack(packed.into_inner())).collect() }
    }

    #[inline]
    pub(super) fn of(&self, vertex: u32) -> &[Neighbour] {
        &self.all[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    #[inline]
    pub(super) fn degree(&self, vertex: u32) -> u32 {
        self.starts[vertex as usize + 1] - self.starts[vertex as usize]
    }

    /// In lists by rank, the vertex that is first joined to both `end` and another point, if that
    /// is before a rank. `far` gives each vertex's rank from the other point.
    #[inline]
    pub(super) fn apex(&self, end: u32, mut before: u32, far: impl Fn(u32) -> u32) -> Option<u32> {
        let mut apex = None;
        for near in self.of(end) {
            if near.rank >= before {
                break;
            }
            let far = far(near.vertex);
            if far < before {
                (before, apex) = (near.rank.max(far), Some(near.vertex));
            }
        }
        apex
    }

    /// All the vertices that are joined to both before a rank, as for [`apex`](Self::apex).
    pub(super) fn lune(&self, end: u32, before: u32, far: impl Fn(u32) -> u32) -> Vec<u32> {
        let earlier = self.of(end).iter().take_while(|near| near.rank < before);
        earlier.map(|near| near.vertex).filter(|&vertex| far(vertex) < before).collect()
    }
}

/// Each thread has a counter for every point, which must not outweigh its edges.
fn threads(points: usize, edges: usize) -> usize {
    (edges / EDGES_PER_THREAD.max(points)).clamp(1, rayon::current_num_threads())
}

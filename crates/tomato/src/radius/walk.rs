//! A dual-tree traversal, which hands each leaf the few points that may be in range.
//!
//! No edge is stored. Pairs of boxes that are wholly in range, or that a pass has no use for, are
//! settled without looking at their points, so a dense spot or a huge radius costs little.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};
use persist_topo_core::Cancelled;
use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_kernels::simd;
use rayon::prelude::*;

use crate::GRAIN;
use crate::parallel::tabulate;
use crate::stage::Stage;

/// The number of a leaf's points that are compared with a candidate at once.
pub(super) const LANES: usize = 8;

/// One question about every point's neighbours. `query` and `source` are nodes of the tree.
pub(super) trait Pass: Sync {
    /// What is known about all the points of a query node, which its children inherit.
    type Carry: Copy + Sync;
    /// The answer for one point.
    type Answer: Copy + Default + Send;
    /// Whatever else a task collects.
    type Extra: Default + Send;

    const START: Self::Carry;

    /// Whether nothing in `source` can change the answers in `query`.
    fn skips(&self, _query: usize, _source: usize, _carry: Self::Carry) -> bool {
        false
    }

    /// Takes in a node of `len` points that are all in range of the whole query, if the pass can.
    fn absorbs(&self, _source: usize, _len: usize, _carry: &mut Self::Carry) -> bool {
        false
    }

    /// Whether a node in range of the whole query goes to [`Leaf::whole`] rather than being opened.
    /// It must not be a leaf.
    fn takes_whole(&self, _source: usize) -> bool {
        false
    }

    /// The mask of a leaf's points that can change the answers in `query`.
    fn wants(&self, _query: usize, _slots: Range<usize>) -> u64 {
        u64::MAX
    }

    fn answer<S: Simd, const D: usize>(
        &self,
        leaf: Leaf<'_, S, D>,
        carry: Self::Carry,
        answers: &mut [Self::Answer],
        extra: &mut Self::Extra,
    );

    /// Ends a task, whose findings are kept until all are done.
    fn finish(&self, _extra: &mut Self::Extra) {}
}

/// A leaf and its candidate neighbours.
pub(super) struct Leaf<'a, S: Simd, const D: usize> {
    pub(super) simd: S,
    pub(super) points: &'a [[f64; D]],
    pub(super) slots: Range<usize>,
    pub(super) candidates: &'a [u32],
    /// The nodes that the pass takes whole.
    pub(super) whole: &'a [u32],
    pub(super) radius2: f64,
}

/// Up to [`LANES`] points of a leaf. Spare lanes hold NaN, which is in range of nothing.
pub(super) struct Lanes<S: Simd, const D: usize> {
    pub(super) axes: [f64x8<S>; D],
    radius2: f64x8<S>,
}

impl<S: Simd, const D: usize> Leaf<'_, S, D> {
    /// A value of each point in the leaf's `group`-th run of [`LANES`] slots.
    #[inline(always)]
    pub(super) fn load(&self, group: usize, value: impl Fn(usize) -> f64) -> f64x8<S> {
        let mut lanes = [f64::NAN; LANES];
        for (lane, slot) in lanes.iter_mut().zip(self.slots.start + group * LANES..self.slots.end) {
            *lane = value(slot);
        }
        f64x8::from_slice(self.simd, &lanes)
    }

    #[inline(always)]
    pub(super) fn lanes(&self, group: usize) -> Lanes<S, D> {
        let radius2 = f64x8::splat(self.simd, self.radius2);
        let mut axes = [radius2; D];
        for (k, axis) in axes.iter_mut().enumerate() {
            *axis = self.load(group, |slot| self.points[slot][k]);
        }
        Lanes { axes, radius2 }
    }
}

impl<S: Simd, const D: usize> Lanes<S, D> {
    #[inline(always)]
    pub(super) fn distance2(&self, at: &[f64; D]) -> f64x8<S> {
        let along = self.axes[0] - at[0];
        let mut sum = along * along;
        for (&axis, &at) in self.axes.iter().zip(at).skip(1) {
            let along = axis - at;
            sum += along * along;
        }
        sum
    }

    #[inline(always)]
    pub(super) fn in_range(&self, at: &[f64; D]) -> mask64x8<S> {
        self.distance2(at).simd_le(self.radius2)
    }
}

/// Each slot's answer, and each task's extra findings.
type Findings<P> = (Vec<<P as Pass>::Answer>, Vec<<P as Pass>::Extra>);

/// Puts the question to every point.
pub(super) fn walk<P: Pass, const D: usize>(
    tree: &KdTree<D>,
    radius2: f64,
    pass: &P,
    stage: &Stage,
) -> Result<Findings<P>, Cancelled> {
    let mut answers = tabulate(tree.points.len(), |_| P::Answer::default());
    let (mut tasks, mut rest, mut pending) = (Vec::new(), &mut answers[..], vec![0]);
    while let Some(node) = pending.pop() {
        let len = tree.nodes[node].size();
        match tree.children(node) {
            Some([first, second]) if len > GRAIN / 2 => pending.extend([second, first]),
            _ => tasks.push((node, rest.split_off_mut(..len).expect("nodes tile the slots"))),
        }
    }
    let level = simd::level();
    let run = |(node, answers): (usize, _)| {
        let (sources, extra) = (vec![0], P::Extra::default());
        let (candidates, whole) = (Vec::new(), Vec::new());
        let mut walker = Walker { tree, radius2, pass, level, sources, candidates, whole, extra };
        walker.descend(node, 0, P::START, answers);
        pass.finish(&mut walker.extra);
        stage.advance(tree.nodes[node].size(), tree.points.len()).map(|()| walker.extra)
    };
    let extras = tasks.into_par_iter().with_max_len(1).map(run).collect::<Result<_, _>>()?;
    Ok((answers, extras))
}

struct Walker<'a, P: Pass, const D: usize> {
    tree: &'a KdTree<D>,
    radius2: f64,
    pass: &'a P,
    level: Level,
    /// A stack of lists: for each query on the way down, the nodes that it has yet to settle.
    sources: Vec<u32>,
    candidates: Vec<u32>,
    whole: Vec<u32>,
    extra: P::Extra,
}

impl<P: Pass, const D: usize> Walker<'_, P, D> {
    /// Answers for `query`, whose parent left the nodes in `sources[inherited..]` unsettled.
    fn descend(
        &mut self,
        query: usize,
        inherited: usize,
        mut carry: P::Carry,
        answers: &mut [P::Answer],
    ) {
        let own = self.sources.len();
        let children = self.tree.children(query);
        let largest = children.map_or(0, |_| answers.len());
        for at in inherited..own {
            self.sift(query, self.sources[at] as usize, largest, &mut carry);
        }
        if let Some([first, second]) = children {
            let (front, back) = answers.split_at_mut(self.tree.nodes[first].size());
            self.descend(first, own, carry, front);
            self.descend(second, own, carry, back);
        } else {
            let level = self.level;
            dispatch!(level, simd => self.answer_leaf(simd, query, own, carry, answers));
        }
        self.sources.truncate(own);
    }

    /// Settles `source`, or lists its unsettled parts as leaves or nodes of at most `largest` points.
    fn sift(&mut self, query: usize, source: usize, largest: usize, carry: &mut P::Carry) {
        let (bounds, node) = (&self.tree.nodes[query].bounds, &self.tree.nodes[source]);
        if bounds.nearest2(&node.bounds) > self.radius2 || self.pass.skips(query, source, *carry) {
            return;
        }
        let within = bounds.farthest2(&node.bounds) <= self.radius2;
        if within && self.pass.absorbs(source, node.size(), carry) {
            return;
        }
        let opens = node.size() > largest && !(within && self.pass.takes_whole(source));
        match self.tree.children(source) {
            Some([first, second]) if opens => {
                self.sift(query, first, largest, carry);
                self.sift(query, second, largest, carry);
            }
            _ => self.sources.push(source as u32),
        }
    }

    #[inline(always)]
    fn answer_leaf<S: Simd>(
        &mut self,
        simd: S,
        query: usize,
        own: usize,
        carry: P::Carry,
        answers: &mut [P::Answer],
    ) {
        let (node, points) = (self.tree.nodes[query], &self.tree.points[..]);
        let Self { radius2, candidates, whole, .. } = self;
        let radius2 = *radius2;
        candidates.clear();
        whole.clear();
        for &source in &self.sources[own..] {
            if self.pass.takes_whole(source as usize) {
                whole.push(source);
                continue;
            }
            let slots = self.tree.nodes[source as usize].slots();
            let near = points[slots.clone()].iter().map(|at| node.bounds.distance2(at) <= radius2);
            let chosen = mask(near) & self.pass.wants(query, slots.clone());
            candidates.extend(bits(chosen).map(|bit| (slots.start + bit) as u32));
        }
        let leaf = Leaf { simd, points, slots: node.slots(), candidates, whole, radius2 };
        self.pass.answer(leaf, carry, answers, &mut self.extra);
    }
}

//! One run of cohomology, which stops if the link algorithm would be faster.

use std::cell::LazyCell;

use persist_topo_kernels::UnionFind;
use persist_topo_kernels::memory::has_room;
use rayon::prelude::*;

use super::key::Key;
use super::metric::{Metric, Search, Survey};
use super::neighbours::Neighbours;
use super::reduction::{Fate, Reduction};
use crate::edge::Edge;
use crate::filtration::{Filtration, list_rows};
use crate::job::{Job, LISTING};
use crate::pairs::{Found, Intervals};
use crate::{Error, link};

/// A step may leave a triangle or a neighbour, in a vector that then grows.
const BYTES_PER_STEP: usize = 3 * size_of::<Key>();
/// A step takes about as long as the link algorithm does for one edge. Steps are allowed in
/// proportion to the edges: all holes together get one for this many, beside those for each point.
const EDGES_PER_STEP: usize = 2;
const STEPS_PER_POINT: usize = 200;
/// A hole is judged when it has had one step for this many edges, or at least the second number.
const TRIAL: [usize; 2] = [32, 1 << 10];
/// It is followed on if it has reached this share of the length at which lasting holes die.
const NEARLY_DEAD: f64 = 0.42;
const MAX_STEPS_PER_HOLE: usize = 1 << 24;
/// A sample of one in this many points, up to the second number, shows when lasting holes die.
const SAMPLE: [usize; 2] = [8, 2000];

pub(crate) enum Outcome {
    Done(Found),
    /// The link algorithm is needed. No hole is born beyond this length, and probably none dies.
    Cap(f64),
}

impl Outcome {
    /// Runs `other` unless this is done: up to the cap, and again in full if a hole outlives that.
    pub(crate) fn or_else(
        self,
        job: &mut Job,
        other: impl Fn(&Job) -> Result<Found, Error>,
    ) -> Result<Found, Error> {
        let whole = job.cap;
        job.cap = match self {
            Self::Done(found) => return Ok(found),
            Self::Cap(cap) => cap.min(whole),
        };
        let found = other(job)?;
        if std::mem::replace(&mut job.cap, whole) == whole || found.0.last_death().is_finite() {
            return Ok(found);
        }
        drop(found);
        other(job)
    }

    pub(super) fn with_rows(self, rows: impl Iterator<Item = u32>) -> Self {
        let Self::Done((intervals, _)) = self else { return self };
        Self::Done((intervals, Some(rows.collect())))
    }
}

/// There are about `edges` pairs with a weight of at most `limit`.
pub(super) fn attempt(
    space: &impl Search,
    limit: f64,
    edges: usize,
    job: &Job,
) -> Result<Outcome, Error> {
    match run(space, limit, edges, job) {
        Err(error) if error.lacks_memory() => Ok(Outcome::Cap(job.cap)),
        outcome => outcome,
    }
}

fn run(space: &impl Search, limit: f64, edges: usize, job: &Job) -> Result<Outcome, Error> {
    let (points, length) = (space.points(), |key: Key| space.length(key.weight()));
    let edge = |key: Key| Edge { length: length(key), ends: key.ends().map(|end| end as u32) };
    let sample = LazyCell::new(|| last_death_in_sample(space, job));
    let give_up = |reached: f64| Ok(Outcome::Cap(reached.max(sample.clone()?)));
    // The first lists, and as much again for their spare room, the births and the bars.
    let fixed = 2 * points * space.first_count() * size_of::<Key>();
    job.check_memory(fixed, fixed)?;
    let Survey { lists, mut candidates } = space.survey(limit, job)?;
    candidates.par_sort_unstable();

    let all_steps = STEPS_PER_POINT * points + edges / EDGES_PER_STEP;
    let room = (job.memory_limit - fixed) / BYTES_PER_STEP;
    let mut hole_steps = all_steps.min(MAX_STEPS_PER_HOLE).min(room);
    while !has_room(hole_steps * BYTES_PER_STEP) {
        hole_steps /= 2;
    }
    let trial_steps = (edges / TRIAL[0]).max(TRIAL[1]).min(hole_steps);
    let (mut neighbours, mut sets) = (Neighbours::new(space, lists), UnionFind::new(points));
    let (mut joins, mut births, mut reached) = (Vec::new(), Vec::new(), 0.0);
    for &candidate in &candidates {
        if neighbours.listed > STEPS_PER_POINT * points + trial_steps {
            return give_up(length(candidates[candidates.len() - 1]));
        }
        if neighbours.has_empty_lune(candidate) {
            let found @ Edge { ends: [a, b], .. } = edge(candidate);
            if sets.union(a, b).is_some() {
                joins.push(found)
            } else {
                births.push(candidate)
            }
            reached = found.length;
        }
    }
    drop(candidates);

    let mut intervals = Intervals::of_forest(points, joins);
    let (mut reduction, mut checked_up_to) = (Reduction::new(neighbours, limit), 0);
    for &birth in births.iter().rev() {
        job.report(LISTING, 1, 1)?;
        if reduction.bytes() > checked_up_to {
            // A vector that grows holds its old and new storage at once.
            job.check_memory(fixed + reduction.bytes(), 2 * reduction.bytes())?;
            checked_up_to = reduction.bytes() * 9 / 8;
        }
        reduction.start(birth);
        let before = reduction.steps();
        let mut fate = reduction.follow(all_steps.min(before + trial_steps));
        if let Fate::Unknown(alive) = fate
            && length(alive) >= NEARLY_DEAD * sample.clone()?
        {
            fate = reduction.follow(all_steps.min(before + hole_steps));
        }
        let death = match fate {
            Fate::Dies(death) => edge(death),
            Fate::Survives => Edge::NEVER,
            Fate::Unknown(_) => {
                drop(reduction);
                return give_up(reached);
            }
        };
        intervals.push(1, edge(birth), death, 0);
        reached = reached.max(death.length);
    }
    // Cocycles do not give cycles.
    Ok(if job.cycles { Outcome::Cap(reached) } else { Outcome::Done((intervals, None)) })
}

/// A hole that a sample has too dies no later with all the points.
fn last_death_in_sample(space: &impl Metric, job: &Job) -> Result<f64, Error> {
    let step = SAMPLE[0].max(space.points() / SAMPLE[1]);
    let job = Job { points: space.points() / step, cycles: false, ..job.part() };
    let edges = list_rows(&job, |a, row| {
        for (b, length) in (a + 1..).zip(row) {
            *length = space.length(space.weight(a * step, b * step));
        }
        Ok(())
    })?;
    Ok(link::run(Filtration::new(job.points, edges), None, &job)?.last_death())
}

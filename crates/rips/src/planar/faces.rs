//! The faces of the relative neighbourhood graph, and the edge that fills each.

use persist_topo_kernels::delaunay::{GHOST, Mesh, next, previous};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::plane::{MIN_DEATH_RATIO, Plane, square};
use super::{large_face, small_face};
use crate::Error;
use crate::edge::Edge;
use crate::job::{Job, SWEEPING, planar_bytes};

/// The number of the unbounded face.
pub(super) const OUTSIDE: u32 = 0;
const NO_FACE: u32 = u32::MAX;
/// The most corners for which the cubic recurrence is the faster.
const MAX_SMALL_FACE: usize = 96;
const TRIANGLES_PER_TASK: usize = 1 << 17;

pub(super) struct Faces {
    pub of_triangle: Vec<u32>,
    /// The edge that fills each face, or `NEVER` if that is beyond the cap. Some numbers are unused.
    pub deaths: Vec<Edge>,
}

/// The boundary of a face.
#[derive(Default)]
struct Polygon {
    /// The points around it, in order. Dangling edges are walked on both sides.
    walk: Vec<u32>,
    /// The square of the longest Delaunay edge in or around it.
    longest: f64,
}

#[derive(Default)]
struct Scratch {
    corners: Vec<[f64; 2]>,
    table: Vec<f64>,
}

pub(super) struct Tracer<'a> {
    pub plane: &'a Plane<'a>,
    pub mesh: &'a Mesh,
    /// For each half-edge, whether it is on an edge of the graph.
    pub is_wall: &'a [bool],
    /// The deaths up to this length need not be found.
    pub irrelevant: f64,
}

/// What one task found: its faces' deaths, and a triangle of each face that it left unfinished.
type Found = (Vec<Edge>, Vec<(usize, u32)>);

impl Tracer<'_> {
    /// Each task numbers and fills the small faces within its own triangles. The few others follow.
    pub(super) fn faces(&self) -> Result<Faces, Error> {
        let mut of_triangle = tabulate(self.mesh.twin.len() / 3, |_| NO_FACE);
        self.mark_outside(&mut of_triangle);
        let tasks = of_triangle.par_chunks_mut(TRIANGLES_PER_TASK).with_max_len(1).enumerate();
        let trace = |(task, faces)| self.small_faces(task * TRIANGLES_PER_TASK, faces);
        let found: Vec<Found> = tasks.map(trace).collect::<Result<_, _>>()?;

        let mut deaths =
            Vec::with_capacity(1 + found.iter().map(|task| task.0.len()).sum::<usize>());
        deaths.push(Edge::NEVER);
        let (mut offsets, mut unfinished) = (Vec::new(), Vec::new());
        for (own, left) in found {
            let offset = deaths.len() as u32 - 1;
            unfinished.extend(left.iter().map(|&(triangle, face)| (triangle, face + offset)));
            offsets.push(offset);
            deaths.extend(own);
        }
        // Rayon's `skip` would wake a thread even for a small cloud.
        let tasks = of_triangle.par_chunks_mut(TRIANGLES_PER_TASK).zip(offsets);
        tasks.filter(|&(_, offset)| offset > 0).for_each(|(faces, offset)| {
            faces.iter_mut().for_each(|face| *face += if *face == OUTSIDE { 0 } else { offset });
        });

        let (mut polygons, mut pending) = (Vec::new(), Vec::new());
        for (triangle, face) in unfinished {
            // The first of a face's fragments gives its number to the others.
            if of_triangle[triangle] == face {
                let mut polygon = Polygon::default();
                self.trace(triangle, face, (0, &mut of_triangle), &mut polygon, &mut pending);
                polygons.push((face, polygon));
            }
        }
        // Each part is checked with the mesh, which is held only once.
        let (job, mesh_bytes) = (self.plane.job, planar_bytes(self.plane.job.points));
        let need = |(_, polygon): &(u32, Polygon)| large_face::bytes(polygon.walk.len());
        let needs: Vec<usize> = polygons.iter().map(need).collect();
        let filled = job.map_parts(&needs, |at, part| {
            let memory_limit = job.memory_limit.min(part.memory_limit.saturating_add(mesh_bytes));
            let part = Job { memory_limit, ..part.part() };
            self.death(&polygons[at].1, &mut Scratch::default(), &part)
        })?;
        polygons.iter().zip(filled).for_each(|((face, _), death)| deaths[*face as usize] = death);
        Ok(Faces { of_triangle, deaths })
    }

    fn mark_outside(&self, faces: &mut [u32]) {
        let ghost = self.mesh.origin.iter().position(|&origin| origin == GHOST);
        let mut pending = Vec::from_iter(ghost.map(|half| half / 3));
        while let Some(triangle) = pending.pop() {
            if std::mem::replace(&mut faces[triangle], OUTSIDE) == NO_FACE {
                let open = (3 * triangle..3 * triangle + 3).filter(|&half| !self.is_wall[half]);
                pending.extend(open.map(|half| self.mesh.twin[half] as usize / 3));
            }
        }
    }

    /// Numbers, from 1, the faces of the triangles from `first` on.
    fn small_faces(&self, first: usize, faces: &mut [u32]) -> Result<Found, Error> {
        self.plane.job.report(SWEEPING, first, self.mesh.twin.len() / 3)?;
        let (mut deaths, mut unfinished, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        let (mut polygon, mut scratch) = (Polygon::default(), Scratch::default());
        for triangle in first..first + faces.len() {
            if faces[triangle - first] != NO_FACE {
                continue;
            }
            let face = deaths.len() as u32 + 1;
            let is_whole = self.trace(triangle, face, (first, faces), &mut polygon, &mut pending);
            deaths.push(if is_whole && polygon.walk.len() <= MAX_SMALL_FACE {
                self.death(&polygon, &mut scratch, self.plane.job)?
            } else {
                unfinished.push((triangle, face));
                Edge::NEVER
            });
        }
        Ok((deaths, unfinished))
    }

    /// Numbers a triangle's face, among the triangles from `first` on, and gives whether that was
    /// all of it. The graph is connected, so a face's triangles form a tree, whose leaves are walls.
    fn trace(
        &self,
        triangle: usize,
        face: u32,
        (first, faces): (usize, &mut [u32]),
        polygon: &mut Polygon,
        pending: &mut Vec<u32>,
    ) -> bool {
        let (mut is_whole, mut longest, points) = (true, 0.0, &self.plane.points);
        faces[triangle - first] = face;
        polygon.walk.clear();
        pending.extend([2, 1, 0].map(|side| 3 * triangle as u32 + side));
        while let Some(half) = pending.pop() {
            let (a, b) = (self.mesh.origin[half as usize], self.mesh.origin[next(half) as usize]);
            let side = square(points[a as usize], points[b as usize]);
            longest = if side > longest { side } else { longest };
            let beyond = self.mesh.twin[half as usize];
            if self.is_wall[half as usize] {
                polygon.walk.push(a);
            } else if let Some(number) = faces.get_mut((beyond as usize / 3).wrapping_sub(first)) {
                *number = face;
                pending.extend([previous(beyond), next(beyond)]);
            } else {
                is_whole = false;
            }
        }
        polygon.longest = longest;
        is_whole
    }

    fn death(
        &self,
        Polygon { walk, longest }: &Polygon,
        scratch: &mut Scratch,
        job: &Job,
    ) -> Result<Edge, Error> {
        let (Plane { cloud, points, .. }, Scratch { corners, table }) = (self.plane, scratch);
        if cloud.length(MIN_DEATH_RATIO * longest) > job.cap {
            return Ok(Edge::NEVER);
        }
        if cloud.length(*longest) <= self.irrelevant {
            return Ok(Edge::START);
        }
        corners.clear();
        corners.extend(walk.iter().map(|&point| points[point as usize]));
        let [a, b] = match corners.len() {
            ..=MAX_SMALL_FACE => small_face::longest_chord(corners, table),
            _ => large_face::longest_chord(corners, *longest, job)?,
        };
        let edge = self.plane.edge([walk[a], walk[b]]);
        Ok(if edge.length <= job.cap { edge } else { Edge::NEVER })
    }
}

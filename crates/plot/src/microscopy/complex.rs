//! The Rips complex at one scale.

use ndarray::{Array2, ArrayView2, AsArray, Axis, Ix2};
use persist_topo_core::{Bar, points_to_f64};
use persist_topo_rips::Rips;

use super::field::dot_size;
use super::scene::{PLANES, bounds_of, project};
use crate::draw::{
    Axes, Colour, INK, Mark, Palette, Panel, Path, Pen, Point, RED, Raster, Span, dots,
};
use crate::text::{count, counted, number};
use crate::{Error, Figure, Input, LengthUnit};

/// Triangles grow with the cube of the points, and more than this many make only a solid patch.
const MAX_POINTS: usize = 400;
const MAX_VECTOR_EDGES: usize = 2500;
const TRIANGLE: Colour = Colour([205, 227, 243]);
const EDGE: Colour = Colour([110, 160, 200]);
const CYCLE: Pen = Pen::new(RED, 2.4);

/// The Rips complex of 2D or 3D points, with a cycle around the longest-lived hole that is open at
/// `scale`. Without a scale, it is drawn just after the longest-lived hole of all has opened.
///
/// Of more than 400 points, 400 that are evenly spread are used, and the caption says so.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::plot::{LengthUnit, rips_complex};
///
/// let rectangle = array![[0.0, 0.0], [40.0, 0.0], [40.0, 30.0], [0.0, 30.0]];
/// let figure = rips_complex(&rectangle, Some(45.0), LengthUnit::Nanometres)?;
/// assert!(figure.caption().contains("open from 40 to 50 nm"));
/// # Ok::<(), persist_topo::plot::Error>(())
/// ```
///
/// # Errors
/// If a coordinate is not finite, or a parameter is out of range.
pub fn rips_complex<'a>(
    points: impl AsArray<'a, f64, Ix2>,
    scale: Option<f64>,
    unit: LengthUnit,
) -> Result<Figure, Error> {
    let points = points.into();
    let dims = points.ncols();
    Input::check("the number of coordinates", dims as f64, matches!(dims, 2 | 3), "2 or 3")?;
    scale.map_or(Ok(()), check_scale)?;
    let complex = Complex::new(points_to_f64(points)?.view(), scale)?;
    Ok(Figure::new("rips-complex", "Rips complex", complex.caption(unit))
        .row([complex.panel(unit)]))
}

pub(super) fn check_scale(scale: f64) -> Result<(), Input> {
    Input::check("the scale", scale, scale >= 0.0 && scale.is_finite(), "finite and at least 0")
}

pub(super) struct Complex {
    points: Array2<f64>,
    given: usize,
    scale: f64,
    hole: Option<(Bar, Vec<[usize; 2]>)>,
}

fn distance(points: ArrayView2<f64>, a: usize, b: usize) -> f64 {
    (0..points.ncols()).fold(0.0, |sum: f64, axis| sum.hypot(points[[a, axis]] - points[[b, axis]]))
}

/// At most [`MAX_POINTS`] rows, each the farthest from those before it.
fn thin(points: ArrayView2<f64>) -> Vec<usize> {
    if points.nrows() <= MAX_POINTS {
        return (0..points.nrows()).collect();
    }
    let pool = (0..points.nrows()).step_by(points.nrows() / (8 * MAX_POINTS) + 1);
    let mut pool: Vec<(usize, f64)> = pool.map(|row| (row, f64::INFINITY)).collect();
    let next = |_| {
        let at = (0..pool.len()).max_by(|&a, &b| pool[a].1.total_cmp(&pool[b].1)).unwrap_or(0);
        let (chosen, _) = pool.swap_remove(at);
        pool.iter_mut().for_each(|(row, gap)| *gap = gap.min(distance(points, chosen, *row)));
        chosen
    };
    (0..MAX_POINTS).map(next).collect()
}

impl Complex {
    pub(super) fn new(all: ArrayView2<f64>, scale: Option<f64>) -> Result<Self, Error> {
        let points = all.select(Axis(0), &thin(all));
        let pairs = Rips::new(1).cycles(true).pairs(points.view())?;
        let is_open =
            |bar: &Bar| scale.is_none_or(|s| bar.birth <= s && bar.death().is_none_or(|d| s < d));
        let holes = pairs.in_dim(1).filter(|pair| is_open(&pair.bar));
        let longest = holes.max_by(|a, b| a.bar.persistence().total_cmp(&b.bar.persistence()));
        let joined = || Span::of(pairs.in_dim(0).filter_map(|pair| pair.bar.death())).high;
        let opened = longest.map(|pair| pair.bar.birth + 0.1 * pair.bar.persistence());
        let scale = scale.or(opened).unwrap_or_else(joined);
        let hole = longest.map(|pair| (pair.bar, pair.cycle.clone().unwrap_or_default()));
        Ok(Self { points, given: all.nrows(), scale, hole })
    }

    /// Scales before, at the start, in the middle and at the end of the longest-lived hole's life.
    pub(super) fn stages(&self) -> Vec<f64> {
        match self.hole.as_ref().and_then(|(bar, _)| Some((bar.birth, bar.death()?))) {
            Some((birth, death)) => {
                vec![0.6 * birth, self.scale, birth.midpoint(death), 1.02 * death]
            }
            None => [0.3, 0.6, 1.0, 2.0].map(|share| share * self.scale).into(),
        }
    }

    pub(super) fn caption(&self, unit: LengthUnit) -> String {
        let mut caption = format!(
            "The complex joins points up to {} apart and fills their triangles",
            unit.length(self.scale)
        );
        if self.given > MAX_POINTS {
            put!(
                caption,
                "; it is that of {MAX_POINTS} evenly spread points of the {}",
                count(self.given)
            );
        }
        match &self.hole {
            Some((bar, _)) => {
                let death = bar.death().unwrap_or(f64::INFINITY);
                let birth = if death < 1000.0 { number(bar.birth) } else { unit.length(bar.birth) };
                put!(
                    caption,
                    ". The cycle goes around its longest-lived hole, open from {birth} to {}.",
                    unit.length(death)
                );
            }
            None => caption += ". It has no hole.",
        }
        caption
    }

    /// The projection in which the cycle is most open.
    fn plane(&self) -> [usize; 2] {
        let Some((_, cycle)) = self.hole.as_ref().filter(|_| self.points.ncols() == 3) else {
            return PLANES[0];
        };
        let depth = |axis: usize| {
            Span::of(cycle.iter().flatten().map(|&at| self.points[[at, axis]])).half()
        };
        PLANES[(0..3).min_by(|&a, &b| depth(2 - a).total_cmp(&depth(2 - b))).unwrap_or(0)]
    }

    pub(super) fn panel(&self, unit: LengthUnit) -> Panel {
        let (n, plane) = (self.points.nrows(), self.plane());
        // The margin keeps an edge that is exactly at the scale, however its length was rounded.
        let reach = self.scale * (1.0 + 1e-12);
        let lengths = Array2::from_shape_fn((n, n), |(a, b)| distance(self.points.view(), a, b));
        let edges: Vec<[usize; 2]> = lengths
            .indexed_iter()
            .filter(|&((a, b), &l)| a < b && l <= reach)
            .map(|(e, _)| e.into())
            .collect();
        let heading = format!("Rips complex at {}", unit.length(self.scale));
        let head = [&heading[..], &counted(edges.len(), "edge")];
        let (view, mut panel) =
            project(&bounds_of(self.points.view()), plane, Axes::WIDTH, unit, head);
        let at: Vec<Point> =
            self.points.outer_iter().map(|p| view.axes.place(plane.map(|axis| p[axis]))).collect();

        // Crowded edges hide the triangles' borders, so those need not be fine.
        let (area, crowded) = (view.axes.area, edges.len() > MAX_VECTOR_EDGES);
        let mut triangles = Raster::with_grain(area, if crowded { 1.0 } else { 0.5 });
        for &[a, b] in &edges {
            outer_apexes([a, b], &lengths, &at)
                .for_each(|c| triangles.fill([at[a], at[b], at[c]], 1));
        }
        triangles.draw(&mut panel, &Palette::categories(TRIANGLE, &[]));
        if crowded {
            let mut lines = Raster::new(area);
            edges.iter().for_each(|&[a, b]| lines.line(at[a], at[b], 1));
            lines.draw(&mut panel, &Palette::categories(EDGE, &[]));
        } else {
            panel.stroke(&segments(&edges, &at), Pen::new(EDGE, 0.5));
        }
        let mut key =
            vec![(Mark::Line(Pen::new(EDGE, 1.0)), "edge"), (Mark::Block(TRIANGLE), "triangle")];
        if let Some((_, cycle)) = &self.hole {
            panel.stroke(&segments(cycle, &at), CYCLE);
            key.push((Mark::Line(CYCLE), "cycle"));
        }
        let size = (n, dot_size(4 * n, area));
        dots(
            &mut panel,
            area,
            &Palette::categories(INK, &[]),
            size,
            at.iter().map(|&at| (at, Palette::REST)),
        );
        panel.key(Axes::LEFT, &key);
        panel
    }
}

fn segments(edges: &[[usize; 2]], at: &[Point]) -> Path {
    let mut path = Path::default();
    for edge in edges {
        path.line(edge.map(|end| at[end]));
    }
    path
}

/// The third corners of the triangles whose longest side is this edge, less those whose triangle
/// lies inside another of them in the picture. What is left covers the same area.
fn outer_apexes(
    [a, b]: [usize; 2],
    lengths: &Array2<f64>,
    at: &[Point],
) -> impl Iterator<Item = usize> {
    let along = [at[b][0] - at[a][0], at[b][1] - at[a][1]];
    let squared = along[0] * along[0] + along[1] * along[1];
    let (longest, mut apexes) = (lengths[[a, b]], Vec::new());
    for (apex, (&to_a, &to_b)) in lengths.row(a).iter().zip(lengths.row(b)).enumerate() {
        if to_a <= longest && to_b <= longest {
            let [x, y] = [at[apex][0] - at[a][0], at[apex][1] - at[a][1]];
            let (ahead, aside) = (x * along[0] + y * along[1], y * along[0] - x * along[1]);
            if aside != 0.0 {
                // The cotangents of the angles at the edge's ends: a triangle holds those with larger ones.
                apexes.push((
                    aside > 0.0,
                    ahead / aside.abs(),
                    (squared - ahead) / aside.abs(),
                    apex,
                ));
            }
        }
    }
    apexes.sort_unstable_by(|p, q| p.1.total_cmp(&q.1));
    let mut min = [f64::INFINITY; 2];
    apexes.into_iter().filter_map(move |(side, _, at_b, apex)| {
        let min = &mut min[usize::from(side)];
        (at_b < std::mem::replace(min, min.min(at_b))).then_some(apex)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draw::Rect;

    #[test]
    fn the_outer_triangles_cover_what_all_the_triangles_cover() {
        let n = 60;
        let points = Array2::from_shape_fn((n, 3), |(i, axis)| {
            50.0 + 49.0 * ((i * i * 7 + axis * i * 13 + axis) as f64).sin()
        });
        let lengths = Array2::from_shape_fn((n, n), |(a, b)| distance(points.view(), a, b));
        let at: Vec<Point> = points.outer_iter().map(|p| [p[0], p[1]]).collect();
        let joined = |a: usize, b: usize| lengths[[a, b]] <= 45.0;
        let [mut outer, mut all] =
            [(); 2].map(|()| Raster::<u8>::new(Rect::new(0.0, 0.0, 100.0, 100.0)));
        for (a, b) in ndarray::indices((n, n)).into_iter().filter(|&(a, b)| a < b && joined(a, b)) {
            outer_apexes([a, b], &lengths, &at).for_each(|c| outer.fill([at[a], at[b], at[c]], 1));
            (0..a)
                .filter(|&c| joined(a, c) && joined(b, c))
                .for_each(|c| all.fill([at[a], at[b], at[c]], 1));
        }
        assert!(all.pixels.contains(&0) && all.pixels.contains(&1));
        assert!(outer.pixels == all.pixels);
    }
}

//! The definitions, with every pair of points compared.

use ndarray::Array2;
use persist_topo_tomato::Labels;

/// Each point's neighbours, itself left out.
pub(crate) type Lists = Vec<Vec<usize>>;

pub(crate) fn distance2(points: &Array2<f64>, a: usize, b: usize) -> f64 {
    (0..points.ncols()).map(|k| points[[a, k]] - points[[b, k]]).map(|d| d * d).sum()
}

pub(crate) fn within(points: &Array2<f64>, radius: f64) -> Lists {
    let all = 0..points.nrows();
    let near = |a, b| a != b && distance2(points, a, b) <= radius * radius;
    all.clone().map(|a| all.clone().filter(|&b| near(a, b)).collect()).collect()
}

pub(crate) fn nearest(points: &Array2<f64>, k: usize) -> Lists {
    let of = |a| {
        let others = (0..points.nrows()).filter(|&b| b != a);
        let mut others: Vec<_> = others.map(|b| (distance2(points, a, b), b)).collect();
        let by_distance = |x: &(f64, usize), y: &(f64, usize)| x.partial_cmp(y).unwrap();
        if k < others.len() {
            others.select_nth_unstable_by(k, by_distance);
        }
        others.into_iter().take(k).map(|(_, b)| b).collect()
    };
    (0..points.nrows()).map(of).collect()
}

pub(crate) fn symmetric(lists: &Lists) -> Lists {
    let mut both = lists.clone();
    for (a, list) in lists.iter().enumerate() {
        list.iter().for_each(|&b| both[b].push(a));
    }
    both
}

/// The labels at a threshold, and each mode's birth and its death at that threshold.
pub(crate) fn tomato(
    points: &Array2<f64>,
    neighbours: &Lists,
    density: &[f64],
    threshold: f64,
) -> (Labels, Vec<(f64, Option<f64>)>) {
    let mut order: Vec<usize> = (0..density.len()).collect();
    order.sort_by(|&a, &b| {
        let key = |p: usize| (-density[p], points.row(p).to_vec());
        key(a).partial_cmp(&key(b)).unwrap()
    });
    let mut rank = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &p)| rank[p] = place);
    let mut peak_of = vec![usize::MAX; order.len()];
    let mut modes: Vec<(usize, Option<f64>)> = Vec::new();
    for &p in &order {
        let mut earlier = neighbours[p].clone();
        earlier.retain(|&q| rank[q] < rank[p]);
        earlier.sort_by_key(|&q| rank[q]);
        peak_of[p] = earlier.first().map_or(p, |&q| peak_of[q]);
        if earlier.is_empty() {
            modes.push((p, None));
        }
        earlier.sort_by(|&a, &b| distance2(points, p, a).total_cmp(&distance2(points, p, b)));
        for q in earlier {
            let mut peaks = [peak_of[p], peak_of[q]];
            peaks.sort_by_key(|&peak| rank[peak]);
            let [higher, lower] = peaks;
            if higher != lower && density[lower] - density[p] < threshold {
                peak_of.iter_mut().filter(|peak| **peak == lower).for_each(|peak| *peak = higher);
                modes.iter_mut().find(|mode| mode.0 == lower).unwrap().1 = Some(density[p]);
            }
        }
    }
    let labels = peak_of.iter().map(|&peak| (density[peak] >= threshold).then_some(peak)).collect();
    (labels, modes.into_iter().map(|(peak, death)| (density[peak], death)).collect())
}

/// The components on the kept points, and the same with each other point given to its nearest.
pub(crate) fn components(points: &Array2<f64>, neighbours: &Lists, kept: &[bool]) -> [Labels; 2] {
    let mut component = vec![None; kept.len()];
    for start in 0..kept.len() {
        let mut stack = vec![start];
        while let Some(p) = stack.pop() {
            if kept[p] && component[p].is_none() {
                component[p] = Some(start);
                stack.extend(&neighbours[p]);
            }
        }
    }
    let with_border = |p: usize| {
        let others = neighbours[p].iter().filter(|&&q| kept[q]);
        let keyed = others.map(|&q| (distance2(points, p, q), q));
        component[p].or_else(|| component[keyed.min_by(|a, b| a.partial_cmp(b).unwrap())?.1])
    };
    [component.iter().copied().collect(), (0..kept.len()).map(with_border).collect()]
}

/// The pairs on a circle through three points that holds no other; for points in general position.
pub(crate) fn delaunay(points: &Array2<f64>) -> Lists {
    let len = points.nrows();
    let mut lists = vec![Vec::new(); len];
    for a in 0..len {
        let offset = |p: usize| [0, 1].map(|k| points[[p, k]] - points[[a, k]]);
        for (b, c) in (a + 1..len).flat_map(|b| (b + 1..len).map(move |c| (b, c))) {
            let ([bx, by], [cx, cy]) = (offset(b), offset(c));
            let (b2, c2, d) = (bx * bx + by * by, cx * cx + cy * cy, 2.0 * (bx * cy - by * cx));
            let [ux, uy] = [(cy * b2 - by * c2) / d, (bx * c2 - cx * b2) / d];
            let inside = |[x, y]: [f64; 2]| x * x + y * y < 2.0 * (x * ux + y * uy);
            if !(0..len).any(|p| p != a && p != b && p != c && inside(offset(p))) {
                lists[a].extend([b, c]);
                lists[b].push(c);
            }
        }
    }
    symmetric(&lists)
}

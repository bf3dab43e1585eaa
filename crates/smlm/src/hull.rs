//! The sizes of convex hulls, by Quickhull (Barber, Dobkin and Huhdanpaa 1996).

mod solid;

pub(crate) use solid::Solid;

use crate::cloud::Point;

/// The area of the points' hull in the xy plane. It reorders the points.
///
/// Only the area is wanted, and a point that rounding puts on the wrong side of a line is within
/// rounding of it, so plain arithmetic is enough here.
pub(crate) fn planar_area(points: &mut [Point]) -> f64 {
    let (mut left, mut right) = (points[0], points[0]);
    for &point in points.iter() {
        left = if point[0] < left[0] { point } else { left };
        right = if point[0] > right[0] { point } else { right };
    }
    0.5 * twice_area_beyond([(left, right), (right, left)], points)
}

/// Twice the hull's area to the left of each of two directed lines between hull points.
fn twice_area_beyond(lines: [(Point, Point); 2], mut points: &mut [Point]) -> f64 {
    let mut total = 0.0;
    for (a, b) in lines {
        let (mut beyond, mut apex, mut twice_triangle) = (0, a, 0.0);
        for i in 0..points.len() {
            let p = points[i];
            let height = (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]);
            if height > twice_triangle {
                (apex, twice_triangle) = (p, height);
            }
            points.swap(i, beyond);
            beyond += usize::from(height > 0.0);
        }
        let outside = points.split_off_mut(..beyond).expect("counted within the slice");
        total += twice_triangle;
        // The apex is at a height of exactly 0 over both new lines, so the recursion ends.
        if outside.len() > 1 {
            total += twice_area_beyond([(a, apex), (apex, b)], outside);
        }
    }
    total
}

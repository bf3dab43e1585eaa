//! Outlines as polygons.

/// A polygon's vertices, in order.
pub(super) type Polygon = Vec<[f64; 2]>;

/// With this many, a polygon is within 0.12% of its circle's radius.
const ELLIPSE_VERTICES: u32 = 64;

pub(super) fn rectangle([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Polygon {
    vec![[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
}

/// The ellipse in the rectangle with these opposite corners.
pub(super) fn ellipse([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Polygon {
    let vertex = |step: u32| {
        let (sin, cos) =
            (std::f64::consts::TAU * f64::from(step) / f64::from(ELLIPSE_VERTICES)).sin_cos();
        [x0.midpoint(x1) + cos * (x1 - x0) / 2.0, y0.midpoint(y1) + sin * (y1 - y0) / 2.0]
    };
    (0..ELLIPSE_VERTICES).map(vertex).collect()
}

/// Ends a polygon wherever the outline returns to its first vertex, which is not repeated.
pub(super) fn rings(mut outline: &[[f64; 2]]) -> Vec<Polygon> {
    let mut rings = Vec::new();
    while let Some(first) = outline.first() {
        let opening = outline.iter().take_while(|&vertex| vertex == first).count();
        let end =
            (opening..outline.len()).find(|&at| outline[at] == *first).unwrap_or(outline.len());
        rings.push(outline[..end].to_vec());
        let closing = outline[end..].iter().take_while(|&vertex| vertex == first).count();
        outline = &outline[end + closing..];
    }
    rings
}

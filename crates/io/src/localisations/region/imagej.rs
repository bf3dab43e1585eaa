//! ImageJ's `.roi` files: a big-endian header of 64 bytes, then the vertices, in pixels.

use super::shapes::{Polygon, ellipse, rectangle};
use crate::error::TRUNCATED;

// The offsets of the header's fields.
const VERSION: usize = 4;
const KIND: usize = 6;
const TOP_LEFT_BOTTOM_RIGHT: usize = 8;
const VERTEX_COUNT: usize = 16;
/// The sub-pixel bounds of a rectangle or oval, or a vertex count too large for its own field.
const EXTRA: usize = 18;
const COMPOSITE_SIZE: usize = 36;
const OPTIONS: usize = 50;
const CORNER_ARC: usize = 54;
const VERTICES: usize = 64;

const POLYGON: u8 = 0;
const RECTANGLE: u8 = 1;
const OVAL: u8 = 2;
const FREEHAND: u8 = 7;
const TRACED: u8 = 8;
const IS_SPLINE: u16 = 1;
const IS_SUB_PIXEL: u16 = 128;

/// The outline in a file, or why it has none.
pub(super) fn outline(bytes: &[u8]) -> Result<Polygon, &'static str> {
    if bytes.len() < VERTICES {
        return Err(TRUNCATED);
    }
    let unsigned = |at: usize| u16::from_be_bytes([bytes[at], bytes[at + 1]]);
    let word = |at: usize| u32::from_be_bytes(std::array::from_fn(|byte| bytes[at + byte]));
    let float = |at: usize| f64::from(f32::from_bits(word(at)));
    // ImageJ lets a coordinate run from -5000 to 60535.
    let short = |at: usize| f64::from(unsigned(at).wrapping_add(5000)) - 5000.0;
    let is_sub_pixel =
        |since: u16| unsigned(OPTIONS) & IS_SUB_PIXEL != 0 && unsigned(VERSION) >= since;
    if word(COMPOSITE_SIZE) > 0 {
        return Err(
            "the selection is composite; split it in ImageJ's ROI Manager, and save the parts",
        );
    }
    if unsigned(OPTIONS) & IS_SPLINE != 0 || (bytes[KIND] == RECTANGLE && unsigned(CORNER_ARC) > 0)
    {
        return Err(
            "the selection has curves; use Edit > Selection > Interpolate in ImageJ, and save it again",
        );
    }
    let [top, left, bottom, right] = [0, 2, 4, 6].map(|at| short(TOP_LEFT_BOTTOM_RIGHT + at));
    match bytes[KIND] {
        kind @ (RECTANGLE | OVAL) => {
            let shape = if kind == OVAL { ellipse } else { rectangle };
            let [x, y, width, height] = [0, 4, 8, 12].map(|at| float(EXTRA + at));
            Ok(if is_sub_pixel(223) {
                shape([x, y], [x + width, y + height])
            } else {
                shape([left, top], [right, bottom])
            })
        }
        POLYGON | FREEHAND | TRACED => {
            let count = match unsigned(VERTEX_COUNT) {
                0 => word(EXTRA) as usize,
                count => usize::from(count),
            };
            // All x and then all y, as offsets from the bounds; then perhaps both again, as floats.
            let has_floats = is_sub_pixel(222);
            if (bytes.len() - VERTICES) / if has_floats { 12 } else { 4 } < count {
                return Err(TRUNCATED);
            }
            let vertex = |at: usize| match has_floats {
                true => [count + at, 2 * count + at].map(|place| float(VERTICES + 4 * place)),
                false => {
                    [left + short(VERTICES + 2 * at), top + short(VERTICES + 2 * (count + at))]
                }
            };
            Ok((0..count).map(vertex).collect())
        }
        _ => Err("the selection is a line or points, and encloses no area"),
    }
}

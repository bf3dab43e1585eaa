//! Loads around a cell of the grid, with one bounds check for all of them.
//!
//! Checking each load costs about a seventh of the row search's time. So a [`Window`] is checked
//! when it is made, and an [`Offset`] when it is tabulated. Only a [`Layout`] makes either, and a
//! lattice has one layout.

use super::tiles::SIDE;
use crate::site::Site;

/// How steps between sites map to steps between cells.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    stride: usize,
    /// The cells on each side of a window's centre.
    half_window: usize,
}

/// A position in any [`Window`] of the layout that made it. The default is the first position.
#[derive(Clone, Copy, Default)]
pub(super) struct Offset(u32);

/// The cells around one.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, T>(&'a [T]);

impl Layout {
    /// Rows of `stride` cells, and windows that span `rows` of them on each side of the centre.
    pub(super) fn new(stride: usize, rows: usize) -> Self {
        Self { stride, half_window: rows * stride }
    }

    #[inline(always)]
    pub(super) fn stride(self) -> usize {
        self.stride
    }

    pub(super) fn half_window(self) -> usize {
        self.half_window
    }

    /// The number of cells that a step moves by.
    pub(super) fn displacement(self, step: Site) -> i64 {
        i64::from(step.q) + i64::from(step.r) * self.stride as i64
    }

    /// The position of a step from the centre. Panics if it leaves the window.
    pub(super) fn offset(self, step: Site) -> Offset {
        let cells = self.displacement(step);
        assert!(cells.unsigned_abs() <= self.half_window as u64, "the step leaves the window");
        Offset((self.half_window as i64 + cells) as u32)
    }

    /// The window around a cell. Panics if it leaves `cells`.
    #[inline(always)]
    pub(super) fn window<T>(self, cells: &[T], centre: usize) -> Window<'_, T> {
        Window(&cells[centre - self.half_window..][..2 * self.half_window + SIDE])
    }
}

impl<'a, T> Window<'a, T> {
    /// The cell at an offset, and those that follow it in a tile's row.
    #[inline(always)]
    pub(super) fn at(&self, Offset(offset): Offset) -> &'a [T; SIDE] {
        debug_assert!(offset as usize + SIDE <= self.0.len());
        // SAFETY: `Layout::window` makes the slice `2 * half_window + SIDE` cells long, and
        // `Layout::offset` makes no offset above `2 * half_window`.
        unsafe { &*self.0.as_ptr().add(offset as usize).cast() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extreme_offsets_stay_in_the_window() {
        let (layout, cells) = (Layout::new(10, 2), Vec::from_iter(0..44));
        let at = |r| layout.window(&cells, 20).at(layout.offset(Site { r, q: 0 }));
        assert_eq!((at(-2), at(2)), (&[0, 1, 2, 3], &[40, 41, 42, 43]));
    }

    #[test]
    #[should_panic(expected = "leaves the window")]
    fn no_offset_is_made_past_the_window() {
        Layout::new(10, 2).offset(Site { r: 2, q: 1 });
    }
}

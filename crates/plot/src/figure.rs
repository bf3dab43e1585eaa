use std::collections::HashSet;

use rayon::prelude::*;

use crate::Error;
use crate::draw::{Panel, Px, SVG_STYLE};
use crate::text::Escaped;

/// A drawing with its title and caption.
///
/// It is rows of panels, which [`to_svg`](Self::to_svg) lays out as one picture and a
/// [`Report`](crate::Report) wraps to the width of the screen.
///
/// ```
/// use persist_topo::topo_core::{Bar, Barcode, Direction};
/// use persist_topo::plot::{LengthUnit, persistence_diagram};
///
/// let barcode = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 20.0, 70.0)]);
/// let figure = persistence_diagram(&barcode, Some(15.0), LengthUnit::Nanometres);
/// assert_eq!(figure.stem(), "persistence-diagram");
/// assert!(figure.to_svg().contains("Birth (nm)"));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    stem: String,
    title: String,
    caption: String,
    pub(crate) rows: Vec<Vec<Panel>>,
}

impl Figure {
    /// `stem` must be safe as a file's name.
    pub(crate) fn new(
        stem: impl Into<String>,
        title: impl Into<String>,
        caption: impl Into<String>,
    ) -> Self {
        Self { stem: stem.into(), title: title.into(), caption: caption.into(), rows: Vec::new() }
    }

    /// Adds panels in rows of `columns`.
    pub(crate) fn grid(mut self, columns: usize, panels: impl IntoIterator<Item = Panel>) -> Self {
        let mut panels = panels.into_iter().peekable();
        while panels.peek().is_some() {
            self.rows.push(panels.by_ref().take(columns).collect());
        }
        self
    }

    pub(crate) fn row(self, panels: impl IntoIterator<Item = Panel>) -> Self {
        self.grid(usize::MAX, panels)
    }

    /// Shows this message if there is no panel.
    pub(crate) fn or_say(self, message: &str) -> Self {
        if self.rows.is_empty() { self.row([Panel::message(message)]) } else { self }
    }

    /// A file name without its extension: lower-case letters, digits and hyphens, and at most a
    /// feature's [label](persist_topo_svg::SpatialResult::file_label) of the user's text. The figures of one call all have different stems.
    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// A few words on what is drawn, as plain text.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// How to read the figure, as plain text.
    pub fn caption(&self) -> &str {
        &self.caption
    }

    pub(crate) fn width(&self) -> f64 {
        self.rows.iter().map(|row| row.iter().map(|panel| panel.width).sum()).fold(0.0, f64::max)
    }

    /// A complete SVG document that refers to no other file. The title and caption are its
    /// metadata and are not drawn, as journals set those themselves.
    pub fn to_svg(&self) -> String {
        let height = |row: &Vec<Panel>| row.iter().map(|panel| panel.height).fold(0.0, f64::max);
        let (w, h) = (Px(self.width()), Px(self.rows.iter().map(height).sum()));
        let mut svg = String::new();
        put!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" "#);
        put!(svg, r#"xmlns:xlink="http://www.w3.org/1999/xlink" "#);
        put!(svg, r#"width="{w}" height="{h}" viewBox="0 0 {w} {h}" {SVG_STYLE}>"#);
        put!(
            svg,
            "\n<title>{}</title><desc>{}</desc>\n",
            Escaped(&self.title),
            Escaped(&self.caption)
        );
        put!(svg, r##"<rect width="{w}" height="{h}" fill="#fff"/>"##);
        let mut top = 0.0;
        for row in &self.rows {
            let mut left = 0.0;
            for panel in row {
                put!(
                    svg,
                    "\n<g transform=\"translate({} {})\">{}</g>",
                    Px(left),
                    Px(top),
                    panel.body
                );
                left += panel.width;
            }
            top += height(row);
        }
        svg + "\n</svg>\n"
    }
}

/// Some figures, not yet drawn.
pub(crate) type Job<'a> = Box<dyn Fn() -> Result<Vec<Figure>, Error> + Sync + 'a>;

/// Draws in parallel. The figures, and the error if there is one, are in the jobs' order.
pub(crate) fn draw_all(jobs: &[Job]) -> Result<Vec<Figure>, Error> {
    Ok(try_each(jobs, |job| job())?.into_iter().flatten().collect())
}

pub(crate) fn try_each<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U, Error> + Sync + Send,
) -> Result<Vec<U>, Error> {
    items.par_iter().with_max_len(1).map(work).collect::<Vec<_>>().into_iter().collect()
}

/// The indices without repeats, in order of first appearance.
pub(crate) fn distinct(indices: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    indices.into_iter().filter(|&index| seen.insert(index)).collect()
}

//! Distances given as one triangle of their matrix, with or without the diagonal.

use std::path::Path;

use persist_topo_core::{Error as CoreError, RipsInput};
use persist_topo_kernels::consecutive;

use super::matrix::MAX_MATRIX_POINTS;
use crate::columns::Rule;
use crate::error::{At, Error, Result, shown};
use crate::text::{Block, Blocks, Decimal, is_missing};

/// Fewer rows than this show no shape.
const MIN_ROWS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Lower,
    Upper,
}

impl Side {
    /// The triangle whose first rows have these lengths, if any has.
    fn of(lengths: &[usize]) -> Option<Self> {
        let steps = || consecutive(lengths);
        match lengths {
            _ if lengths.len() < MIN_ROWS => None,
            [1, ..] if steps().all(|[a, b]| b == a + 1) => Some(Self::Lower),
            _ => steps().all(|[a, b]| a == b + 1).then_some(Self::Upper),
        }
    }

    /// The triangle that a file's first rows form, if they are numbers and form one.
    pub(super) fn seen_in(blocks: &mut Blocks) -> Result<Option<Self>> {
        const ROWS_SEEN: usize = 8;
        let head = blocks.head(ROWS_SEEN)?;
        let decimal = decimal_mark(&head);
        let mut lengths = Vec::new();
        for (_, line) in lines(&head).take(2 * ROWS_SEEN) {
            let filled = cells(line, decimal).filter(|cell| !is_missing(cell));
            if filled.clone().any(|cell| decimal.parse(cell).is_none()) {
                return Ok(None);
            }
            lengths.extend(Some(filled.count()).filter(|&length| length > 0));
        }
        Ok(Self::of(&lengths))
    }

    /// Where the diagonal's entry of row `i` is, in a triangle of `rows` rows that includes it.
    fn diagonal(self, i: usize, rows: usize) -> usize {
        match self {
            Self::Lower => i * (i + 3) / 2,
            Self::Upper => i * (2 * rows + 1 - i) / 2,
        }
    }
}

/// A file's numbers in order, and how many each line has.
#[derive(Default)]
struct Rows {
    values: Vec<f64>,
    lengths: Vec<usize>,
}

impl Rows {
    fn read(mut blocks: Blocks, skips_missing: bool) -> Result<Self> {
        let path = blocks.path().to_owned();
        let decimal = decimal_mark(&blocks.head(4)?);
        let parts = blocks.parse(|block| Self::parse(block, decimal, skips_missing, &path))?;
        let values = parts.iter().map(|part| &part.values[..]).collect::<Vec<_>>().concat();
        Ok(Self { values, lengths: parts.into_iter().flat_map(|part| part.lengths).collect() })
    }

    fn parse(block: &Block, decimal: Decimal, skips_missing: bool, path: &Path) -> Result<Self> {
        let mut rows = Self::default();
        for (offset, line) in lines(block) {
            let before = rows.values.len();
            for (column, cell) in cells(line, decimal).enumerate() {
                let problem = match decimal.parse(cell) {
                    Some(value) if Rule::Distance.allows(value) => {
                        rows.values.push(value);
                        continue;
                    }
                    Some(value) if value.is_nan() && skips_missing => continue,
                    Some(value) => Rule::Distance.violation(value),
                    None => format!("{} is not a number", shown(&String::from_utf8_lossy(cell))),
                };
                return Err(block.error(path, offset, column + 1, problem));
            }
            rows.lengths.extend(Some(rows.values.len() - before).filter(|&length| length > 0));
        }
        Ok(rows)
    }

    /// Whether these are the rows of a whole triangle on this side.
    fn form(&self, side: Side) -> bool {
        Side::of(&self.lengths) == Some(side) && self.lengths.contains(&1)
    }

    fn form_square(&self) -> bool {
        let rows = self.lengths.len();
        rows >= MIN_ROWS
            && self.lengths.iter().all(|&length| length == rows)
            && self.values.iter().step_by(rows + 1).all(|&entry| entry == 0.0)
    }
}

fn decimal_mark(head: &Block) -> Decimal {
    if head.bytes.contains(&b';') { Decimal::Either } else { Decimal::Point }
}

/// Each line that is no comment, with its offset.
fn lines(block: &Block) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = block.bytes.split_inclusive(|&byte| byte == b'\n' || byte == b'\r');
    let placed = lines.scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
    placed.filter(|(_, line)| !line.starts_with(b"#"))
}

fn cells(line: &[u8], decimal: Decimal) -> impl Iterator<Item = &[u8]> + Clone {
    let separator = if decimal == Decimal::Point { b',' } else { b';' };
    let cells = line.split(move |&byte| byte == separator || byte.is_ascii_whitespace());
    cells.filter(|cell| !cell.is_empty())
}

fn ask(path: &Path, problem: &str, format: &str) -> Error {
    Error::choose(path, problem, "format", vec![format.to_owned()])
}

/// A triangle with no diagonal. As in Ripser, the order of the numbers decides and not their lines,
/// but lines that show another shape are an error.
pub(super) fn read_stated(blocks: Blocks, side: Side) -> Result<RipsInput> {
    let path = blocks.path().to_owned();
    let rows = Rows::read(blocks, false)?;
    let values = &rows.values;
    // With its diagonal, a triangle has just as many entries as one for a further point. Those
    // zeros alone cannot be distances: they would chain all points together at distance 0.
    let count = (2 * values.len()).isqrt();
    let has_diagonal = |side: Side| {
        count >= MIN_ROWS
            && count * (count + 1) / 2 == values.len()
            && (0..count).all(|i| values[side.diagonal(i, count)] == 0.0)
            && values.iter().filter(|&&entry| entry == 0.0).count() == count
    };
    match side {
        _ if rows.form_square() => Err(ask(&path, "this is a square matrix", "distance")),
        _ if [Side::Lower, Side::Upper]
            .into_iter()
            .any(|side| rows.form(side) && has_diagonal(side)) =>
        {
            Err(ask(&path, "every row has a 0 where the diagonal would be", "distance"))
        }
        Side::Lower if rows.form(Side::Upper) => {
            Err(ask(&path, "the rows shrink, as those of an upper triangle do", "upper-distance"))
        }
        Side::Upper if rows.form(Side::Lower) => {
            Err(ask(&path, "the rows grow, as those of a lower triangle do", "lower-distance"))
        }
        _ if has_diagonal(side) => Err(Error::invalid(
            &path,
            "there is a 0 wherever the diagonal would be; leave the diagonal out",
        )),
        _ => condense(rows.values, side, &path),
    }
}

/// A matrix of which only the rows of one triangle are written, with or without the diagonal.
pub(super) fn read_rows(blocks: Blocks, side: Side) -> Result<RipsInput> {
    let path = blocks.path().to_owned();
    let mut rows = Rows::read(blocks, true)?;
    if !rows.form(side) {
        return Err(Error::invalid(
            &path,
            "the first rows form a triangle, but the later ones do not",
        ));
    }
    let count = rows.lengths.len();
    if (0..count).all(|i| rows.values[side.diagonal(i, count)] == 0.0) {
        let (mut at, mut row) = (0, 0);
        rows.values.retain(|_| {
            let is_diagonal = row < count && at == side.diagonal(row, count);
            (at, row) = (at + 1, row + usize::from(is_diagonal));
            !is_diagonal
        });
    }
    condense(rows.values, side, &path)
}

fn condense(values: Vec<f64>, side: Side, path: &Path) -> Result<RipsInput> {
    let points = (2 * values.len()).isqrt() + 1;
    if points * (points - 1) / 2 != values.len() {
        let problem = format!(
            "{} distances are not a triangle without its diagonal, which has n (n - 1) / 2",
            values.len()
        );
        return Err(Error::invalid(path, problem));
    }
    CoreError::check_limit("points in a distance matrix", points, MAX_MATRIX_POINTS).at(path)?;
    if side == Side::Upper {
        return Ok(RipsInput::Condensed { points, distances: values });
    }
    let pairs = (0..points).flat_map(|i| (i + 1..points).map(move |j| j * (j - 1) / 2 + i));
    Ok(RipsInput::Condensed { points, distances: pairs.map(|at| values[at]).collect() })
}

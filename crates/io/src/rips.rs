//! Point clouds, and the distance formats of Ripser.

use std::path::Path;
use std::str::FromStr;

use persist_topo_core::{Error as CoreError, Progress, RipsInput};

use crate::columns::{ColumnSource, Numbers, Rule, Wanted, to_points};
use crate::error::{At, Error, Result, shown};
use crate::names::{self, is_unnamed, key};
use crate::source::{Source, check_encoding};
use crate::text::{Block, Blocks, Decimal, TextTable};
use crate::{Loaded, Reading};

const MAX_MATRIX_POINTS: usize = 50_000;
const MAX_SPARSE_POINTS: usize = 100_000_000;

/// How a file describes a finite metric space. It parses from the names that Ripser uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RipsFormat {
    /// `points`: one row of coordinates for each point.
    Points,
    /// `distance`: a full symmetric matrix.
    Distance,
    /// `lower-distance`: the entries below the diagonal, row by row.
    LowerDistance,
    /// `upper-distance`: the entries above the diagonal, row by row.
    UpperDistance,
    /// `sparse`: rows of `i j distance`, with points counted from 0.
    Sparse,
}

impl FromStr for RipsFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match key(text).trim_end_matches("matrix") {
            "points" | "pointcloud" => Ok(Self::Points),
            "distance" => Ok(Self::Distance),
            "lowerdistance" => Ok(Self::LowerDistance),
            "upperdistance" => Ok(Self::UpperDistance),
            "sparse" | "sparsedistance" => Ok(Self::Sparse),
            _ => Err(Error::Setting {
                setting: "format",
                value: text.to_owned(),
                allowed: "points, distance, lower-distance, upper-distance or sparse",
            }),
        }
    }
}

/// Reads a point cloud of any dimension, or distances.
///
/// Without a stated format, the extension decides if it names one (`.lower_distance_matrix`);
/// otherwise the file holds points, and one that looks like a distance matrix is an error.
///
/// ```
/// use persist_topo_core::RipsInput;
/// use persist_topo_io::{RipsFormat, RipsReader};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("triangle.txt");
/// std::fs::write(&path, "3\n4,5\n")?;
/// let space = RipsReader::new().format(RipsFormat::LowerDistance).read(&path)?.data;
/// assert_eq!(space, RipsInput::Condensed { points: 3, distances: vec![3.0, 4.0, 5.0] });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RipsReader {
    format: Option<RipsFormat>,
    columns: Vec<String>,
    encoding: Option<String>,
    progress: Progress,
}

impl RipsReader {
    /// A reader that makes every choice from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// States the format.
    pub fn format(mut self, format: RipsFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// Reads only these columns. By default all are read but text and index columns.
    pub fn columns(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.columns = names.into_iter().map(Into::into).collect();
        self
    }

    /// States the text encoding, such as `windows-1252`. By default it is UTF-8, or UTF-16 by BOM.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Reports how much of the file has been read, and lets the caller cancel.
    pub fn progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }

    /// Checks the settings, as [`read`](Self::read) does.
    ///
    /// # Errors
    /// If the encoding is unknown.
    pub fn check(self) -> Result<Self> {
        check_encoding(self.encoding.as_deref()).map(|()| self)
    }

    /// Reads a file.
    ///
    /// # Errors
    /// If the file is unreadable, has a bad cell, or does not fit the format; or if it is ambiguous
    /// until the format or the columns are stated ([`Error::Choose`]).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Loaded<RipsInput>> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stated = self.format.or_else(|| name.split('.').skip(1).find_map(|e| e.parse().ok()));
        let source = Source::tracked(path, self.encoding.as_deref(), &self.progress)?;
        let mut reading = Reading::default();
        reading.add_file(path);
        let (format, data) = match stated.unwrap_or(RipsFormat::Points) {
            RipsFormat::Points => {
                let axes = self.read_columns(source, |_| Rule::Finite, &mut reading)?;
                if stated.is_none() && axes.len() > 2 && check_symmetric(&axes).is_ok() {
                    let options = vec!["distance".to_owned(), "points".to_owned()];
                    let problem = "this looks like a distance matrix";
                    return Err(Error::choose(path, problem, "format", options));
                }
                reading.choose("dims", axes.len());
                ("point cloud", RipsInput::Points(to_points(&axes, path)?))
            }
            RipsFormat::Distance => {
                let columns = self.read_columns(source, |_| Rule::Distance, &mut reading)?;
                ("distance matrix", full(&columns, path)?)
            }
            RipsFormat::LowerDistance => ("lower distance matrix", triangle(source, true)?),
            RipsFormat::UpperDistance => ("upper distance matrix", triangle(source, false)?),
            RipsFormat::Sparse => {
                let rule = |column| if column < 2 { Rule::Index } else { Rule::Distance };
                ("sparse distances", sparse(&self.read_columns(source, rule, &mut reading)?, path)?)
            }
        };
        reading.format = format;
        Ok(Loaded { data, reading })
    }

    fn read_columns(
        &self,
        source: Source,
        rule: impl Fn(usize) -> Rule,
        reading: &mut Reading,
    ) -> Result<Vec<Vec<f64>>> {
        let is_header =
            |names: &[String]| ["x", "y"].iter().all(|k| names.iter().any(|n| key(n) == *k));
        let mut table = TextTable::open(source, &is_header)?;
        table.describe(reading);
        let (names, path) = (table.names(), table.path());
        // R's `read.csv` calls an index column `X`.
        let has_x = names.iter().any(|name| name == "x");
        // A blank name marks an index only on the left; further on, it is a column like the others.
        let first_named = names.iter().position(|name| !name.is_empty()).unwrap_or(names.len());
        let is_index = |c: usize| match names[c].as_str() {
            "" => c < first_named,
            name => {
                is_unnamed(name) || (has_x && name == "X") || ["id", "index"].contains(&&*key(name))
            }
        };
        let used: Vec<_> = if self.columns.is_empty() {
            let is_axis = |c: usize| ["x", "y", "z"].contains(&&*key(&names[c]));
            // Without a header, a column of misspelt numbers must not pass for labels.
            let is_numeric = |cell: &str| {
                cell.trim_start_matches(['(', '-']).starts_with(|c: char| c.is_ascii_digit())
            };
            let is_label = |c: usize| {
                table.is_text(c) && (table.has_header() || !table.sample(c).any(is_numeric))
            };
            let is_used = |&c: &usize| !is_index(c) && (is_axis(c) || !is_label(c));
            let used: Vec<_> = (0..names.len()).filter(is_used).collect();
            // The first word, so that a unit may follow it.
            let axis = |&c: &usize| {
                key(names[c].trim().split([' ', '[', '(', '_']).next().unwrap_or_default())
            };
            let axes: Vec<_> = used.iter().map(axis).collect();
            if ["x", "y"].iter().all(|&wanted| axes.iter().any(|axis| axis == wanted))
                && axes.iter().any(|axis| !["x", "y", "z", "w"].contains(&axis.as_str()))
                && rule(0) != Rule::Distance
            {
                let options = used.iter().map(|&c| names[c].clone()).collect();
                let problem = "only some of the columns look like coordinates".to_owned();
                return Err(Error::Choose {
                    path: path.to_owned(),
                    problem,
                    setting: "set of columns",
                    options,
                });
            }
            used
        } else {
            self.columns.iter().map(|name| names::find(names, name, path)).collect::<Result<_>>()?
        };
        if used.is_empty() {
            return Err(Error::invalid(path, "no column holds numbers"));
        }
        if rule(0) == Rule::Distance {
            CoreError::check_limit("points in a distance matrix", used.len(), MAX_MATRIX_POINTS)
                .at(path)?;
        }
        if has_numbered_header(&table) {
            let problem = "the first row could be a point or the column numbers that pandas \
                           writes; remove it, or write it with decimals";
            return Err(Error::invalid(path, problem));
        }
        let mut unused: Vec<_> = names.iter().cloned().map(Some).collect();
        used.iter().for_each(|&column| unused[column] = None);
        reading.leave_out_named("columns not used", unused.into_iter().flatten().collect());
        // Separators that end each row are padding, or a last coordinate that is always missing.
        let padding = (names.len()..).take_while(|&c| table.sample(c).next().is_some()).count();
        reading.leave_out("empty columns at the end of the rows", padding, Vec::new());
        let numbers = used.iter().enumerate().map(|(at, &column)| (column, rule(at))).collect();
        let columns = table.read(&Wanted { numbers, ..Wanted::default() })?;
        columns.numbers.into_iter().map(Numbers::valid).collect()
    }
}

/// Whether the first row is `0,1,2` and every cell below it has decimals.
fn has_numbered_header(table: &TextTable) -> bool {
    let is_numbered = |column: usize| {
        let mut cells = table.sample(column);
        cells.next() == Some(&column.to_string())
            && cells.clone().count() > 3
            && cells.all(|cell| cell.contains(['.', 'e']))
    };
    !table.has_header() && table.names().len() > 1 && (0..table.names().len()).all(is_numbered)
}

/// Checks that the columns are a square, symmetric matrix with zeros on its diagonal.
fn check_symmetric(columns: &[Vec<f64>]) -> Result<(), String> {
    let (rows, points) = (columns[0].len(), columns.len());
    if rows != points {
        return Err(format!("a distance matrix is square, but this is {rows} by {points}"));
    }
    // Distances computed from dot products differ from their mirror images in the last digits.
    let largest = columns.iter().flatten().filter(|d| d.is_finite()).fold(0.0, |a, &d| d.max(a));
    let differ = |a: f64, b: f64| a != b && (a - b).abs() > 1e-6 * largest;
    for (i, column) in columns.iter().enumerate() {
        if differ(column[i], 0.0) {
            return Err(format!("row {} has {} on the diagonal, not 0", i + 1, column[i]));
        }
        if let Some(j) = (i + 1..points).find(|&j| differ(column[j], columns[j][i])) {
            let (below, above, i, j) = (column[j], columns[j][i], i + 1, j + 1);
            return Err(format!(
                "the matrix is not symmetric: row {j}, column {i} is {below}, but row {i}, column \
                 {j} is {above}"
            ));
        }
    }
    Ok(())
}

fn full(columns: &[Vec<f64>], path: &Path) -> Result<RipsInput> {
    let points = columns.len();
    // A matrix filled on one side only is still clear.
    let is_blank = |entry: &dyn Fn(usize, usize) -> f64| {
        columns[0].len() == points && (0..points).all(|i| (i..points).all(|j| entry(i, j) == 0.0))
    };
    let only_above = is_blank(&|i, j| columns[i][j]);
    if !only_above && !is_blank(&|i, j| columns[j][i]) {
        check_symmetric(columns).map_err(|problem| Error::invalid(path, problem))?;
    }
    let entry = |i: usize, j: usize| if only_above { columns[j][i] } else { columns[i][j] };
    let distances = (0..points).flat_map(|i| (i + 1..points).map(move |j| entry(i, j))).collect();
    Ok(RipsInput::Condensed { points, distances })
}

/// As in Ripser, only the order of the numbers matters, not how they are split into lines.
fn triangle(source: Source, is_lower: bool) -> Result<RipsInput> {
    let path = source.path.clone();
    let mut blocks = Blocks::new(source);
    let decimal =
        if blocks.head(4)?.bytes.contains(&b';') { Decimal::Either } else { Decimal::Point };
    let values = blocks.parse(|block| distances_in(block, decimal, &path))?.concat();
    let points = (2 * values.len()).isqrt() + 1;
    if points * (points - 1) / 2 != values.len() {
        let problem = format!(
            "{} distances are not a triangle without its diagonal, which has n (n - 1) / 2",
            values.len()
        );
        return Err(Error::invalid(&path, problem));
    }
    CoreError::check_limit("points in a distance matrix", points, MAX_MATRIX_POINTS).at(&path)?;
    // With its diagonal, a triangle has just as many entries as one for a further point. Those
    // zeros alone cannot be distances: they would chain all points together at distance 0.
    let diagonal = |i: usize| if is_lower { i * (i + 3) / 2 } else { i * (2 * points - i - 1) / 2 };
    let positive = values.iter().filter(|&&distance| distance > 0.0).count();
    if points > 3
        && positive == values.len() - (points - 1)
        && (0..points - 1).all(|i| values[diagonal(i)] == 0.0)
    {
        let problem = "every row has a 0 where the diagonal would be; leave the diagonal out";
        return Err(Error::invalid(&path, problem));
    }
    if !is_lower {
        return Ok(RipsInput::Condensed { points, distances: values });
    }
    let pairs = (0..points).flat_map(|i| (i + 1..points).map(move |j| j * (j - 1) / 2 + i));
    Ok(RipsInput::Condensed { points, distances: pairs.map(|at| values[at]).collect() })
}

fn distances_in(block: &Block, decimal: Decimal, path: &Path) -> Result<Vec<f64>> {
    let separator = if decimal == Decimal::Point { b',' } else { b';' };
    let mut values = Vec::new();
    let mut offset = 0;
    for line in block.bytes.split_inclusive(|&byte| byte == b'\n' || byte == b'\r') {
        let cells = line.split(|&byte| byte == separator || byte.is_ascii_whitespace());
        let cells = cells.filter(|cell| !cell.is_empty() && !line.starts_with(b"#"));
        for (column, cell) in cells.enumerate() {
            let problem = match decimal.parse(cell) {
                Some(value) if Rule::Distance.allows(value) => {
                    values.push(value);
                    continue;
                }
                Some(value) => Rule::Distance.violation(value),
                None => format!("{} is not a number", shown(&String::from_utf8_lossy(cell))),
            };
            return Err(block.error(path, offset, column + 1, problem));
        }
        offset += line.len();
    }
    Ok(values)
}

/// A pair may be listed in both directions. A point paired with itself only says that it exists.
fn sparse(columns: &[Vec<f64>], path: &Path) -> Result<RipsInput> {
    let [from, to, lengths] = columns else {
        let problem = format!("sparse distances have 3 columns, not {}", columns.len());
        return Err(Error::invalid(path, problem));
    };
    let pairs = from.iter().zip(to).map(|(&i, &j)| (i.min(j) as usize, i.max(j) as usize));
    let mut edges: Vec<_> = pairs.zip(lengths).map(|((i, j), &length)| (i, j, length)).collect();
    let points = edges.iter().map(|&(_, j, _)| j + 1).max().unwrap_or(0);
    CoreError::check_limit("points", points, MAX_SPARSE_POINTS).at(path)?;
    if let Some((i, _, length)) = edges.iter().find(|&&(i, j, length)| i == j && length != 0.0) {
        return Err(Error::invalid(path, format!("point {i} is {length} from itself, not 0")));
    }
    edges.retain(|&(i, j, _)| i != j);
    edges.sort_by_key(|&(i, j, _)| (i, j));
    edges.dedup();
    if let Some([(i, j, a), (.., b)]) =
        edges.array_windows().find(|[a, b]| (a.0, a.1) == (b.0, b.1))
    {
        let problem = format!("points {i} and {j} have two distances, {a} and {b}");
        return Err(Error::invalid(path, problem));
    }
    edges.retain(|&(.., length)| length.is_finite());
    Ok(RipsInput::Sparse { points, edges })
}

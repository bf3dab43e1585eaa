//! Point clouds, and the distance formats of Ripser.

mod columns;
mod matrix;
mod triangle;

use std::path::Path;
use std::str::FromStr;

use persist_topo_core::{Progress, RipsInput};
use triangle::Side;

use crate::array::{Array, tile};
use crate::columns::{Numbers, Rule, to_points};
use crate::error::{Error, Result};
use crate::names::key;
use crate::source::{Source, check_encoding};
use crate::text::Blocks;
use crate::{Loaded, Reading};

/// How a file describes a finite metric space. It parses from the names that Ripser uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RipsFormat {
    /// `points`: one row of coordinates for each point.
    Points,
    /// `distance`: a symmetric matrix, or the rows of one of its triangles.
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
/// use persist_topo::topo_core::RipsInput;
/// use persist_topo::io::{RipsFormat, RipsReader};
///
/// let folder = std::env::temp_dir().join("persist-topo-rips");
/// std::fs::create_dir_all(&folder)?;
/// let path = folder.join("triangle.txt");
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

    /// Reads only these columns. By default all are read but text and row numbers.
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
        let mut blocks = Blocks::of_text(source)?;
        let (format, data) = match (stated, Side::seen_in(&mut blocks)?) {
            (None, Some(_)) => {
                return Err(ask(
                    path,
                    "the rows form a triangle of a distance matrix",
                    &["distance"],
                ));
            }
            (Some(RipsFormat::Distance), Some(side)) => {
                ("distance matrix", triangle::read_rows(blocks, side)?)
            }
            (Some(RipsFormat::LowerDistance), _) => {
                ("lower distance matrix", triangle::read_stated(blocks, Side::Lower)?)
            }
            (Some(RipsFormat::UpperDistance), _) => {
                ("upper distance matrix", triangle::read_stated(blocks, Side::Upper)?)
            }
            _ => {
                let columns = columns::read(blocks, &self.columns, rule(stated), &mut reading)?;
                from_columns(stated, &columns, path, &mut reading)?
            }
        };
        reading.format = format;
        Ok(Loaded { data, reading })
    }

    /// As [`read`](Self::read) would read a file of this two-dimensional array, all of whose columns
    /// are used. Messages call it by `name`.
    ///
    /// # Errors
    /// As `read`.
    ///
    /// ```
    /// use persist_topo::io::{RipsFormat, RipsReader};
    /// use persist_topo::ndarray::array;
    /// use persist_topo::topo_core::RipsInput;
    ///
    /// let square = array![[0.0, 3.0, 4.0], [3.0, 0.0, 5.0], [4.0, 5.0, 0.0]];
    /// assert!(RipsReader::new().read_array("square", &square).is_err());
    /// let space = RipsReader::new().format(RipsFormat::Distance).read_array("square", &square)?.data;
    /// assert_eq!(space, RipsInput::Condensed { points: 3, distances: vec![3.0, 4.0, 5.0] });
    /// # Ok::<(), persist_topo::io::Error>(())
    /// ```
    pub fn read_array(&self, name: &str, array: &dyn Array) -> Result<Loaded<RipsInput>> {
        let (path, shape) = (Path::new(name), array.shape());
        let &[rows @ (1..), width @ (1..)] = &shape[..] else {
            let problem = format!("it must have rows and columns, but its shape is {shape:?}");
            return Err(Error::invalid(path, problem));
        };
        let column = |at: usize| {
            let values =
                tile(array, &[0..rows, at..at + 1]).map_err(|e| Error::invalid(path, e))?;
            Numbers::checked(values, rule(self.format)(at), &(at + 1).to_string(), path).valid()
        };
        let columns = (0..width).map(column).collect::<Result<Vec<_>>>()?;
        let mut reading = Reading::default();
        let (format, data) = from_columns(self.format, &columns, path, &mut reading)?;
        Ok(Loaded { data, reading: Reading { format, ..reading } })
    }
}

fn ask(path: &Path, problem: &str, formats: &[&str]) -> Error {
    Error::choose(path, problem, "format", formats.iter().map(|&name| name.to_owned()).collect())
}

/// What each column of a table in this format must hold.
fn rule(format: Option<RipsFormat>) -> fn(usize) -> Rule {
    match format {
        None | Some(RipsFormat::Points) => |_| Rule::Finite,
        Some(RipsFormat::Sparse) => |column| if column < 2 { Rule::Index } else { Rule::Distance },
        Some(_) => |_| Rule::Distance,
    }
}

fn from_columns(
    stated: Option<RipsFormat>,
    columns: &[Vec<f64>],
    path: &Path,
    reading: &mut Reading,
) -> Result<(&'static str, RipsInput)> {
    Ok(match stated {
        None if columns.len() > 2 && matrix::is_distance_matrix(columns) => {
            return Err(ask(path, "this looks like a distance matrix", &["distance", "points"]));
        }
        None | Some(RipsFormat::Points) => {
            reading.choose("dims", columns.len());
            ("point cloud", RipsInput::Points(to_points(columns, path)?))
        }
        Some(RipsFormat::Sparse) => ("sparse distances", matrix::sparse(columns, path)?),
        Some(_) => ("distance matrix", matrix::full(columns, path)?),
    })
}

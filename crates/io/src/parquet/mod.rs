//! The flat columns of a Parquet file.

mod pages;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use parquet::basic::{ConvertedType, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use persist_topo_core::{Detections, Error as CoreError, Progress, Tracker};

use self::pages::{CheckedFile, CheckedPages};
use crate::columns::{ColumnSource, Columns, Numbers, Texts, Wanted, label};
use crate::error::{At, Error, Result, TRUNCATED, shown};
use crate::memory::check_memory;
use crate::source::Source;

const BATCH_ROWS: usize = 1 << 14;

pub(crate) struct ParquetTable {
    path: PathBuf,
    progress: Progress,
    rows: usize,
    names: Vec<String>,
    /// Each column's place in the schema, and whether it is text.
    leaves: Vec<(usize, bool)>,
}

enum Cell<'a> {
    Missing,
    Integer(i64),
    Float(f64),
    Text(&'a [u8]),
}

/// The library has checks that panic on damaged input, so those are errors too.
fn guarded<T>(
    path: &Path,
    read: impl FnOnce(&dyn FileReader) -> Result<T, ParquetError>,
) -> Result<T> {
    // Clones of one handle share a position, so each column opens the file again.
    let file = CheckedFile(File::open(path).at(path)?);
    let read = std::panic::AssertUnwindSafe(|| read(&SerializedFileReader::new(file)?));
    std::panic::catch_unwind(read)
        .unwrap_or_else(|_| Err(ParquetError::General("the file is damaged".to_owned())))
        .map_err(|error| Error::invalid(path, error))
}

impl ParquetTable {
    pub(crate) fn open(source: &Source) -> Result<Self> {
        let path = source.path.as_path();
        let (mut file, mut end) = (File::open(path).at(path)?, [0; 4]);
        file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut end)).at(path)?;
        if !end.starts_with(b"PAR") {
            return Err(Error::invalid(path, TRUNCATED));
        }
        let table = guarded(path, |file| {
            let metadata = file.metadata().file_metadata();
            let columns = metadata.schema_descr().columns().iter().enumerate();
            let flat =
                columns.filter(|(_, column)| column.max_rep_level() == 0).map(|(at, column)| {
                    // pandas stores an index that has no name under this one.
                    let name = column.path().string().replace("__index_level_0__", "");
                    (name, (at, column.physical_type() == Type::BYTE_ARRAY))
                });
            let (names, leaves) = flat.unzip();
            Ok(Self {
                path: path.to_owned(),
                progress: source.progress.clone(),
                rows: metadata.num_rows() as usize,
                names,
                leaves,
            })
        })?;
        CoreError::check_limit("rows", table.rows, Detections::LIMIT).at(path)?;
        Ok(table)
    }

    /// Hands each cell of a column to `take`, which says whether it was of the right kind.
    fn scan(
        &self,
        column: usize,
        tracker: &Tracker<'_>,
        mut take: impl FnMut(Cell<'_>) -> bool,
    ) -> Result<()> {
        let (leaf, name) = (self.leaves[column].0, shown(&self.names[column]));
        let fail = |problem: &str| ParquetError::General(format!("column {name} {problem}"));
        let mut rows = 0;
        let mut take = |cell: Cell<'_>| {
            rows += 1;
            match take(cell) {
                true if rows <= self.rows => Ok(()),
                true => Err(fail("has more rows than the file states")),
                false => Err(fail(&format!("has the wrong kind of value in row {rows}"))),
            }
        };
        guarded(&self.path, |file| {
            let schema = file.metadata().file_metadata().schema_descr().column(leaf);
            let (level, kind) = (schema.max_def_level(), schema.converted_type());
            if kind == ConvertedType::DECIMAL {
                return Err(fail("holds decimals; store it as floats"));
            }
            let whole = |value: i32| match kind {
                ConvertedType::UINT_32 => i64::from(value.cast_unsigned()),
                _ => i64::from(value),
            };
            for group in 0..file.num_row_groups() {
                let take = &mut take;
                let pages = file.get_row_group(group)?.get_column_page_reader(leaf)?;
                let pages = CheckedPages { pages, rows: self.rows, is_nullable: level > 0 };
                match get_column_reader(schema.clone(), Box::new(pages)) {
                    ColumnReader::BoolColumnReader(r) => {
                        each(r, level, take, |&v| Cell::Integer(v.into()))
                    }
                    ColumnReader::Int32ColumnReader(r) => {
                        each(r, level, take, |&v| Cell::Integer(whole(v)))
                    }
                    ColumnReader::Int64ColumnReader(r) => {
                        each(r, level, take, |&v| Cell::Integer(v))
                    }
                    ColumnReader::FloatColumnReader(r) => {
                        each(r, level, take, |&v| Cell::Float(v.into()))
                    }
                    ColumnReader::DoubleColumnReader(r) => {
                        each(r, level, take, |&v| Cell::Float(v))
                    }
                    ColumnReader::ByteArrayColumnReader(r) => {
                        each(r, level, take, |v| Cell::Text(v.data()))
                    }
                    _ => Err(fail("holds neither numbers nor text")),
                }?;
                let done = file.metadata().row_group(group).num_rows();
                if let Err(cancelled) =
                    tracker.advance(usize::try_from(done).unwrap_or(0).min(self.rows))
                {
                    return Ok(Err(cancelled));
                }
            }
            Ok(Ok(()))
        })??;
        CoreError::check_shape(&format!("rows in column {name}"), self.rows, rows).at(&self.path)
    }

    fn numbers(&self, column: usize, tracker: &Tracker<'_>) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        self.scan(column, tracker, |cell| {
            values.push(match cell {
                Cell::Missing => f64::NAN,
                Cell::Integer(value) => value as f64,
                Cell::Float(value) => value,
                Cell::Text(_) => return false,
            });
            true
        })?;
        Ok(values)
    }

    fn texts(&self, column: usize, tracker: &Tracker<'_>) -> Result<Texts> {
        let mut texts = Texts::default();
        self.scan(column, tracker, |cell| {
            match cell {
                Cell::Missing => texts.push(""),
                Cell::Integer(value) => texts.push(itoa::Buffer::new().format(value)),
                Cell::Float(value) => texts.push(&label(value)),
                Cell::Text(bytes) => {
                    return str::from_utf8(bytes).map(|text| texts.push(text)).is_ok();
                }
            }
            true
        })?;
        Ok(texts)
    }
}

/// A row has a value if its definition level is `present`.
fn each<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    present: i16,
    take: &mut impl FnMut(Cell<'_>) -> Result<(), ParquetError>,
    cell: impl Fn(&T::T) -> Cell<'_>,
) -> Result<(), ParquetError> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    loop {
        levels.clear();
        values.clear();
        let (rows, ..) = reader.read_records(BATCH_ROWS, Some(&mut levels), None, &mut values)?;
        if rows == 0 {
            return Ok(());
        }
        let mut values = values.iter();
        for row in 0..rows {
            let has_value = levels.get(row).is_none_or(|&level| level == present);
            take(has_value.then(|| values.next()).flatten().map_or(Cell::Missing, &cell))?;
        }
    }
}

impl ColumnSource for ParquetTable {
    fn path(&self) -> &Path {
        &self.path
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn is_text(&self, column: usize) -> bool {
        self.leaves[column].1
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns> {
        // The stated rows are not trusted enough to reserve, so a column may grow to twice its size.
        let columns = wanted.len();
        check_memory(&self.path, self.rows.saturating_mul(2 * columns * size_of::<f64>()))?;
        let tracker = self.progress.start(self.rows * columns);
        wanted.read_each(
            |column, rule| {
                Ok(Numbers::checked(
                    self.numbers(column, &tracker)?,
                    rule,
                    &self.names[column],
                    &self.path,
                ))
            },
            |column| self.texts(column, &tracker),
        )
    }
}

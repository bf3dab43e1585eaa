//! A Matrix Market file with the lists of features and barcodes that lie beside it.

use std::path::Path;

use persist_topo_core::{Error as CoreError, SparseMatrix};

use super::assemble::Counts;
use super::folder;
use super::options::SpatialReader;
use crate::Reading;
use crate::columns::Texts;
use crate::entries::{Entries, invalid_value};
use crate::error::{At, Error, Result, shown};
use crate::source::Source;
use crate::text::{Block, Blocks, Cursor, Decimal, Dialect, decode};

const SPACES: Dialect = Dialect { separator: b' ', decimal: Decimal::Point };
const TABS: Dialect = Dialect { separator: b'\t', decimal: Decimal::Point };

/// What the file says of itself. Nothing is allocated from these numbers.
struct Header {
    shape: [usize; 2],
    entries: usize,
    has_values: bool,
    is_symmetric: bool,
}

pub(super) fn read(
    options: &SpatialReader,
    source: Source,
    reading: &mut Reading,
) -> Result<Counts> {
    let path = source.path.clone();
    if reading.format.is_empty() {
        reading.format = "Matrix Market";
    }
    let mut blocks = Blocks::new(source);
    let header = read_header(&mut blocks, &path)?;
    let [features, barcodes] = folder::lists_beside(&path)?;
    let [features, barcodes] =
        [options.open(&features, reading)?, options.open(&barcodes, reading)?];
    let (lists, chunks) = rayon::join(
        || Ok::<_, Error>((read_list(features)?, read_list(barcodes)?)),
        || blocks.parse(|block| read_entries(block, &header, &path)),
    );
    let ([ids, names, types], [wells, ..]) = lists?;
    let by_well = match header.shape {
        shape if shape == [ids.len(), wells.len()] => true,
        shape if shape == [wells.len(), ids.len()] => false,
        [rows, columns] => {
            let (features, wells) = (ids.len(), wells.len());
            let problem = format!(
                "the matrix is {rows} by {columns}, but {features} features and {wells} barcodes \
                 are listed"
            );
            return Err(Error::invalid(&path, problem));
        }
    };
    let mut chunks = chunks?;
    let found = chunks.iter().map(|chunk| chunk.values.len()).sum();
    CoreError::check_shape("entries (is the file truncated?)", header.entries, found).at(&path)?;
    if header.is_symmetric {
        chunks.push(mirrored(&chunks));
    }
    let names =
        names.iter().zip(ids.iter()).map(|(name, id)| if name.is_empty() { id } else { name });
    Ok(Counts {
        ids: Some(ids.to_vec()),
        types: types.iter().any(|name| !name.is_empty()).then(|| types.to_vec()),
        by_well,
        ..Counts::new(&path, wells, names.map(str::to_owned).collect(), chunks)
    })
}

fn read_header(blocks: &mut Blocks, path: &Path) -> Result<Header> {
    let head = blocks.head(100)?;
    let mut cursor = Cursor::new(&head.bytes, SPACES);
    let mut lines =
        std::iter::from_fn(|| cursor.next_row().then(|| String::from_utf8_lossy(cursor.line())));
    let banner = lines.next().unwrap_or_default().to_lowercase();
    let words: Vec<_> = banner.split_whitespace().collect();
    let [
        "%%matrixmarket",
        "matrix",
        "coordinate",
        field @ ("integer" | "unsigned-integer" | "real" | "double" | "pattern"),
        symmetry @ ("general" | "symmetric"),
    ] = words[..]
    else {
        let problem = format!("{} is not a real matrix in coordinate format", shown(&banner));
        return Err(Error::invalid(path, problem));
    };
    let sizes = lines.find(|line| !line.starts_with('%')).unwrap_or_default();
    let numbers: Option<Vec<usize>> = sizes.split_whitespace().map(|n| n.parse().ok()).collect();
    let is_symmetric = symmetry == "symmetric";
    let (rows, columns, entries) = match numbers.as_deref() {
        Some(&[rows, columns, entries]) if !is_symmetric || rows == columns => {
            (rows, columns, entries)
        }
        _ => {
            let problem = format!("{} does not give the rows, columns and entries", shown(&sizes));
            return Err(Error::invalid(path, problem));
        }
    };
    CoreError::check_limit("rows or columns", rows.max(columns), SparseMatrix::LIMIT).at(path)?;
    CoreError::check_limit("entries", entries, Entries::LIMIT).at(path)?;
    blocks.skip(cursor.offset());
    Ok(Header { shape: [rows, columns], entries, has_values: field != "pattern", is_symmetric })
}

/// The column is the outer index, because that is the order in which 10x and R write.
fn read_entries(block: &Block, header: &Header, path: &Path) -> Result<Entries> {
    let mut entries = Entries::default();
    let mut cursor = Cursor::new(&block.bytes, SPACES);
    while cursor.next_row() {
        let start = cursor.offset();
        let error = |column: usize, problem: String| block.error(path, start, column + 1, problem);
        let mut cells = [1.0; 3];
        for (column, cell) in cells[..2 + usize::from(header.has_values)].iter_mut().enumerate() {
            if !cursor.in_row() {
                return Err(error(column, "the entry is truncated".to_owned()));
            }
            *cell = cursor.number().map_err(|problem| error(column, problem))?;
        }
        if cursor.in_row() {
            return Err(error(3, "the entry has too many numbers".to_owned()));
        }
        let index = |axis: usize| {
            let (index, size) = (cells[axis] as u32, header.shape[axis]);
            if f64::from(index) == cells[axis] && (1..=size).contains(&(index as usize)) {
                return Ok(index as usize - 1);
            }
            Err(error(axis, format!("the index {} is not from 1 to {size}", cells[axis])))
        };
        if cells[2] < 0.0 || cells[2] == f64::INFINITY {
            return Err(error(2, invalid_value(cells[2])));
        }
        entries.push(index(0)?, cells[2]);
        entries.end_run(index(1)?);
    }
    entries.shrink_to_fit();
    Ok(entries)
}

/// The other triangle of a symmetric matrix, which SciPy and R write when one happens to be so.
fn mirrored(chunks: &[Entries]) -> Entries {
    let mut mirror = Entries::default();
    for (column, rows, values) in chunks.iter().flat_map(Entries::runs) {
        for (&row, &value) in rows.iter().zip(values).filter(|&(&row, _)| row as usize != column) {
            mirror.push(column, value);
            mirror.end_run(row as usize);
        }
    }
    mirror
}

/// The first three columns of a list with tabs and no header; absent cells are empty.
fn read_list(source: Source) -> Result<[Texts; 3]> {
    let path = source.path.clone();
    let parts = Blocks::new(source).parse(|block| {
        let mut columns = <[Texts; 3]>::default();
        let mut cursor = Cursor::new(&block.bytes, TABS);
        while cursor.next_row() {
            let start = cursor.offset();
            for (column, texts) in columns.iter_mut().enumerate() {
                let cell = cursor.cell();
                texts.push(decode(&cell).map_err(|e| block.error(&path, start, column + 1, e))?);
            }
            cursor.line();
        }
        Ok(columns)
    })?;
    let mut columns = <[Texts; 3]>::default();
    for part in parts {
        columns.iter_mut().zip(&part).for_each(|(all, more)| all.append(more));
    }
    Ok(columns)
}

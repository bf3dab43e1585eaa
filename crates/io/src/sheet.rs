use std::path::{Path, PathBuf};

use crate::columns::{ColumnSource, Wanted};
use crate::error::{Error, Result, shown};
use crate::names::{self, key};
use crate::source::Source;
use crate::text::TextTable;

/// One sample of a sample sheet.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SheetRow {
    /// The path as the sheet writes it, which serves as the sample's name.
    pub name: String,
    /// Where the sample is. A relative path starts from the sheet's folder.
    pub path: PathBuf,
    /// The sample's group.
    pub group: String,
    /// The biological replicate that the sample belongs to, if the sheet has that column.
    pub replicate: Option<String>,
    /// What matches it to samples of other groups, such as a donor, if the sheet has that column.
    pub pair: Option<String>,
    /// The slide, day or run that it shares with other samples, if the sheet has that column.
    pub batch: Option<String>,
}

impl SheetRow {
    /// A sample that is not stored, and so has its name for a path.
    pub fn new(name: impl Into<String>, group: impl Into<String>) -> Self {
        let (name, group) = (name.into(), group.into());
        Self { path: name.clone().into(), name, group, replicate: None, pair: None, batch: None }
    }
}

const OPTIONAL: [&str; 3] = ["replicate", "pair", "batch"];

/// Reads a table with the columns `path`, `group` and optionally `replicate`, `pair` and `batch`.
///
/// `encoding` is a label such as `windows-1252`; without it the text is UTF-8, or UTF-16 by BOM.
///
/// # Errors
/// If the file is unreadable, a cell is empty, a path is listed twice, or two groups differ only in
/// letter case.
///
/// ```
/// let folder = std::env::temp_dir().join("persist-topo-sheet");
/// std::fs::create_dir_all(&folder)?;
/// let sheet = folder.join("sheet.csv");
/// std::fs::write(&sheet, "path,group\nruns/a,control\nruns/b,treated\n")?;
/// let samples = persist_topo::io::read_sample_sheet(&sheet, None)?;
/// assert_eq!(samples[1].path, folder.join("runs/b"));
/// assert_eq!(samples[1].group, "treated");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_sample_sheet(path: impl AsRef<Path>, encoding: Option<&str>) -> Result<Vec<SheetRow>> {
    let path = path.as_ref();
    let is_header =
        |names: &[String]| ["path", "group"].iter().all(|k| names.iter().any(|n| key(n) == *k));
    let mut table = TextTable::open(Source::open(path, encoding)?, &is_header)?;
    let mut wanted = Wanted::default();
    let mut columns = vec!["path", "group"];
    columns.extend(OPTIONAL.iter().filter(|&&name| table.names().iter().any(|n| key(n) == name)));
    for name in &columns {
        wanted.text(names::find(table.names(), name, path)?);
    }
    wanted.filled = wanted.texts[..2].to_vec();
    let texts = table.read(&wanted)?.texts;
    let [replicates, pairs, batches] = OPTIONAL.map(|name| {
        let column = &texts[columns.iter().position(|&other| other == name)?];
        column.iter().any(|cell| !cell.is_empty()).then_some(column)
    });
    let folder = path.parent().unwrap_or(Path::new(""));
    let rows: Vec<_> = (0..texts[0].len())
        .map(|row| SheetRow {
            name: texts[0].get(row).to_owned(),
            path: folder.join(texts[0].get(row)),
            group: texts[1].get(row).to_owned(),
            replicate: replicates.map(|column| column.get(row).to_owned()),
            pair: pairs.map(|column| column.get(row).to_owned()),
            batch: batches.map(|column| column.get(row).to_owned()),
        })
        .collect();
    check_sample_sheet(path, &rows).map(|()| rows)
}

/// Checks rows as [`read_sample_sheet`] does. Messages call the sheet by `name`.
///
/// # Errors
/// If there are none, a cell is empty, a path is listed twice, or two groups differ only in letter case.
pub fn check_sample_sheet(name: impl AsRef<Path>, rows: &[SheetRow]) -> Result<()> {
    check(rows).map_err(|problem| Error::invalid(name.as_ref(), problem))
}

fn check(rows: &[SheetRow]) -> Result<(), String> {
    let mut paths = std::collections::HashSet::new();
    let mut groups = std::collections::HashMap::new();
    for row in rows {
        let name = shown(&row.name);
        if row.group.is_empty() {
            return Err(format!("{name} has no group"));
        }
        for (column, cell) in OPTIONAL.iter().zip([&row.replicate, &row.pair, &row.batch]) {
            if cell.as_deref() == Some("") {
                return Err(format!("{name} has no {column}, though other samples have one"));
            }
        }
        if !paths.insert(row.path.canonicalize().unwrap_or_else(|_| row.path.clone())) {
            return Err(format!("{name} is listed twice"));
        }
        let first = *groups.entry(row.group.to_lowercase()).or_insert(&row.group);
        if *first != row.group {
            let (a, b) = (shown(first), shown(&row.group));
            return Err(format!("the groups {a} and {b} differ only in letter case; rename one"));
        }
    }
    if rows.is_empty() { Err("the sheet lists no samples".to_owned()) } else { Ok(()) }
}

//! Small files that choose among a section's features and wells.

use std::path::Path;

use super::options::SpatialReader;
use crate::error::{Error, Result};
use crate::source::{Source, read_metadata};

impl SpatialReader {
    /// Reads a list of features' names, ids or patterns: the first field of each line.
    ///
    /// # Errors
    /// If the file is unreadable, is not in the reader's encoding, or lists nothing.
    pub fn read_feature_list(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let path = path.as_ref();
        let bytes = read_metadata(Source::open(path, self.encoding.as_deref())?.bytes, path)?;
        let text = String::from_utf8(bytes)
            .map_err(|_| Error::needs(path, "the text is not UTF-8", "encoding"))?;
        let first = |line: &str| {
            let quoted =
                line.trim_start().strip_prefix('"').and_then(|rest| rest.split('"').next());
            quoted
                .or_else(|| line.split([',', ';', '\t']).next())
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        let names: Vec<_> =
            text.split(['\n', '\r']).map(first).filter(|name| !name.is_empty()).collect();
        if names.is_empty() {
            Err(Error::invalid(path, "the file lists no features"))
        } else {
            Ok(names)
        }
    }

    /// Reads a region's polygons, in the unit of the section's coordinates. The file is a table of
    /// vertices or an ImageJ region, as for [`read_polygons`](crate::LocalisationReader::read_polygons).
    ///
    /// # Errors
    /// If the file is unreadable, or a polygon has fewer than 3 vertices.
    pub fn read_polygons(&self, path: impl AsRef<Path>) -> Result<Vec<Vec<[f64; 2]>>> {
        // Lengths that are said to be nanometres are not converted.
        let reader = crate::LocalisationReader::new().region_unit(crate::Unit::Nanometre);
        let reader = self.encoding.iter().fold(reader, |reader, label| reader.encoding(label));
        Ok(reader.polygons(path.as_ref(), None)?.data)
    }
}

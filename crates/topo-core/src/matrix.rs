use num_traits::ToPrimitive;

use crate::Error;

/// A sparse wells × features matrix, stored feature by feature.
///
/// ```
/// use persist_topo::topo_core::SparseMatrix;
///
/// // (well, feature, value), in any order; repeated entries are added.
/// let entries = [(2, 0, 1.0), (0, 0, 4.0), (2, 0, 2.0)];
/// let matrix = SparseMatrix::from_entries(3, 2, entries.into_iter())?;
/// assert_eq!(matrix.feature(0), (&[0, 2][..], &[4.0, 3.0][..]));
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct SparseMatrix {
    well_count: usize,
    starts: Vec<usize>,
    wells: Vec<u32>,
    values: Vec<f64>,
}

impl SparseMatrix {
    /// The largest number of wells, and of features.
    pub const LIMIT: usize = 100_000_000;

    /// A matrix with no features yet.
    ///
    /// # Errors
    /// If `wells` is past the limit.
    pub fn new(wells: usize) -> Result<Self, Error> {
        Error::check_limit("wells", wells, Self::LIMIT)?;
        Ok(Self { well_count: wells, starts: vec![0], wells: Vec::new(), values: Vec::new() })
    }

    /// Appends a feature from `(well, value)` pairs in any order. Repeated wells are added.
    ///
    /// # Errors
    /// If a well is out of range. The matrix is then unchanged.
    pub fn push_feature(
        &mut self,
        entries: impl IntoIterator<Item = (usize, f64)>,
    ) -> Result<(), Error> {
        let start = self.wells.len();
        for (well, value) in entries {
            if let Err(error) = Error::check_index("well", well, self.well_count) {
                self.truncate(start);
                return Err(error);
            }
            self.wells.push(well as u32);
            self.values.push(value);
        }
        let end = self.tidy(start..self.wells.len(), start);
        self.truncate(end);
        self.starts.push(end);
        Ok(())
    }

    /// A matrix of `(well, feature, value)` entries in any order. Repeated entries are added.
    /// The iterator is run twice, so that the entries need not be held twice.
    ///
    /// # Errors
    /// If a well or feature is out of range, or their number is past the limit.
    pub fn from_entries(
        wells: usize,
        features: usize,
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
    ) -> Result<Self, Error> {
        Error::check_limit("features", features, Self::LIMIT)?;
        let mut matrix = Self::new(wells)?;
        let mut next = vec![0; features + 1];
        entries.clone().try_for_each(|(well, feature, _)| {
            Error::check_index("well", well, wells)?;
            Error::check_index("feature", feature, features)?;
            next[feature + 1] += 1;
            Ok::<_, Error>(())
        })?;
        for feature in 0..features {
            next[feature + 1] += next[feature];
        }
        matrix.wells = vec![0; next[features]];
        matrix.values = vec![0.0; next[features]];
        entries.for_each(|(well, feature, value)| {
            let at = next[feature];
            (matrix.wells[at], matrix.values[at]) = (well as u32, value);
            next[feature] += 1;
        });
        Ok(matrix.with_features_ending(&next[..features]))
    }

    /// A matrix in compressed sparse column form, without a copy: feature `f` has the entries from
    /// `starts[f]` to `starts[f + 1]`. Its wells may be in any order; repeated ones are added.
    ///
    /// ```
    /// use persist_topo::topo_core::SparseMatrix;
    ///
    /// let matrix = SparseMatrix::from_compressed(3, vec![0, 0, 2], vec![2, 0], vec![5.0, 7.0])?;
    /// assert_eq!(matrix.feature(1), (&[0, 2][..], &[7.0, 5.0][..]));
    /// assert!(SparseMatrix::from_compressed(2, vec![0, 1], vec![2], vec![5.0]).is_err());
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the starts do not rise from 0 to the number of values, or an index is not that of a well.
    pub fn from_compressed(
        wells: usize,
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self, Error> {
        Error::check_limit("features", starts.len().saturating_sub(1), Self::LIMIT)?;
        check_starts(&starts, indices.len(), values.len())?;
        if let Some(largest) = indices.iter().copied().max() {
            Error::check_index("well", largest as usize, wells)?;
        }
        Ok(Self { wells: indices, values, ..Self::new(wells)? }.with_features_ending(&starts[1..]))
    }

    /// A matrix from compressed sparse rows, as SciPy and AnnData hold counts: well `w` has the entries
    /// from `starts[w]` to `starts[w + 1]`, whose `indices` are features. Any number types will do.
    ///
    /// ```
    /// use persist_topo::topo_core::SparseMatrix;
    ///
    /// let matrix = SparseMatrix::from_csr(2, &[0_i32, 1, 3], &[1_i32, 0, 1], &[5.0_f32, 7.0, 2.0])?;
    /// assert_eq!(matrix.feature(1), (&[0, 1][..], &[5.0, 2.0][..]));
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the starts do not rise from 0 to the number of values, or an index is not that of a feature.
    pub fn from_csr(
        features: usize,
        starts: &[impl ToPrimitive],
        indices: &[impl ToPrimitive],
        values: &[impl ToPrimitive],
    ) -> Result<Self, Error> {
        let starts: Vec<usize> =
            starts.iter().map(|start| position("a start", start)).collect::<Result<_, _>>()?;
        check_starts(&starts, indices.len(), values.len())?;
        indices.iter().try_for_each(|index| position("a feature index", index).map(drop))?;
        let entries = starts.windows(2).enumerate().flat_map(|(well, ends)| {
            let stored = indices[ends[0]..ends[1]].iter().zip(&values[ends[0]..ends[1]]);
            stored.map(move |(index, value)| (well, index.to_usize().unwrap_or(0), number(value)))
        });
        Self::from_entries(starts.len() - 1, features, entries)
    }

    /// Splits stored entries into tidy features.
    fn with_features_ending(mut self, ends: &[usize]) -> Self {
        let (mut start, mut kept) = (0, 0);
        for &end in ends {
            kept = self.tidy(start..end, kept);
            self.starts.push(kept);
            start = end;
        }
        self.truncate(kept);
        self
    }

    /// One feature's wells, in increasing order, and its values there.
    ///
    /// # Panics
    /// If `feature` is out of range, as indexing does.
    pub fn feature(&self, feature: usize) -> (&[u32], &[f64]) {
        let range = self.starts[feature]..self.starts[feature + 1];
        (&self.wells[range.clone()], &self.values[range])
    }

    pub(crate) fn well_count(&self) -> usize {
        self.well_count
    }

    pub(crate) fn feature_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of values that are not 0.
    pub fn non_zeros(&self) -> usize {
        self.values.len()
    }

    /// Sorts one feature's entries, adds repeats, drops zeros, and moves them back to `to`.
    /// Gives their new end.
    fn tidy(&mut self, range: std::ops::Range<usize>, mut to: usize) -> usize {
        // Most features are tidy already. These checks have no early exit, so that they vectorise.
        let (wells, values) = (&self.wells[range.clone()], &self.values[range.clone()]);
        let rises = wells.iter().zip(wells.iter().skip(1)).fold(true, |all, (a, b)| all & (a < b));
        if to == range.start && rises && values.iter().fold(true, |all, &v| all & (v != 0.0)) {
            return range.end;
        }
        if !wells.is_sorted() {
            let mut entries: Vec<_> =
                range.clone().map(|at| (self.wells[at], self.values[at])).collect();
            entries.sort_by_key(|&(well, _)| well);
            for (at, entry) in range.clone().zip(entries) {
                (self.wells[at], self.values[at]) = entry;
            }
        }
        let first = to;
        for at in range {
            let (well, value) = (self.wells[at], self.values[at]);
            if to > first && self.wells[to - 1] == well {
                self.values[to - 1] += value;
            } else if value != 0.0 {
                (self.wells[to], self.values[to]) = (well, value);
                to += 1;
            }
        }
        to
    }

    fn truncate(&mut self, len: usize) {
        self.wells.truncate(len);
        self.values.truncate(len);
    }
}

fn position(name: &'static str, value: &impl ToPrimitive) -> Result<usize, Error> {
    let real = number(value);
    let whole = value.to_usize().filter(|&whole| whole as f64 == real);
    whole.ok_or(Error::Parameter { name, value: real, allowed: "a whole number, at least 0" })
}

fn check_starts(starts: &[usize], indices: usize, values: usize) -> Result<(), Error> {
    let first = starts.first().map_or(f64::NAN, |&first| first as f64);
    Error::check("the first start", first, first == 0.0, "0")?;
    if let Some(pair) = starts.windows(2).find(|pair| pair[1] < pair[0]) {
        Error::check("a start", pair[1] as f64, false, "at least the one before")?;
    }
    Error::check_shape("indices", starts[starts.len() - 1], indices)?;
    Error::check_shape("values", indices, values)
}

pub(crate) fn number(value: &impl ToPrimitive) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

/// Part of a sparse matrix in the order of its file: runs of entries that share an outer index.
///
/// Table rows, Matrix Market columns, CSR, CSC and spectra all fit, at 12 bytes an entry.
#[derive(Debug, Default)]
pub(crate) struct Entries {
    /// Each run's outer index and the end of its entries.
    pub(crate) runs: Vec<(u32, u32)>,
    pub(crate) inner: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

impl Entries {
    /// The largest number of stored values in one matrix.
    pub(crate) const LIMIT: usize = 2_000_000_000;
    pub(crate) const BYTES_EACH: usize = size_of::<u32>() + size_of::<f64>();

    #[inline]
    pub(crate) fn push(&mut self, inner: usize, value: f64) {
        self.inner.push(inner as u32);
        self.values.push(value);
    }

    /// Gives the entries pushed since the last call their outer index.
    #[inline]
    pub(crate) fn end_run(&mut self, outer: usize) {
        let run = (outer as u32, self.values.len() as u32);
        match self.runs.last_mut() {
            Some(last) if last.0 == run.0 => *last = run,
            _ => self.runs.push(run),
        }
    }

    /// Keeps the entries whose inner index passes.
    pub(crate) fn retain(&mut self, keeps: impl Fn(usize) -> bool) {
        let mut kept = Self::default();
        for (outer, inner, values) in self.runs() {
            let entries = inner.iter().map(|&index| index as usize).zip(values);
            entries
                .filter(|&(index, _)| keeps(index))
                .for_each(|(index, &value)| kept.push(index, value));
            kept.end_run(outer);
        }
        kept.shrink_to_fit();
        *self = kept;
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.inner.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    /// Each run's outer index, inner indices and values.
    pub(crate) fn runs(&self) -> impl Iterator<Item = (usize, &[u32], &[f64])> + Clone {
        self.runs.iter().scan(0, |start, &(outer, end)| {
            let range = std::mem::replace(start, end as usize)..end as usize;
            Some((outer as usize, &self.inner[range.clone()], &self.values[range]))
        })
    }
}

/// Why a matrix cannot hold this value.
pub(crate) fn invalid_value(value: f64) -> String {
    if value < 0.0 {
        return format!(
            "the value {value:?} is negative; give counts or intensities, not scaled data, and \
             exclude what is not a feature"
        );
    }
    format!("the value is {value:?}, but must be finite")
}

/// Whether no value has a fraction. Missing values have none.
pub(crate) fn are_whole(values: &[f64]) -> bool {
    values.iter().fold(true, |all, &value| all & !has_fraction(value))
}

/// Adding 2^52 rounds a fraction away, and unlike `fract` needs no call on any target.
#[inline]
pub(crate) fn has_fraction(value: f64) -> bool {
    const SHIFT: f64 = (1_u64 << 52) as f64;
    (value.abs() < SHIFT) & (value.abs() + SHIFT - SHIFT != value.abs())
}

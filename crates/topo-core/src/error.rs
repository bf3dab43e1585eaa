/// Why an input was refused. Rows, wells and features are counted from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is out of range, or NaN.
    #[error("{name} is {}, but must be {allowed}", brief(*value))]
    Parameter {
        /// The parameter's name.
        name: &'static str,
        /// The value given.
        value: f64,
        /// The values allowed, in words.
        allowed: &'static str,
    },
    /// Two parts of an input disagree in size.
    #[error("{what}: expected {expected}, found {found}")]
    Shape {
        /// What was counted.
        what: String,
        /// The count that the rest of the input implies.
        expected: usize,
        /// The count given.
        found: usize,
    },
    /// A number is NaN or infinite.
    #[error("{what} at index {row} is {value}, but must be a finite number")]
    NotFinite {
        /// What kind of number it is.
        what: &'static str,
        /// Its row.
        row: usize,
        /// The number.
        value: f64,
    },
    /// An index points past the end of what it indexes.
    #[error("{what} {index} is out of range: there are {len}")]
    Index {
        /// What is indexed.
        what: &'static str,
        /// The index given.
        index: usize,
        /// The number of items.
        len: usize,
    },
    /// An input is past a size limit.
    #[error("{found} {what} is more than the limit of {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The count given.
        found: usize,
        /// The largest count allowed.
        limit: usize,
    },
    /// The system will not give the memory that a step needs.
    #[error(
        "{what} needs about {} MiB more memory, which the system cannot give",
        needed.div_ceil(1 << 20)
    )]
    OutOfMemory {
        /// The step, with the sizes that decide its need.
        what: String,
        /// The bytes that it needs beyond those in use.
        needed: usize,
    },
    /// A table lacks a column, or the column holds the wrong type.
    #[error("no column `{name}` that holds {kind}")]
    Column {
        /// The column asked for.
        name: String,
        /// What it should hold.
        kind: &'static str,
    },
    /// A table has two columns of one name.
    #[error("two columns are called `{name}`")]
    RepeatedColumn {
        /// The name.
        name: String,
    },
    /// A feature was asked for by a name or id that none has.
    #[error("no feature has the name or id `{name}`")]
    UnknownFeature {
        /// The name asked for.
        name: String,
    },
    /// A region's boundary crosses itself or winds more than an outline would.
    #[error("the region's sides cross or wind too often; are its {vertices} corners in order?")]
    TangledRegion {
        /// The number of vertices.
        vertices: usize,
    },
    /// Two barcodes that are compared run in opposite directions.
    #[error("a sublevel barcode cannot be compared with a superlevel one")]
    Directions,
    /// The progress callback asked to stop.
    #[error(transparent)]
    Cancelled(#[from] crate::Cancelled),
}

/// `Display` would write out every digit of 1e300.
fn brief(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-9..1e16).contains(&value.abs());
    if is_plain { value.to_string() } else { format!("{value:e}") }
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Cancelled(_))
    }
}

/// The checks from which every builder in the library makes its errors.
impl Error {
    /// Checks a parameter. Write `valid` so that it is false for NaN, as `value > 0.0` is.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `valid`.
    pub fn check(
        name: &'static str,
        value: f64,
        valid: bool,
        allowed: &'static str,
    ) -> Result<(), Self> {
        if valid {
            return Ok(());
        }
        Err(Self::Parameter { name, value, allowed })
    }

    /// Checks that a parameter is finite and above 0.
    ///
    /// # Errors
    /// [`Error::Parameter`] if it is not.
    pub fn check_positive(name: &'static str, value: f64) -> Result<(), Self> {
        Self::check(name, value, value > 0.0 && value.is_finite(), "finite and above 0")
    }

    /// Checks that two sizes agree.
    ///
    /// # Errors
    /// [`Error::Shape`] if they differ.
    pub fn check_shape(what: &str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::Shape { what: what.to_owned(), expected, found })
    }

    /// Checks that an index is below `len`.
    ///
    /// # Errors
    /// [`Error::Index`] if it is not.
    pub fn check_index(what: &'static str, index: usize, len: usize) -> Result<(), Self> {
        if index < len {
            return Ok(());
        }
        Err(Self::Index { what, index, len })
    }

    /// Checks that the system has room for `needed` more bytes, within any limit of the process's
    /// container or job. `what` names the step.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if it has not.
    pub fn check_memory(what: impl std::fmt::Display, needed: usize) -> Result<(), Self> {
        if persist_topo_kernels::memory::has_room(needed) {
            return Ok(());
        }
        Err(Self::OutOfMemory { what: what.to_string(), needed })
    }

    /// Checks a count against a limit.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if it is above the limit.
    pub fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Self> {
        if found <= limit {
            return Ok(());
        }
        Err(Self::TooLarge { what, found, limit })
    }
}

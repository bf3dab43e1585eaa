/// Any error of this library, so that one function can use `?` on all of them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From [`topo_core`](crate::topo_core).
    #[error(transparent)]
    Core(#[from] crate::topo_core::Error),
    /// From [`lattice`](crate::lattice).
    #[error(transparent)]
    Lattice(#[from] crate::lattice::Error),
    /// From [`svg`](crate::svg).
    #[error(transparent)]
    Svg(#[from] crate::svg::Error),
    /// From [`tomato`](crate::tomato).
    #[error(transparent)]
    Tomato(#[from] crate::tomato::Error),
    /// From [`rips`](crate::rips).
    #[error(transparent)]
    Rips(#[from] crate::rips::Error),
    /// From [`smlm`](crate::smlm).
    #[error(transparent)]
    Smlm(#[from] crate::smlm::Error),
    /// From [`io`](crate::io).
    #[cfg(feature = "io")]
    #[error(transparent)]
    Io(#[from] crate::io::Error),
    /// From [`plot`](crate::plot).
    #[cfg(feature = "plot")]
    #[error(transparent)]
    Plot(#[from] crate::plot::Error),
    /// One of the [`options`](crate::options) is missing, malformed or without effect.
    #[cfg(feature = "options")]
    #[error("{0}")]
    Options(String),
    /// One sample of several could not be used.
    #[error("sample `{name}`: {cause}")]
    Sample {
        /// The sample's name.
        name: String,
        /// What went wrong.
        cause: Box<Self>,
    },
}

impl Error {
    /// Whether a progress callback asked to stop, which is no fault of the input.
    pub fn is_cancelled(&self) -> bool {
        match self {
            Self::Core(error) => error.is_cancelled(),
            Self::Tomato(error) => error.is_cancelled(),
            Self::Rips(error) => error.is_cancelled(),
            Self::Lattice(error) => error.is_cancelled(),
            Self::Svg(error) => error.is_cancelled(),
            Self::Smlm(error) => error.is_cancelled(),
            #[cfg(feature = "io")]
            Self::Io(error) => error.is_cancelled(),
            Self::Sample { cause, .. } => cause.is_cancelled(),
            #[cfg(feature = "plot")]
            Self::Plot(_) => false,
            #[cfg(feature = "options")]
            Self::Options(_) => false,
        }
    }
}

/// A result with this library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

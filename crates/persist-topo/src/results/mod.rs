//! Result folders, as the command line writes and compares them.
//!
//! | To | Use |
//! |---|---|
//! | save any result, with its summary and report | [`Save::save`] |
//! | add the input's record, close-ups or your own files | [`ResultWriter`] |
//! | have a folder's contents without writing it | [`ResultWriter::gather`] |
//! | give each of several inputs a subfolder | [`Batch`] |
//! | open a folder, as a sample to compare | [`StoredRun`] |
//! | open the folders of a sample sheet | [`Experiment`] |
//!
//! Figures and the report need the feature `plot`.
//!
//! ```
//! use persist_topo::prelude::*;
//! use persist_topo::results::StoredRun;
//! use persist_topo::svg::{Cohort, Pattern, TissueSimulation};
//!
//! let analyse = |fold: f64| {
//!     let tissue = TissueSimulation::new(20, 20).folds(fold, fold).plant(Pattern::Foci, 1).run()?;
//!     SpatialAnalysis::new().run(tissue.data)
//! };
//! let folder = std::env::temp_dir().join(format!("focal-{}", std::process::id()));
//! analyse(30.0)?.save(&folder)?;
//!
//! let stored = StoredRun::open(&folder)?.section("a", "focal")?;
//! let found = Cohort::new().compare(&[stored, analyse(1.5)?.sample("b", "diffuse")])?;
//! assert_eq!(found.groups[found.features[0].higher].name, "focal");
//! # std::fs::remove_dir_all(folder).ok();
//! # Ok::<(), persist_topo::Error>(())
//! ```

mod batch;
mod comparisons;
mod correlation;
mod destination;
mod field;
mod input;
#[cfg(feature = "plot")]
mod page;
#[cfg(feature = "plot")]
mod report;
mod samples;
mod section;
mod shapes;
mod simulations;
mod stored;
mod subfolders;
mod summary;
mod words;
mod writer;

use std::path::Path;

pub use self::batch::Batch;
pub use self::input::BatchInput;
pub use self::samples::Samples;
pub use self::stored::{Experiment, StoredRun};
pub use self::summary::{Contents, Summary};
pub use self::writer::{Phase, ResultWriter};
use crate::Result;

/// A result that can be written as a result folder.
pub trait Save {
    /// The command that gives such a result.
    fn command(&self) -> &'static str;

    /// Adds the result's tables, findings and figures to a folder that is being written.
    ///
    /// # Errors
    /// If a file cannot be written, or a close-up names no feature or cluster.
    fn write_to(&self, writer: &mut ResultWriter) -> Result<()>;

    /// Writes the tables, `summary.json` and, with the feature `plot`, the figures and `report.html`.
    /// They replace those of an earlier run in one step; see [`ResultFolder`](crate::io::ResultFolder).
    ///
    /// # Errors
    /// If the folder cannot be written. Earlier results in it then stay whole.
    fn save(&self, folder: impl AsRef<Path>) -> Result<Summary> {
        let mut writer = ResultWriter::create(folder, self.command())?;
        self.write_to(&mut writer)?;
        writer.finish()
    }
}

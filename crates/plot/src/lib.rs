//! SVG figures and a self-contained HTML report for persist-topo's results.
//!
//! | To draw | Use |
//! |---|---|
//! | any result, with the defaults | [`Figures`] |
//! | a tissue section, and chosen features in depth | [`section_figures`], or step by step [`coss_figures`] |
//! | one feature's maps, barcode and level sets | [`feature_figures`] |
//! | the rank curve, or the modules, alone | [`rank_curve`], [`module_maps`] |
//! | differences between groups of sections | [`cohort_figures`] |
//! | a field's clusters and topology, and any clusters by name | [`field_figures`] |
//! | a field as an image, or one cluster's filtration | [`rendered_image`], [`cluster_filtration`] |
//! | whether a field is clustered | [`correlation_figures`] |
//! | a parameter sweep | [`sweep_figures`] |
//! | differences between conditions | [`condition_figures`] |
//! | what a simulation planted | [`simulated_tissue_figures`], [`simulated_field_figures`] |
//! | any barcode, or any points' complex | [`persistence_diagram`], [`rips_complex`] |
//! | a page of findings, figures and tables | [`Report`] |
//!
//! ```
//! use persist_topo::plot::{LengthUnit, Report, field_figures};
//! use persist_topo::smlm::{Analysis, Clusterer, Pattern, Simulation};
//!
//! let field = Simulation::grid(Pattern::RING, 4, 2)?.run()?;
//! let result = Analysis::new(Clusterer::tomato(40.0, 15.0)).run(field.detections)?;
//! let figures = field_figures(&result, LengthUnit::Nanometres, &[])?;
//! let html = Report::new("Rings").finding("4 clusters.").figures(&figures).to_html();
//! assert!(html.contains("x (nm)") && figures[0].to_svg().starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Pictures of tissue and detections have y downwards, as the microscope's image does; side views
//! and charts go upwards. Crowded layers are embedded as PNG, so a figure's size is bounded whatever the input's.
//! Figures are drawn in the caller's rayon pool, and are the same bytes at any thread count.

#![forbid(unsafe_code)]

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $text, format_args!($($format)*));
    }};
}

mod diagram;
mod draw;
mod error;
mod figure;
mod figures;
mod microscopy;
mod report;
mod spatial;
mod text;
mod unit;

pub use diagram::persistence_diagram;
pub use error::Error;
pub use figure::Figure;
pub use figures::Figures;
pub use microscopy::{
    cluster_filtration, condition_figures, correlation_figures, field_figures, rendered_image,
    rips_complex, simulated_field_figures, sweep_figures,
};
pub use report::{Order, Report};
pub use spatial::{
    CossRun, cohort_figures, coss_figures, feature_figures, module_maps, rank_curve,
    section_figures, simulated_tissue_figures,
};
pub use unit::LengthUnit;

use persist_topo_core::Error as Input;

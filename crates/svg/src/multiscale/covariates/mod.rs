//! The test beyond covariates: r = w (v - Xc), with c such that Xᵀr = 0.
//!
//! That is still a sparse vector less a background, since wXc is a mixture of X's weighted columns,
//! and those are smoothed once for all the features.

mod adjuster;
mod basis;
mod null;

use std::sync::OnceLock;

use persist_topo_core::Error as Input;

pub(super) use self::adjuster::Adjuster;
use self::basis::Basis;
pub(crate) use self::basis::Covariate;
use self::null::Null;
use super::kernels::{Background, Kernels};
use super::residuals::DISPERSIONS;

/// The weights of each class of dispersion, and then the depths, which weigh the effect.
const WEIGHTINGS: usize = DISPERSIONS.len() + 1;

#[derive(Debug)]
pub(super) struct Covariates {
    basis: Basis,
    null: Null,
    weighted: [OnceLock<Weighted>; WEIGHTINGS],
}

/// All that is needed of wX. Matrices have a row and a column for each column of X.
#[derive(Debug)]
struct Weighted {
    /// Each column on the finest grid.
    nodes: Vec<Vec<f32>>,
    /// XᵀWX.
    normal: Vec<f64>,
    /// The quadratic forms of the finest kernel, and of each grid's diagonal.
    forms: Vec<Vec<f64>>,
    strata: Vec<StratumWeights>,
}

#[derive(Debug, Clone)]
struct StratumWeights {
    /// The number of wells, and the sums of w² and w³.
    powers: [f64; 3],
    /// The sum of w² times each column.
    columns: Vec<f64>,
}

impl Covariates {
    /// For the wells at these rows; none if there are no covariates.
    pub(super) fn new(
        covariates: &[Covariate],
        rows: &[u32],
        kernels: &Kernels,
    ) -> Result<Option<Self>, Input> {
        if covariates.is_empty() {
            return Ok(None);
        }
        let basis = Basis::new(covariates, rows)?;
        Ok(Some(Self { null: Null::new(&basis, kernels), basis, weighted: Default::default() }))
    }

    /// To be called when the depths change.
    pub(super) fn forget_weights(&mut self) {
        self.weighted = Default::default();
    }

    fn weighted(&self, weighting: usize, weights: &Background, kernels: &Kernels) -> &Weighted {
        self.weighted[weighting].get_or_init(|| Weighted::new(&self.basis, weights, kernels))
    }
}

impl Weighted {
    fn new(basis: &Basis, weights: &Background, kernels: &Kernels) -> Self {
        let (size, weight) = (basis.columns, |well: usize| f64::from(weights.wells[well][0]));
        let on_grid = |column: usize| {
            let mut values = basis.column(column);
            values.iter_mut().enumerate().for_each(|(well, value)| *value *= weight(well));
            kernels.grids[0]
                .grid
                .spread(&kernels.points, &values)
                .into_iter()
                .map(|v| v as f32)
                .collect()
        };
        let mut normal = vec![0.0; size * size];
        let mut forms = vec![normal.clone(); kernels.cumulants.len()];
        let mut strata =
            vec![StratumWeights { powers: [0.0; 3], columns: vec![0.0; size] }; basis.strata.count];
        for (well, &stratum) in basis.strata.levels.iter().enumerate() {
            let (w, StratumWeights { powers, columns }) = (weight(well), &mut strata[stratum]);
            *powers = [powers[0] + 1.0, powers[1] + w * w, powers[2] + w * w * w];
            basis.row(well).for_each(|(column, x)| columns[column] += w * w * x);
            basis.add_outer([well; 2], w, &mut normal);
            for (other, entry) in kernels.neighbours(well).iter() {
                basis.add_outer([well, other], entry * w * weight(other), &mut forms[0]);
            }
            for (form, &entry) in forms[1..].iter_mut().zip(kernels.diagonals(well)) {
                basis.add_outer([well; 2], f64::from(entry) * w * w, form);
            }
        }
        Self { nodes: (0..size).map(on_grid).collect(), normal, forms, strata }
    }
}

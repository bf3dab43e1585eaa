//! Covariates as a few weights for each well: its level of each factor, and its place between two
//! knots of each number.

use persist_topo_core::Error as Input;

use crate::factor::{Factor, dot};

/// The most levels and knots in all.
const MAX_COLUMNS: usize = 250;
/// Factors are crossed only up to this many levels, and strata are split up to that many,
const MAX_CROSSED: usize = 150;
const MAX_STRATA: usize = 64;
/// and only while a level has this many wells on average.
const MIN_WELLS: usize = 20;
/// Numbers with no more distinct values than this are labels, such as those of clusters.
const MAX_LABELS: usize = 100;
/// A number's effect is linear between these quantiles. Its tails are long, so they get more.
const KNOTS: [f64; 10] = [0.0, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 0.99, 1.0];
/// Fewer serve where it interacts with another covariate: the most of these that there is room for.
const INTERACTION_KNOTS: [&[f64]; 2] = [&[0.0, 0.15, 0.5, 0.85, 1.0], &[0.0, 0.5, 1.0]];

/// Something known of each well, beyond which patterns are looked for.
#[derive(Debug, Clone)]
pub(crate) enum Covariate {
    Factor(Factor),
    /// All finite.
    Number(Vec<f64>),
}

/// The design matrix X, by its non-zeros.
#[derive(Debug)]
pub(super) struct Basis {
    pub(super) columns: usize,
    /// The same number of columns and weights for each well.
    entries: Vec<(u32, f32)>,
    width: usize,
    /// Wells of alike covariates, within which a feature's noise is taken to be even.
    pub(super) strata: Factor,
}

/// Some columns of X, in the same form.
struct Term {
    columns: usize,
    entries: Vec<(u32, f32)>,
    width: usize,
}

impl Term {
    fn levels(factor: &Factor) -> Self {
        Self {
            columns: factor.count,
            entries: factor.levels.iter().map(|&level| (level as u32, 1.0)).collect(),
            width: 1,
        }
    }

    /// Linear between knots at these quantiles, which run from 0 to 1. The values are not all equal.
    fn curve(values: &[f64], quantiles: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut knots: Vec<f64> = quantiles
            .iter()
            .map(|share| sorted[(share * (values.len() - 1) as f64).round() as usize])
            .collect();
        knots.dedup();
        let row = |&value: &f64| {
            let span = knots[1..knots.len() - 1].partition_point(|&knot| knot <= value);
            let along = ((value / 2.0 - knots[span] / 2.0)
                / (knots[span + 1] / 2.0 - knots[span] / 2.0)) as f32;
            [(span as u32, 1.0 - along), (span as u32 + 1, along)]
        };
        Self { columns: knots.len(), entries: values.iter().flat_map(row).collect(), width: 2 }
    }

    fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        self.entries.chunks(self.width)
    }

    /// The product of each column with each of the other's.
    fn times(&self, other: &Self) -> Self {
        let mut entries = Vec::new();
        for (own, others) in self.rows().zip(other.rows()) {
            for &(a, left) in own {
                entries.extend(
                    others.iter().map(|&(b, right)| (a * other.columns as u32 + b, left * right)),
                );
            }
        }
        Self { columns: self.columns * other.columns, entries, width: self.width * other.width }
    }
}

impl Basis {
    /// For the wells at these rows of the covariates.
    pub(super) fn new(covariates: &[Covariate], rows: &[u32]) -> Result<Self, Input> {
        let (wells, mut factors, mut numbers) = (rows.len(), Vec::new(), Vec::new());
        for covariate in covariates {
            match covariate {
                Covariate::Factor(all) => {
                    factors.push(Factor::new(rows.iter().map(|&row| all.levels[row as usize])))
                }
                Covariate::Number(all) => {
                    let values: Vec<f64> =
                        rows.iter().map(|&row| all[row as usize] + 0.0).collect();
                    let labels = Factor::new(values.iter().map(|value| value.to_bits()));
                    match labels.count <= (wells / MIN_WELLS).clamp(KNOTS.len(), MAX_LABELS) {
                        true => factors.push(labels),
                        false => numbers.push(values),
                    }
                }
            }
        }
        // Rates multiply where X adds, so covariates interact as far as there is room.
        let room = MAX_CROSSED.min(wells / MIN_WELLS);
        factors.sort_by_key(|factor| std::cmp::Reverse(factor.count));
        let mut crossed: Vec<Factor> = Vec::new();
        for factor in factors {
            match crossed
                .first()
                .map(|first| first.crossed(&factor))
                .filter(|both| both.count <= room)
            {
                Some(both) => crossed[0] = both,
                None => crossed.push(factor),
            }
        }
        let mut strata = crossed.first().cloned().unwrap_or_else(|| Factor::new(vec![(); wells]));
        let mut terms: Vec<Term> = crossed.iter().map(Term::levels).collect();
        for values in &numbers {
            let curve = Term::curve(values, &KNOTS);
            let split = |merged: u32| {
                strata.crossed(&Factor::new(curve.rows().map(|row| row[0].0 / merged)))
            };
            if let Some(finer) =
                [1, 3, 5].into_iter().map(split).find(|finer| finer.count <= room.min(MAX_STRATA))
            {
                strata = finer;
            }
            terms.push(curve);
        }
        let columns = |terms: &[Term]| terms.iter().map(|term| term.columns).sum::<usize>();
        Input::check_limit(
            "levels of the covariates",
            columns(&terms),
            MAX_COLUMNS.min(wells / 2),
        )?;
        for knots in INTERACTION_KNOTS {
            let pairs = (0..numbers.len()).flat_map(|at| (0..=at).map(move |other| (at, other)));
            let product = |(at, other): (usize, usize)| {
                let other = if other < at {
                    Term::curve(&numbers[other], knots)
                } else {
                    Term::levels(crossed.first()?)
                };
                Some(Term::curve(&numbers[at], knots).times(&other))
            };
            let mut products = pairs.filter_map(product);
            let plain = terms.len();
            if products.all(|product| {
                terms.push(product);
                columns(&terms) <= MAX_COLUMNS.min(wells / MIN_WELLS)
            }) {
                break;
            }
            terms.truncate(plain);
        }

        let mut entries = Vec::new();
        for well in 0..wells {
            let mut first = 0;
            for term in &terms {
                let row = term.entries[well * term.width..][..term.width].iter();
                entries.extend(row.map(|&(column, weight)| (first + column, weight)));
                first += term.columns as u32;
            }
        }
        Ok(Self { columns: columns(&terms), width: entries.len() / wells, entries, strata })
    }

    pub(super) fn wells(&self) -> usize {
        self.strata.levels.len()
    }

    #[inline]
    pub(super) fn row(&self, well: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let entries = &self.entries[well * self.width..][..self.width];
        entries.iter().map(|&(column, weight)| (column as usize, f64::from(weight)))
    }

    #[inline]
    pub(super) fn predict(&self, well: usize, coefficients: &[f64]) -> f64 {
        self.row(well).map(|(column, weight)| weight * coefficients[column]).sum()
    }

    /// One column, whole.
    pub(super) fn column(&self, column: usize) -> Vec<f64> {
        let weight =
            |well| self.row(well).find(|entry| entry.0 == column).map_or(0.0, |entry| entry.1);
        (0..self.wells()).map(weight).collect()
    }

    /// Adds a multiple of the outer product of two wells' rows to a square matrix.
    #[inline]
    pub(super) fn add_outer(&self, [a, b]: [usize; 2], scale: f64, matrix: &mut [f64]) {
        for (row, left) in self.row(a) {
            self.row(b).for_each(|(column, right)| {
                matrix[row * self.columns + column] += scale * left * right
            });
        }
    }
}

/// Replaces `values` by a solution of the normal equations, and destroys their matrix. A column that
/// the earlier ones span gets the coefficient 0.
pub(super) fn solve(matrix: &mut [f64], values: &mut [f64]) {
    let size = values.len();
    let least: Vec<f64> = (0..size).map(|at| 1e-6 * matrix[at * size + at].abs()).collect();
    for pivot in 0..size {
        let (done, rest) = matrix.split_at_mut((pivot + 1) * size);
        let row = &done[pivot * size + pivot..];
        if row[0] <= least[pivot] {
            continue;
        }
        for (offset, entry) in row.iter().enumerate().skip(1).filter(|(_, entry)| **entry != 0.0) {
            let (factor, later) =
                (entry / row[0], &mut rest[(offset - 1) * size..][pivot + offset..size]);
            later.iter_mut().zip(&row[offset..]).for_each(|(own, above)| *own -= factor * above);
            values[pivot + offset] -= factor * values[pivot];
        }
    }
    for pivot in (0..size).rev() {
        let row = &matrix[pivot * size..][pivot..size];
        let known = dot(&row[1..], &values[pivot + 1..]);
        values[pivot] = if row[0] > least[pivot] { (values[pivot] - known) / row[0] } else { 0.0 };
    }
}

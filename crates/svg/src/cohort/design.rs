//! The linear model of the replicates: pairs and batches first, then groups.

use persist_topo_core::Error as Input;

use super::mean;
use super::replicates::Replicates;
use crate::Error;
use crate::factor::{Factor, dot};

/// The most levels of groups and of the lesser block, whose columns are held whole.
const MAX_COLUMNS: usize = 500;

/// An orthonormal basis of the model.
pub(super) struct Design {
    /// The levels of the block with the most. They are removed by centring, as there may be
    /// half as many as replicates.
    centred: Vec<Vec<usize>>,
    /// What the other block adds, and then the groups.
    basis: Vec<Vec<f64>>,
    /// For each of the groups' vectors, its coefficient on each group's indicator.
    coefficients: Vec<Vec<f64>>,
    groups: Vec<usize>,
    /// What each replicate's variance adds to the expected sum of squares between groups.
    pub(super) between: Vec<f64>,
    /// The same for the residual sum of squares.
    pub(super) residual: Vec<f64>,
}

/// One feature's analysis of variance.
pub(super) struct Fit {
    pub(super) between: f64,
    pub(super) residual: f64,
    /// Each group's mean, were the blocks spread evenly over the groups.
    pub(super) means: Vec<f64>,
}

fn add_scaled(sum: &mut [f64], scale: f64, values: &[f64]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

impl Design {
    pub(super) fn new(replicates: &Replicates<'_>) -> Result<Self, Error> {
        let (count, groups) = (replicates.len(), &replicates.groups);
        let mut blocks: Vec<_> = replicates.blocks.iter().map(|block| &block.factor).collect();
        blocks.sort_by_key(|block| block.count);
        let centred = blocks.pop().map_or(vec![(0..count).collect()], Factor::members);
        let columns = groups.count + blocks.iter().map(|block| block.count).sum::<usize>();
        Input::check_limit("groups and batches", columns, MAX_COLUMNS)?;
        let (basis, coefficients, between, residual) = Default::default();
        let mut design =
            Self { centred, basis, coefficients, groups: groups.levels.clone(), between, residual };

        for block in blocks {
            (0..block.count).for_each(|level| drop(design.extend(block.indicator(level))));
        }
        for group in 1..groups.count {
            let (along, length) =
                design.extend(groups.indicator(group)).ok_or_else(|| replicates.confounded())?;
            let mut coefficients = vec![0.0; groups.count];
            coefficients[group] = length.recip();
            for (along, earlier) in along.iter().rev().zip(design.coefficients.iter().rev()) {
                add_scaled(&mut coefficients, -along / length, earlier);
            }
            design.coefficients.push(coefficients);
        }
        let leverage =
            |basis: &[Vec<f64>], at: usize| basis.iter().map(|q| q[at] * q[at]).sum::<f64>();
        let of_groups = &design.basis[design.basis.len() - design.coefficients.len()..];
        design.between = (0..count).map(|at| leverage(of_groups, at)).collect();
        design.residual = vec![0.0; count];
        for members in &design.centred {
            for &at in members {
                let rest = 1.0 - (members.len() as f64).recip() - leverage(&design.basis, at);
                design.residual[at] = rest.max(0.0);
            }
        }
        Ok(design)
    }

    /// The degrees of freedom between groups, and of the residuals.
    pub(super) fn freedom(&self) -> [f64; 2] {
        [self.coefficients.len(), self.groups.len() - self.centred.len() - self.basis.len()]
            .map(|n| n as f64)
    }

    /// Leaves what the model does not explain, and gives the coordinates of the rest in the basis.
    fn project_out(&self, values: &mut [f64]) -> Vec<f64> {
        for members in &self.centred {
            let centre = mean(members.iter().map(|&at| values[at]));
            members.iter().for_each(|&at| values[at] -= centre);
        }
        let remove = |vector: &Vec<f64>| {
            let along = dot(values, vector);
            add_scaled(values, -along, vector);
            along
        };
        self.basis.iter().map(remove).collect()
    }

    /// Adds a column, unless the model holds it already. Gives its coordinates and its new length.
    fn extend(&mut self, mut column: Vec<f64>) -> Option<(Vec<f64>, f64)> {
        let along = self.project_out(&mut column);
        let length = Some(dot(&column, &column).sqrt()).filter(|&length| length > 1e-6)?;
        self.basis.push(column.into_iter().map(|value| value / length).collect());
        Some((along, length))
    }

    pub(super) fn fit(&self, values: &[f64]) -> Fit {
        let mut residuals = values.to_vec();
        let along = self.project_out(&mut residuals);
        let along = &along[along.len() - self.coefficients.len()..];
        let mut means = vec![0.0; self.coefficients.len() + 1];
        along
            .iter()
            .zip(&self.coefficients)
            .for_each(|(&along, of)| add_scaled(&mut means, along, of));
        let level =
            mean(values.iter().zip(&self.groups).map(|(value, &group)| value - means[group]));
        means.iter_mut().for_each(|mean| *mean += level);
        Fit { between: dot(along, along), residual: dot(&residuals, &residuals), means }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use persist_topo_core::{Column, Table};

    use super::*;
    use crate::Sample;

    /// Each row is a group, a pair and a batch, one letter each.
    fn design(rows: &str) -> Result<Design, Error> {
        let text = ["feature", "id"].map(|name| (name.to_owned(), Column::text(["a"])));
        let numbers =
            ["coss", "wells_expressed"].map(|name| (name.to_owned(), Column::floats([1.0])));
        let table =
            Table::from_columns([text, numbers].concat())?.with("svg", Column::flags([true]))?;
        let sample = |(at, row): (usize, &str)| {
            let sample = Sample::new(row, &row[..1], 1, 1.0, &table).unwrap();
            sample.replicate(&at.to_string()).pair(&row[1..2]).batch(&row[2..])
        };
        Design::new(&Replicates::new(&rows.split(' ').enumerate().map(sample).collect::<Vec<_>>())?)
    }

    #[test]
    fn pairs_give_the_paired_t_test() {
        let design = design("a1x a2x a3x b1x b2x b3x").unwrap();
        let fit = design.fit(&[10.0, 20.0, 40.0, 11.0, 22.0, 43.0]);
        // The differences 1, 2 and 3 have t² = 12.
        assert_eq!(design.freedom(), [1.0, 2.0]);
        assert_relative_eq!(fit.between / (fit.residual / 2.0), 12.0, epsilon = 1e-9);
        assert_relative_eq!(fit.means[..], [70.0 / 3.0, 76.0 / 3.0][..], epsilon = 1e-9);
    }

    #[test]
    fn unbalanced_blocks_are_taken_out_of_the_means() {
        let rows = "a1x a2x a3y a1y b1x b2y b3y c3x c2y";
        let value =
            |row: &str| row.bytes().zip([1.0, 10.0, 7.0]).map(|(b, w)| f64::from(b) * w).sum();
        let design = design(rows).unwrap();
        let fit = design.fit(&rows.split(' ').map(value).collect::<Vec<f64>>());
        assert_relative_eq!(
            [1, 2].map(|g| fit.means[g] - fit.means[0])[..],
            [1.0, 2.0][..],
            epsilon = 1e-9
        );
        assert_relative_eq!(fit.residual, 0.0, epsilon = 1e-12);
        let sums = [&design.between, &design.residual].map(|shares| shares.iter().sum::<f64>());
        assert_relative_eq!(sums[..], [2.0, 3.0][..], epsilon = 1e-9);
    }

    #[test]
    fn a_batch_for_each_group_is_refused() {
        assert!(matches!(design("a1x a2x b1y b2y"), Err(Error::Confounded { .. })));
    }
}

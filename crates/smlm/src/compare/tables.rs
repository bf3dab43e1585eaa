//! A comparison as rows and columns.

use persist_topo_core::{Column, Table};

use crate::Comparison;
use crate::columns::{optional_counts, table};

impl Comparison {
    /// `measure,group,replicates,mean,sd` for each measure in each condition.
    pub fn conditions_table(&self) -> Table {
        let rows = || self.measures.iter().flat_map(|m| m.conditions.iter().map(move |c| (m, c)));
        table([
            ("measure", Column::text(rows().map(|(measure, _)| &measure.name))),
            ("group", Column::text(rows().map(|(_, condition)| &condition.group))),
            ("replicates", Column::counts(rows().map(|(_, condition)| condition.values.len()))),
            ("mean", Column::floats(rows().map(|(_, condition)| Some(condition.summary?.mean)))),
            ("sd", Column::floats(rows().map(|(_, condition)| condition.summary?.sd))),
        ])
    }

    /// `measure,group,replicate,value` for each replicate's value of each measure, and of `blinking`.
    pub fn replicates_table(&self) -> Table {
        let mut rows = Vec::new();
        for measure in self.measures.iter().chain(&self.blinking) {
            for condition in &measure.conditions {
                let own = condition.replicates.iter().zip(&condition.values);
                rows.extend(
                    own.map(|(name, &value)| ([&measure.name, &condition.group, name], value)),
                );
            }
        }
        let names = ["measure", "group", "replicate"].into_iter().enumerate();
        let texts = names.map(|(at, name)| (name, Column::text(rows.iter().map(|row| row.0[at]))));
        table(texts.chain([("value", Column::floats(rows.iter().map(|row| row.1)))]))
    }

    /// `measure,test,group_a,group_b,statistic,freedom,p_value,p_bonferroni,p_adjusted` for each test, which is
    /// `anova` or `t`.
    pub fn tests_table(&self) -> Table {
        let mut rows = Vec::new();
        for measure in &self.measures {
            rows.extend(measure.anova.map(|test| (measure, None, Some(test))));
            rows.extend(measure.pairs.iter().map(|pair| (measure, Some(pair), pair.test)));
        }
        let (pairs, tests) = (|| rows.iter().map(|row| row.1), || rows.iter().map(|row| row.2));
        let group = |side: usize| Column::text(pairs().map(|p| p.map_or("", |p| &p.groups[side])));
        table([
            ("measure", Column::text(rows.iter().map(|row| &row.0.name))),
            ("test", Column::text(pairs().map(|pair| pair.map_or("anova", |_| "t")))),
            ("group_a", group(0)),
            ("group_b", group(1)),
            ("statistic", Column::floats(tests().map(|test| Some(test?.statistic)))),
            ("freedom", optional_counts(tests().map(|test| Some(test?.freedom)))),
            ("p_value", Column::floats(tests().map(|test| Some(test?.p_value)))),
            ("p_bonferroni", Column::floats(pairs().map(|pair| pair?.bonferroni))),
            ("p_adjusted", Column::floats(pairs().map(|pair| pair?.adjusted))),
        ])
    }
}

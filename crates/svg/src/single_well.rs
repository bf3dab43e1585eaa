//! A feature that is high in one well, which no test of arrangement can see.

use persist_topo_core::FeatureColumn;
use statrs::function::beta::checked_beta_reg;

use crate::Section;

const MIN_COUNT: f64 = 10.0;
const MIN_SHARE: f64 = 0.1;

/// The minimum binomial tail of any well that holds much of the feature, given the well's share of
/// all counts; 1 if there is no such well, and nothing unless the values are counts.
pub(crate) fn tail(section: &Section, counts: &FeatureColumn) -> Option<f64> {
    if !section.totals().whole_numbers {
        return None;
    }
    let total: f64 = counts.values.iter().sum();
    let crowded = counts.iter().filter(|&(_, count)| count >= MIN_COUNT.max(MIN_SHARE * total));
    let tails = crowded.filter_map(|(well, count)| {
        checked_beta_reg(count, total - count + 1.0, section.expected_share(well)).ok()
    });
    Some(tails.fold(1.0, f64::min))
}

//! How well a ranking of genes agrees with the truth.

/// The mean precision at each true gene. Ties are in input order, reversed so that they cannot
/// favour true genes that come first.
pub fn average_precision(scores: &[f64], truth: &[bool]) -> f64 {
    let mut genes: Vec<_> = scores.iter().zip(truth).rev().collect();
    genes.sort_by(|a, b| b.0.total_cmp(a.0));
    let ranks: Vec<u32> =
        (1..).zip(genes).filter(|(_, gene)| *gene.1).map(|(rank, _)| rank).collect();
    let precisions = (1u32..).zip(&ranks).map(|(hits, &rank)| f64::from(hits) / f64::from(rank));
    precisions.sum::<f64>() / ranks.len() as f64
}

/// Kendall's tau-b.
pub fn kendall(pairs: &[[f64; 2]]) -> f64 {
    let sign = |a: f64, b: f64| f64::from(i8::from(a > b) - i8::from(a < b));
    cosine(pairs.iter().flat_map(|a| pairs.iter().map(|b| [sign(a[0], b[0]), sign(a[1], b[1])])))
}

/// Spearman's correlation, with ties at their mean rank.
pub fn spearman(pairs: &[[f64; 2]]) -> f64 {
    let sorted = [0, 1].map(|axis| {
        let mut values: Vec<f64> = pairs.iter().map(|pair| pair[axis]).collect();
        values.sort_by(f64::total_cmp);
        values
    });
    let centred_rank = |values: &[f64], value: f64| {
        let (below, through) =
            (values.partition_point(|&v| v < value), values.partition_point(|&v| v <= value));
        (below + through) as f64 - values.len() as f64
    };
    cosine(pairs.iter().map(|pair| [0, 1].map(|axis| centred_rank(&sorted[axis], pair[axis]))))
}

fn cosine(pairs: impl Iterator<Item = [f64; 2]>) -> f64 {
    let [xy, xx, yy] =
        pairs.fold([0.0; 3], |[xy, xx, yy], [x, y]| [xy + x * y, xx + x * x, yy + y * y]);
    xy / (xx * yy).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worked_examples() {
        assert_eq!(average_precision(&[3.0, 2.0, 1.0, 0.0], &[true, false, false, true]), 0.75);
        let one_swap = [[1.0, 1.0], [2.0, 3.0], [3.0, 2.0], [4.0, 4.0]];
        assert_eq!((kendall(&one_swap), spearman(&one_swap)), (2.0 / 3.0, 0.8));
    }
}

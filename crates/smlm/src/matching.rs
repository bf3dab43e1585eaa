//! The best one-to-one matching of two partitions' clusters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The greatest total weight of a matching, given each row's columns and their weights.
///
/// This is the Hungarian method with shortest augmenting paths (Jonker and Volgenant 1987). It
/// touches only listed pairs, so thousands of clusters that overlap few others each are cheap.
pub(crate) fn heaviest_matching(rows: &[Vec<(usize, i64)>], columns: usize) -> i64 {
    // Each row has a spare column of its own, with weight 0, which stands for no match.
    let options = |row: usize| rows[row].iter().copied().chain([(columns + row, 0)]);
    let len = columns + rows.len();
    let mut price = vec![0; len];
    // For each column that is taken, its row and their weight.
    let mut holder: Vec<Option<(usize, i64)>> = vec![None; len];
    let mut held = vec![usize::MAX; rows.len()];
    let (mut loss, mut bidder) = (vec![i64::MAX; len], vec![(0, 0); len]);
    let (mut heap, mut reached) = (BinaryHeap::new(), Vec::new());
    for start in 0..rows.len() {
        let (mut row, mut base) = (start, 0);
        let free = loop {
            for (column, weight) in options(row) {
                let new = base + price[column] - weight;
                if new < loss[column] {
                    (loss[column], bidder[column]) = (new, (row, weight));
                    reached.push(column);
                    // Among equals a free column comes first, which ends the search soonest.
                    heap.push(Reverse((new, holder[column].is_some(), column)));
                }
            }
            let nearest = std::iter::from_fn(|| heap.pop()).find(|Reverse(e)| e.0 == loss[e.2]);
            let Reverse((lost, _, column)) = nearest.expect("the starting row's spare is free");
            let Some((displaced, weight)) = holder[column] else { break column };
            (row, base) = (displaced, lost + weight - price[column]);
        };
        let mut column = free;
        while column != usize::MAX {
            holder[column] = Some(bidder[column]);
            column = std::mem::replace(&mut held[bidder[column].0], column);
        }
        let paid = loss[free];
        for column in reached.drain(..) {
            price[column] += paid - std::mem::replace(&mut loss[column], i64::MAX).min(paid);
        }
        heap.clear();
    }
    holder.into_iter().flatten().map(|(_, weight)| weight).sum()
}

//! Results as rows and columns.

use persist_topo_core::{Column, Table};

use crate::{Error, Pair, Pairs};

impl Pairs {
    /// A row for each bar: `dim`, `birth` and `death`, which is infinity for a bar that stays open.
    ///
    /// # Errors
    /// None in practice: its columns have one length.
    pub fn to_table(&self) -> Result<Table, Error> {
        Ok(self.barcode().to_table()?)
    }

    /// A row for each bar: the points of its edges, `birth_a`, `birth_b`, `death_a` and `death_b`,
    /// and `cycle`, the points on its cycle with spaces between them.
    ///
    /// ```
    /// use persist_topo::topo_core::Column;
    /// use persist_topo::rips::{Rips, Space};
    ///
    /// let pairs = Rips::new(0).pairs(Space::sparse(3, &[(2, 1, 5.0)]))?;
    /// let deaths = Column::Integer(vec![Some(2), None, None]);
    /// assert_eq!(pairs.edges_table()?.column("death_b"), Some(&deaths));
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    ///
    /// # Errors
    /// None in practice: its columns have one length.
    pub fn edges_table(&self) -> Result<Table, Error> {
        let pairs = || self.as_slice().iter();
        let ends = |edge: fn(&Pair) -> Option<[usize; 2]>, end: usize| {
            Column::Integer(pairs().map(|pair| edge(pair).map(|edge| edge[end] as i64)).collect())
        };
        let cycle = |pair: &Pair| {
            pair.cycle_points().iter().map(usize::to_string).collect::<Vec<_>>().join(" ")
        };
        Ok(Table::default()
            .with("birth_a", ends(|pair| pair.birth_edge, 0))?
            .with("birth_b", ends(|pair| pair.birth_edge, 1))?
            .with("death_a", ends(|pair| pair.death_edge, 0))?
            .with("death_b", ends(|pair| pair.death_edge, 1))?
            .with("cycle", Column::text(pairs().map(cycle)))?)
    }
}

//! One feature's field and hotspots at each well.

use persist_topo_core::Features;

use super::hotspots::{FLOOR, Peak};
use super::model::Model;
use super::tester::Tester;
use crate::{Error, FeatureCall, FeatureDetail, Hotspot, Smoothing};

impl Model {
    /// The wells of the detail are these input rows, which must be in order.
    pub(crate) fn inspect(
        &self,
        values: &impl Features,
        feature: usize,
        call: &FeatureCall,
        rows: &[usize],
    ) -> Result<FeatureDetail, Error> {
        let mut tester = Tester::new(self);
        tester.read(values, feature)?;
        let mut measured = vec![0.0; self.wells()];
        for (well, value) in tester.column.iter() {
            measured[well] =
                self.divisor.map_or(value, |_| value / self.plain_depths[self.rows[well] as usize]);
        }
        let evidence = tester.evidence(|_| true);
        let field = &mut tester.field;
        let heights = evidence.map_or_else(|| vec![0.0; self.wells()], |_| field.at_wells());
        let smoothed = self.at_rows(&heights, rows);

        let peaks = if call.hotspots > Some(0) { field.peaks() } else { Vec::new() };
        let mut wells_above = |peak: &Peak, height: f64| {
            let near = field.surroundings(peak, height).into_iter();
            let near = near
                .filter_map(|well| rows.binary_search(&(self.rows[well as usize] as usize)).ok());
            let mut near: Vec<usize> = near.collect();
            near.sort_unstable();
            near
        };
        let hotspot = |peak: &Peak| {
            let highest = |a: &usize, b: &usize| smoothed[*a].total_cmp(&smoothed[*b]);
            let top = wells_above(peak, peak.birth).into_iter().max_by(highest)?;
            // Between the nodes of a grid the field is a little lower than at its peak.
            let levels = [peak.death.max(FLOOR), peak.death.max(smoothed[top] / 2.0).max(FLOOR)];
            let [wells, core] = levels.map(|height| {
                let mut wells = wells_above(peak, height);
                wells.retain(|&well| smoothed[well] > height || well == top);
                wells
            });
            Some(Hotspot { peak: top, birth: peak.birth, death: peak.death, wells, core })
        };
        let hotspots = peaks.iter().filter_map(hotspot).collect();
        let smoothing = Smoothing::Kernel { scale: call.scale.unwrap_or(self.spacing) };
        Ok(FeatureDetail {
            scores: call.scores,
            values: self.at_rows(&measured, rows),
            smoothed,
            smoothing,
            hotspots,
        })
    }
}

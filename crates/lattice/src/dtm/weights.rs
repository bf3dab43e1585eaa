//! A feature in fixed point, so that sums are exact and do not depend on their order.

use persist_topo_core::{Error as Input, FeatureColumn};

use super::tally::{Packing, Tally};
use super::tiles::Tiles;
use crate::Error;

/// A running weight this close to the mass, relatively, has reached it.
const TOLERANCE: f64 = 1e-9;

pub(super) struct Weights {
    /// The slots of the expressing wells.
    pub(super) slots: Vec<u32>,
    /// Their weights, with a count of 0.
    tallies: Vec<Tally>,
    pub(super) packing: Packing,
    /// The mass, in units of weight.
    pub(super) target: f64,
    /// The smallest tally that has reached the mass.
    pub(super) threshold: Tally,
    /// Whether a boundary shell's wells are taken one by one, and not all in part.
    pub(super) heaviest_first: bool,
}

impl Weights {
    pub(super) fn new(wells: usize, heaviest_first: bool) -> Self {
        let (slots, tallies, target, threshold) = Default::default();
        Self { slots, tallies, packing: Packing::new(wells), target, threshold, heaviest_first }
    }

    pub(super) fn set(
        &mut self,
        tiles: &Tiles,
        feature: &FeatureColumn,
        mass: f64,
    ) -> Result<(), Error> {
        let wells = tiles.slot_of.len();
        Input::check_shape(
            "values, one for each listed well",
            feature.wells.len(),
            feature.values.len(),
        )?;
        Input::check_limit("listed wells", feature.wells.len(), wells)?;
        let mut largest = 0.0;
        for (well, value) in feature.iter() {
            if well >= wells || !(0.0..f64::INFINITY).contains(&value) {
                Input::check_index("well", well, wells)?;
                return Err(Error::Value { well, value });
            }
            largest = if value > largest { value } else { largest };
        }
        if largest == 0.0 {
            return Err(Error::NoWeight);
        }

        let sum: f64 = feature.values.iter().map(|value| value / largest).sum();
        let scale = self.packing.total_weight() / sum;
        self.slots.clear();
        self.tallies.clear();
        let mut total = 0;
        for (well, value) in feature.iter().filter(|&(_, value)| value > 0.0) {
            // Never 0: an expressing well stays one.
            let weight = ((value / largest * scale + 0.5) as i64).max(1);
            total += weight;
            self.slots.push(tiles.slot_of[well]);
            self.tallies.push(self.packing.pack(weight));
        }
        self.target = mass * total as f64;
        self.threshold = self.packing.pack((self.target * (1.0 - TOLERANCE)).ceil() as i64);
        Ok(())
    }

    /// The slot and tally of each expressing well, with a count of 0.
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, Tally)> {
        self.slots.iter().zip(&self.tallies).map(|(&slot, &tally)| (slot as usize, tally))
    }

    /// Adds a shell's wells to the tally inside it, heaviest first, until it reaches the mass.
    pub(super) fn take_heaviest(
        &self,
        mut tally: Tally,
        shell: impl Iterator<Item = Tally>,
        sorted: &mut Vec<Tally>,
    ) -> Tally {
        sorted.clear();
        sorted.extend(shell.filter(|well| well.is_expressing()));
        sorted.sort_unstable();
        while tally < self.threshold
            && let Some(heaviest) = sorted.pop()
        {
            tally += heaviest.counted();
        }
        tally
    }

    /// The slot and tally of every well, each with a count of 1.
    pub(super) fn of_all_wells<'a>(
        &self,
        tiles: &'a Tiles,
    ) -> impl Iterator<Item = (usize, Tally)> + use<'a> {
        let mut tallies = vec![Tally::WELL; tiles.slots()];
        self.iter().for_each(|(slot, tally)| tallies[slot] += tally);
        tiles.occupied.iter().map(move |&slot| (slot as usize, tallies[slot as usize]))
    }
}

//! A feature in fixed point, so that sums are exact and do not depend on their order.

use persist_topo_core::{Error as Input, FeatureColumn};

use super::tiles::Tiles;
use crate::Error;

/// A running weight this close to the mass, relatively, has reached it.
const TOLERANCE: f64 = 1e-9;
/// Totals stay below 2^52, where a float still holds them exactly.
const MOST_WEIGHT_BITS: u32 = 51;

#[derive(Default)]
pub(super) struct Weights {
    /// The slots of the expressing wells.
    pub(super) slots: Vec<u32>,
    /// Their weights, as words with a count of 0.
    pub(super) words: Vec<i64>,
    /// The low bits of a word, which count wells.
    pub(super) count_bits: u32,
    /// The mass, in units of weight.
    pub(super) target: f64,
    /// The least word that has reached the mass.
    pub(super) threshold: i64,
    /// Whether a tipping shell's wells are taken one by one, and not all in part.
    pub(super) heaviest_first: bool,
}

impl Weights {
    pub(super) fn new(heaviest_first: bool) -> Self {
        Self { heaviest_first, ..Self::default() }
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

        self.count_bits = wells.ilog2() + 1;
        let sum: f64 = feature.values.iter().map(|value| value / largest).sum();
        let scale = (1u64 << MOST_WEIGHT_BITS.min(62 - self.count_bits)) as f64 / sum;
        self.slots.clear();
        self.words.clear();
        let mut total = 0;
        for (well, value) in feature.iter().filter(|&(_, value)| value > 0.0) {
            // Never 0: an expressing well stays one.
            let weight = ((value / largest * scale + 0.5) as i64).max(1);
            total += weight;
            self.slots.push(tiles.slot_of[well]);
            self.words.push(weight << self.count_bits);
        }
        self.target = mass * total as f64;
        self.threshold = ((self.target * (1.0 - TOLERANCE)).ceil() as i64) << self.count_bits;
        Ok(())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, i64)> {
        self.slots.iter().zip(&self.words).map(|(&slot, &word)| (slot as usize, word))
    }

    #[inline(always)]
    pub(super) fn count(&self, word: i64) -> i64 {
        word & ((1 << self.count_bits) - 1)
    }

    /// Adds a shell's wells to the word inside it, heaviest first, until it reaches the mass.
    pub(super) fn take_heaviest(
        &self,
        mut word: i64,
        shell: impl Iterator<Item = i64>,
        sorted: &mut Vec<i64>,
    ) -> i64 {
        sorted.clear();
        sorted.extend(shell.filter(|&word| word > 1));
        sorted.sort_unstable();
        while word < self.threshold
            && let Some(heaviest) = sorted.pop()
        {
            word += heaviest | 1;
        }
        word
    }

    /// The word of every well, with its site's slot.
    pub(super) fn of_all_wells<'a>(
        &self,
        tiles: &'a Tiles,
    ) -> impl Iterator<Item = (usize, i64)> + use<'a> {
        let mut words = vec![1; tiles.slots()];
        self.iter().for_each(|(slot, word)| words[slot] += word);
        tiles.occupied.iter().map(move |&slot| (slot as usize, words[slot as usize]))
    }
}

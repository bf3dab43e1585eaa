//! How often a molecule is seen. Dyes and false detections depart from a geometric law, so the chance
//! of one more blink is learnt for each doubling of the number so far.

/// The doublings that have a chance of their own. The last holds for all greater numbers.
const OCTAVES: usize = 8;

pub(super) struct BlinkLaw {
    /// The chance of one more blink after 1, after 2 or 3, after 4 to 7, and so on.
    again: [f64; OCTAVES],
    pub(super) mean: f64,
    /// In each doubling, the geometric law counts for this many blinks.
    geometric_weight: f64,
}

impl BlinkLaw {
    /// The mean must be over 1.
    pub(super) fn geometric(mean: f64, geometric_weight: f64) -> Self {
        Self { again: [1.0 - mean.recip(); OCTAVES], mean, geometric_weight }
    }

    /// The law of these numbers of blinks, each with a weight. This one counts as one molecule more.
    pub(super) fn learn(&mut self, molecules: impl Iterator<Item = (u32, f64)>) {
        let (mut went_on, mut stopped) = ([0.0; OCTAVES], [0.0; OCTAVES]);
        for (blinks, weight) in molecules {
            let last = octave(blinks);
            (0..last).for_each(|earlier| went_on[earlier] += weight * f64::from(1 << earlier));
            went_on[last] += weight * f64::from(blinks - (1 << last));
            stopped[last] += weight;
        }
        let [further, molecules] = [went_on, stopped].map(|sums| sums.iter().sum::<f64>());
        self.mean = (self.mean + molecules + further) / (1.0 + molecules);
        let geometric = self.geometric_weight * (1.0 - self.mean.recip());
        self.again = std::array::from_fn(|k| {
            (went_on[k] + geometric) / (went_on[k] + stopped[k] + self.geometric_weight)
        });
    }

    /// The chance of a single blink.
    pub(super) fn once(&self) -> f64 {
        1.0 - self.again[0]
    }

    /// How much likelier one more blink makes a molecule, whose blinks may come in any order.
    pub(super) fn pull(&self, blinks: u32) -> f64 {
        if blinks == 0 {
            return 0.0;
        }
        let [now, next] = [blinks, blinks + 1].map(|number| self.again[octave(number)]);
        f64::from(blinks + 1) * now * (1.0 - next) / (1.0 - now)
    }
}

fn octave(blinks: u32) -> usize {
    (blinks.ilog2() as usize).min(OCTAVES - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_law_is_learnt_from_its_own_chances() {
        // Half are false detections, and the rest stop at each later blink with a chance of 0.2.
        let chance = |n: u32| if n == 1 { 0.5 } else { 0.1 * 0.8f64.powi(n as i32 - 2) };
        let mut law = BlinkLaw::geometric(9.0, 300.0);
        law.learn((1..200).map(|n| (n, 1e12 * chance(n))));
        approx::assert_relative_eq!(law.mean, 3.5, max_relative = 1e-6);
        approx::assert_relative_eq!(law.once(), 0.5, max_relative = 1e-6);
        for n in 1..30 {
            let expected = f64::from(n + 1) * chance(n + 1) / chance(n);
            approx::assert_relative_eq!(law.pull(n), expected, max_relative = 1e-4);
        }
    }
}

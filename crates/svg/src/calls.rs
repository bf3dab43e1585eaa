use std::fmt;

use persist_topo_core::{Column, Error as Input, Parameters, Table};

use crate::p_values::{p_values, q_values};
use crate::{Error, FeatureScore, Method, Scores, elbow};

/// Fewer detected features than this are a chosen panel, with no tail of noise to make an elbow.
const MIN_FOR_ELBOW: usize = 1000;

/// Which of the ranked features to call spatially variable.
///
/// By default they are those at or above the elbow of the rank curve whose q-value is at most 0.05;
/// pure noise has an elbow too. With fewer than 1,000 detected features, or a curve with no elbow,
/// the q-value alone decides. Without p-values, the rank alone does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cutoff {
    limit: Limit,
    fdr: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Limit {
    Elbow(f64),
    Top(usize),
    Score(f64),
}

impl Default for Cutoff {
    fn default() -> Self {
        Self::elbow(1.0)
    }
}

impl Cutoff {
    /// Ranks up to `sensitivity` times the elbow.
    pub fn elbow(sensitivity: f64) -> Self {
        Self { limit: Limit::Elbow(sensitivity), fdr: 0.05 }
    }

    /// The best `count` ranks, in place of the elbow.
    pub fn top(count: usize) -> Self {
        Self { limit: Limit::Top(count), ..Self::default() }
    }

    /// Scores of at least `min`, in place of the elbow.
    pub fn score(min: f64) -> Self {
        Self { limit: Limit::Score(min), ..Self::default() }
    }

    /// Sets the largest q-value that is called.
    #[must_use]
    pub fn fdr(self, fdr: f64) -> Self {
        Self { fdr, ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is scored.
    ///
    /// # Errors
    /// If a parameter is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        Input::check(
            "the false discovery rate",
            self.fdr,
            self.fdr > 0.0 && self.fdr <= 1.0,
            "above 0 and at most 1",
        )?;
        match self.limit {
            Limit::Elbow(sensitivity) => Input::check_positive("sensitivity", sensitivity)?,
            Limit::Score(min) => Input::check("the minimum score", min, min >= 0.0, "at least 0")?,
            Limit::Top(_) => {}
        }
        Ok(self)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        let (sensitivity, top, min_score) = match self.limit {
            Limit::Elbow(sensitivity) => (sensitivity, None, None),
            Limit::Top(count) => (1.0, Some(count), None),
            Limit::Score(min_score) => (1.0, None, Some(min_score)),
        };
        Parameters::default()
            .with("sensitivity", sensitivity)
            .with("top", top)
            .with("min_score", min_score)
            .with("fdr", self.fdr)
    }
}

/// The rule that decided the calls. It displays as a sentence fragment.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Rule {
    /// The worst rank that could be called, if rank was part of the rule.
    pub last_rank: Option<usize>,
    /// The largest q-value that could be called, if there were any.
    pub fdr: Option<f64>,
    basis: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Basis {
    Elbow,
    NoElbow,
    Panel,
    Top,
    Score(f64),
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rank = self.last_rank.unwrap_or(0);
        match (self.basis, self.fdr) {
            (Basis::Panel, Some(fdr)) => {
                return write!(
                    f,
                    "q at most {fdr} alone, as fewer than {MIN_FOR_ELBOW} features are detected"
                );
            }
            (Basis::NoElbow, Some(fdr)) => {
                return write!(f, "q at most {fdr} alone, as the rank curve has no elbow");
            }
            (Basis::NoElbow | Basis::Panel, None) => {
                return write!(f, "none, as the rank curve has no elbow");
            }
            (Basis::Elbow, _) => write!(f, "rank at most {rank}, from the elbow")?,
            (Basis::Top, _) => write!(f, "rank at most {rank}")?,
            (Basis::Score(min), _) => write!(f, "score at least {min}")?,
        }
        self.fdr.map_or(Ok(()), |fdr| write!(f, ", and q at most {fdr}"))
    }
}

/// One feature's scores and verdict.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureCall {
    /// The feature's measures.
    pub scores: FeatureScore,
    /// 1 for the highest score; ties are in input order.
    pub rank: usize,
    /// The chance of a score as high if the values were exchangeable between wells.
    pub p_value: Option<f64>,
    /// The p-value adjusted over the detected features (Benjamini-Hochberg).
    pub q_value: Option<f64>,
    /// Whether the feature is called spatially variable.
    pub svg: bool,
    /// Whether one well holds far more of the feature than its depth explains; none unless the
    /// values are whole-number counts.
    pub single_well: Option<bool>,
}

/// Ranked features, with the spatially variable ones marked.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Calls {
    /// Each feature, in input order.
    pub features: Vec<FeatureCall>,
    /// The number of features that vary between wells.
    pub detected: usize,
    /// The rank at the elbow of the curve of scores, if it has one.
    pub elbow: Option<usize>,
    /// The rule that was used.
    pub rule: Rule,
}

impl Scores {
    /// Ranks the features and calls the spatially variable ones.
    ///
    /// ```
    /// use persist_topo_lattice::Lattice;
    /// use persist_topo_svg::{Coss, Cutoff, Pattern, Section, TissueSimulation};
    ///
    /// let data = TissueSimulation::new(15, 15).plant(Pattern::Noise, 4).plant(Pattern::Layer, 1).run()?.data;
    /// let section = Section::new(Lattice::fit(data.coordinates.view())?, &data.matrix)?;
    /// let calls = Coss::new().p_values(false).score(&section, &data.matrix)?.call(Cutoff::top(1))?;
    /// assert_eq!(calls.called(), [4]);
    /// assert_eq!(calls.to_table(&data.feature_names, &data.feature_ids)?.numbers("rank")?[4], 1.0);
    /// # Ok::<(), persist_topo_svg::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the cutoff is out of range, or too few blocks have been scored for p-values.
    pub fn call(&self, cutoff: Cutoff) -> Result<Calls, Error> {
        let Cutoff { limit, fdr } = cutoff.check()?;
        let scores = self.features();
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[b].score.total_cmp(&scores[a].score));
        let detected: Vec<usize> =
            order.iter().copied().filter(|&f| scores[f].is_detected()).collect();
        let curve =
            |features: &[usize]| features.iter().map(|&f| scores[f].score).collect::<Vec<_>>();
        let elbow = match self.settings.method {
            Method::Standardised => elbow::deepest(&curve(&detected)),
            Method::Paper | Method::Package => elbow::first(&curve(&order)),
        };

        let tested = self.shuffles() > 0;
        let (basis, last_rank) = match (limit, elbow) {
            (Limit::Top(count), _) => (Basis::Top, Some(count)),
            (Limit::Score(min), _) => {
                (Basis::Score(min), Some(order.partition_point(|&f| scores[f].score >= min)))
            }
            _ if tested && detected.len() < MIN_FOR_ELBOW => (Basis::Panel, None),
            (Limit::Elbow(sensitivity), Some(elbow)) => {
                (Basis::Elbow, Some((sensitivity * elbow as f64 + 1e-9) as usize))
            }
            (Limit::Elbow(_), None) => (Basis::NoElbow, (!tested).then_some(0)),
        };

        let comparisons = self.settings.wells as f64 * detected.len() as f64;
        let mut features: Vec<_> = (scores.iter().zip(&self.single_well_tails))
            .map(|(&scores, tail)| FeatureCall {
                scores,
                rank: 0,
                p_value: tested.then_some(1.0),
                q_value: tested.then_some(1.0),
                svg: false,
                single_well: tail.map(|tail| scores.is_detected() && tail * comparisons < 0.05),
            })
            .collect();
        if tested {
            let varying: Vec<_> = detected.iter().map(|&f| scores[f]).collect();
            let p = p_values(&varying, &self.nulls)?;
            for ((&feature, q), p) in detected.iter().zip(q_values(&p)).zip(p) {
                (features[feature].p_value, features[feature].q_value) = (Some(p), Some(q));
            }
        }
        for (rank, &feature) in (1..).zip(&order) {
            let call = &mut features[feature];
            call.rank = rank;
            call.svg = call.scores.is_detected()
                && last_rank.is_none_or(|last| rank <= last)
                && call.q_value.is_none_or(|q| q <= fdr);
        }
        let rule = Rule { last_rank, fdr: tested.then_some(fdr), basis };
        Ok(Calls { features, detected: detected.len(), elbow, rule })
    }
}

impl Calls {
    /// Every feature's index, best first.
    pub fn ranked(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.features.len()).collect();
        order.sort_unstable_by_key(|&feature| self.features[feature].rank);
        order
    }

    /// The indices of the spatially variable features, best first.
    pub fn called(&self) -> Vec<usize> {
        self.ranked().into_iter().filter(|&feature| self.features[feature].svg).collect()
    }

    /// The indices of the features that are high in a single well, best first.
    pub fn single_wells(&self) -> Vec<usize> {
        self.ranked().into_iter().filter(|&f| self.features[f].single_well == Some(true)).collect()
    }

    /// A row for each feature, with the columns `feature`, `id`, `coss`, `score`, `ratio`, `rank`,
    /// `p_value`, `q_value`, `svg`, `single_well`, `possible_artefact` and `wells_expressed`.
    ///
    /// # Errors
    /// If there is not one name and one id for each feature.
    pub fn to_table(&self, names: &[String], ids: &[String]) -> Result<Table, Error> {
        let calls = || self.features.iter();
        Ok(Table::default()
            .with("feature", Column::text(names))?
            .with("id", Column::text(ids))?
            .with("coss", Column::floats(calls().map(|c| c.scores.coss)))?
            .with("score", Column::floats(calls().map(|c| c.scores.score)))?
            .with("ratio", Column::floats(calls().map(|c| c.scores.ratio)))?
            .with("rank", Column::counts(calls().map(|c| c.rank)))?
            .with("p_value", Column::floats(calls().map(|c| c.p_value)))?
            .with("q_value", Column::floats(calls().map(|c| c.q_value)))?
            .with("svg", Column::flags(calls().map(|c| c.svg)))?
            .with("single_well", Column::flags(calls().map(|c| c.single_well)))?
            .with(
                "possible_artefact",
                Column::flags(calls().map(|c| c.scores.is_possible_artefact())),
            )?
            .with("wells_expressed", Column::counts(calls().map(|c| c.scores.wells_expressed)))?)
    }
}

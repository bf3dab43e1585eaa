use persist_topo_core::{Column, Table};

use crate::cutoff::Limit;
use crate::multiscale::{judge, ranks};
use crate::{Cutoff, Error, FeatureScore, Method, Rule, Scores, elbow, single_well};

/// One feature's scores and verdict.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureCall {
    /// The feature's measures.
    pub scores: FeatureScore,
    /// 1 for the highest score; ties are in input order.
    pub rank: usize,
    /// The same by CoSS: the rank of [`FeatureScore::coss_score`].
    pub coss_rank: usize,
    /// Whether that rank is at or above the elbow of the rank curve.
    pub above_elbow: bool,
    /// See [`FeatureTest::p_value`](crate::FeatureTest::p_value). This and the next four come from
    /// the multiscale test, and are none without it.
    pub p_value: Option<f64>,
    /// The p-value adjusted over the detected features (Benjamini-Hochberg).
    pub q_value: Option<f64>,
    /// See [`FeatureTest::effect`](crate::FeatureTest::effect).
    pub effect: Option<f64>,
    /// See [`FeatureTest::scale`](crate::FeatureTest::scale).
    pub scale: Option<f64>,
    /// See [`FeatureTest::hotspots`](crate::FeatureTest::hotspots).
    pub hotspots: Option<usize>,
    /// Whether the feature is called spatially variable.
    pub svg: bool,
    /// Whether it is called, but would not be without one hotspot of under 2% of the wells. Without
    /// p-values it is the paper's rule, [`FeatureScore::is_possible_artefact`].
    pub possible_artefact: bool,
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
    /// The CoSS rank at the elbow of the rank curve, if it has one.
    pub elbow: Option<usize>,
    /// The rule that was used.
    pub rule: Rule,
}

impl Scores {
    /// Ranks the features and calls the spatially variable ones.
    ///
    /// ```
    /// use persist_topo::lattice::Lattice;
    /// use persist_topo::svg::{Coss, Cutoff, Pattern, Section, TissueSimulation};
    ///
    /// let data = TissueSimulation::new(15, 15).plant(Pattern::Noise, 4).plant(Pattern::Layer, 1).run()?.data;
    /// let section = Section::new(Lattice::fit(data.coordinates.view())?, &data.matrix)?;
    /// let calls = Coss::new().score(&section, &data.matrix)?.call(Cutoff::top(1))?;
    /// assert_eq!(calls.called(), [4]);
    /// assert_eq!(calls.to_table(&data.feature_names, &data.feature_ids)?.numbers("rank")?[4], 1.0);
    /// # Ok::<(), persist_topo::svg::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the cutoff is out of range.
    pub fn call(&self, cutoff: Cutoff) -> Result<Calls, Error> {
        let (Cutoff { limit, fdr }, mut scores) = (cutoff.check()?, self.features().to_vec());
        let tests = self.settings.tested_wells.map(|wells| judge(&self.measures, wells, fdr));
        if self.settings.method == Method::Multiscale {
            scores
                .iter_mut()
                .zip(tests.iter().flatten())
                .for_each(|(scores, test)| scores.score = test.score);
        }
        let by = |key: fn(&FeatureScore) -> f64| ranks(&scores.iter().map(key).collect::<Vec<_>>());
        let (ranks, coss_ranks) = (by(|scores| scores.score), by(|scores| scores.coss_score));
        let (elbow, detected) = (self.elbow(), scores.iter().filter(|s| s.is_detected()).count());

        let limit = limit.or(tests.is_none().then_some(Limit::Elbow(1.0)));
        let last_rank = limit.and_then(|limit| match limit {
            Limit::Elbow(sensitivity) => elbow.map(|at| (sensitivity * at as f64 + 1e-9) as usize),
            Limit::Top(count) => Some(count),
            Limit::Score(min) => Some(scores.iter().filter(|scores| scores.score >= min).count()),
        });
        let limited = if matches!(limit, Some(Limit::Elbow(_))) { &coss_ranks } else { &ranks };
        let call = |(at, &scores): (usize, &FeatureScore)| {
            let test = tests.as_ref().map(|tests| tests[at]);
            let is_detected = test.map_or(scores.is_detected(), |test| test.scale.is_some());
            let is_within = last_rank.map_or(test.is_some(), |last| limited[at] <= last);
            let svg = is_detected && is_within && test.is_none_or(|test| test.q_value <= fdr);
            let stands_out =
                |tail| is_detected && single_well::stands_out(tail, self.settings.wells, detected);
            FeatureCall {
                scores,
                rank: ranks[at],
                coss_rank: coss_ranks[at],
                above_elbow: scores.is_detected()
                    && elbow.is_some_and(|last| coss_ranks[at] <= last),
                p_value: test.map(|test| test.p_value),
                q_value: test.map(|test| test.q_value),
                effect: test.map(|test| test.effect),
                scale: test.and_then(|test| test.scale),
                hotspots: test.map(|test| test.hotspots),
                svg,
                possible_artefact: test
                    .map_or(scores.is_possible_artefact(), |t| svg && t.possible_artefact),
                single_well: test
                    .map_or(self.single_well_tails[at].map(stands_out), |t| t.single_well),
            }
        };
        let features = scores.iter().enumerate().map(call).collect();
        let rule = Rule { last_rank, fdr: tests.is_some().then_some(fdr), limit };
        Ok(Calls { features, detected, elbow, rule })
    }

    fn elbow(&self) -> Option<usize> {
        let is_papers = matches!(self.settings.method, Method::Paper | Method::Package);
        let counted = self.features().iter().filter(|scores| is_papers || scores.is_detected());
        let mut curve: Vec<f64> = counted.map(|scores| scores.coss_score).collect();
        curve.sort_unstable_by(|a, b| b.total_cmp(a));
        if is_papers { elbow::first(&curve) } else { elbow::deepest(&curve) }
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
    /// `p_value`, `q_value`, `svg`, `single_well`, `possible_artefact`, `wells_expressed`, `effect`,
    /// `scale`, `hotspots`, `coss_score`, `coss_rank` and `above_elbow`.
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
            .with("possible_artefact", Column::flags(calls().map(|c| c.possible_artefact)))?
            .with("wells_expressed", Column::counts(calls().map(|c| c.scores.wells_expressed)))?
            .with("effect", Column::floats(calls().map(|c| c.effect)))?
            .with("scale", Column::floats(calls().map(|c| c.scale)))?
            .with("hotspots", Column::Integer(calls().map(|c| Some(c.hotspots? as i64)).collect()))?
            .with("coss_score", Column::floats(calls().map(|c| c.scores.coss_score)))?
            .with("coss_rank", Column::counts(calls().map(|c| c.coss_rank)))?
            .with("above_elbow", Column::flags(calls().map(|c| c.above_elbow)))?)
    }
}

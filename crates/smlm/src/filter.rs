use std::ops::RangeInclusive;

use ndarray::Axis;
use persist_topo_core::{Detections, Parameters};
use rayon::prelude::*;

use crate::error::{check_dims, required};
use crate::{Error, Input, Region};

/// Which detections to analyse. The default keeps all, and every limit is inclusive.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::Detections;
/// use persist_topo::smlm::Filter;
///
/// let mut detections = Detections::new(array![[0, 0], [5, 5], [9, 9]].view())?;
/// detections.photons = Some(vec![1500.0, 800.0, 1000.0]);
/// assert_eq!(Filter::default().min_photons(1000.0).apply(detections)?.rows, [0, 2]);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[must_use]
pub struct Filter {
    min_photons: Option<f64>,
    max_uncertainty: Option<f64>,
    frames: Option<RangeInclusive<i64>>,
    channel: Option<String>,
    pub(crate) region: Option<Region>,
    dims: Option<usize>,
}

impl Filter {
    /// Keeps detections with at least this many photons.
    pub fn min_photons(self, photons: f64) -> Self {
        Self { min_photons: Some(photons), ..self }
    }

    /// Keeps detections with at most this uncertainty.
    pub fn max_uncertainty(self, uncertainty: f64) -> Self {
        Self { max_uncertainty: Some(uncertainty), ..self }
    }

    /// Keeps detections in these frames.
    pub fn frames(self, frames: RangeInclusive<i64>) -> Self {
        Self { frames: Some(frames), ..self }
    }

    /// Keeps detections of the channel with this name.
    pub fn channel(self, name: impl Into<String>) -> Self {
        Self { channel: Some(name.into()), ..self }
    }

    /// Keeps detections whose x and y are in this region.
    pub fn region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// With 2, drops z. With 3, requires it.
    pub fn dims(self, dims: usize) -> Self {
        Self { dims: Some(dims), ..self }
    }

    /// Checks the limits, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_limits()?;
        Ok(self)
    }

    fn check_limits(&self) -> Result<(), Input> {
        for (name, limit) in [
            ("the minimum photon count", self.min_photons),
            ("the maximum uncertainty", self.max_uncertainty),
        ] {
            limit.map_or(Ok(()), |limit| Input::check(name, limit, limit >= 0.0, "at least 0"))?;
        }
        if let Some(frames) = &self.frames {
            let last = *frames.end() as f64;
            Input::check("the last frame", last, !frames.is_empty(), "at least the first")?;
        }
        self.dims.map_or(Ok(()), check_dims)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        let (first, last) = self.frames.clone().map(RangeInclusive::into_inner).unzip();
        Parameters::default()
            .with("min_photons", self.min_photons)
            .with("max_uncertainty", self.max_uncertainty)
            .with("first_frame", first.filter(|&frame| frame > i64::MIN))
            .with("last_frame", last.filter(|&frame| frame < i64::MAX))
    }

    /// The detections that pass, in their order and with their input rows.
    ///
    /// # Errors
    /// If a limit is out of range, or is on a column that the detections lack.
    pub fn apply(&self, detections: Detections) -> Result<Detections, Error> {
        self.select(detections, true)
    }

    /// As [`apply`](Self::apply). Leaving nothing is an error unless it `may_be_empty`.
    pub(crate) fn select(
        &self,
        mut detections: Detections,
        may_be_empty: bool,
    ) -> Result<Detections, Error> {
        self.check_limits()?;
        detections.validate()?;
        if let Some(dims) = self.dims {
            if dims > detections.dims() {
                return Err(Error::MissingColumn { step: "a 3D analysis", column: "z" });
            } else if dims < detections.dims() {
                let lateral = detections.coordinates.slice_axis(Axis(1), (..2).into());
                detections.coordinates = lateral.as_standard_layout().into_owned();
            }
        }
        let tests = self.tests(&detections)?;
        let passes = |&at: &usize| tests.iter().all(|(_, test)| test(at));
        let positions = (0..detections.len()).into_par_iter().with_min_len(4096);
        let kept: Option<Vec<usize>> =
            (!tests.is_empty()).then(|| positions.filter(passes).collect());
        if !may_be_empty && !detections.is_empty() && kept.as_ref().is_some_and(Vec::is_empty) {
            let culprit = tests.iter().find(|(_, test)| !(0..detections.len()).any(test));
            let filter = culprit.map_or("the filters together".to_owned(), |(name, _)| name());
            return Err(Error::NothingKept { detections: detections.len(), filter });
        }
        drop(tests);
        Ok(match kept {
            Some(kept) => detections.select(&kept),
            None => detections,
        })
    }

    fn tests<'a>(&'a self, detections: &'a Detections) -> Result<Vec<Test<'a>>, Error> {
        let mut tests: Vec<Test> = Vec::new();
        if let Some(min) = self.min_photons {
            let photons = required(&detections.photons, "a photon filter", "photon count")?;
            let name =
                move || format!("the minimum photon count of {min}; they have {}", range(photons));
            tests.push((Box::new(name), Box::new(move |at| photons[at] >= min)));
        }
        if let Some(max) = self.max_uncertainty {
            let values = required(&detections.uncertainty, "an uncertainty filter", "uncertainty")?;
            let name =
                move || format!("the maximum uncertainty of {max}; theirs are {}", range(values));
            tests.push((Box::new(name), Box::new(move |at| values[at] <= max)));
        }
        if let Some(frames) = &self.frames {
            let frame = required(&detections.frame, "a frame filter", "frame")?;
            let name = || {
                format!(
                    "the limits on frames; theirs are {}",
                    range(&frame.iter().map(|&f| f as f64).collect::<Vec<_>>())
                )
            };
            tests.push((Box::new(name), Box::new(move |at| frames.contains(&frame[at]))));
        }
        if let Some(name) = &self.channel {
            let channel = required(&detections.channel, "choosing a channel", "channel")?;
            let unknown =
                || Error::UnknownChannel { name: name.clone(), known: channel.names.clone() };
            let code = channel.names.iter().position(|known| known == name).ok_or_else(unknown)?;
            let choice = move || format!("the choice of channel `{name}`");
            tests.push((Box::new(choice), Box::new(move |at| channel.codes[at] as usize == code)));
        }
        if let Some(region) = &self.region {
            let points = &detections.coordinates;
            let name = || {
                let [x, y] = [0, 1].map(|axis| range(points.column(axis)));
                format!(
                    "the region; their x is {x} and their y {y}, so give the region in that unit"
                )
            };
            let contains = move |at| region.contains([points[[at, 0]], points[[at, 1]]]);
            tests.push((Box::new(name), Box::new(contains)));
        }
        Ok(tests)
    }
}

/// A limit's name for a message, and whether a detection is within it.
type Test<'a> = (Box<dyn Fn() -> String + Sync + 'a>, Box<dyn Fn(usize) -> bool + Sync + 'a>);

fn range<'a>(values: impl IntoIterator<Item = &'a f64>) -> String {
    let extremes = |[min, max]: [f64; 2], &value: &f64| [min.min(value), max.max(value)];
    let [min, max] = values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], extremes);
    format!("from {} to {}", min as f32, max as f32)
}

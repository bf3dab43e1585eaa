//! Whole analyses of an input that is in memory, with their tables: what the Python package wraps.

use std::time::Instant;

use ndarray::s;
use persist_topo_io::{LocalisationReader, SpatialReader};
use persist_topo_rips::Rips;
use persist_topo_smlm::{Analysis, Clusterer, Consensus, Correlation};
use persist_topo_svg::{Cohort, SpatialAnalysis};

use crate::{Measured, Result, best_of, peak_megabytes};

/// The answer is the number of rows in the main table.
pub(crate) fn run(name: &str, path: &str, samples: usize) -> Result<Measured> {
    let reader = SpatialReader::new().columns((name == "covariates").then_some("zone"));
    let section = || Ok(reader.read_annotated(path)?.data);
    let field = || Ok(LocalisationReader::new().read(path)?.data);
    let analyse =
        |analysis: Analysis| measure(field, |data| Ok(analysis.run(data)?.tables()[1].1.rows()));
    match name {
        "coss" => {
            measure(section, |data| Ok(SpatialAnalysis::new().run(data)?.tables()[0].1.rows()))
        }
        "covariates" => measure(section, |data| {
            Ok(SpatialAnalysis::new().covariates(["zone"]).run(data)?.tables()[0].1.rows())
        }),
        "blinks" => analyse(Analysis::default().merge_blinks(50.0)),
        "correlation" => {
            measure(field, |data| Ok(Correlation::new().run(&data)?.to_table().rows()))
        }
        "cluster" => analyse(Analysis::default()),
        "tomato" => analyse(Analysis::new(Clusterer::tomato(25.0, 10.0))),
        "topology" => analyse(Analysis::default().topology(Consensus::default().replicates(10))),
        "rips" => measure(field, |data| {
            Ok(Rips::new(1).compute(data.coordinates.slice(s![.., ..2]))?.to_table()?.rows())
        }),
        "compare" => {
            let result = SpatialAnalysis::new().run(section()?)?;
            let sample = |at: usize| result.sample(&at.to_string(), ["a", "b"][at % 2]);
            measure(
                || Ok(()),
                |()| {
                    let found =
                        Cohort::new().compare(&(0..samples).map(sample).collect::<Vec<_>>())?;
                    found.combined.to_table()?;
                    Ok(found.to_table()?.rows())
                },
            )
        }
        _ => Err(format!("unknown workflow {name}").into()),
    }
}

/// Reading is outside the time. The peak is that of the first run, with its input.
fn measure<T>(read: impl Fn() -> Result<T>, work: impl Fn(T) -> Result<usize>) -> Result<Measured> {
    let mut seconds = f64::INFINITY;
    let (_, rows) = best_of(|| {
        let input = read()?;
        // Linux then forgets the reader's peak.
        std::fs::write("/proc/self/clear_refs", "5")?;
        let started = Instant::now();
        let rows = work(input)?;
        seconds = seconds.min(started.elapsed().as_secs_f64());
        peak_megabytes();
        Ok(rows)
    })?;
    Ok((seconds, vec![rows as f64]))
}

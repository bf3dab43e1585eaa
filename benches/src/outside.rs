//! Benchmarks of spatially variable genes that others designed, in `benchmarks/genes` of the data.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use hdf5_reader::Hdf5File;
use persist_topo_core::{Features, SparseMatrix, SpatialData};
use persist_topo_io::SpatialReader;
use persist_topo_kernels::median;
use persist_topo_svg::{Calls, Normalise};

use crate::ranking::{average_precision, kendall, spearman};

/// The sets' names.
pub const NAMES: [&str; 14] = [
    "mixture_brain",
    "mixture_breast",
    "mixture_cortex",
    "spark_2",
    "spark_3",
    "spark_4",
    "sparkx_hotspot",
    "nnsvg_broad_weak",
    "nnsvg_small_strong",
    "nnsvg_small_weak",
    "sepal_images",
    "real_breast",
    "real_cortex",
    "real_starmap",
];
/// Genes in fewer wells of a real section are not judged.
const MIN_WELLS: usize = 20;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// One section, and what is known of its genes.
pub struct Set {
    pub data: SpatialData,
    /// `None` for the designs that simulate no depth.
    pub normalise: Normalise,
    truth: Truth,
}

enum Truth {
    /// Whether each gene is spatial.
    Planted(Vec<bool>),
    /// Each gene's pattern, and the share of it that is not shuffled.
    Mixed(Vec<f64>, Vec<f64>),
    /// The share of each gene's variance that the labelled regions explain.
    Explained(Vec<Option<f64>>),
}

impl Set {
    pub fn read(data_folder: &Path, name: &str) -> Result<Self> {
        let path = data_folder.join(format!("benchmarks/genes/{name}.h5ad"));
        let (data, file) = (SpatialReader::new().read(&path)?.data, Hdf5File::open(&path)?);
        let design = name.split('_').next().unwrap_or(name);
        let truth = match design {
            "mixture" => {
                Truth::Mixed(numbers(&file, "var/group/codes")?, numbers(&file, "var/truth")?)
            }
            "real" => {
                Truth::Explained(explained(&data.matrix, &numbers(&file, "obs/label/codes")?))
            }
            _ => Truth::Planted(numbers(&file, "var/truth")?.iter().map(|&v| v > 0.0).collect()),
        };
        let has_depth = !["mixture", "nnsvg", "sepal"].contains(&design);
        Ok(Self {
            data,
            normalise: if has_depth { Normalise::Auto } else { Normalise::None },
            truth,
        })
    }

    /// The set's own measure of a ranking, which is at most 1.
    pub fn measure(&self, scores: &[f64]) -> f64 {
        match &self.truth {
            Truth::Planted(truth) => average_precision(scores, truth),
            Truth::Mixed(patterns, shares) => {
                let mut groups: BTreeMap<i64, Vec<_>> = BTreeMap::new();
                for ((&pattern, &share), &score) in patterns.iter().zip(shares).zip(scores) {
                    groups.entry(pattern as i64).or_default().push([score, share]);
                }
                groups.values().map(|pairs| kendall(pairs)).sum::<f64>() / groups.len() as f64
            }
            Truth::Explained(shares) => {
                let pairs =
                    scores.iter().zip(shares).filter_map(|(&score, &share)| Some([score, share?]));
                spearman(&pairs.collect::<Vec<_>>())
            }
        }
    }

    /// Where genes were planted, the share of them that is called and the share of calls that is false.
    pub fn power_and_fdr(&self, calls: &Calls) -> Option<[f64; 2]> {
        let Truth::Planted(truth) = &self.truth else { return None };
        let (called, planted) = (calls.called(), truth.iter().filter(|&&is_true| is_true).count());
        let hits = called.iter().filter(|&&gene| truth[gene]).count();
        Some([
            hits as f64 / planted as f64,
            (called.len() - hits) as f64 / called.len().max(1) as f64,
        ])
    }
}

fn numbers(file: &Hdf5File, name: &str) -> Result<Vec<f64>> {
    let dataset = file.dataset(name)?;
    let floats = dataset.read_array::<f64>().map(|values| values.iter().copied().collect());
    let longs =
        |_| dataset.read_array::<i64>().map(|values| values.iter().map(|&v| v as f64).collect());
    let bytes =
        |_| dataset.read_array::<i8>().map(|values| values.iter().map(|&v| f64::from(v)).collect());
    Ok(floats.or_else(longs).or_else(bytes)?)
}

/// Each well's factor to the median total.
pub fn to_median_depth(counts: &SparseMatrix) -> Vec<f64> {
    let mut totals = vec![0.0; counts.wells()];
    for (wells, values) in (0..counts.features()).map(|gene| counts.feature(gene)) {
        wells.iter().zip(values).for_each(|(&well, value)| totals[well as usize] += value);
    }
    let depth = median(&mut totals.clone());
    totals.iter().map(|total| depth / total).collect()
}

/// On log(1 + counts at the median depth). Wells with no label are one more region.
fn explained(counts: &SparseMatrix, labels: &[f64]) -> Vec<Option<f64>> {
    let (factors, region) = (to_median_depth(counts), |well: usize| (labels[well] + 1.0) as usize);
    let mut sizes = [0.0; 128];
    (0..labels.len()).for_each(|well| sizes[region(well)] += 1.0);
    let of_gene = |gene| {
        let ((wells, values), mut sums, mut squares) = (counts.feature(gene), [0.0; 128], 0.0);
        for (well, value) in wells.iter().map(|&well| well as usize).zip(values) {
            let log = (value * factors[well]).ln_1p();
            sums[region(well)] += log;
            squares += log * log;
        }
        let overall = sums.iter().sum::<f64>().powi(2) / labels.len() as f64;
        let between: f64 =
            sums.iter().zip(sizes).map(|(sum, size)| sum * sum / f64::max(size, 1.0)).sum();
        (wells.len() >= MIN_WELLS).then(|| (between - overall) / (squares - overall))
    };
    (0..counts.features()).map(of_gene).collect()
}

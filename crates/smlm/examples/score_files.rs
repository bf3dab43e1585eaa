//! Gives each method's best adjusted Rand index on CSV files whose columns are x, y and the true
//! cluster, with 0 for noise. Pass the files' paths as arguments.

mod shared;

use std::error::Error;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use persist_topo_core::Detections;
use persist_topo_tomato::Labels;

fn read(path: &Path) -> Result<(Detections, Labels), Box<dyn Error>> {
    let mut reader = csv::Reader::from_path(path)?;
    let rows: Vec<(f64, f64, u64)> = reader.deserialize().collect::<Result<_, _>>()?;
    let points: Vec<[f64; 2]> = rows.iter().map(|&(x, y, _)| [x, y]).collect();
    let truth = rows.iter().map(|&(_, _, cluster)| (cluster > 0).then_some(cluster)).collect();
    Ok((Detections::from_coordinates(Array2::from(points))?, truth))
}

fn main() -> Result<(), Box<dyn Error>> {
    let radii: Vec<f64> = (2..=20).map(|i| f64::from(5 * i)).collect();
    for (at, path) in std::env::args_os().skip(1).map(PathBuf::from).enumerate() {
        let (detections, truth) = read(&path)?;
        let ranges = detections.coordinates.columns().into_iter().map(|values| {
            values.fold(f64::MIN, |a, &b| a.max(b)) - values.fold(f64::MAX, |a, &b| a.min(b))
        });
        let size: f64 = ranges.product();
        let mean_density = detections.len() as f64 / size;
        let sweeps = shared::sweeps(&radii, 2, size, mean_density);
        if at == 0 {
            shared::print_header("File", &sweeps);
        }
        print!("| {} |", path.file_stem().unwrap_or_default().display());
        for (_, sweep) in sweeps {
            let result = sweep.run(&[(&detections, Some(&truth))])?;
            let best = result.best_by(|score| score.adjusted_rand).expect("the file has a truth");
            let index = best.score.unwrap_or_default().adjusted_rand;
            print!(" {index:.3} ({}) |", shared::parameters(best, mean_density));
        }
        println!();
    }
    Ok(())
}

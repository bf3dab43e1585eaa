//! Results of other programs on real inputs, in the folder that `PERSIST_TOPO_DATA` names.

use ndarray::{Array2, s};
use persist_topo_rips::{Rips, Space};

use crate::assert_close;

/// The numbers on each line that has any.
fn rows(file: &str) -> Vec<Vec<f64>> {
    let folder = std::env::var("PERSIST_TOPO_DATA").expect("PERSIST_TOPO_DATA is not set");
    let text = std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
    let numbers =
        |line: &str| line.split([',', ' ', '\t']).filter_map(|field| field.parse().ok()).collect();
    text.lines().map(numbers).filter(|row: &Vec<f64>| !row.is_empty()).collect()
}

fn bar(row: &[f64]) -> (usize, f64, f64) {
    (row[0] as usize, row[1], row[2])
}

fn expected(name: &str) -> Vec<(usize, f64, f64)> {
    rows(&format!("expected/{name}.bars.csv")).iter().map(|row| bar(row)).collect()
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn standard_benchmarks_match_ripser() {
    for (name, rips) in [("dragon1000", Rips::new(1)), ("o3_1024", Rips::new(2).max_scale(1.8))] {
        let rows = rows(&format!("rips/{name}.txt"));
        let points = Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap();
        assert_close(&rips.compute(&points).unwrap(), &expected(name), 1e-6);
    }
    for name in ["projective_plane", "sphere_3_192"] {
        let lower = rows(&format!("rips/{name}.lower_distance_matrix"));
        let space = Space::metric(lower.len() + 1, |a, b| lower[b - 1][a]);
        assert_close(&Rips::new(2).compute(space).unwrap(), &expected(name), 1e-6);
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn nuclear_pores_match_gudhi() {
    let (detections, bars) = (rows("smlm/nup107.csv"), rows("expected/nup107.bars.csv"));
    let counts = rows("expected/nup107.counts.csv");
    assert_eq!(counts.len(), 356);
    for counts in counts {
        let own = detections.iter().filter(|row| row[5] == counts[0]);
        let xyz = Array2::from(own.map(|row| [row[0], row[1], row[2]]).collect::<Vec<_>>());
        let barcode = Rips::new(2).compute(&xyz).unwrap();
        if counts[0] <= 40.0 {
            let own = bars.iter().filter(|row| row[0] == counts[0]);
            assert_close(&barcode, &own.map(|row| bar(&row[1..])).collect::<Vec<_>>(), 1e-9);
        }
        let [flat, holes, voids] = [1, 2, 3].map(|column| counts[column] as usize);
        let xy = xyz.slice(s![.., ..2]);
        assert_eq!(Rips::new(1).compute(xy).unwrap().count_above(1, 15.0), flat);
        assert_eq!([1, 2].map(|dim| barcode.count_above(dim, 15.0)), [holes, voids]);

        let whole = vec![vec![true; xyz.nrows()]; 40];
        let count =
            |max_dim, points| Rips::new(max_dim).subsets(points).unwrap().count_above(&whole, 15.0);
        assert_eq!(count(1, xy).unwrap(), [[flat, 0]; 40]);
        assert_eq!(count(2, xyz.view()).unwrap(), [[holes, voids]; 40]);
    }
}

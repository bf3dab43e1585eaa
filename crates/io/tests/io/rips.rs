use ndarray::array;
use persist_topo_core::RipsInput;
use persist_topo_io::{Error, RipsReader};

use crate::support::*;

fn read(name: &str, text: &str) -> Result<RipsInput, Error> {
    Ok(RipsReader::new().read(Folder::new().file(name, text))?.data)
}

#[test]
fn point_clouds_with_and_without_headers() {
    let texts = [
        "0 1 2.5 3\n4 5 6 7\n",
        "a,b,c,d\n0,1,2.5,3\n4,5,6,7\n",
        ",0,1,2,3\n0,0,1,2.5,3\n1,4,5,6,7\n",
        "\"V1\" \"V2\" \"V3\" \"V4\"\n\"1\" 0 1 2.5 3\n\"2\" 4 5 6 7\n",
        "X,x,y,z,w\n1,0,1,2.5,3\n2,4,5,6,7\n",
        "p,0,1,2.5,3\nq,4,5,6,7\n",
        "0;1;2,5;3\n4;5;6;7\n",
    ];
    for text in texts {
        let expected = RipsInput::Points(array![[0.0, 1.0, 2.5, 3.0], [4.0, 5.0, 6.0, 7.0]]);
        assert_eq!(read("p.txt", text).unwrap(), expected, "{text}");
    }
    assert_eq!(read("p.txt", "1\n2\n").unwrap(), RipsInput::Points(array![[1.0], [2.0]]));
    assert_refused(read("p.csv", &format!("0,1\n{}", "0.5,1.0\n".repeat(5))), &["pandas"]);
    assert_refused(read("p.csv", "x,y,z\n1,2,3 nm\n"), &["`3 nm` is not a number"]);
    assert_refused(read("p.csv", "0,1,2\n1,0,3\n2,3,0\n"), &["looks like a distance matrix"]);
}

#[test]
fn an_empty_column_is_refused_unless_it_only_pads_the_rows() {
    for text in ["a,,c\n1,,2\n3,,4\n", "a,b,c\n1,,2\n3,,4\n", "1,,2\n3,,4\n", "a,b\n1,\n3,\n"] {
        assert_refused(read("p.csv", text), &["column 2", "missing"]);
    }
    assert_eq!(read("p.csv", "a,,c\n1,5,2\n").unwrap(), RipsInput::Points(array![[1.0, 5.0, 2.0]]));
    let padded = RipsReader::new().read(Folder::new().file("p.csv", "1,2,\n3,4,\n")).unwrap();
    assert_eq!(padded.data, RipsInput::Points(array![[1.0, 2.0], [3.0, 4.0]]));
    assert!(padded.reading.to_string().contains("empty columns at the end of the rows: 1"));
}

#[test]
fn every_matrix_format_gives_the_same_distances() {
    let files = [
        ("d.distance", "0,1,2,0\n1,0,4,5\n2,4,0,6.5\n0,5,6.5,0\n"),
        ("d.distance", "0 1 2 0\n0 0 4 5\n0 0 0 6.5\n0 0 0 0\n"),
        ("d.distance", ",a,b,c,d\na,0,1,2,0\nb,1,0,4,5\nc,2,4,0,6.5\nd,0,5,6.5,0\n"),
        ("d.distance", "1 2 3 4\n1 0 1 2 0\n2 1 0 4 5\n3 2 4 0 6.5\n4 0 5 6.5 0\n"),
        ("d.distance", "0\n1,0\n2,4,0\n0,5,6.5,0\n"),
        ("d.distance", "0,,,\n1,0,,\n2,4,0,\n0,5,6.5,0\n"),
        ("d.distance", "NA 1 2 0\nNA NA 4 5\nNA NA NA 6.5\nNA NA NA NA\n"),
        ("d.distance", "0 1 2 0\n0 4 5\n0 6.5\n0\n"),
        ("d.distance", "1,0,1,2,0\n2,1,0,4,5\n3,2,4,0,6.5\n4,0,5,6.5,0\n"),
        ("d.lower_distance_matrix", "\n1,\n2,4,\n0,5,6.5,\n"),
        ("d.lower_distance_matrix.gz", "1 2 4 0 5 6.5"),
        ("d.upper_distance_matrix", "1;2;0\n4;5\n6,5\n"),
    ];
    for (name, text) in files {
        let expected =
            RipsInput::Condensed { points: 4, distances: vec![1.0, 2.0, 0.0, 4.0, 5.0, 6.5] };
        assert_eq!(read(name, text).unwrap(), expected, "{text}");
    }
    assert_refused(read("d.distance", "0,1\n2,0\n"), &["not symmetric", "row 2, column 1"]);
    assert_refused(read("d.distance", "0,1,2\n1,0,3\n"), &["2 by 3"]);
    assert_refused(read("d.lower-distance", "1\n2,-3\n"), &["line 2, column 2", "-3"]);
    assert_refused(read("d.lower-distance", "1\n2\n"), &["2 distances"]);
    assert_refused(read("d.lower-distance", "0\n1,0\n2,3,0\n"), &["diagonal"]);
    assert_refused(read("d.upper-distance", "0,1,2\n0,3\n0\n"), &["diagonal"]);
}

#[test]
fn sparse_distances_keep_zeros_and_isolated_points() {
    let edges = vec![(0, 1, 0.0), (1, 2, 2.5)];
    let text = "2 1 2.5\n0 1 0\n1 2 2.5\n0 2 inf\n4 4 0\n";
    assert_eq!(read("d.sparse", text).unwrap(), RipsInput::Sparse { points: 5, edges });
    assert_refused(read("d.sparse", "0 1 1\n1 0 2\n"), &["two distances"]);
    assert_refused(read("d.sparse", "0 1.5 1\n"), &["line 1, column 2"]);
    assert_refused(read("d.sparse", "0 4000000000 1\n"), &["limit"]);
}

#[test]
fn a_matrix_of_another_shape_than_stated_is_questioned() {
    let cases = [
        ("p.csv", "0,0,0\n1,0,0\n2,3,0\n", "`distance`, `points`"),
        ("p.csv", "0,1,2\n0,0,3\n0,0,0\n", "`distance`, `points`"),
        ("p.csv", "0\n1,0\n2,3,0\n", "`distance`"),
        ("d.lower-distance", "1,2,3\n4,5\n6\n", "`upper-distance`"),
        ("d.upper-distance", "1\n2,3\n4,5,6\n", "`lower-distance`"),
        ("d.upper-distance", "0\n1,0\n2,3,0\n", "`distance`"),
    ];
    for (name, text, advice) in cases {
        assert_asks(read(name, text), "format", &[advice]);
    }
    // Its 36 entries would fill a triangle of 9 points.
    let square = table("", 6, |i| (0..6).map(|j| format!("{} ", i.abs_diff(j))).collect());
    assert_asks(read("d.lower-distance", &square), "format", &["square"]);
}

#[test]
fn row_numbers_are_no_coordinate() {
    let cloud = |header: &str, number: fn(usize) -> String| {
        read(
            "p.csv",
            &table(header, 20, |row| format!("{}{},{}", number(row), noise(row, 0), noise(row, 1))),
        )
    };
    let clean = cloud("", |_| String::new()).unwrap();
    assert_eq!(cloud("X,PC1,PC2", |row| format!("{},", row + 1)).unwrap(), clean);
    assert_eq!(cloud("", |row| format!("{row},")).unwrap(), clean);
    assert_eq!(cloud("V1,V2,V3", |row| format!("{},", row * row)).unwrap(), clean);
    assert!(
        matches!(cloud("x,y,z", |row| format!("{row},")), Ok(RipsInput::Points(p)) if p.ncols() == 3)
    );

    let curve = table("", 20, |row| format!("{row},{}", noise(row, 0)));
    assert!(matches!(read("p.csv", &curve), Ok(RipsInput::Points(p)) if p.ncols() == 2));

    let folder = Folder::new();
    let whole = folder.file("p.csv", table("", 20, |row| format!("{row},{},{}", row % 3, row % 5)));
    assert_asks(RipsReader::new().read(&whole), "set of columns", &["row numbers or a coordinate"]);
    assert!(RipsReader::new().columns(["1", "2", "3"]).read(&whole).is_ok());
}

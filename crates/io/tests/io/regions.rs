use persist_topo_io::{Error, LocalisationReader, Unit};

use crate::support::*;

const FIELD: &str = "x [nm],y [nm]\n0,0\n9000,9000\n";
const TWO: [[[f64; 2]; 3]; 2] =
    [[[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]], [[5.0, 0.0], [8.0, 0.0], [5.0, 3.0]]];

fn polygons(
    reader: LocalisationReader,
    field: &str,
    region: impl AsRef<[u8]>,
) -> Result<Vec<Vec<[f64; 2]>>, Error> {
    let field = read_field(reader.clone(), field)?;
    Ok(reader.read_polygons(Folder::new().file("region", region), &field)?.data)
}

#[test]
fn several_polygons_stay_apart() {
    let labelled = |labels: [&str; 6]| {
        table("x,y,anything", 6, |row| {
            format!("{},{},{}", TWO[row / 3][row % 3][0], TWO[row / 3][row % 3][1], labels[row])
        })
    };
    let read = |text: &str| polygons(LocalisationReader::new(), FIELD, text);
    for labels in
        [["1", "1", "1", "2", "2", "2"], ["a", "", "", "b", "", ""], ["0", "1", "2", "0", "1", "2"]]
    {
        assert_eq!(read(&labelled(labels)).unwrap(), TWO);
    }
    for labels in [["1", "2", "3", "4", "5", "6"], ["a"; 6], ["1", "2", "3", "5", "6", "7"]] {
        assert_eq!(read(&labelled(labels)).unwrap(), [TWO.concat()]);
    }
    let closed = "0,0\n3,0\n0,3\n0,0\n5,0\n8,0\n5,3\n5,0\n";
    assert_eq!(read(closed).unwrap(), TWO);
    assert_refused(
        LocalisationReader::new().read_region(Folder::new().file("r", closed)),
        &["2 polygons"],
    );
    assert_refused(read("x,y\n0,0\n1,1\n0,0\n"), &["3 vertices"]);
}

#[test]
fn a_region_whose_unit_is_in_doubt_is_questioned() {
    let reader = LocalisationReader::new;
    let (micrometres, small) = ("x [um],y [um]\n0,0\n9,9\n", "x,y\n1,1\n2,1\n1,2\n");
    let expected = [[[1e3, 1e3], [2e3, 1e3], [1e3, 2e3]]];
    assert_asks(polygons(reader(), micrometres, small), "region unit", &["from um to nm"]);
    assert_asks(
        polygons(reader(), "x [nm],y [nm]\n500,500\n9000,9000\n", small),
        "region unit",
        &["outside"],
    );
    for reader in [
        reader().region_unit(Unit::Micrometre),
        reader().unit(Unit::Micrometre),
        reader().region_pixel_size(1e3),
    ] {
        assert_eq!(polygons(reader, micrometres, small).unwrap(), expected);
    }
    assert_eq!(
        polygons(reader(), micrometres, "x,y\n1e3,1e3\n2e3,1e3\n1e3,2e3\n").unwrap(),
        expected
    );
    let stated = "x [nm],y [nm]\n1e3,1e3\n2e3,1e3\n1e3,2e3\n";
    assert_eq!(
        polygons(reader().unit(Unit::Micrometre), "x,y\n0,0\n9,9\n", stated).unwrap(),
        expected
    );
}

/// A file of version 228 with the bounds 10 to 13 in x and 20 to 24 in y.
fn roi(kind: u8, vertices: &[[u16; 2]], floats: &[f32]) -> Vec<u8> {
    let mut bytes =
        [b"Iout\0\xe4", &[kind, 0, 0, 20, 0, 10, 0, 24, 0, 13, 0, vertices.len() as u8][..]]
            .concat();
    bytes.resize(64, 0);
    bytes[51] = if floats.is_empty() { 0 } else { 128 };
    (0..2).for_each(|axis| {
        bytes.extend(vertices.iter().flat_map(|vertex| vertex[axis].to_be_bytes()))
    });
    bytes.extend(floats.iter().flat_map(|value| value.to_be_bytes()));
    bytes
}

#[test]
fn imagej_selections() {
    let reader = || LocalisationReader::new().region_pixel_size(10.0);
    let read = |bytes: &[u8]| polygons(reader(), FIELD, bytes).map(|found| found.concat());
    let triangle = [[0, 0], [3, 0], [0, 4]];
    assert_eq!(
        read(&roi(0, &triangle, &[])).unwrap(),
        [[100.0, 200.0], [130.0, 200.0], [100.0, 240.0]]
    );
    let fine = roi(7, &triangle, &[10.5, 13.0, 10.0, 20.0, 20.25, 24.0]);
    assert_eq!(read(&fine).unwrap(), [[105.0, 200.0], [130.0, 202.5], [100.0, 240.0]]);
    assert_eq!(
        read(&roi(1, &[], &[])).unwrap(),
        [[100.0, 200.0], [130.0, 200.0], [130.0, 240.0], [100.0, 240.0]]
    );
    let is_on_oval =
        |[x, y]: &[f64; 2]| (((x - 115.0) / 15.0).hypot((y - 220.0) / 20.0) - 1.0).abs() < 1e-12;
    assert!(read(&roi(2, &[], &[])).unwrap().iter().all(is_on_oval));
    assert_refused(read(&fine[..fine.len() - 1]), &["truncated"]);
    assert_refused(read(&roi(5, &triangle, &[])), &["no area"]);
    assert_asks(
        polygons(LocalisationReader::new().pixel_size(100.0), FIELD, &fine),
        "region pixel size",
        &[],
    );

    let folder = Folder::new();
    for name in ["a.roi", "b.ROI", "._a.roi", "notes.txt"] {
        folder.file(name, &fine);
    }
    let field = read_field(reader(), FIELD).unwrap();
    assert_eq!(reader().read_polygons(folder.path(), &field).unwrap().data.len(), 2);
}

#[test]
fn picasso_picks() {
    let folder = Folder::new();
    folder.file("locs.yaml", "Pixelsize: 100\n");
    let reader = LocalisationReader::new();
    let field = reader.read(folder.file("locs.csv", "x,y,lpx,lpy\n1,2,0.1,0.1\n")).unwrap();
    let read = |yaml: &str| {
        reader.read_polygons(folder.file("picks.yaml", yaml), &field).map(|picks| picks.data)
    };
    for size in ["Diameter: 0.5", "Diameter (nm): 50.0\nShape: Circle"] {
        let circles = read(&format!("Centers:\n- - 1.0\n  - 2.0\n- [5, 6]\n{size}\n")).unwrap();
        assert_eq!((circles.len(), circles[1][0]), (2, [525.0, 600.0]));
    }
    let square = [[[50.0, 150.0], [150.0, 150.0], [150.0, 250.0], [50.0, 250.0]]];
    assert_eq!(read("Centers: [[1, 2]]\nShape: Square\nSide Length (nm): 100\n").unwrap(), square);
    assert_eq!(
        read("Center-Axis-Points: [[[0.5, 2], [1.5, 2]]]\nShape: Rectangle\nWidth: 1\n").unwrap(),
        square
    );
    assert_eq!(read("Corners: [[[0.5, 1.5], [1.5, 2.5]]]\nShape: Box\n").unwrap(), square);
    let polygon = "Shape: Polygon\nVertices:\n- - &id001 !!python/tuple [0.5, 1.5]\n  - [1.5, 1.5]\n  - [1.5, 2.5]\n  - [0.5, 2.5]\n  - *id001\n";
    assert_eq!(read(polygon).unwrap(), square);
    assert_refused(read("Frames: 9\n"), &["not Picasso's picks"]);
    assert_refused(read("Centers: [[1, 2], [3]]\nDiameter: 1\n"), &["lacks a coordinate"]);
}

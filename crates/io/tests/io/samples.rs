//! Sections in one file are never summed unasked, and one section is not taken for several.

use persist_topo_io::SpatialReader;

use crate::support::*;

const CELLS: usize = 600;

/// Scattered cells with one more column, whose cell is made from the row and the position.
fn cells(name: &str, cell: impl Fn(usize, [f64; 2]) -> String) -> String {
    table(&format!("x,y,{name},g"), CELLS, |row| {
        let [x, y] = [0, 1].map(|axis| noise(row, axis) * 1000.0);
        format!("{x},{y},{},1", cell(row, [x, y]))
    })
}

fn samples(text: &str) -> Vec<String> {
    SpatialReader::new().samples(Folder::new().file("t.csv", text)).unwrap()
}

#[test]
fn every_sample_column_is_checked() {
    let rows = |a: [&str; 4], b: [&str; 4]| {
        table("x,y,sample,section,g", 4, |row| format!("0,0,{},{},{row}", a[row], b[row]))
    };
    assert_eq!(samples(&rows(["m"; 4], ["A", "A", "B", "B"])), ["A", "B"]);
    assert_eq!(samples(&rows(["m", "m", "n", "n"], ["A", "B", "C", "D"])), ["A", "B", "C", "D"]);
    let crossed = rows(["m", "m", "n", "n"], ["A", "B", "A", "B"]);
    assert_asks(read_section(SpatialReader::new(), &crossed), "sample", &["`m/A`, `m/B`, `n/A`"]);
    assert_eq!(
        dense(&read_section(SpatialReader::new().sample("n/B"), &crossed).unwrap().data),
        [[3.0]]
    );
    let by_mouse = SpatialReader::new().sample_column("sample").sample("n");
    assert_eq!(dense(&read_section(by_mouse, &crossed).unwrap().data), [[2.0], [3.0]]);
}

#[test]
fn a_column_of_any_name_may_hide_sections() {
    let stacked = cells("origin", |row, _| if row < 500 { "p" } else { "q" }.into());
    let shuffled = cells("donor_id", |row, _| if row % 2 == 0 { "p" } else { "q" }.into());
    let on_one_lattice = table("x,y,origin,g", 200, |row| {
        format!("{},{},{},1", row / 2 % 10, row / 20, ["p", "q"][row % 2])
    });
    let shifted = table("x,y,origin,g", 800, |row| {
        let shift = (row / 400) as f64 * 5.4;
        format!("{},{},{},1", (row % 20) as f64 + shift, row % 400 / 20, ["p", "q"][row / 400])
    });
    for text in [&stacked, &shuffled, &on_one_lattice, &shifted] {
        assert_asks(read_section(SpatialReader::new(), text), "sample", &["`p`, `q`"]);
    }
    let wells = |sample: &str| {
        read_section(SpatialReader::new().sample(sample), &stacked).unwrap().data.well_names.len()
    };
    assert_eq!((wells("q"), wells("all")), (100, CELLS));
    assert_eq!(samples(&cells("slide", |row, _| (row / 300).to_string())), ["0", "1"]);
}

#[test]
fn cells_too_close_for_one_section_give_it_away() {
    // Each section is a jittered grid, in which cells keep their distance; the rows alternate.
    let text = table("x,y,origin,g", 1800, |row| {
        let (cell, spacing) = (row / 2, [10.0, 10.7][row % 2]);
        let at = |site: usize, axis| site as f64 * spacing + noise(row, axis) * 4.0;
        format!("{},{},{},1", at(cell % 30, 0), at(cell / 30, 1), ["p", "q"][row % 2])
    });
    assert_eq!(samples(&text), ["p", "q"]);
}

#[test]
fn a_column_of_numbers_may_hide_sections_among_the_features() {
    let stacked = cells("grp", |row, _| (row / 300).to_string());
    assert_asks(read_section(SpatialReader::new(), &stacked), "sample", &["`grp`"]);
    assert_eq!(
        read_section(SpatialReader::new().sample("1"), &stacked).unwrap().data.feature_names,
        ["g"]
    );
    let step =
        table("x,y,step,g", 400, |row| format!("{},{},{},1", row % 20, row / 20, row / 200 * 5));
    assert_eq!(
        read_section(SpatialReader::new(), &step).unwrap().data.feature_names,
        ["step", "g"]
    );
}

#[test]
fn regions_cell_types_and_tiles_are_one_section() {
    let grid = |label: fn(usize) -> usize| {
        table("x,y,zone,g", 400, |row| format!("{},{},z{},1", row % 20, row / 20, label(row)))
    };
    let texts = [
        cells("kind", |row, _| format!("k{}", (noise(row, 5) * 4.0) as u8)),
        cells("cell_type", |row, _| format!("k{}", row / 200)),
        cells("fov", |_, [x, y]| ((x / 340.0) as u8 * 3 + (y / 340.0) as u8).to_string()),
        cells("patient", |_, [x, _]| format!("p{}", (x / 500.0) as u8)),
        cells("z", |row, _| (noise(row, 5) * 10.0).to_string()),
        grid(|row| row / 20),
        grid(|row| row / 60),
        grid(|row| row % 7),
    ];
    for text in texts {
        assert_eq!(samples(&text), [""; 0], "{}", &text[..20]);
    }
    let latin = b"x,y,who,note,g\n0,0,a,\xb5m,1\n1,0,b,\xb5m,2\n";
    assert!(
        SpatialReader::new().well_column("who").read(Folder::new().file("t.csv", latin)).is_ok()
    );
}

#[test]
fn a_third_coordinate_parts_sections() {
    assert_eq!(samples(&cells("z", |row, _| (row % 3 * 20).to_string())), ["0", "20", "40"]);
    let slabs = cells("z", |row, _| ((row % 2 * 50) as f64 + noise(row, 5) * 10.0).to_string());
    assert_eq!(samples(&slabs), ["1", "2"]);
    let volume = cells("z", |row, _| (noise(row, 5) * 800.0).to_string());
    assert_asks(read_section(SpatialReader::new(), &volume), "sample", &["volume", "`all`"]);
    assert!(read_section(SpatialReader::new().sample("all"), &volume).is_ok());
}

#[test]
fn global_coordinates_replace_local_ones_but_not_rescaled_ones() {
    let last = |local: fn(usize) -> usize| {
        let text = table("x,y,global_x,global_y,g", 40, |row| {
            format!("{},{},{row},{},1", local(row), row % 2, row % 2)
        });
        read_section(SpatialReader::new(), &text).unwrap().data.coordinates[[39, 0]]
    };
    assert_eq!((last(|row| row % 10), last(|row| 2 * row + 1)), (39.0, 79.0));
}

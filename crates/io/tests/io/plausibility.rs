//! Coordinates that are out of proportion are questioned, and credible ones are not.

use persist_topo_io::{LocalisationReader, Unit};

use crate::support::*;

/// Structures 60 nm wide and 40 nm deep, at depths of up to `depth`, in a field of 20 um.
fn field(header: &str, depth: f64, [across, down]: [f64; 2]) -> String {
    table(header, 3000, |row| {
        let at = |axis, field, size| noise(row / 50, axis) * field + noise(row, 3 + axis) * size;
        format!(
            "{},{},{}",
            at(0, 2e4, 60.0) * across,
            at(1, 2e4, 60.0) * across,
            at(2, depth, 40.0) * down
        )
    })
}

const NM: &str = "x [nm],y [nm],z [nm]";

#[test]
fn a_z_multiplied_by_the_pixel_size_twice_is_questioned() {
    let reader = LocalisationReader::new;
    let clean = read_field(reader(), field(NM, 50.0, [1.0; 2])).unwrap().data.coordinates;
    let assert_clean = |reader, text: &str| {
        let found = read_field(reader, text).unwrap().data.coordinates;
        assert!(found.iter().zip(&clean).all(|(a, b)| (a - b).abs() < 1e-6));
    };
    for header in [NM, "x,y,z"] {
        let exported = field(header, 50.0, [1.0, 117.0]);
        assert_asks(read_field(reader(), &exported), "z unit or scale", &["out of proportion"]);
        assert_clean(reader().z_scale(1.0 / 117.0), &exported);
        assert_eq!(read_field(reader().z_unit(Unit::Nanometre), &exported).unwrap().data.dims(), 3);
    }
    let pixels = field("x,y,z", 50.0, [0.01, 1.0]);
    assert_asks(
        read_field(reader(), field("x,y,z", 0.0, [0.001, 0.8])),
        "z unit or scale",
        &["at one place"],
    );
    assert_asks(read_field(reader().pixel_size(100.0), &pixels), "z unit or scale", &[]);
    assert_clean(reader().pixel_size(100.0).z_unit(Unit::Nanometre), &pixels);

    let micrometres = field("x,y,z", 50.0, [1e-3, 1.0]);
    assert_asks(read_field(reader(), &micrometres), "z unit or scale", &["of x and y"]);
    assert_clean(reader().unit(Unit::Micrometre).z_unit(Unit::Nanometre), &micrometres);
    let thin = field("x [nm],y [nm],z", 50.0, [1.0, 1e-3]);
    assert_asks(read_field(reader(), &thin), "z unit or scale", &["2 dimensions"]);
    assert_clean(reader().z_unit(Unit::Micrometre), &thin);
}

#[test]
fn so_is_that_of_a_small_field() {
    let small = table("x [nm],y [nm],z [nm],uncertainty [nm]", 240, |row| {
        let [x, y] = [0, 1].map(|axis| 400.0 * (row >> axis & 1) as f64 + 120.0 * noise(row, axis));
        format!("{x},{y},{},6", 130.0 * 30.0 * noise(row, 2))
    });
    assert_asks(read_field(LocalisationReader::new(), small), "z unit or scale", &["at one place"]);
}

#[test]
fn thick_samples_and_noise_are_read_with_no_remark() {
    let cube =
        table(NM, 5000, |row| [0, 1, 2].map(|axis| (noise(row, axis) * 5e3).to_string()).join(","));
    for text in [field(NM, 800.0, [1.0; 2]), field(NM, 3e4, [1.0; 2]), cube] {
        let loaded = read_field(LocalisationReader::new(), text).unwrap();
        assert_eq!((loaded.data.dims(), loaded.reading.warnings.len()), (3, 0));
    }
}

#[test]
fn a_z_that_only_rounding_moves_is_no_dimension() {
    let dims = |text: String| read_field(LocalisationReader::new(), text).unwrap().data.dims();
    assert_eq!(dims(field(NM, 0.0, [1.0, 2e-4])), 2);
    assert_eq!(dims(field("x,y,z", 0.0, [1.0, 1e-5])), 2);
    assert_eq!(dims(table(NM, 60, |row| format!("{row},{},250", row * row))), 2);
    assert_eq!(dims(field("x,y,z", 50.0, [1e-9; 2])), 3);
}

#[test]
fn whole_pixels_are_remarked_on() {
    let warnings = |reader: LocalisationReader, header: &str, pixels: f64, size: f64| {
        let at = |row, axis| (noise(row, axis) * pixels).floor() * size;
        let text = table(header, 600, |row| format!("{},{}", at(row, 0), at(row, 1)));
        read_field(reader, text).unwrap().reading.warnings.concat()
    };
    let reader = LocalisationReader::new;
    assert!(
        warnings(reader().pixel_size(130.0), "x,y", 64.0, 1.0).contains("whole pixels of 130 nm")
    );
    assert!(warnings(reader(), "x [nm],y [nm]", 256.0, 106.7).contains("whole pixels of 107 nm"));
    assert!(warnings(reader(), "x,y", 16.0, 1.0).contains("whole pixels"));
    assert_eq!(warnings(reader(), "x,y", 2000.0, 1.0), "");
    assert_eq!(warnings(reader(), "x [nm],y [nm]", 200.0, 10.0), "");
}

//! What holds for any text table.

use std::fmt::Write;

use ndarray::array;
use persist_topo_core::Detections;
use persist_topo_io::{Error, LocalisationReader, SpatialReader, read_sample_sheet};
use proptest::prelude::*;

use crate::support::{Folder, assert_refused, dense, gzip, seeded, table, with_threads};

fn read(contents: impl AsRef<[u8]>) -> Result<Detections, Error> {
    Ok(LocalisationReader::new().read(Folder::new().file("t.csv", contents))?.data)
}

#[test]
fn every_spelling_gives_the_clean_result() {
    let utf16: Vec<_> = "\u{feff}x\ty\r\n1.5\t-2\r\n1775.9\t4\r\n".encode_utf16().collect();
    let texts = [
        "x,y\n1.5,-2\n1775.9,4",
        "\u{feff}X , Y \r\n 1.5 , -2 \r\n\r\n1.7759e+003,4.0\r\n,\r\n",
        "x,y\r1.5,-2\r1775.9,4\r",
        "x;y\n1,5;-2\n1775,9;4\n",
        "x\ty\n1,5\t-2\n1775,9\t4\n",
        "x y\n1,5 -2\n1775,9 4\n",
        "  x   y\n 1.5\t-2 \n1775.9  4\n",
        "x [nm] y [nm]\n1.5 -2\n1775.9 4\n",
        "x,y\n\"1,5\",-2\n\"1775,9\",4\n",
        "sep=;\nx;y;\n1.5;-2;\n1775.9;4;\n",
        "# made today\nMy report\n\nx, y\n1.5, -2\n1775.9, 4\n",
        "Exported,2024\nx,y\n1.5,-2\n1775.9,4\n",
        "# x y\n1.5 -2\n1775.9 4\n",
        "1.5,-2\n1775.9,4\n",
        ",x,y\n0,1.5,-2\n1,1775.9,4\n",
        "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 1775.9 4\n",
        "X,x,y\n1,1.5,-2\n2,1775.9,4\n",
        "\"id,\"\"x\"\",\"\"y\"\"\"\n1,1.5,-2\n2,1775.9,4\n",
        "note,y,x\n\"a,\n\"\"b\"\"\",-2,1.5\n5\" wide,4,1775.9\n",
    ];
    let mut files: Vec<_> = texts.iter().map(|text| text.as_bytes().to_vec()).collect();
    files.push(utf16.iter().flat_map(|unit| unit.to_le_bytes()).collect());
    files.push(utf16.iter().flat_map(|unit| unit.to_be_bytes()).collect());
    files.push([gzip(b"x,y\n1.5,-2\n"), gzip(b"1775.9,4\n")].concat());
    for file in files {
        let found = read(&file).map(|data| data.coordinates).map_err(|error| error.to_string());
        assert_eq!(found, Ok(array![[1.5, -2.0], [1775.9, 4.0]]), "{}", file.escape_ascii());
    }
}

#[test]
fn a_bad_cell_is_named_by_file_line_and_column() {
    let cases = [
        ("# c\r\nx,y\r\n1,2\r\n\r\n3,oops\r\n", "t.csv, line 5, column 2 (`y`): `oops` is not a"),
        ("x,y\r1,2\rNaN,4\r", "line 3, column 1 (`x`): the value is missing or NaN"),
        ("x,y,n\n1,2,\"a\nb\"\n3,1e999,c\n", "line 4, column 2 (`y`): the value is inf"),
        ("x,y\n1,2\n3\n4,5\n", "line 3, column 2 (`y`): the row ends"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3, column 3: the row has more"),
        ("x\ty\n1,234\t2\n", "line 2, column 1 (`x`): `1,234` is ambiguous"),
        ("x;y\n1,5;2,5\n1.234;3,5\n", "line 3, column 1 (`x`): `1.234` is ambiguous"),
        ("#DIV/0!,2\n3,4\n", "line 1, column 1: `#DIV/0!` is not"),
        (",2\n5,4\n3,1\n", "line 1, column 1: the value is missing"),
        ("x,y\n1,2\n# later\n3,4\n", "line 3"),
        ("x,y\n1,2\n\0\0\n3,4\n", "line 3"),
        ("id,x,y\n1,1,2\n2,3,4\nTotal,4,6\n", "line 4, column 1 (`id`): this row of totals"),
        ("x,y,x\n1,2,3\n", "columns 1 (`x`) and 3 (`x`)"),
        ("", "no rows"),
    ];
    for (text, message) in cases {
        assert_refused(read(text), &[message]);
    }
}

#[test]
fn an_encoding_is_stated_and_never_guessed() {
    let folder = Folder::new();
    let path = folder.file("t.csv", b"x [\xb5m],y [\xb5m]\n1,2\n");
    let reader = LocalisationReader::new();
    assert_refused(reader.read(&path), &["line 1, column 1", "does not decode", "encoding"]);
    assert_refused(reader.clone().encoding("utf-8").read(&path), &["does not decode"]);
    assert_refused(reader.clone().encoding("morse").read(&path), &["`morse`"]);
    let data = reader.encoding("latin1").read(&path).unwrap().data;
    assert_eq!(data.coordinates, array![[1000.0, 2000.0]]);
}

#[test]
fn many_blocks_keep_their_order_and_line_numbers_at_any_thread_count() {
    let rows = 60_000;
    let mut text = String::from("note,x,y\r\n");
    (0..rows).for_each(|row| write!(text, "\"a\r\n\"\"b\",{row}.5,-{row}\r\n").unwrap());
    let broken = text.replace(",30000.5,", ",?,").replace(",59000.5,", ",?,");
    for threads in [1, 3] {
        let data = with_threads(threads, || read(&text)).unwrap();
        assert!(
            data.coordinates.column(0).iter().copied().eq((0..rows).map(|r| f64::from(r) + 0.5))
        );
        assert_refused(with_threads(threads, || read(&broken)), &["line 60003, column 2"]);
    }
}

#[test]
fn stray_quotes_swallow_no_rows() {
    // The longer table has quotes in different blocks, and one that nothing closes.
    for (rows, marked) in [(30, &[3, 20][..]), (30, &[0, 1, 29]), (40_000, &[5, 25_000, 39_000])] {
        for (mark, separator) in [("\"", ","), ("\"big", ";"), ("\"", "\t"), ("\"", " ")] {
            for place in 0..3 {
                let line = |mut cells: Vec<String>, note: &str| {
                    cells.insert(place, note.to_owned());
                    cells.join(separator)
                };
                let text = table(&line(vec!["x".into(), "y".into()], "note"), rows, |row| {
                    line(
                        vec![format!("{row}.5"), "2".into()],
                        if marked.contains(&row) { mark } else { "a" },
                    )
                });
                let xs = read(text).unwrap().coordinates.column(0).to_vec();
                assert!(
                    xs.into_iter().eq((0..rows).map(|row| row as f64 + 0.5)),
                    "{mark} in {place}"
                );
            }
        }
    }
    let note = read("x,y,note\n1,2,\"first\nred, green, blue\"\n3,4,b\n").unwrap();
    assert_eq!(note.coordinates, array![[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn sample_sheets() {
    let folder = Folder::new();
    let sheet = |text| read_sample_sheet(folder.file("study/sheet.csv", text), None);
    let rows = sheet("Replicate;Group;Path\n01;wild type;run 1\n02;KO;/data/b\n").unwrap();
    assert_eq!(rows[0].path, folder.path().join("study/run 1"));
    assert_eq!((&*rows[0].group, rows[0].replicate.as_deref()), ("wild type", Some("01")));
    // On Windows, the root is that of the sheet's drive.
    assert_eq!(rows[1].path, folder.path().ancestors().last().unwrap().join("data/b"));
    assert_eq!(sheet("path,group,replicate\na,1,\nb,2,\n").unwrap()[1].replicate, None);
    assert_refused(sheet("path,group\na,x\nb,\n"), &["line 3, column 2", "empty"]);
    assert_refused(sheet("path,group\na,x\na/,y\n"), &["listed twice"]);
    assert_refused(sheet("path,group\na,ko\nb,KO\n"), &["letter case"]);
    assert_refused(sheet("path,group,replicate\na,x,1\nb,y,\n"), &["`b` has no replicate"]);
    assert_refused(sheet("path,group,pair\na,x,\nb,y,1\n"), &["`a` has no pair"]);
    let row = sheet("Batch,path,group,pair\nMay,a,x,07\n").unwrap().remove(0);
    assert_eq!([row.replicate, row.pair, row.batch], [None, Some("07".into()), Some("May".into())]);
    assert_refused(sheet("path,kind\na,x\n"), &["no column `group`"]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn numbers_are_rounded_as_the_standard_library_rounds_them(
        cells in prop::collection::vec("-?[0-9]{1,9}(\\.[0-9]{0,9})?(e-?[0-9])?", 40),
        skipped in "[ -!#-+<-~é]{0,20}",
    ) {
        let expected: Vec<_> = cells.iter().map(|cell| cell.parse::<f64>().unwrap().to_bits()).collect();
        let rows: String = cells.chunks(2).map(|row| format!("{};{skipped};{}\n", row[0], row[1])).collect();
        for rows in [rows.replace(';', ","), rows.replace('.', ",")] {
            let header = if rows.contains(';') { "x;note;y\n" } else { "x,note,y\n" };
            let found = read(header.to_owned() + &rows).unwrap().coordinates;
            prop_assert_eq!(&found.iter().map(|value| value.to_bits()).collect::<Vec<_>>(), &expected);
        }
    }

    /// The oracle is the standard library's parser, cell by cell.
    #[test]
    fn runs_of_zeros_are_skipped_exactly(
        cells in prop::collection::vec(prop_oneof![
            8 => Just("0"), 4 => Just("0.0"), 1 => prop::sample::select(
                &["00", "0.05", "10", "0e0", "1234567890123", "1e-30", "0.00", "7"][..]),
        ], 120),
        width in 1_usize..40,
        x_at in 0_usize..40,
        separator in prop::sample::select(&[",", "\t", ";", " "][..]),
    ) {
        let line = |mut row: Vec<String>, x: &str, y: &str| {
            row.insert(x_at % (width + 1), x.to_owned());
            row.push(y.to_owned());
            row.join(separator) + "\n"
        };
        let mut text = line((0..width).map(|gene| format!("g{gene}")).collect(), "x", "y");
        let rows: Vec<_> = cells.chunks_exact(width).collect();
        rows.iter().for_each(|row| text += &line(row.iter().map(|&c| c.into()).collect(), "0", "0"));
        let reader = SpatialReader::new().include((0..width).map(|gene| format!("g{gene}")));
        let data = reader.read(Folder::new().file("t.txt", text)).unwrap().data;
        let expected: Vec<Vec<f64>> =
            rows.iter().map(|row| row.iter().map(|cell| cell.parse().unwrap()).collect()).collect();
        prop_assert_eq!(dense(&data), expected);
    }
}

use ndarray::array;
use persist_topo_core::{Column, Detections, Table};
use persist_topo_io::{Error, Loaded, LocalisationReader, Role, Unit};

use crate::support::*;

fn read(text: impl AsRef<[u8]>) -> Result<Loaded<Detections>, Error> {
    read_field(LocalisationReader::new(), text)
}

#[test]
fn each_exporter_gives_nanometres_and_its_own_precision() {
    let files: [(&str, &[u8]); 7] = [
        ("localisation table", b"x_um,y_um,uncertainty (nm),frame,xc,yc\n0.5,2,8,3,0,0\n"),
        (
            "ThunderSTORM",
            b"\"frame\",\"x [nm]\",\"y [nm]\",\"sigma [nm]\",\"intensity [photon]\",\
              \"uncertainty_z [nm]\",\"uncertainty_xy [nm]\"\n3.0,500,2000,140,900,30,8\n",
        ),
        (
            "Nikon N-STORM",
            b"Channel Name\tX\tY\tXc\tYc\tFrame\tZ\tLateral Localization Accuracy\tXw\tYw\tXwc\tYwc\t\
              Zwc\r\n405/488\t1\t1\t2\t2\t3\t9\t8\t4\t4\t500\t2000\t0\r\n",
        ),
        (
            "Zeiss Elyra",
            b"Index\tFirst Frame\tPosition X [nm]\tPosition Y [nm]\tPrecision [nm]\tChannel\r\n\
              1\t3\t500\t2000\t8\t1\r\n\0\r\r\nVoxelSizeX : 0.1 \xb5m\r\r\n",
        ),
        (
            "ONI",
            b"Channel,Frame,X (pix),Y (pix),X (nm),Y (nm),Z (nm),X precision (nm),Y precision (nm)\n\
              0,3,5,20,500,2000,0.000,7,9\n",
        ),
        ("SMAP", b"xpix,ypix,xnm,ynm,frame,locprecznm,locprecnm\n5,20,500,2000,3,30,8\n"),
        (
            "rapidSTORM",
            b"# <localizations><field identifier=\"ImageNumber-0-0\" unit=\"frame\"/>\
              <field identifier=\"Position-0-0\" unit=\"nanometer\"/>\
              <field identifier=\"Position-0-0-uncertainty\" unit=\"nanometer\"/>\
              <field identifier=\"Position-1-0\" unit=\"micrometer\"/>\
              <field identifier=\"Position-1-0-uncertainty\" unit=\"nanometer\"/></localizations>\n\
              3 5e+002 7 2 9\n",
        ),
    ];
    for (format, text) in files {
        let Loaded { data, reading } = read(text).unwrap();
        assert_eq!((reading.format, reading.nanometres, data.nanometres), (format, true, true));
        assert_eq!(data.coordinates, array![[500.0, 2000.0]], "{format}");
        assert_eq!((data.uncertainty, data.frame), (Some(vec![8.0]), Some(vec![3])), "{format}");
    }
    let minflux = read("tid,t,x,y,z\n1,0.5,1,2,3\n").unwrap();
    assert_eq!((minflux.reading.format, minflux.reading.nanometres), ("MINFLUX", true));
    assert_eq!((minflux.data.coordinates, minflux.data.frame), (array![[1.0, 2.0, 3.0]], None));
}

#[test]
fn units_and_their_overrides() {
    let reader = LocalisationReader::new;
    let point = |reader, text: &str| read_field(reader, text).unwrap().data.coordinates;
    let pixels = "x [px],y [px],z [nm]\n1,2,3\n";
    assert_refused(read(pixels), &["`x [px]` is in pixels", "pixel size"]);
    assert_eq!(point(reader().pixel_size(100.0), pixels), array![[100.0, 200.0, 3.0]]);
    assert_eq!(point(reader().unit(Unit::Micrometre), pixels), array![[1000.0, 2000.0, 3.0]]);
    assert_eq!(point(reader().pixel_size(100.0), "x,y\n1,2\n"), array![[100.0, 200.0]]);
    assert_eq!(point(reader().pixel_size(100.0), "xnm,ynm\n1,2\n"), array![[1.0, 2.0]]);
    assert!(!read("x,y\n1,2\n").unwrap().reading.nanometres);
    assert_refused(read("x [inch],y [inch]\n1,2\n"), &["unit of column `x [inch]`"]);
    assert_refused(read("x,y,z [um]\n1,2,3\n"), &["x has none"]);
    assert_refused(read_field(reader().pixel_size(f64::NAN), pixels), &["pixel size is NaN"]);
    assert_refused(read("x [m],y [m]\n1e305,2\n"), &["t.txt", "finite"]);
}

#[test]
fn picasso_takes_its_pixel_size_from_any_yaml_document() {
    let folder = Folder::new();
    let path = folder.file("locs.csv", "x,y,z,lpx,lpy\n1,2,30,0.25,0.75\n");
    assert_refused(LocalisationReader::new().read(&path), &["YAML"]);
    folder
        .file("locs.yaml", "Frames: 9\n---\nCamera:\n  Pixelsize: 6\nPixelsize: 100\n---\nA: b\n");
    let data = LocalisationReader::new().read(&path).unwrap().data;
    assert_eq!(
        (data.coordinates, data.uncertainty),
        (array![[100.0, 200.0, 30.0]], Some(vec![50.0]))
    );
}

#[test]
fn channels_are_never_pooled_unasked() {
    let text = "x,y,z,channel,particle\n1,1,5,1.0,a\n2,2,0,2.0,b\n3,3,0,2.0,NA\n4,4,0,2.0,c\n";
    let reader = LocalisationReader::new;
    assert_refused(read(text), &["choose a channel from: `1.0`, `2.0`"]);
    assert_refused(read_field(reader().channel("3"), text), &["no channel `3`"]);
    assert_refused(read_field(reader().channel("1"), "x,y\n1,2\n"), &["no column has channels"]);
    assert_eq!(read_field(reader().pool_channels(true), text).unwrap().data.len(), 4);
    assert_eq!(read_field(reader().group_by("channel"), text).unwrap().data.len(), 4);

    let Loaded { data, reading } =
        read_field(reader().channel("2").group_by("Particle"), text).unwrap();
    assert_eq!((data.dims(), data.rows), (2, vec![1, 3]));
    assert_eq!(data.group.unwrap().names, ["b", "c"]);
    let said = reading.to_string();
    assert!(said.contains("rows of other channels: 1") && said.contains("no group: 1"), "{said}");
}

#[test]
fn columns_and_dimensions_can_be_chosen() {
    let reader = LocalisationReader::new;
    let numbered = reader().column(Role::X, "3").column(Role::Y, "1");
    assert_eq!(read_field(numbered, "1,2,3\n").unwrap().data.coordinates, array![[3.0, 1.0]]);
    assert_refused(read("1,2,3\n"), &["no column is called `x`"]);
    assert_eq!(read_field(reader().dims(2), "x,y,z\n1,2,bad\n").unwrap().data.dims(), 2);
    assert_eq!(read_field(reader().dims(3), "x,y,z\n1,2,0\n").unwrap().data.dims(), 3);
    assert_refused(read_field(reader().dims(3), "x,y\n1,2\n"), &["`z`"]);
    let by_frame = read_field(reader().group_by("frame"), "x,y,frame\n1,2,7\n").unwrap().data;
    assert_eq!((by_frame.frame.unwrap()[0], &*by_frame.group.unwrap().names[0]), (7, "7"));

    let gap = "x,y,uncertainty\n1,2,5\n3,4,\n";
    assert_refused(read(gap), &["line 3, column 3"]);
    assert_eq!(read_field(reader().ignore(Role::Uncertainty), gap).unwrap().data.len(), 2);
    assert_eq!(read("x,y,uncertainty\n1,2,\n3,4,NA\n").unwrap().data.uncertainty, None);
    assert!(read("x [nm],y [nm]\n").unwrap().data.is_empty());
}

#[test]
fn comments_above_the_table_give_its_units() {
    let rows = "x,y,z,phot,frame_ix,x_sig,y_sig\n1,2,30,900,0,0.25,0.5\n";
    let decode = |meta: &str| {
        read(format!("# DECODE EmitterSet\n# {{\"version\": \"v0.10.2\"}}\n{meta}\n{rows}"))
    };
    let plain = r#"# {"xy_unit": "px", "px_size": [100.0, 120.0]}"#;
    let resaved = r##""# {""xy_unit"": ""px"""," ""px_size"": [100.0", 120.0]},,,,"##;
    for meta in [plain, resaved] {
        let Loaded { data, reading } = decode(meta).unwrap();
        assert_eq!((reading.format, data.coordinates), ("DECODE", array![[100.0, 240.0, 30.0]]));
        assert_eq!(data.uncertainty, Some(vec![37.5]));
    }
    let nanometres = decode(r#"# {"xy_unit": "nm", "px_size": [100.0, 100.0]}"#).unwrap();
    assert_eq!(nanometres.data.coordinates, array![[1.0, 2.0, 30.0]]);
    assert_asks(decode(r#"# {"xy_unit": "px", "px_size": null}"#), "pixel size", &[]);
    assert_eq!(read("# Units: um\nx,y\n1,2\n").unwrap().data.coordinates, array![[1e3, 2e3]]);
}

#[test]
fn a_damaged_unit_is_never_another_unit() {
    for unit in ["[?m]", "(??m)", "[10^-6 m]", "[100 nm]", "[1/m]", "?m", "[Âµm]"] {
        let text = format!("x {unit},y {unit}\n1,2\n");
        assert_asks(read(&text), "unit", &["is unknown"]);
        let data = read_field(LocalisationReader::new().unit(Unit::Micrometre), text).unwrap().data;
        assert_eq!(data.coordinates, array![[1e3, 2e3]]);
    }
    assert_asks(read("x [m],y [m]\n1,2\n31,20\n"), "unit", &["30.0 m wide"]);
    assert_eq!(read("x [m],y [m]\n0,0\n3e-5,2e-5\n").unwrap().data.len(), 2);
    let depth = "x [nm],y [nm],z [?m]\n1,2,3\n";
    assert_asks(read(depth), "z unit", &["`z [?m]`"]);
    let data = read_field(LocalisationReader::new().z_unit(Unit::Micrometre), depth).unwrap().data;
    assert_eq!(data.coordinates, array![[1.0, 2.0, 3000.0]]);
}

#[test]
fn rejected_fits_are_left_out() {
    let reader = LocalisationReader::new;
    let vutara = "probe,photon-count,x,y,valid\n0,9,1,1,0\n0,9,2,2,1\n1,9,3,3,1\n2,9,NaN,4,0\n";
    assert_asks(read(vutara), "channel", &["2 channels"]);
    let Loaded { data, reading } = read_field(reader().channel("0"), vutara).unwrap();
    assert_eq!((data.coordinates, data.rows), (array![[2.0, 2.0]], vec![1]));
    assert!(reading.nanometres && reading.to_string().contains("exporter rejected: 2"));
    assert_eq!(read("x,y,vld\n,,False\n1,2,True\n").unwrap().data.rows, [1]);
    assert_refused(read("x,y,vld\n,1,0\n,2,1\n"), &["row 2, column `x`"]);
    assert_asks(read("x,y,valid\n1,2,0\n"), "ignore", &["every row"]);
    assert_eq!(
        read_field(reader().ignore(Role::Valid), "x,y,valid\n1,2,0\n").unwrap().data.len(),
        1
    );

    let nstorm = "Channel Name\tXc\tYc\tZc\nZ Rejected\t1\t1\t0\n647\t2\t2\t9\n";
    for reader in [reader(), reader().pool_channels(true), reader().group_by("Channel Name")] {
        assert_eq!(read_field(reader, nstorm).unwrap().data.rows, [1]);
    }
    assert_eq!(read_field(reader().channel("Z Rejected"), nstorm).unwrap().data.rows, [0]);
}

#[test]
fn the_whole_table_comes_back_as_it_stands() {
    let text = "x [um];y [um];valid;id;id;n\n1,5;2;0;007;12345678901234567;NA\n\n3;4;1;8;1;5\n";
    let table = LocalisationReader::new().read_table(Folder::new().file("t.csv", text)).unwrap();
    let whole = |values: [i64; 2]| Column::Integer(values.map(Some).into());
    let columns = [
        ("x [um]", Column::floats([1.5, 3.0])),
        ("y [um]", whole([2, 4])),
        ("valid", whole([0, 1])),
        ("id", Column::text(["007", "8"])),
        ("id-1", Column::text(["12345678901234567", "1"])),
        ("n", Column::Integer(vec![None, Some(5)])),
    ];
    assert_eq!(
        table,
        Table::from_columns(columns.map(|(name, cells)| (name.to_owned(), cells)).into()).unwrap()
    );
}

#[test]
fn mean_frames_are_rounded() {
    assert_eq!(read("x,y,frame\n1,2,0.37\n3,4,8.6\n").unwrap().data.frame, Some(vec![0, 9]));
}

#[test]
fn advice_fits_the_file() {
    assert_refused(read(b"\x93NUMPY\x01\x00v\x00{'descr'"), &["NumPy", "pyMINFLUX"]);
    assert_refused(read(b"MATLAB 5.0 MAT-file\0\0"), &["MATLAB", "CSV"]);
    assert_refused(read(b"[{\"vld\": true}]"), &["JSON", "CSV"]);
    for binary in [&b"II*\0\x08\0\0\0"[..], b"\x89PNG\r\n\x1a\n\x01\0\0", b"\x01\0\0\0\x02\0\0\0"] {
        assert_refused(read(binary), &["binary file", "export it as CSV"]);
    }
    let utf16: Vec<_> = "x,y\n1,2\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_asks(read(&utf16), "encoding", &["utf-16be"]);
    assert_eq!(
        read_field(LocalisationReader::new().encoding("utf-16be"), utf16).unwrap().data.len(),
        1
    );
}

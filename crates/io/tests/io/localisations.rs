use ndarray::array;
use persist_topo_core::Detections;
use persist_topo_io::{Error, Loaded, LocalisationReader, Role, Unit};

use crate::support::{Folder, assert_refused};

fn read_with(
    reader: LocalisationReader,
    text: impl AsRef<[u8]>,
) -> Result<Loaded<Detections>, Error> {
    reader.read(Folder::new().file("t.txt", text))
}

fn read(text: impl AsRef<[u8]>) -> Result<Loaded<Detections>, Error> {
    read_with(LocalisationReader::new(), text)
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
        assert_eq!((reading.format, reading.nanometres), (format, true));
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
    let point = |reader, text: &str| read_with(reader, text).unwrap().data.coordinates;
    let pixels = "x [px],y [px],z [nm]\n1,2,3\n";
    assert_refused(read(pixels), &["`x [px]` is in pixels", "pixel size"]);
    assert_eq!(point(reader().pixel_size(100.0), pixels), array![[100.0, 200.0, 3.0]]);
    assert_eq!(point(reader().unit(Unit::Micrometre), pixels), array![[1000.0, 2000.0, 3.0]]);
    assert_eq!(point(reader().pixel_size(100.0), "x,y\n1,2\n"), array![[100.0, 200.0]]);
    assert_eq!(point(reader().pixel_size(100.0), "xnm,ynm\n1,2\n"), array![[1.0, 2.0]]);
    assert!(!read("x,y\n1,2\n").unwrap().reading.nanometres);
    assert_refused(read("x [inch],y [inch]\n1,2\n"), &["unit of column `x [inch]`"]);
    assert_refused(read("x,y,z [um]\n1,2,3\n"), &["x has none"]);
    assert_refused(read_with(reader().pixel_size(f64::NAN), pixels), &["pixel size is NaN"]);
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
    assert_refused(read_with(reader().channel("3"), text), &["no channel `3`"]);
    assert_refused(read_with(reader().channel("1"), "x,y\n1,2\n"), &["no column has channels"]);
    assert_eq!(read_with(reader().pool_channels(true), text).unwrap().data.len(), 4);
    assert_eq!(read_with(reader().group_by("channel"), text).unwrap().data.len(), 4);

    let Loaded { data, reading } =
        read_with(reader().channel("2").group_by("Particle"), text).unwrap();
    assert_eq!((data.dims(), data.rows), (2, vec![1, 3]));
    assert_eq!(data.group.unwrap().names, ["b", "c"]);
    let said = reading.to_string();
    assert!(said.contains("rows of other channels: 1") && said.contains("no group: 1"), "{said}");
}

#[test]
fn columns_and_dimensions_can_be_chosen() {
    let reader = LocalisationReader::new;
    let numbered = reader().column(Role::X, "3").column(Role::Y, "1");
    assert_eq!(read_with(numbered, "1,2,3\n").unwrap().data.coordinates, array![[3.0, 1.0]]);
    assert_refused(read("1,2,3\n"), &["no column is called `x`"]);
    assert_eq!(read_with(reader().dims(2), "x,y,z\n1,2,bad\n").unwrap().data.dims(), 2);
    assert_eq!(read_with(reader().dims(3), "x,y,z\n1,2,0\n").unwrap().data.dims(), 3);
    assert_refused(read_with(reader().dims(3), "x,y\n1,2\n"), &["`z`"]);
    let by_frame = read_with(reader().group_by("frame"), "x,y,frame\n1,2,7\n").unwrap().data;
    assert_eq!((by_frame.frame.unwrap()[0], &*by_frame.group.unwrap().names[0]), (7, "7"));

    let gap = "x,y,uncertainty\n1,2,5\n3,4,\n";
    assert_refused(read(gap), &["line 3, column 3"]);
    assert_eq!(read_with(reader().ignore(Role::Uncertainty), gap).unwrap().data.len(), 2);
    assert_eq!(read("x,y,uncertainty\n1,2,\n3,4,NA\n").unwrap().data.uncertainty, None);
    assert!(read("x [nm],y [nm]\n").unwrap().data.is_empty());
    assert_refused(
        reader().read_region(Folder::new().file("r", "x,y\n0,0\n1,1\n0,0\n")),
        &["3 vertices"],
    );
}

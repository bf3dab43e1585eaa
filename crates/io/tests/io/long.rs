//! Tables with a row for each molecule, or for each feature at each position.

use ndarray::array;
use persist_topo_io::SpatialReader;

use crate::support::*;

#[test]
fn every_platform_gives_the_same_section() {
    let tables = [
        (
            "Stereo-seq GEM",
            "#FileFormat=GEMv0.1\n#OffsetX=0\ngeneID\tx\ty\tMIDCount\tExonCount\nMbp\t7\t9\t2\t1\nGfap\t5\t3\t1\t0\nGfap\t7\t9\t1\t1\n",
        ),
        (
            "Xenium transcripts",
            "cell_id,feature_name,x_location,y_location,z_location,qv\na,Mbp,7,9,1,40\na,Mbp,7,9,2,20\nb,Gfap,5,3,1,40\na,Gfap,7,9,1,40\na,Gfap,8,8,1,19.9\nb,NegControlProbe_1,2,2,1,40\n",
        ),
        (
            "MERSCOPE transcripts",
            ",barcode_id,global_x,global_y,global_z,x,y,fov,gene,transcript_id\n0,0,7,9,0,1,1,0,Mbp,T0\n1,0,7,9,1,1,1,0,Mbp,T0\n2,1,5,3,0,1,1,1,Gfap,T1\n3,1,7,9,2,1,1,0,Gfap,T1\n4,2,1,1,2,1,1,0,Blank-1,-1\n",
        ),
        (
            "CosMx transcripts",
            "fov,cell_ID,x_local_px,y_local_px,x_global_px,y_global_px,z,target,CellComp\n1,0,1,1,7,9,-1,Mbp,0\n1,4,1,1,7,9,0,Mbp,Nuclear\n2,4,1,1,5,3,0,Gfap,Nuclear\n1,4,1,1,7,9,3,Gfap,Nuclear\n",
        ),
        ("long table", "X;Y;Gene;Count\n7;9;Mbp;1\n5;3;Gfap;1\n7;9;Gfap;1\n7;9;Mbp;1\n"),
    ];
    for (format, text) in tables {
        let loaded = read_section(SpatialReader::new(), text).unwrap();
        assert_eq!(loaded.reading.format, format);
        assert_eq!(loaded.data.feature_names, ["Mbp", "Gfap"], "{format}");
        assert_eq!(dense(&loaded.data), [[0.0, 1.0], [2.0, 1.0]], "{format}");
        assert_eq!(loaded.data.coordinates, array![[5.0, 3.0], [7.0, 9.0]], "{format}");
    }
    let lenient = read_section(SpatialReader::new().min_quality(0.0), tables[1].1).unwrap().data;
    assert_eq!(lenient.well_names, ["3", "5", "1"]);
    assert_asks(
        read_section(SpatialReader::new().min_quality(41.0), tables[1].1),
        "min quality",
        &[],
    );
    assert_refused(
        read_section(SpatialReader::new().min_quality(9.0), tables[0].1),
        &["does not apply"],
    );
}

#[test]
fn genes_with_one_name_are_told_apart_by_their_ids() {
    let gem =
        "geneID\tgeneName\tx\ty\tMIDCount\nE1\tMbp\t0\t0\t3\nE2\tMbp\t0\t0\t4\nE3\t\t1\t0\t5\n";
    let data = read_section(SpatialReader::new(), gem).unwrap().data;
    assert_eq!(dense(&data), [[3.0, 4.0, 0.0], [0.0, 0.0, 5.0]]);
    assert_eq!(
        (data.feature_names.join(" "), data.feature_ids.join(" ")),
        ("Mbp Mbp E3".into(), "E1 E2 E3".into())
    );
    assert_refused(
        read_section(SpatialReader::new(), &gem.replace("\t4", "\t-4")),
        &["line 3, column 5"],
    );
}

#[test]
fn points_between_thousands_are_no_decimals_in_a_gem_file() {
    let gem = "geneID\tx\ty\tMIDCount\nMbp\t1.217\t128\t2\n";
    assert_asks(read_section(SpatialReader::new(), gem), "x column", &["thousands"]);
    assert!(read_section(SpatialReader::new().coordinates("x", "y"), gem).is_ok());
}

#[test]
fn unclear_columns_and_samples_are_asked_about() {
    let reader = SpatialReader::new;
    let values = |reader, text| dense(&read_section(reader, text).unwrap().data);
    let renamed = "barcode_id,global_x,global_y,probe_target\n3,0,0,Mbp\n";
    assert_asks(read_section(reader(), renamed), "feature column", &["`probe_target`"]);
    assert_eq!(values(reader().feature_column("probe_target"), renamed), [[1.0]]);
    let text = "x,y,gene,level\n0,0,Mbp,4\n";
    assert_asks(read_section(reader(), text), "count column", &["`level`, `none`"]);
    assert_eq!(values(reader().count_column("level"), text), [[4.0]]);
    assert_eq!(values(reader().count_column("none"), text), [[1.0]]);
    assert_eq!(
        read_section(reader().exclude(["gene"]), text).unwrap().data.feature_names,
        ["level"]
    );
    assert_eq!(
        values(reader().feature_column("rna"), "x,y,rna\n0,0,a\n0,0,b\n0,0,a\n"),
        [[2.0, 1.0]]
    );
    assert_eq!(values(reader(), "x,y,target,a,b,c,d,e,f\n0,0,Jak1,1,1,1,1,1,1\n"), [[1.0; 6]]);

    let merged = "sample,x,y,gene,count\ns1,0,0,Mbp,4\ns2,0,0,Mbp,6\n";
    assert_asks(read_section(reader(), merged), "sample", &["`s1`, `s2`"]);
    assert_eq!(values(reader().sample("s2"), merged), [[6.0]]);
}

#[cfg(feature = "parquet")]
#[test]
fn transcripts_in_parquet() {
    let (folder, whole) = (Folder::new(), fixture("transcripts.parquet"));
    let data = SpatialReader::new().read(folder.file("t.parquet", &whole)).unwrap().data;
    assert_eq!(dense(&data), [[1.0, 0.0], [0.0, 1.0]]);
    assert_eq!(data.coordinates, ndarray::arr2(&XY[..2]));
    assert_refused(
        SpatialReader::new().read(folder.file("t.parquet", &whole[..900])),
        &["truncated"],
    );
}

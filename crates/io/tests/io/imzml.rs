use std::fmt::Write as _;
use std::io::Write as _;

use persist_topo_core::{LatticeKind, Sites, SpatialData};
use persist_topo_io::{Error, SpatialReader, SpectrumNorm};

use crate::support::{Folder, assert_refused, dense};

const HEAD: &str = r#"<?xml version="1.0" encoding="ISO-8859-1"?><mzML>
<cvParam accession="IMS:1000080" value="{07070707-0707-0707-0707-070707070707}"/>
<referenceableParamGroup id="m"><cvParam accession="MS:1000514"/><cvParam accession="MS:1000523"/>
</referenceableParamGroup>
<referenceableParamGroup id="i"><cvParam accession="MS:1000515"/><cvParam accession="MS:1000521"/>
<cvParam accession="MS:1000574" name="zlib compression"/></referenceableParamGroup>"#;

/// The XML and binary halves for one row of pixels. Equal m/z arrays are stored once.
pub(crate) fn pair(spectra: &[(&[f64], &[f32])]) -> (String, Vec<u8>) {
    let (mut xml, mut ibd) = (HEAD.to_owned(), vec![7; 16]);
    for (x, (masses, intensities)) in spectra.iter().enumerate() {
        let term =
            |id: u32, value: usize| format!(r#"<cvParam accession="IMS:{id}" value="{value}"/>"#);
        write!(xml, "<spectrum>{}{}", term(1000050, x + 1), term(1000051, 1)).unwrap();
        let mut packed = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        intensities.iter().for_each(|value| packed.write_all(&value.to_le_bytes()).unwrap());
        let plain: Vec<_> = masses.iter().flat_map(|mass| mass.to_le_bytes()).collect();
        for (group, bytes) in [("m", plain), ("i", packed.finish().unwrap())] {
            let is_shared = x > 0 && group == "m" && *masses == spectra[0].0;
            let offset = if is_shared { 16 } else { ibd.len() };
            let terms =
                [term(1000102, offset), term(1000103, masses.len()), term(1000104, bytes.len())];
            let reference = format!(r#"<referenceableParamGroupRef ref="{group}"/>"#);
            write!(xml, "<binaryDataArray>{reference}{}</binaryDataArray>", terms.concat())
                .unwrap();
            ibd.extend(bytes);
        }
        xml += "</spectrum>";
    }
    (xml + "</mzML>", ibd)
}

fn read(reader: SpatialReader, (xml, ibd): &(String, Vec<u8>)) -> Result<SpatialData, Error> {
    let folder = Folder::new();
    folder.file("a.ibd", ibd);
    // The free text of real files is often Latin-1.
    let (head, rest) = xml.split_at(xml.find("<cvParam").unwrap());
    let latin = [head.as_bytes(), b"<userParam name=\"\xb5m\"/>", rest.as_bytes()].concat();
    Ok(reader.read(folder.file("a.imzML", latin))?.data)
}

#[test]
fn shared_masses_are_the_features() {
    let masses = [100.0, 100.0001, 250.5, 300.0];
    let files = pair(&[(&masses, &[1.0, 1.0, 1.0, 1.0]), (&masses, &[0.0, 0.0, 8.0, 0.0])]);
    let data = read(SpatialReader::new(), &files).unwrap();
    assert_eq!(data.feature_names, ["100.0000", "100.0001", "250.5000", "300.0000"]);
    assert_eq!(dense(&data), [[1.0; 4], [0.0, 0.0, 8.0, 0.0]]);
    assert_eq!(
        data.sites,
        Some(Sites { kind: LatticeKind::Square, positions: vec![[1, 1], [2, 1]] })
    );
    let scaled = |norm| dense(&read(SpatialReader::new().spectrum_norm(norm), &files).unwrap());
    assert_eq!(scaled(SpectrumNorm::Tic), [[0.25; 4], [0.0, 0.0, 1.0, 0.0]]);
    assert_eq!(scaled(SpectrumNorm::Rms), [[1.0; 4], [0.0, 0.0, 2.0, 0.0]]);
    assert_eq!(dense(&read(SpatialReader::new().ppm(5.0), &files).unwrap())[0], [2.0, 1.0, 1.0]);
}

#[test]
fn a_jittered_peak_stays_whole_wherever_it_lies() {
    for shift in 0..20 {
        let at = |ppm: f64| 500.0 * (1.0 + (ppm + f64::from(shift)) * 1e-6);
        let files = pair(&[
            (&[200.0, at(-8.0), at(30.0)], &[4.0, 1.0, 2.0]),
            (&[], &[]),
            (&[at(0.0), at(8.0)], &[9.0, 1.0]),
        ]);
        let data = read(SpatialReader::new(), &files).unwrap();
        assert_eq!(dense(&data), [[4.0, 1.0, 2.0], [0.0; 3], [0.0, 10.0, 0.0]]);
        assert_eq!(data.feature_names[1], format!("{:.4}", at(0.0)));
    }
}

#[test]
fn oblong_pixels_keep_their_proportions() {
    let (xml, ibd) = pair(&[(&[100.0], &[1.0]), (&[100.0], &[2.0])]);
    let sized = |y: &str| {
        let terms = format!(
            r#"<mzML><cvParam accession="IMS:1000046" value="50"/><cvParam accession="IMS:1000047" {y}/>"#
        );
        read(SpatialReader::new(), &(xml.replace("<mzML>", &terms), ibd.clone())).unwrap()
    };
    for y in [r#"value="200""#, r#"value="0.2" unitAccession="UO:0000016""#] {
        assert_eq!(
            (sized(y).coordinates, sized(y).sites),
            (ndarray::array![[50.0, 200.0], [100.0, 200.0]], None)
        );
    }
    assert!(sized(r#"value="50.0""#).sites.is_some());
}

#[test]
fn faults_are_named() {
    let (xml, ibd) = pair(&[(&[100.0], &[1.0]), (&[200.0], &[2.0])]);
    let with = |xml: &str, ibd: &[u8]| read(SpatialReader::new(), &(xml.to_owned(), ibd.to_vec()));
    assert_refused(with(&xml, &ibd[..ibd.len() - 1]), &["a.ibd", "truncated"]);
    assert_refused(with(xml.strip_suffix("</mzML>").unwrap(), &ibd), &["a.imzML", "truncated"]);
    assert_refused(with(&xml.replace("0707}", "0708}"), &ibd), &["not a pair"]);
    let huge = xml.replace(r#"1000103" value="1""#, r#"1000103" value="4000000000""#);
    assert_refused(with(&huge, &ibd), &["a.ibd"]);
    assert_refused(
        with(&xml.replace(r#"0574" name="zlib"#, r#"3780" name="zstd"#), &ibd),
        &["zstd"],
    );
    assert_refused(
        read(SpatialReader::new(), &pair(&[(&[100.0], &[-1.0])])),
        &["`1x1`", "negative"],
    );
    assert_refused(read(SpatialReader::new().ppm(f64::NAN), &(xml, ibd)), &["ppm is NaN"]);
}

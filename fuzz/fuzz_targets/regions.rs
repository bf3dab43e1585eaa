//! A table of vertices, an ImageJ ROI or Picasso's picks become a region, or are refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo::smlm::Region;
use persist_topo_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let reader = LocalisationReader::new().region_pixel_size(1.0);
    let field = reader.read(file("field.csv", b"x,y\n0,0\n")).unwrap();
    for name in ["region.csv", "picks.yaml"] {
        let Ok(read) = reader.read_polygons(file(name, input), &field) else { continue };
        assert!(read.data.iter().all(|polygon| polygon.len() >= 3));
        assert!(read.data.iter().flatten().flatten().all(|value| value.is_finite()));
        if let Ok(region) = Region::polygons(read.data.clone()) {
            assert!(region.area().is_finite());
            assert!(read.data.concat().into_iter().all(|vertex| region.contains(vertex)));
        }
    }
});

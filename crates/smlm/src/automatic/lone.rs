//! A field that is cropped to one ring or shell. With nothing around it, its wall sets the scale.

use persist_topo_core::Detections;
use persist_topo_tomato::Labels;

use crate::{Clusters, Error, ShapeTest};

/// Such a field is at most this many bandwidths wide. A cell around its nucleus is far wider.
pub(super) const MAX_WIDTH: f64 = 40.0;
/// The p-value at which a whole field is hollow.
const LEVEL: f64 = 0.002;

/// One cluster in place of these, if they are hollow together or else the whole field is.
pub(super) fn as_one_ring(detections: &Detections, found: Clusters) -> Result<Clusters, Error> {
    for noise in [u32::MAX, 0] {
        let code = |number| if number > 0 { 0 } else { noise };
        let codes: Vec<u32> = found.labels().numbers().map(code).collect();
        let whole = Clusters::from(Labels::from_codes(&codes, 1));
        let calls = ShapeTest::new().run(detections, &whole)?.calls;
        if calls.iter().any(|call| call.hollow_p.is_some_and(|p| p <= LEVEL)) {
            return Ok(whole);
        }
    }
    Ok(found)
}

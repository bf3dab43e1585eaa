//! A ranking by another program, such as `benches/peers/flashs_scores.py`.
//!
//! It reads each section as the little-endian doubles of [`flattened`], and answers with one for
//! each gene.

use std::io::{BufWriter, Read, Write};
use std::process::{Child, Command, Stdio};

use persist_topo_benches::sections::flattened;
use persist_topo_core::{Features, SpatialData};

use crate::Result;

pub(crate) struct Peer(Child);

impl Peer {
    pub(crate) fn start(program: &str, arguments: &[String]) -> Result<Self> {
        Ok(Self(
            Command::new(program)
                .args(arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        ))
    }

    pub(crate) fn scores(&mut self, data: &SpatialData, normalised: bool) -> Result<Vec<f64>> {
        let (Some(input), Some(output)) = (&mut self.0.stdin, &mut self.0.stdout) else {
            return Err("the peer has no pipes".into());
        };
        let numbers = flattened(data, normalised);
        let mut input = BufWriter::new(input);
        numbers.into_iter().try_for_each(|number| input.write_all(&number.to_le_bytes()))?;
        input.flush()?;
        let mut answer = vec![0; 8 * data.matrix.features()];
        output.read_exact(&mut answer)?;
        Ok(answer.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect())
    }
}

impl Drop for Peer {
    /// Waiting closes its input, at which it ends.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

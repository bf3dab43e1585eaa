//! Mass spectrometry imaging in imzML (Schramm et al., J. Proteomics 2012): an XML index, and the
//! arrays in a `.ibd` file beside it.

mod bins;
mod index;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use index::{Array, Index, Spectrum};
use persist_topo_core::{Error as CoreError, SparseMatrix};
use rayon::prelude::*;

use super::assemble::{Counts, Parts};
use super::options::{SpatialReader, SpectrumNorm};
use super::positions;
use super::wells::Wells;
use crate::Reading;
use crate::columns::{Texts, categories};
use crate::entries::Entries;
use crate::error::{At, Error, Result};
use crate::memory::{HEADROOM, check_memory};
use crate::source::Source;

const DEFAULT_PPM: f64 = 10.0;
const MAX_SPECTRUM_LENGTH: usize = 50_000_000;
const SPECTRA_PER_TASK: usize = 256;

pub(super) fn read(options: &SpatialReader, path: &Path, reading: &mut Reading) -> Result<Parts> {
    reading.format = "imzML";
    // Every term that matters is ASCII, and this encoding accepts any byte in the free text.
    let index = Index::read(Source::tracked(path, Some("windows-1252"), &options.progress)?)?;
    let spectra = &index.spectra;
    let first = spectra.first().ok_or_else(|| Error::invalid(path, "there are no spectra"))?;
    let ibd = binary_beside(path)?;
    reading.add_file(&ibd);
    check_fit(&index, &ibd)?;

    let same = |s: &Spectrum| {
        s.masses == first.masses || (index.is_continuous && s.masses.length == first.masses.length)
    };
    let shared =
        spectra.iter().all(same).then(|| Binary::open(&ibd)?.read(first.masses)).transpose()?;
    let ppm = options.ppm.or(shared.is_none().then_some(DEFAULT_PPM));
    let task = Task {
        ibd: &ibd,
        shared: shared.as_deref(),
        is_binned: ppm.is_some(),
        norm: options.spectrum_norm,
    };
    let tracker = options.progress.start(spectra.len());
    let chunks = spectra.par_chunks(SPECTRA_PER_TASK).enumerate();
    let chunks: Vec<_> = chunks
        .map(|(at, spectra)| {
            tracker.advance(spectra.len())?;
            task.read(at * SPECTRA_PER_TASK, spectra)
        })
        .collect();
    let mut chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?;
    let masses = match ppm {
        Some(ppm) => {
            reading.choose("ppm", ppm);
            bins::bin_peaks(&mut chunks, ppm).map_err(|problem| Error::invalid(path, problem))?
        }
        None => shared.unwrap_or_default(),
    };
    reading.choose("spectrum normalisation", format!("{:?}", options.spectrum_norm).to_lowercase());

    let names = masses.iter().map(|mass| format!("{mass:.4}")).collect();
    let pixels =
        spectra.iter().map(|spectrum| format!("{}x{}", spectrum.pixel[0], spectrum.pixel[1]));
    let counts = Counts::new(path, pixels.collect(), names, chunks);
    let wells = match &options.positions {
        Some(path) => positions::read(options, path, reading)?,
        None => wells(&index, path, reading),
    };
    Ok(Parts { counts, wells })
}

/// Square pixels are a lattice, with their numbers as coordinates. Oblong ones are placed in um.
fn wells(index: &Index, path: &Path, reading: &mut Reading) -> Wells {
    let spectra = &index.spectra;
    let oblong = match index.pixel_size {
        [Some(x), Some(y)] if (x - y).abs() > 0.01 * x.max(y) => Some([x, y]),
        _ => None,
    };
    if let Some([x, y]) = oblong {
        reading.choose("pixel size", format!("{x} by {y} um"));
    }
    let size = oblong.unwrap_or([1.0; 2]);
    let coordinates =
        [0, 1].map(|axis| spectra.iter().map(|s| f64::from(s.pixel[axis]) * size[axis]).collect());
    let is_stack = spectra.iter().any(|spectrum| spectrum.pixel[2] != spectra[0].pixel[2]);
    let samples = is_stack.then(|| {
        reading.columns.insert("sample", "position z".to_owned());
        categories(spectra.iter().map(|s| s.pixel[2].to_string()).collect::<Texts>().iter())
    });
    Wells {
        path: path.to_owned(),
        sites: oblong.is_none().then(|| coordinates.clone()),
        coordinates,
        is_square: true,
        samples,
        ..Wells::default()
    }
}

fn binary_beside(path: &Path) -> Result<PathBuf> {
    let plain = if path.extension().is_some_and(|e| e == "gz") {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    let found =
        ["ibd", "IBD"].map(|e| plain.with_extension(e)).into_iter().find(|ibd| ibd.is_file());
    found.ok_or_else(|| Error::invalid(path, "there is no `.ibd` file of the same name beside it"))
}

/// Checks that the binary file is this index's own and holds all its arrays, before any is read.
fn check_fit(index: &Index, ibd: &Path) -> Result<()> {
    let size = ibd.metadata().at(ibd)?.len();
    let arrays =
        || index.spectra.iter().flat_map(|spectrum| [spectrum.masses, spectrum.intensities]);
    let end = arrays().map(|a| a.offset.saturating_add(a.stored_bytes as u64)).max().unwrap_or(0);
    let stored: u64 = index.spectra.iter().map(|s| s.intensities.stored_bytes as u64).sum();
    if end.max(stored) > size {
        let problem = format!(
            "the file has {size} bytes, but its index needs {}; is it truncated?",
            end.max(stored)
        );
        return Err(Error::invalid(ibd, problem));
    }
    CoreError::check_limit("spectra", index.spectra.len(), SparseMatrix::LIMIT).at(ibd)?;
    let longest = arrays().map(|array| array.length).max().unwrap_or(0);
    CoreError::check_limit("values in a spectrum", longest, MAX_SPECTRUM_LENGTH).at(ibd)?;
    let values = index.spectra.iter().map(|spectrum| spectrum.intensities.length).sum();
    CoreError::check_limit("intensities", values, Entries::LIMIT).at(ibd)?;

    let digits = index.uuid.iter().flat_map(|uuid| uuid.chars()).filter(char::is_ascii_hexdigit);
    let Ok(stated) = u128::from_str_radix(&digits.collect::<String>(), 16) else { return Ok(()) };
    let (mut stated, mut found) = (stated.to_be_bytes(), [0; 16]);
    File::open(ibd).and_then(|mut file| file.read_exact(&mut found)).at(ibd)?;
    // Windows programs store a UUID's first three fields with their bytes reversed.
    stated[..8].sort_unstable();
    found[..8].sort_unstable();
    if stated != found {
        return Err(Error::invalid(
            ibd,
            "its UUID is not the imzML file's, so they are not a pair",
        ));
    }
    Ok(())
}

struct Binary<'a> {
    path: &'a Path,
    file: File,
    stored: Vec<u8>,
}

impl<'a> Binary<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        Ok(Self { path, file: File::open(path).at(path)?, stored: Vec::new() })
    }

    fn read(&mut self, array: Array) -> Result<Vec<f64>> {
        let Array { offset, length, scalar, .. } = array;
        self.stored.resize(array.stored_bytes, 0);
        self.file.seek(SeekFrom::Start(offset)).at(self.path)?;
        self.file.read_exact(&mut self.stored).at(self.path)?;
        if array.is_deflated && length > 0 {
            let mut plain = Vec::new();
            let inflater = flate2::bufread::ZlibDecoder::new(&self.stored[..]);
            inflater
                .take(((length + 1) * scalar.bytes) as u64)
                .read_to_end(&mut plain)
                .at(self.path)?;
            self.stored = plain;
        }
        self.stored.truncate(if length == 0 { 0 } else { self.stored.len() });
        let values =
            scalar.decode(&self.stored, scalar.bytes, 0).filter(|values| values.len() == length);
        values.ok_or_else(|| {
            Error::invalid(self.path, format!("the array at byte {offset} is damaged"))
        })
    }
}

struct Task<'a> {
    ibd: &'a Path,
    shared: Option<&'a [f64]>,
    is_binned: bool,
    norm: SpectrumNorm,
}

impl Task<'_> {
    /// The inner index is the place in the shared masses or, for binning, the mass as a step.
    fn read(&self, first: usize, spectra: &[Spectrum]) -> Result<Entries> {
        let mut binary = Binary::open(self.ibd)?;
        let mut entries = Entries::default();
        for (pixel, spectrum) in (first..).zip(spectra) {
            let own = self.shared.is_none().then(|| binary.read(spectrum.masses)).transpose()?;
            let masses = own.as_deref().or(self.shared).unwrap_or_default();
            let intensities = binary.read(spectrum.intensities)?;
            let needed = entries.values.len() + intensities.len();
            if needed > entries.values.capacity() {
                check_memory(self.ibd, HEADROOM + 2 * needed * Entries::BYTES_EACH)?;
            }
            let divisor = self.divisor(&intensities);
            for (at, &value) in intensities.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
                let inner = if self.is_binned { bins::step_of(masses[at]) } else { Some(at) };
                let inner = inner.ok_or_else(|| {
                    let problem =
                        format!("spectrum {} has the impossible m/z {:?}", pixel + 1, masses[at]);
                    Error::invalid(self.ibd, problem)
                })?;
                entries.push(inner, value / divisor);
            }
            entries.end_run(pixel);
        }
        entries.shrink_to_fit();
        Ok(entries)
    }

    /// Only positive, finite values count, so that a bad one is still seen to be bad afterwards.
    fn divisor(&self, intensities: &[f64]) -> f64 {
        let good = intensities.iter().filter(|value| **value > 0.0 && value.is_finite());
        let divisor = match self.norm {
            SpectrumNorm::None => 1.0,
            SpectrumNorm::Tic => good.sum(),
            SpectrumNorm::Rms => {
                (good.map(|v| v * v).sum::<f64>() / intensities.len() as f64).sqrt()
            }
        };
        if divisor > 0.0 { divisor } else { 1.0 }
    }
}

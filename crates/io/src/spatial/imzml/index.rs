//! The XML half of imzML: each spectrum's pixel, and where its two arrays are in the `.ibd` file.

use std::collections::HashMap;
use std::io::BufReader;

use persist_topo_core::{Cancelled, SparseMatrix};
use quick_xml::events::{BytesStart, Event};

use crate::error::{Error, Result, shown};
use crate::scalar::{Class, Scalar};
use crate::source::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Array {
    pub(super) offset: u64,
    pub(super) length: usize,
    pub(super) stored_bytes: usize,
    pub(super) scalar: Scalar,
    pub(super) is_deflated: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Spectrum {
    pub(super) pixel: [i32; 3],
    pub(super) masses: Array,
    pub(super) intensities: Array,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub(super) uuid: Option<String>,
    pub(super) is_continuous: bool,
    /// In micrometres.
    pub(super) pixel_size: [Option<f64>; 2],
    pub(super) spectra: Vec<Spectrum>,
}

/// What the terms seen so far say about an array, or about a group of terms that arrays refer to.
#[derive(Debug, Clone, Copy, Default)]
struct Terms {
    is_masses: Option<bool>,
    number: Option<(Class, usize)>,
    is_deflated: Option<bool>,
    offset: Option<u64>,
    length: Option<u32>,
    stored_bytes: Option<u32>,
}

impl Terms {
    fn or(self, other: Self) -> Self {
        Self {
            is_masses: self.is_masses.or(other.is_masses),
            number: self.number.or(other.number),
            is_deflated: self.is_deflated.or(other.is_deflated),
            offset: self.offset.or(other.offset),
            length: self.length.or(other.length),
            stored_bytes: self.stored_bytes.or(other.stored_bytes),
        }
    }

    fn array(self) -> Option<Array> {
        let ((class, bytes), length) = (self.number?, self.length? as usize);
        let is_deflated = self.is_deflated.unwrap_or(false);
        Some(Array {
            offset: self.offset?,
            length,
            stored_bytes: if is_deflated { self.stored_bytes? as usize } else { length * bytes },
            scalar: Scalar { class, bytes, big_endian: false },
            is_deflated,
        })
    }
}

#[derive(Default)]
struct Parser {
    index: Index,
    groups: HashMap<String, Terms>,
    group_id: String,
    terms: Terms,
    pixel: [Option<i32>; 3],
    /// The intensities and the masses.
    arrays: [Option<Array>; 2],
}

impl Index {
    pub(super) fn read(source: Source) -> Result<Self> {
        let mut parser = Parser::default();
        let mut reader =
            quick_xml::Reader::from_reader(BufReader::with_capacity(1 << 16, source.bytes));
        let mut buffer = Vec::new();
        let problem = loop {
            buffer.clear();
            let handled = match reader.read_event_into(&mut buffer) {
                Ok(Event::Start(tag) | Event::Empty(tag)) => parser.start(&tag),
                Ok(Event::End(tag)) if tag.local_name().as_ref() == "mzML" => {
                    return Ok(parser.index);
                }
                Ok(Event::End(tag)) => parser.end(tag.local_name().as_ref()),
                Ok(Event::Eof) => Err("the file is truncated, or is not imzML".to_owned()),
                Ok(_) => Ok(()),
                Err(quick_xml::Error::Io(cause))
                    if cause.get_ref().is_some_and(|e| e.is::<Cancelled>()) =>
                {
                    return Err(Cancelled.into());
                }
                Err(error) => Err(error.to_string()),
            };
            if let Err(problem) = handled {
                break problem;
            }
        };
        let count = parser.index.spectra.len();
        Err(Error::invalid(&source.path, format!("after {count} spectra: {problem}")))
    }
}

fn attribute<'a>(tag: &'a BytesStart<'_>, name: &str) -> Result<std::borrow::Cow<'a, str>, String> {
    let found = tag.try_get_attribute(name).map_err(|error| error.to_string())?;
    Ok(found.map(|attribute| attribute.value).unwrap_or_default())
}

fn whole<T: std::str::FromStr>(tag: &BytesStart<'_>) -> Result<Option<T>, String> {
    let value = attribute(tag, "value")?;
    let number = value.trim().strip_suffix(".0").unwrap_or(value.trim()).parse();
    number.map(Some).map_err(|_| format!("{} is not a position, offset or length", shown(&value)))
}

/// A length, if the term gives one: older ontologies used the same accession for the image's shape.
fn micrometres(tag: &BytesStart<'_>) -> Result<Option<f64>, String> {
    let scale = match &*attribute(tag, "unitAccession")? {
        "UO:0000015" => 1e4,
        "UO:0000016" => 1e3,
        "UO:0000018" => 1e-3,
        _ => 1.0,
    };
    let length = attribute(tag, "value")?.trim().parse().ok().map(|value: f64| value * scale);
    Ok(length.filter(|length| (1e-6..1e9).contains(length)))
}

impl Parser {
    fn start(&mut self, tag: &BytesStart<'_>) -> Result<(), String> {
        match tag.local_name().as_ref() {
            "cvParam" => self.term(tag)?,
            "referenceableParamGroupRef" => {
                let group = self.groups.get(&*attribute(tag, "ref")?);
                self.terms = self.terms.or(group.copied().unwrap_or_default());
            }
            "referenceableParamGroup" => {
                (self.group_id, self.terms) =
                    (attribute(tag, "id")?.into_owned(), Terms::default());
            }
            "binaryDataArray" => self.terms = Terms::default(),
            "spectrum" => (self.pixel, self.arrays) = Default::default(),
            _ => {}
        }
        Ok(())
    }

    /// The accessions are those of the PSI-MS and imaging MS ontologies.
    fn term(&mut self, tag: &BytesStart<'_>) -> Result<(), String> {
        let terms = &mut self.terms;
        match &*attribute(tag, "accession")? {
            "IMS:1000030" => self.index.is_continuous = true,
            "IMS:1000080" => self.index.uuid = Some(attribute(tag, "value")?.into_owned()),
            "IMS:1000046" => self.index.pixel_size[0] = micrometres(tag)?,
            "IMS:1000047" => self.index.pixel_size[1] = micrometres(tag)?,
            "IMS:1000050" => self.pixel[0] = whole(tag)?,
            "IMS:1000051" => self.pixel[1] = whole(tag)?,
            "IMS:1000052" => self.pixel[2] = whole(tag)?,
            "IMS:1000102" => terms.offset = whole(tag)?,
            "IMS:1000103" => terms.length = whole(tag)?,
            "IMS:1000104" => terms.stored_bytes = whole(tag)?,
            "MS:1000514" => terms.is_masses = Some(true),
            "MS:1000515" => terms.is_masses = Some(false),
            "MS:1000521" => terms.number = Some((Class::Float, 4)),
            "MS:1000523" => terms.number = Some((Class::Float, 8)),
            "IMS:1100000" => terms.number = Some((Class::Signed, 1)),
            "IMS:1100001" => terms.number = Some((Class::Signed, 2)),
            "MS:1000519" | "IMS:1000141" => terms.number = Some((Class::Signed, 4)),
            "MS:1000522" | "IMS:1000142" => terms.number = Some((Class::Signed, 8)),
            "MS:1000574" => terms.is_deflated = Some(true),
            "MS:1000576" => terms.is_deflated = Some(false),
            // Numpress, xz, LZ4 and zstd would otherwise be read as plain numbers.
            _ => match attribute(tag, "name")? {
                name if name.ends_with(" compression") && name != "no compression" => {
                    return Err(format!("{} is not supported, only zlib", shown(&name)));
                }
                _ => {}
            },
        }
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<(), String> {
        match name {
            "referenceableParamGroup" => {
                self.groups.insert(std::mem::take(&mut self.group_id), self.terms);
            }
            "binaryDataArray" => {
                if let Some(is_masses) = self.terms.is_masses {
                    self.arrays[usize::from(is_masses)] = self.terms.array();
                }
            }
            "spectrum" => {
                let [Some(x), Some(y), z] = self.pixel else {
                    return Err(
                        "a spectrum has no position; is this mzML and not imzML?".to_owned()
                    );
                };
                let [Some(intensities), Some(masses)] = self.arrays else {
                    return Err(
                        "a spectrum lacks an array, or its type, offset or length".to_owned()
                    );
                };
                if masses.length != intensities.length {
                    return Err("a spectrum's m/z and intensity arrays differ in length".to_owned());
                }
                if self.index.spectra.len() == SparseMatrix::LIMIT {
                    return Err("that is the limit".to_owned());
                }
                self.index.spectra.push(Spectrum {
                    pixel: [x, y, z.unwrap_or(1)],
                    masses,
                    intensities,
                });
            }
            _ => {}
        }
        Ok(())
    }
}

//! Opens a file once, so that pipes work, and says what kind it is from its first bytes.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use persist_topo_core::Progress;

use crate::error::{At, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Hdf5,
    Parquet,
    MatrixMarket,
    Xml,
    Json,
    ImageJRoi,
}

/// The first bytes of formats that users bring and that are not read, and what to do with each.
const UNREAD_FORMATS: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "a workbook; save the sheet as CSV"),
    (b"\x93NUMPY", "a binary NumPy file; export it as CSV, as pyMINFLUX does for MINFLUX data"),
    (b"MATLAB 5.0 MAT", "a binary MATLAB file; export it as CSV"),
    (b"MATLAB 7.3 MAT", "a binary MATLAB file; export it as CSV"),
    (b"OMAS_BF", "a binary Imspector file; export it as CSV, as pyMINFLUX does for MINFLUX data"),
    (b"X\n\0\0\0", "an R object; export it as CSV or .h5ad"),
    (b"RDX3\nX", "an R workspace; export the object as CSV or .h5ad"),
];

pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
    /// The contents: decompressed and, for text, as UTF-8.
    pub(crate) bytes: Box<dyn Read + Send>,
    /// For the formats that open the file again.
    #[cfg(feature = "parquet")]
    pub(crate) progress: Progress,
}

impl Source {
    pub(crate) fn open(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::tracked(path, encoding, &Progress::default())
    }

    /// As [`open`](Self::open), reporting the bytes read from the file.
    pub(crate) fn tracked(
        path: &Path,
        encoding: Option<&str>,
        progress: &Progress,
    ) -> Result<Self> {
        let encoding = encoding.map(find_encoding).transpose()?;
        let file = File::open(path).at(path)?;
        let total = file.metadata().at(path)?.len() as usize;
        let file = TrackedFile { file, done: 0, total, progress: progress.clone() };
        let (mut head, mut bytes) = peek(file).at(path)?;
        let compressed = head.starts_with(b"\x1f\x8b");
        if compressed {
            (head, bytes) = peek(MultiGzDecoder::new(bytes)).at(path)?;
        }
        let kind = match head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head) {
            [0x89, b'H', b'D', b'F', ..] => Kind::Hdf5,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Kind::Parquet,
            [b'I', b'o', b'u', b't', 0 | 1, ..] => Kind::ImageJRoi,
            [b'%', b'%', ..] => Kind::MatrixMarket,
            [b'<', b'?', b'x', b'm', b'l', ..] | [b'<', b'm', b'z', b'M', b'L', ..] => Kind::Xml,
            head if matches!(
                head.trim_ascii_start(),
                [b'{', ..] | [b'[', b'{' | b'\n' | b'\r', ..]
            ) =>
            {
                Kind::Json
            }
            head => match UNREAD_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)) {
                Some((_, advice)) => return Err(Error::invalid(path, format!("this is {advice}"))),
                None => Kind::Text,
            },
        };
        if compressed && matches!(kind, Kind::Hdf5 | Kind::Parquet) {
            return Err(Error::invalid(path, "this format cannot be read gzipped; unpack it"));
        }
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|_| kind != Kind::ImageJRoi))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            path: path.to_owned(),
            kind,
            bytes: Box::new(decoded),
            #[cfg(feature = "parquet")]
            progress: progress.clone(),
        })
    }
}

struct TrackedFile {
    file: File,
    done: usize,
    /// 0 for a pipe.
    total: usize,
    progress: Progress,
}

impl Read for TrackedFile {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.done += count;
        let tracker = self.progress.start(self.total.max(self.done));
        tracker.advance(self.done).map_err(std::io::Error::other)?;
        Ok(count)
    }
}

/// The whole of a file of metadata.
pub(crate) fn read_metadata(reader: impl Read, path: &Path) -> Result<Vec<u8>> {
    const MAX_LENGTH: usize = 64 << 20;
    let mut bytes = Vec::new();
    if reader.take(MAX_LENGTH as u64 + 1).read_to_end(&mut bytes).at(path)? > MAX_LENGTH {
        return Err(Error::invalid(
            path,
            format!("the file is longer than the limit of {} MB", MAX_LENGTH >> 20),
        ));
    }
    Ok(bytes)
}

pub(crate) fn check_encoding(label: Option<&str>) -> Result<()> {
    label.map(find_encoding).transpose().map(drop)
}

fn find_encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| Error::Setting {
        setting: "encoding",
        value: label.to_owned(),
        allowed: "a label such as utf-8, utf-16le, windows-1252, latin1, shift_jis or gbk",
    })
}

/// The first bytes, and a reader that still starts with them.
fn peek(
    mut reader: impl Read + Send + 'static,
) -> std::io::Result<(Vec<u8>, Box<dyn Read + Send>)> {
    let mut head = Vec::new();
    reader.by_ref().take(16).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

/// How a binary file stores one number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub(crate) class: Class,
    pub(crate) bytes: usize,
    pub(crate) big_endian: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Signed,
    #[cfg(feature = "hdf5")]
    Unsigned,
    Float,
}

impl Scalar {
    /// The number at `offset` in each record of `stride` bytes, or `None` for an unknown type.
    pub(crate) fn decode(self, raw: &[u8], stride: usize, offset: usize) -> Option<Vec<f64>> {
        if offset + self.bytes > stride {
            return None;
        }
        macro_rules! all {
            ($type:ty) => {
                self.each(raw, stride, offset, |bytes| <$type>::from_le_bytes(bytes) as f64)
            };
        }
        Some(match (self.class, self.bytes) {
            (Class::Float, 2) => self.each(raw, stride, offset, |b| half(u16::from_le_bytes(b))),
            (Class::Float, 4) => all!(f32),
            (Class::Float, 8) => self.each(raw, stride, offset, f64::from_le_bytes),
            (Class::Signed, 1) => all!(i8),
            (Class::Signed, 2) => all!(i16),
            (Class::Signed, 4) => all!(i32),
            (Class::Signed, 8) => all!(i64),
            #[cfg(feature = "hdf5")]
            (Class::Unsigned, bytes) => match bytes {
                1 => all!(u8),
                2 => all!(u16),
                4 => all!(u32),
                8 => all!(u64),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn each<const N: usize>(
        self,
        raw: &[u8],
        stride: usize,
        offset: usize,
        from_little_endian: impl Fn([u8; N]) -> f64,
    ) -> Vec<f64> {
        if stride == N && !self.big_endian {
            return raw.as_chunks().0.iter().map(|&bytes| from_little_endian(bytes)).collect();
        }
        let at = |byte| offset + if self.big_endian { N - 1 - byte } else { byte };
        let number = |record: &[u8]| from_little_endian(std::array::from_fn(|b| record[at(b)]));
        raw.chunks_exact(stride).map(number).collect()
    }
}

/// An IEEE 754 half-precision number.
fn half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff) / 1024.0;
    let size = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction / 16384.0,
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2_f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}

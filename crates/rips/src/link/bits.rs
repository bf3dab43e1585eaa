//! Sets of vertices. A width known at compile time keeps small sets in registers.

/// Runs an expression with `$bits` naming the narrowest set type that holds `$len` vertices.
macro_rules! with_bits {
    ($len:expr, $bits:ident => $body:expr) => {
        with_bits!(@ $len, $bits, $body, 1 2 4 8 16 32)
    };
    (@ $len:expr, $bits:ident, $body:expr, $($words:literal)*) => {
        match $len {
            $(len if len <= 64 * $words => {
                type $bits = [u64; $words];
                $body
            })*
            _ => {
                type $bits = $crate::link::bits::Wide;
                $body
            }
        }
    };
}
pub(super) use with_bits;

pub(super) trait Bits: Clone + AsRef<[u64]> + AsMut<[u64]> + Send + Sync {
    /// The empty set, with room for `len` vertices.
    fn empty(len: usize) -> Self;

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.as_ref().iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    fn first(&self) -> Option<usize> {
        let (index, word) = self.as_ref().iter().enumerate().find(|(_, word)| **word != 0)?;
        Some(64 * index + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn contains(&self, vertex: usize) -> bool {
        self.as_ref()[vertex / 64] >> (vertex % 64) & 1 == 1
    }

    #[inline(always)]
    fn insert(&mut self, vertex: usize) {
        self.as_mut()[vertex / 64] |= 1 << (vertex % 64);
    }

    #[inline(always)]
    fn remove(&mut self, vertex: usize) {
        self.as_mut()[vertex / 64] &= !(1 << (vertex % 64));
    }

    #[inline(always)]
    fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) {
        for (word, &other) in self.as_mut().iter_mut().zip(other.as_ref()) {
            *word = operation(*word, other);
        }
    }

    #[inline(always)]
    fn keep(&mut self, other: &Self) {
        self.combine(other, |a, b| a & b);
    }

    #[inline(always)]
    fn discard(&mut self, other: &Self) {
        self.combine(other, |a, b| a & !b);
    }

    #[inline(always)]
    fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.keep(other);
        both
    }

    #[inline(always)]
    fn minus(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.discard(other);
        rest
    }

    /// Whether the sets share a vertex that is not in `except`.
    #[inline(always)]
    fn meets_outside(&self, other: &Self, except: &Self) -> bool {
        let words = self.as_ref().iter().zip(other.as_ref()).zip(except.as_ref());
        words.fold(0, |any, ((a, b), except)| any | (a & b & !except)) != 0
    }

    #[inline(always)]
    fn members(&self) -> Members<'_> {
        Members { words: self.as_ref(), index: 0, word: self.as_ref()[0] }
    }
}

impl<const WORDS: usize> Bits for [u64; WORDS] {
    #[inline(always)]
    fn empty(_: usize) -> Self {
        [0; WORDS]
    }
}

/// A set of any width.
#[derive(Clone)]
pub(super) struct Wide(Box<[u64]>);

impl Bits for Wide {
    fn empty(len: usize) -> Self {
        Self(vec![0; len.div_ceil(256) * 4].into())
    }
}

impl AsRef<[u64]> for Wide {
    #[inline(always)]
    fn as_ref(&self) -> &[u64] {
        &self.0
    }
}

impl AsMut<[u64]> for Wide {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }
}

pub(super) struct Members<'a> {
    words: &'a [u64],
    index: usize,
    word: u64,
}

impl Iterator for Members<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            self.index += 1;
            self.word = *self.words.get(self.index)?;
        }
        let bit = self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(64 * self.index + bit)
    }
}

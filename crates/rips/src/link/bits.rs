//! Sets of vertices. A width known at compile time keeps small sets in registers.

/// Runs an expression with `$bits` naming the narrowest set type that holds `$len` vertices.
macro_rules! with_bits {
    ($len:expr, $bits:ident => $body:expr) => {
        with_bits!(@ $len, $bits, $body, 1 u64, 2 u128, 4 Half, 8 Line, 16 Line, 32 Line)
    };
    (@ $len:expr, $bits:ident, $body:expr, $($words:literal $align:ident),*) => {{
        use $crate::link::bits::{Fixed, Half, Line, Wide};
        match $len {
            $(len if len <= 64 * $words => {
                type $bits = Fixed<$words, $align>;
                $body
            })*
            _ => {
                type $bits = Wide;
                $body
            }
        }
    }};
}
pub(super) use with_bits;

pub(super) trait Bits: Clone + Send + Sync {
    /// The empty set, with room for `len` vertices.
    fn empty(len: usize) -> Self;

    fn words(&self) -> &[u64];

    fn words_mut(&mut self) -> &mut [u64];

    fn combined(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self;

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.words().iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    fn first(&self) -> Option<usize> {
        // Most sets are either empty or have an early member, and this tells which in one branch.
        if self.words().len() > 2 && self.is_empty() {
            return None;
        }
        let (index, word) = self.words().iter().enumerate().find(|(_, word)| **word != 0)?;
        Some(64 * index + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn contains(&self, vertex: usize) -> bool {
        self.words()[vertex / 64] >> (vertex % 64) & 1 == 1
    }

    #[inline(always)]
    fn insert(&mut self, vertex: usize) {
        self.words_mut()[vertex / 64] |= 1 << (vertex % 64);
    }

    #[inline(always)]
    fn insert_all(&mut self, vertices: impl Iterator<Item = usize>) {
        // In memory, each insertion would wait for the last.
        match self.words_mut() {
            [word] => *word |= vertices.fold(0, |set, vertex| set | 1 << vertex),
            [low, high] => {
                let set = vertices.fold(0u128, |set, vertex| set | 1 << vertex);
                (*low, *high) = (*low | set as u64, *high | (set >> 64) as u64);
            }
            _ => vertices.for_each(|vertex| self.insert(vertex)),
        }
    }

    #[inline(always)]
    fn toggle(&mut self, vertex: usize) {
        self.words_mut()[vertex / 64] ^= 1 << (vertex % 64);
    }

    #[inline(always)]
    fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) {
        for (word, &other) in self.words_mut().iter_mut().zip(other.words()) {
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
        self.combined(other, |a, b| a & b)
    }

    #[inline(always)]
    fn minus(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a & !b)
    }

    /// Whether the sets share a vertex. It stops at the first cache line in which they do.
    #[inline(always)]
    fn meets(&self, other: &Self) -> bool {
        let mut lines = self.words().chunks(8).zip(other.words().chunks(8));
        lines.any(|(a, b)| a.iter().zip(b).fold(0, |any, (a, b)| any | a & b) != 0)
    }

    /// Whether the sets share a vertex that is not in `except`.
    #[inline(always)]
    fn meets_outside(&self, other: &Self, except: &Self) -> bool {
        let words = self.words().iter().zip(other.words()).zip(except.words());
        words.fold(0, |any, ((a, b), except)| any | (a & b & !except)) != 0
    }

    #[inline(always)]
    fn members(&self) -> Members<'_> {
        Members { words: self.words(), index: 0, word: self.words()[0] }
    }
}

/// A set aligned like `A`, so that no load straddles two cache lines.
#[derive(Clone)]
pub(super) struct Fixed<const WORDS: usize, A>([u64; WORDS], [A; 0]);

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Half;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line;

impl<const WORDS: usize, A: Copy + Send + Sync> Bits for Fixed<WORDS, A> {
    #[inline(always)]
    fn empty(_: usize) -> Self {
        Self([0; WORDS], [])
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        &self.0
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }

    #[inline(always)]
    fn combined(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        let mut result = Self(self.0, []);
        result.combine(other, operation);
        result
    }
}

/// A set of any width.
#[derive(Clone)]
pub(super) struct Wide(Vec<u64>);

impl Bits for Wide {
    fn empty(len: usize) -> Self {
        Self(vec![0; len.div_ceil(1024) * 16])
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        &self.0
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }

    #[inline(always)]
    fn combined(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| operation(a, b)).collect())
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

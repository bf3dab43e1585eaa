//! The classes of one dimension, and the relations by which they die.

use std::collections::BinaryHeap;
use std::ops::Range;

/// A sum over Z/2 that gives up its terms from the largest down.
#[derive(Debug, Default)]
pub(super) struct Chain<T: Ord>(BinaryHeap<T>);

impl<T: Ord + Copy> Chain<T> {
    #[inline]
    pub(super) fn add(&mut self, term: T) {
        self.0.push(term);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<T> {
        loop {
            let top = self.0.pop()?;
            if self.0.peek() != Some(&top) {
                return Some(top);
            }
            self.0.pop();
        }
    }
}

#[derive(Debug)]
struct Class {
    birth: u32,
    /// Once dead, the older classes that it equals.
    relation: Option<Range<usize>>,
}

/// Classes are numbered from oldest to youngest.
#[derive(Debug, Default)]
pub(super) struct Classes {
    all: Vec<Class>,
    /// Sums of classes, each as the words of a bitset that are not 0, with their indices.
    relations: Vec<(u32, u64)>,
    /// Every class before this one is dead or retired, so counts as 0.
    oldest_live: usize,
    /// A bitset of classes, and at least those of its words that are not 0.
    sum: Vec<u64>,
    sum_words: BinaryHeap<u32>,
}

impl Classes {
    /// Starts a class at the edge of this rank, and gives its number.
    pub(super) fn create(&mut self, birth: u32) -> u32 {
        self.all.push(Class { birth, relation: None });
        self.sum.resize(self.all.len().div_ceil(64), 0);
        self.all.len() as u32 - 1
    }

    pub(super) fn birth(&self, class: u32) -> u32 {
        self.all[class as usize].birth
    }

    /// The rank at which the oldest live class was born. Earlier simplices cannot matter.
    #[inline]
    pub(super) fn horizon(&self) -> Option<u32> {
        self.all.get(self.oldest_live).map(|class| class.birth)
    }

    /// Adds a class to the sum that the next [`kill`](Self::kill) sets to 0.
    #[inline]
    pub(super) fn add(&mut self, class: u32) {
        self.add_word(class / 64, 1 << (class % 64));
    }

    #[inline]
    fn add_word(&mut self, index: u32, classes: u64) {
        let word = &mut self.sum[index as usize];
        if *word == 0 {
            self.sum_words.push(index);
        }
        *word ^= classes;
    }

    /// Makes the sum a boundary. Gives the class that dies of it, unless it was 0 already.
    pub(super) fn kill(&mut self) -> Option<u32> {
        let mut youngest = None;
        let start = self.relations.len();
        while let Some(index) = self.sum_words.pop() {
            let mut live = 0;
            while let Some(bit) = self.sum[index as usize].checked_ilog2() {
                self.sum[index as usize] ^= 1 << bit;
                let class = 64 * index + bit;
                match self.all[class as usize].relation.clone() {
                    _ if (class as usize) < self.oldest_live => self.sum[index as usize] = 0,
                    Some(relation) => {
                        relation.for_each(|at| {
                            self.add_word(self.relations[at].0, self.relations[at].1)
                        });
                    }
                    None if youngest.is_none() => youngest = Some(class),
                    None => live |= 1 << bit,
                }
            }
            self.relations.extend((live != 0).then_some((index, live)));
        }
        self.all[youngest? as usize].relation = Some(start..self.relations.len());
        self.skip_dead();
        youngest
    }

    /// Stops following the oldest live class, and gives it. Which younger class a boundary
    /// kills does not depend on older ones.
    pub(super) fn retire(&mut self) -> Option<u32> {
        self.horizon()?;
        let class = self.oldest_live as u32;
        self.oldest_live += 1;
        self.skip_dead();
        Some(class)
    }

    fn skip_dead(&mut self) {
        while self.all.get(self.oldest_live).is_some_and(|class| class.relation.is_some()) {
            self.oldest_live += 1;
        }
    }

    /// The memory held, with what each class costs elsewhere: a map entry, an interval and a bar.
    pub(super) fn bytes(&self) -> usize {
        200 * self.all.len() + 16 * self.relations.capacity()
    }
}

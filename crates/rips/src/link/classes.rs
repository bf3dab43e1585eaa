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

/// One word of a bitset of classes, after its index.
pub(super) type Word = (u32, u64);

/// A sum of classes.
#[derive(Debug, Default)]
pub(super) struct Sum {
    words: Vec<u64>,
    /// At least the indices of the words that are not 0.
    indices: BinaryHeap<u32>,
}

impl Sum {
    #[inline]
    pub(super) fn add(&mut self, class: u32) {
        self.add_word((class / 64, 1 << (class % 64)));
    }

    #[inline]
    pub(super) fn add_word(&mut self, (index, classes): Word) {
        if index as usize >= self.words.len() {
            self.words.resize(index as usize + 1, 0);
        }
        let word = &mut self.words[index as usize];
        if *word == 0 {
            self.indices.push(index);
        }
        *word ^= classes;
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
    /// Sums of classes, each as its words that are not 0.
    relations: Vec<Word>,
    /// Every class before this one is dead or retired, so counts as 0.
    oldest_live: usize,
    /// Scratch: the live classes of a boundary.
    live: Vec<Word>,
}

impl Classes {
    /// Starts a class at the edge of this rank, and gives its number.
    pub(super) fn create(&mut self, birth: u32) -> u32 {
        self.all.push(Class { birth, relation: None });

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

    /// A class that was born at this rank.
    pub(super) fn born_at(&self, rank: u32) -> Option<u32> {
        self.all.binary_search_by_key(&rank, |class| class.birth).ok().map(|class| class as u32)
    }

    /// Empties a sum, and appends the live classes that it equals, from the youngest down.
    pub(super) fn reduce(&self, sum: &mut Sum, live: &mut Vec<Word>) {
        while let Some(index) = sum.indices.pop() {
            let mut word = 0;
            while let Some(bit) = sum.words[index as usize].checked_ilog2() {
                sum.words[index as usize] ^= 1 << bit;
                let class = (64 * index + bit) as usize;
                match self.all[class].relation.clone() {
                    _ if class < self.oldest_live => sum.words[index as usize] = 0,
                    Some(relation) => {
                        self.relations[relation].iter().for_each(|&word| sum.add_word(word))
                    }
                    None => word |= 1 << bit,
                }
            }
            live.extend((word != 0).then_some((index, word)));
        }
    }

    /// Makes a sum a boundary, and empties it. Gives the class that dies, unless it was 0 already.
    pub(super) fn kill(&mut self, sum: &mut Sum) -> Option<u32> {
        let mut live = std::mem::take(&mut self.live);
        live.clear();
        self.reduce(sum, &mut live);
        self.live = live;
        let (index, word) = self.live.first_mut()?;
        let youngest = 64 * *index + word.ilog2();
        *word ^= 1 << word.ilog2();
        let start = self.relations.len();
        self.relations.extend(self.live.iter().filter(|&&(_, word)| word != 0));
        self.all[youngest as usize].relation = Some(start..self.relations.len());
        self.skip_dead();
        Some(youngest)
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

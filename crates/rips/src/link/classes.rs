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
    relations: Vec<u32>,
    /// Every class before this one is dead or retired, so counts as 0.
    oldest_live: usize,
    sum: Chain<u32>,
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

    /// Adds a class to the sum that the next [`kill`](Self::kill) sets to 0.
    #[inline]
    pub(super) fn add(&mut self, class: u32) {
        if class as usize >= self.oldest_live {
            self.sum.add(class);
        }
    }

    /// Makes the sum a boundary. Gives the class that dies of it, unless it was 0 already.
    pub(super) fn kill(&mut self) -> Option<u32> {
        let mut youngest = None;
        let start = self.relations.len();
        while let Some(class) = self.sum.pop() {
            match self.all[class as usize].relation.clone() {
                Some(relation) => relation.for_each(|index| self.add(self.relations[index])),
                None if youngest.is_none() => youngest = Some(class),
                None => self.relations.push(class),
            }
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
        200 * self.all.len() + 4 * self.relations.capacity()
    }
}

//! Lists of statistics.

use crate::model::ChainLayout;
use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::BuildHasher;

/// Vectors of whole numbers, all of one width.
#[derive(Debug, Clone)]
pub struct Statistics {
    width: usize,
    numbers: Vec<u32>,
}

impl Statistics {
    pub fn with_capacity(width: usize, len: usize) -> Self {
        Self { width, numbers: Vec::with_capacity(width * len) }
    }

    /// A list of one statistic.
    pub fn single(statistic: Vec<u32>) -> Self {
        Self { width: statistic.len(), numbers: statistic }
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.numbers[index * self.width..][..self.width]
    }

    pub fn iter(&self) -> std::slice::ChunksExact<'_, u32> {
        self.numbers.chunks_exact(self.width)
    }

    /// The statistics, so many at a time.
    pub fn chunks(&self, len: usize) -> impl Iterator<Item = std::slice::ChunksExact<'_, u32>> {
        self.numbers.chunks(len * self.width).map(|chunk| chunk.chunks_exact(self.width))
    }

    /// The largest value of each coordinate.
    pub fn maxima(&self) -> Vec<u32> {
        // Taking many statistics side by side lets the loop vectorise.
        let mut wide = vec![0; self.width * self.len().clamp(1, 32)];
        for chunk in self.numbers.chunks(wide.len()) {
            wide.iter_mut().zip(chunk).for_each(|(most, &count)| *most = count.max(*most));
        }
        (0..self.width)
            .map(|at| wide[at..].iter().step_by(self.width).copied().max().unwrap_or(0))
            .collect()
    }

    #[inline(always)]
    pub fn push(&mut self, statistic: &[u32]) {
        self.numbers.extend(statistic.iter().copied());
    }

    /// Appends one statistic.
    pub fn extend(&mut self, statistic: impl Iterator<Item = u32>) {
        self.numbers.extend(statistic);
    }

    /// Adds the same amounts to each state's part of these emission statistics.
    pub(super) fn add_to_each_state(&mut self, amounts: &[u64]) {
        for statistic in self
            .numbers
            .chunks_exact_mut(self.width)
            .take_while(|_| amounts.iter().any(|&amount| amount > 0))
        {
            statistic[..self.width - 1]
                .iter_mut()
                .zip(amounts.iter().cycle())
                .for_each(|(sum, &amount)| *sum += amount as u32);
        }
    }

    /// Appends copies of these chain statistics in which state `i` becomes `i + 1`, `i + 2`, ...
    pub(super) fn append_rotations(&mut self, layout: ChainLayout, rotations: usize) {
        let k = layout.states;
        let before: Vec<usize> = (0..k).map(|state| (state + k - 1) % k).collect();
        let sources: Vec<usize> = layout.relabelled(&before).collect();
        let after = Vec::from_iter((1..k).chain([0]));
        let next_pasts = Vec::from_iter(
            (0..layout.height).map(|past| layout.pasts().renamed(past, &after) as u32),
        );
        let stored = self.numbers.len();
        self.numbers.resize(stored * rotations, 0);
        for rotation in 1..rotations {
            let (done, rest) = self.numbers[(rotation - 1) * stored..].split_at_mut(stored);
            for (old, new) in done.chunks_exact(self.width).zip(rest.chunks_exact_mut(self.width)) {
                new.iter_mut().zip(&sources).for_each(|(number, &source)| *number = old[source]);
                new[self.width - 1] = next_pasts[old[self.width - 1] as usize];
            }
        }
    }
}

/// Builds a list without repeats.
pub struct Distinct {
    pub list: Statistics,
    positions: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Distinct {
    pub fn with_capacity(width: usize, len: usize) -> Self {
        let list = Statistics::with_capacity(width, len);
        Self {
            list,
            positions: HashTable::with_capacity(len),
            hasher: DefaultHashBuilder::default(),
        }
    }

    /// The position of a statistic, which is appended if it is new.
    pub fn position(&mut self, statistic: &[u32]) -> u32 {
        let Self { list, positions, hasher } = self;
        let same = |&at: &u32| list.get(at as usize) == statistic;
        let entry = positions
            .entry(hasher.hash_one(statistic), same, |&at| hasher.hash_one(list.get(at as usize)));
        let next = list.len() as u32;
        let position = *entry.or_insert(next).get();
        if position == next {
            list.push(statistic);
        }
        position
    }
}

//! What a hidden chain of higher order remembers.
//!
//! A *past* is the last states of a path: as many as the order, or all of them if there are fewer. Each past has one
//! row of transition probabilities, and is known by the number of that row. Short pasts come first, and those of one
//! length count up with the oldest state as the first digit:
//!
//! ```text
//! two states, order 2:    0  1  00  01  10  11
//! ```
//!
//! So a past ends in the state `past % K`. The states before that are its *history*, with the number `past / K`.
//! In a chain of order 1, a past is just a state.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Pasts {
    pub states: usize,
    pub order: usize,
}

impl Pasts {
    /// How many pasts have fewer states than this.
    fn shorter_than(self, length: usize) -> usize {
        (1..length as u32).map(|shorter| self.states.pow(shorter)).sum()
    }

    /// The pasts of the first steps, which are shorter than the order. The others follow them.
    pub fn opening(self) -> usize {
        self.shorter_than(self.order)
    }

    pub fn len(self) -> usize {
        self.shorter_than(self.order + 1)
    }

    pub fn histories(self) -> usize {
        self.len() / self.states
    }

    /// The past once the path has gone on to a state, or has started there.
    #[inline]
    pub fn after(self, past: Option<usize>, state: usize) -> usize {
        let Some(past) = past.filter(|_| self.order > 1) else { return state };
        let (longer, opening, len) = ((past + 1) * self.states + state, self.opening(), self.len());
        if longer < len { longer } else { opening + (longer - len) % (len - opening) }
    }

    /// Sets the probability of each past one step after those `before`, under a matrix with a row for each.
    #[inline]
    pub fn advance(self, before: &[f64], matrix: &[f64], after: &mut [f64]) {
        after.fill(0.0);
        for (past, (weight, row)) in before.iter().zip(matrix.chunks_exact(self.states)).enumerate()
        {
            crate::numeric::add_scaled(
                &mut after[self.after(Some(past), 0)..][..self.states],
                *weight,
                row,
            );
        }
    }

    /// Its states, oldest first.
    pub fn spelled(self, past: usize) -> Vec<usize> {
        let earlier = |past: &usize| (past / self.states).checked_sub(1);
        let mut states = Vec::from_iter(
            std::iter::successors(Some(past), earlier).map(|past| past % self.states),
        );
        states.reverse();
        states
    }

    /// The past with each state `i` replaced by `names[i]`.
    pub fn renamed(self, past: usize, names: &[usize]) -> usize {
        let history = (past / self.states)
            .checked_sub(1)
            .map_or(0, |earlier| self.renamed(earlier, names) + 1);
        history * self.states + names[past % self.states]
    }

    /// The place of a past in a list that has all those of state 0 first.
    #[inline]
    pub fn by_state(self, past: usize) -> usize {
        past % self.states * self.histories() + past / self.states
    }

    /// The past at a place of that list.
    pub fn at_place(self, place: usize) -> usize {
        place % self.histories() * self.states + place / self.histories()
    }
}

//! Which states are exchangeable: alike in their priors, fixed values and known steps.

use super::{Block, Coded, Model, Prior};

impl Model {
    /// The labels with two states exchanged.
    pub(crate) fn swap(&self, a: usize, b: usize) -> Vec<usize> {
        let mut sources: Vec<usize> = (0..self.states).collect();
        sources.swap(a, b);
        sources
    }

    /// Whether exchanging two states leaves the priors, fixed values and known states as they are.
    fn interchangeable(&self, coded: &Coded, a: usize, b: usize) -> bool {
        self.is_unchanged_by(coded, &self.swap(a, b))
    }

    fn is_unchanged_by(&self, coded: &Coded, sources: &[usize]) -> bool {
        /// What is known of one value in advance.
        #[derive(Clone, Copy, PartialEq)]
        enum Knowledge<'a> {
            Fixed(f64),
            RowWeight(f64),
            Prior(&'a Prior),
        }
        fn describe((block, entry): (&Block, usize)) -> Knowledge<'_> {
            // The reference of free slopes is fixed at 0, but only by convention.
            let is_reference = block.is_slopes()
                && block.names[entry].is_none()
                && block.named().all(|(other, _)| block.fixed[other].is_none());
            match (block.fixed[entry].filter(|_| !is_reference), &block.prior) {
                (Some(value), _) => Knowledge::Fixed(value),
                (_, Prior::Dirichlet(weights)) => Knowledge::RowWeight(weights[entry]),
                (_, prior) => Knowledge::Prior(prior),
            }
        }
        let entries = self
            .blocks
            .iter()
            .flat_map(|block| (0..block.fixed.len()).map(move |entry| (block, entry)));
        let before: Vec<Knowledge> = entries.map(describe).collect();
        let mut after = before.clone();
        self.relabel(&before, sources, &mut after);
        after == before
            && !coded
                .patterns
                .iter()
                .any(|pattern| pattern.known().is_some_and(|state| sources[state] != state))
    }

    /// Whether exchanging two states leaves the fixed values as they are.
    pub(crate) fn same_fixed_values(&self, a: usize, b: usize) -> bool {
        let before: Vec<Option<f64>> =
            self.blocks.iter().flat_map(|block| block.fixed.iter().copied()).collect();
        let mut after = before.clone();
        self.relabel(&before, &self.swap(a, b), &mut after);
        after == before
    }

    /// Whether nothing but an order could tell any two states apart.
    pub(crate) fn is_exchangeable(&self, coded: &Coded) -> bool {
        // One swap and one rotation generate every relabelling.
        let rotation: Vec<usize> = (1..self.states).chain([0]).collect();
        self.is_unchanged_by(coded, &rotation)
            && (self.states < 3 || self.interchangeable(coded, 0, 1))
    }

    /// The groups of two or more states that nothing tells apart in advance.
    pub(crate) fn alike_states(&self, coded: &Coded) -> Vec<Vec<usize>> {
        let (exchangeable, mut groups) = (self.is_exchangeable(coded), Vec::<Vec<usize>>::new());
        // A quick look at the transitions spares most of the full comparisons.
        let fixed = |from: usize, to: usize| self.fixed(self.layout().transition(from, to));
        let moves_agree = |a: usize, b: usize| {
            let swapped = self.swap(a, b);
            (0..self.states).all(|to| fixed(a, to) == fixed(b, swapped[to]))
        };
        for state in 0..self.states {
            let is_like = |other| {
                exchangeable
                    || moves_agree(state, other) && self.interchangeable(coded, state, other)
            };
            match groups.iter_mut().find(|group| is_like(group[0])) {
                Some(group) => group.push(state),
                None => groups.push(vec![state]),
            }
        }
        groups.retain(|group| group.len() > 1);
        groups
    }
}

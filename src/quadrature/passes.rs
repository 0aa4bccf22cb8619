//! The sums over the hidden paths, for one emission point and a batch of chain points.
//!
//! With `A` the transitions and `Dₜ` the diagonal matrix of densities at step `t`, a sequence has the
//! likelihood `start · D₁ (A D₂) ... (A Dₙ) · 1`. It is worked out from the right, so that every start
//! point can use the same pass.

use super::chain::{Batch, LAYOUT, StartPoint};
use super::grammar::Compressed;
use super::lanes::{Exponents, Floats, LANES, Lanes, Scaled, each};
use super::likelihood::Likelihood;
use crate::numeric::WidestVectors;

/// So many factors, each of at least a rare transition, stay far within the range of floats.
const STEPS_BETWEEN_RESCALING: usize = 8;

/// The paths of the last sequence that are summed.
#[derive(Clone, Copy)]
pub enum Ending {
    Any,
    InStateOne,
    MovingToStateOne,
}

pub trait Evaluate {
    /// Takes the natural parameters of the emissions. Returns the log of the factor that later
    /// likelihoods lack.
    fn set_emissions(&mut self, natural: &[f64]) -> f64;

    /// For each start point, the likelihoods times the weights of the batch.
    fn likelihoods(&mut self, batch: &Batch, starts: &[StartPoint], ending: Ending) -> &[Scaled];

    /// Adds the probability of each state at each step of the distinct sequences, times `masses`, which
    /// has the mass of each lane for each start point.
    fn smooth(
        &mut self,
        batch: &Batch,
        starts: &[StartPoint],
        masses: &[Floats],
        sums: &mut [[f64; 2]],
    );
}

/// By rows.
type Matrix<T> = [T; 4];

pub struct Passes<'a, T: Lanes> {
    likelihood: &'a Likelihood,
    logs: Vec<[f64; 2]>,
    densities: Vec<[T::Shared; 2]>,
    /// The matrix of each pair, less a power of two.
    products: Vec<Matrix<T>>,
    /// For each sequence, its likelihood from each first state.
    from_start: Vec<[T; 2]>,
    /// The power of two that the product of all those likelihoods lacks.
    lacking: Exponents,
    /// For each start point, the likelihood of all sequences.
    found: Vec<Scaled>,
    /// From the last step of a sequence to its first: the backward vectors, and the factors that rescaled them.
    backward: Vec<[T; 2]>,
    rescalings: Vec<T>,
    forward: Vec<[T; 2]>,
}

#[inline(always)]
fn times<T: Lanes>(matrix: &Matrix<T>, [first, second]: [T; 2]) -> [T; 2] {
    [matrix[0] * first + matrix[1] * second, matrix[2] * first + matrix[3] * second]
}

#[inline(always)]
fn add_exponents(sums: &mut Exponents, more: &Exponents, times: i64) {
    *sums = each!(0, |lane| sums[lane] + times * more[lane]);
}

#[inline(always)]
fn transitions<T: Lanes>(batch: &Batch) -> Matrix<T> {
    let rows = &batch.values[LAYOUT.transitions()];
    [T::of(&rows[0]), T::of(&rows[1]), T::of(&rows[2]), T::of(&rows[3])]
}

impl<'a, T: Lanes> Passes<'a, T> {
    pub fn new(likelihood: &'a Likelihood) -> Self {
        let (logs, densities, products, from_start, lacking, found) = Default::default();
        let (backward, rescalings, forward) = Default::default();
        Self {
            likelihood,
            logs,
            densities,
            products,
            from_start,
            lacking,
            found,
            backward,
            rescalings,
            forward,
        }
    }

    /// A vector times the densities of a pattern.
    #[inline(always)]
    fn emitted(&self, pattern: u32, [first, second]: [T; 2]) -> [T; 2] {
        let densities = self.densities[pattern as usize];
        [T::splat(densities[0]) * first, T::splat(densities[1]) * second]
    }

    /// The matrix of a token times a vector.
    #[inline(always)]
    fn step(&self, transitions: &Matrix<T>, token: u32, vector: [T; 2]) -> [T; 2] {
        match (token as usize).checked_sub(self.densities.len()) {
            Some(pair) => times(&self.products[pair], vector),
            None => times(transitions, self.emitted(token, vector)),
        }
    }

    /// Works out the matrix of each pair.
    #[inline(always)]
    fn multiply_pairs(&mut self, batch: &Batch) {
        let (grammar, transitions) = (&self.likelihood.grammar, &transitions::<T>(batch));
        self.products.clear();
        for (&[left, right], &uses) in grammar.pairs.iter().zip(&grammar.uses) {
            let [a, b, c, d] = match (right as usize).checked_sub(self.densities.len()) {
                Some(pair) => self.products[pair],
                None => {
                    let [a, b] = self.emitted(right, [transitions[0], transitions[1]]);
                    let [c, d] = self.emitted(right, [transitions[2], transitions[3]]);
                    [a, b, c, d]
                }
            };
            let ([a, c], [b, d]) =
                (self.step(transitions, left, [a, c]), self.step(transitions, left, [b, d]));
            let (mut product, mut exponents) = ([a, b, c, d], [0; LANES]);
            T::rescale(&mut product, &mut exponents);
            self.products.push(product);
            add_exponents(&mut self.lacking, &exponents, uses);
        }
    }

    /// Works out each sequence's likelihood from each first state.
    #[inline(always)]
    fn pass_sequences(&mut self, batch: &Batch, ending: Ending) {
        let (grammar, transitions) = (&self.likelihood.grammar, transitions::<T>(batch));
        let (zero, one) = (T::of(&[0.0; LANES]), T::of(&[1.0; LANES]));
        self.from_start.clear();
        for (index, sequence) in grammar.sequences.iter().enumerate() {
            let mut vector = match ending {
                Ending::InStateOne if index + 1 == grammar.sequences.len() => [zero, one],
                Ending::MovingToStateOne if index + 1 == grammar.sequences.len() => {
                    [transitions[1], transitions[3]]
                }
                _ => [one, one],
            };
            let mut exponents = [0; LANES];
            for tokens in sequence.tokens.rchunks(STEPS_BETWEEN_RESCALING) {
                for &token in tokens.iter().rev() {
                    vector = self.step(&transitions, token, vector);
                }
                T::rescale(&mut vector, &mut exponents);
            }
            let [first, second] = self.emitted(sequence.steps[0], vector);
            self.from_start
                .push([first * T::of(&batch.values[0]), second * T::of(&batch.values[1])]);
            add_exponents(&mut self.lacking, &exponents, sequence.times as i64);
        }
    }

    /// For each start point, the product of each likelihood to the power of its times, by repeated squaring.
    #[inline(always)]
    fn multiply_sequences(&mut self, batch: &Batch, starts: &[StartPoint]) {
        self.found.clear();
        for start in starts {
            let start = [T::of(&[start.values[0]; LANES]), T::of(&[start.values[1]; LANES])];
            let (mut product, mut exponents) = ([T::of(&[1.0; LANES])], [0; LANES]);
            for factors in &self.likelihood.factors {
                (product[0], exponents) =
                    (product[0] * product[0], each!(0, |lane| 2 * exponents[lane]));
                for factors in factors.chunks(STEPS_BETWEEN_RESCALING) {
                    for &sequence in factors {
                        let [first, second] = &self.from_start[sequence];
                        product[0] = product[0] * (start[0] * *first + start[1] * *second);
                    }
                    T::rescale(&mut product, &mut exponents);
                }
            }
            add_exponents(&mut exponents, &self.lacking, 1);
            self.found.push((product[0] * T::of(&batch.weight.mantissas)).scaled(exponents));
        }
    }

    /// The backward pass over one sequence. Returns the vector at its first step.
    #[inline(always)]
    fn pass_backward(&mut self, batch: &Batch, steps: &[u32]) -> [T; 2] {
        let (transitions, mut later) = (transitions::<T>(batch), [T::of(&[1.0; LANES]); 2]);
        self.backward.clear();
        self.rescalings.clear();
        for patterns in steps[1..].rchunks(STEPS_BETWEEN_RESCALING) {
            for &pattern in patterns.iter().rev() {
                self.backward.push(later);
                later = times(&transitions, self.emitted(pattern, later));
            }
            self.rescalings.push(T::rescale(&mut later, &mut [0; LANES]));
        }
        self.backward.push(later);
        later
    }

    /// The forward pass, from its first vector. It is rescaled as the backward one was, so that forward
    /// times backward is always the mass in each state.
    #[inline(always)]
    fn pass_forward(&mut self, batch: &Batch, steps: &[u32]) {
        let [a, b, c, d] = transitions::<T>(batch);
        let (transposed, mut at) = ([a, c, b, d], 0);
        let chunks = steps[1..].rchunks(STEPS_BETWEEN_RESCALING).zip(&self.rescalings);
        for (patterns, &factor) in chunks.rev() {
            let mut earlier = [self.forward[at][0] * factor, self.forward[at][1] * factor];
            for &pattern in patterns {
                (earlier, at) = (self.emitted(pattern, times(&transposed, earlier)), at + 1);
                self.forward[at] = earlier;
            }
        }
    }

    /// The forward vector at the first step, summed over the start points.
    #[inline(always)]
    fn first_forward(
        &self,
        batch: &Batch,
        starts: &[StartPoint],
        masses: &[Floats],
        pattern: u32,
        later: [T; 2],
    ) -> [T; 2] {
        let emitted = self.emitted(pattern, [T::of(&batch.values[0]), T::of(&batch.values[1])]);
        let mut sums = [T::of(&[0.0; LANES]); 2];
        for (start, mass) in starts.iter().zip(masses) {
            let first = emitted[0] * T::of(&[start.values[0]; LANES]);
            let second = emitted[1] * T::of(&[start.values[1]; LANES]);
            let weight = T::of(mass).over(first * later[0] + second * later[1]);
            sums = [sums[0] + weight * first, sums[1] + weight * second];
        }
        sums
    }
}

impl<T: Lanes> Evaluate for Passes<'_, T> {
    fn set_emissions(&mut self, natural: &[f64]) -> f64 {
        let ln_scale = self.likelihood.ln_densities(natural, &mut self.logs);
        self.densities.clear();
        self.densities.extend(self.logs.iter().map(|pair| pair.map(T::exp)));
        ln_scale
    }

    fn likelihoods(&mut self, batch: &Batch, starts: &[StartPoint], ending: Ending) -> &[Scaled] {
        // The compiler vectorises three small loops better than one large one.
        self.lacking = batch.weight.exponents;
        WidestVectors::run_if_any(
            #[inline(always)]
            || self.multiply_pairs(batch),
        );
        WidestVectors::run_if_any(
            #[inline(always)]
            || self.pass_sequences(batch, ending),
        );
        WidestVectors::run_if_any(
            #[inline(always)]
            || self.multiply_sequences(batch, starts),
        );
        &self.found
    }

    fn smooth(
        &mut self,
        batch: &Batch,
        starts: &[StartPoint],
        masses: &[Floats],
        mut sums: &mut [[f64; 2]],
    ) {
        for Compressed { steps, .. } in &self.likelihood.grammar.sequences {
            let sums = sums.split_off_mut(..steps.len()).expect("a sum for each step");
            let later = WidestVectors::run_if_any(
                #[inline(always)]
                || self.pass_backward(batch, steps),
            );
            let earlier = WidestVectors::run_if_any(
                #[inline(always)]
                || self.first_forward(batch, starts, masses, steps[0], later),
            );
            self.forward.resize(steps.len(), earlier);
            self.forward[0] = earlier;
            WidestVectors::run_if_any(
                #[inline(always)]
                || self.pass_forward(batch, steps),
            );
            WidestVectors::run_if_any(
                #[inline(always)]
                || {
                    let vectors = self
                        .forward
                        .as_flattened()
                        .iter()
                        .zip(self.backward.iter().rev().flatten());
                    for (sum, (&forward, &backward)) in
                        sums.as_flattened_mut().iter_mut().zip(vectors)
                    {
                        *sum += (forward * backward).total();
                    }
                },
            );
        }
    }
}

//! A mean vector and a covariance matrix: the weighted moments, with missing components filled in.

use super::{LEAST_WEIGHT, Maximiser, Sample};
use crate::model::families::{MultivariateNormal, steps};
use crate::model::{Block, Coded, EventCounts, Model, Observation, Part};
use crate::numeric::{Gaussian, Matrix, Moments, Random, add_scaled};
use hashbrown::HashMap;

/// The steps of a sample, each with its weight.
fn weighted_steps<'a>(sample: Sample<'a>) -> impl Iterator<Item = (&'a [Observation], f64)> {
    steps(sample.observations)
        .map(move |(first, step)| (step, sample.weights[first * sample.stride]))
}

impl MultivariateNormal {
    fn state(&self, blocks: &[Block], values: &[f64]) -> Gaussian {
        Gaussian::of_values(&values[blocks[0].values.clone()], self.columns.len())
    }

    /// The expected moments of the sample about a state's mean. The statistic has those of the whole steps.
    fn moments_about(&self, state: &Gaussian, blocks: &[Block], sample: Sample) -> Moments {
        let size = state.size();
        let whole = Moments::of_statistic(&sample.statistic[blocks[0].statistic.clone()], size);
        let (mut moments, mut regressions) =
            (whole.shifted(&self.prior.offset(&state.mean)), HashMap::new());
        if sample.whole_steps.is_some_and(|whole| whole.observations() == sample.observations.len())
        {
            return moments;
        }
        for (step, weight) in weighted_steps(sample).filter(|(step, _)| step.len() < size) {
            let components = Vec::from_iter(step.iter().map(|at| at.context));
            let [coefficients, residual] = &*regressions
                .entry(components)
                .or_insert_with_key(|seen| regression_on(state, seen));
            let mut expected = vec![0.0; size];
            coefficients.add_product(
                &Vec::from_iter(step.iter().map(|at| at.value - state.mean[at.context])),
                &mut expected,
            );
            moments.count += weight;
            add_scaled(&mut moments.sums, weight, &expected);
            for i in 0..size {
                add_scaled(&mut moments.products[i], weight * expected[i], &expected);
                add_scaled(&mut moments.products[i], weight, &residual[i]);
            }
        }
        moments
    }
}

/// The coefficients of all components on those seen, `Σₒₒ⁻¹ Σₒ.`, and the covariance that is left.
fn regression_on(state: &Gaussian, seen: &[usize]) -> [Matrix; 2] {
    let between = Matrix::new(seen.len(), state.size(), |i, j| state.covariance[seen[i]][j]);
    let coefficients = state.marginal(seen).precision().times(&between);
    let explained = between.transposed().times(&coefficients);
    [
        coefficients,
        Matrix::new(state.size(), state.size(), |i, j| state.covariance[i][j] - explained[i][j]),
    ]
}

impl Maximiser for MultivariateNormal {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], _: &mut Random) {
        blocks[0].set_typical(
            &sample.statistic[blocks[0].statistic.clone()],
            &mut values[blocks[0].values.clone()],
        );
        self.maximise(blocks, sample, values);
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        let mut state = self.state(blocks, values);
        let moments = self.moments_about(&state, blocks, sample);
        if moments.count > LEAST_WEIGHT && blocks[0].fixed[0].is_none() {
            let shift = Vec::from_iter(moments.sums.iter().map(|sum| sum / moments.count));
            let products = moments.shifted(&shift).products;
            add_scaled(&mut state.mean, 1.0, &shift);
            state.covariance =
                Matrix::new(shift.len(), shift.len(), |i, j| products[i][j] / moments.count);
            values[blocks[0].values.clone()].copy_from_slice(&state.values());
        }
    }

    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]) {
        let state = self.state(blocks, values);
        state.add_score(
            &self.moments_about(&state, blocks, sample),
            &mut score[blocks[0].values.clone()],
        );
    }

    fn constrain(&self, blocks: &[Block], least_sd: &dyn Fn(usize) -> f64, values: &mut [f64]) {
        let mut state = self.state(blocks, values);
        let root = state.root_above(least_sd);
        if state.covariance.cholesky().as_ref() != Some(&root) {
            state.covariance = root.times(&root.transposed());
            values[blocks[0].values.clone()].copy_from_slice(&state.values());
        }
    }

    fn conditional_sds(&self, blocks: &[Block], values: &[f64]) -> Option<Vec<f64>> {
        let root = self.state(blocks, values).root();
        Some((0..self.columns.len()).map(|i| root[i][i]).collect())
    }

    fn add_statistic(&self, blocks: &[Block], sample: Sample, statistic: &mut [f64]) {
        let Some(whole) = sample.whole_steps else { return };
        let moments =
            whole.moments(&self.prior.centre, |first| sample.weights[first * sample.stride]);
        statistic[blocks[0].statistic.clone()]
            .iter_mut()
            .zip(moments)
            .for_each(|(sum, moment)| *sum += moment);
    }

    fn unit(&self, _: &[Block], _: Sample, values: &[f64], at: usize) -> f64 {
        values[at + self.columns.len()]
    }
}

impl Model {
    /// Gives the first state of each group the average of all states' covariances, weighted by their steps.
    pub(super) fn pool_covariances(&self, coded: &Coded, events: &EventCounts, values: &mut [f64]) {
        let size = self.margins().len();
        for level in 0..self.predictors(Part::Emission).levels() {
            let (mut sum, mut total) = (Matrix::new(size, size, |_, _| 0.0), 0.0);
            for emitter in (0..self.states()).map(|state| self.emitter(state, level)) {
                let weight: f64 = weighted_steps(emitter.sample(coded, events, &[]))
                    .map(|(_, weight)| weight)
                    .sum();
                let own = Gaussian::of_values(&values[emitter.values()], size).covariance;
                (0..size).for_each(|i| add_scaled(&mut sum[i], weight, &own[i]));
                total += weight;
            }
            if total > LEAST_WEIGHT {
                let first = &mut values[self.emitter(0, level).values()];
                let covariance = Matrix::new(size, size, |i, j| sum[i][j] / total);
                first.copy_from_slice(
                    &Gaussian { mean: first[..size].to_vec(), covariance }.values(),
                );
            }
        }
    }
}

//! What the nodes say of the posterior.

use super::Quadrature;
use super::draws::set_chain;
use super::lanes::LANES;
use super::marginal::Marginal;
use super::passes::Ending;
use super::states::total_by_state;
use super::sums::emission_values;
use super::sweep::Nodes;
use crate::error::Result;
use crate::inference::{ForecastStep, Wanted};
use crate::model::{Model, Restriction};
use crate::numeric::{Matrix, Random, ValueWithError, add_scaled};
use crate::posterior::{Accuracy, Distribution, Inputs, Posterior};

/// Even a billion nodes with less than this share of the mass each would not change a covariance.
const NEGLIGIBLE: f64 = 1e-20;

impl Posterior for Quadrature {
    fn restriction(&self) -> &Restriction {
        &self.restriction
    }

    fn accuracy(&self, _: &Model) -> Accuracy {
        Accuracy::Quadrature(self.error)
    }

    fn ln_evidence(&self) -> Option<ValueWithError> {
        Some(ValueWithError::exact(self.ln_evidence))
    }

    fn mean(&self, model: &Model, parameter: usize) -> ValueWithError {
        ValueWithError::exact(self.estimate.sums.moments(model, parameter)[0])
    }

    fn sd(&self, model: &Model, parameter: usize) -> ValueWithError {
        ValueWithError::exact(self.estimate.sums.moments(model, parameter)[1])
    }

    fn covariance(&self, inputs: Inputs, parameters: &[usize]) -> Result<Vec<Vec<ValueWithError>>> {
        let (sweep, sums, size) = (self.sweep(inputs), &self.estimate.sums, parameters.len());
        let (starts, model) = (&sweep.rule.starts, inputs.model);
        let means = Vec::from_iter(parameters.iter().map(|&at| sums.moments(model, at)[0]));
        let add_group = |products: &mut Matrix, nodes: &mut Nodes| {
            let mut deviations = vec![0.0; size];
            for emission in nodes.emissions {
                let (masses, mut values) = (
                    nodes.masses(emission, Ending::Any),
                    emission_values(model, &sweep.natural(emission)),
                );
                for (index, (chain, _)) in nodes.chains.iter().enumerate() {
                    for (start, masses) in
                        starts.iter().zip(&masses[index / LANES * starts.len()..])
                    {
                        let share = masses[index % LANES] / sums.total;
                        if share > NEGLIGIBLE {
                            set_chain(&mut values, chain, start);
                            (0..size)
                                .for_each(|i| deviations[i] = values[parameters[i]] - means[i]);
                            (0..size).for_each(|i| {
                                add_scaled(&mut products[i], share * deviations[i], &deviations)
                            });
                        }
                    }
                }
            }
        };
        let parts =
            sweep.run("covariance", |_| true, || Matrix::new(size, size, |_, _| 0.0), add_group)?;
        let entry = |i: usize, j: usize| {
            ValueWithError::exact(parts.iter().map(|part| part[i.min(j)][i.max(j)]).sum())
        };
        Ok((0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect())
    }

    fn draws(&self, inputs: Inputs, count: usize, random: &mut Random) -> Result<Vec<f64>> {
        self.independent_draws(inputs, count, random)
    }

    /// `None` for a value that is a product of several axes, or a stationary start.
    fn distribution(&self, _: &Model, parameter: usize) -> Option<Distribution> {
        let (index, axis) = self
            .space
            .axes
            .iter()
            .enumerate()
            .find(|(_, axis)| axis.parameters.contains(&Some(parameter)))?;
        Some(Distribution::deterministic(Marginal {
            axis: axis.clone(),
            range: self.estimate.rule.frame.ranges[index],
            series: self.estimate.series[index].clone(),
            is_complement: axis.parameters[1] == Some(parameter),
        }))
    }

    fn smoothed(&self, inputs: Inputs) -> Result<Option<Vec<f64>>> {
        self.smoothed_states(inputs).map(Some)
    }

    fn last_state(&self, inputs: Inputs) -> Result<Option<Vec<f64>>> {
        Ok(Some(total_by_state(&self.endings(inputs, Ending::InStateOne)?)))
    }

    fn next_step(&self, inputs: Inputs, size: f64, wanted: Wanted) -> Result<Option<ForecastStep>> {
        self.next(inputs, size, wanted).map(Some)
    }
}

//! The evidence under another prior, from the draws under this one.
//!
//! With `m(z)` the closed-form probability of the data and a hidden path `z`, and `m'(z)` that under the other prior,
//!
//! ```text
//! p'(y) / p(y) = E[m'(z) / m(z) | y]
//! ```
//!
//! Unlike the ratio of the two prior densities, these weights stay bounded where a probability nears 0.
//! A model that is not conjugate has no `m`, and takes that ratio. That is bounded only if the other prior is the stronger.

use super::Sampled;
use super::evidence::affordable_points;
use super::peaks::MAJOR_GAP;
use crate::error::Result;
use crate::inference::Given;
use crate::model::{EventCounts, Model};
use crate::numeric::{Purpose, ValueWithError, dot, mean};
use crate::parallel;
use crate::peaks::PosteriorPeak;
use crate::posterior::Inputs;

/// The weights must be worth at least so many equal ones (Kish, 1965), or their error cannot be trusted.
const LEAST_EFFECTIVE_PATHS: f64 = 100.0;
/// A peak that the chains seldom visit must stay this far below the best under the other prior.
const LEAST_GAP: f64 = 3.0;

impl Sampled {
    /// The log evidence under the prior at each of some other strengths. `None` where these draws cannot tell it.
    /// The states must have no order that cuts the prior.
    pub fn reweighted_evidences(
        &self,
        inputs: Inputs,
        peaks: &[PosteriorPeak],
        strengths: &[f64],
        seed: u64,
    ) -> Result<Vec<Option<ValueWithError>>> {
        let Inputs { model, coded, budget, .. } = inputs;
        let Some(own) = self.ln_evidence else {
            return Ok(vec![None; strengths.len()]);
        };
        let (sequences, paths) =
            (coded.distinct_sequences(), affordable_points(model, coded, budget));
        let draws =
            self.draws.chunks(model.value_count()).step_by(self.diagnostics.draws.div_ceil(paths));
        let grain = paths.div_ceil(budget.workers(coded.pass_memory(model))?);
        let others = Vec::from_iter(
            strengths.iter().map(|&strength| model.clone().with_prior_strength(strength)),
        );
        let is_conjugate = model.is_conjugate(coded);
        let ln_weights = |values: &[f64], events: &mut dyn FnMut(Given) -> EventCounts| {
            let statistic = is_conjugate
                .then(|| events(Given::new(model, coded, values)).statistic(model, coded));
            let ln_term = |model: &Model| match &statistic {
                Some(statistic) => model.ln_evidence(statistic),
                None => model.ln_prior(values) + model.ln_prior_constant(),
            };
            // A value that has rounded to its limit leaves NaN, and has no weight under a stronger prior.
            let ln_own = ln_term(model);
            Vec::from_iter(
                others.iter().map(|other| (ln_term(other) - ln_own).max(f64::NEG_INFINITY)),
            )
        };
        let of_draws = parallel::try_map(draws.enumerate(), grain, |(index, values)| {
            let random = &mut Purpose::Reweighting.stream(seed, index);
            budget
                .monitor
                .check()
                .map(|()| ln_weights(values, &mut |given| given.draw_events(&sequences, random)))
        })?;
        let at_peak = |peak: &PosteriorPeak| {
            ln_weights(&peak.values, &mut |given| given.expect(&sequences).1)
        };
        let of_peaks = Vec::from_iter(peaks.iter().map(at_peak));
        let under = |other: usize| {
            let [of_draws, of_peaks] = [&of_draws, &of_peaks]
                .map(|all| Vec::from_iter(all.iter().map(|each| each[other])));
            let ln_ratio =
                ln_mean_weight(&of_draws).filter(|_| !promotes_a_minor_peak(peaks, &of_peaks))?;
            // The two parts share their draws, so their errors are added whole.
            let mc_error = own.mc_error.zip(ln_ratio.mc_error).map(|(a, b)| a + b);
            Some(ValueWithError { value: own.value + ln_ratio.value, mc_error })
        };
        let is_bounded = |other: usize| is_conjugate || strengths[other] >= 1.0;
        Ok((0..others.len()).map(|other| under(other).filter(|_| is_bounded(other))).collect())
    }
}

/// The log of the mean of some weights, given their logs. `None` if a few of them outweigh the rest.
fn ln_mean_weight(ln_weights: &[f64]) -> Option<ValueWithError> {
    let top = ln_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights = Vec::from_iter(ln_weights.iter().map(|ln_weight| (ln_weight - top).exp()));
    let average = ValueWithError::batched(&weights, mean);
    let effective = weights.iter().sum::<f64>().powi(2) / dot(&weights, &weights);
    (effective >= LEAST_EFFECTIVE_PATHS).then(|| ValueWithError {
        value: top + average.value.ln(),
        mc_error: average.mc_error.map(|error| error / average.value),
    })
}

/// Whether these gains in log mass make a peak matter that did not. No weight of a draw would show that.
fn promotes_a_minor_peak(peaks: &[PosteriorPeak], gains: &[f64]) -> bool {
    let masses = || peaks.iter().zip(gains).map(|(peak, gain)| (peak.ln_mass, peak.ln_mass + gain));
    let best = masses().map(|(_, after)| after).fold(f64::NEG_INFINITY, f64::max);
    masses()
        .any(|(before, after)| before < peaks[0].ln_mass - MAJOR_GAP && after > best - LEAST_GAP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_refused_where_a_few_outweigh_the_rest() {
        let mut ln_weights = vec![2f64.ln(); 4096];
        assert_eq!(ln_mean_weight(&ln_weights).unwrap().value, 2f64.ln());
        ln_weights[7] = 7.0;
        assert!(ln_mean_weight(&ln_weights).is_none());
    }

    #[test]
    fn only_a_minor_peak_that_nears_the_best_is_promoted() {
        let peaks = [0.0, -1.0, -12.0].map(|ln_mass| PosteriorPeak {
            values: Vec::new(),
            ln_mass,
            is_isolated: true,
        });
        assert!(!promotes_a_minor_peak(&peaks, &[0.0, 2.0, 3.0]));
        assert!(promotes_a_minor_peak(&peaks, &[-4.0, -4.0, 6.0]));
    }
}

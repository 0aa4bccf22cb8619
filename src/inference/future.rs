//! Future states and observations, averaged over sets of parameter values.

use super::{ForecastStep, Given, LEVEL_SLACK, Quantiles};
use crate::budget::Monitor;
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::model::{Coded, DesignRow, Designer, Emissions, Model, Observation, Part};
use crate::numeric::{BATCHES, ValueWithError, dot, least_whole, normal_quantile, solve};
use crate::parallel;
use hashbrown::HashMap;

/// The most probabilities that a batch remembers.
const MOST_REMEMBERED: usize = 1 << 17;

/// The quantiles of a larger count would take too long to find.
const MOST_COUNT: f64 = 1e12;

/// Some sets of values, carried into the future together.
struct Batch<'a> {
    model: &'a Model,
    /// The column of the data that is forecast.
    margin: usize,
    draws: &'a [Vec<f64>],
    /// For each draw, at the covariates of the step in hand.
    emissions: Vec<Emissions<'a>>,
    /// Likewise each draw's transition matrix.
    transitions: Vec<f64>,
    /// For each draw, the probability of each context and past.
    joint: Vec<f64>,
    /// For each draw, the probability of each state at the step in hand.
    states: Vec<f64>,
    /// The probability of each symbol there, summed over the draws.
    symbols: Vec<f64>,
    /// At a count and a size, each draw's and state's distribution function, which no step changes.
    cdfs: HashMap<[u64; 2], Vec<f64>>,
    /// The quantiles at the step before.
    quantiles: Option<Quantiles>,
}

impl<'a> Batch<'a> {
    fn new(
        model: &'a Model,
        coded: &Coded,
        margin: usize,
        draws: &'a [Vec<f64>],
        monitor: &Monitor,
    ) -> Result<Self> {
        let (k, windows, contexts) = (model.states(), coded.windows, model.contexts());
        let pasts = model.pasts().len();
        let mut joint = vec![0.0; draws.len() * contexts * pasts];
        for (values, joint) in draws.iter().zip(joint.chunks_mut(contexts * pasts)) {
            monitor.check()?;
            for (at, p) in Given::new(model, coded, values).last_filtered().into_iter().enumerate()
            {
                let context =
                    if windows == 1 { coded.final_context.unwrap_or(0) } else { at % contexts };
                joint[context * pasts + model.pasts().at_place(at / windows)] += p;
            }
        }
        Ok(Self {
            model,
            margin,
            draws,
            emissions: Vec::new(),
            transitions: vec![0.0; draws.len() * pasts * k],
            joint,
            states: vec![0.0; draws.len() * k],
            symbols: vec![0.0; model.margins()[margin].symbols().len()],
            cdfs: HashMap::new(),
            quantiles: None,
        })
    }

    fn set_covariates(&mut self, [transition, emission]: [DesignRow; 2]) {
        let (model, k) = (self.model, self.model.states());
        for (values, matrix) in
            self.draws.iter().zip(self.transitions.chunks_exact_mut(model.pasts().len() * k))
        {
            for (from, row) in matrix.chunks_exact_mut(k).enumerate() {
                model.set_next_states(values, transition, Some(from), row);
            }
        }
        self.emissions = self
            .draws
            .iter()
            .map(|values| Emissions::of(model, values, self.margin, emission))
            .collect();
        self.cdfs.clear();
    }

    /// Makes every past lead into one state.
    fn hold(&mut self, state: usize) {
        let k = self.model.states();
        self.transitions.iter_mut().enumerate().for_each(|(at, p)| *p = f64::from(at % k == state));
    }

    fn advance(&mut self) {
        let (model, k, pasts) = (self.model, self.model.states(), self.model.pasts());
        let (mut before, mut moved) =
            (vec![0.0; model.contexts() * pasts.len()], vec![0.0; pasts.len()]);
        self.states.fill(0.0);
        self.symbols.fill(0.0);
        let each = self.joint.chunks_mut(before.len()).zip(self.states.chunks_mut(k));
        for ((emissions, matrix), (joint, states)) in
            self.emissions.iter().zip(self.transitions.chunks_exact(moved.len() * k)).zip(each)
        {
            before.copy_from_slice(joint);
            joint.fill(0.0);
            for (context, before) in before
                .chunks(moved.len())
                .enumerate()
                .filter(|(_, row)| row.iter().any(|&p| p > 0.0))
            {
                pasts.advance(before, matrix, &mut moved);
                for ((past, &p), state) in moved.iter().enumerate().zip((0..k).cycle()) {
                    states[state] += p;
                    for (symbol, sum) in self.symbols.iter_mut().enumerate() {
                        let at = Observation { value: symbol as f64, size: 1.0, context };
                        let emitted = p * emissions.symbol_probability(state, at);
                        *sum += emitted;
                        joint[model.next_context(at) * moved.len() + past] += emitted;
                    }
                }
            }
            if self.symbols.is_empty() {
                joint.copy_from_slice(&moved);
            }
        }
    }

    /// Something of each draw and state.
    fn each(&self, of: impl Fn(&Emissions, usize) -> f64) -> Vec<f64> {
        let (states, of) = (0..self.model.states(), &of);
        self.emissions
            .iter()
            .flat_map(|emissions| states.clone().map(move |state| of(emissions, state)))
            .collect()
    }

    /// Its sum over the draws, each with its states mixed.
    fn mixed(&self, of: impl Fn(&Emissions, usize) -> f64) -> f64 {
        dot(&self.states, &self.each(of))
    }

    /// The distribution function, summed over the draws.
    fn cdf(&mut self, at: Observation) -> f64 {
        let key = [at.value, at.size].map(f64::to_bits);
        if self.cdfs.len() * self.states.len() > MOST_REMEMBERED
            || !self.model.family_of(self.margin).is_discrete()
        {
            self.cdfs.clear();
        }
        if !self.cdfs.contains_key(&key) {
            self.cdfs.insert(key, self.each(|emissions, state| emissions.cdf(state, at)));
        }
        dot(&self.states, &self.cdfs[&key])
    }
}

/// The steps ahead: their sizes and covariates, and the state of each if it is held.
#[derive(Clone, Copy)]
pub struct Ahead<'a> {
    pub steps: &'a Data,
    pub states: &'a [usize],
}

/// Forecasts under each of `draws`, and averages. One set of values gives exact results.
pub fn forecast(
    model: &Model,
    coded: &Coded,
    draws: &[Vec<f64>],
    ahead: Ahead,
    level: f64,
    monitor: &Monitor,
) -> Result<Vec<ForecastStep>> {
    ensure!(
        coded.step_lists().last().is_some_and(|run| !run.is_empty()),
        Error::unavailable("forecast", "the last sequence is too short")
    );
    let of_margin =
        |margin: usize| forecast_margin(model, coded, margin, draws, ahead, level, monitor);
    let mut steps = of_margin(0)?;
    for (margin, name) in model.response_names().into_iter().enumerate() {
        let own = if margin == 0 { steps.clone() } else { of_margin(margin)? };
        steps.iter_mut().zip(own).for_each(|(step, own)| step.responses.push((name.into(), own)));
    }
    Ok(steps)
}

fn forecast_margin(
    model: &Model,
    coded: &Coded,
    margin: usize,
    draws: &[Vec<f64>],
    ahead: Ahead,
    level: f64,
    monitor: &Monitor,
) -> Result<Vec<ForecastStep>> {
    let batches = draws.chunks(draws.len().div_ceil(BATCHES));
    let mut batches =
        parallel::try_map(batches, 1, |draws| Batch::new(model, coded, margin, draws, monitor))?;
    let sizes = model.sizes_in(margin, &ahead.steps.sequences[0]);
    let [transition, emission] = [Part::Transition, Part::Emission]
        .map(|part| Designer::new(model.predictors(part), ahead.steps));
    let (mut designers, mut last_rows) = ([transition?, emission?], None);
    let mut steps = Vec::new();
    for (step, &size) in sizes.iter().enumerate() {
        monitor.report("forecasting", step as f64 / sizes.len() as f64)?;
        let at = Observation { value: 0.0, size, context: 0 };
        let indexes = [designers[0].index_at(0, step)?, designers[1].index_at(0, step)?];
        let (is_new, rows) = (
            last_rows.replace(indexes) != Some(indexes),
            [0, 1].map(|part| designers[part].design.row(indexes[part])),
        );
        let found = |batch: &mut Batch| {
            if is_new {
                batch.set_covariates(rows);
            }
            let is_count = batch.symbols.is_empty() && model.family_of(margin).is_discrete();
            ensure!(
                !is_count
                    || batch
                        .each(|found, state| found.moments(state, at).0)
                        .iter()
                        .all(|&mean| mean <= MOST_COUNT),
                Error::unavailable("forecast", "the counts ahead would be over 1e12")
            );
            ahead.states.get(step).into_iter().for_each(|&state| batch.hold(state));
            batch.advance();
            let near = batch.quantiles.filter(|_| step > 1 && sizes[step - 1] == size && !is_new);
            let found = average(model, std::slice::from_mut(batch), size, level, near);
            batch.quantiles = found.quantiles;
            Ok(found)
        };
        let mut each = parallel::try_map(&mut batches, 1, found)?;
        let all = if draws.len() == 1 {
            each.swap_remove(0)
        } else {
            let near = across(&each, |found| found.value).quantiles;
            let errors = across(&each, |found| found.mc_error.unwrap_or(0.0));
            ForecastStep {
                mc_error: Some(errors.into()),
                ..average(model, &mut batches, size, level, near)
            }
        };
        steps.push(ForecastStep { horizon: step + 1, ..all });
    }
    Ok(steps)
}

/// A part of the average over the batches, for each number of a step.
fn across(batches: &[ForecastStep], part: fn(ValueWithError) -> f64) -> ForecastStep {
    let over = |of: &dyn Fn(&ForecastStep) -> f64| {
        part(ValueWithError::average(&batches.iter().map(of).collect::<Vec<_>>()))
    };
    let (first, quantile) = (&batches[0], |step_of_batch: &ForecastStep, at: usize| {
        step_of_batch.quantiles.map_or(0.0, |all| all.get(at))
    });
    let symbols = first.probabilities.iter().enumerate();
    ForecastStep {
        states: (0..first.states.len())
            .map(|state| over(&|step_of_batch| step_of_batch.states[state]))
            .collect(),
        probabilities: symbols
            .map(|(at, (symbol, _))| {
                (symbol.clone(), over(&|step_of_batch| step_of_batch.probabilities[at].1))
            })
            .collect(),
        mean: first.mean.map(|_| over(&|step_of_batch| step_of_batch.mean.unwrap_or(0.0))),
        quantiles: first
            .quantiles
            .map(|_| [0, 1, 2].map(|at| over(&|step_of_batch| quantile(step_of_batch, at))).into()),
        ..ForecastStep::default()
    }
}

/// The step in hand, over all the draws of some batches. Quantiles are sought from `near`.
fn average(
    model: &Model,
    batches: &mut [Batch],
    size: f64,
    level: f64,
    near: Option<Quantiles>,
) -> ForecastStep {
    let (k, draws) = (model.states(), batches.iter().map(|batch| batch.draws.len()).sum::<usize>());
    let (margin, family) =
        (&model.margins()[batches[0].margin], model.family_of(batches[0].margin));
    let has_zero_mass = model.responses()[margin.response].has_zero_mass;
    let mut mean_of =
        |of: &dyn Fn(&mut Batch) -> f64| batches.iter_mut().map(of).sum::<f64>() / draws as f64;
    let at = |value| Observation { value, size, context: 0 };
    let mut step = ForecastStep::default();
    for state in 0..k {
        step.states.push(mean_of(&|batch| batch.states[state..].iter().step_by(k).sum()));
    }
    for (index, symbol) in margin.symbols().iter().enumerate() {
        step.probabilities.push((symbol.clone(), mean_of(&|batch| batch.symbols[index])));
    }
    if !margin.symbols().is_empty() {
        return step;
    }
    let mean =
        mean_of(&|batch| batch.mixed(|emissions, state| emissions.moments(state, at(0.0)).0));
    let spread = |(emissions, variance): (f64, f64)| variance + (emissions - mean).powi(2);
    let sd =
        mean_of(&|batch| batch.mixed(|emissions, state| spread(emissions.moments(state, at(0.0)))))
            .sqrt();
    let quantile = |index: usize| {
        let p = Quantiles::levels(level)[index];
        let guess = near.map_or_else(|| mean + sd * normal_quantile(p), |near| near.get(index));
        if has_zero_mass && mean_of(&|batch| batch.cdf(at(0.0))) >= p {
            return 0.0;
        } else if family.is_discrete() {
            return least_whole(guess, |value| {
                mean_of(&|batch| batch.cdf(at(value))) >= p - LEVEL_SLACK
            });
        }
        let gap_and_slope = |z: f64| {
            let at = at(mean + sd * z);
            let density = match family.check(at) {
                Ok(()) => {
                    mean_of(&|batch| batch.mixed(|emissions, state| emissions.density(state, at)))
                }
                Err(_) => 0.0,
            };
            (mean_of(&|batch| batch.cdf(at)) - p, sd * density)
        };
        // Chebyshev's inequality brackets the quantile.
        let reach = 1.0 / p.min(1.0 - p).sqrt();
        mean + sd * solve(-reach..reach, (guess - mean) / sd, gap_and_slope)
    };
    ForecastStep { mean: Some(mean), quantiles: Some([0, 1, 2].map(quantile).into()), ..step }
}

//! Working out the summary of a fit.

use super::{Estimate, Fit, Method, Summary};
use crate::error::Result;
use crate::inference::{Hmm, LongRun, Quantiles};
use crate::mle::{Errors, Mode, Problem, bootstrap};
use crate::parallel;
use crate::posterior::{Accuracy, Distribution, Exact};

use crate::numeric::{ValueWithError, dot, normal_quantile};
use std::sync::OnceLock;

/// A probability below this would lose its digits as one less another.
const LEAST_COMPLEMENT: f64 = 1e-3;

/// Long-run figures that agree to this, under different placeholders, do not depend on them.
const AGREEMENT: f64 = 1e-6;

/// The value of a cell, worked out if need be. No lock is held meanwhile, since the work may
/// hand its thread to another job that wants the same cell.
pub(super) fn once<T>(cell: &OnceLock<T>, work: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => work().map(|value| cell.get_or_init(|| value)),
    }
}

impl Fit {
    /// The estimates with their intervals, and the evidence. Worked out once, when first asked for.
    ///
    /// # Errors
    /// If the work is interrupted, or a kept fit turns out to be damaged.
    pub fn summary(&self) -> Result<&Summary> {
        once(&self.summary, || self.summarise())
    }

    /// The estimates with their standard deviations, which cost nothing more than a posterior.
    pub(super) fn moments(&self) -> Result<Vec<Estimate>> {
        let posterior = self.posterior()?;
        let row = |(index, (at, name)): (usize, (usize, &str))| {
            let mut row = Estimate {
                name: name.into(),
                estimate: self.headline.estimates[index],
                fixed: self.model.fixed(at).is_some(),
                ..Estimate::default()
            };
            if let Some(posterior) = posterior {
                ValueWithError { value: row.estimate, mc_error: row.mc_error } =
                    posterior.mean(&self.model, at);
                row.set_sd(posterior.sd(&self.model, at));
            }
            row.exact = self
                .fractions()
                .map(|all| format!("{}/{}", all.means[index].numer(), all.means[index].denom()));
            row
        };
        Ok(self.model.named().enumerate().map(row).collect())
    }

    fn summarise(&self) -> Result<Summary> {
        let (model, evidence) = (&self.model, self.log_evidence());
        let (bayes_factor, parameters) = (evidence.and(self.support()?), self.moments()?);
        let sampler = self.sampled()?.map(|sampled| sampled.diagnostics);
        let mut summary = Summary {
            method: self.method(),
            family: model.family_names(),
            states: model.states(),
            state_names: model.spec().state_names.clone(),
            memory: model.memory(),
            structure: model.describe_structure(),
            order: self.order().clone(),
            observations: self.coded.observed,
            sequences: self.data.sequence_count(),
            level: self.options.level,
            priors: self.mode().is_none().then(|| model.describe_priors()),
            log_evidence: evidence.map(|evidence| evidence.value),
            log_evidence_mc_error: evidence.and_then(|evidence| evidence.mc_error),
            evidence: self
                .fractions()
                .map(|all| format!("{}/{}", all.evidence.numer(), all.evidence.denom())),
            log_bayes_factor: bayes_factor.map(|factor| factor.value),
            log_bayes_factor_mc_error: bayes_factor.and_then(|factor| factor.mc_error),
            error_bound: self.accuracy().and_then(Accuracy::bound),
            table: self.held::<Exact>().map(|exact| exact.table.layout()),
            sampler,
            log_likelihood: None,
            aic: None,
            bic: None,
            free_parameters: self.free_parameters(),
            status: sampler.map(|_| self.status()),
            iterations: None,
            optima: Vec::new(),
            abandoned_starts: None,
            sequence_log_likelihoods: Vec::new(),
            long_run: None,
            parameters,
            differences: self.posterior_differences()?,
            groups: self.group_evidence()?,
            notes: self.notes(),
        };
        match self.mode() {
            Some(mode) => self.add_mode(mode, &mut summary)?,
            None => summary.notes.extend(self.add_intervals(&mut summary.parameters)?),
        }
        Ok(summary)
    }

    /// Fills in the medians and intervals of a posterior. Returns what a reader must know of them.
    pub(super) fn add_intervals(&self, rows: &mut [Estimate]) -> Result<Option<String>> {
        let (model, is_sampled) = (&self.model, self.method() == Method::Sample);
        let named: Vec<usize> = model.named().map(|(at, _)| at).collect();
        // The second of two probabilities takes one less the quantiles of the first.
        let is_complement = |index: usize| {
            let (block, entry) = model.block_of(named[index]);
            let keeps_digits = rows[index].estimate > LEAST_COMPLEMENT;
            block.is_row()
                && block.fixed == [None, None]
                && entry == 1
                && keeps_digits
                && !is_sampled
        };
        let leaders: Vec<usize> = (0..named.len()).filter(|&index| !is_complement(index)).collect();
        let distributions = match self
            .distributions_of(&Vec::from_iter(leaders.iter().map(|&index| named[index])))
        {
            Err(why) if why.is_too_large() => {
                let why = why.advise("`method=sample` gives them").worded(self.options.spelling);
                return Ok(Some(format!("There are no intervals: {why}.")));
            }
            other => other?,
        };
        let quantiles = |distribution: &Distribution| -> Result<_> {
            self.options.budget.monitor.check()?;
            Ok(Quantiles::levels(self.options.level).map(|p| distribution.quantile(p)))
        };
        let found = parallel::try_map(&distributions, self.grain(), quantiles)?;
        for (index, row) in rows.iter_mut().enumerate() {
            let leader = leaders.partition_point(|&leader| leader <= index) - 1;
            let [median, lower, upper] = found[leader];
            row.set_quantiles(match leaders[leader] == index {
                true => [median, lower, upper],
                false => [median, upper, lower]
                    .map(|end| ValueWithError { value: 1.0 - end.value, ..end }),
            });
        }
        let has_used_draws =
            !is_sampled && found.iter().any(|[median, ..]| median.mc_error.is_some());
        Ok(has_used_draws.then(|| "Medians and intervals marked with a Monte Carlo error come from independent draws of the posterior.".into()))
    }

    pub(super) fn errors(&self, mode: &Mode) -> Errors {
        let sequences = self.coded.distinct_sequences();
        Problem::new(
            &self.model,
            &self.coded,
            &sequences,
            self.options.search,
            &self.options.budget.monitor,
        )
        .errors(mode, &self.options.budget)
    }

    /// The stationary behaviour at a mode, unless it depends on values that are not estimates.
    fn long_run(&self, mode: &Mode) -> Option<LongRun> {
        const LAGS: usize = 10;
        let at = |values| Hmm { model: self.model.clone(), values }.long_run(LAGS).ok();
        let found = at(mode.best.values.clone())?;
        if mode.untouched.contains(&true) {
            let other = at(mode.with_placeholders(&self.model, |entry| 2.0 + entry as f64))?;
            let figures = |long_run: &LongRun| {
                [&long_run.states, &long_run.probabilities, long_run.mean.as_slice()].concat()
            };
            let agree = |(a, b): (f64, f64)| (a - b).abs() <= AGREEMENT * a.abs().max(1.0);
            return figures(&found).into_iter().zip(figures(&other)).all(agree).then_some(found);
        }
        Some(found)
    }

    fn add_mode(&self, mode: &Mode, summary: &mut Summary) -> Result<()> {
        let (model, options, hmm) = (&self.model, &self.options, self.point()?);
        [summary.log_likelihood, summary.aic, summary.bic] =
            [0, 1, 2].map(|at| self.criteria().map(|all| all[at]));
        summary.long_run = self.long_run(mode);
        if self.coded.sequences.len() > 1 {
            summary.sequence_log_likelihoods = hmm
                .log_likelihoods(&self.data)?
                .into_iter()
                .map(|l| l.is_finite().then_some(l))
                .collect();
        }
        if self.method() == Method::Given {
            return Ok(());
        }
        (summary.status, summary.iterations, summary.optima) =
            (Some(mode.best.status), Some(mode.best.iterations), mode.optima.clone());
        summary.abandoned_starts = Some(mode.abandoned);
        let errors = self.errors(mode);
        summary.notes.extend(self.mode_notes(mode, &errors));
        let replicates = once(&self.replicates, || {
            bootstrap(
                &hmm,
                &self.data,
                &mode.restriction,
                options.search,
                options.bootstrap,
                options.seed,
                &options.budget,
            )
        })?;
        let estimable = Vec::from_iter(
            mode.best
                .values
                .iter()
                .zip(&mode.untouched)
                .map(|(&value, &untouched)| if untouched { f64::NAN } else { value }),
        );
        summary.differences =
            self.mode_differences(&estimable, &errors.boundary, errors.root.as_ref(), replicates);
        for ((at, _), row) in model
            .named()
            .zip(&mut summary.parameters)
            .filter(|(_, row)| !row.fixed && row.is_estimable())
        {
            row.boundary = Some(errors.boundary[at]);
            let sd = errors
                .root
                .as_ref()
                .map(|root| dot(&root[at], &root[at]).sqrt())
                .filter(|&sd| sd > 0.0 && !errors.boundary[at]);
            if !replicates.is_empty() {
                row.set_spread(
                    &replicates.iter().map(|values| values[at]).collect::<Vec<_>>(),
                    options.level,
                );
                (row.median, row.median_mc_error) = (None, None);
            } else if let Some(sd) = sd {
                // The interval is symmetric on the scale on which the value has no bounds.
                let (block, entry) = model.block_of(at);
                let domain = block.domain(entry);
                let (centre, linked_sd) =
                    (domain.link(row.estimate), sd / domain.jacobian(row.estimate));
                let end = |z: f64| domain.inverse_link(centre + z * linked_sd);
                let z = normal_quantile(0.5 + 0.5 * options.level);
                (row.sd, row.lower, row.upper) =
                    (Some(sd), Some(end(-z)), Some(end(z)).filter(|upper| upper.is_finite()));
            }
        }
        Ok(())
    }
}

//! Model choice, checks and simulation studies.

use super::fits::title;
use super::{Table, logarithm, notes, number, optional, say};
use crate::compare::{Check, Selection, Study};
use crate::fit::Method;
use std::fmt::{Display, Formatter, Result};

impl Display for Selection {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let conditioned = if self.conditioned_on > 0 {
            format!(", given the first {} of each sequence", self.conditioned_on)
        } else {
            String::new()
        };
        say(
            f,
            &format!(
                "Models ranked by {}, all on the same {} observations{conditioned}",
                if self.priors.is_some() { "evidence" } else { "BIC" },
                self.observations
            ),
        )?;
        let has_higher_order = self.models.iter().any(|candidate| candidate.state_memory > 1);
        let sizes = &["model", "K", "F", "G"][..3 + usize::from(has_higher_order)];
        let table = |headings: &[&'static str]| Table::new(sizes.len(), [sizes, headings].concat());
        let mut evidence = table(&["log evidence", "log BF", "P", "weaker", "stronger"]);
        let mut mode = table(&["log-likelihood", "parameters", "AIC", "BIC"]);
        for candidate in &self.models {
            let labels = [
                candidate.model.clone() + if candidate.converged { "" } else { "*" },
                candidate.states.to_string(),
                candidate.memory.to_string(),
                candidate.state_memory.to_string(),
            ]
            .into_iter()
            .take(sizes.len());
            let value = candidate.log_evidence.map_or("-".into(), |value| {
                candidate
                    .mc_error
                    .map_or(format!("{value:.4}"), |error| format!("{value:.2} ± {error:.2}"))
            });
            let shares = [
                candidate.probability,
                candidate.weaker_probability,
                candidate.stronger_probability,
            ]
            .map(|p| p.map_or("-".into(), |p| format!("{p:.3}")));
            evidence.push(
                labels
                    .clone()
                    .chain([
                        value,
                        candidate
                            .log_bayes_factor
                            .map_or("-".into(), |factor| format!("{factor:.2}")),
                    ])
                    .chain(shares),
            );
            mode.push(labels.chain([
                format!("{:.4}", candidate.log_likelihood),
                candidate.free_parameters.to_string(),
                format!("{:.2}", candidate.aic),
                format!("{:.2}", candidate.bic),
            ]));
        }
        if let Some(priors) = &self.priors {
            say(f, &format!("Priors: {priors}"))?;
            writeln!(f, "\n{evidence}")?;
            say(
                f,
                "BF is the Bayes factor against the best model, and P the posterior probability; weaker and stronger are P with all prior weights halved and doubled. An evidence with ± was sampled; the others have no Monte Carlo error.",
            )?;
        }
        writeln!(f, "\n{mode}\nK is the number of states, and F the memory.")?;
        if has_higher_order {
            writeln!(f, "G is the memory of the hidden chain.")?;
        }
        if self.models.iter().any(|candidate| !candidate.converged) {
            say(
                f,
                "* NOT CONVERGED: a sampler or an optimiser behind this row stopped at its limit.",
            )?;
        }
        Ok(())
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut residuals = Table::new(2, ["fit", "residuals", "mean", "sd", "lag 1", "outliers"]);
        let mut scores = Table::new(2, ["fit", "held out", "observations", "log score", "each"]);
        let fits = || self.posterior.iter().chain([&self.mode]);
        for checked in fits() {
            let name = match checked.method {
                method if method.is_posterior() => title(method).to_lowercase(),
                method => if method == Method::Given { "given" } else { "mode" }.into(),
            };
            let each = checked
                .responses
                .iter()
                .map(|own| (format!("{}: ", own.response), &own.ordinary, &own.forecast));
            let each = each.chain(
                checked
                    .responses
                    .is_empty()
                    .then(|| (String::new(), &checked.ordinary, &checked.forecast)),
            );
            for (kind, summary) in each
                .flat_map(|(name, ordinary, forecast)| {
                    [(name.clone() + "ordinary", ordinary), (name + "forecast", forecast)]
                })
                .filter(|(_, summary)| !summary.mean.is_nan())
            {
                let numbers = [
                    Some(summary.mean),
                    Some(summary.sd),
                    summary.autocorrelation.first().copied(),
                ]
                .map(|x| x.map_or("-".into(), |x| format!("{x:.3}")));
                residuals.push(
                    [name.clone(), kind]
                        .into_iter()
                        .chain(numbers)
                        .chain([summary.outliers.to_string()]),
                );
            }
            for (kind, score) in
                [("out of time", checked.out_of_time), ("out of sample", checked.out_of_sample)]
            {
                let Some(score) = score else { continue };
                let total = score
                    .log_score
                    .map_or("impossible".into(), |value| logarithm(value, score.mc_error));
                scores.push([
                    name.clone(),
                    kind.into(),
                    score.observations.to_string(),
                    total,
                    optional(score.log_score.map(|value| value / score.observations as f64)),
                ]);
            }
        }
        writeln!(f, "{residuals}")?;
        say(
            f,
            "Under a good model, pseudo-residuals are near standard normal (narrower for few distinct values), and forecast ones are uncorrelated. Outliers lie wholly beyond ±3. A posterior's are averaged over draws. The data of the result list each step.",
        )?;
        if scores.rows.len() > 1 {
            writeln!(f, "\n{scores}")?;
            say(
                f,
                &format!(
                    "A score is the log probability of the last {0}% of each sequence, or of {0}% of the sequences, under a fit to the rest. Higher is better.",
                    (self.hold_out.0 * 1e4).round() / 100.0
                ),
            )?;
        }
        notes(f, fits().flat_map(|checked| &checked.notes))
    }
}

impl Display for Study {
    fn fmt(&self, f: &mut Formatter) -> Result {
        say(
            f,
            &format!(
                "Posterior mean against maximum likelihood (the mode), under the order {}",
                self.order
            ),
        )?;
        say(f, &format!("Priors: {}", self.priors))?;
        for cell in &self.lengths {
            let how = if cell.sampled == 0 {
                "none sampled".into()
            } else {
                format!("{} sampled", cell.sampled)
            };
            writeln!(
                f,
                "\nLength {}, {} replicates (posteriors {how})\n",
                cell.length, cell.replicates
            )?;
            let mut table = Table::new(
                2,
                ["parameter", "estimator", "bias", "variance", "MSE", "se of MSE", "boundary"],
            );
            let averaged = Vec::from_iter(
                cell.averaged
                    .iter()
                    .flat_map(|both| [("averaged", &both.unit), ("trimmed", &both.trimmed)]),
            );
            for (index, (name, pair)) in self.names.iter().zip(&cell.parameters).enumerate() {
                let others = averaged
                    .iter()
                    .map(|(estimator, recovery)| ("", *estimator, recovery.parameters[index]));
                for (name, estimator, performance) in
                    [(name.as_str(), "mean", pair.posterior_mean), ("", "mode", pair.baum_welch)]
                        .into_iter()
                        .chain(others)
                {
                    let numbers = [
                        performance.bias,
                        performance.variance,
                        performance.mse,
                        performance.mse_standard_error,
                    ]
                    .map(|x| format!("{x:.4}"));
                    table.push(
                        [name.into(), estimator.into()]
                            .into_iter()
                            .chain(numbers)
                            .chain([format!("{:.1}%", 100.0 * performance.boundary)]),
                    );
                }
            }
            let (sum, error, decoded) =
                (cell.summed_mse, cell.summed_mse_standard_error, cell.decoded);
            writeln!(
                f,
                "{table}\nSummed MSE: mean {}, mode {}",
                logarithm(sum.posterior_mean, Some(error.posterior_mean)),
                logarithm(sum.baum_welch, Some(error.baum_welch))
            )?;
            for (estimator, recovery) in averaged {
                writeln!(
                    f,
                    "Summed MSE: {estimator} {}",
                    logarithm(recovery.summed_mse, Some(recovery.summed_mse_standard_error))
                )?;
            }
            let [truth, mean, mode] =
                [cell.decoded_at_truth, decoded.posterior_mean, decoded.baum_welch]
                    .map(|share| 100.0 * share);
            writeln!(
                f,
                "Viterbi accuracy: at the truth {truth:.1}%, at the mean {mean:.1}%, at the mode {mode:.1}%"
            )?;
            if cell.unconverged.posterior_mean + cell.unconverged.baum_welch > 0 {
                writeln!(
                    f,
                    "Not converged: {} posteriors, {} modes",
                    cell.unconverged.posterior_mean, cell.unconverged.baum_welch
                )?;
            }
        }
        let distance = self.mean_distance;
        writeln!(
            f,
            "\nMean distance from the truth: posterior mean {}, mode {}",
            number(distance.posterior_mean),
            number(distance.baum_welch)
        )?;
        writeln!(
            f,
            "Difference: {} (standard error {})",
            number(self.difference),
            number(self.standard_error)
        )
    }
}

//! Model choice and simulation studies.

use super::{Table, logarithm, number, say};
use crate::compare::{SampleSize, Selection, Study};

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
                match self.ranked_by_bic {
                    None => "evidence",
                    Some(SampleSize::Observations) => "BIC",
                    Some(SampleSize::Sequences) => "BICs",
                },
                self.observations
            ),
        )?;
        let has_higher_order = self.models.iter().any(|candidate| candidate.state_memory > 1);
        let sizes = &["model", "K", "F", "G"][..3 + usize::from(has_higher_order)];
        let table = |headings: &[&'static str]| Table::new(sizes.len(), [sizes, headings].concat());
        let mut evidence = table(&["log evidence", "log BF", "P", "weaker", "stronger"]);
        let is_panel = self.models.iter().any(|candidate| candidate.bic_sequences.is_some());
        let mut mode = table(
            &["log-likelihood", "parameters", "AIC", "BIC", "BICs"][..4 + usize::from(is_panel)],
        );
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
            mode.push(
                labels
                    .chain([
                        format!("{:.4}", candidate.log_likelihood),
                        candidate.free_parameters.to_string(),
                        format!("{:.2}", candidate.aic),
                        format!("{:.2}", candidate.bic),
                    ])
                    .chain(candidate.bic_sequences.map(|bic| format!("{bic:.2}"))),
            );
        }
        if let Some(priors) = &self.priors {
            say(f, &format!("Priors: {priors}"))?;
            writeln!(f, "\n{evidence}")?;
            say(
                f,
                "BF is the Bayes factor against the model with the most evidence, and P the posterior probability; weaker and stronger are P with all prior weights halved and doubled. An evidence with ± was sampled; the others have no Monte Carlo error.",
            )?;
        }
        writeln!(f, "\n{mode}\nK is the number of states, and F the memory.")?;
        if is_panel {
            say(
                f,
                &format!(
                    "BIC counts the {} observations, and BICs the {} sequences.",
                    self.observations, self.sequences
                ),
            )?;
        }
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

//! A fit, and two fits side by side.

use super::{Table, ends, logarithm, notes, number, optional, say};
use crate::compare::Comparison;
use crate::fit::{Estimate, Fit, Method, Summary};
use crate::mle::Status;
use crate::model::{Order, counted};
use std::fmt::{Display, Formatter, Result};

impl Display for Method {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

/// What a method yields, as a title.
pub fn title(method: Method) -> &'static str {
    match method {
        Method::Auto | Method::Exact => "Exact posterior",
        Method::Quadrature => "Posterior by quadrature",
        Method::Sample => "Sampled posterior",
        Method::BaumWelch => "Maximum likelihood (Baum-Welch)",
        Method::Direct => "Maximum likelihood (direct)",
        Method::Given => "Given parameters",
    }
}

/// The method, the model, the priors and the order of a fit, in a few lines.
pub fn heading(fit: &Fit) -> String {
    let model = fit.model();
    let priors = fit.method().is_posterior().then(|| model.describe_priors());
    lines(
        fit.method(),
        &model.family_names(),
        &model.describe_structure(),
        [model.states(), model.memory(), fit.coded.observed],
        priors.as_ref(),
        fit.order(),
    )
}

fn lines(
    method: Method,
    family: &str,
    structure: &[String],
    [states, memory, observations]: [usize; 3],
    priors: Option<&String>,
    order: &Order,
) -> String {
    let memory = if memory > 0 { format!(" with memory {memory}") } else { String::new() };
    let structure = String::from_iter(structure.iter().map(|part| format!(", {part}")));
    let meaning = match order {
        Order::Emission => " (the states ascend in their first emission parameter)".into(),
        Order::EmissionOf(symbols) => format!(" (the states ascend in emission[state,{symbols}])"),
        Order::Persistence => " (the states descend in the probability of staying)".into(),
        Order::Matched => {
            " (the states take the labels of the best peak that they are most like)".into()
        }
        Order::Sd => " (the states ascend in their standard deviation)".into(),
        Order::None => String::new(),
    };
    let lines = [
        Some(format!(
            "{}: {}, {family}{memory}{structure}, {}",
            title(method),
            counted(states, "state"),
            counted(observations, "observation")
        )),
        priors.map(|priors| format!("Priors: {priors}")),
        Some(format!("Order: {order}{meaning}")),
    ];
    lines.iter().flatten().map(|line| super::paragraph(line) + "\n").collect()
}

/// A Bayes factor, from its logarithm.
fn bayes_factor(ln: f64, mc_error: Option<f64>) -> String {
    let factor = if ln.abs() < 600.0 {
        number(ln.exp())
    } else {
        format!("10^{:.0}", ln / std::f64::consts::LN_10)
    };
    format!("{factor} (log {})", logarithm(ln, mc_error))
}

impl Summary {
    fn heading(&self) -> String {
        lines(
            self.method,
            &self.family,
            &self.structure,
            [self.states, self.memory, self.observations],
            self.priors.as_ref(),
            &self.order,
        )
    }

    fn estimates(&self, title: &str, rows: &[Estimate]) -> Table {
        let [lower, upper] = ends(self.level);
        let error = |row: &Estimate| {
            row.mc_error
                .or([row.lower_mc_error, row.upper_mc_error].into_iter().flatten().reduce(f64::max))
        };
        let (posterior, errors) =
            (self.priors.is_some(), rows.iter().any(|row| error(row).is_some()));
        let headings = [
            Some(title),
            Some(if posterior { "mean" } else { "estimate" }),
            (self.method == Method::Sample).then_some("MC error"),
            Some(if posterior { "sd" } else { "se" }),
            posterior.then_some("median"),
            Some(&lower),
            Some(&upper),
            (errors && self.method != Method::Sample).then_some("ends' MC error"),
        ];
        let mut table = Table::new(1, headings.into_iter().flatten());
        for row in rows {
            let cells = [
                row.name.clone(),
                number(row.estimate),
                optional(error(row)),
                optional(row.sd),
                optional(row.median),
                optional(row.lower),
                optional(row.upper),
                optional(error(row)),
            ];
            match (row.fixed, row.boundary == Some(true) && row.sd.is_none()) {
                _ if !row.is_estimable() => {
                    table.push([&row.name, "-", "not estimable"].map(String::from))
                }
                (false, false) => table.push(
                    cells
                        .into_iter()
                        .zip(headings)
                        .filter_map(|(cell, heading)| heading.and(Some(cell))),
                ),
                (fixed, _) => table.push([
                    row.name.clone(),
                    format!("{:.4}", row.estimate),
                    if fixed { "fixed" } else { "boundary" }.into(),
                ]),
            }
        }
        table
    }

    /// The lines below the table.
    fn totals(&self, f: &mut Formatter) -> Result {
        if let Some(value) = self.log_evidence {
            writeln!(f, "Log evidence: {}", logarithm(value, self.log_evidence_mc_error))?;
        }
        if let Some(value) = self.log_bayes_factor {
            writeln!(
                f,
                "Bayes factor against one state: {}",
                bayes_factor(value, self.log_bayes_factor_mc_error)
            )?;
        }
        for group in &self.groups {
            let part = serde_json::json!(group.part);
            let (part, by) = (
                part.as_str().unwrap_or_default(),
                if self.method.is_posterior() { "" } else { ", by BIC" },
            );
            let warning = if group.converged { "" } else { ", NOT CONVERGED" };
            say(
                f,
                &format!(
                    "Bayes factor against no {part} difference by {}: {}{by}{warning}",
                    group.by,
                    bayes_factor(group.log_bayes_factor, group.mc_error)
                ),
            )?;
        }
        if let Some(error) = self.error_bound.filter(|_| self.method == Method::Quadrature) {
            writeln!(
                f,
                "Quadrature error: about {error:.0e} at most, and 1e-6 in an interval's probability"
            )?;
        }
        if let Some(sampler) = self.sampler {
            let effective = sampler.ess_bulk.zip(sampler.ess_tail).map(|(bulk, tail)| {
                format!(", least effective sample size {bulk:.0} (bulk) and {tail:.0} (tail)")
            });
            say(
                f,
                &format!(
                    "Sampler: {} draws, largest R-hat {:.4}{}",
                    sampler.draws,
                    sampler.r_hat,
                    effective.unwrap_or_default()
                ),
            )?;
        }
        if let (Some(value), Some(aic), Some(bic)) = (self.log_likelihood, self.aic, self.bic) {
            say(
                f,
                &format!(
                    "Log-likelihood: {value:.4}; AIC {aic:.3}, BIC {bic:.3}, {} free parameters",
                    self.free_parameters
                ),
            )?;
        }
        if let (Some(status), Some(iterations)) = (self.status, self.iterations) {
            let optima: Vec<String> = self
                .optima
                .iter()
                .take(5)
                .map(|peak| format!("{:.4} ({})", peak.log_likelihood, peak.starts))
                .collect();
            let more = if self.optima.len() > 5 {
                format!(" and {} more", self.optima.len() - 5)
            } else {
                String::new()
            };
            writeln!(
                f,
                "{} after {iterations} iterations",
                if status == Status::Converged { "Converged" } else { "Stopped" }
            )?;
            let abandoned = match self.abandoned_starts {
                Some(count @ 1..) => format!("; {} abandoned", counted(count, "start")),
                _ => String::new(),
            };
            say(f, &format!("Optima (starts): {}{more}{abandoned}", optima.join(", ")))?;
        }
        if let Some(long_run) = &self.long_run {
            let name = |state: usize| {
                self.state_names
                    .as_ref()
                    .map_or(String::new(), |names| format!("{} ", names[state]))
            };
            let states = Vec::from_iter(
                long_run
                    .states
                    .iter()
                    .enumerate()
                    .map(|(state, share)| format!("{}{share:.4}", name(state))),
            );
            let figures = [
                ("mean", long_run.mean),
                ("variance", long_run.variance),
                ("lag-1 autocorrelation", long_run.autocorrelation.first().copied()),
            ];
            let figures = figures
                .into_iter()
                .filter_map(|(name, value)| Some(format!("{name} {}", number(value?))));
            let figures = figures
                .reduce(|all, next| all + ", " + &next)
                .map_or(String::new(), |all| format!("; {all}"));
            say(f, &format!("In the long run: states {}{figures}", states.join(", ")))?;
        }
        Ok(())
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{}\n{}", self.heading(), self.estimates("parameter", &self.parameters))?;
        if !self.differences.is_empty() {
            writeln!(f, "{}", self.estimates("difference between groups", &self.differences))?;
        }
        self.totals(f)?;
        if let Some(evidence) = &self.evidence {
            writeln!(f, "\nevidence = {evidence}")?;
            self.parameters.iter().try_for_each(|row| {
                writeln!(f, "{} = {}", row.name, row.exact.as_deref().unwrap_or_default())
            })?;
        }
        notes(f, &self.notes)
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let [lower, upper] = ends(self.posterior.level);
        let mut table = Table::new(1, ["parameter", "mean", "sd", &lower, &upper, "mode", "se"]);
        for (mean, mode) in self.posterior.parameters.iter().zip(&self.mode.parameters) {
            let se = if mode.boundary == Some(true) && mode.sd.is_none() {
                "boundary".into()
            } else {
                optional(mode.sd)
            };
            let estimate = if !mode.is_estimable() {
                "not estimable".into()
            } else if mode.boundary == Some(true) {
                format!("{:.4}", mode.estimate)
            } else {
                number(mode.estimate)
            };
            table.push([
                mean.name.clone(),
                number(mean.estimate),
                optional(mean.sd),
                optional(mean.lower),
                optional(mean.upper),
                estimate,
                se,
            ]);
        }
        writeln!(
            f,
            "{}Mode: {}\n\n{table}",
            self.posterior.heading(),
            title(self.mode.method).to_lowercase().replace("baum-welch", "Baum-Welch")
        )?;
        if let Some(error) =
            self.posterior.parameters.iter().filter_map(|row| row.mc_error).reduce(f64::max)
        {
            writeln!(f, "Largest Monte Carlo error of a mean: {}", number(error))?;
        }
        self.posterior.totals(f)?;
        self.mode.totals(f)?;
        if let Some(averaged) = &self.averaged {
            let mut table = Table::new(1, ["parameter", "averaged", "trimmed"]);
            for (row, (&unit, &trimmed)) in
                self.mode.parameters.iter().zip(averaged.unit.iter().zip(&averaged.trimmed))
            {
                let [unit, trimmed] = [unit, trimmed].map(|value| {
                    if value.is_nan() { "not estimable".into() } else { number(value) }
                });
                table.push([row.name.clone(), unit, trimmed]);
            }
            writeln!(f, "\n{table}")?;
            say(
                f,
                "averaged is the mean of the modes of the separate sequences. trimmed leaves out the quarter of those under which the whole panel is least likely.",
            )?;
        }
        notes(
            f,
            self.posterior
                .notes
                .iter()
                .chain(self.mode.notes.iter().filter(|note| !self.posterior.notes.contains(note))),
        )
    }
}

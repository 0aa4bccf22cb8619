//! Whether a model fits, and whether its prior matters.

use super::fits::title;
use super::{Table, ends, logarithm, notes, number, optional, say};
use crate::compare::{Check, Predictive};
use crate::fit::{Method, Sensitivity};
use std::fmt::{Display, Formatter, Result};

/// A statistic of the data with the interval of its replicates, and a star if it lies outside.
fn against(row: &Predictive) -> [String; 4] {
    let star = if row.is_outside() { "*" } else { " " };
    [
        number(row.observed),
        number(row.lower),
        number(row.upper),
        format!("{:.3}{star}", row.p_value),
    ]
}

fn predictive(f: &mut Formatter, check: &Check) -> Result {
    let source = if check.posterior.is_some() {
        "draws of the posterior"
    } else {
        "replicates at one set of values"
    };
    say(f, &format!("Predictive checks, against {} {source}", check.replicates))?;
    let [lower, upper] = ends(check.level);
    let mut table = Table::new(1, ["statistic", "observed", &lower, &upper, "p "]);
    check
        .predictive
        .iter()
        .filter(|row| row.time.is_none())
        .for_each(|row| table.push([row.title()].into_iter().chain(against(row))));
    writeln!(f, "\n{table}")?;
    let mut table =
        Table::new(3, ["by time step", "outside", "worst", "observed", &lower, &upper, "p "]);
    for rows in check.by_time() {
        let distance = |row: &Predictive| {
            (row.observed - row.median).abs() / (row.upper - row.lower).max(f64::MIN_POSITIVE)
        };
        let Some(worst) = rows.iter().max_by(|a, b| distance(a).total_cmp(&distance(b))) else {
            continue;
        };
        let outside =
            format!("{} of {}", rows.iter().filter(|row| row.is_outside()).count(), rows.len());
        table.push(
            [
                worst.title(),
                outside,
                worst.time.as_ref().map_or(String::new(), ToString::to_string),
            ]
            .into_iter()
            .chain(against(worst)),
        );
    }
    if table.rows.len() > 1 {
        writeln!(f, "{table}")?;
    }
    let error = check.predictive.iter().map(|row| row.mc_error).fold(0.0, f64::max);
    say(
        f,
        &format!(
            "p is the share of replicates above the data, with a Monte Carlo error of {error:.3} at most. * marks data outside the interval of the replicates, which even under a right model happens for up to {}% of statistics.",
            ((1.0 - check.level) * 1e6).round() / 1e4
        ),
    )?;
    writeln!(f)
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter) -> Result {
        predictive(f, self)?;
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

impl Display for Sensitivity {
    fn fmt(&self, f: &mut Formatter) -> Result {
        say(f, "Posterior means with every prior weight multiplied by a factor")?;
        say(f, &format!("Priors: {}", self.priors))?;
        let factors = || self.fits.iter().map(|fit| format!("x {}", fit.strength));
        let mut table = Table::new(
            1,
            ["parameter".into()]
                .into_iter()
                .chain(factors())
                .chain(["sd", "shift"].map(String::from)),
        );
        for (index, row) in
            self.reference().parameters.iter().enumerate().filter(|(_, row)| !row.fixed)
        {
            let shift = self
                .fits
                .iter()
                .filter_map(|fit| self.shift(fit, index))
                .map(f64::abs)
                .reduce(f64::max);
            let means = self.fits.iter().map(|fit| number(fit.parameters[index].estimate));
            table.push([row.name.clone()].into_iter().chain(means).chain([
                optional(row.sd),
                shift.map_or("-".into(), |shift| format!("{shift:.2}")),
            ]));
        }
        let mut evidence = Table::new(2, ["factor", "method", "log evidence"]);
        for (fit, factor) in self.fits.iter().zip(factors()) {
            evidence.push([
                factor,
                fit.method.to_string(),
                fit.log_evidence
                    .map_or("-".into(), |value| logarithm(value, fit.log_evidence_mc_error)),
            ]);
        }
        writeln!(f, "\n{table}\n{evidence}")?;
        let shares = self
            .fits
            .iter()
            .flat_map(|fit| &fit.parameters)
            .filter_map(|row| Some(row.mc_error? / row.sd.filter(|&sd| sd > 0.0)?));
        let noise = shares.reduce(f64::max).map_or(String::new(), |share| {
            format!(" A mean's Monte Carlo error is at most {share:.3} of its sd.")
        });
        say(
            f,
            &format!(
                "sd is the posterior's under the prior as given, and shift the farthest that the mean moves, in those.{noise} The data of the result have each interval."
            ),
        )?;
        notes(f, &self.notes)
    }
}

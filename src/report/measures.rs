//! Further views of a fit's parameters: derived quantities, covariances and densities.

use super::{Lazily, Report, Rows, about, headed, widened};
use crate::error::Result;
use crate::fit::Fit;
use crate::numeric::ValueWithError;
use crate::plot::{self, Figure, Kind};
use crate::text::{Table, number};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

/// The draws behind the quantiles of derived quantities.
const DERIVED_DRAWS: usize = 40_000;
/// A density is tabulated between these quantiles.
const DENSITY_RANGE: [f64; 2] = [0.001, 0.999];

/// A table of names and numbers, some with Monte Carlo errors.
pub struct Measures<'a> {
    fit: &'a Fit,
    name_headings: &'static [&'static str],
    number_headings: &'static [&'static str],
    rows: Vec<(Vec<String>, Vec<ValueWithError>)>,
}

impl<'a> Measures<'a> {
    /// The median and the interval of each of [`Fit::derived`].
    ///
    /// # Errors
    /// As for [`Fit::draws`].
    pub fn derived(fit: &'a Fit, seed: u64) -> Result<Self> {
        let derived = fit.derived(&fit.draws(fit.draws_available(DERIVED_DRAWS), seed)?);
        let each = derived.names.iter().zip(derived.quantiles(fit.options().level));
        let rows = each.map(|(name, ends)| (vec![name.clone()], ends.to_vec())).collect();
        Ok(Self {
            fit,
            name_headings: &["name"],
            number_headings: &["median", "lower", "upper"],
            rows,
        })
    }

    /// The covariance of each pair of parameters.
    ///
    /// # Errors
    /// As for [`Fit::covariance`].
    pub fn covariance(fit: &'a Fit) -> Result<Self> {
        let (names, mut rows) = (fit.model().names(), Vec::new());
        for (&first, row) in names.iter().zip(fit.covariance()?) {
            for (&second, covariance) in names.iter().zip(row) {
                rows.push((vec![first.into(), second.into()], vec![covariance]));
            }
        }
        Ok(Self {
            fit,
            name_headings: &["first", "second"],
            number_headings: &["covariance"],
            rows,
        })
    }

    /// Each free parameter's density and distribution function, at so many evenly spaced points.
    ///
    /// # Errors
    /// As for [`Fit::distributions`].
    pub fn density(fit: &'a Fit, points: usize) -> Result<Self> {
        let mut rows = Vec::new();
        for (name, distribution) in fit.model().names().into_iter().zip(fit.distributions()?) {
            let [low, high] = DENSITY_RANGE.map(|p| distribution.quantile(p).value);
            for point in 0..points {
                let value = low + (high - low) * point as f64 / (points.max(2) - 1) as f64;
                if let Some(density) = distribution.density(value) {
                    let numbers =
                        vec![ValueWithError::exact(value), density, distribution.cdf(value)];
                    rows.push((vec![name.into()], numbers));
                }
            }
        }
        Ok(Self {
            fit,
            name_headings: &["name"],
            number_headings: &["value", "density", "cdf"],
            rows,
        })
    }

    fn records(&self) -> impl Iterator<Item = Value> {
        self.rows.iter().map(|(names, numbers)| {
            let mut record = json!({});
            for (heading, name) in self.name_headings.iter().zip(names) {
                record[heading] = json!(name);
            }
            for (heading, ValueWithError { value, .. }) in self.number_headings.iter().zip(numbers)
            {
                record[heading] = if value.is_infinite() { json!("inf") } else { json!(value) };
            }
            for (heading, measured) in self.number_headings.iter().zip(numbers) {
                if let Some(error) = measured.mc_error {
                    record[format!("{heading}_mc_error")] = json!(error);
                }
            }
            record
        })
    }
}

/// A number, with two digits of its error.
fn cell(measured: &ValueWithError) -> String {
    let Some(error) = measured.mc_error.filter(|&error| error > 0.0) else {
        return number(measured.value);
    };
    let decimals = (1.0 - error.log10().floor()).clamp(0.0, 9.0) as usize;
    format!("{} ±{error:.decimals$}", number(measured.value))
}

impl Display for Measures<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let headings = self.name_headings.iter().chain(self.number_headings);
        let mut table = Table::new(self.name_headings.len(), headings);
        for (names, numbers) in &self.rows {
            table.push(names.iter().cloned().chain(numbers.iter().map(cell)));
        }
        headed(f, self.fit, table, &self.notes())
    }
}

impl Serialize for Measures<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Rows { about: about(self.fit), rows: Lazily(|| self.records()), notes: &self.notes() }
            .serialize(out)
    }
}

impl Report for Measures<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.records().map(|record| widened(Value::Null, &record, about(self.fit)))
    }

    fn notes(&self) -> Vec<String> {
        self.fit.caveats()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        plot::of_fit(self.fit, kind)
    }
}

//! A model and its data, in words.

use super::Factor;
use super::maximiser::LN_SHAPE_PRIOR;
use super::regression::SLOPE_SD;
use super::{Block, EmissionPrior, Margin, Model, Spec, alphabet};
use crate::data::{Data, Sequence};
use hashbrown::HashMap;
use std::borrow::Cow;

/// A count with its noun, such as `1 state` or `2 states`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Model {
    /// The priors, such as `start uniform; stay 1, switch 1; emission 1`.
    pub fn describe_priors(&self) -> String {
        let spec = &self.spec;
        let [stay, switch] =
            [spec.prior_stay, spec.prior_switch].map(|weight| weight.unwrap_or(1.0));
        let of_margin = |margin: &Margin| {
            let name =
                if self.margins.len() > 1 { format!("{}: ", margin.name()) } else { String::new() };
            name + &self.describe_emission_prior(&margin.spec)
        };
        let emission = Vec::from_iter(self.margins.iter().map(of_margin)).join("; ");
        let slopes = Vec::from_iter(self.blocks.iter().filter(|block| block.is_slopes()).cloned());
        // A default is left out where the model file leaves it nothing to apply to.
        let applies = |blocks: &[Block]| {
            let stem = blocks
                .first()
                .and_then(|block| block.name(0).split('[').next())
                .unwrap_or_default();
            blocks.iter().any(|block| block.degrees_of_freedom() > 0)
                && (!spec.prior.contains_key(stem) || spec.has_normal_prior())
        };
        let (chain, emissions) = (self.blocks_of(Factor::Chain), self.blocks_of(Factor::Emission));
        let (starts, rows) = chain.split_at(self.layout.tables[0]);
        let transitions = format!("transitions Dirichlet(stay {stay}, switch {switch})");
        let defaults = [
            (
                starts,
                if self.chain.derives_start() { "start stationary" } else { "start Dirichlet(1)" }
                    .into(),
            ),
            (rows, transitions),
            (emissions, emission),
            (
                &slopes,
                format!(
                    "slopes normal(sd {}) on standardised covariates",
                    spec.prior_slope.unwrap_or(SLOPE_SD)
                ),
            ),
        ];
        let lags = self.has_mixtures().then(|| "weights of lags Dirichlet(1)".into());
        let by_name = spec
            .prior
            .iter()
            .map(|(name, setting)| format!("{name} {}", serde_json::json!(setting)));
        let parts: Vec<String> = defaults
            .into_iter()
            .filter(|(blocks, _)| applies(blocks))
            .map(|(_, text)| text)
            .chain(lags)
            .chain(by_name)
            .collect();
        if parts.is_empty() {
            "none, since every parameter is fixed".into()
        } else {
            parts.join("; ")
        }
    }

    fn describe_emission_prior(&self, spec: &Spec) -> String {
        let zero = if spec.zero_inflated == Some(true) { ", zeros Beta(1, 1)" } else { "" };
        self.describe_family_prior(spec) + zero
    }

    fn describe_family_prior(&self, spec: &Spec) -> String {
        if let Some([mean, sd]) = spec.prior_mean {
            let [shape_mean, shape_sd] = LN_SHAPE_PRIOR;
            format!(
                "log means normal({mean}, sd {sd}), log shapes or sizes normal({shape_mean}, sd {shape_sd})"
            )
        } else if let Some(prior) = spec.prior_emission {
            match prior {
                EmissionPrior::Symmetric(weight) => format!("emissions Dirichlet({weight})"),
                EmissionPrior::Beta([a, b]) => format!("emissions Beta({a}, {b})"),
            }
        } else if let Some([shape, rate]) = spec.prior_rate {
            format!("rates Gamma(shape {shape}, rate {rate})")
        } else if let Some([centre, spread, least, most]) = spec.prior_range {
            format!(
                "means about {centre} with spread {spread}, sds log-uniform from {least} to {most}"
            )
        } else if let Some([mean, weight, shape, scale]) = spec.prior_normal {
            format!(
                "normal-inverse-gamma(mean {mean}, weight {weight}, shape {shape}, scale {scale})"
            )
        } else if self.has_prior() {
            "emissions as the family sets them".into()
        } else {
            "no prior on emissions".into()
        }
    }

    /// A value of the data in the spelling of the alphabet, or `None` if it is missing.
    pub fn label(&self, data: &Data, value: f64) -> Option<String> {
        self.margins[0].label(data, value)
    }

    /// The name of each further response, with what it shows at one step.
    pub fn further_labels(
        &self,
        data: &Data,
        sequence: usize,
        step: usize,
    ) -> Vec<(&str, Option<String>)> {
        let label = |margin: &Margin| {
            let value = *data.sequences[sequence].columns.get(margin.name())?.values.get(step)?;
            Some(margin.spelled(data.label_in(margin.name(), value)?))
        };
        self.margins[1..].iter().map(|margin| (margin.name(), label(margin))).collect()
    }

    /// The names of the responses, if there are several.
    pub fn response_names(&self) -> Vec<&str> {
        self.margins.iter().map(Margin::name).filter(|_| self.margins.len() > 1).collect()
    }

    /// The data of each margin.
    pub(crate) fn columns_of<'a>(
        &self,
        data: &'a Data,
    ) -> crate::error::Result<Vec<Cow<'a, Data>>> {
        let further =
            self.margins[1..].iter().map(|margin| data.column(margin.name()).map(Cow::Owned));
        [Ok(Cow::Borrowed(data))].into_iter().chain(further).collect()
    }

    /// What sets the model apart, beside its states, families and memory.
    pub(crate) fn describe_structure(&self) -> Vec<String> {
        let parts = [
            (self.state_memory() > 1).then(|| format!("state memory {}", self.state_memory())),
            self.has_mixtures().then(|| "mixture transitions".into()),
            self.shares_path().then(|| "one shared path".into()),
        ];
        parts.into_iter().flatten().collect()
    }

    /// The name of the family, or of each response's if they differ.
    pub(crate) fn family_names(&self) -> String {
        let names = Vec::from_iter(
            self.responses[..self.column_of(0, 1)].iter().map(|response| response.family.name()),
        );
        if names.iter().all(|name| *name == names[0]) {
            names[0].into()
        } else {
            names.join(" and ")
        }
    }

    /// What the data hold: sequences, observations, missing values, and the symbols with their
    /// counts or the range of the numbers.
    pub fn describe_data(&self, data: &Data) -> String {
        let (copies, sequences) = (
            Vec::from_iter(data.sequences.iter().map(Sequence::copies)),
            counted(data.sequence_count(), "sequence"),
        );
        let (Ok(columns), 2..) = (self.columns_of(data), self.margins.len()) else {
            return format!("{sequences}, {}", self.margins[0].describe(data, &copies));
        };
        let each = self.margins.iter().zip(columns).map(|(margin, column)| {
            format!(". {}: {}", margin.name(), margin.describe(&column, &copies))
        });
        sequences + &String::from_iter(each)
    }
}

impl Margin {
    /// A value of its data in the spelling of the alphabet, or `None` if it is missing.
    pub fn label(&self, data: &Data, value: f64) -> Option<String> {
        data.label(value).map(|label| self.spelled(label))
    }

    fn spelled(&self, label: String) -> String {
        self.lookup.position(&label).map_or(label, |symbol| self.symbols()[symbol].clone())
    }

    /// Each sequence counts as so many copies.
    fn describe(&self, data: &Data, copies: &[usize]) -> String {
        let steps = data.sequences.iter().zip(copies).filter(|&(_, &copies)| copies > 0).flat_map(
            |(sequence, &copies)| sequence.values.iter().map(move |&value| (value, copies)),
        );
        let seen = steps.clone().filter(|(value, _)| !value.is_nan());
        let observed: usize = seen.clone().map(|(_, copies)| copies).sum();
        let missing = steps.map(|(_, copies)| copies).sum::<usize>() - observed;
        let sizes = format!("{}, {missing} missing", counted(observed, "observation"));
        if self.symbols().is_empty() {
            let numbers = seen.filter_map(|(value, copies)| {
                Some((alphabet::number_in(data, value)?, copies as f64))
            });
            let (least, most, sum) = numbers.fold(
                (f64::INFINITY, f64::NEG_INFINITY, 0.0),
                |(least, most, sum), (x, copies)| (x.min(least), x.max(most), sum + x * copies),
            );
            if least > most {
                return sizes;
            }
            return format!("{sizes}; from {least} to {most}, mean {:.4}", sum / observed as f64);
        }
        let (mut by_value, mut counts, lookup) =
            (HashMap::<u64, usize>::new(), vec![0; self.symbols().len()], &self.lookup);
        seen.for_each(|(value, copies)| *by_value.entry(value.to_bits()).or_default() += copies);
        for (bits, count) in by_value {
            data.label(f64::from_bits(bits))
                .and_then(|label| lookup.position(&label))
                .into_iter()
                .for_each(|symbol| counts[symbol] += count);
        }
        let each: Vec<String> = self
            .symbols()
            .iter()
            .zip(counts)
            .map(|(symbol, count)| format!("{symbol} ({count})"))
            .collect();
        format!("{sizes}; symbols {}", alphabet::listed(&each))
    }
}

//! A model and its data, in words.

use super::Factor;
use super::{Block, EmissionPrior, Model, Spec, alphabet};
use crate::data::Data;
use hashbrown::HashMap;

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
        let further = spec
            .responses
            .iter()
            .map(|(name, column)| format!("; {name}: {}", self.describe_emission_prior(column)));
        let emission = self.describe_emission_prior(spec) + &further.collect::<String>();
        // A default is left out where the model file leaves it nothing to apply to.
        let applies = |blocks: &[Block]| {
            let stem = blocks[0].names[0]
                .as_deref()
                .and_then(|name| name.split('[').next())
                .unwrap_or_default();
            blocks.iter().any(|block| block.degrees_of_freedom() > 0)
                && (!spec.prior.contains_key(stem) || spec.has_normal_prior())
        };
        let (chain, emissions) = (self.blocks_of(Factor::Chain), self.blocks_of(Factor::Emission));
        let transitions = format!("transitions Dirichlet(stay {stay}, switch {switch})");
        let defaults = [
            (
                &chain[..1],
                if self.chain.derives_start() { "start stationary" } else { "start Dirichlet(1)" }
                    .into(),
            ),
            (&chain[1..], transitions),
            (emissions, emission),
        ];
        let by_name = spec
            .prior
            .iter()
            .map(|(name, setting)| format!("{name} {}", serde_json::json!(setting)));
        let parts: Vec<String> = defaults
            .into_iter()
            .filter(|(blocks, _)| applies(blocks))
            .map(|(_, text)| text)
            .chain(by_name)
            .collect();
        if parts.is_empty() {
            "none, since every parameter is fixed".into()
        } else {
            parts.join("; ")
        }
    }

    fn describe_emission_prior(&self, spec: &Spec) -> String {
        if let Some(prior) = spec.prior_emission {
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
        let label = data.label(value)?;
        Some(self.lookup().position(&label).map_or(label, |symbol| self.symbols()[symbol].clone()))
    }

    /// What the data hold: sequences, observations, missing values, and the symbols with their
    /// counts or the range of the numbers.
    pub fn describe_data(&self, data: &Data) -> String {
        let observed = data.observed().count();
        let sizes = format!(
            "{}, {}, {} missing",
            counted(data.sequences.len(), "sequence"),
            counted(observed, "observation"),
            data.steps() - observed
        );
        if self.symbols().is_empty() {
            let numbers = data.observed().filter_map(|value| alphabet::number_in(data, value));
            let (least, most, sum) = numbers
                .fold((f64::INFINITY, f64::NEG_INFINITY, 0.0), |(least, most, sum), x| {
                    (x.min(least), x.max(most), sum + x)
                });
            if least > most {
                return sizes;
            }
            return format!("{sizes}; from {least} to {most}, mean {:.4}", sum / observed as f64);
        }
        let (mut by_value, mut counts, lookup) =
            (HashMap::<u64, usize>::new(), vec![0; self.symbols().len()], self.lookup());
        data.observed().for_each(|value| *by_value.entry(value.to_bits()).or_default() += 1);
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

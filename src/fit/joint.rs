//! Draws of the parameters, each with a replicate of the data and with their likelihood. That is what ArviZ and loo take.

use super::{Draws, Fit, admit_replicates};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::inference::{Given, leave_one_out};
use crate::model::{Coded, Origin};
use serde::Deserialize;

/// What cross-validation leaves out at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    /// A whole sequence.
    Sequence,
    /// All that is observed at one step of a hidden path. Its likelihood is given all other steps, as importance
    /// sampling needs of data that are not independent (Bürkner, Gabry and Vehtari, 2021).
    Step,
}

/// Draws from a posterior, with what each says of the data. The steps run sequence after sequence, and one that
/// occurred several times stands as often.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct JointDraws {
    /// The parameters.
    pub draws: Draws,
    /// The data, with symbols as their positions in the alphabet.
    pub data: Data,
    /// For each response, its value at each step. A missing one is NaN.
    pub observed: Vec<Vec<f64>>,
    /// For each response, a row like that for each draw.
    pub replicated: Vec<Vec<f64>>,
    /// The unit of the likelihoods.
    pub unit: Unit,
    /// For each draw, the log-likelihood of each unit. It is NaN for a step that has none.
    pub log_likelihoods: Vec<Vec<f64>>,
}

impl Fit {
    /// So many joint draws. By default the unit is a sequence if there are several with paths of their own.
    ///
    /// # Errors
    /// As for [`draws`](Self::draws), if they would pass the memory limit, or if the unit does not suit the model.
    pub fn joint_draws(&self, count: usize, seed: u64, unit: Option<Unit>) -> Result<JointDraws> {
        let (model, data) = (&self.model, self.replicated_shape()?);
        let is_panel = data.sequences.len() > 1 && !model.shares_path();
        let unit = unit.unwrap_or(if is_panel { Unit::Sequence } else { Unit::Step });
        ensure!(
            unit == Unit::Step || is_panel,
            Error::unavailable(
                "leave sequences out",
                "it takes several, each with its own hidden path"
            )
        );
        ensure!(
            !model.shares_path() || model.memory() == 0,
            Error::unavailable("leave steps out", "the sequences share a path and have memory")
        );
        admit_replicates(model, &data, count, &self.options.budget)?;
        let (values, coded) = (self.flat_draws(count, seed)?, Coded::new(model, &data)?);
        let columns = |data: &Data| {
            Vec::from_iter((0..model.margins().len()).map(|margin| {
                Vec::from_iter(
                    data.sequences
                        .iter()
                        .filter_map(|sequence| model.column_in(margin, sequence))
                        .flat_map(|column| &column.values)
                        .copied(),
                )
            }))
        };
        let each = self.on_each_of(&values, count, seed, |values, random| {
            let replicate = model.simulate_from(Origin::Observed, values, &data, random)?;
            let log_likelihoods = match unit {
                Unit::Step => leave_one_out(model, &coded, values),
                Unit::Sequence => {
                    let given = Given::new(model, &coded, values);
                    coded.step_lists().map(|steps| given.ln_likelihood(&[(steps, 1)])).collect()
                }
            };
            Ok((columns(&replicate.data), log_likelihoods))
        })?;
        let replicated = (0..model.margins().len())
            .map(|margin| each.iter().flat_map(|(columns, _)| &columns[margin]).copied().collect())
            .collect();
        Ok(JointDraws {
            draws: self.named_draws(values)?,
            observed: columns(&data),
            replicated,
            unit,
            log_likelihoods: each.into_iter().map(|(_, logs)| logs).collect(),
            data,
        })
    }
}

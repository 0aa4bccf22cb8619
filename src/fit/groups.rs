//! Whether groups differ, and by how much.

use super::{Estimate, Fit, Options};
use crate::error::{ErrorKind, Result};
use crate::inference::Quantiles;
use crate::mle::Status;
use crate::model::Part;
use crate::numeric::{Matrix, ValueWithError, add_scaled, dot, normal_quantile};
use crate::sample::batch_mean;
use serde::{Deserialize, Serialize};

/// The draws behind the interval of a difference.
const DRAWS: usize = 40_000;

/// The evidence that one part of a model differs between the levels of a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupEvidence {
    /// The part.
    pub part: Part,
    /// The column.
    pub by: String,
    /// The log Bayes factor against the same model without this grouping. For a mode, half the difference in BIC.
    pub log_bayes_factor: f64,
    /// Its Monte Carlo error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<f64>,
    /// Whether the fit without the grouping converged.
    pub converged: bool,
}

impl Fit {
    /// The pairs that are compared. Of two probabilities that sum to 1, only one is.
    fn compared_groups(&self) -> Vec<[usize; 2]> {
        let model = &self.model;
        let is_compared = |&[at, first]: &[usize; 2]| {
            let (block, entry) = model.block_of(at);
            let dropped = if model.part_of(at) == Part::Transition {
                model.layout().is_stay(at)
            } else {
                entry == 0
            };
            let is_complement = block.is_row() && block.named().count() == 2 && dropped;
            !is_complement
                && model.source(at) == at
                && model.fixed(at).and(model.fixed(first)).is_none()
        };
        model.group_pairs().filter(is_compared).collect()
    }

    fn difference_name(&self, pair: [usize; 2]) -> String {
        pair.map(|at| self.model.block_of(at)).map(|(block, entry)| block.name(entry)).join("-")
    }

    /// The posterior of each later group's difference from the first. The mean is as exact as the fit.
    pub(super) fn posterior_differences(&self) -> Result<Vec<Estimate>> {
        let pairs = self.compared_groups();
        let Some(posterior) = self.posterior()?.filter(|_| !pairs.is_empty()) else {
            return Ok(Vec::new());
        };
        let (sampled, width) = (self.sampled()?, self.model.value_count());
        let independent =
            if sampled.is_some() { Vec::new() } else { self.value_draws(DRAWS)?.concat() };
        let draws = sampled.map_or(&independent, |sampled| &sampled.draws);
        let of_pair = |[at, first]: [usize; 2]| {
            let differences =
                Vec::from_iter(draws.chunks(width).map(|draw| draw[at] - draw[first]));
            let mean = match sampled {
                Some(_) => batch_mean(&differences),
                None => posterior.mean(&self.model, at).minus(posterior.mean(&self.model, first)),
            };
            let mut row = Estimate {
                name: self.difference_name([at, first]),
                estimate: mean.value,
                mc_error: mean.mc_error,
                ..Estimate::default()
            };
            row.set_spread(&differences, self.options.level);
            row
        };
        Ok(pairs.into_iter().map(of_pair).collect())
    }

    /// The same at a mode: from bootstrap replicates, or else from the root of the covariance.
    pub(super) fn mode_differences(
        &self,
        values: &[f64],
        boundary: &[bool],
        root: Option<&Matrix>,
        replicates: &[Vec<f64>],
    ) -> Vec<Estimate> {
        let of_pair = |[at, first]: [usize; 2]| {
            let mut row = Estimate {
                name: self.difference_name([at, first]),
                estimate: values[at] - values[first],
                ..Estimate::default()
            };
            row.boundary = Some(boundary[at] || boundary[first]);
            if !replicates.is_empty() {
                row.set_spread(
                    &Vec::from_iter(replicates.iter().map(|values| values[at] - values[first])),
                    self.options.level,
                );
                (row.median, row.median_mc_error) = (None, None);
            } else if let Some(root) = root.filter(|_| row.boundary == Some(false)) {
                let mut difference = root[at].to_vec();
                add_scaled(&mut difference, -1.0, &root[first]);
                let sd = dot(&difference, &difference).sqrt();
                let [_, lower, upper] = Quantiles::levels(self.options.level)
                    .map(|p| Some(row.estimate + sd * normal_quantile(p)));
                (row.sd, row.lower, row.upper) = (Some(sd), lower, upper);
            }
            row
        };
        self.compared_groups().into_iter().map(of_pair).filter(Estimate::is_estimable).collect()
    }

    /// Fits the model without each grouping in turn. One that priors or fixed values need is left out.
    pub(super) fn group_evidence(&self) -> Result<Vec<GroupEvidence>> {
        let mut all = Vec::new();
        for part in Part::ALL.into_iter().filter(|_| self.model.free_parameters() > 0) {
            for by in self.model.predictors(part).groupings.iter().map(|grouping| &grouping.name) {
                let simpler = match self.without_grouping(part, by) {
                    Err(error) if *error.kind() == ErrorKind::Interrupted => return Err(error),
                    Err(_) => continue,
                    Ok(simpler) => simpler,
                };
                all.extend(self.ln_bayes_factor_against(&simpler).map(
                    |ValueWithError { value, mc_error }| GroupEvidence {
                        part,
                        by: by.clone(),
                        log_bayes_factor: value,
                        mc_error,
                        converged: simpler.status() == Status::Converged,
                    },
                ));
            }
        }
        Ok(all)
    }

    fn without_grouping(&self, part: Part, by: &str) -> Result<Self> {
        let model = self.model.varied(&self.data, |spec| {
            *spec = self.model.spec().clone();
            spec.initial.clear();
            spec.predictors_mut(part)[0].retain(|name| name != by);
        })?;
        Self::new(
            &model,
            &self.data,
            &Options { rational: false, bootstrap: 0, ..self.options.clone() },
        )
    }
}

//! Quantities that follow from the parameters.

use super::{Draws, Fit};
use crate::model::{Block, Model, Part};
use crate::numeric::stationary;

/// A named function of all the values.
type Quantity<'a> = (String, Box<dyn Fn(&[f64]) -> f64 + 'a>);

impl Fit {
    /// For each of `draws`: `stationary[i]`, the expected `spell[i]` of steps in a state, and the
    /// difference of each emission parameter from the state before, as in `rate[1]-rate[0]`.
    /// Groups have their own, at the centre of any regressors. A regression also has its intercepts where every
    /// regressor is 0, on the scale of its slopes, as in `intercept:rate[0]`.
    ///
    /// A spell has no finite posterior mean under a uniform prior, so report its quantiles.
    pub fn derived(&self, draws: &Draws) -> Draws {
        let (model, mut derived) = (&self.model, Vec::new());
        let (k, levels) = (model.states(), model.predictors(Part::Transition).levels());
        let others = Vec::from_iter(state_differences(model).chain(intercepts(model)));
        let mut values =
            Vec::from_iter((0..model.value_count()).map(|at| model.fixed(at).unwrap_or(f64::NAN)));
        for row in draws.rows() {
            model.named().zip(row).for_each(|((at, _), &value)| values[at] = value);
            for level in 0..levels {
                let matrix = model.one_step_matrix(&values, level).unwrap_or(vec![f64::NAN; k * k]);
                derived.extend(stationary(&matrix).unwrap_or(vec![f64::NAN; k]));
                // A spell is geometric, so its mean is one over the probability of leaving.
                let leaving = |from: usize| {
                    (0..k).filter(|&to| to != from).fold(0.0, |sum, to| sum + matrix[from * k + to])
                };
                derived.extend((0..k).map(|state| leaving(state).recip()));
            }
            derived.extend(others.iter().map(|(_, quantity)| quantity(&values)));
        }
        let mut names = Vec::new();
        for level in 0..levels {
            let group = model
                .predictors(Part::Transition)
                .level_name(level)
                .map_or(String::new(), |name| format!("|{name}"));
            for kind in ["stationary", "spell"] {
                names.extend(
                    model.state_names().iter().map(|state| format!("{kind}[{state}{group}]")),
                );
            }
        }
        names.extend(others.into_iter().map(|(name, _)| name));
        Draws { names, values: derived, chains: draws.chains }
    }
}

fn state_differences(model: &Model) -> impl Iterator<Item = Quantity<'_>> {
    let width = model.emission(0).len();
    let later = model.named().filter(move |&(at, _)| {
        at >= model.emission(0).end && model.source(at) != model.source(at - width)
    });
    later.map(move |(at, name)| -> Quantity {
        let (earlier, entry) = model.block_of(at - width);
        (
            format!("{name}-{}", earlier.name(entry)),
            Box::new(move |values| values[at] - values[at - width]),
        )
    })
}

fn intercepts(model: &Model) -> impl Iterator<Item = Quantity<'_>> {
    let slopes = move |block: &Block, entry: usize| {
        block.slopes_of(entry).next().map(|at| model.block_of(at))
    };
    let has_slopes = move |&(at, _): &(usize, &str)| {
        let (block, entry) = model.block_of(at);
        entry < block.regressed_entries()
            && slopes(block, entry).is_some_and(|(slopes, entry)| slopes.names[entry].is_some())
    };
    model.named().filter(has_slopes).map(move |(at, name)| -> Quantity {
        let ((block, entry), regressors) =
            (model.block_of(at), &model.predictors(model.part_of(at)).regressors);
        // The reference of a row has no slope. That of a binomial has no value either, and is what is left.
        let reference = slopes(block, entry)
            .and_then(|(slopes, _)| slopes.names.iter().position(Option::is_none));
        let reference = reference.filter(|&reference| block.names[reference].is_some());
        let intercept = move |values: &[f64]| {
            let link = match reference {
                Some(reference) => (values[at] / values[block.values.start + reference]).ln(),
                None => block.domain(entry).link(values[at]),
            };
            link - block
                .slopes_of(entry)
                .zip(regressors)
                .map(|(slope, regressor)| values[slope] * regressor.centre)
                .sum::<f64>()
        };
        (format!("intercept:{name}"), Box::new(intercept))
    })
}

//! A posterior that is not conjugate, as a smooth function of the free coordinates: its peaks, and the normal
//! distribution that fits each (Laplace's approximation).

use super::PosteriorPeak;
use crate::budget::Monitor;
use crate::error::Result;
use crate::inference::{Given, Sequences};
use crate::model::{Coded, Model};
use crate::numeric::{Evaluation, Lbfgs, Matrix, add_scaled};
use std::f64::consts::TAU;

/// A maximum of the likelihood may lie on a boundary, so the climb starts with no probability below the first of
/// these, and no infinite coordinate beyond the second.
const LEAST_PROBABILITY: f64 = 1e-3;
const FARTHEST: f64 = 20.0;
/// The climb ends after so many steps, or with one that gains less than this.
pub const MOST_STEPS: usize = 200;
const TOLERANCE: f64 = 1e-6;
/// The step of a central difference.
const STEP: f64 = 1e-4;
/// Off a peak the curvature gets a ridge, which starts at this and grows fourfold until it is enough.
const FIRST_RIDGE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct LogPosterior<'a> {
    pub model: &'a Model,
    pub coded: &'a Coded,
    pub sequences: &'a Sequences<'a>,
}

impl LogPosterior<'_> {
    /// The values at free coordinates, if they are valid.
    pub fn values(self, free: &[f64]) -> Option<Vec<f64>> {
        let mut values = self.model.of_free(free);
        (self.model.admits(&values) && self.model.complete(&mut values)).then_some(values)
    }

    /// The log density with its gradient, less the constant of the prior. `None` where that is not finite.
    pub fn at(self, place: Vec<f64>) -> Option<Evaluation> {
        let (model, values) = (self.model, self.values(&place)?);
        let ln_prior = Some(model.ln_prior(&values)).filter(|ln_prior| ln_prior.is_finite())?;
        let (ln_likelihood, events) = Given::new(model, self.coded, &values).expect(self.sequences);
        let mut score = model.score(self.coded, &events, &values);
        model.add_prior_score(&values, &mut score);
        let (value, gradient) = (ln_likelihood + ln_prior, model.free_gradient(&values, score));
        (value + gradient.iter().sum::<f64>()).is_finite().then_some(Evaluation {
            place,
            value,
            gradient,
        })
    }

    /// The Cholesky factor of minus the Hessian, by central differences of the gradient.
    pub fn precision_root(self, place: &[f64]) -> Matrix {
        let mut precision = Matrix::new(place.len(), place.len(), |_, _| 0.0);
        for axis in 0..place.len() {
            let [up, down] = [STEP, -STEP].map(|step| {
                let mut moved = place.to_vec();
                moved[axis] += step;
                self.at(moved)
            });
            if let Some((up, down)) = up.zip(down) {
                add_scaled(&mut precision[axis], 0.5 / STEP, &down.gradient);
                add_scaled(&mut precision[axis], -0.5 / STEP, &up.gradient);
            }
        }
        let ridges = [0.0]
            .into_iter()
            .chain(std::iter::successors(Some(FIRST_RIDGE), |ridge| Some(4.0 * ridge)));
        let with_ridge = |ridge: f64| {
            Matrix::new(place.len(), place.len(), |i, j| {
                precision[i][j].midpoint(precision[j][i]) + ridge * f64::from(i == j)
            })
        };
        ridges
            .take_while(|ridge| ridge.is_finite())
            .find_map(|ridge| with_ridge(ridge).cholesky())
            .unwrap_or(Matrix::identity(place.len()))
    }

    /// The model with its free coordinates in units that suit these values.
    pub fn model_near(self, values: &[f64]) -> Model {
        let events = Given::new(self.model, self.coded, values).expect(self.sequences).1;
        self.model.in_units_of(self.coded, &events, values)
    }

    /// The peak above some values, unless the posterior has no mass there.
    pub fn peak_above(
        self,
        mut values: Vec<f64>,
        monitor: &Monitor,
    ) -> Result<Option<PosteriorPeak>> {
        for row in self.model.blocks().iter().filter(|block| block.is_row()) {
            let probabilities = &mut values[row.values.clone()];
            probabilities
                .iter_mut()
                .for_each(|probability| *probability = probability.max(LEAST_PROBABILITY));
            row.normalise(probabilities);
        }
        let model = self.model_near(&values);
        let near = LogPosterior { model: &model, ..self };
        let start = model
            .to_free(&values)
            .into_iter()
            .map(|x| if x.is_infinite() { FARTHEST.copysign(x) } else { x });
        let Some(mut search) = near.at(start.collect()).map(Lbfgs::new) else { return Ok(None) };
        for _ in 0..MOST_STEPS {
            monitor.check()?;
            if search.step(|place| near.at(place)) < TOLERANCE {
                break;
            }
        }
        let Evaluation { place, value, .. } = search.best;
        let ln_volume =
            0.5 * place.len() as f64 * TAU.ln() - near.precision_root(&place).ln_diagonal();
        let ln_mass = value + model.ln_prior_constant() + ln_volume;
        Ok(near.values(&place).map(|values| PosteriorPeak { values, ln_mass, is_isolated: false }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{NewSteps, Spec};
    use crate::{Data, Hmm};

    const COVARIATES: &str =
        "covariates.x = {centre = 1, scale = 2}\ncovariates.z = {centre = 0, scale = 1}";
    const NORMAL: &str = "prior-normal = [0, 0.2, 3, 2]";
    const THREE_COLUMNS: &str = "responses = [{column = 'a'}, {column = 'b'}, {column = 'c'}]";

    fn descriptions() -> Vec<String> {
        let on_all = format!(
            "start-on = 'x'\ntransition-on = ['x', 'z']\nemission-on = ['x', 'z']\n{COVARIATES}"
        );
        let joint = format!("family = 'multivariate-normal'\n{NORMAL}\n{THREE_COLUMNS}");
        vec![
            format!("states = 3\nsymbols = [0, 1, 2]\n{on_all}\nfixed.'transition[2,0]' = 0"),
            format!("family = 'poisson'\nprior-rate = [2, 1]\nzero-inflated = true\n{on_all}"),
            format!("family = 'binomial'\n{on_all}"),
            format!("family = 'multinomial'\n{THREE_COLUMNS}\n{on_all}"),
            format!("family = 'normal'\n{NORMAL}\ntie = 'sd'\n{on_all}"),
            format!("family = 'negative-binomial'\nprior-mean = [1, 1]\n{on_all}"),
            format!("family = 'gamma'\nprior-mean = [0, 1]\ntie = 'shape'\n{on_all}"),
            "states = 3\nfamily = 'normal'\nprior-range = [0, 3, 0.1, 3]\nstart = 'stationary'"
                .into(),
            "symbols = [0, 1, 2]\nmemory = 2\nstate-memory = 3\nmtd = true".into(),
            format!(
                "family = 'poisson'\nprior-rate = [2, 1]\nshared-path = true\nstate-memory = 2\nemission-on = 'x'\n{COVARIATES}"
            ),
            format!("{joint}\ncovariance-type = 'tied'"),
            format!("{joint}\ncovariance-type = 'spherical'"),
            joint,
        ]
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_log_density() {
        for description in descriptions() {
            let model =
                Model::new(&Spec::from_toml(&description).unwrap(), &Data::default()).unwrap();
            let mut new = NewSteps::of_sizes(
                if description.contains("inomial'") && !description.contains("negative") {
                    &[6.0]
                } else {
                    &[]
                },
            );
            for (name, wave) in model.spec().covariate_names().into_iter().zip([f64::sin, f64::cos])
            {
                new.covariates.insert(
                    name.into(),
                    (0..20).map(|step| wave(step.into()).to_string()).collect(),
                );
            }
            let truth = Hmm::from_prior(&model, 1).unwrap();
            let mut data = truth.simulate_with(&[12, 8], &new, 1).unwrap().data;
            data.sequences[0].values[3] = f64::NAN;
            data.sequences[0]
                .columns
                .iter_mut()
                .filter(|(name, _)| {
                    description.contains("multinomial") && ["b", "c"].contains(&name.as_str())
                })
                .for_each(|(_, column)| column.values[3] = f64::NAN);
            let coded = Coded::new(&model, &data).unwrap();
            let density = LogPosterior {
                model: &model,
                coded: &coded,
                sequences: &coded.distinct_sequences(),
            };
            let here = density.at(model.to_free(&truth.values)).unwrap();
            for (axis, slope) in here.gradient.iter().enumerate() {
                let [up, down] = [1e-5, -1e-5].map(|step| {
                    let mut place = here.place.clone();
                    place[axis] += step;
                    density.at(place).unwrap().value
                });
                let difference = (up - down) / 2e-5;
                assert!(
                    (difference - slope).abs() < 1e-5 * slope.abs().max(1.0),
                    "{axis}: {slope}, not {difference}, for {description}"
                );
            }
        }
    }
}

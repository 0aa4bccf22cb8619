//! Simulation studies of the posterior mean against the mode.

use super::side_by_side::both;
use crate::data::Data;
use crate::error::{Error, Result, check_count, ensure};
use crate::fit::{Fit, Method, Options};
use crate::inference::Hmm;
use crate::mle::{Status, widest};
use crate::model::Factor;
use crate::model::{Coded, Model, Order, Simulation, Spec, Start};
use crate::numeric::{Random, ValueWithError, mean, sort_by_key, stream};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A probability this near 0 or 1 counts as on the boundary, as in Hoff's studies.
const EDGE: f64 = 0.01;
/// The rows of more would take gigabytes.
const MOST_REPLICATES: usize = 10_000_000;

/// A sample this long shows which emissions are common enough to order by.
const PILOT_STEPS: usize = 1000;

/// Where a study's true parameters come from.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "a study has only one")]
pub enum Truth {
    /// The same values in every replicate.
    Fixed(Hmm),
    /// A new two-state, two-symbol model in each, after Murakami and Taylor's Example 2. The
    /// determinant of the transitions and the gap between the emissions are uniform on (-1, 1),
    /// the rest is uniform given them, and the start is 1/2.
    Random,
}

/// What to simulate.
#[derive(Debug, Clone)]
pub struct Design {
    /// The true parameters.
    pub truth: Truth,
    /// The priors, start and order of the fits. A random truth defaults to a uniform start and the
    /// persistence order.
    pub fitted: Spec,
    /// The lengths of the sequences.
    pub lengths: Vec<usize>,
    /// The replicates to run at each length. Each has its own seed, so any range can run alone.
    pub replicates: Range<usize>,
    /// The trials or exposure at every step.
    pub size: Option<f64>,
}

/// Something measured for both estimators.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pair<T = f64> {
    /// For the posterior mean.
    pub posterior_mean: T,
    /// For the mode.
    pub baum_welch: T,
}

impl<T> Pair<T> {
    fn of(each: impl FnMut(usize) -> T) -> Self {
        let [posterior_mean, baum_welch] = std::array::from_fn(each);
        Self { posterior_mean, baum_welch }
    }

    fn get(&self, which: usize) -> &T {
        [&self.posterior_mean, &self.baum_welch][which]
    }
}

/// One simulated sequence and its two estimates. Lists follow [`Study::names`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replicate {
    /// The length of the sequence.
    pub length: usize,
    /// The number of the replicate.
    pub replicate: usize,
    /// Whether the posterior was exact or sampled.
    pub method: Method,
    /// Whether each method converged.
    pub converged: Pair<bool>,
    /// The true values.
    pub truth: Vec<f64>,
    /// The estimates.
    pub estimates: Pair<Vec<f64>>,
    /// Their Euclidean distances from the truth.
    pub distance: Pair,
    /// The share of states that the Viterbi path gets right at the estimates.
    pub decoded: Pair,
    /// The same at the true values.
    pub decoded_at_truth: f64,
}

/// How well one estimator recovers one parameter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Performance {
    /// The mean error.
    pub bias: f64,
    /// The variance of the error.
    pub variance: f64,
    /// The mean squared error.
    pub mse: f64,
    /// Its standard error.
    pub mse_standard_error: f64,
    /// For a probability, the share of estimates within 0.01 of 0 or 1.
    pub boundary: f64,
}

/// All replicates of one length, taken together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StudyCell {
    /// The length of the sequences.
    pub length: usize,
    /// The number of replicates.
    pub replicates: usize,
    /// How many posteriors were sampled rather than exact.
    pub sampled: usize,
    /// How many fits did not converge.
    pub unconverged: Pair<usize>,
    /// For each of [`Study::names`].
    pub parameters: Vec<Pair<Performance>>,
    /// The mean squared errors, summed over the parameters.
    pub summed_mse: Pair,
    /// Their standard errors.
    pub summed_mse_standard_error: Pair,
    /// The mean share of states that the Viterbi path gets right at the estimates.
    pub decoded: Pair,
    /// The same at the true values.
    pub decoded_at_truth: f64,
}

/// The results of a study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// The parameters compared: transitions and emissions, and of two probabilities only one.
    pub names: Vec<String>,
    /// The order that labels the states of the truth and of both estimates.
    pub order: Order,
    /// The priors, in words.
    pub priors: String,
    /// The mean distance from the truth, over all rows.
    pub mean_distance: Pair,
    /// The mode's mean distance less the posterior mean's.
    pub difference: f64,
    /// The standard error of the difference.
    pub standard_error: f64,
    /// The results for each length.
    pub lengths: Vec<StudyCell>,
    /// One row for each length and replicate.
    pub rows: Vec<Replicate>,
}

/// Two probabilities whose difference is uniform on (-1, 1), and that are uniform given it.
fn apart(random: &mut Random) -> [f64; 2] {
    let gap: f64 = random.random_range(-1.0..1.0);
    let first = gap.max(0.0) + random.random::<f64>() * (1.0 - gap.abs());
    [first, first - gap]
}

impl Design {
    /// The length of a study's sequences, unless one is asked for.
    pub const LENGTH: usize = 100;
    /// Likewise its number of replicates.
    pub const REPLICATES: usize = 200;

    /// The model to fit, with its order made definite.
    fn model(&self) -> Result<Model> {
        let shared = match &self.truth {
            Truth::Fixed(hmm) => {
                Spec { fixed: Default::default(), start: None, ..hmm.model.unscaled_spec() }
            }
            Truth::Random => Spec {
                symbols: Some(vec!["0".into(), "1".into()]),
                start: Some(Start::Uniform),
                order: Some(Order::Persistence),
                ..Spec::default()
            },
        };
        let spec = self.fitted.clone().or(shared);
        let model = match &self.truth {
            Truth::Fixed(hmm) => hmm.model.varied(&Data::default(), |varied| *varied = spec)?,
            Truth::Random => Model::new(&spec, &Data::default())?,
        };
        let Truth::Fixed(hmm) = &self.truth else {
            ensure!(
                model.states() == 2
                    && model.emits_one_symbol()
                    && model.memory() == 0
                    && model.symbols().len() == 2,
                Error::unavailable("simulate", "random models have two states and two symbols")
                    .advise("give a true `model`")
            );
            return Ok(model);
        };
        ensure!(
            model.names() == hmm.model.names(),
            Error::unavailable(
                "compare",
                "the fitted model must have the parameters of the true one"
            )
        );
        let sample = hmm.simulate(&[PILOT_STEPS], self.size, 0)?.data;
        let orders = model.restrictions(&Coded::new(&model, &sample)?)?;
        Ok(model.restricted(widest(&orders, &hmm.values)))
    }

    /// The truth, its data and the seed of the fits, for one replicate.
    fn simulate(
        &self,
        model: &Model,
        length: usize,
        replicate: usize,
        seed: u64,
    ) -> Result<(Hmm, Simulation, u64)> {
        let mut random = stream(seed, replicate as u64);
        let values = match &self.truth {
            Truth::Fixed(hmm) => hmm.values.clone(),
            Truth::Random => [[0.5; 2], apart(&mut random), apart(&mut random)]
                .concat()
                .into_iter()
                .skip(1)
                .flat_map(|p| [p, 1.0 - p])
                .collect(),
        };
        let mut truth = Hmm { model: model.clone(), values };
        model.sort_states(&model.restrictions(&Coded::default())?[0], &mut truth.values);
        let seed = stream(random.next_u64(), length as u64).next_u64();
        let simulation = truth.simulate(&[length], self.size, seed)?;
        Ok((truth, simulation, seed.wrapping_add(1)))
    }
}

/// The values that a study compares.
fn compared(model: &Model) -> Vec<(usize, &str)> {
    let kept = |&(at, _): &(usize, &str)| {
        let (block, entry) = model.block_of(at);
        let is_one_of_two = block.is_row() && block.names.len() == 2 && block.names[1].is_some();
        // Of two probabilities, the one that is kept is that of staying, or of the last symbol.
        let leads = match model.factor_of(at) {
            Factor::Chain => model.layout().is_stay(at),
            Factor::Emission => entry == 1,
        };
        !model.layout().starts().contains(&at)
            && block.fixed[entry].is_none()
            && (leads || !is_one_of_two)
    };
    model.named().filter(kept).collect()
}

impl Study {
    /// Simulates and fits every replicate, side by side within one memory budget.
    ///
    /// # Errors
    /// If the fitted model has other parameters than the true one, or a fit fails.
    pub fn run(design: &Design, options: &Options) -> Result<Self> {
        let count = design.lengths.len().saturating_mul(design.replicates.len());
        check_count("the number of replicates over all lengths", count, MOST_REPLICATES)?;
        let (model, inner) = (design.model()?, options.inner());
        let jobs: Vec<(usize, usize)> = design
            .lengths
            .iter()
            .flat_map(|&length| design.replicates.clone().map(move |replicate| (length, replicate)))
            .collect();
        let simulate = |job: usize| design.simulate(&model, jobs[job].0, jobs[job].1, options.seed);
        let memory = |job: usize| {
            Ok(Fit::memory(&model, &simulate(job)?.1.data, &inner.for_posterior(&model)))
        };
        let memory: Vec<f64> = options.budget.share("planning", &vec![0.0; count], memory)?;
        let rows = options.budget.share("simulating", &memory, |job| {
            let (truth, Simulation { data, states, .. }, seed) = simulate(job)?;
            let fits = both(
                &model.varied(&data, |_| {})?,
                &data,
                &Options { seed, rational: false, ..inner.clone() },
            )?;
            let mut points = [fits[0].point()?, fits[1].point()?];
            if fits[0].order() == &Order::Matched {
                let like_truth = model
                    .labelled_like(fits[0].restriction(), &truth.values)
                    .matched(&fits[0].coded);
                points
                    .iter_mut()
                    .for_each(|point| model.sort_states(&like_truth, &mut point.values));
            }
            let values = |hmm: &Hmm| {
                compared(&model).iter().map(|&(at, _)| hmm.values[at]).collect::<Vec<f64>>()
            };
            let decoded = |hmm: &Hmm| {
                hmm.viterbi(&data).map_or(0.0, |(path, _)| {
                    path.iter().zip(states[0].iter().flatten()).filter(|(a, b)| a == b).count()
                        as f64
                        / path.len() as f64
                })
            };
            Ok(Replicate {
                length: jobs[job].0,
                replicate: jobs[job].1,
                method: fits[0].method(),
                converged: Pair::of(|which| fits[which].status() == Status::Converged),
                truth: values(&truth),
                estimates: Pair::of(|which| values(&points[which])),
                distance: Pair::of(|which| {
                    values(&points[which])
                        .iter()
                        .zip(values(&truth))
                        .map(|(a, b)| (a - b).powi(2))
                        .sum::<f64>()
                        .sqrt()
                }),
                decoded: Pair::of(|which| decoded(&points[which])),
                decoded_at_truth: decoded(&truth),
            })
        })?;
        Self::from_rows(design, rows)
    }

    /// Takes together the rows of runs of one design, such as ranges of replicates that ran apart.
    ///
    /// # Errors
    /// If there are no rows, or they are from another design.
    pub fn from_rows(design: &Design, mut rows: Vec<Replicate>) -> Result<Self> {
        let model = design.model()?;
        let compared = compared(&model);
        let fits = |row: &Replicate| {
            [&row.truth, &row.estimates.posterior_mean, &row.estimates.baum_welch]
                .iter()
                .all(|list| list.len() == compared.len())
        };
        ensure!(
            !rows.is_empty() && rows.iter().all(fits),
            Error::input("the rows", "they are not from this design")
        );
        sort_by_key(&mut rows, |row| (row.length, row.replicate));
        let average = |rows: &[Replicate], of: &dyn Fn(&Replicate) -> f64| {
            ValueWithError::average(&rows.iter().map(of).collect::<Vec<_>>())
        };
        let cell = |rows: &[Replicate]| {
            let accuracy = |index: usize, which: usize| {
                let estimate = |row: &Replicate| row.estimates.get(which)[index];
                let errors: Vec<f64> =
                    rows.iter().map(|row| estimate(row) - row.truth[index]).collect();
                let (bias, squared) = (
                    mean(&errors),
                    ValueWithError::average(
                        &errors.iter().map(|error| error * error).collect::<Vec<_>>(),
                    ),
                );
                let is_probability = model.block_of(compared[index].0).0.is_row();
                let boundary = average(rows, &|row| {
                    f64::from(is_probability && !(EDGE..=1.0 - EDGE).contains(&estimate(row)))
                })
                .value;
                Performance {
                    bias,
                    variance: (squared.value - bias * bias).max(0.0),
                    mse: squared.value,
                    mse_standard_error: squared.mc_error.unwrap_or(0.0),
                    boundary,
                }
            };
            let summed = Pair::of(|which| average(rows, &|row| row.distance.get(which).powi(2)));
            StudyCell {
                length: rows[0].length,
                replicates: rows.len(),
                sampled: rows.iter().filter(|row| row.method == Method::Sample).count(),
                unconverged: Pair::of(|which| {
                    rows.iter().filter(|row| !row.converged.get(which)).count()
                }),
                parameters: (0..compared.len())
                    .map(|index| Pair::of(|which| accuracy(index, which)))
                    .collect(),
                summed_mse: Pair::of(|which| summed.get(which).value),
                summed_mse_standard_error: Pair::of(|which| {
                    summed.get(which).mc_error.unwrap_or(0.0)
                }),
                decoded: Pair::of(|which| average(rows, &|row| *row.decoded.get(which)).value),
                decoded_at_truth: average(rows, &|row| row.decoded_at_truth).value,
            }
        };
        let gap = average(&rows, &|row| row.distance.baum_welch - row.distance.posterior_mean);
        Ok(Self {
            names: compared.iter().map(|(_, name)| name.to_string()).collect(),
            order: model.spec().order.clone().unwrap_or(Order::None),
            priors: match model.unscaled_spec() == *model.spec() {
                true => model.describe_priors(),
                false => "those of `fit`, with the emission prior scaled to each sequence".into(),
            },
            mean_distance: Pair::of(|which| average(&rows, &|row| *row.distance.get(which)).value),
            difference: gap.value,
            standard_error: gap.mc_error.unwrap_or(0.0),
            lengths: rows.chunk_by(|a, b| a.length == b.length).map(cell).collect(),
            rows,
        })
    }
}

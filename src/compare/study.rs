//! Simulation studies of the posterior mean against the mode.

use super::averaged::{Weighted, averaged};
use super::design::Design;
use super::side_by_side::both;
use crate::error::{Error, Result, check_count, ensure};
use crate::fit::{Fit, Method, Options};
use crate::inference::Hmm;
use crate::mle::Status;
use crate::model::{Factor, Model, Order, Simulation};
use crate::numeric::{ValueWithError, mean, sort_by_key};
use serde::{Deserialize, Serialize};

/// A probability this near 0 or 1 counts as on the boundary, as in Hoff's studies.
const EDGE: f64 = 0.01;
/// The rows of more would take gigabytes.
const MOST_REPLICATES: usize = 10_000_000;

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

/// One simulated data set and its estimates. Lists follow [`Study::names`].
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
    /// For a panel, the averages of the modes of its sequences. Where those have none, it is the pooled mode's value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub averaged: Option<Weighted<Vec<f64>>>,
    /// The Euclidean distances of the two estimates from the truth.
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

/// How well one estimator recovers all the parameters.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recovery {
    /// For each of [`Study::names`].
    pub parameters: Vec<Performance>,
    /// The mean squared errors, summed over the parameters.
    pub summed_mse: f64,
    /// Its standard error.
    pub summed_mse_standard_error: f64,
}

impl Recovery {
    /// From the estimates and the truth of each replicate.
    fn new(model: &Model, replicates: &[[&[f64]; 2]]) -> Self {
        let of_each = |of: &dyn Fn(&[f64], &[f64]) -> f64| {
            Vec::from_iter(replicates.iter().map(|[estimates, truth]| of(estimates, truth)))
        };
        let of_parameter = |(index, (at, _)): (usize, (usize, &str))| {
            let bias = mean(&of_each(&|estimates, truth| estimates[index] - truth[index]));
            let squared = ValueWithError::average(&of_each(&|estimates, truth| {
                (estimates[index] - truth[index]).powi(2)
            }));
            let is_on_edge = |estimate: f64| {
                model.block_of(at).0.is_row() && !(EDGE..=1.0 - EDGE).contains(&estimate)
            };
            Performance {
                bias,
                variance: (squared.value - bias * bias).max(0.0),
                mse: squared.value,
                mse_standard_error: squared.mc_error.unwrap_or(0.0),
                boundary: mean(&of_each(&|estimates, _| is_on_edge(estimates[index]).into())),
            }
        };
        let summed = ValueWithError::average(&of_each(&squared_distance));
        Self {
            parameters: compared(model).into_iter().enumerate().map(of_parameter).collect(),
            summed_mse: summed.value,
            summed_mse_standard_error: summed.mc_error.unwrap_or(0.0),
        }
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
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
    /// For panels, the same of the averaged modes of their sequences.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub averaged: Option<Weighted<Recovery>>,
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
            && !block.name(entry).starts_with("opening")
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
            let mut averages = averaged(&fits[1])?.map(|both| {
                both.map(|averages| {
                    let mut point = points[1].clone();
                    for ((at, _), &average) in
                        model.named().zip(averages).filter(|(_, average)| !average.is_nan())
                    {
                        point.values[at] = average;
                    }
                    point
                })
            });
            if fits[0].order() == &Order::Matched {
                let like_truth = model
                    .labelled_like(fits[0].restriction(), &truth.values)
                    .matched(&fits[0].coded);
                points
                    .iter_mut()
                    .chain(averages.iter_mut().flat_map(|both| [&mut both.unit, &mut both.trimmed]))
                    .for_each(|point| model.sort_states(&like_truth, &mut point.values));
            }
            let values = |hmm: &Hmm| {
                compared(&model).iter().map(|&(at, _)| hmm.values[at]).collect::<Vec<f64>>()
            };
            let decoded = |hmm: &Hmm| {
                hmm.viterbi(&data).map_or(0.0, |(path, _)| {
                    path.iter()
                        .zip(states.iter().flatten().flatten())
                        .filter(|(a, b)| a == b)
                        .count() as f64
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
                averaged: averages.map(|both| both.map(values)),
                distance: Pair::of(|which| {
                    squared_distance(&values(&points[which]), &values(&truth)).sqrt()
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
                .into_iter()
                .chain(row.averaged.iter().flat_map(|both| [&both.unit, &both.trimmed]))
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
            let recovery = |estimates: &dyn Fn(&Replicate) -> Option<&Vec<f64>>| {
                let replicates: Option<Vec<_>> =
                    rows.iter().map(|row| Some([estimates(row)?.as_slice(), &row.truth])).collect();
                Some(Recovery::new(&model, &replicates?))
            };
            let both = Pair::of(|which| {
                recovery(&|row| Some(row.estimates.get(which))).expect("every row has both")
            });
            let unit = recovery(&|row| Some(&row.averaged.as_ref()?.unit));
            let trimmed = recovery(&|row| Some(&row.averaged.as_ref()?.trimmed));
            StudyCell {
                length: rows[0].length,
                replicates: rows.len(),
                sampled: rows.iter().filter(|row| row.method == Method::Sample).count(),
                unconverged: Pair::of(|which| {
                    rows.iter().filter(|row| !row.converged.get(which)).count()
                }),
                parameters: (0..compared.len())
                    .map(|index| Pair::of(|which| both.get(which).parameters[index]))
                    .collect(),
                summed_mse: Pair::of(|which| both.get(which).summed_mse),
                summed_mse_standard_error: Pair::of(|which| {
                    both.get(which).summed_mse_standard_error
                }),
                averaged: unit.zip(trimmed).map(|(unit, trimmed)| Weighted { unit, trimmed }),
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

//! The uncertainty of a mode: from the Hessian, and by parametric bootstrap (Hoff, 4.3.2).

use super::maximise::MOST_SIZE;
use super::untouched::NEVER;
use super::{Mode, Problem, Search};
use crate::budget::Budget;
use crate::data::Data;
use crate::error::Result;
use crate::inference::{Given, Hmm};
use crate::model::{Coded, Prior, Restriction};
use crate::numeric::stream;
use nalgebra::DMatrix;

/// The Hessian takes two gradients for each parameter, and then their cube.
const MOST_PARAMETERS: usize = 1000;

/// What the shape of the likelihood says at a mode.
#[derive(Debug, Clone)]
pub struct Errors {
    /// For each value, whether it lies on the edge of its range.
    pub boundary: Vec<bool>,
    /// The states that are never visited.
    pub empty: Vec<usize>,
    /// The states whose standard deviation sits on the floor, and that floor.
    pub floored: (Vec<usize>, f64),
    /// A matrix whose product with its transpose is the covariance of all values, with those on the
    /// boundary held. `None` where the likelihood is flat in some direction.
    pub root: Option<DMatrix<f64>>,
}

impl Problem<'_> {
    /// Which values are on the boundary.
    fn edges(&self, values: &[f64]) -> Errors {
        let (model, k) = (self.model, self.model.states());
        let tally = Given::new(model, self.coded, values).expect(self.runs).1;
        let statistic = tally.statistic(model, self.coded);

        let (empty, floored): (Vec<usize>, Vec<usize>) = (
            (0..k).filter(|&state| tally.visits(state, k) < NEVER).collect(),
            (0..k).filter(|&state| self.at_least_sd(values, state)).collect(),
        );
        let mut boundary = vec![false; values.len()];
        for block in model.estimated_blocks() {
            let (own, counts) =
                (&values[block.values.clone()], &statistic[block.statistic.clone()]);
            let floor =
                if block.values == model.layout().starts() { 0.0 } else { self.search.floor };
            let on_edge = |entry: usize| match block.prior {
                Prior::Dirichlet(_) => {
                    own[entry] <= floor * (1.0 + 1e-9) || own[entry] < 1e-3 && counts[entry] < 1e-3
                }
                Prior::Gamma { .. } => counts[0] < 1e-3,
                Prior::Absent => !(1e-9..0.01 * MOST_SIZE).contains(&own[entry]),
                Prior::Normal { .. } => false,
            };
            let inner = block.free().filter(|&entry| !on_edge(entry)).count();
            block.free().for_each(|entry| {
                boundary[block.values.start + entry] =
                    on_edge(entry) || block.is_row() && inner == 1
            });
        }
        floored.iter().for_each(|&state| boundary[model.emission(state).end - 1] = true);

        Errors { boundary, empty, floored: (floored, self.least_sd), root: None }
    }

    pub fn errors(&self, mode: &Mode, budget: &Budget) -> Errors {
        let (values, mut errors) = (&mode.best.values, self.edges(&mode.best.values));
        let held: Vec<bool> =
            errors.boundary.iter().zip(&mode.untouched).map(|(&a, &b)| a || b).collect();
        errors
            .boundary
            .iter_mut()
            .zip(&mode.untouched)
            .for_each(|(edge, &untouched)| *edge &= !untouched);
        let model = self.model.holding(values, &held).in_units_of(values);
        // Three matrices of free parameters by values are held at once, and four square ones.
        let (free, all) = (model.free_parameters() as f64, values.len() as f64);
        let fits = budget.admit_work("the Hessian", 8.0 * free * (3.0 * all + 4.0 * free)).is_ok();
        let problem =
            Problem { model: &model, search: Search { floor: 0.0, ..self.search }, ..*self };
        let root = fits.then(|| problem.covariance_root(values)).flatten();
        Errors { root, ..errors }
    }

    /// By central differences of the exact gradient, and the delta method.
    fn covariance_root(&self, values: &[f64]) -> Option<DMatrix<f64>> {
        const STEP: f64 = 1e-5;
        let free = Some(self.model.to_free(values)).filter(|free| free.len() <= MOST_PARAMETERS)?;
        let (mut information, mut jacobian) = (
            DMatrix::<f64>::zeros(free.len(), free.len()),
            DMatrix::zeros(free.len(), values.len()),
        );
        for axis in 0..free.len() {
            for sign in [-1.0, 1.0] {
                let mut moved = free.clone();
                moved[axis] += sign * STEP;
                let (values, _, gradient) = self.evaluate(&moved)?;
                information
                    .row_mut(axis)
                    .iter_mut()
                    .zip(gradient)
                    .for_each(|(sum, slope)| *sum -= sign * slope / (2.0 * STEP));
                jacobian
                    .row_mut(axis)
                    .iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum += sign * value / (2.0 * STEP));
            }
        }
        let root = (0.5 * (information.transpose() + information)).cholesky()?.unpack();
        let curved = root.diagonal().iter().all(|pivot| *pivot > 1e-3);
        Some(root.solve_lower_triangular(&jacobian).filter(|_| curved)?.transpose())
    }
}

/// The modes of data simulated from a mode, shaped like the real data and labelled alike.
pub fn bootstrap(
    hmm: &Hmm,
    data: &Data,
    restriction: &Restriction,
    search: Search,
    replicates: usize,
    seed: u64,
    budget: &Budget,
) -> Result<Vec<Vec<f64>>> {
    let model = hmm.model.labelled_like(restriction, &hmm.values).starting_at(&hmm.values);
    let (monitor, search) =
        (budget.monitor.muted(), Search { starts: search.starts.min(8), ..search });
    budget.share("bootstrap", &vec![0.0; replicates], |replicate| {
        let seed = rand::Rng::next_u64(&mut stream(seed, 1 << 40 | replicate as u64));
        let simulated =
            model.simulate(&hmm.values, &data.sequences, &mut stream(seed, u64::MAX)).data;
        let coded = Coded::new(&model, &simulated)?;
        Ok(Problem::new(&model, &coded, &coded.distinct_runs(), search, &monitor)
            .solve(&simulated, false, seed)?
            .best
            .values)
    })
}

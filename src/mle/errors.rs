//! The uncertainty of a mode: from the Hessian, and by parametric bootstrap (Hoff, 4.3.2).

use super::collapse::ON_FLOOR;
use super::untouched::NEVER;
use super::{Mode, Problem, Search};
use crate::budget::Budget;
use crate::data::Data;
use crate::error::Result;
use crate::inference::Hmm;
use crate::model::{Coded, RARE, Restriction};
use crate::numeric::{Matrix, add_scaled, stream};

/// The Hessian takes two gradients for each parameter, and then their cube.
const MOST_PARAMETERS: usize = 1000;

/// About the cube root of a rounding, which is the best step for a central difference.
const STEP: f64 = 1e-5;

/// The likelihood counts as flat where a logit or a logarithm has a standard error over 1000.
const LEAST_PIVOT: f64 = 1e-3;

/// Sets the streams of the replicates apart from those of a search.
const BOOTSTRAP_STREAMS: u64 = 1 << 40;

/// A replicate starts at the mode, so it needs few other starts.
const BOOTSTRAP_STARTS: usize = 8;

/// What the shape of the likelihood says at a mode.
#[derive(Debug, Clone)]
pub struct Errors {
    /// For each value, whether it lies on the edge of its range.
    pub boundary: Vec<bool>,
    /// The slopes that have no finite estimate. They count as on the boundary.
    pub undetermined: Vec<usize>,
    /// The states that are never visited.
    pub empty: Vec<usize>,
    /// Each state whose standard deviation sits on a floor, with that floor.
    pub floored: Vec<(usize, f64)>,
    /// A matrix whose product with its transpose is the covariance of all values, with those on the
    /// boundary held. `None` where the likelihood is flat in some direction.
    pub root: Option<Matrix>,
}

impl Problem<'_> {
    /// Which values are on the boundary.
    fn edges(&self, values: &[f64]) -> Errors {
        let (Self { model, coded, .. }, events) = (*self, self.expected_events(values));
        let (statistic, mut boundary) = (events.statistic(model, coded), vec![false; values.len()]);
        let by_lag =
            if model.has_mixtures() { model.score(coded, &events, values) } else { Vec::new() };
        for row in model.estimated_blocks().iter().filter(|block| block.is_row()) {
            let (probabilities, counts) = (
                &values[row.values.clone()],
                if row.is_of_mixture {
                    &by_lag[row.values.clone()]
                } else {
                    &statistic[row.statistic.clone()]
                },
            );
            let floor = if model.layout().starts().contains(&row.values.start) {
                0.0
            } else {
                self.search.floor
            };
            let is_on_edge = |entry: usize| {
                probabilities[entry] <= floor * ON_FLOOR
                    || probabilities[entry] < RARE && counts[entry] < RARE
            };
            // The only probability that is not at its least is at its greatest.
            let is_pinned = row.free().filter(|&entry| !is_on_edge(entry)).count() == 1;
            row.free().for_each(|entry| {
                boundary[row.values.start + entry] = is_pinned || is_on_edge(entry)
            });
        }
        let mut floored = Vec::new();
        for emitter in model.emitters() {
            let sample = emitter.sample(coded, &events, &statistic);
            for block in emitter.blocks.iter().filter(|block| !block.is_row()) {
                for at in block.free().map(|entry| block.values.start + entry) {
                    boundary[at] = emitter.maximiser.is_on_edge(emitter.blocks, sample, values, at);
                }
            }
            if let Some(floor) = self.binding_floor(values, emitter) {
                boundary[emitter.spread()] = true;
                floored.push((emitter.state, floor));
            }
        }
        let empty = (0..model.states())
            .filter(|&state| events.visits(state, model.states()) < NEVER)
            .collect();
        let undetermined = model.undetermined_slopes(coded, &events, values);
        undetermined.iter().for_each(|&at| boundary[at] = true);
        model.copy_ties(&mut boundary);
        Errors { boundary, undetermined, empty, floored, root: None }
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
        let model = self.model_in_units_of(values).holding(values, &held);
        // Three matrices of free parameters by values are held at once, and four square ones.
        let (free, all) = (model.free_parameters() as f64, values.len() as f64);
        let fits = budget.admit_work("the Hessian", 8.0 * free * (3.0 * all + 4.0 * free)).is_ok();
        let problem =
            Problem { model: &model, search: Search { floor: 0.0, ..self.search }, ..*self };
        let root = fits.then(|| problem.covariance_root(values)).flatten();
        Errors { root, ..errors }
    }

    /// By central differences of the exact gradient, and the delta method.
    fn covariance_root(&self, values: &[f64]) -> Option<Matrix> {
        let free = Some(self.model.to_free(values)).filter(|free| free.len() <= MOST_PARAMETERS)?;
        let mut information = Matrix::new(free.len(), free.len(), |_, _| 0.0);
        let mut jacobian = Matrix::new(free.len(), values.len(), |_, _| 0.0);
        for axis in 0..free.len() {
            for step in [-STEP, STEP] {
                let mut moved = free.clone();
                moved[axis] += step;
                let (values, _, gradient) = self.evaluate(&moved)?;
                add_scaled(&mut information[axis], -0.5 / step, &gradient);
                add_scaled(&mut jacobian[axis], 0.5 / step, &values);
            }
        }
        let symmetric = |i: usize, j: usize| information[i][j].midpoint(information[j][i]);
        let root = Matrix::new(free.len(), free.len(), symmetric).cholesky()?;
        let is_curved = (0..free.len()).all(|axis| root[axis][axis] > LEAST_PIVOT);
        is_curved.then(|| root.solve_lower(jacobian).transposed())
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
        (budget.monitor.muted(), Search { starts: search.starts.min(BOOTSTRAP_STARTS), ..search });
    let shape = data.expanded(budget)?;
    budget.share("bootstrap", &vec![0.0; replicates], |replicate| {
        let seed = rand::Rng::next_u64(&mut stream(seed, BOOTSTRAP_STREAMS | replicate as u64));
        let simulated = model.simulate(&hmm.values, &shape, &mut stream(seed, u64::MAX))?.data;
        let coded = Coded::new(&model, &simulated)?;
        Ok(Problem::new(&model, &coded, &coded.distinct_sequences(), search, &monitor)
            .solve(&simulated, false, seed)?
            .best
            .values)
    })
}

//! Fisher scoring, for the parts of a model whose M-step has no closed form.
//!
//! A step solves `information × δ = slope` in the links of the values, and is halved until it gains. For a
//! regression that is one round of iteratively reweighted least squares.

use super::Derivative;
use crate::model::events::ln_term;
use crate::model::{Block, Coded, Domain, Emitter, EventCounts, LARGEST, Model, Part};
use crate::numeric::Matrix;

/// A step moves no logit or logarithm by much more than this.
const LONGEST_MOVE: f64 = 4.0;
/// A step that loses is halved at most this often.
const MOST_HALVINGS: usize = 20;
/// The diagonal of the information grows by this share, since adding to all logs of a row changes nothing.
const RIDGE: f64 = 1e-11;
/// A slope whose standard error passes this many of its units has no finite estimate.
const UNDETERMINED: f64 = 30.0;

/// The slope and the information of the expected log-likelihood, in one block's links and then its slopes.
struct Derivatives<'a> {
    block: &'a Block,
    slopes: Vec<f64>,
    /// `None` where only the slopes are wanted.
    information: Option<Matrix>,
}

impl<'a> Derivatives<'a> {
    fn new(block: &'a Block, with_information: bool) -> Self {
        let size = block.values.len() * (1 + block.slopes.len());
        Self {
            block,
            slopes: vec![0.0; size],
            information: with_information.then(|| Matrix::new(size, size, |_, _| 0.0)),
        }
    }

    /// Each of its numbers that stands for a value of the model, with the place of that value.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        let (block, entries) = (self.block, self.block.values.len());
        let of_entry = move |entry: usize| {
            block
                .slopes_of(entry)
                .enumerate()
                .map(move |(term, at)| ((1 + term) * entries + entry, at))
        };
        block.values.clone().enumerate().chain((0..block.regressed_entries()).flat_map(of_entry))
    }

    /// Adds an observation at the centred regressors `x`, where the block has the values `moved`. A row with
    /// `n` counts in all has the slopes `counts - n p` and the information `n (diag p - p pᵀ)`.
    #[inline]
    fn add(&mut self, weight: f64, own: &[Derivative], moved: &[f64], x: &[f64]) {
        let (entries, is_row) = (moved.len(), self.block.is_row());
        let total = if is_row { own.iter().map(|derivative| derivative.slope).sum() } else { 0.0 };
        if is_row && total == 0.0 {
            return;
        }
        let terms = || [1.0].iter().chain(&x[..self.block.slopes.len()]).enumerate();
        for (entry, derivative) in own.iter().enumerate() {
            let slope = weight * (derivative.slope - total * moved[entry]);
            terms().for_each(|(term, x)| self.slopes[term * entries + entry] += slope * x);
            let Some(information) = &mut self.information else { continue };
            for other in if is_row { 0..entries } else { entry..entry + 1 } {
                let between = weight
                    * if is_row {
                        total * moved[entry] * (f64::from(other == entry) - moved[other])
                    } else {
                        derivative.information
                    };
                for (term, x) in terms() {
                    let row = &mut information[term * entries + entry];
                    terms().for_each(|(other_term, other_x)| {
                        row[other_term * entries + other] += between * x * other_x
                    });
                }
            }
        }
    }
}

/// Parameters that are scored together, since they share terms of the likelihood.
#[derive(Clone, Copy)]
enum Unit {
    /// A regressed row of the chain.
    Row { level: usize, from: Option<usize> },
    /// The emissions of a group in all states, which may be tied.
    Emissions { level: usize },
}

/// Expected events, whose log-likelihood is to be raised.
#[derive(Clone, Copy)]
pub(super) struct Scoring<'a> {
    pub model: &'a Model,
    pub coded: &'a Coded,
    pub events: &'a EventCounts,
}

/// The equations of one step, over the free values of a unit.
struct System {
    places: Vec<usize>,
    slopes: Vec<f64>,
    information: Matrix,
}

impl<'a> Scoring<'a> {
    fn units(self) -> impl Iterator<Item = Unit> {
        let (model, levels) = (self.model, move |part| self.model.predictors(part).levels());
        let rows = model.layout().rows().take_while(move |_| model.regresses_chain());
        let rows = rows.filter(move |&(table, from)| {
            model.regresses(Part::leaving(from)) && table < levels(Part::leaving(from))
        });
        let groups =
            (0..levels(Part::Emission)).filter(move |&level| self.emitters(level).next().is_some());
        rows.map(|(level, from)| Unit::Row { level, from })
            .chain(groups.map(|level| Unit::Emissions { level }))
    }

    fn emitters(self, level: usize) -> impl Iterator<Item = Emitter<'a>> {
        let model = self.model;
        let columns = (model.column_of(0, level)..model.column_of(0, level + 1))
            .filter(move |&column| model.responses()[column].is_scored);
        columns.flat_map(move |column| {
            (0..model.states()).map(move |state| model.emitter(state, column))
        })
    }

    /// Visits each row of the design that a row of the chain has, with its counts and its probabilities there.
    fn each_design_row(
        self,
        level: usize,
        from: Option<usize>,
        values: &[f64],
        mut visit: impl FnMut(&[f64], &[f64], &[f64]),
    ) {
        let (design, layout) =
            (self.coded.design(Part::leaving(from)), self.coded.layout(self.model));
        self.model.each_design_row(design, (level, from), values, |table, moved| {
            visit(design.row(table).x, &self.events.chain[layout.row(table, from)], moved);
        });
    }

    /// The terms of the expected log-likelihood that a unit bears on.
    fn ln_likelihood(self, unit: Unit, values: &[f64]) -> f64 {
        match unit {
            Unit::Emissions { level } => self
                .emitters(level)
                .map(|emitter| self.events.ln_likelihood_of(emitter, self.coded, values))
                .sum(),
            Unit::Row { level, from } => {
                let mut sum = 0.0;
                self.each_design_row(level, from, values, |_, counts, moved| {
                    sum += counts
                        .iter()
                        .zip(moved)
                        .map(|(&count, p)| ln_term(count, p.ln()))
                        .sum::<f64>()
                });
                sum
            }
        }
    }

    fn derivatives(
        self,
        unit: Unit,
        values: &[f64],
        with_information: bool,
    ) -> Vec<Derivatives<'a>> {
        match unit {
            Unit::Emissions { level } => self
                .emitters(level)
                .flat_map(|emitter| self.of_emitter(emitter, values, with_information))
                .collect(),
            Unit::Row { level, from } => {
                let mut row = Derivatives::new(self.model.chain_row(level, from), with_information);
                let mut own = vec![Derivative::default(); self.model.states()];
                self.each_design_row(level, from, values, |x, counts, moved| {
                    own.iter_mut()
                        .zip(counts)
                        .for_each(|(derivative, &count)| derivative.slope = count);
                    row.add(1.0, &own, moved, x);
                });
                vec![row]
            }
        }
    }

    fn of_emitter(
        self,
        emitter: Emitter<'a>,
        values: &[f64],
        with_information: bool,
    ) -> Vec<Derivatives<'a>> {
        let pointwise = emitter.maximiser.pointwise().expect("the model was checked for this");
        let mut all = Vec::from_iter(
            emitter.blocks.iter().map(|block| Derivatives::new(block, with_information)),
        );
        let (coded, places) = (self.coded, emitter.values());
        let mut own = vec![Derivative::default(); places.len()];
        let mut sample = emitter.sample(coded, self.events, &[]).iter();
        emitter.each_observation(values, coded, |pattern, parameters| {
            let Some((at, weight)) = sample.next().filter(|&(_, weight)| weight > 0.0) else {
                return;
            };
            own.fill(Derivative::default());
            pointwise.derivatives(emitter.family, emitter.blocks, parameters, at, &mut own);
            let x = coded.row(pattern, Part::Emission).x;
            for derivatives in &mut all {
                let entries = &derivatives.block.values;
                let entries = entries.start - places.start..entries.end - places.start;
                derivatives.add(weight, &own[entries.clone()], &parameters[entries], x);
            }
        });
        all
    }

    /// A tied value gathers the derivatives of its copies.
    fn system(self, unit: Unit, values: &[f64]) -> System {
        let (model, all) = (self.model, self.derivatives(unit, values, true));
        let is_free = |&at: &usize| model.fixed(at).is_none() && model.source(at) == at;
        let mut places = Vec::from_iter(
            all.iter().flat_map(Derivatives::places).map(|(_, at)| at).filter(is_free),
        );
        places.sort_unstable();
        let (mut slopes, mut information) =
            (vec![0.0; places.len()], Matrix::new(places.len(), places.len(), |_, _| 0.0));
        for derivatives in &all {
            let position = |(own, at)| Some((own, places.binary_search(&model.source(at)).ok()?));
            let (positions, own_information) = (
                Vec::from_iter(derivatives.places().filter_map(position)),
                derivatives.information.as_ref().expect("it was asked for"),
            );
            for &(own, row) in &positions {
                slopes[row] += derivatives.slopes[own];
                positions.iter().for_each(|&(other, column)| {
                    information[row][column] += own_information[own][other]
                });
            }
        }
        (0..places.len())
            .for_each(|i| information[i][i] += RIDGE * information[i][i] + LARGEST.powi(-2));
        System { places, slopes, information }
    }

    /// Takes one step in each unit.
    pub fn climb(self, values: &mut [f64]) {
        for unit in self.units() {
            let System { places, slopes, mut information } = self.system(unit, values);
            // Marquardt's damping, which fades with the slope. A linear regression needs none.
            for (i, &at) in places.iter().enumerate().filter(|&(_, &at)| !self.model.is_linear(at))
            {
                let (block, entry) = self.model.block_of(at);
                information[i][i] += slopes[i].abs() / (LONGEST_MOVE * block.unit(entry));
            }
            let Some(step) =
                information.solve(slopes).filter(|step| step.iter().all(|move_| move_.is_finite()))
            else {
                continue;
            };
            let before = self.ln_likelihood(unit, values);
            let mut tries = (0..MOST_HALVINGS)
                .map(|halvings| self.stepped(values, &places, &step, 0.5f64.powi(halvings as i32)));
            // A loss within rounding means that the top has been reached.
            let least = before - f64::EPSILON * (before.abs() + self.coded.steps.len() as f64);
            if let Some(better) = tries.find(|moved| self.ln_likelihood(unit, moved) >= least) {
                values.copy_from_slice(&better);
            }
        }
    }

    fn stepped(self, values: &[f64], places: &[usize], step: &[f64], share: f64) -> Vec<f64> {
        let mut moved = values.to_vec();
        for (&at, step) in places.iter().zip(step) {
            moved[at] = match self.model.domain(at) {
                Domain::Real => moved[at] + share * step,
                _ => (moved[at] * (share * step).exp()).clamp(LARGEST.recip(), LARGEST),
            };
        }
        for (row, _) in places
            .iter()
            .map(|&at| self.model.block_of(at))
            .filter(|(block, entry)| block.is_row() && block.free().next() == Some(*entry))
        {
            row.normalise(&mut moved[row.values.clone()]);
        }
        self.model.copy_ties(&mut moved);
        moved
    }

    /// Sets the slope of the log-likelihood in every value that is scored.
    pub fn set_score(self, values: &[f64], score: &mut [f64]) {
        for derivatives in self.units().flat_map(|unit| self.derivatives(unit, values, false)) {
            derivatives.places().for_each(|(own, at)| score[at] = derivatives.slopes[own]);
        }
    }

    /// The slopes that would have no useful standard error even if the paths were known.
    pub fn undetermined_slopes(self, values: &[f64]) -> Vec<usize> {
        let mut undetermined = Vec::new();
        for System { places, information, .. } in self.units().map(|unit| self.system(unit, values))
        {
            let inverse =
                information.cholesky_above(|i| (RIDGE * information[i][i]).sqrt()).inverse_lower();
            for (i, &at) in places.iter().enumerate() {
                let ((block, entry), variance) = (
                    self.model.block_of(at),
                    (i..places.len()).map(|row| inverse[row][i].powi(2)).sum::<f64>(),
                );
                undetermined.extend(
                    (block.is_slopes() && variance.sqrt() > UNDETERMINED * block.unit(entry))
                        .then_some(at),
                );
            }
        }
        undetermined
    }
}

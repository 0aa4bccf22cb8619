//! The posterior of a two-state model by quadrature: the integral that counting takes, the other way
//! round. The hidden paths are summed by a pass over the data, at each node of a Gauss rule.
//!
//! ```text
//! E[f(θ) | y] ≈ Σ wᵢ f(θᵢ) p(θᵢ) p(y | θᵢ) / Σ wᵢ p(θᵢ) p(y | θᵢ)
//! ```
//!
//! 1. [`space`] gives each free parameter an axis.
//! 2. [`region`] drops the boxes whose mass it can prove to be negligible.
//! 3. [`rule`] lays nodes over the rest, and [`sums`] adds them up.
//! 4. [`estimate`] gives each axis more nodes until its [`marginal`] is resolved and two rules agree.
//!
//! Where the states are well separated, the number of nodes does not grow with the length of the data.
//! On a ridge, such as that of coin flips, it grows as about the length to the power 1.5.

mod axis;
mod bounds;
mod cells;
mod chain;
mod draws;
mod estimate;
mod grammar;
mod lanes;
mod likelihood;
mod marginal;
mod passes;
mod posterior;
mod region;
mod rule;
mod space;
mod states;
mod sums;
mod sweep;

use crate::budget::Budget;
use crate::error::{Error, Limit, Result, ensure};
use crate::inference::Given;
use crate::integral::{check_order, prior_probability};
use crate::model::{Block, Factor, Model, Restriction};
use crate::posterior::Inputs;
use estimate::{Converged, Estimate};
use likelihood::Likelihood;
use region::Region;
use rule::Frame;
use space::{MOST_EMISSION_AXES, Space};
use sweep::Sweep;

/// The error allowed in a mean, a standard deviation and the log evidence, unless rounding takes half of it.
const TOLERANCE: f64 = 1e-9;

/// Work is cut into so many parts whatever the number of threads, so that sums have one order.
const PARTS: usize = 32;

/// The roundings in a likelihood: for each step, and for each unit in the size of its logarithm.
const STEP_ROUNDINGS: f64 = 2.0;
const LOG_ROUNDINGS: f64 = 2.0;
const OTHER_ROUNDINGS: f64 = 4096.0;

fn out_of_reach(reason: impl std::fmt::Display) -> Error {
    Error::out_of_reach("use quadrature", reason)
}

/// What every step of the work needs.
#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    space: &'a Space,
    likelihood: &'a Likelihood,
    budget: &'a Budget,
}

/// The budget in predicted seconds. Each piece of work is charged before it is done.
struct Meter {
    spent: f64,
    allowed: f64,
}

impl Meter {
    fn spend(&mut self, seconds: f64) -> Result<()> {
        self.spent += seconds;
        self.foresee(0.0)
    }

    /// Gives up if so many more would be too many.
    fn foresee(&self, seconds: f64) -> Result<()> {
        let limit = Limit::Unconverged { work: "quadrature", seconds: self.allowed };
        ensure!(
            self.spent + seconds <= self.allowed,
            Error::from(limit).advise("raise `max-seconds`")
        );
        Ok(())
    }
}

#[derive(Debug)]
pub struct Quadrature {
    restriction: Restriction,
    space: Space,
    likelihood: Likelihood,
    region: Region,
    /// Masses are held relative to `e^ln_unit`, which keeps them within the range of floats.
    ln_unit: f64,
    estimate: Estimate,
    /// The rule before the last, on which decoding is cheaper.
    coarser: (Frame, Vec<usize>),
    ln_evidence: f64,
    error: f64,
}

impl Quadrature {
    /// Integrates within so many nominal seconds.
    pub fn new(inputs: Inputs, seconds: f64) -> Result<Self> {
        let Inputs { model, data, coded, budget } = inputs;
        let restriction = restriction(inputs)?;
        let space = Space::new(model, coded, &restriction)?;
        let mut typical = model.typical(&vec![0.0; model.coordinate_count()]);
        ensure!(
            model.complete(&mut typical),
            out_of_reach("the transitions have no unique stationary distribution")
        );
        Given::new(model, coded, &typical).check_possible(data)?;
        let likelihood = Likelihood::new(model, coded);
        let job = Job { model, space: &space, likelihood: &likelihood, budget };

        let mut meter = Meter { spent: 0.0, allowed: seconds };
        let mut region = Region::new(job, &mut meter)?;
        let ln_unit = region.ln_highest();
        let magnitude = ln_unit.abs() + coded.ln_constant().abs();
        let rounding = f64::EPSILON
            * (STEP_ROUNDINGS * coded.total_steps() as f64
                + LOG_ROUNDINGS * magnitude
                + OTHER_ROUNDINGS);
        let Converged { estimate, error, coarser } = Estimate::converged(
            job,
            &mut region,
            ln_unit,
            (TOLERANCE - rounding).max(rounding),
            &mut meter,
        )?;

        let ln_total = ln_unit + estimate.sums.total.ln();
        let ln_evidence =
            ln_total + coded.ln_constant() - prior_probability(model, &restriction).ln();
        let error = error + rounding;
        Ok(Self {
            restriction,
            space,
            likelihood,
            region,
            ln_unit,
            estimate,
            coarser,
            ln_evidence,
            error,
        })
    }

    fn sweep<'a>(&'a self, Inputs { model, budget, .. }: Inputs<'a>) -> Sweep<'a> {
        let job = Job { model, space: &self.space, likelihood: &self.likelihood, budget };
        Sweep { job, region: &self.region, rule: &self.estimate.rule, ln_unit: self.ln_unit }
    }
}

/// The order, if the model is one that quadrature can take.
fn restriction(Inputs { model, coded, .. }: Inputs) -> Result<Restriction> {
    ensure!(model.states() == 2, out_of_reach("it is for two states"));
    ensure!(model.is_countable(), out_of_reach("it is for probabilities and rates"));
    ensure!(
        !model.has_covariates() && !model.has_ties(),
        out_of_reach("it is not for groups or ties")
    );
    ensure!(model.state_memory() == 1, out_of_reach("it is for a hidden chain of order 1"));
    ensure!(!model.shares_path(), out_of_reach("it is not for a shared path"));
    ensure!(!coded.branches(), out_of_reach("a symbol that the memory needs is missing"));
    let emissions = model.blocks_of(Factor::Emission).iter().map(Block::degrees_of_freedom);
    ensure!(
        emissions.sum::<usize>() <= MOST_EMISSION_AXES,
        out_of_reach(format!("the emissions have over {MOST_EMISSION_AXES} free parameters"))
    );
    match model.restrictions(coded)?.as_slice() {
        [only] if only.matching.is_none() => check_order(model, only).map(|()| only.clone()),
        _ => Err(out_of_reach("the order is not one inequality")
            .advise("name one, as in `order=emission:SYMBOL`")),
    }
}

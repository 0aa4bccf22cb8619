//! What a simulation study draws, and what it fits.

use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::inference::Hmm;
use crate::mle::widest;
use crate::model::{Coded, Model, Order, Simulation, Spec, Start};
use crate::numeric::{Random, stream};
use rand::{Rng, RngExt};
use std::ops::Range;

/// The most sequences in one replicate.
const MOST_SEQUENCES: usize = 1_000_000;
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
    /// How many sequences of that length each replicate has. With several, their averaged modes are compared too.
    pub sequences: usize,
    /// The replicates to run at each length. Each has its own seed, so any range can run alone.
    pub replicates: Range<usize>,
    /// The trials or exposure at every step.
    pub size: Option<f64>,
}

/// Two probabilities whose difference is uniform on (-1, 1), and that are uniform given it.
fn apart(random: &mut Random) -> [f64; 2] {
    let gap: f64 = random.random_range(-1.0..1.0);
    let first = gap.max(0.0) + random.random::<f64>() * (1.0 - gap.abs());
    [first, first - gap]
}

impl Default for Design {
    fn default() -> Self {
        Self {
            truth: Truth::Random,
            fitted: Spec::default(),
            lengths: vec![Self::LENGTH],
            sequences: 1,
            replicates: 0..Self::REPLICATES,
            size: None,
        }
    }
}

impl Design {
    /// The length of a study's sequences, unless one is asked for.
    pub const LENGTH: usize = 100;
    /// Likewise its number of replicates.
    pub const REPLICATES: usize = 200;

    /// The model to fit, with its order made definite.
    pub(super) fn model(&self) -> Result<Model> {
        crate::error::check_count("the number of sequences", self.sequences, MOST_SEQUENCES)?;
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
    pub(super) fn simulate(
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
        let simulation = truth.simulate(&vec![length; self.sequences], self.size, seed)?;
        Ok((truth, simulation, seed.wrapping_add(1)))
    }
}

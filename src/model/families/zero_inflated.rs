//! A family with a further mass at zero: `zero × [y = 0] + (1 - zero) × f(y)`.

use crate::model::maximiser::{Derivative, Maximiser, Pointwise, Sample};
use crate::model::{Block, Family, Observation, Response, Sizes};
use crate::numeric::Random;
use rand::RngExt;
use std::sync::Arc;

/// Keeps a starting mass inside 0 and 1, from which it could never move.
const PSEUDO_COUNT: f64 = 0.01;

#[derive(Debug)]
pub struct ZeroInflated {
    name: String,
    family: Arc<dyn Family>,
    maximiser: Arc<dyn Maximiser>,
    /// Where the mass lies among the parameters, and in the statistic.
    value: usize,
    coordinate: usize,
}

impl ZeroInflated {
    pub fn new(Response { family, maximiser, .. }: Response) -> Self {
        let blocks = family.blocks();
        let (value, coordinate) = (blocks[0].values.len(), blocks[0].statistic.len());
        Self {
            name: format!("zero-inflated {}", family.name()),
            family,
            maximiser,
            value,
            coordinate,
        }
    }

    /// The probability that the family itself gives to a zero: none for measurements.
    fn own_zero(&self, parameters: &[f64], at: Observation) -> f64 {
        match self.family.is_discrete() {
            true => (-self.family.moments(parameters, at).0).exp(),
            false => 0.0,
        }
    }

    /// Calls a method of the family's maximiser on the observations above zero, and takes the rest for the mass.
    fn apart(
        &self,
        blocks: &[Block],
        sample: Sample,
        values: &mut [f64],
        fit: impl FnOnce(Sample, &mut [f64]),
    ) {
        let (observations, weights): (Vec<_>, Vec<_>) =
            sample.iter().filter(|(at, _)| at.value > 0.0).unzip();
        fit(Sample { observations: &observations, weights: &weights, stride: 1, ..sample }, values);
        let counts =
            sample.statistic[blocks[1].statistic.clone()].iter().map(|count| count + PSEUDO_COUNT);
        blocks[1].maximise(&Vec::from_iter(counts), &mut values[blocks[1].values.clone()]);
    }
}

impl Family for ZeroInflated {
    fn name(&self) -> &str {
        &self.name
    }

    fn blocks(&self) -> Vec<Block> {
        [self.family.blocks(), vec![Block::beta("zero", 1.0, 1.0)]].concat()
    }

    /// As if every zero came from the mass. It serves only for starting values.
    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        if at.value > 0.0 {
            self.family.statistic(at, add);
        }
        add(self.coordinate + usize::from(at.value > 0.0), 1.0);
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        if random.random::<f64>() < parameters[self.value] {
            0.0
        } else {
            self.family.draw(parameters, at, random)
        }
    }

    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        let ((mean, variance), zero, rest) = (
            self.family.moments(parameters, at),
            parameters[self.value],
            parameters[self.value + 1],
        );
        (rest * mean, rest * (variance + zero * mean * mean))
    }

    fn ln_constant(&self, at: Observation) -> f64 {
        self.family.ln_constant(at)
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        if at.value == 0.0 && !self.is_discrete() { Ok(()) } else { self.family.check(at) }
    }

    fn is_discrete(&self) -> bool {
        self.family.is_discrete()
    }

    fn sizes(&self) -> Sizes {
        self.family.sizes()
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(
            f64::from(at.value >= 0.0) * parameters[self.value]
                + parameters[self.value + 1] * self.family.cdf(parameters, at)?,
        )
    }

    fn ln_densities(
        &self,
        parameters: &[f64],
        natural: &[f64],
        all: &[Observation],
        logs: &mut [f64],
    ) {
        let (zero, rest) = (parameters[self.value], parameters[self.value + 1]);
        self.family.ln_densities(parameters, natural, all, logs);
        for (&at, log) in all.iter().zip(logs) {
            *log = if at.value > 0.0 {
                *log + rest.ln()
            } else {
                (zero + rest * self.own_zero(parameters, at)).ln()
            };
        }
    }
}

/// The M-step and the slope come from [`Pointwise`]. These methods give only a rough fit.
impl Maximiser for ZeroInflated {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], random: &mut Random) {
        self.apart(blocks, sample, values, |sample, values| {
            self.maximiser.start(&blocks[..1], sample, values, random)
        });
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        self.apart(blocks, sample, values, |sample, values| {
            self.maximiser.maximise(&blocks[..1], sample, values)
        });
    }

    fn score(&self, _: &[Block], _: Sample, _: &[f64], _: &mut [f64]) {
        unreachable!("a mass at zero is scored pointwise")
    }

    fn constrain(&self, blocks: &[Block], least_sd: &dyn Fn(usize) -> f64, values: &mut [f64]) {
        self.maximiser.constrain(&blocks[..1], least_sd, values);
    }

    fn is_on_edge(&self, blocks: &[Block], sample: Sample, values: &[f64], at: usize) -> bool {
        self.maximiser.is_on_edge(&blocks[..1], sample, values, at)
    }

    fn pointwise(&self) -> Option<&dyn Pointwise> {
        Some(self)
    }
}

impl Pointwise for ZeroInflated {
    fn derivatives(
        &self,
        _: &dyn Family,
        blocks: &[Block],
        parameters: &[f64],
        at: Observation,
        derivatives: &mut [Derivative],
    ) {
        // The probability that the family, and not the mass, gave this observation.
        let own = parameters[self.value + 1] * self.own_zero(parameters, at);
        let share = if at.value > 0.0 {
            1.0
        } else {
            own / (own + parameters[self.value]).max(f64::MIN_POSITIVE)
        };
        if let Some(pointwise) = self.maximiser.pointwise().filter(|_| share > 0.0) {
            pointwise.derivatives(&*self.family, &blocks[..1], parameters, at, derivatives);
        }
        for Derivative { slope, information } in &mut derivatives[..self.value] {
            (*slope, *information) = (*slope * share, *information * share);
        }
        (derivatives[self.value].slope, derivatives[self.value + 1].slope) = (1.0 - share, share);
    }
}

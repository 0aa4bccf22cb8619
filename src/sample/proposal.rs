//! The proposals of a slow chain: a mixture of t distributions, in three parts.
//!
//! - The *bulk* is fitted to the draws so far, and can follow a ridge that bends.
//! - The *tail* is fitted to the draws where the posterior most exceeds the bulk. An independence move would stick there.
//! - The *peaks* of the posterior density lead to places where the chains have not been.

use super::chain::Chain;
use super::cover::worst_covered;
use super::peaks::{climbed_shapes, spaced};
use super::student::{MOST_DRAWS, Student};
use super::student_mixture::StudentMixture;
use super::target::Target;
use crate::budget::Budget;
use crate::error::Result;
use crate::model::Restriction;
use crate::numeric::{Purpose, Random};
use crate::peaks::PosteriorPeak;

/// In more dimensions than this, hardly any proposal would be accepted.
const MOST_DIMENSIONS: usize = 64;

/// The weight of each part, and the most components of the two that are fitted.
const BULK_WEIGHT: f64 = 0.65;
const TAIL_WEIGHT: f64 = 0.22;
const PEAKS_WEIGHT: f64 = 0.13;
const MOST_IN_BULK: usize = 12;
const MOST_IN_TAIL: usize = 4;
/// A component starts with at least so many draws for each dimension.
const DRAWS_FOR_EACH_DIMENSION: usize = 12;
/// The tail has one draw in so many.
const DRAWS_FOR_EACH_IN_TAIL: usize = 6;

/// Fits proposals round after round.
pub struct Proposer<'a> {
    peaks: &'a [PosteriorPeak],
    /// The shapes of the peaks once they have been needed, and the order that labels them.
    shapes: Vec<Student>,
    order: Option<Restriction>,
    /// The draws of the tail, which are carried on since a rare region may not be visited in each round.
    tail: Vec<Vec<f64>>,
    random: Random,
}

impl<'a> Proposer<'a> {
    pub fn new(peaks: &'a [PosteriorPeak], seed: u64) -> Self {
        Self {
            peaks,
            shapes: Vec::new(),
            order: None,
            tail: Vec::new(),
            random: Purpose::Clustering.stream(seed, 0),
        }
    }

    /// `None` unless the draws are enough and have not rounded to a limit.
    pub fn fit(
        &mut self,
        target: &Target,
        chains: &[Chain],
        budget: &Budget,
    ) -> Result<Option<StudentMixture>> {
        let model = target.model;
        if !(1..=MOST_DIMENSIONS).contains(&model.free_parameters()) {
            return Ok(None);
        }
        let mut fitted = |draws: &[Vec<f64>], most: usize| {
            let points = Vec::from_iter(draws.iter().map(|values| model.to_free(values)));
            let count = points.len() / (DRAWS_FOR_EACH_DIMENSION * model.free_parameters());
            StudentMixture::fitted(model, &points, count.clamp(1, most), &mut self.random)
        };
        let mut draws = Vec::from_iter(
            chains.iter().flat_map(|chain| spaced(target, chain, MOST_DRAWS / chains.len())),
        );
        draws.retain(|values| model.ln_prior(values).is_finite());
        let Some(bulk) = fitted(&draws, MOST_IN_BULK) else { return Ok(None) };

        let count = draws.len() / DRAWS_FOR_EACH_IN_TAIL;
        // The order may have changed since the last round.
        self.tail.iter_mut().for_each(|values| target.sort(values));
        draws.append(&mut self.tail);
        self.tail = worst_covered(target, &bulk, &draws, count);
        let tail = fitted(&self.tail, MOST_IN_TAIL);

        // The jumps of a model that is not conjugate have these shapes already.
        if target.is_conjugate && self.order.as_ref() != Some(&target.restriction) {
            self.shapes = climbed_shapes(target, self.peaks, budget)?;
            self.order = Some(target.restriction.clone());
        }
        let shapes = &self.shapes;
        let of_peaks =
            shapes.iter().map(|shape| (shape.clone(), PEAKS_WEIGHT / shapes.len() as f64));
        let of_tail = tail.into_iter().flat_map(|tail| tail.into_weighted(TAIL_WEIGHT));
        Ok(Some(StudentMixture::new(
            model,
            bulk.into_weighted(BULK_WEIGHT).chain(of_tail).chain(of_peaks),
        )))
    }
}
